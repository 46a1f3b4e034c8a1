//! A read takes two neighbouring pixels from each of two rows. They lie side by side, so for a few channels
//! one short vector holds both.

use super::fetch::Fetcher;
use super::pads::Pads;
use super::pictures::{Pictures, Row};
use crate::array::{Buffer, Lines, Region, View, ViewMut};
use crate::cpu::simd::convert::Convert;
use crate::cpu::simd::lane::{Float, stretch};
use crate::cpu::simd::unroll;
use crate::error::{Error, Result};
use crate::plan::{Fold, Gather, PlaneKind, PlanePass, Scatter};
use fearless_simd::prelude::*;

/// Pixels whose positions are worked out together, in vector registers.
const BATCH: usize = 64;
/// Reads that a pixel adds up in a register.
const AT_ONCE: usize = 4;
const LANES: usize = 8;
/// A scatter is far if the padding of a single pixel would take more than this.
const MOST_PADDING_BYTES: usize = 32 << 20;

/// One read for each pixel of a batch.
#[derive(Clone, Copy)]
struct Reads<W> {
    /// Elements from the batch's first pixel to the upper left neighbour.
    places: [i32; BATCH],
    /// The lower row's share of [`Gather::HEADROOM`], and the right pixel's of 1.
    down: [W; BATCH],
    across: [W; BATCH],
}

impl<W: Float> Reads<W> {
    #[inline(always)]
    fn locate<const FOLDS: bool>(
        &mut self,
        scatter: Scatter,
        [y, left]: [u32; 2],
        read: u32,
        [pitch, channels]: [i32; 2],
    ) {
        let radius = W::of(scatter.radius);
        for index in 0..BATCH {
            let [down, across] = scatter.jitter(y, left.wrapping_add(index as u32), read);
            let down = radius * W::of(down.into());
            let across = radius * W::of(across.into());
            let whole_down = down.floor();
            let whole_across = across.floor();
            let rows = if FOLDS { fold(scatter.folds[0], whole_down) } else { whole_down.to_whole() };
            let columns = if FOLDS { fold(scatter.folds[1], whole_across) } else { whole_across.to_whole() };
            self.places[index] = rows * pitch + (columns + index as i32) * channels;
            self.down[index] = (down - whole_down) * W::of(Gather::HEADROOM);
            self.across[index] = across - whole_across;
        }
    }
}

#[inline(always)]
fn fold<W: Float>(fold: Fold, offset: W) -> i32 {
    let periods = (offset * W::of(fold.frequency()) + W::of(0.5)).floor();
    (offset - periods * W::of(fold.period)).clip(W::of(-fold.limit), W::of(fold.limit)).to_whole()
}

/// What the places of some [`Reads`] refer to.
struct Neighbours<'a, W> {
    elements: &'a [W],
    /// The element of place 0, and the step from an upper neighbour to the lower one.
    first: usize,
    pitch: usize,
}

/// Adds `N` reads, each of weight `share`, to the sums of a batch. A
/// pixel's sums are those of its left neighbours, then of its right ones, in whole vectors.
#[inline(never)]
fn add<S: Simd, W: Float, const N: usize>(
    simd: S,
    reads: &[Reads<W>; AT_ONCE],
    Neighbours { elements, first, pitch }: Neighbours<W>,
    channels: usize,
    share: W,
    sums: &mut [[W; LANES]],
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let uppers = &elements[..elements.len() - pitch];
            let lowers = &elements[pitch..];
            let parts = (2 * channels).div_ceil(LANES);
            let headroom = W::Eight::<S>::splat(simd, W::of(Gather::HEADROOM));
            for part in 0..parts {
                let [slope, level] = lane_weights::<S, W>(simd, part, channels, share);
                for (index, sums) in (0..BATCH).zip(sums.chunks_mut(parts)) {
                    let mut sum = W::Eight::<S>::from_slice(simd, &sums[part]);
                    unroll!(read < N => {
                        let place = (first + part * LANES).wrapping_add(reads[read].places[index] as usize);
                        let upper = eight(simd, uppers, place);
                        let lower = eight(simd, lowers, place);
                        let down = W::Eight::<S>::splat(simd, reads[read].down[index]);
                        let mixed = lower.mul_add(down, upper * (headroom - down));
                        sum = mixed.mul_add(slope.mul_add(reads[read].across[index], level), sum);
                    });
                    sum.store_slice(&mut sums[part]);
                }
            }
        },
    );
}

