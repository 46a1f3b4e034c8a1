//! The same weighted sum of shifted pixels everywhere.
//!
//! Each output adds its taps in the order of the table and in blocks of [`BLOCK`], which is what the weights
//! were rounded for. So its bits do not depend on whether it was made alone or with the rows around it.

use super::pictures::Pictures;
use crate::array::{Buffer, Lines};
use crate::cpu::simd::lane::{Lane, Vector, lanes, load, splat, store, stretch, vector_starts};
use crate::cpu::simd::unroll;
use crate::cpu::sums::{BLOCK, SourceRows, sum_taps};
use crate::error::Result;
use crate::plan::Weights;
use fearless_simd::prelude::*;

/// A patch of outputs is some rows of this many vectors.
const VECTORS: usize = 4;
/// With a weight for each row and one vector of pixels, so many rows fill sixteen registers, and AVX-512's 32.
const FEW_ROWS: usize = 3;
const MANY_ROWS: usize = 6;
/// A shared read costs about as much as this many taps of a single row. Starting a stretch costs one.
const TAPS_PER_READ: f64 = 1.5;
/// Listing the reads costs about as much as making this many rows of patches.
const FEWEST_PATCH_ROWS: usize = 24;
/// Fewer taps hardly ever share enough reads, so theirs are not listed.
const FEWEST_TAPS: usize = 9;

type Patch<S, W, const ROWS: usize> = [[Vector<S, W>; VECTORS]; ROWS];

pub fn apply<S: Simd, W: Lane>(
    simd: S,
    shifts: &[[isize; 2]],
    weights: &Weights,
    pictures: &Pictures<W>,
    target: &mut Lines<W>,
) -> Result<()> {
    let weights = W::weights(weights);
    let is_done = if const { size_of::<Vector<S, W>>() == 64 } {
        try_patches::<S, W, MANY_ROWS>(simd, shifts, weights, pictures, target)
    } else {
        try_patches::<S, W, FEW_ROWS>(simd, shifts, weights, pictures, target)
    };
    if is_done { Ok(()) } else { in_rows(simd, shifts, weights, pictures, target) }
}

/// False if patches would not pay.
fn try_patches<S: Simd, W: Lane, const ROWS: usize>(
    simd: S,
    shifts: &[[isize; 2]],
    weights: &[W],
    pictures: &Pictures<W>,
    target: &mut Lines<W>,
) -> bool {
    let patches = pictures.rows.len() / ROWS * (pictures.width() / (VECTORS * lanes::<S, W>()));
    if pictures.starts.len() * patches * ROWS < FEWEST_PATCH_ROWS || shifts.len() < FEWEST_TAPS {
        return false;
    }
    let reads = Reads::<W, ROWS>::list(shifts, weights, pictures);
    let pays =
        (TAPS_PER_READ * reads.reads.len() as f64) as usize + reads.stretches.len() < ROWS * shifts.len();
    if pays {
        in_patches(simd, &reads, pictures, target);
    }
    pays
}

/// From a pixel of the source to a shifted one. It wraps if it goes back.
fn distance<W>([y, x]: [isize; 2], pictures: &Pictures<W>) -> usize {
    (y * pictures.source_pitch as isize + x * pictures.channels as isize) as usize
}

/// Loads a pixel for each product. That suits scattered taps, and any width.
fn in_rows<S: Simd, W: Lane>(
    simd: S,
    shifts: &[[isize; 2]],
    weights: &[W],
    pictures: &Pictures<W>,
    target: &mut Lines<W>,
) -> Result<()> {
    let starts: Vec<usize> = shifts.iter().map(|&shift| distance(shift, pictures)).collect();
    let shifted = SourceRows::warm(pictures.elements, 0, &starts);
    let width = pictures.width();
    let lanes = lanes::<S, W>();
    // A row narrower than a vector reads on into the source's spare line.
    let mut narrow = Buffer::new::<W>(lanes)?;
    simd.vectorize(
        #[inline(always)]
        || {
            for row in pictures.each_row() {
                let source = shifted.moved(pictures.elements, row.source);
                let results = if width < lanes {
                    &mut narrow.elements_mut()[..lanes]
                } else {
                    target.run(row.picture, row.index)
                };
                sum_taps::<S, W, W, W>(simd, weights, |tap| tap, source, results);
                if width < lanes {
                    target.run(row.picture, row.index).copy_from_slice(&narrow.elements()[..width]);
                }
            }
        },
    );
    Ok(())
}

/// One shift of a patch's first row, with the weight that each row gives those pixels.
struct Read<W, const ROWS: usize> {
    distance: usize,
    weights: [W; ROWS],
}

/// Reads in a row that serve the same rows. The others must skip them, since zero times NaN is NaN.
struct Stretch<const ROWS: usize> {
    len: usize,
    rows: [bool; ROWS],
    /// The rows for which the last read completes a block.
    completes: [bool; ROWS],
}

/// All that a patch reads, each shift once.
struct Reads<W, const ROWS: usize> {
    reads: Vec<Read<W, ROWS>>,
    stretches: Vec<Stretch<ROWS>>,
    has_blocks: bool,
}

