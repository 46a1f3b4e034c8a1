//! Copies between two arrays whose axes lie in different orders, such as Fortran's and C's.

use super::simd::lane::vector_starts;
use super::simd::prefetch::{prefetch, prefetch_run};
use super::simd::zip::transposed;
use super::simd::{each_lane, unroll};
use crate::array::{self, Dims, Lines, View, ViewMut};
use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u16x8, u32x4, u64x2};

/// The bytes of the vectors that are transposed. Wider ones would have to shuffle across their halves.
const VECTOR: usize = 16;
/// The lines that are transposed together. Axes join a line until it has as many units.
const BAND: usize = 16;
/// How many source lines ahead to ask for.
const LINES_AHEAD: usize = 2 * BAND;
const CACHE_LINE: usize = 64;

/// As [`array::copy`].
#[inline(never)]
pub fn copy<S: Simd>(simd: S, source: &View, target: &mut ViewMut) {
    let window = source.window(&target.layout().region);
    if !window.is_some_and(|window| try_copy(simd, &window, target)) {
        array::copy(source, target);
    }
}

/// The instance of a loop for units of so many bytes and for so many channels, if there is one.
macro_rules! channel_loop {
    ($name:ident, $unit:expr, $channels:expr) => {{
        let loops: &[Loop<S>] = match $unit {
            1 => &[$name::<S, 1, 2>, $name::<S, 1, 3>, $name::<S, 1, 4>],
            2 => &[$name::<S, 2, 2>, $name::<S, 2, 3>, $name::<S, 2, 4>],
            4 => &[$name::<S, 4, 2>, $name::<S, 4, 3>, $name::<S, 4, 4>],
            _ => &[],
        };
        loops.get($channels.wrapping_sub(2)).copied()
    }};
}

/// False if the layouts are of no kind that it speeds up.
fn try_copy<S: Simd>(simd: S, source: &View, target: &mut ViewMut) -> bool {
    if source.layout.swapped || target.layout().swapped {
        return false;
    }
    let reading = source.layout.contiguous_axes();
    let writing = target.layout().contiguous_axes();
    let shared = reading.iter().zip(&writing).take_while(|(a, b)| a == b).count();
    let pixel = &writing[..shared];
    let reading = &reading[shared..];
    let writing = &writing[shared..];
    let region = target.layout().region.clone();
    let size = |axes: &[usize]| axes.iter().map(|&axis| region[axis].len).product::<usize>();
    let unit = size(pixel) * source.layout.element.size();
    let Some(&innermost) = writing.first() else { return false };

    // A few planes that become the channels of a picture.
    if let (Some(&along), &[channel, next, ..]) = (reading.first(), writing)
        && along == next
        && let Some(interleave) = channel_loop!(interleave, unit, size(&[channel]))
    {
        let starts = starts(source, [pixel, &[along]], &[channel]);
        interleave(simd, source, &starts, target.runs_along([pixel, &[channel, along]], &[]));
        return true;
    }
    // Channels that become planes.
    let step = source.layout.strides[innermost];
    if size(&[innermost]) >= BAND
        && step > 0
        && step.cast_unsigned().is_multiple_of(unit)
        && let Some(pick) = channel_loop!(pick, unit, step.cast_unsigned() / unit)
    {
        let line = [pixel, &[innermost]];
        pick(simd, source, &starts(source, line, &[]), target.runs_along(line, &[]));
        return true;
    }
    let line = |axes: &[usize], taken: &[usize]| {
        let joins = |&count: &usize| size(&axes[..count]) < BAND && !taken.contains(&axes[count]);
        Dims::from_slice(&axes[..(0..axes.len()).take_while(joins).count()])
    };
    let read = line(reading, &[innermost]);
    let written = line(writing, &read);
    let Some(transpose) = transposer::<S>(unit).filter(|_| size(&read).min(size(&written)) >= BAND) else {
        return false;
    };
    let starts = starts(source, [pixel, &read], &written);
    transpose(simd, source, &starts, target.runs_along([pixel, &written], &read));
    true
}

/// Where the source's lines start, in bytes; see [`array::Layout::outer_axes`].
fn starts(source: &View, line: [&[usize]; 2], next: &[usize]) -> Vec<usize> {
    source.layout.offsets_in(1, source.layout.outer_axes(line, next))
}

/// Fills the target's lines from the source's lines, which start at the given bytes.
type Loop<S> = fn(S, &View, &[usize], Lines<u8>);

fn transposer<S: Simd>(unit: usize) -> Option<Loop<S>> {
    Some(match unit {
        1 => transpose::<S, 1>,
        2 => transpose::<S, 2>,
        3 => transpose::<S, 3>,
        4 => transpose::<S, 4>,
        6 => transpose::<S, 6>,
        8 => transpose::<S, 8>,
        12 => transpose::<S, 12>,
        16 => transpose::<S, 16>,
        _ => return None,
    })
}

/// Each target line takes `N` source lines. The compiler vectorises this loop and the next.
fn interleave<S: Simd, const UNIT: usize, const N: usize>(
    simd: S,
    source: &View,
    all: &[usize],
    mut target: Lines<u8>,
) {
    simd.vectorize(
        #[inline(always)]
        || {
            for (line, starts) in all.as_chunks::<N>().0.iter().enumerate() {
                let pixels = target.line(line).as_chunks_mut::<UNIT>().0.as_chunks_mut::<N>().0;
                for &next in all.iter().skip((line + 1) * N).take(N) {
                    prefetch_bytes(source, next, pixels.len() * UNIT);
                }
                let mut planes = [&[][..]; N];
                unroll!(channel < N => {
                    planes[channel] = &source.bytes[starts[channel]..].as_chunks::<UNIT>().0[..pixels.len()];
                });
                for (x, pixel) in pixels.iter_mut().enumerate() {
                    unroll!(channel < N => { pixel[channel] = planes[channel][x]; });
                }
            }
        },
    );
}