/// The slope and the level for one `part` of a pixel's sums: a lane's weight is `level + slope * across`.
#[inline(always)]
fn lane_weights<S: Simd, W: Float>(simd: S, part: usize, channels: usize, share: W) -> [W::Eight<S>; 2] {
    let [mut slope, mut level] = [W::Eight::<S>::splat(simd, share); 2];
    for lane in 0..LANES {
        let is_left = part * LANES + lane < channels;
        slope[lane] = if is_left { -share } else { share };
        level[lane] = if is_left { share } else { W::of(0.0) };
    }
    [slope, level]
}

#[inline(always)]
fn eight<S: Simd, W: Float>(simd: S, values: &[W], first: usize) -> W::Eight<S> {
    W::Eight::<S>::from_slice(simd, stretch(values, first, LANES))
}

pub fn apply<S: Simd, W: Float + Convert>(
    simd: S,
    scatter: &Scatter,
    pictures: &Pictures<W>,
    target: &mut Lines<W>,
) -> Result<()> {
    // Wider places would not vectorise.
    i32::try_from(pictures.elements.len()).map_err(|_| Error::Memory(size_of_val(pictures.elements)))?;
    walk(simd, scatter, pictures, None, target)
}

/// Whether a pass is a scatter that should do without its pads.
pub fn is_far(pass: &PlanePass, outputs: &Region, element_size: usize) -> bool {
    let bytes = 4 * pass.padding[0] * pass.padding[1] * outputs.inner(pass.axes[1]) * element_size;
    matches!(pass.kind, PlaneKind::Gather(Gather::Scatter(_))) && bytes > MOST_PADDING_BYTES
}

/// `source` is that of the `pads`, and may have any type.
pub fn apply_far<S: Simd, W: Float + Convert>(
    simd: S,
    scatter: &Scatter,
    pass: &PlanePass,
    pads: Pads,
    source: &View,
    target: &mut ViewMut,
) -> Result<()> {
    let [y, x] = pass.axes;
    let outputs = &target.layout().region;
    let fetcher = Fetcher::new(pass, pads, source, outputs, 4 * AT_ONCE * BATCH)?;
    let pictures = Pictures {
        elements: &[],
        starts: vec![0; fetcher.starts.len()],
        source_pitch: 0,
        channels: outputs.inner(x),
        rows: outputs[y].range(),
        columns: outputs[x].range(),
    };
    let far = Far { fetcher, padding: pass.padding, pixels: Vec::new() };
    walk::<S, W>(simd, scatter, &pictures, Some(far), &mut target.lines(Some(y), x))
}

/// Brings the neighbours of far reads together.
struct Far<'a, W> {
    fetcher: Fetcher<'a, W>,
    padding: [usize; 2],
    pixels: Vec<[usize; 2]>,
}

impl<W: Float + Convert> Far<'_, W> {
    /// Places count the pixels of rows that are this long, which holds all that a batch reaches.
    fn width(&self) -> usize {
        BATCH + 2 * self.padding[1]
    }

    /// For `count` pixels from `[row, column]` of the tile on. It points the `reads` at what it returns.
    #[inline(never)]
    fn neighbours<S: Simd>(
        &mut self,
        simd: S,
        picture: usize,
        [row, column]: [usize; 2],
        count: usize,
        channels: usize,
        reads: &mut [Reads<W>],
    ) -> Neighbours<'_, W> {
        let width = self.width();
        let own = self.padding[0] * width + self.padding[1];
        self.pixels.clear();
        for place in reads.iter_mut().flat_map(|reads| &mut reads.places[..count]) {
            let padded = own.wrapping_add_signed(*place as isize);
            let top = row + padded / width;
            let left = column + padded % width;
            *place = (self.pixels.len() * channels) as i32;
            self.pixels.extend([[top, left], [top, left + 1], [top + 1, left], [top + 1, left + 1]]);
        }
        Neighbours {
            elements: self.fetcher.fetch(simd, picture, &self.pixels),
            first: 0,
            pitch: 2 * channels,
        }
    }
}

