//! Passes that work on each element by itself. They convert from and to any type as they go.

use super::lane::{Lane, lanes, load, splat, store};
use super::load_store::{Convert, contiguous_from};
use super::prefetch::prefetch_run;
use super::sum::unroll;
use crate::array::{Buffer, Element, View, ViewMut};
use crate::error::Result;
use crate::plan::effects::knee;
use crate::plan::{MAX_INPUTS, Pattern, PointPass, Real, Weights};
use fearless_simd::prelude::*;
use std::ops::Range;

/// Elements that are combined at a time: a multiple of four of any vector, and of any pattern.
const GROUP: usize = 128;
/// Elements that are converted at a time.
const CHUNK: usize = 24 * GROUP;

type Group<W> = [W; GROUP];

pub fn apply<S: Simd, W: Convert>(
    simd: S,
    pass: &PointPass,
    sources: &[View],
    target: &mut ViewMut,
) -> Result<()> {
    let from = contiguous_from(sources, target);
    let starts: Vec<Vec<usize>> = sources.iter().map(|source| source.layout.offsets(0..from)).collect();
    let mut buffer = Buffer::new::<W>((MAX_INPUTS + 1) * CHUNK)?;
    let (spare_results, spares) = buffer.elements_mut::<W>().split_at_mut(CHUNK);
    for (number, run) in target.layout.runs(from).enumerate() {
        for skipped in (0..run.len()).step_by(CHUNK) {
            let (len, mut values) = (CHUNK.min(run.len() - skipped), [&[][..]; MAX_INPUTS]);
            for (which, spare) in spares.chunks_mut(CHUNK).enumerate().take(sources.len()) {
                if let Some(next) = starts[which].get(number + 1) {
                    prefetch_run(&sources[which], next + skipped, len);
                }
                let first = starts[which][number] + skipped;
                values[which] = groups(simd, &sources[which], first..first + len, spare);
            }
            let (values, padded) = (&values[..sources.len()], len.next_multiple_of(GROUP));
            let part = run.start + skipped..run.start + skipped + len;
            if target.layout.element == W::ELEMENT && len == padded {
                combine(simd, pass, values, target.run(part).as_chunks_mut().0);
            } else {
                combine(simd, pass, values, spare_results[..padded].as_chunks_mut().0);
                W::write(simd, &spare_results[..len], target, part);
            }
        }
    }
    Ok(())
}

/// Whole groups that start with `run`: where they lie if they can be, else converted into `spare`.
#[inline(always)]
fn groups<'a, S: Simd, W: Convert>(
    simd: S,
    source: &View<'a>,
    run: Range<usize>,
    spare: &'a mut [W],
) -> &'a [Group<W>] {
    let padded = run.len().next_multiple_of(GROUP);
    if source.layout.element == W::ELEMENT
        && let Some(values) = source.elements().get(run.start..run.start + padded)
    {
        return values.as_chunks().0;
    }
    W::read(simd, source, run.clone(), &mut spare[..run.len()]);
    spare[..padded].as_chunks().0
}

#[inline(never)]
fn combine<S: Simd, W: Lane>(simd: S, pass: &PointPass, sources: &[&[Group<W>]], results: &mut [Group<W>]) {
    simd.vectorize(
        #[inline(always)]
        move || match pass {
            PointPass::Blend(weights) => {
                blend(simd, weights, sources, results);
                if let Some(gain) = weights.gain().filter(|_| W::ELEMENT == Element::Fixed).map(W::Real::of) {
                    results
                        .as_flattened_mut()
                        .iter_mut()
                        .for_each(|mean| *mean = W::from_real(mean.to_real() * gain));
                }
            }
            PointPass::Magnitude => magnitude(sources, results),
            PointPass::Knee { threshold, gain } => above_knee(*threshold, gain, sources[0], results),
        },
    );
}

#[inline(always)]
fn blend<S: Simd, W: Lane>(simd: S, weights: &Weights, sources: &[&[Group<W>]], results: &mut [Group<W>]) {
    let (weights, lanes) = (W::weights(weights), lanes::<S, W>());
    for (group, results) in results.iter_mut().enumerate() {
        for x in (0..GROUP).step_by(4 * lanes) {
            let mut sums = [splat(simd, W::default()); 4];
            for (source, &weight) in sources.iter().zip(weights) {
                let (values, weight) = (&source[group][x..], splat(simd, weight));
                unroll!(index < 4 => {
                    sums[index] = W::add_product(sums[index], load(simd, &values[index * lanes..]), weight);
                });
            }
            unroll!(index < 4 => { store::<S, W, W>(sums[index], &mut results[x + index * lanes..]); });
        }
    }
}

#[inline(always)]
fn magnitude<W: Lane>(sources: &[&[Group<W>]], results: &mut [Group<W>]) {
    for (group, results) in results.iter_mut().enumerate() {
        let mut sums = [W::Real::of(0.0); GROUP];
        for source in sources {
            for (sum, value) in sums.iter_mut().zip(&source[group]) {
                *sum = *sum + value.to_real() * value.to_real();
            }
        }
        for (result, sum) in results.iter_mut().zip(sums) {
            *result = W::from_real(sum.sqrt());
        }
    }
}

#[inline(always)]
fn above_knee<W: Lane>(threshold: f64, gain: &Pattern, source: &[Group<W>], results: &mut [Group<W>]) {
    let (threshold, gains) = (Real::of(threshold * W::UNIT), [gain.map(W::Real::of); GROUP / 8]);
    for (results, values) in results.iter_mut().zip(source) {
        for ((result, value), &gain) in results.iter_mut().zip(values).zip(gains.as_flattened()) {
            *result = W::from_real(knee(value.to_real(), threshold) * gain);
        }
    }
}
