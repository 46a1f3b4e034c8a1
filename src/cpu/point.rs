//! Passes that work on each element by itself.

use super::lane::{Float, Lane, lanes, load, splat, store};
use super::load_store::{contiguous_from, runs};
use crate::array::{Dims, View, ViewMut};
use crate::plan::effects::knee;
use crate::plan::{Pattern, Weights};
use fearless_simd::prelude::*;

/// Calls `combine` with the matching runs of every source and of the target.
#[inline(always)]
fn for_each_run<W: Lane>(sources: &[View], target: &mut ViewMut, mut combine: impl FnMut(&[&[W]], &mut [W])) {
    let from = contiguous_from(sources, target);
    let mut source_runs: Vec<_> =
        sources.iter().map(|source| source.layout.runs(from).map(|run| &source.elements()[run])).collect();
    for run in target.layout.runs(from) {
        combine(&source_runs.iter_mut().filter_map(Iterator::next).collect::<Dims<_>>(), target.run(run));
    }
}

pub fn blend<S: Simd, W: Lane>(simd: S, weights: &Weights, sources: &[View], target: &mut ViewMut) {
    let (weights, lanes, zero) = (W::weights(weights), lanes::<S, W>(), splat(simd, W::default()));
    simd.vectorize(
        #[inline(always)]
        || {
            for_each_run(
                sources,
                target,
                #[inline(always)]
                |runs: &[&[W]], results| {
                    let whole = results.len() / lanes * lanes;
                    for x in (0..whole).step_by(lanes) {
                        let mut sum = zero;
                        for (run, &weight) in runs.iter().zip(weights) {
                            sum = W::add_product(sum, load::<S, W, W>(simd, &run[x..]), splat(simd, weight));
                        }
                        store::<S, W, W>(sum, &mut results[x..]);
                    }
                    for (x, result) in results.iter_mut().enumerate().skip(whole) {
                        let mut sum = zero;
                        for (run, &weight) in runs.iter().zip(weights) {
                            sum = W::add_product(sum, splat(simd, run[x]), splat(simd, weight));
                        }
                        *result = sum[0];
                    }
                },
            );
        },
    );
}

pub fn magnitude<S: Simd, W: Float>(simd: S, sources: &[View], target: &mut ViewMut) {
    simd.vectorize(
        #[inline(always)]
        || {
            for_each_run(
                sources,
                target,
                #[inline(always)]
                |runs: &[&[W]], results| {
                    results.fill(W::default());
                    for run in runs {
                        for (result, &value) in results.iter_mut().zip(*run) {
                            *result += value * value;
                        }
                    }
                    for result in results {
                        *result = result.sqrt();
                    }
                },
            );
        },
    );
}

pub fn above_knee<S: Simd, W: Float>(
    simd: S,
    threshold: f64,
    gain: &Pattern,
    source: &View,
    target: &mut ViewMut,
) {
    const GROUP: usize = 256;
    let (threshold, gains) =
        (W::of(threshold), std::array::from_fn::<_, GROUP, _>(|index| W::of(gain[index % 8])));
    simd.vectorize(
        #[inline(always)]
        || {
            for (from, to) in runs(source, target) {
                for (results, values) in
                    target.run::<W>(to).chunks_mut(GROUP).zip(source.elements::<W>()[from].chunks(GROUP))
                {
                    for ((result, &value), &gain) in results.iter_mut().zip(values).zip(&gains) {
                        *result = knee(value, threshold) * gain;
                    }
                }
            }
        },
    );
}
