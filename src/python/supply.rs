//! Keeps the memory of large results that have been dropped, for the next ones. The system clears every fresh
//! page, which takes as long as a narrow blur.
//!
//! It is a NumPy memory handler around the default one, so results are ordinary arrays that own their data.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyCapsule;
use std::ffi::{CStr, c_void};
use std::ptr::NonNull;
use std::sync::Mutex;

/// The C library reuses smaller blocks well by itself.
pub const LEAST_BYTES: usize = 4 << 20;
/// Room for a 4K RGBA frame in float32 and the one before it.
const MOST_BYTES: usize = 256 << 20;
/// The newest blocks up to this size are not offered to the system: that, and writing them again, would take a
/// fifth of a small filter's time. glibc too holds on to freed blocks of up to this size.
const HELD_BYTES: usize = 32 << 20;
/// Larger than any system's page, so that advice covers only whole ones.
const PAGE: usize = 64 << 10;
const CAPSULE_NAME: &CStr = c"mem_handler";

/// Oldest first.
static SPARE: Mutex<Vec<Block>> = Mutex::new(Vec::new());

struct Block {
    address: usize,
    bytes: usize,
    /// The system may take its pages back whenever it is short of memory, until they are next written.
    is_offered: bool,
}

/// What a block for `bytes` really holds. NumPy frees a block by its array's size, which must tell the block's.
fn block_bytes(bytes: usize) -> usize {
    const SIZES_PER_DOUBLING: usize = 8;
    if !(LEAST_BYTES..=MOST_BYTES).contains(&bytes) {
        return bytes;
    }
    bytes.next_multiple_of((1 << bytes.ilog2()) / SIZES_PER_DOUBLING)
}

/// NumPy's `PyDataMem_Handler`, version 1.
#[repr(C)]
#[derive(Clone, Copy)]
struct Handler {
    name: [u8; 127],
    version: u8,
    context: *mut c_void,
    malloc: unsafe extern "C" fn(*mut c_void, usize) -> *mut c_void,
    calloc: unsafe extern "C" fn(*mut c_void, usize, usize) -> *mut c_void,
    realloc: unsafe extern "C" fn(*mut c_void, *mut c_void, usize) -> *mut c_void,
    free: unsafe extern "C" fn(*mut c_void, *mut c_void, usize),
}

/// The entries of NumPy's C interface from number 304 on, which the `numpy` crate leaves out.
#[repr(C)]
#[derive(Clone, Copy)]
struct Interface {
    set_handler: unsafe extern "C" fn(*mut pyo3::ffi::PyObject) -> *mut pyo3::ffi::PyObject,
    get_handler: unsafe extern "C" fn() -> *mut pyo3::ffi::PyObject,
    default_handler: &'static *mut pyo3::ffi::PyObject,
}

struct Hook {
    interface: Interface,
    capsule: Py<PyCapsule>,
}

// SAFETY: the interface points at functions and at a pointer that never change.
unsafe impl Sync for Hook {}
// SAFETY: as above.
unsafe impl Send for Hook {}

impl Hook {
    fn new(py: Python) -> PyResult<Self> {
        let table = py.import("numpy._core._multiarray_umath")?.getattr("_ARRAY_API")?;
        let table = table.cast::<PyCapsule>()?.pointer_checked(None)?.cast::<*const c_void>();
        // SAFETY: the table has had these entries since NumPy 1.22, and the default handler is a capsule of a
        // static struct. Ours is leaked, so it outlives every array.
        unsafe {
            let interface = table.add(304).cast::<Interface>().read();
            let default = Bound::from_borrowed_ptr(py, *interface.default_handler);
            let default = default.cast::<PyCapsule>()?.pointer_checked(Some(CAPSULE_NAME))?;
            let mut name = [0; 127];
            name[..5].copy_from_slice(b"gblur");
            let ours = Handler { name, version: 1, context: default.as_ptr(), malloc, calloc, realloc, free };
            let ours = NonNull::from(Box::leak(Box::new(ours))).cast();
            Ok(Self { interface, capsule: PyCapsule::new_with_pointer(py, ours, CAPSULE_NAME)?.unbind() })
        }
    }
}

