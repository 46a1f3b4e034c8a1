//! One output row as a weighted sum of source rows.

use super::blocks::{BLOCK, has_blocks};
use super::columns::fill_in_groups;
use super::source::SourceRows;
use crate::cpu::simd::lane::{Lane, Sample, Vector, lanes, load, splat, store};
use crate::cpu::simd::unroll;
use fearless_simd::prelude::*;

/// `target = sum of weights[i] * source row (offsets[i] + shift)`.
#[inline(always)]
pub fn sum_row<S: Simd, W: Lane, I: Sample<W>, O: Sample<W>>(
    simd: S,
    weights: &[W],
    offsets: &[isize],
    shift: isize,
    source: SourceRows<I>,
    target: &mut [O],
) {
    let offsets = &offsets[..weights.len()];
    let row_of = move |tap: usize| (offsets[tap] + shift) as usize;
    sum_taps::<S, W, I, O>(simd, weights, row_of, source, target);
}

/// `target = sum of weights[i] * source row row_of(i)`.
#[inline(always)]
pub fn sum_taps<S: Simd, W: Lane, I: Sample<W>, O: Sample<W>>(
    simd: S,
    weights: &[W],
    row_of: impl Fn(usize) -> usize + Copy,
    source: SourceRows<I>,
    target: &mut [O],
) {
    let lanes = lanes::<S, W>();
    fill_in_groups!(target, 0, |x, N| {
        if source.is_cold() && !weights.is_empty() {
            let last = source.starts()[row_of(weights.len() - 1)];
            source.prefetch_after(last, source.rows_ahead, x, N * lanes);
        }
        let column = source.column(x, N * lanes);
        sum_vectors::<S, W, I, N>(
            simd,
            weights,
            #[inline(always)]
            |tap| column.row(row_of(tap)),
        )
    });
}

/// The first `N` vectors of the sum, where `row_of` gives each tap's row.
#[inline(always)]
pub fn sum_vectors<'a, S: Simd, W: Lane, I: Sample<W>, const N: usize>(
    simd: S,
    weights: &[W],
    row_of: impl Fn(usize) -> &'a [I],
) -> [Vector<S, W>; N] {
    let lanes = lanes::<S, W>();
    macro_rules! sum_of {
        ($taps:expr) => {{
            let mut sums = [splat(simd, W::default()); N];
            for tap in $taps {
                let row = row_of(tap);
                let weight = splat(simd, weights[tap]);
                unroll!(index < N => {
                    sums[index] = W::add_product(sums[index], load(simd, &row[index * lanes..]), weight);
                });
            }
            sums
        }};
    }
    if !has_blocks::<W>(weights.len()) {
        return sum_of!(0..weights.len());
    }
    let mut totals = [splat(simd, W::default()); N];
    for first in (0..weights.len()).step_by(BLOCK) {
        let sums = sum_of!(first..weights.len().min(first + BLOCK));
        unroll!(index < N => { totals[index] += sums[index]; });
    }
    totals
}
