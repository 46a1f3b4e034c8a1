//! The mean of linear reads at computed positions.

use super::lane::Float;
use super::plane::{Pictures, Row};
use super::sum::unroll;
use crate::array::ViewMut;
use crate::plan::Gather;
use fearless_simd::prelude::*;

/// Pixels whose positions are worked out together, in vector registers.
const BATCH: usize = 64;

/// The channels that are read together. A pixel with fewer reads on into the next, and ignores what it finds.
type Pixel<S, W> = <super::lane::Vector<S, W> as SimdBase<S>>::Block;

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
    let (channels, zero, together) = (pictures.channels, W::of(0.0), Pixel::<S, W>::LEN);
    let mut reads = Reads { places: [[0; BATCH]; 4], weights: [[zero; BATCH]; 4] };
    let last = pictures.elements.len() - together;
    simd.vectorize(
        #[inline(always)]
        || {
            for Row { y, source, target: run } in pictures.each_row() {
                for (skipped, results) in (0..).step_by(BATCH).zip(target.run::<W>(run).chunks_mut(BATCH * channels)) {
                    let (batch, pixels) = (Batch::new(gather, y, pictures.columns.start + skipped), results.len() / channels);
                    for channel in (0..channels).step_by(together) {
                        let (mut sums, first) = ([Pixel::<S, W>::splat(simd, zero); BATCH], source + skipped * channels + channel);
                        for read in 0..batch.counts[..pixels].iter().copied().max().unwrap_or(0) {
                            reads.locate(gather, pictures, &batch, read);
                            for (index, sum) in sums.iter_mut().enumerate().take(pixels) {
                                let mut mixed = [*sum; 4];
                                unroll!(corner < 4 => {
                                    let (corner, elements) = (corner % 4, pictures.elements);
                                    let place = first.wrapping_add_signed(reads.places[corner][index]);
                                    assert!(place <= last && last + together == elements.len());
                                    mixed[corner] = Pixel::<S, W>::from_slice(simd, &elements[place..][..together]) * reads.weights[corner][index];
                                });
                                *sum += (mixed[0] + mixed[1]) + (mixed[2] + mixed[3]);
                            }
                        }
                        // Where a whole vector is stored, the next pixel overwrites its spare lanes.
                        for (index, sum) in sums.iter().enumerate().take(pixels) {
                            let pixel = &mut results[index * channels + channel..];
                            if channels <= together && pixel.len() >= together {
                                sum.store_slice(&mut pixel[..together]);
                            } else {
                                pixel.iter_mut().zip(sum.as_slice()).take(channels - channel).for_each(|(result, &sum)| *result = sum);
                            }
                        }
                    }
                }
            }
        },
    );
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
        let to_centre =
            [W::of(gather.centre[0] - batch.y as f64), W::of(gather.centre[1] - batch.left as f64)];
        let (along, mut offsets, mut shares) =
            (W::of((f64::from(read) + 0.5) * gather.pull), [[zero; BATCH]; 2], [zero; BATCH]);
        for index in 0..BATCH {
            // A pixel that has made all its reads reads itself, with no weight.
            shares[index] = if read < batch.counts[index] { batch.shares[index] } else { zero };
            offsets[0][index] = to_centre[0] * (along * shares[index]);
            offsets[1][index] = (to_centre[1] - W::of((index as i32).into())) * (along * shares[index]);
        }
        if gather.scatter > 0.0 {
            for index in 0..BATCH {
                let jitter =
                    gather.jitter(batch.y as u32, (batch.left as u32).wrapping_add(index as u32), read);
                offsets[0][index] += scatter * W::of(jitter[0].into());
                offsets[1][index] += scatter * W::of(jitter[1].into());
            }
        }
        let (pitch, channels) = (pictures.source_pitch as isize, pictures.channels as isize);
        for index in 0..BATCH {
            let (y, x) = (offsets[0][index].floor(), offsets[1][index].floor());
            let (down, across) = (offsets[0][index] - y, offsets[1][index] - x);
            let place = y.to_whole() as isize * pitch + (x.to_whole() + index as i32) as isize * channels;
            let (below, beside) =
                (if down > zero { pitch } else { 0 }, if across > zero { channels } else { 0 });
            let (upper, lower) = ((one - down) * shares[index], down * shares[index]);
            let corners = [
                (0, upper * (one - across)),
                (beside, upper * across),
                (below, lower * (one - across)),
                (below + beside, lower * across),
            ];
            unroll!(corner < 4 => {
                (self.places[corner % 4][index], self.weights[corner % 4][index]) = (place + corners[corner % 4].0, corners[corner % 4].1);
            });
        }
    }
}
