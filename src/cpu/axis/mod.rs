//! A pass along one axis: lays the source out as rows that [`apply_taps`] can add up.

mod on_demand;
mod padded;
pub mod route;
mod shuffle;
mod transpose;

pub use on_demand::OnDemand;

use super::lane::{Lane, Sample, lanes};
use super::load_store::convert;
use super::prefetch::CACHED_BYTES;
use super::sum::{SourceRows, apply_taps};
use crate::array::{Buffer, Rows, Span, View, ViewMut};
use crate::error::Result;
use crate::plan::{AxisPass, Taps};
use fearless_simd::prelude::*;
use padded::Padding;
use route::{Route, packs};
use shuffle::{ABREAST, Shuffles};
use std::marker::PhantomData;
use std::ops::Range;
use transpose::{lanes_to_lines, lines_to_lanes};

/// What the first-level cache can spare.
const NEAREST_CACHE_BYTES: usize = 24 << 10;
/// The vectors in a row of a packed panel. One more is left unused, so that rows spread over the cache sets.
const PANEL_VECTORS: usize = 8;

/// `source` and `target` are clean and match on every other axis. At most one is not of type `W`.
pub fn apply<S: Simd, W: Lane>(simd: S, pass: &AxisPass, source: &View, target: &mut ViewMut) -> Result<()> {
    let run = match (source.layout.element, target.layout.element) {
        (from, to) if from == to => Lines::<S, W, W, W>::apply,
        (from, _) if from == W::FUSED[0] => Lines::<S, W, W::Byte, W>::apply,
        (_, to) if to == W::FUSED[0] => Lines::<S, W, W, W::Byte>::apply,
        (_, to) if to == W::ELEMENT => Lines::<S, W, W::Word, W>::apply,
        _ => Lines::<S, W, W, W::Word>::apply,
    };
    run(simd, pass, source, target)
}

/// Cuts `whole` into `count` parts, or one. All but the last are a multiple of `unit` long.
pub fn even_parts(whole: Range<usize>, count: usize, unit: usize) -> impl Iterator<Item = Range<usize>> {
    let (count, len) = (count.max(1), whole.len());
    let edge =
        move |part: usize| whole.start + if part == count { len } else { part * len / count / unit * unit };
    (0..count).map(move |part| edge(part)..edge(part + 1))
}

/// The two arrays as lines along the axis. Offsets and strides are in elements.
struct Lines<'a, S, W, I, O> {
    simd: S,
    pass: &'a AxisPass,
    elements: &'a [I],
    span: Span,
    /// The contiguous elements at each index.
    run: usize,
    source_starts: Vec<usize>,
    source_stride: isize,
    target_starts: Vec<usize>,
    target_stride: isize,
    outside: [W; 8],
    output: PhantomData<O>,
}

