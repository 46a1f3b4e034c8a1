//! Sums the [pairs](crate::plan::Weights::pairs) of a symmetric kernel along a padded line.

use super::blocks::{BLOCK, has_blocks};
use super::columns::fill_in_groups;
use super::pairs_apart::sum_pairs_apart;
use super::source::{Column, SourceRows};
use crate::cpu::simd::lane::{Lane, Sample, Vector, lanes, load, splat, store};
use crate::cpu::simd::slide::{SLIDE_UNIT, has_slides, slide};
use crate::cpu::simd::unroll;
use fearless_simd::prelude::*;
use std::ops::Range;

/// `halves` has a row for each tap: the halves of the line's values, from one pixel of `run` further on.
#[inline(always)]
pub fn sum_pairs_along<S: Simd, W: Lane, O: Sample<W>>(
    simd: S,
    weights: &[W],
    run: usize,
    halves: SourceRows<W>,
    target: &mut [O],
) {
    let lanes = lanes::<S, W>();
    let halves = halves.rows(0, 2 * weights.len() - 1);
    let done = sum_pairs_apart(simd, weights, run, halves, target);
    fill_in_groups!(target, done, |x, N| Group::<S, W, N> {
        simd,
        weights,
        run,
        taps: halves.column(x, N * lanes)
    }
    .sum());
}

/// `N` neighbouring vectors of outputs.
#[derive(Clone, Copy)]
struct Group<'a, S, W, const N: usize> {
    simd: S,
    weights: &'a [W],
    run: usize,
    taps: Column<'a, W>,
}

impl<S: Simd, W: Lane, const N: usize> Group<'_, S, W, N> {
    /// The pixels in one slide. Fixed point, whose sums are exact in any order, takes every other pair and then
    /// the rest.
    const STRIDE: usize = if has_slides::<S, W>() { SLIDE_UNIT.div_ceil(size_of::<W>()) } else { 1 };

    #[inline(always)]
    fn sum(self) -> [Vector<S, W>; N] {
        let count = self.weights.len();
        let zeros = [splat(self.simd, W::default()); N];
        // A short loop of known length spares the counting. With slides it would run out of registers.
        match count {
            4 if N == 8 && !has_slides::<S, W>() => return self.add(zeros, 0..4),
            5 if N == 8 && !has_slides::<S, W>() => return self.add(zeros, 0..5),
            _ => {}
        }
        let mut totals = zeros;
        if has_blocks::<W>(count) {
            for first in (0..count).step_by(BLOCK) {
                let sums = self.add(zeros, first..count.min(first + BLOCK));
                unroll!(index < N => { totals[index] += sums[index]; });
            }
        } else {
            unroll!(first < Self::STRIDE => { totals = self.add(totals, first..count); });
        }
        totals
    }

    /// Adds every [`Self::STRIDE`]th of some `pairs`. Loads are the bottleneck, so the left taps slide if they can.
    #[inline(always)]
    fn add(self, mut sums: [Vector<S, W>; N], pairs: Range<usize>) -> [Vector<S, W>; N] {
        let centre = self.weights.len() - 1;
        let lanes = lanes::<S, W>();
        if !has_slides::<S, W>() {
            for (pair, &weight) in pairs.clone().zip(&self.weights[pairs]) {
                let [left, right] = [self.taps.row(pair), self.taps.row(2 * centre - pair)];
                let weight = splat(self.simd, weight);
                unroll!(index < N => {
                    let [left, right] = [&left[index * lanes..], &right[index * lanes..]];
                    let mean = load::<S, W, W>(self.simd, left) + load::<S, W, W>(self.simd, right);
                    sums[index] = W::add_product(sums[index], mean, weight);
                });
            }
            return sums;
        }
        let step = Self::STRIDE * self.run;
        let mut pair = pairs.start;
        let mut left = self.vectors(pair);
        loop {
            let weight = splat(self.simd, self.weights[pair]);
            if pair == centre {
                unroll!(index < N => { sums[index] = W::add_product(sums[index], left[index] + left[index], weight); });
                return sums;
            }
            let right = self.vectors(2 * centre - pair);
            unroll!(index < N => { sums[index] = W::add_product(sums[index], left[index] + right[index], weight); });
            pair += Self::STRIDE;
            if pair >= pairs.end {
                return sums;
            }
            if step <= lanes {
                unroll!(index < N - 1 => {
                    left[index] = slide::<S, W>(left[index], left[(index + 1) % N], step * size_of::<W>());
                });
                left[N - 1] = self.vectors(pair)[N - 1];
            } else {
                left = self.vectors(pair);
            }
        }
    }

    /// What the outputs read for one tap.
    #[inline(always)]
    fn vectors(self, tap: usize) -> [Vector<S, W>; N] {
        let lanes = lanes::<S, W>();
        let values = self.taps.row(tap);
        let mut vectors = [splat(self.simd, W::default()); N];
        unroll!(index < N => { vectors[index] = load(self.simd, &values[index * lanes..]); });
        vectors
    }
}
