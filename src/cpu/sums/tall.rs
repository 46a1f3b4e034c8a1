//! Shrinks by a large factor, a block of taps at a time. Following hundreds of rows down a narrow strip would
//! wait on memory at every step.

use super::blocks::BLOCK;
use super::row::sum_vectors;
use super::source::SourceRows;
use crate::cpu::simd::lane::{Lane, Sample, lanes, load, store, vector_starts};
use crate::cpu::simd::prefetch::prefetch;
use crate::cpu::simd::unroll;
use fearless_simd::Simd;

/// The vectors that are summed together.
pub const TALL_VECTORS: usize = 8;

/// As [`super::sum_row`], for floats, into the start of `totals`. The rows are `width` long and lie `stride`
/// apart. They hold at least one group of vectors, and `totals` has room for whole groups.
#[inline(never)]
pub fn sum_tall_row<S: Simd, W: Lane, I: Sample<W>>(
    simd: S,
    (weights, offsets, shift): (&[W], &[isize], isize),
    source: SourceRows<I>,
    (width, stride): (usize, isize),
    totals: &mut [W],
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let lanes = lanes::<S, W>();
            let group = TALL_VECTORS * lanes;
            totals.fill(W::default());
            for (weights, offsets) in weights.chunks(BLOCK).zip(offsets.chunks(BLOCK)) {
                for (x, totals) in vector_starts(0, width, group).zip(totals.chunks_exact_mut(group)) {
                    let column = source.column(x, group);
                    let sums = sum_vectors::<S, W, I, TALL_VECTORS>(
                        simd,
                        weights,
                        #[inline(always)]
                        |tap| {
                            let row = column.row((offsets[tap] + shift) as usize);
                            // Asking for all of the next block's rows at once would fill the processor's queue.
                            prefetch(row.as_ptr().wrapping_offset(BLOCK as isize * stride), group);
                            row
                        },
                    );
                    unroll!(index < TALL_VECTORS => {
                        let total = &mut totals[index * lanes..];
                        store::<S, W, W>(load::<S, W, W>(simd, total) + sums[index], total);
                    });
                }
            }
            // The last group may have overlapped the one before.
            let end = width.next_multiple_of(group);
            totals.copy_within(end - group..end, width - group);
        },
    );
}
