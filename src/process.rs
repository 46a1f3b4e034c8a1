//! State that must not cross a fork.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicPtr, Ordering};

/// A global that a forked child sees afresh.
///
/// The parent's value is leaked untouched: its locks may be held by threads the child does not have, and
/// merely dropping its pools or GPU objects would hang.
pub struct PerProcess<T>(AtomicPtr<(u32, T)>, PhantomData<T>);

impl<T: Default + Sync> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()), PhantomData)
    }

    pub fn get(&'static self) -> &'static T {
        let process = std::process::id();
        loop {
            let current = self.0.load(Ordering::Acquire);
            // SAFETY: the pointer is null or comes from the box below, which is never freed.
            match unsafe { current.as_ref() } {
                Some((owner, value)) if *owner == process => return value,
                _ => {
                    let fresh = Box::into_raw(Box::new((process, T::default())));
                    // Losing this race leaks one empty value.
                    let _ = self.0.compare_exchange(current, fresh, Ordering::AcqRel, Ordering::Acquire);
                }
            }
        }
    }
}
