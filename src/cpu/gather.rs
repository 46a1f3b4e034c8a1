//! The mean of linear reads at computed positions.

use super::lane::Float;
use super::plane::{Pictures, Row};
use crate::array::ViewMut;
use crate::plan::Gather;
use fearless_simd::prelude::*;

/// Pixels whose positions are worked out together, in vector registers.
const BATCH: usize = 64;
/// Channels read together. A pixel with fewer reads on into the next, and ignores what it finds.
const CHANNELS: usize = 4;

/// One read for each pixel of a batch.
struct Reads<W> {
    /// `[y, x]` pixels from the output to the first of the four that it mixes.
    shifts: [[i32; BATCH]; 2],
    fractions: [[W; BATCH]; 2],
}

pub fn apply<S: Simd, W: Float>(simd: S, gather: &Gather, pictures: &Pictures<W>, target: &mut ViewMut) {
    let (channels, zero) = (pictures.channels, W::of(0.0));
    let mut reads = Reads { shifts: [[0; BATCH]; 2], fractions: [[zero; BATCH]; 2] };
    simd.vectorize(
        #[inline(always)]
        || {
            for Row { y, source, target: run } in pictures.each_row() {
                let results = target.run::<W>(run);
                for (skipped, results) in (0..).step_by(BATCH).zip(results.chunks_mut(BATCH * channels)) {
                    let (left, pixels) = (pictures.columns.start + skipped, results.len() / channels);
                    let (mut counts, mut shares) = ([0; BATCH], [zero; BATCH]);
                    for index in 0..BATCH {
                        counts[index] = gather.reads(y as f32, left as f32 + index as i32 as f32);
                        shares[index] = W::of(1.0) / W::of((counts[index] as i32).into());
                    }
                    for channel in (0..channels).step_by(CHANNELS) {
                        let mut sums = [[zero; CHANNELS]; BATCH];
                        for read in 0..counts[..pixels].iter().copied().max().unwrap_or(0) {
                            reads.locate(gather, [y, left], read, &shares);
                            for index in (0..pixels.min(BATCH)).filter(|&index| read < counts[index]) {
                                let value = reads.mix(
                                    pictures,
                                    source + (skipped + index) * channels + channel,
                                    index,
                                );
                                sums[index] = std::array::from_fn(|lane| {
                                    sums[index][lane] + value[lane] * shares[index]
                                });
                            }
                        }
                        for (pixel, sum) in results.chunks_exact_mut(channels).zip(&sums) {
                            pixel[channel..].iter_mut().zip(sum).for_each(|(result, &sum)| *result = sum);
                        }
                    }
                }
            }
        },
    );
}

impl<W: Float> Reads<W> {
    #[inline(always)]
    fn locate(&mut self, gather: &Gather, [y, left]: [usize; 2], read: u32, shares: &[W; BATCH]) {
        let (along, scatter) = (W::of((f64::from(read) + 0.5) * gather.pull), W::of(gather.scatter));
        let to_centre = [W::of(gather.centre[0] - y as f64), W::of(gather.centre[1] - left as f64)];
        for (index, &share) in shares.iter().enumerate() {
            self.fractions[0][index] = to_centre[0] * (along * share);
            self.fractions[1][index] = (to_centre[1] - W::of((index as i32).into())) * (along * share);
        }
        if gather.scatter > 0.0 {
            for index in 0..BATCH {
                let jitter = gather.jitter(y as u32, (left as u32).wrapping_add(index as u32), read);
                self.fractions[0][index] += scatter * W::of(jitter[0].into());
                self.fractions[1][index] += scatter * W::of(jitter[1].into());
            }
        }
        for (shift, offset) in
            self.shifts.as_flattened_mut().iter_mut().zip(self.fractions.as_flattened_mut())
        {
            let whole = offset.floor();
            // Adding 1.5 / epsilon leaves the integer in the low bits, and unlike `as` it vectorises.
            (*shift, *offset) = ((whole.to_f64() + 1.5 / f64::EPSILON).to_bits() as i32, *offset - whole);
        }
    }

    /// The linear read for the pixel at `own` in the source. A neighbour of no weight is not read.
    #[inline(always)]
    fn mix(&self, pictures: &Pictures<W>, own: usize, index: usize) -> [W; CHANNELS] {
        let (down, across, zero, one) =
            (self.fractions[0][index], self.fractions[1][index], W::of(0.0), W::of(1.0));
        let shift = self.shifts[0][index] as isize * pictures.source_pitch as isize
            + self.shifts[1][index] as isize * pictures.channels as isize;
        let (below, beside) = (
            if down > zero { pictures.source_pitch } else { 0 },
            if across > zero { pictures.channels } else { 0 },
        );
        let around = &pictures.elements[own.wrapping_add_signed(shift)..][..below + beside + CHANNELS];
        let pixel = |offset: usize| -> [W; CHANNELS] {
            *around[offset..].first_chunk().expect("within the four pixels")
        };
        let blend = |a: [W; CHANNELS], b: [W; CHANNELS], t: W| {
            std::array::from_fn(|lane| a[lane] * (one - t) + b[lane] * t)
        };
        blend(blend(pixel(0), pixel(below), down), blend(pixel(beside), pixel(below + beside), down), across)
    }
}
