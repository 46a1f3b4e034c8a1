//! Resamples a few long lines with an output in each lane, working out the weights as it goes.

use super::transpose::lines_to_lanes;
use crate::cpu::simd::lane::{Lane, MOST_LANES, Vector, lanes, load, load_at, picks, splat, store};
use crate::cpu::sums::BLOCK;
use crate::plan::{BATCH_ROWS, Batch};
use crate::real::Real;
use fearless_simd::prelude::*;
use std::hint::select_unpredictable as select;
use std::ops::Range;

/// The elements that the taps of one output span, or a vector of them if that is more.
pub fn window_len(taps: usize, run: usize, lanes: usize) -> usize {
    (taps * run).max(lanes)
}

/// Lines that lie `pitch` apart, with `run` elements to an index. After each comes room for a window and a vector.
pub struct Gathering<'a, W> {
    pub lines: &'a [W],
    pub pitch: usize,
    pub run: usize,
    /// The source index at which each starts.
    pub first_index: isize,
    /// Room for a window in each lane.
    pub panel: &'a mut [W],
}

impl<W: Lane> Gathering<'_, W> {
    /// `results` has a line for each of the source's, with room for whole batches. `W` is a float.
    #[inline(never)]
    pub fn resample<S: Simd>(
        self,
        simd: S,
        batch: &mut Batch<W::Real>,
        outputs: Range<usize>,
        results: &mut [W],
    ) {
        let Self { lines, pitch, run, first_index, panel } = self;
        let results_pitch = outputs.len().next_multiple_of(BATCH_ROWS) * run;
        simd.vectorize(
            #[inline(always)]
            move || {
                let lanes = lanes::<S, W>();
                for skipped in (0..outputs.len()).step_by(BATCH_ROWS) {
                    batch.move_to(outputs.start + skipped);
                    for first_row in (0..BATCH_ROWS.min(outputs.len() - skipped)).step_by(lanes) {
                        let rows = first_row..first_row + lanes;
                        let windows =
                            Windows::new(batch, rows.clone(), outputs.len() - skipped, first_index, run);
                        for line in 0..lines.len() / pitch {
                            let results = &mut results[line * results_pitch + (skipped + first_row) * run..];
                            let line = &lines[line * pitch..][..pitch];
                            windows.sum(simd, &batch.weights, line, panel, &mut results[..lanes * run]);
                        }
                    }
                }
            },
        );
    }
}

/// Where the taps of a vector of outputs start in a line.
struct Windows {
    first_row: usize,
    run: usize,
    /// In elements: the first lane's place, and how far on from it each lane's is.
    start: usize,
    distances: [i32; MOST_LANES],
}

impl Windows {
    /// Only so many rows of the batch are `wanted`. The others could lie beyond the line.
    #[inline(always)]
    fn new<R>(batch: &Batch<R>, rows: Range<usize>, wanted: usize, first_index: isize, run: usize) -> Self {
        let first = batch.firsts[rows.start];
        let last = batch.firsts[wanted.min(rows.end) - 1];
        let mut distances = [0; MOST_LANES];
        for (distance, &own) in distances.iter_mut().zip(&batch.firsts[rows.clone()]) {
            *distance = (own.min(last) - first) * run as i32;
        }
        let start = (batch.origin + first as isize - first_index) as usize * run;
        Self { first_row: rows.start, run, start, distances }
    }

    /// Fills a vector of pixels.
    #[inline(always)]
    fn sum<S: Simd, W: Lane>(
        &self,
        simd: S,
        weights: &[[W::Real; BATCH_ROWS]],
        line: &[W],
        panel: &mut [W],
        results: &mut [W],
    ) {
        let lanes = lanes::<S, W>();
        let run = self.run;
        let line = &line[self.start..];
        // When enlarging, one vector holds a tap of every lane.
        let are_close = (self.distances[lanes - 1] as usize) < lanes;
        let picks = picks::<S, W>(simd, &self.distances);
        if !are_close {
            lines_to_lanes::<S, W, W>(
                simd,
                line,
                &self.distances.map(|distance| distance as usize)[..lanes],
                panel,
            );
        }
        for channel in 0..run {
            let mut total = splat(simd, W::default());
            let mut place = channel;
            for block in weights.chunks(BLOCK) {
                let mut sum = splat(simd, W::default());
                for weights in block {
                    let values = if are_close {
                        load_at(simd, line, place).swizzle_dyn(picks)
                    } else {
                        load_at(simd, panel, place * lanes)
                    };
                    let weights = load::<S, W, W>(simd, bytemuck::cast_slice(&weights[self.first_row..]));
                    sum = W::add_product(sum, where_read::<S, W>(values, weights), weights);
                    place += run;
                }
                total += sum;
            }
            if run == 1 {
                store::<S, W, W>(total, results);
            } else {
                results
                    .chunks_exact_mut(run)
                    .zip(total.as_slice())
                    .for_each(|(pixel, &sum)| pixel[channel] = sum);
            }
        }
    }
}

/// A pixel with no weight is not read, so a NaN there must have no effect.
#[inline(always)]
fn where_read<S: Simd, W: Lane>(mut values: Vector<S, W>, weights: Vector<S, W>) -> Vector<S, W> {
    for (value, weight) in values.as_mut_slice().iter_mut().zip(weights.as_slice()) {
        *value = select(weight.to_real() == Real::of(0.0), W::default(), *value);
    }
    values
}
