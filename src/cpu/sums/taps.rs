//! Applies a table of taps to rows, with the loop that suits its form.

use super::pairs_down::sum_pairs_down;
use super::row::sum_row;
use super::source::SourceRows;
use super::sweep::{sweep, sweep_rows};
use super::{factored, nested, running};
use crate::array::Rows;
use crate::cpu::simd::lane::{Lane, Sample, Vector, lanes, load, store, vector_starts};
use crate::plan::{Factoring, Form, Taps};
use fearless_simd::prelude::*;

/// Fills `target` with the outputs from `first` on. Source row 0 is the start of their extent.
#[inline(never)]
pub fn apply_taps<S: Simd, W: Lane, I: Sample<W>, O: Sample<W>>(
    simd: S,
    taps: &Taps,
    first: usize,
    source: SourceRows<I>,
    mut target: Rows<O>,
) {
    if const { size_of::<W>() > 2 }
        && let Some(factoring) = &taps.factored
    {
        return match factoring {
            Factoring::Gaussian(factored) => {
                factored::sum::<S, W, I, O>(simd, factored, first, source, target)
            }
            Factoring::Box(nested) => nested::sum::<S, W, I, O>(simd, nested, first, source, target),
        };
    }
    if const { size_of::<W>() == 2 }
        && let Some(Factoring::Box(nested)) = &taps.factored
    {
        return running::sum::<S, W, I, O>(simd, nested, source, target);
    }
    if let Some(pairs) = &taps.weights.pairs {
        let upcoming = source.after(taps.width() + sweep_rows(size_of::<Vector<S, W>>()) - 2);
        return sum_pairs_down::<S, W, I, O, false>(simd, W::weights(pairs), source, upcoming, target, false);
    }
    let weights = W::weights(&taps.weights);
    let is_swept = taps.form == Form::Dense && !taps.is_shift();
    let swept = if is_swept { sweep::<S, W, I, O>(simd, weights, source, &mut target) } else { 0 };
    simd.vectorize(
        #[inline(always)]
        move || {
            // Fixed point has no weight of exactly 1.
            if taps.is_shift() {
                return copy_rows::<S, W, I, O>(simd, source, target);
            }
            for (row, (range, shift)) in (swept..target.count()).zip(taps.rows_from(first + swept)) {
                let offsets = &taps.offsets[range.clone()];
                sum_row(simd, &weights[range], offsets, shift + swept as isize, source, target.row(row));
            }
        },
    );
}

#[inline(always)]
fn copy_rows<S: Simd, W: Lane, I: Sample<W>, O: Sample<W>>(
    simd: S,
    source: SourceRows<I>,
    mut target: Rows<O>,
) {
    let width = target.width();
    let lanes = lanes::<S, W>();
    for (row, &start) in source.starts()[..target.count()].iter().enumerate() {
        let values = source.at(start, 0, width);
        let results = target.row(row);
        for x in vector_starts(0, width, lanes) {
            source.prefetch_after(start, 1, x, lanes);
            store::<S, W, O>(load::<S, W, I>(simd, &values[x..]), &mut results[x..]);
        }
    }
}