impl<S: Simd, W: Lane, I: Sample<W>, O: Sample<W>> Lines<'_, S, W, I, O> {
    fn apply(simd: S, pass: &AxisPass, source: &View, target: &mut ViewMut) -> Result<()> {
        let (axis, from, to) = (pass.axis, &source.layout, &target.layout);
        let run_from = from.contiguous_from().max(to.contiguous_from()).max(axis + 1);
        let others = || (0..run_from).filter(|&other| other != axis);
        let lines = Lines::<S, W, I, O> {
            simd,
            pass,
            elements: source.elements(),
            span: from.region[axis],
            run: to.region.size_of(run_from..to.region.len()),
            source_starts: from.offsets(others()),
            source_stride: from.stride(axis),
            target_starts: to.offsets(others()),
            target_stride: to.stride(axis),
            outside: pass.outside.map(W::from_f64),
            output: PhantomData,
        };
        let (span, taps) = (to.region[axis], &pass.taps);
        for piece in span.pieces() {
            let route = Route::choose(
                taps,
                W::ELEMENT,
                lanes::<S, W>(),
                [lines.target_starts.len(), piece.len(), lines.run],
            );
            // Chunks keep the scratch memory in the cache, but each one reads its own halo.
            let cached = match route {
                Route::Rows => 1024,
                Route::Shifted => (16 << 10) / size_of::<W>() / lines.run,
                Route::Shuffled => (8 << 10) / size_of::<W>() / lines.run,
                Route::Transposed => (256.0 / lines.run as f64 / taps.ratio().max(1.0)) as usize,
            };
            let chunks = piece.len() / cached.max((4.0 * taps.width() as f64 / taps.ratio()) as usize).max(8);
            for outputs in even_parts(piece, chunks, 8) {
                let offset = span.position(outputs.start) as isize * lines.target_stride;
                let taps = &taps.for_outputs(&outputs);
                match route {
                    Route::Rows => lines.in_rows(taps, outputs, offset, target),
                    Route::Shifted => lines.shifted(taps, outputs, offset, target),
                    Route::Shuffled => lines.shuffled(taps, outputs, offset, target),
                    Route::Transposed => lines.transposed(taps, outputs, offset, target),
                }?;
            }
        }
        Ok(())
    }

    /// Where each line starts in the source, and where its outputs go, `offset` into the target's line.
    fn starts(&self, offset: isize) -> impl Iterator<Item = (usize, usize)> {
        self.source_starts
            .iter()
            .zip(&self.target_starts)
            .map(move |(&from, to)| (from, to.wrapping_add_signed(offset)))
    }

    fn in_rows(&self, taps: &Taps, outputs: Range<usize>, offset: isize, target: &mut ViewMut) -> Result<()> {
        let reads = self.pass.reads(&outputs, self.span);
        let row_start = |position: usize| (position as isize * self.source_stride) as usize;
        if !reads.has_constant() && !packs(taps, self.source_stride.unsigned_abs() * size_of::<I>()) {
            let starts: Vec<usize> = reads.positions().flatten().map(row_start).collect();
            let cold_stride = if size_of_val(self.elements) > CACHED_BYTES { self.source_stride } else { 0 };
            let rows_ahead = (taps.ratio() as usize).min(taps.width());
            // Enlarging reads the same few rows again and again, so a strip of them should stay at hand.
            let strips = if taps.ratio() < 1.0 {
                (taps.width() * self.run * size_of::<I>()).div_ceil(NEAREST_CACHE_BYTES)
            } else {
                1
            };
            for (base, to) in self.starts(offset) {
                for strip in even_parts(0..self.run, strips.min(self.run / 256), 64) {
                    let rows =
                        target.rows::<O>(to + strip.start, self.target_stride, outputs.len(), strip.len());
                    let source = SourceRows {
                        elements: self.elements,
                        base: base + strip.start,
                        starts: &starts,
                        cold_stride,
                        rows_ahead,
                    };
                    apply_taps::<S, W, I, O>(self.simd, taps, outputs.start, source, rows);
                }
            }
            return Ok(());
        }
        // A panel also has room for a constant border.
        let (held, lanes) = (self.pass.source_of(&outputs), lanes::<S, W>());
        let (width, pitch) = (self.run.min(PANEL_VECTORS * lanes), (PANEL_VECTORS + 1) * lanes);
        let starts = self.panel_starts(&outputs, held, pitch);
        let mut buffer = Buffer::new::<W>((held.len + 1) * pitch)?;
        let panel = buffer.elements_mut::<W>();
        for (base, to) in self.starts(offset) {
            for left in (0..self.run).step_by(width) {
                let left = left.min(self.run - lanes);
                let width = width.min(self.run - left);
                self.simd.vectorize(
                    #[inline(always)]
                    || {
                        for (index, row) in held.pieces().flatten().zip(panel.chunks_exact_mut(pitch)) {
                            let from = (base + left).wrapping_add(row_start(self.span.position(index)));
                            convert(self.simd, &self.elements[from..][..width], &mut row[..width]);
                        }
                    },
                );
                (0..width).for_each(|x| panel[held.len * pitch + x] = self.outside[(left + x) % 8]);
                let rows = target.rows::<O>(to + left, self.target_stride, outputs.len(), width);
                apply_taps::<S, W, W, O>(
                    self.simd,
                    taps,
                    outputs.start,
                    SourceRows::warm(panel, 0, &starts),
                    rows,
                );
            }
        }
        Ok(())
    }

    /// Row starts in a panel that holds the indices `held`, and then the constant border.
    fn panel_starts(&self, outputs: &Range<usize>, held: Span, pitch: usize) -> Vec<usize> {
        self.pass
            .reads(outputs, held)
            .positions()
            .map(|position| position.unwrap_or(held.len) * pitch)
            .collect()
    }

    fn shifted(&self, taps: &Taps, outputs: Range<usize>, offset: isize, target: &mut ViewMut) -> Result<()> {
        let padding = Padding::new(&self.pass.reads(&outputs, self.span), self.run, &self.outside);
        let starts: Vec<usize> = (0..taps.width()).map(|index| index * self.run).collect();
        let mut buffer = Buffer::new::<W>(padding.len)?;
        let padded = buffer.elements_mut::<W>();
        padding.write_constants(padded);
        self.simd.vectorize(
            #[inline(always)]
            || {
                for (base, to) in self.starts(offset) {
                    padding.fill(self.simd, &self.elements[base..], padded);
                    let rows = target.rows::<O>(to, 0, 1, outputs.len() * self.run);
                    apply_taps::<S, W, W, O>(self.simd, taps, 0, SourceRows::warm(padded, 0, &starts), rows);
                }
            },
        );
        Ok(())
    }

    fn shuffled(
        &self,
        taps: &Taps,
        outputs: Range<usize>,
        offset: isize,
        target: &mut ViewMut,
    ) -> Result<()> {
        let padding = Padding::new(&self.pass.reads(&outputs, self.span), self.run, &self.outside);
        let (width, lanes) = (outputs.len() * self.run, lanes::<S, W>());
        let shuffles = Shuffles::<S, W>::new(self.simd, taps, outputs, self.run);
        // A step may load a whole vector for the sake of its first element.
        let pitch = padding.len.next_multiple_of(lanes) + lanes;
        let mut buffer = Buffer::new::<W>(ABREAST * pitch)?;
        let padded = &mut buffer.elements_mut::<W>()[..ABREAST * pitch];
        padded.chunks_mut(pitch).for_each(|line| padding.write_constants(line));
        let starts: Vec<_> = self.starts(offset).collect();
        // The lines of one picture lie evenly spaced in the target.
        let stride = starts.get(1).map_or(0, |second| second.1.wrapping_sub(starts[0].1) as isize);
        let pictures = starts.chunk_by(|line, next| line.1.wrapping_add_signed(stride) == next.1);
        self.simd.vectorize(
            #[inline(always)]
            || {
                for starts in pictures.flat_map(|starts| starts.chunks(ABREAST)) {
                    for (&(base, _), line) in starts.iter().zip(padded.chunks_mut(pitch)) {
                        padding.fill(self.simd, &self.elements[base..], line);
                    }
                    shuffles.apply::<O>(
                        self.simd,
                        padded,
                        pitch,
                        target.rows(starts[0].1, stride, starts.len(), width),
                    );
                }
            },
        );
        Ok(())
    }

    fn transposed(
        &self,
        taps: &Taps,
        outputs: Range<usize>,
        offset: isize,
        target: &mut ViewMut,
    ) -> Result<()> {
        let (held, lanes, run) = (self.pass.source_of(&outputs), lanes::<S, W>(), self.run);
        let pitch = run * lanes;
        let starts = self.panel_starts(&outputs, held, pitch);
        let mut buffer = Buffer::new::<W>((held.len + 1 + outputs.len()) * pitch)?;
        let (panel, results) = buffer.elements_mut::<W>().split_at_mut((held.len + 1) * pitch);
        let results = &mut results[..outputs.len() * pitch];
        for (channel, vector) in panel[held.len * pitch..].chunks_exact_mut(lanes).enumerate() {
            vector.fill(self.outside[channel % 8]);
        }
        for (from, to) in self.source_starts.chunks(lanes).zip(self.target_starts.chunks(lanes)) {
            for piece in held.pieces() {
                let vectors = &mut panel[held.position(piece.start) * pitch..][..piece.len() * pitch];
                lines_to_lanes(
                    self.simd,
                    &self.elements[self.span.position(piece.start) * run..],
                    from,
                    vectors,
                );
            }
            let source = SourceRows::warm(panel, 0, &starts);
            apply_taps::<S, W, W, W>(self.simd, taps, outputs.start, source, Rows::packed(results, pitch));
            lanes_to_lines::<S, W, O>(self.simd, results, to, offset as usize, target);
        }
        Ok(())
    }
}