/// Has the arrays that `make` allocates use the supply, unless the program has a handler of its own.
pub fn drawing_on_it<T>(py: Python, make: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    static HOOK: PyOnceLock<Hook> = PyOnceLock::new();
    let Hook { interface, capsule } = HOOK.get_or_try_init(py, || Hook::new(py))?;
    // SAFETY: both functions return a new reference or set an error, and `set_handler` is given a handler.
    let set = |handler| unsafe { Bound::from_owned_ptr_or_err(py, (interface.set_handler)(handler)) };
    // SAFETY: as above.
    let current = unsafe { Bound::from_owned_ptr_or_err(py, (interface.get_handler)()) }?;
    if current.as_ptr() != *interface.default_handler {
        return make();
    }
    set(capsule.as_ptr())?;
    let made = make();
    set(current.as_ptr())?;
    made
}

// SAFETY, for the four functions: NumPy passes the context that `Hook::new` set, which is the default handler,
// and blocks that came from these functions, and so from that handler.

unsafe extern "C" fn malloc(context: *mut c_void, bytes: usize) -> *mut c_void {
    let bytes = block_bytes(bytes);
    // Never wait for the lock: after a fork its holder may not exist.
    let spare = SPARE.try_lock().ok().and_then(|mut spare| {
        let fitting = spare.iter().rposition(|block| block.bytes == bytes)?;
        Some(spare.remove(fitting).address)
    });
    // SAFETY: see above.
    unsafe {
        let default = &*context.cast::<Handler>();
        spare.map_or_else(|| (default.malloc)(default.context, bytes), std::ptr::with_exposed_provenance_mut)
    }
}

unsafe extern "C" fn calloc(context: *mut c_void, count: usize, size: usize) -> *mut c_void {
    // SAFETY: see above.
    unsafe {
        let default = &*context.cast::<Handler>();
        (default.calloc)(default.context, block_bytes(count.saturating_mul(size)), 1)
    }
}

unsafe extern "C" fn realloc(context: *mut c_void, block: *mut c_void, bytes: usize) -> *mut c_void {
    // SAFETY: see above.
    unsafe {
        let default = &*context.cast::<Handler>();
        (default.realloc)(default.context, block, block_bytes(bytes))
    }
}

unsafe extern "C" fn free(context: *mut c_void, block: *mut c_void, bytes: usize) {
    // SAFETY: see above.
    let release = |Block { address, bytes, .. }| unsafe {
        let default = &*context.cast::<Handler>();
        (default.free)(default.context, std::ptr::with_exposed_provenance_mut(address), bytes)
    };
    let block = Block { address: block.expose_provenance(), bytes: block_bytes(bytes), is_offered: false };
    let Some(mut spare) = SPARE.try_lock().ok().filter(|_| (LEAST_BYTES..=MOST_BYTES).contains(&bytes))
    else {
        return release(block);
    };
    spare.push(block);
    while spare.iter().map(|block| block.bytes).sum::<usize>() > MOST_BYTES {
        release(spare.remove(0));
    }
    let mut newer_bytes = 0;
    for block in spare.iter_mut().rev() {
        newer_bytes += block.bytes;
        if newer_bytes > HELD_BYTES && !block.is_offered {
            offer(block);
        }
    }
}

fn offer(block: &mut Block) {
    let first_page = block.address.next_multiple_of(PAGE);
    let pages = (block.address + block.bytes - first_page) / PAGE * PAGE;
    // SAFETY: the pages lie within a spare block, whose contents nobody needs.
    unsafe { libc::madvise(std::ptr::with_exposed_provenance_mut(first_page), pages, libc::MADV_FREE) };
    block.is_offered = true;
}
