//! Sums the [pairs](crate::plan::Weights::pairs) of a symmetric kernel down the columns, several rows at a time.

use super::blocks::{BLOCK, has_blocks};
use super::source::{Column, SourceRows};
use super::sweep::sweep_rows;
use crate::array::Rows;
use crate::cpu::simd::lane::{Lane, Sample, Vector, halve, lanes, load, load_halves, splat, store};
use crate::cpu::simd::prefetch::Upcoming;
use crate::cpu::simd::unroll;
use fearless_simd::prelude::*;

/// Stands for a number of pairs that is not known when compiling.
const ANY: usize = 0;

/// Fills `target`, with halves if it is to hold them. `FROM_HALVES` says that the source does.
/// One `upcoming` row is asked for with each row that is made.
#[inline(always)]
pub fn sum_pairs_down<S: Simd, W: Lane, I: Sample<W>, O: Sample<W>, const FROM_HALVES: bool>(
    simd: S,
    weights: &[W],
    source: SourceRows<I>,
    upcoming: Upcoming,
    target: Rows<O>,
    to_halves: bool,
) {
    // The two ends of a short window meet in the same rows, which a loop of known length loads only once.
    let run = match (sweep_rows(size_of::<Vector<S, W>>()), weights.len()) {
        (rows, _) if target.count() < rows => sweeps::<S, W, I, O, FROM_HALVES, 1, ANY>,
        (8, 4) => sweeps::<S, W, I, O, FROM_HALVES, 8, 4>,
        (8, 5) => sweeps::<S, W, I, O, FROM_HALVES, 8, 5>,
        (8, _) => sweeps::<S, W, I, O, FROM_HALVES, 8, ANY>,
        (_, 4) => sweeps::<S, W, I, O, FROM_HALVES, 6, 4>,
        (_, 5) => sweeps::<S, W, I, O, FROM_HALVES, 6, 5>,
        (_, _) => sweeps::<S, W, I, O, FROM_HALVES, 6, ANY>,
    };
    run(simd, weights, source, upcoming, target, to_halves)
}

#[inline(never)]
fn sweeps<
    S: Simd,
    W: Lane,
    I: Sample<W>,
    O: Sample<W>,
    const FROM_HALVES: bool,
    const R: usize,
    const PAIRS: usize,
>(
    simd: S,
    weights: &[W],
    source: SourceRows<I>,
    upcoming: Upcoming,
    mut target: Rows<O>,
    to_halves: bool,
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let weights = if PAIRS == ANY { weights } else { &weights[..PAIRS] };
            let lanes = lanes::<S, W>();
            let width = target.width();
            let count = target.count();
            let last_x = width.checked_sub(lanes).expect("a row holds a vector");
            let extent = 2 * (weights.len() - 1) + R;
            for row in (0..count).step_by(R) {
                let row = row.min(count - R);
                let source = source.rows(row, extent);
                let results = target.several::<R>(row);
                for x in (0..width).step_by(lanes) {
                    upcoming.ask(row..row + R, x);
                    let x = x.min(last_x);
                    let column = source.column(x, lanes);
                    let mut sums = [splat(simd, W::default()); R];
                    if has_blocks::<W>(weights.len()) {
                        for (block, weights) in weights.chunks(BLOCK).enumerate() {
                            let inner = column.rows(block * BLOCK..extent - block * BLOCK);
                            let block = close_in::<S, W, I, FROM_HALVES, R>(simd, weights, inner);
                            unroll!(index < R => { sums[index] += block[index]; });
                        }
                    } else {
                        sums = close_in::<S, W, I, FROM_HALVES, R>(simd, weights, column);
                    }
                    if to_halves {
                        unroll!(index < R => { sums[index] = halve::<S, W>(sums[index]); });
                    }
                    unroll!(index < R => { store::<S, W, O>(sums[index], &mut results[index][..width][x..]); });
                }
            }
        },
    );
}

/// One vector of `R` neighbouring outputs, from the two ends of `column` inwards. The `R` rows at each end stay
/// in registers, in a ring.
#[inline(always)]
fn close_in<S: Simd, W: Lane, I: Sample<W>, const FROM_HALVES: bool, const R: usize>(
    simd: S,
    weights: &[W],
    column: Column<I>,
) -> [Vector<S, W>; R] {
    macro_rules! halves {
        ($row:expr) => {
            if FROM_HALVES { load(simd, $row) } else { load_halves(simd, $row) }
        };
    }
    let pairs = weights.len();
    let upper_rows = column.rows(0..pairs + R - 1);
    let lower_rows = column.last_rows(pairs + R - 1);
    let mut sums = [splat(simd, W::default()); R];
    let mut upper = sums;
    let mut lower = sums;
    unroll!(row < R - 1 => {
        upper[row] = halves!(upper_rows.row(row));
        lower[(row + 1) % R] = halves!(lower_rows.row(pairs + row));
    });
    let mut pair = 0;
    loop {
        unroll!(step < R => {
            let Some(&weight) = weights.get(pair) else { return sums };
            upper[(step + R - 1) % R] = halves!(upper_rows.row(pair + R - 1));
            lower[(R - step) % R] = halves!(lower_rows.row(pairs - 1 - pair));
            let weight = splat(simd, weight);
            unroll!(row < R => {
                let mean = upper[(row + step) % R] + lower[(row + R - step) % R];
                sums[row] = W::add_product(sums[row], mean, weight);
            });
            pair += 1;
        });
    }
}
