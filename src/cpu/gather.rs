//! The mean of linear reads at computed positions.

use super::lane::{Float, Vector};
use super::plane::{Pictures, Row};
use super::sum::{Source, unroll};
use crate::array::ViewMut;
use crate::plan::Gather;
use fearless_simd::prelude::*;

/// Pixels whose positions are worked out together, in vector registers.
const BATCH: usize = 64;

/// The channels that are read together. A pixel with fewer reads on into the next, and ignores what it finds.
type Pixel<S, W> = <Vector<S, W> as SimdBase<S>>::Block;

/// One read for each pixel of a batch: the four source pixels that it mixes, and their weights.
struct Reads<W> {
    /// Elements from the batch's first pixel. A neighbour of no weight is replaced by one that has some.
    places: [[isize; BATCH]; 4],
    weights: [[W; BATCH]; 4],
}

/// The output pixels of a batch.
struct Batch<W> {
    y: usize,
    left: usize,
    counts: [u32; BATCH],
    shares: [W; BATCH],
}

pub fn apply<S: Simd, W: Float>(simd: S, gather: &Gather, pictures: &Pictures<W>, target: &mut ViewMut) {
    let (channels, zero) = (pictures.channels, W::of(0.0));
    let mut reads = Reads { places: [[0; BATCH]; 4], weights: [[zero; BATCH]; 4] };
    simd.vectorize(
        #[inline(always)]
        || {
            for Row { y, source, target: run } in pictures.each_row() {
                for (number, results) in target.run::<W>(run).chunks_mut(BATCH * channels).enumerate() {
                    let batch = Batch::new(gather, y, pictures.columns.start + number * BATCH);
                    let (first, pixels) = (source + number * BATCH * channels, results.len() / channels);
                    for channel in (0..channels).step_by(Pixel::<S, W>::LEN) {
                        let mut sums = [Pixel::<S, W>::splat(simd, zero); BATCH];
                        for read in 0..batch.counts[..pixels].iter().copied().max().unwrap_or(0) {
                            reads.locate(gather, pictures, &batch, read);
                            reads.add(simd, pictures.elements, first + channel, &mut sums[..pixels]);
                        }
                        write::<S, W>(&sums[..pixels], results, channel, channels);
                    }
                }
            }
        },
    );
}

/// Puts each sum in its pixel, from `channel` on.
#[inline(always)]
fn write<S: Simd, W: Float>(sums: &[Pixel<S, W>], results: &mut [W], channel: usize, channels: usize) {
    let lanes = Pixel::<S, W>::LEN;
    for (index, sum) in sums.iter().enumerate() {
        let rest = &mut results[index * channels + channel..];
        if channels <= lanes && rest.len() >= lanes {
            // The next pixel overwrites the spare lanes.
            sum.store_slice(&mut rest[..lanes]);
        } else {
            let count = lanes.min(channels - channel);
            rest[..count].copy_from_slice(&sum.as_slice()[..count]);
        }
    }
}

impl<W: Float> Batch<W> {
    #[inline(always)]
    fn new(gather: &Gather, y: usize, left: usize) -> Self {
        let mut batch = Self { y, left, counts: [0; BATCH], shares: [W::of(0.0); BATCH] };
        for index in 0..BATCH {
            batch.counts[index] = gather.reads(y as f32, left as f32 + index as i32 as f32);
            batch.shares[index] = W::of(1.0) / W::of((batch.counts[index] as i32).into());
        }
        batch
    }
}

impl<W: Float> Reads<W> {
    #[inline(always)]
    fn locate(&mut self, gather: &Gather, pictures: &Pictures<W>, batch: &Batch<W>, read: u32) {
        let (zero, one, scatter) = (W::of(0.0), W::of(1.0), W::of(gather.scatter));
        let (to_y, to_x) =
            (W::of(gather.centre[0] - batch.y as f64), W::of(gather.centre[1] - batch.left as f64));
        let along = W::of((f64::from(read) + 0.5) * gather.pull);
        let [mut ys, mut xs, mut shares] = [[zero; BATCH]; 3];
        for index in 0..BATCH {
            // A pixel that has made all its reads reads itself, with no weight.
            shares[index] = if read < batch.counts[index] { batch.shares[index] } else { zero };
            ys[index] = to_y * (along * shares[index]);
            xs[index] = (to_x - W::of((index as i32).into())) * (along * shares[index]);
        }
        if gather.scatter > 0.0 {
            for index in 0..BATCH {
                let [y, x] = gather.jitter(batch.y as u32, (batch.left + index) as u32, read);
                ys[index] += scatter * W::of(y.into());
                xs[index] += scatter * W::of(x.into());
            }
        }
        let (pitch, channels) = (pictures.source_pitch as isize, pictures.channels as isize);
        for index in 0..BATCH {
            let (y, x) = (ys[index].floor(), xs[index].floor());
            let (down, across) = (ys[index] - y, xs[index] - x);
            let place = y.to_whole() as isize * pitch + (x.to_whole() + index as i32) as isize * channels;
            let rows = [(place, one - down), (place + if down > zero { pitch } else { 0 }, down)];
            let columns = [(0, one - across), (if across > zero { channels } else { 0 }, across)];
            unroll!(corner < 4 => {
                let (row, column) = (rows[corner / 2 % 2], columns[corner % 2]);
                self.places[corner % 4][index] = row.0 + column.0;
                self.weights[corner % 4][index] = row.1 * shares[index] * column.1;
            });
        }
    }

    /// Adds the reads to `sums`. The batch's first pixel is at `first` in `elements`.
    #[inline(always)]
    fn add<S: Simd>(&self, simd: S, elements: &[W], first: usize, sums: &mut [Pixel<S, W>]) {
        let (source, lanes) = (Source::warm(elements, first, &[]), Pixel::<S, W>::LEN);
        for (index, sum) in (0..BATCH).zip(sums) {
            let mut total = *sum;
            unroll!(corner < 4 => {
                let pixel = source.at(self.places[corner % 4][index] as usize, 0, lanes);
                total += Pixel::<S, W>::from_slice(simd, pixel) * self.weights[corner % 4][index];
            });
            *sum = total;
        }
    }
}
