//! Boxes from the totals of chunks; [`Nested`] explains the method.

use super::columns::strips;
use super::source::{Column, SourceRows};
use crate::array::{Buffer, Rows};
use crate::cpu::simd::lane::{Lane, Sample, lanes, load, splat, store, vector_starts};
use crate::cpu::simd::prefetch::prefetch_column;
use crate::cpu::simd::unroll;
use crate::error::or_unwind;
use crate::plan::{CHUNK, Nested};
use fearless_simd::prelude::*;
use std::ops::Range;

/// In vectors. Each row is read three times, so a strip should stay in the cache.
const STRIP: usize = 16;

/// A box over rows. Output `j` begins at row `j`.
#[derive(Clone, Copy)]
struct Window<W> {
    width: usize,
    scale: W,
    ends: Option<W>,
    gain: W,
}

/// Fills `target` with the outputs from `first` on. Source row 0 is the start of their extent.
pub fn sum<S: Simd, W: Lane, I: Sample<W>, O: Sample<W>>(
    simd: S,
    nested: &Nested,
    first: usize,
    source: SourceRows<I>,
    mut target: Rows<O>,
) {
    let window = Window {
        width: nested.width,
        scale: W::from_f64(nested.scale),
        ends: nested.ends.map(W::from_f64),
        gain: W::from_f64(nested.gain),
    };
    let lanes = lanes::<S, W>();
    for columns in strips(target.width(), STRIP, lanes) {
        window.sum::<S, I, O>(simd, first, source, &mut target, columns);
    }
}

impl<W: Lane> Window<W> {
    fn sum<S: Simd, I: Sample<W>, O: Sample<W>>(
        self,
        simd: S,
        first: usize,
        source: SourceRows<I>,
        target: &mut Rows<O>,
        columns: Range<usize>,
    ) {
        if self.width < CHUNK {
            return self.tap_by_tap(simd, source, target, columns);
        }
        let chunks = first / CHUNK..(first + target.count()).div_ceil(CHUNK);
        let one = W::from_f64(1.0);
        let coarser = Self { width: self.width / CHUNK - 1, scale: one, ends: None, gain: one };
        let pitch = columns.len();
        let total_count = chunks.len() + coarser.width.max(1) - 1;
        let mut buffer = or_unwind(Buffer::new::<W>((total_count + chunks.len()) * pitch));
        let (totals, middles) = buffer.elements_mut::<W>().split_at_mut(total_count * pitch);
        let middles = &mut middles[..chunks.len() * pitch];

        // The first output's chunk may start before row 0.
        let lead = first % CHUNK;
        if coarser.width > 0 {
            self.add_up_chunks(simd, source.skipping(CHUNK - lead), &columns, totals);
        }
        let starts: Vec<usize> = (0..total_count).map(|row| row * pitch).collect();
        let totals = SourceRows::warm(totals, 0, &starts);
        coarser.sum::<S, W, W>(simd, chunks.start, totals, &mut Rows::packed(middles, pitch), 0..pitch);
        self.add_ends(simd, lead, source, middles, target, columns);
    }

