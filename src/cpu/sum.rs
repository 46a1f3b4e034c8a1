//! The inner loops: every output row is a weighted sum of source rows.
//!
//! All of them add a pixel's products in the same order, so it does not matter which one a tile takes.

use super::lane::{Lane, Sample, Vector, lanes, load, splat, store, stretch, vector_starts};
use super::prefetch::prefetch;
use super::window;
use crate::array::{Element, Rows};
use crate::plan::{BLOCK, Form, Taps};
use fearless_simd::prelude::*;

/// Source rows: row `i` starts at `base + starts[i]`, in wrapping arithmetic since strides may be negative.
#[derive(Clone, Copy)]
pub struct SourceRows<'a, I> {
    pub elements: &'a [I],
    pub base: usize,
    pub starts: &'a [usize],
    /// The step from row to row if they may be outside the cache, else 0.
    pub cold_stride: isize,
    /// How many further rows the next output reads.
    pub rows_ahead: usize,
}

impl<'a, I> SourceRows<'a, I> {
    /// Rows that are in the cache.
    #[inline(always)]
    pub fn warm(elements: &'a [I], base: usize, starts: &'a [usize]) -> Self {
        Self { elements, base, starts, cold_stride: 0, rows_ahead: 0 }
    }

    /// Asks for part of the `rows` rows that follow the one at `start`.
    #[inline(always)]
    fn prefetch_after(self, start: usize, rows: usize, x: usize, len: usize) {
        let first = self.elements.as_ptr().wrapping_add(self.base.wrapping_add(x).wrapping_add(start));
        if self.cold_stride != 0 {
            for row in 1..rows as isize + 1 {
                prefetch(first.wrapping_offset(row * self.cold_stride), len);
            }
        }
    }

    #[inline(always)]
    pub fn at(self, start: usize, x: usize, len: usize) -> &'a [I] {
        stretch(self.elements, self.base.wrapping_add(x).wrapping_add(start), len)
    }
}

/// Repeats a block for each constant below `count`, at most 8, so that arrays it indexes stay in registers.
macro_rules! unroll {
    ($index:ident < $count:expr => $body:block) => {
        $crate::cpu::sum::unroll!(@each $index, $count, $body, 0 1 2 3 4 5 6 7)
    };
    (@each $index:ident, $count:expr, $body:block, $($value:literal)*) => {{$(
        let $index: usize = $value;
        #[allow(unconditional_panic, reason = "indices past the count are never reached")]
        if $index < $count $body
    )*}};
}
pub(super) use unroll;

/// Fills `target` with the outputs from `first` on. Source row 0 is the start of their extent.
#[inline(never)]
pub fn apply_taps<S: Simd, W: Lane, I: Sample<W>, O: Sample<W>>(
    simd: S,
    taps: &Taps,
    first: usize,
    source: SourceRows<I>,
    target: Rows<O>,
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let (weights, mut target) = (W::weights(&taps.weights), target);
            let swept = match taps.form {
                Form::Window { ends } if W::ELEMENT != Element::Fixed => {
                    return window::sum::<S, W, I, O>(simd, weights.len(), ends, first, source, target);
                }
                // Fixed point has no weight of exactly 1.
                _ if taps.is_shift() => return copy_rows::<S, W, I, O>(simd, source, target),
                // A sweep holds two vectors for each of its rows, and only AVX-512 has room for sixteen.
                Form::Dense if size_of::<Vector<S, W>>() == 64 => {
                    sweep::<S, W, I, O, 8>(simd, weights, source, &mut target)
                }
                Form::Dense => sweep::<S, W, I, O, 6>(simd, weights, source, &mut target),
                _ => 0,
            };
            for (row, (range, shift)) in (swept..target.count()).zip(taps.rows_from(first + swept)) {
                sum_row(
                    simd,
                    &weights[range.clone()],
                    &taps.offsets[range],
                    shift + swept as isize,
                    source,
                    target.row(row),
                );
            }
        },
    );
}

#[inline(always)]
fn copy_rows<S: Simd, W: Lane, I: Sample<W>, O: Sample<W>>(
    simd: S,
    source: SourceRows<I>,
    mut target: Rows<O>,
) {
    let (width, lanes) = (target.width(), lanes::<S, W>());
    for (row, &start) in source.starts[..target.count()].iter().enumerate() {
        let (values, results) = (source.at(start, 0, width), target.row(row));
        for x in vector_starts(0, width, lanes) {
            source.prefetch_after(start, 1, x, lanes);
            store::<S, W, O>(load::<S, W, I>(simd, &values[x..]), &mut results[x..]);
        }
    }
}

