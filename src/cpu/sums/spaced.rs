//! Convolves with taps that lie evenly apart. Rows that lie as far apart read the same rows, so a sweep makes them.

use super::source::SourceRows;
use super::sweep::{sweep, sweep_rows};
use super::taps::apply_taps;
use crate::array::Rows;
use crate::cpu::simd::lane::{Lane, Sample, Vector};
use crate::plan::Taps;
use fearless_simd::Simd;

/// As [`apply_taps`], for taps that have a [`Taps::spacing`].
pub fn sum_spaced_rows<S: Simd, W: Lane, I: Sample<W>, O: Sample<W>>(
    simd: S,
    taps: &Taps,
    first: usize,
    source: SourceRows<I>,
    mut target: Rows<O>,
) {
    let spacing = taps.spacing().expect("the taps lie evenly apart");
    let count = target.count();
    let swept = count - count % (spacing * sweep_rows(size_of::<Vector<S, W>>()));
    for phase in 0..spacing.min(swept) {
        let starts: Vec<usize> = source.starts()[phase..].iter().copied().step_by(spacing).collect();
        let source = SourceRows::warm(source.elements, source.base, &starts);
        sweep::<S, W, I, O>(
            simd,
            W::weights(&taps.weights),
            source,
            &mut target.stepped(phase..swept, spacing),
        );
    }
    apply_taps::<S, W, I, O>(
        simd,
        taps,
        first + swept,
        source.skipping(swept),
        target.stepped(swept..count, 1),
    );
}
