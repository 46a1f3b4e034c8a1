//! Asks for memory ahead of its use. The processor guesses well along one row, but not across many.

use crate::array::View;
use std::ops::Range;

/// An array larger than this is unlikely to be in the second-level cache.
pub const CACHED_BYTES: usize = 2 << 20;

/// A hint only: the addresses need not be valid.
#[inline(always)]
pub fn prefetch<T>(start: *const T, count: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..(count * size_of::<T>()).div_ceil(64) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 processor has the instruction, and it never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(start.cast::<i8>().wrapping_add(64 * line)) };
    }
    let _ = (start, count);
}

/// Rows that will be read next, for a loop to ask for bit by bit while it computes. Asked for all at once,
/// they would hold it up.
#[derive(Clone, Copy)]
pub struct Upcoming {
    first: *const u8,
    /// In bytes; 0 if the rows are in the cache.
    stride: isize,
    element_size: usize,
}

impl Upcoming {
    #[inline(always)]
    pub fn new<T>(first: *const T, stride: isize) -> Self {
        Self { first: first.cast(), stride: stride * size_of::<T>() as isize, element_size: size_of::<T>() }
    }

    /// Asks for element `x` of some `rows`, unless an earlier element shares its cache line.
    #[inline(always)]
    pub fn ask(self, rows: Range<usize>, x: usize) {
        let byte = x * self.element_size;
        if self.stride != 0 && byte.is_multiple_of(64) {
            for row in rows {
                prefetch(self.first.wrapping_add(byte).wrapping_offset(row as isize * self.stride), 1);
            }
        }
    }
}

/// Asks for the line after element `x` of each row, and at the start for the first too: rows seldom begin on one.
#[inline(always)]
pub fn prefetch_column<T, const N: usize>(rows: &Option<[&[T]; N]>, x: usize) {
    if let Some(rows) = rows {
        if x == 0 {
            rows.iter().for_each(|row| prefetch(row.as_ptr(), 1));
        }
        rows.iter().for_each(|row| prefetch(row.as_ptr().wrapping_add(x).wrapping_byte_add(63), 1));
    }
}

/// Asks for the start of a run of elements, if the array is large. The processor follows a long one itself.
#[inline(always)]
pub fn prefetch_run(view: &View, start: usize, len: usize) {
    let size = view.layout.element.size();
    if view.bytes.len() > CACHED_BYTES {
        prefetch(view.bytes.as_ptr().wrapping_add(start * size), (len * size).min(4096));
    }
}
