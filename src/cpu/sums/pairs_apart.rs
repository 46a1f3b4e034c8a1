//! Sums pairs along a line with fewer loads, in an order that only fixed point may take.
//!
//! Of two outputs that lie [`APART`], the first reads on its right what the second reads on its left. So a pair
//! and its *partner* share all their loads.

use super::source::{Column, SourceRows};
use crate::cpu::simd::lane::{Lane, Sample, Vector, lanes, load, splat, store};
use crate::cpu::simd::slide::has_slides;
use crate::cpu::simd::unroll;
use fearless_simd::prelude::*;

/// In pixels: a whole number of vectors, and about half of the kernels that fixed point takes.
const APART: usize = 16;
/// As many sums as sixteen registers have room for.
const VECTORS: usize = 8;
/// A shorter kernel has too few partners.
const FEWEST_PAIRS: usize = 12;

/// Takes what [`super::sum_pairs_along`] does. Returns how much of the start of `target` it filled.
#[inline(always)]
pub fn sum_pairs_apart<S: Simd, W: Lane, O: Sample<W>>(
    simd: S,
    weights: &[W],
    run: usize,
    halves: SourceRows<W>,
    target: &mut [O],
) -> usize {
    if const { size_of::<W>() > 2 || has_slides::<S, W>() } || weights.len() < FEWEST_PAIRS {
        return 0;
    }
    let lanes = lanes::<S, W>();
    let spacing = APART * run;
    let span = (VECTORS - 1) * spacing + lanes;
    let mut done = 0;
    while target.len() - done >= VECTORS * spacing {
        for x in (done..done + spacing).step_by(lanes) {
            let sums = sum_vectors(simd, weights, halves.column(x, span), spacing);
            let results = &mut target[x..][..span];
            unroll!(index < VECTORS => { store::<S, W, O>(sums[index], &mut results[index * spacing..]); });
        }
        done += VECTORS * spacing;
    }
    done
}

#[inline(always)]
fn sum_vectors<S: Simd, W: Lane>(
    simd: S,
    weights: &[W],
    taps: Column<W>,
    spacing: usize,
) -> [Vector<S, W>; VECTORS] {
    macro_rules! read {
        ($tap:expr, $index:expr) => {
            load::<S, W, W>(simd, &taps.row($tap)[$index * spacing..])
        };
    }
    let centre = weights.len() - 1;
    // A pair's number and its partner's add up to this. The one halfway is its own.
    let both = 2 * centre - APART;
    let first = both.saturating_sub(centre);
    let mut sums = [splat(simd, W::default()); VECTORS];
    for pair in first..both / 2 {
        let partner = both - pair;
        let weight = splat(simd, weights[pair]);
        let partner_weight = splat(simd, weights[partner]);
        let mut next = [read!(pair, 0), read!(partner, 0)];
        unroll!(index < VECTORS => {
            let left = next;
            next = if index + 1 < VECTORS {
                [read!(pair, index + 1), read!(partner, index + 1)]
            } else {
                [read!(pair + APART, index), read!(partner + APART, index)]
            };
            let sum = W::add_product(sums[index], left[0] + next[1], weight);
            sums[index] = W::add_product(sum, left[1] + next[0], partner_weight);
        });
    }
    for alone in [0..first, both / 2..both / 2 + 1, both - first + 1..centre + 1] {
        for pair in alone {
            let weight = splat(simd, weights[pair]);
            unroll!(index < VECTORS => {
                let mean = read!(pair, index) + read!(2 * centre - pair, index);
                sums[index] = W::add_product(sums[index], mean, weight);
            });
        }
    }
    sums
}