    #[inline(never)]
    fn tap_by_tap<S: Simd, I: Sample<W>, O: Sample<W>>(
        self,
        simd: S,
        source: SourceRows<I>,
        target: &mut Rows<O>,
        columns: Range<usize>,
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                for x in vector_starts(columns.start, columns.end, lanes::<S, W>()) {
                    let column = source.column(x, lanes::<S, W>());
                    for output in 0..target.count() {
                        let rows = column.rows(output..output + self.width);
                        let mut sum = splat(simd, W::default());
                        unroll!(row < self.width => { sum += load::<S, W, I>(simd, rows.row(row)); });
                        store::<S, W, O>(sum, &mut target.row(output)[x..]);
                    }
                }
            },
        );
    }

    /// Fills each row of `totals` with the scaled sum of the next chunk of rows.
    #[inline(never)]
    fn add_up_chunks<S: Simd, I: Sample<W>>(
        self,
        simd: S,
        source: SourceRows<I>,
        columns: &Range<usize>,
        totals: &mut [W],
    ) {
        let source = source.skipping(usize::from(self.ends.is_some()));
        let left = columns.start;
        let pitch = columns.len();
        simd.vectorize(
            #[inline(always)]
            move || {
                let strip = source.column(left, pitch);
                let scale = splat(simd, self.scale);
                for (chunk, total) in totals.chunks_exact_mut(pitch).enumerate() {
                    let rows = strip.rows(chunk * CHUNK..(chunk + 1) * CHUNK);
                    let rows: [_; CHUNK] = std::array::from_fn(|row| rows.row(row));
                    let upcoming = cold_rows(source, strip, (chunk + 2) * CHUNK);
                    for x in vector_starts(0, pitch, lanes::<S, W>()) {
                        prefetch_column(&upcoming, x);
                        let mut sum = splat(simd, W::default());
                        unroll!(row < CHUNK => { sum = W::add_product(sum, load(simd, &rows[row][x..]), scale); });
                        store::<S, W, W>(sum, &mut total[x..]);
                    }
                }
            },
        );
    }

    /// Adds to each chunk's row of `middles` what its outputs read on either side of those whole chunks.
    #[inline(never)]
    fn add_ends<S: Simd, I: Sample<W>, O: Sample<W>>(
        self,
        simd: S,
        lead: usize,
        source: SourceRows<I>,
        middles: &[W],
        target: &mut Rows<O>,
        columns: Range<usize>,
    ) {
        let left = columns.start;
        let pitch = columns.len();
        let inner = usize::from(self.ends.is_some());
        simd.vectorize(
            #[inline(always)]
            move || {
                let strip = source.column(left, pitch);
                let mut target = target.columns(columns.start, pitch);
                assert!(pitch >= lanes::<S, W>());
                let [zero, scale] = [W::default(), self.scale].map(|value| splat(simd, value));
                for (chunk, middle) in middles.chunks_exact(pitch).enumerate() {
                    // Rows beyond the extent serve only outputs that are not wanted.
                    let first = (chunk * CHUNK).wrapping_sub(lead);
                    let rows_from = |skipped: usize| -> [_; CHUNK] {
                        std::array::from_fn(|row| strip.row_or_last(first.wrapping_add(skipped + row)))
                    };
                    let before = rows_from(inner);
                    let shared = rows_from(inner + self.width / CHUNK * CHUNK);
                    let after = rows_from(inner + self.width);
                    let next_before = cold_rows(source, strip, first.wrapping_add(CHUNK + inner));
                    let next_after = cold_rows(source, strip, first.wrapping_add(CHUNK + inner + self.width));
                    for x in vector_starts(0, pitch, lanes::<S, W>()) {
                        prefetch_column(&next_before, x);
                        prefetch_column(&next_after, x);
                        let add = |sum, row: &[I], weight| W::add_product(sum, load(simd, &row[x..]), weight);
                        let mut sums = [zero; CHUNK];
                        let mut sum = zero;
                        unroll!(back < CHUNK => {
                            sum = add(sum, before[CHUNK - 1 - back], scale);
                            sums[CHUNK - 1 - back] = sum;
                        });
                        sum = zero;
                        unroll!(row < self.width % CHUNK => { sum = add(sum, shared[row], scale); });
                        let middle = load::<S, W, W>(simd, &middle[x..]);
                        unroll!(output < CHUNK => {
                            if let Some(row) = output.checked_sub(1) {
                                sum = add(sum, after[row], scale);
                            }
                            sums[output] = sums[output] + sum + middle;
                        });
                        if let Some(weight) = self.ends.map(|weight| splat(simd, weight)) {
                            unroll!(output < CHUNK => {
                                let leftmost = strip.row_or_last(first.wrapping_add(output));
                                sums[output] = add(add(sums[output], leftmost, weight), after[output], weight);
                            });
                        }
                        unroll!(output < CHUNK => {
                            let row = first.wrapping_add(output);
                            if row < target.count() {
                                store::<S, W, O>(sums[output] * self.gain, &mut target.row(row)[x..]);
                            }
                        });
                    }
                }
            },
        );
    }
}

/// A chunk of the rows of `strip`, if they need asking for.
#[inline(always)]
fn cold_rows<'a, I: Copy>(
    source: SourceRows<I>,
    strip: Column<'a, I>,
    first: usize,
) -> Option<[&'a [I]; CHUNK]> {
    if source.is_cold() { Some(std::array::from_fn(|row| strip.row_or_last(first + row))) } else { None }
}
