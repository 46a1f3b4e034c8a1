//! A read takes two neighbouring pixels from each of two rows. They lie side by side, so for a few channels
//! one short vector holds both.

use crate::array::{Buffer, ViewMut};
use crate::cpu::lane::Float;
use crate::cpu::plane::{Pictures, Row};
use crate::cpu::sum::{SourceRows, unroll};
use crate::error::{Error, Result};
use crate::plan::Scatter;
use fearless_simd::prelude::*;

/// Pixels whose positions are worked out together, in vector registers.
const BATCH: usize = 64;
/// Reads that a pixel adds up in a register.
const AT_ONCE: usize = 4;
const LANES: usize = 8;

/// One read for each pixel of a batch.
#[derive(Clone, Copy)]
struct Reads<W> {
    /// Elements from the batch's first pixel to the upper left neighbour.
    places: [i32; BATCH],
    /// The shares of the lower row and of the right pixel.
    down: [W; BATCH],
    across: [W; BATCH],
}

impl<W: Float> Reads<W> {
    #[inline(always)]
    fn locate(&mut self, scatter: Scatter, [y, left]: [u32; 2], read: u32, [pitch, channels]: [i32; 2]) {
        let radius = W::of(scatter.radius);
        for index in 0..BATCH {
            let [down, across] = scatter.jitter(y, left.wrapping_add(index as u32), read);
            let (down, across) = (radius * W::of(down.into()), radius * W::of(across.into()));
            let (y, x) = (down.floor(), across.floor());
            self.places[index] = y.to_whole() * pitch + (x.to_whole() + index as i32) * channels;
            (self.down[index], self.across[index]) = (down - y, across - x);
        }
    }
}

/// Adds `N` reads to each pixel's sums of left and of right neighbours, `stride` apart in `sums`.
#[inline(never)]
fn add<S: Simd, W: Float, const N: usize>(
    simd: S,
    reads: &[Reads<W>; AT_ONCE],
    (source, pitch): (SourceRows<W>, usize),
    (channels, share): (usize, W),
    sums: &mut [[W; LANES]],
    stride: usize,
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let (uppers, lowers) = (&source.elements[..source.elements.len() - pitch], &source.elements[pitch..]);
            for part in 0..stride {
                let (uppers, lowers) = (SourceRows::warm(uppers, source.base + part * LANES, &[]), SourceRows::warm(lowers, source.base + part * LANES, &[]));
                let (mut slope, mut level) = (W::Eight::<S>::splat(simd, share), W::Eight::<S>::splat(simd, share));
                for lane in 0..LANES {
                    let is_left = part * LANES + lane < channels;
                    (slope[lane], level[lane]) = if is_left { (-share, share) } else { (share, W::default()) };
                }
                for (index, sums) in (0..BATCH).zip(sums.chunks_mut(stride)) {
                    let mut sum = W::Eight::<S>::from_slice(simd, &sums[part]);
                    unroll!(read < N => {
                        let reads = &reads[read];
                        let upper = W::Eight::<S>::from_slice(simd, uppers.at(reads.places[index] as usize, 0, LANES));
                        let lower = W::Eight::<S>::from_slice(simd, lowers.at(reads.places[index] as usize, 0, LANES));
                        let down = reads.down[index];
                        let mixed = lower.mul_add(down, upper.mul_add(-W::Eight::<S>::splat(simd, down), upper));
                        sum = mixed.mul_add(slope.mul_add(reads.across[index], level), sum);
                    });
                    sum.store_slice(&mut sums[part]);
                }
            }
        },
    );
}

pub fn apply<S: Simd, W: Float>(
    simd: S,
    scatter: &Scatter,
    pictures: &Pictures<W>,
    target: &mut ViewMut,
) -> Result<()> {
    // Wider places would not vectorise.
    i32::try_from(pictures.elements.len()).map_err(|_| Error::Memory(size_of_val(pictures.elements)))?;
    let (channels, pitch, zero) = (pictures.channels, pictures.source_pitch, W::default());
    let (stride, weights) =
        ((2 * channels).div_ceil(LANES), (channels, W::of(1.0 / f64::from(scatter.reads))));
    let mut reads = [Reads { places: [0; BATCH], down: [zero; BATCH], across: [zero; BATCH] }; AT_ONCE];
    let mut buffer = Buffer::new::<W>(BATCH * stride * LANES)?;
    let sums = buffer.elements_mut::<W>();
    simd.vectorize(
        #[inline(always)]
        || {
            for Row { y, source, target: run } in pictures.each_row() {
                for (number, results) in target.run::<W>(run).chunks_mut(BATCH * channels).enumerate() {
                    let pixel = [y as u32, (pictures.columns.start + number * BATCH) as u32];
                    let source =
                        (SourceRows::warm(pictures.elements, source + number * BATCH * channels, &[]), pitch);
                    let own = &mut sums.as_chunks_mut().0[..results.len() / channels * stride];
                    own.fill([zero; LANES]);
                    for first in (0..scatter.reads).step_by(AT_ONCE) {
                        for (read, reads) in (first..scatter.reads).zip(&mut reads) {
                            reads.locate(*scatter, pixel, read, [pitch as i32, channels as i32]);
                        }
                        match scatter.reads - first {
                            1 => add::<S, W, 1>(simd, &reads, source, weights, own, stride),
                            2 => add::<S, W, 2>(simd, &reads, source, weights, own, stride),
                            3 => add::<S, W, 3>(simd, &reads, source, weights, own, stride),
                            _ => add::<S, W, AT_ONCE>(simd, &reads, source, weights, own, stride),
                        }
                    }
                    join::<S, W>(simd, sums, stride * LANES, channels, results);
                }
            }
        },
    );
    Ok(())
}

/// Adds each pixel's left and right sums.
#[inline(always)]
fn join<S: Simd, W: Float>(simd: S, sums: &[W], stride: usize, channels: usize, results: &mut [W]) {
    let (mut from, mut to) = (0, 0);
    // Each pixel overwrites the spare lanes of the one before.
    while channels <= LANES && to + LANES <= results.len() {
        let sums = SourceRows::warm(sums, from, &[]);
        let (left, right) = (sums.at(0, 0, LANES), sums.at(0, channels, LANES));
        (W::Eight::<S>::from_slice(simd, left) + W::Eight::<S>::from_slice(simd, right))
            .store_slice(&mut results[to..][..LANES]);
        (from, to) = (from + stride, to + channels);
    }
    for (results, sums) in results[to..].chunks_mut(channels).zip(sums[from..].chunks(stride)) {
        for ((result, &left), &right) in results.iter_mut().zip(sums).zip(&sums[channels..]) {
            *result = left + right;
        }
    }
}
