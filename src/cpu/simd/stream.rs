//! Writes past the caches. An ordinary store first reads its line from memory, which is a third of the traffic
//! of a narrow blur.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;

/// With its source, a result this large has left the last cache by the time that it is read.
pub const STREAMED_BYTES: usize = 24 << 20;

/// Copies into memory that nobody touches again until this is dropped.
pub struct Stream(());

impl Stream {
    /// `None` where the processor has no such stores, or finds out for itself when to use them.
    ///
    /// # Safety
    ///
    /// What it writes must not be read or written until it is dropped, on this thread.
    pub unsafe fn open() -> Option<Self> {
        cfg!(target_arch = "x86_64").then(|| Self(()))
    }

    #[inline(always)]
    pub fn copy<S: Simd, T: Pod>(&self, simd: S, source: &[T], target: &mut [T]) {
        let source: &[u8] = cast_slice(source);
        let target: &mut [u8] = cast_slice_mut(target);
        #[cfg(target_arch = "x86_64")]
        {
            use crate::array::CACHE_LINE;
            use std::arch::x86_64::*;
            let lead = target.as_ptr().align_offset(CACHE_LINE).min(target.len());
            let (head, rest) = target.split_at_mut(lead);
            let (lines, tail) = rest.as_chunks_mut::<CACHE_LINE>();
            let (from_lines, from_tail) = source[lead..].as_chunks::<CACHE_LINE>();
            head.copy_from_slice(&source[..lead]);
            for (line, from) in lines.iter_mut().zip(from_lines) {
                // SAFETY: both are whole lines, the target is aligned, and each level has its instructions.
                unsafe {
                    let (line, from) = (line.as_mut_ptr(), from.as_ptr());
                    if simd.level().as_avx512().is_some() {
                        _mm512_stream_si512(line.cast(), _mm512_loadu_si512(from.cast()));
                    } else {
                        for part in (0..CACHE_LINE).step_by(16) {
                            _mm_stream_si128(line.add(part).cast(), _mm_loadu_si128(from.add(part).cast()));
                        }
                    }
                }
            }
            tail.copy_from_slice(from_tail);
        }
        let _ = (simd, source, target);
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: every x86-64 processor has the instruction.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::x86_64::_mm_sfence()
        };
    }
}