/// Convolves `R` rows at a time, so that each load feeds `R` products. Returns how many rows it did.
#[inline(always)]
fn sweep<S: Simd, W: Lane, I: Sample<W>, O: Sample<W>, const R: usize>(
    simd: S,
    weights: &[W],
    source: SourceRows<I>,
    target: &mut Rows<O>,
) -> usize {
    let (groups, width, lanes) = (target.count() / R, target.width(), lanes::<S, W>());
    for row in (0..groups).map(|group| group * R) {
        let starts = &source.starts[row..row + weights.len() + R - 1];
        for x in vector_starts(0, width, lanes) {
            source.prefetch_after(starts[starts.len() - 1], R, x, lanes);
            let sums = slide::<S, W, I, R>(simd, weights, SourceRows { starts, ..source }, x);
            unroll!(index < R => { store::<S, W, O>(sums[index], &mut target.row(row + index)[x..]); });
        }
    }
    groups * R
}

/// One vector of `R` neighbouring outputs. The last `R` source rows stay in registers, in a ring.
#[inline(always)]
fn slide<S: Simd, W: Lane, I: Sample<W>, const R: usize>(
    simd: S,
    weights: &[W],
    source: SourceRows<I>,
    x: usize,
) -> [Vector<S, W>; R] {
    let (zeros, lanes) = ([splat(simd, W::default()); R], lanes::<S, W>());
    let (mut ring, mut totals) = (zeros, zeros);
    unroll!(row < R - 1 => { ring[row] = load(simd, source.at(source.starts[row], x, lanes)); });
    let (mut weights, mut starts, mut is_first) = (weights, &source.starts[R - 1..][..weights.len()], true);
    loop {
        let (mut sums, mut left) = (zeros, BLOCK.min(weights.len()));
        macro_rules! add_taps {
            ($count:expr) => {
                let (group, group_starts) = (&weights[..$count], &starts[..$count]);
                unroll!(tap < $count.min(R) => {
                    ring[(tap + R - 1) % R] = load(simd, source.at(group_starts[tap], x, lanes));
                    let weight = splat(simd, group[tap]);
                    unroll!(row < R => {
                        sums[row] = W::add_product(sums[row], ring[(tap + row) % R], weight);
                    });
                });
                (weights, starts) = (&weights[$count..], &starts[$count..]);
            };
        }
        while left >= R {
            add_taps!(R);
            left -= R;
        }
        add_taps!(left);
        if !is_first {
            unroll!(row < R => { sums[row] += totals[row]; });
        }
        if weights.is_empty() {
            return sums;
        }
        (totals, is_first) = (sums, false);
    }
}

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
    let (width, lanes, mut x) = (target.len(), lanes::<S, W>(), 0);
    // Several vectors at once hide the latency of each one's chain of additions.
    while x + 8 * lanes <= width {
        sum_vectors::<S, W, I, O, 8>(simd, weights, offsets, shift, source, x, target);
        x += 8 * lanes;
    }
    while x + 3 * lanes <= width {
        sum_vectors::<S, W, I, O, 3>(simd, weights, offsets, shift, source, x, target);
        x += 3 * lanes;
    }
    for x in vector_starts(x, width, lanes) {
        sum_vectors::<S, W, I, O, 1>(simd, weights, offsets, shift, source, x, target);
    }
}

#[inline(always)]
fn sum_vectors<S: Simd, W: Lane, I: Sample<W>, O: Sample<W>, const N: usize>(
    simd: S,
    weights: &[W],
    offsets: &[isize],
    shift: isize,
    source: SourceRows<I>,
    x: usize,
    target: &mut [O],
) {
    let (zeros, lanes, offsets) =
        ([splat(simd, W::default()); N], lanes::<S, W>(), &offsets[..weights.len()]);
    let (mut totals, mut first) = (zeros, 0);
    if let Some(last) = offsets.last().filter(|_| source.cold_stride != 0) {
        source.prefetch_after(source.starts[(last + shift) as usize], source.rows_ahead, x, N * lanes);
    }
    loop {
        let (mut sums, end) = (zeros, weights.len().min(first + BLOCK));
        for tap in first..end {
            let (row, weight) = (
                source.at(source.starts[(offsets[tap] + shift) as usize], x, N * lanes),
                splat(simd, weights[tap]),
            );
            unroll!(index < N => {
                sums[index] = W::add_product(sums[index], load(simd, &row[index * lanes..]), weight);
            });
        }
        if first > 0 {
            unroll!(index < N => { sums[index] += totals[index]; });
        }
        if end == weights.len() {
            let target = &mut target[x..][..N * lanes];
            return unroll!(index < N => { store::<S, W, O>(sums[index], &mut target[index * lanes..]); });
        }
        (totals, first) = (sums, end);
    }
}
