//! Transposes matrices of *units*: the bytes that lie together in both arrays, such as an element or a pixel.

use super::Loop;
use crate::array::{CACHE_LINE, Lines, View};
use crate::cpu::simd::each_lane;
use crate::cpu::simd::lane::vector_starts;
use crate::cpu::simd::prefetch::prefetch;
use crate::cpu::simd::zip::transposed;
use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u16x8, u32x4, u64x2};

/// The bytes of the vectors that are transposed. Wider ones would have to shuffle across their halves.
const VECTOR: usize = 16;
/// The lines that are transposed together. Axes join a line until it has as many units.
pub const BAND: usize = 16;
/// How many source lines ahead to ask for.
const LINES_AHEAD: usize = 2 * BAND;

/// For units of so many bytes.
pub fn transposer<S: Simd>(unit: usize) -> Option<Loop<S>> {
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
                        3 | 4 => band.zip::<S, u32x4<S>>(simd, &mut target),
                        6 | 8 => band.zip::<S, u64x2<S>>(simd, &mut target),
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

    /// A lane of `V` holds a unit, with bytes to spare if that has three channels.
    #[inline(always)]
    fn zip<S: Simd, V: SimdBase<S, ByteVector = u8x16<S>>>(&self, simd: S, target: &mut Lines<u8>) {
        let len = self.lines[0].len();
        let lane = VECTOR / V::LEN;
        let step = V::LEN * UNIT;
        let is_padded = UNIT < lane;
        let padding = u8x16::from_fn(simd, |byte| (byte / lane * UNIT + (byte % lane).min(UNIT - 1)) as u8);
        let packing = u8x16::from_fn(simd, |byte| ((byte / UNIT * lane + byte % UNIT) % VECTOR) as u8);
        for read in vector_starts(0, len, step) {
            self.look_ahead(read, step);
            // The last load ends where the line does.
            let loaded = read.min(len - VECTOR);
            let padding = padding + (read - loaded) as u8;
            let mut vectors = [V::from_bytes(padding); BAND];
            each_lane!(line < BAND => {
                let bytes = u8x16::from_slice(simd, &self.lines[line][..len][loaded..loaded + VECTOR]);
                vectors[line] = V::from_bytes(if is_padded { bytes.swizzle_dyn(padding) } else { bytes });
            });
            let vectors = transposed(vectors, BAND);
            each_lane!(row < V::LEN => {
                let results = &mut target.line(self.first_target + read / UNIT + row)[self.x * UNIT..][..BAND * UNIT];
                each_lane!(block < BAND / V::LEN => {
                    let bytes = vectors[(block * V::LEN + row) % BAND].to_bytes();
                    let bytes = if is_padded { bytes.swizzle_dyn(packing) } else { bytes };
                    // The next block overwrites what is spare.
                    let stored = VECTOR.min(BAND * UNIT - block * step);
                    results[block * step..][..stored].copy_from_slice(&bytes.as_slice()[..stored]);
                });
            });
        }
    }

    /// For units that take a vector each.
    #[inline(always)]
    fn move_units(&self, target: &mut Lines<u8>) {
        let len = self.lines[0].len();
        for y in 0..len / UNIT {
            self.look_ahead(y * UNIT, UNIT);
            let results = &mut target.line(self.first_target + y).as_chunks_mut::<UNIT>().0[self.x..][..BAND];
            each_lane!(line < BAND => { results[line] = self.lines[line][..len].as_chunks().0[y]; });
        }
    }
}