impl<W: Lane, const ROWS: usize> Reads<W, ROWS> {
    /// Merges the rows' lists of shifts, which ascend.
    fn list(shifts: &[[isize; 2]], weights: &[W], pictures: &Pictures<W>) -> Self {
        let mut reads = Vec::with_capacity(2 * shifts.len());
        let mut stretches: Vec<Stretch<ROWS>> = Vec::new();
        let mut taps_done = [0; ROWS];
        loop {
            let next: [_; ROWS] =
                std::array::from_fn(|row| shifts.get(taps_done[row]).map(|&[y, x]| [y + row as isize, x]));
            let Some(shift) = next.into_iter().flatten().min() else {
                return Self { reads, stretches, has_blocks: shifts.len() > BLOCK };
            };
            let rows = next.map(|own| own == Some(shift));
            let mut read = Read { distance: distance(shift, pictures), weights: [W::default(); ROWS] };
            let mut completes = [false; ROWS];
            for row in (0..ROWS).filter(|&row| rows[row]) {
                read.weights[row] = weights[taps_done[row]];
                taps_done[row] += 1;
                completes[row] = taps_done[row].is_multiple_of(BLOCK) && taps_done[row] < shifts.len();
            }
            reads.push(read);
            match stretches.last_mut() {
                Some(last) if last.rows == rows && last.completes == [false; ROWS] => {
                    *last = Stretch { len: last.len + 1, rows, completes }
                }
                _ => stretches.push(Stretch { len: 1, rows, completes }),
            }
        }
    }
}

/// Loads a pixel once for all the rows of a patch. The last patches overlap the ones before.
#[inline(never)]
fn in_patches<S: Simd, W: Lane, const ROWS: usize>(
    simd: S,
    reads: &Reads<W, ROWS>,
    pictures: &Pictures<W>,
    target: &mut Lines<W>,
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let lanes = lanes::<S, W>();
            let width = pictures.width();
            // The totals of blocks are seldom used, and must leave the registers to the sums.
            let mut totals = [[splat(simd, W::default()); VECTORS]; ROWS];
            let totals = std::hint::black_box(&mut totals);
            for (picture, &start) in pictures.starts.iter().enumerate() {
                for top in vector_starts(0, pictures.rows.len(), ROWS) {
                    let mut results = target.rows(picture, top..top + ROWS, 0..width);
                    for left in vector_starts(0, width, VECTORS * lanes) {
                        let corner = (start + left).wrapping_add(top.wrapping_mul(pictures.source_pitch));
                        let sums = sum_patch(simd, reads, pictures.elements, corner, totals);
                        unroll!(row < ROWS => {
                            let results = &mut results.row(row)[left..][..VECTORS * lanes];
                            unroll!(index < VECTORS => { store::<S, W, W>(sums[row][index], &mut results[index * lanes..]); });
                        });
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn sum_patch<S: Simd, W: Lane, const ROWS: usize>(
    simd: S,
    reads: &Reads<W, ROWS>,
    source: &[W],
    corner: usize,
    totals: &mut Patch<S, W, ROWS>,
) -> Patch<S, W, ROWS> {
    let zeros = [splat(simd, W::default()); VECTORS];
    let mut sums = [zeros; ROWS];
    if reads.has_blocks {
        // Adding to a negative zero changes no bits.
        *totals = [[splat(simd, W::weight(-0.0)); VECTORS]; ROWS];
    }
    let mut rest = &reads.reads[..];
    for stretch in &reads.stretches {
        let own;
        (own, rest) = rest.split_at(stretch.len);
        if stretch.rows == [true; ROWS] {
            add_to_all_rows(simd, &mut sums, own, source, corner);
        } else {
            add_to_some_rows(simd, &mut sums, own, stretch.rows, source, corner);
        }
        unroll!(row < ROWS => {
            if stretch.completes[row] {
                unroll!(index < VECTORS => { totals[row][index] += sums[row][index]; });
                sums[row] = zeros;
            }
        });
    }
    if reads.has_blocks {
        unroll!(row < ROWS => {
            unroll!(index < VECTORS => { sums[row][index] += totals[row][index]; });
        });
    }
    sums
}

/// Weights are fetched first and pixels one vector at a time, or a sum would be pushed out of its register.
#[inline(always)]
fn add_to_all_rows<S: Simd, W: Lane, const ROWS: usize>(
    simd: S,
    sums: &mut Patch<S, W, ROWS>,
    reads: &[Read<W, ROWS>],
    source: &[W],
    corner: usize,
) {
    let lanes = lanes::<S, W>();
    for read in reads {
        let pixels = stretch(source, corner.wrapping_add(read.distance), VECTORS * lanes);
        let mut weights = [splat(simd, W::default()); ROWS];
        unroll!(row < ROWS => { weights[row] = splat(simd, read.weights[row]); });
        unroll!(index < VECTORS => {
            let values = load(simd, &pixels[index * lanes..]);
            unroll!(row < ROWS => { sums[row][index] = W::add_product(sums[row][index], values, weights[row]); });
        });
    }
}

#[inline(always)]
fn add_to_some_rows<S: Simd, W: Lane, const ROWS: usize>(
    simd: S,
    sums: &mut Patch<S, W, ROWS>,
    reads: &[Read<W, ROWS>],
    rows: [bool; ROWS],
    source: &[W],
    corner: usize,
) {
    let lanes = lanes::<S, W>();
    for read in reads {
        let pixels = stretch(source, corner.wrapping_add(read.distance), VECTORS * lanes);
        let mut held = [splat(simd, W::default()); VECTORS];
        unroll!(index < VECTORS => { held[index] = load(simd, &pixels[index * lanes..]); });
        unroll!(row < ROWS => {
            if rows[row] {
                let weight = splat(simd, read.weights[row]);
                unroll!(index < VECTORS => {
                    // Sixteen registers have no room to hold the pixels.
                    let values = if ROWS == FEW_ROWS { load(simd, &pixels[index * lanes..]) } else { held[index] };
                    sums[row][index] = W::add_product(sums[row][index], values, weight);
                });
            }
        });
    }
}