fn walk<S: Simd, W: Float + Convert>(
    simd: S,
    scatter: &Scatter,
    pictures: &Pictures<W>,
    mut far: Option<Far<W>>,
    target: &mut Lines<W>,
) -> Result<()> {
    let Pictures { elements, source_pitch: pitch, channels, .. } = *pictures;
    let steps = far.as_ref().map_or([pitch, channels], |far| [far.width(), 1]).map(|step| step as i32);
    // Only offsets of about half a period or more are ever folded.
    let folds = scatter.folds.iter().any(|fold| scatter.radius + 3.0 >= fold.limit);
    let zero = W::default();
    let parts = (2 * channels).div_ceil(LANES);
    let share = W::of(1.0 / f64::from(scatter.reads));
    let mut reads = [Reads { places: [0; BATCH], down: [zero; BATCH], across: [zero; BATCH] }; AT_ONCE];
    let mut buffer = Buffer::new::<W>(BATCH * parts * LANES)?;
    let sums = buffer.elements_mut::<W>();
    simd.vectorize(
        #[inline(always)]
        || {
            for Row { picture, index, source } in pictures.each_row() {
                let y = pictures.rows.start + index;
                for (number, results) in target.run(picture, index).chunks_mut(BATCH * channels).enumerate() {
                    let pixel = [y as u32, (pictures.columns.start + number * BATCH) as u32];
                    let count = results.len() / channels;
                    let own = &mut sums.as_chunks_mut().0[..count * parts];
                    own.fill([zero; LANES]);
                    for first in (0..scatter.reads).step_by(AT_ONCE) {
                        for (read, reads) in (first..scatter.reads).zip(&mut reads) {
                            if folds {
                                reads.locate::<true>(*scatter, pixel, read, steps);
                            } else {
                                reads.locate::<false>(*scatter, pixel, read, steps);
                            }
                        }
                        let at_once = AT_ONCE.min((scatter.reads - first) as usize);
                        let neighbours = match &mut far {
                            Some(far) => far.neighbours(
                                simd,
                                picture,
                                [index, number * BATCH],
                                count,
                                channels,
                                &mut reads[..at_once],
                            ),
                            None => Neighbours { elements, first: source + number * BATCH * channels, pitch },
                        };
                        let add = match at_once {
                            1 => add::<S, W, 1>,
                            2 => add::<S, W, 2>,
                            3 => add::<S, W, 3>,
                            _ => add::<S, W, AT_ONCE>,
                        };
                        add(simd, &reads, neighbours, channels, share, own);
                    }
                    join::<S, W>(simd, sums, parts * LANES, channels, results);
                    results.iter_mut().for_each(|mean| *mean = mean.finite_quotient(W::of(Gather::HEADROOM)));
                }
            }
        },
    );
    Ok(())
}

/// Adds each pixel's left and right sums.
#[inline(always)]
fn join<S: Simd, W: Float>(simd: S, sums: &[W], stride: usize, channels: usize, results: &mut [W]) {
    let mut from = 0;
    let mut to = 0;
    // Each pixel overwrites the spare lanes of the one before.
    while channels <= LANES && to + LANES <= results.len() {
        let joined = eight(simd, sums, from) + eight(simd, sums, from + channels);
        joined.store_slice(&mut results[to..][..LANES]);
        from += stride;
        to += channels;
    }
    for (results, sums) in results[to..].chunks_mut(channels).zip(sums[from..].chunks(stride)) {
        for ((result, &left), &right) in results.iter_mut().zip(sums).zip(&sums[channels..]) {
            *result = left + right;
        }
    }
}
