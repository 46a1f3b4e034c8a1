//! Gets a process that has touched a driver through its exit.

use super::Gpu;
use super::adapters::{self, Adapter, Class, take_turn};

/// Call it once Python has finished, just before the C library runs its exit handlers.
pub fn prepare_to_exit() {
    let adapters = adapters::found().unwrap_or_default();
    if let Ok(turn) = take_turn() {
        // Work in flight finishes, and no thread enters a driver that is being unloaded.
        std::mem::forget(turn);
        adapters.iter().filter_map(Adapter::started).for_each(Gpu::drain);
    } else if adapters.iter().any(|adapter| adapter.class != Class::Software) {
        skip_exit_handlers();
    }
}

/// In a forked child, NVIDIA's exit handlers never return. The child leaves as `multiprocessing`'s do.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn skip_exit_handlers() {
    use std::ffi::{c_int, c_void};
    use std::ptr::null_mut;

    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
        fn fflush(stream: *mut c_void) -> c_int;
        safe fn _exit(status: c_int) -> !;
    }

    extern "C" fn leave(status: c_int, _: *mut c_void) {
        // SAFETY: a null stream means all of them.
        unsafe { fflush(null_mut()) };
        _exit(status);
    }

    // SAFETY: the handler ignores its argument, and being registered last it runs first.
    unsafe { on_exit(leave, null_mut()) };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn skip_exit_handlers() {}
