//! Wide boxes from shared partial sums. Nothing is subtracted, so a bright pixel leaves no error behind it.

use super::lane::{Lane, Sample, Vector, divide, lanes, load, splat, store, vector_starts};
use super::sum::{SourceRows, unroll};
use crate::array::Rows;
use fearless_simd::prelude::*;

/// Outputs that share a core: the rows in all of their windows. Groups start at multiples of this in the
/// whole image, so tiling does not change the order of a sum.
const GROUP: usize = 32;
/// Rows of the core to a partial sum.
const CHUNK: usize = 64;

/// Each output is a suffix of the rows before the core, the core, and a prefix of the rows after it.
#[inline(always)]
pub fn sum<S: Simd, W: Lane, I: Sample<W>, O: Sample<W>>(
    simd: S,
    taps: usize,
    ends: f64,
    first: usize,
    source: SourceRows<I>,
    mut target: Rows<O>,
) {
    let (lanes, zero, lead) = (lanes::<S, W>(), splat(simd, W::default()), usize::from(ends != 1.0));
    let full = taps - 2 * lead;
    // Scaling by a power of two is exact, and keeps the sum of the largest floats finite.
    let (scale, ends) = (W::from_f64(1.0 / taps.next_power_of_two() as f64), W::from_f64(ends));
    let total = W::from_f64(full as f64) * scale + W::from_f64(2.0 * lead as f64) * scale * ends;
    for x in vector_starts(0, target.width(), lanes) {
        macro_rules! row {
            ($index:expr) => {
                load::<S, W, I>(simd, source.at(source.starts[$index], x, lanes)) * scale
            };
        }
        let mut start = 0;
        while start < target.count() {
            let skipped = (first + start) % GROUP;
            let (last, end) = (start + GROUP - 1 - skipped, target.count().min(start + GROUP - skipped));
            let (core_end, mut sum) = (start + lead + full - skipped, zero);
            for chunk in (last + lead..core_end).step_by(CHUNK) {
                let (mut parts, chunk_end) = ([zero; 4], core_end.min(chunk + CHUNK));
                for index in (chunk..chunk_end).step_by(4) {
                    unroll!(part < (chunk_end - index).min(4) => { parts[part] += row!(index + part); });
                }
                sum += (parts[0] + parts[1]) + (parts[2] + parts[3]);
            }
            let (mut suffixes, mut suffix, mut prefix) = ([zero; GROUP], zero, zero);
            for output in (start..last).rev() {
                suffix += row!(output + lead);
                suffixes[(output - start) % GROUP] = suffix;
            }
            for index in core_end..core_end + skipped {
                prefix += row!(index);
            }
            for output in start..end {
                if output > start {
                    prefix += row!(output + lead + full - 1);
                }
                let mut mean: Vector<S, W> = (suffixes[(output - start) % GROUP] + prefix) + sum;
                if lead == 1 {
                    mean += (row!(output) + row!(output + taps - 1)) * ends;
                }
                store::<S, W, O>(divide::<S, W>(mean, splat(simd, total)), &mut target.row(output)[x..]);
            }
            start = end;
        }
    }
}
