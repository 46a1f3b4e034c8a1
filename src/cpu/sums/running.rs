//! Boxes in fixed point, from a running sum. It is exact, so where it starts changes nothing.

use super::columns::strips;
use super::source::SourceRows;
use crate::array::Rows;
use crate::cpu::simd::lane::{Lane, Sample, Vector, lanes, load, splat, store, vector_starts};
use crate::cpu::simd::prefetch::prefetch_column;
use crate::plan::{CHUNK, Nested};
use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use std::ops::Range;

/// In vectors. Memory streams best in long rows, but their sums should stay in the first-level cache.
const STRIP: usize = 96;

/// The even and the odd lanes of a fixed-point vector, in 32 bits.
type Wide<S> = [<S as Simd>::i32s; 2];

/// Source row 0 is the start of the extent. `W` is fixed point.
pub fn sum<S: Simd, W: Lane, I: Sample<W>, O: Sample<W>>(
    simd: S,
    nested: &Nested,
    source: SourceRows<I>,
    mut target: Rows<O>,
) {
    let lanes = lanes::<S, W>();
    for columns in strips(target.width(), STRIP, lanes) {
        sum_strip::<S, W, I, O>(simd, nested, source, target.columns(columns.start, columns.len()), columns);
    }
}

#[inline(never)]
fn sum_strip<S: Simd, W: Lane, I: Sample<W>, O: Sample<W>>(
    simd: S,
    nested: &Nested,
    source: SourceRows<I>,
    mut target: Rows<O>,
    columns: Range<usize>,
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let len = columns.len();
            let strip = source.column(columns.start, len);
            let vectors = || vector_starts(0, len, lanes::<S, W>());
            let inner = usize::from(nested.ends.is_some());

            // Between outputs, a sum lacks the last row of the next window.
            let mut sums = [[S::i32s::splat(simd, 0); 2]; STRIP];
            let first_rows = inner..inner + nested.width - 1;
            for first in first_rows.clone().step_by(CHUNK) {
                let upcoming = source.is_cold().then(|| {
                    std::array::from_fn::<_, CHUNK, _>(|row| strip.row_or_last(first + CHUNK + row))
                });
                for (x, total) in vectors().zip(&mut sums) {
                    prefetch_column(&upcoming, x);
                    let mut sum = *total;
                    for row in first..first_rows.end.min(first + CHUNK) {
                        sum = add::<S>(sum, widen::<S, W, I>(simd, &strip.row(row)[x..]));
                    }
                    *total = sum;
                }
            }

            let gain = S::f32s::splat(simd, nested.gain as f32);
            let share = S::f32s::splat(simd, nested.ends.unwrap_or(0.0) as f32);
            for output in 0..target.count() {
                let leaving = strip.row(output + inner);
                let arriving = strip.row(output + first_rows.end);
                let ends = (inner > 0).then(|| [strip.row(output), strip.row(output + first_rows.end + 1)]);
                let upcoming = source
                    .is_cold()
                    .then(|| [output, output + first_rows.end].map(|row| strip.row_or_last(row + CHUNK / 2)));
                let results = target.row(output);
                for (x, total) in vectors().zip(&mut sums) {
                    prefetch_column(&upcoming, x);
                    let sum = add::<S>(*total, widen::<S, W, I>(simd, &arriving[x..]));
                    let old = widen::<S, W, I>(simd, &leaving[x..]);
                    *total = [sum[0] - old[0], sum[1] - old[1]];
                    let mut even: S::f32s = sum[0].to_float();
                    let mut odd: S::f32s = sum[1].to_float();
                    if let Some([before, after]) = ends {
                        let both = add::<S>(
                            widen::<S, W, I>(simd, &before[x..]),
                            widen::<S, W, I>(simd, &after[x..]),
                        );
                        even = share.mul_add(both[0].to_float::<S::f32s>(), even);
                        odd = share.mul_add(both[1].to_float::<S::f32s>(), odd);
                    }
                    store::<S, W, O>(narrow::<S, W>(even, odd, gain), &mut results[x..]);
                }
            }
        },
    );
}

#[inline(always)]
fn add<S: Simd>(a: Wide<S>, b: Wide<S>) -> Wide<S> {
    [a[0] + b[0], a[1] + b[1]]
}

#[inline(always)]
fn widen<S: Simd, W: Lane, I: Sample<W>>(simd: S, samples: &[I]) -> Wide<S> {
    let values = load::<S, W, I>(simd, samples);
    let words: S::i32s = S::u8s::from_slice(simd, cast_slice(values.as_slice())).bitcast();
    [(words << 16) >> 16, words >> 16]
}

/// The reverse of [`widen`], for sums that `gain` makes means of.
#[inline(always)]
fn narrow<S: Simd, W: Lane>(even: S::f32s, odd: S::f32s, gain: S::f32s) -> Vector<S, W> {
    let simd = gain.token();
    // Adding this leaves the rounded integer in the low bits.
    let rounder = S::f32s::splat(simd, 1.5 / f32::EPSILON);
    let even: S::i32s = even.mul_add(gain, rounder).bitcast();
    let odd: S::i32s = odd.mul_add(gain, rounder).bitcast();
    let bytes: S::u8s = ((even & 0xffff) | (odd << 16)).bitcast();
    let mut values = splat(simd, W::default());
    bytes.store_slice(cast_slice_mut(values.as_mut_slice()));
    values
}