/// Each target line is every `N`th unit of a source line.
fn pick<S: Simd, const UNIT: usize, const N: usize>(
    simd: S,
    source: &View,
    starts: &[usize],
    mut target: Lines<u8>,
) {
    simd.vectorize(
        #[inline(always)]
        || {
            for (line, &start) in starts.iter().enumerate() {
                let results = target.line(line).as_chunks_mut::<UNIT>().0;
                if let Some(&next) = starts.get(line + 1) {
                    prefetch_bytes(source, next, results.len() * N * UNIT);
                }
                let units = source.bytes[start..].as_chunks::<UNIT>().0;
                // The last pixel's other channels may lie beyond the array.
                let (last, results) = results.split_last_mut().expect("a line is not empty");
                results.iter_mut().zip(units.as_chunks::<N>().0).for_each(|(to, pixel)| *to = pixel[0]);
                *last = units[results.len() * N];
            }
        },
    );
}

fn prefetch_bytes(source: &View, start: usize, len: usize) {
    let size = source.layout.element.size();
    prefetch_run(source, start / size, len / size);
}

/// Lines come in matrices. Unit `i` of source line `j` of one becomes unit `j` of its target line `i`.
fn transpose<S: Simd, const UNIT: usize>(simd: S, source: &View, starts: &[usize], mut target: Lines<u8>) {
    let width = target.line(0).len() / UNIT;
    let height = target.count() / (starts.len() / width);
    simd.vectorize(
        #[inline(always)]
        || {
            for matrix in 0..starts.len() / width {
                for x in vector_starts(0, width, BAND) {
                    let first = matrix * width + x;
                    let mut band = Band::<UNIT> {
                        lines: [&[]; BAND],
                        ahead: [source.bytes.as_ptr(); BAND],
                        first_target: matrix * height,
                        x,
                    };
                    each_lane!(line < BAND => {
                        band.lines[line] = &source.bytes[starts[first + line]..][..height * UNIT];
                        let ahead = starts[(first + line + LINES_AHEAD).min(starts.len() - 1)];
                        band.ahead[line] = band.ahead[line].wrapping_add(ahead);
                        prefetch(band.ahead[line], 1);
                    });
                    match UNIT {
                        1 => band.zip::<S, u8x16<S>>(simd, &mut target),
                        2 => band.zip::<S, u16x8<S>>(simd, &mut target),
                        4 => band.zip::<S, u32x4<S>>(simd, &mut target),
                        8 => band.zip::<S, u64x2<S>>(simd, &mut target),
                        _ => band.move_units(&mut target),
                    }
                }
            }
        },
    );
}

/// Source lines that become the units from `x` on, in the target's lines from `first_target` on.
struct Band<'a, const UNIT: usize> {
    lines: [&'a [u8]; BAND],
    /// The lines to ask for meanwhile.
    ahead: [*const u8; BAND],
    first_target: usize,
    x: usize,
}

impl<const UNIT: usize> Band<'_, UNIT> {
    /// Asks for a cache line of each line ahead whenever as much has been read. All at once they would fill the
    /// processor's queue.
    #[inline(always)]
    fn look_ahead(&self, read: usize, step: usize) {
        if read % CACHE_LINE < step {
            each_lane!(line < BAND => { prefetch(self.ahead[line].wrapping_add(read + CACHE_LINE), 1); });
        }
    }

    /// A lane of `V` is a unit, so a band is `UNIT` square blocks.
    #[inline(always)]
    fn zip<S: Simd, V: SimdBase<S, ByteVector = u8x16<S>>>(&self, simd: S, target: &mut Lines<u8>) {
        let len = self.lines[0].len();
        for read in vector_starts(0, len, VECTOR) {
            self.look_ahead(read, VECTOR);
            let mut vectors = [V::from_bytes(u8x16::splat(simd, 0)); BAND];
            each_lane!(line < BAND => {
                vectors[line] = V::from_bytes(u8x16::from_slice(simd, &self.lines[line][..len][read..read + VECTOR]));
            });
            let vectors = transposed(vectors, BAND);
            each_lane!(row < V::LEN => {
                let results = &mut target.line(self.first_target + read / UNIT + row)[self.x * UNIT..][..BAND * UNIT];
                each_lane!(block < BAND / V::LEN => {
                    vectors[(block * V::LEN + row) % BAND].to_bytes().store_slice(&mut results[block * VECTOR..][..VECTOR]);
                });
            });
        }
    }

    /// A unit moves in one step if it takes some bytes of its neighbour along, which the next unit overwrites.
    #[inline(always)]
    fn move_units(&self, target: &mut Lines<u8>) {
        let len = self.lines[0].len();
        let padded = UNIT.next_power_of_two();
        for y in 0..len / UNIT {
            let read = y * UNIT;
            self.look_ahead(read, UNIT);
            let results = &mut target.line(self.first_target + y)[self.x * UNIT..][..BAND * UNIT];
            macro_rules! move_each {
                ($bytes:expr) => {
                    each_lane!(line < BAND => {
                        let bytes = if line + 1 < BAND { $bytes } else { UNIT };
                        results[line * UNIT..][..bytes].copy_from_slice(&self.lines[line][..len][read..read + bytes]);
                    })
                };
            }
            if read + padded <= len { move_each!(padded) } else { move_each!(UNIT) }
        }
    }
}
