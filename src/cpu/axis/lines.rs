//! Carries out each [`Route`].

use super::gathered::{Gathering, window_len};
use super::padded::Padding;
use super::route::{Route, Sizes, even_parts, segment_len};
use super::shifted::{Padded, Results, sum_padded};
use super::shuffle::{ABREAST, Shuffles};
use super::transpose::{lanes_to_lines, lines_to_lanes};
use crate::array::{Buffer, LONG_RUN, Lines, Rows, Span, View, ViewMut};
use crate::cpu::simd::convert::{convert, convert_back};
use crate::cpu::simd::lane::{Lane, Sample, lanes, splat};
use crate::cpu::simd::prefetch::{CACHED_BYTES, prefetch};
use crate::cpu::sums::{
    BLOCK, SourceRows, TALL_VECTORS, apply_taps, has_blocks, has_short_rows, sum_short_rows, sum_spaced_rows,
    sum_tall_row,
};
use crate::error::{Result, afford};
use crate::plan::{AxisPass, BATCH_ROWS, Batch, PATTERN_LEN, Taps};
use bytemuck::cast_slice;
use fearless_simd::prelude::*;
use std::ops::Range;

/// What the first-level cache can spare.
const NEAREST_CACHE_BYTES: usize = 24 << 10;
/// The vectors in a row of a packed panel. One more is left unused, so that rows spread over the cache sets.
const PANEL_VECTORS: usize = 8;
/// Of each source row: enough for memory to stream, while the rows that the next output reads again stay cached.
const TALL_STRIP_BYTES: usize = 4 << 10;
/// In elements: what a strip that is cut for the cache's sake keeps at least.
const NARROWEST_STRIP: usize = 4 * LONG_RUN;
/// Copying a line costs less than making its ends apart, unless it is this many times as long as they are.
const INNER_TO_BORDER: usize = 12;
/// What a route's lists take for each index that it reads.
const BYTES_PER_INDEX: usize = 64;

/// `source` and `target` are clean and match on every other axis. At most one is not of type `W`.
pub fn apply<S: Simd, W: Lane>(
    simd: S,
    pass: &AxisPass,
    route: Route,
    source: &View,
    target: &mut ViewMut,
) -> Result<()> {
    let run = match (source.layout.element, target.layout().element) {
        (from, to) if from == to => Pass::<S, W, W, W>::apply,
        (from, _) if from == W::FUSED[0] => Pass::<S, W, W::Byte, W>::apply,
        (_, to) if to == W::FUSED[0] => Pass::<S, W, W, W::Byte>::apply,
        (_, to) if to == W::ELEMENT => Pass::<S, W, W::Word, W>::apply,
        _ => Pass::<S, W, W, W::Word>::apply,
    };
    run(simd, pass, route, source, target)
}

/// The two arrays as lines along the axis. Offsets and strides are in elements.
struct Pass<'a, S, W, I, O> {
    simd: S,
    pass: &'a AxisPass,
    elements: &'a [I],
    /// What the source holds of the axis.
    span: Span,
    /// The contiguous elements at each index.
    run: usize,
    starts: Vec<usize>,
    stride: isize,
    target: Lines<'a, O>,
    outside: [W; PATTERN_LEN],
}

/// Some outputs of every line.
struct Chunk<'a> {
    taps: &'a Taps,
    outputs: Range<usize>,
    /// Their indices in the target.
    places: Range<usize>,
}

impl<S: Simd, W: Lane, I: Sample<W>, O: Sample<W>> Pass<'_, S, W, I, O> {
    /// The other types that a pass reads are narrower than the working type.
    const READS_IN_PLACE: bool = size_of::<I>() == size_of::<W>();

    fn apply(simd: S, pass: &AxisPass, route: Route, source: &View, target: &mut ViewMut) -> Result<()> {
        let axis = pass.axis;
        let region = &source.layout.region;
        let from = source.layout.contiguous_from().max(target.layout().contiguous_from()).max(axis + 1);
        let span = target.layout().region[axis];
        let mut this = Pass::<S, W, I, O> {
            simd,
            pass,
            elements: source.elements(),
            span: region[axis],
            run: region.size_of(from..region.len()),
            starts: source.layout.offsets((0..from).filter(|&other| other != axis)),
            stride: source.layout.stride(axis),
            target: target.lines(Some(axis), from),
            outside: pass.outside.map(W::from_f64),
        };
        for piece in span.pieces() {
            let sizes = Sizes {
                lines: this.starts.len(),
                outputs: piece.len(),
                run: this.run,
                lanes: lanes::<S, W>(),
            };
            let unit = if route == Route::Gathered { BATCH_ROWS } else { 8 };
            for outputs in even_parts(piece, route.chunks(&pass.taps, sizes, size_of::<W>()), unit) {
                afford(BYTES_PER_INDEX * pass.taps.extent(&outputs).len());
                let first = span.position(outputs.start);
                let table = (route != Route::Gathered).then(|| pass.taps.for_outputs(&outputs));
                let taps = table.as_ref().unwrap_or(&pass.taps);
                let chunk = Chunk { taps, places: first..first + outputs.len(), outputs };
                match route {
                    Route::Rows => this.in_rows(chunk),
                    Route::Packed => this.packed(chunk),
                    Route::Shifted => this.shifted(chunk),
                    Route::Shuffled => this.shuffled(chunk),
                    Route::Transposed => this.transposed(chunk),
                    Route::Segmented => this.segmented(chunk),
                    Route::Gathered => this.gathered(chunk),
                    Route::Single => this.singly(chunk),
                }?;
            }
        }
        Ok(())
    }

    /// From the start of a line. Strides may be negative, so this wraps.
    fn row_start(&self, position: usize) -> usize {
        (position as isize * self.stride) as usize
    }

    fn in_rows(&mut self, Chunk { taps, outputs, places }: Chunk) -> Result<()> {
        let reads = self.pass.reads(&outputs, self.span);
        let starts = reads.map(|position| self.row_start(position.expect("this route reads no constant")));
        let cold_stride = if size_of_val(self.elements) > CACHED_BYTES { self.stride } else { 0 };
        let rows_ahead = (taps.ratio() as usize).min(taps.width());
        if has_blocks::<W>(rows_ahead) && cold_stride != 0 && self.run >= TALL_VECTORS * lanes::<S, W>() {
            return self.in_tall_rows(Chunk { taps, outputs, places }, &starts);
        }
        let is_spaced = taps.spacing().is_some();
        // Enlarging reads the same few rows again and again, so a strip of them should stay at hand.
        let bytes_in_use = if taps.ratio() < 1.0 { taps.width() * self.run * size_of::<I>() } else { 0 };
        let strips = bytes_in_use.div_ceil(NEAREST_CACHE_BYTES).min(self.run / NARROWEST_STRIP);
        let source = SourceRows::warm(self.elements, 0, &starts).cold(cold_stride, rows_ahead);
        for (line, &start) in self.starts.iter().enumerate() {
            for strip in even_parts(0..self.run, strips, LONG_RUN) {
                let source = source.moved(self.elements, start + strip.start);
                let rows = self.target.rows(line, places.clone(), strip);
                let sum = if has_short_rows(taps, rows.width(), lanes::<S, W>()) {
                    sum_short_rows::<S, W, I, O>
                } else if is_spaced {
                    sum_spaced_rows::<S, W, I, O>
                } else {
                    apply_taps::<S, W, I, O>
                };
                sum(self.simd, taps, outputs.start, source, rows);
            }
        }
        Ok(())
    }

    fn in_tall_rows(&mut self, Chunk { taps, outputs, places }: Chunk, starts: &[usize]) -> Result<()> {
        let source = SourceRows::warm(self.elements, 0, starts);
        let strips = (self.run * size_of::<I>()).div_ceil(TALL_STRIP_BYTES);
        for strip in even_parts(0..self.run, strips, LONG_RUN) {
            let room = strip.len().next_multiple_of(TALL_VECTORS * lanes::<S, W>());
            let mut buffer = Buffer::new::<W>(room)?;
            let totals = &mut buffer.elements_mut::<W>()[..room];
            for (line, &start) in self.starts.iter().enumerate() {
                let source = source.moved(self.elements, start + strip.start);
                for (place, (row, shift)) in places.clone().zip(taps.rows_from(outputs.start)) {
                    let row = (&W::weights(&taps.weights)[row.clone()], &taps.offsets[row], shift);
                    sum_tall_row(self.simd, row, source, (strip.len(), self.stride), totals);
                    let results = &mut self.target.run(line, place)[strip.clone()];
                    self.simd.vectorize(
                        #[inline(always)]
                        || convert_back(totals, results),
                    );
                }
            }
        }
        Ok(())
    }

    fn packed(&mut self, Chunk { taps, outputs, places }: Chunk) -> Result<()> {
        let lanes = lanes::<S, W>();
        let held = self.pass.source_of(&outputs);
        let pitch = (PANEL_VECTORS + 1) * lanes;
        let starts = self.panel_starts(&outputs, held, pitch);
        let mut buffer = Buffer::new::<W>((held.len + 1) * pitch)?;
        let panel = buffer.elements_mut::<W>();
        let source = SourceRows::<W>::warm(&[], 0, &starts);
        for (line, &start) in self.starts.iter().enumerate() {
            for left in (0..self.run).step_by(PANEL_VECTORS * lanes) {
                let left = left.min(self.run - lanes);
                let width = (PANEL_VECTORS * lanes).min(self.run - left);
                self.simd.vectorize(
                    #[inline(always)]
                    || {
                        for (index, row) in held.pieces().flatten().zip(panel.chunks_exact_mut(pitch)) {
                            let from = (start + left).wrapping_add(self.row_start(self.span.position(index)));
                            let values = &self.elements[from..][..width];
                            // What the next panel will hold.
                            prefetch(values.as_ptr_range().end, width);
                            convert(self.simd, values, &mut row[..width]);
                        }
                    },
                );
                (0..width).for_each(|x| panel[held.len * pitch + x] = self.outside[(left + x) % PATTERN_LEN]);
                let rows = self.target.rows(line, places.clone(), left..left + width);
                apply_taps::<S, W, W, O>(self.simd, taps, outputs.start, source.moved(panel, 0), rows);
            }
        }
        Ok(())
    }

    /// Row starts in a panel that holds the indices `held`, and then the constant border.
    fn panel_starts(&self, outputs: &Range<usize>, held: Span, pitch: usize) -> Vec<usize> {
        self.pass.reads(outputs, held).map(|position| position.unwrap_or(held.len) * pitch)
    }

    fn shifted(&mut self, Chunk { taps, outputs, places }: Chunk) -> Result<()> {
        let Self { simd, run, .. } = *self;
        let reads = self.pass.reads(&outputs, self.span);
        let padding = Padding::new(&reads, run, &self.outside);
        let inside = reads.inside.start * run..reads.inside.end * run;
        // Summing a line straight after storing it would stall on those stores.
        let together = (NEAREST_CACHE_BYTES / 2 / size_of::<W>() / padding.len).clamp(1, self.starts.len());
        let cold_lines = if size_of_val(self.elements) > CACHED_BYTES { together } else { 0 };
        // The image's part of each line is stored as whole, aligned vectors.
        let lanes = lanes::<S, W>();
        let skipped = padding.lead.next_multiple_of(lanes) - padding.lead;
        let pitch = padding.len.next_multiple_of(lanes);
        let mut buffer = Buffer::new::<W>(skipped + together * pitch)?;
        for (group, starts) in self.starts.chunks(together).enumerate() {
            let lines = &mut buffer.elements_mut::<W>()[skipped..][..starts.len() * pitch];
            simd.vectorize(
                #[inline(always)]
                || {
                    for (&start, line) in starts.iter().zip(lines.chunks_exact_mut(pitch)) {
                        padding.fill(simd, &self.elements[start..], line);
                    }
                    // The next lines arrive while these are summed.
                    for &next in self.starts.iter().skip((group + 1) * together).take(cold_lines) {
                        prefetch(self.elements.as_ptr().wrapping_add(next + inside.start), inside.len());
                    }
                },
            );
            let part = places.start * run..places.end * run;
            let results =
                Results { target: &mut self.target, first_line: group * together, part, stream: None };
            sum_padded::<S, W, O>(simd, taps, Padded { lines, pitch, run, are_halved: false }, results);
        }
        Ok(())
    }

    /// Lines of the working type are read where they lie, so the outputs that read a border are made apart.
    fn shuffled(&mut self, Chunk { taps, outputs, places }: Chunk) -> Result<()> {
        let extent = taps.extent(&outputs);
        let near_border =
            ((taps.width() as f64 / taps.ratio()) as usize + 1).max(lanes::<S, W>().div_ceil(self.run));
        let is_worth_cutting = Self::READS_IN_PLACE && outputs.len() >= INNER_TO_BORDER * near_border;
        let [head, tail] = [extent.start < 0, extent.end > self.pass.source_len as isize]
            .map(|reads_border| if reads_border && is_worth_cutting { near_border } else { 0 });
        let len = outputs.len();
        for part in [0..head, head..len - tail, len - tail..len].into_iter().filter(|part| !part.is_empty()) {
            let [outputs, places] =
                [outputs.start, places.start].map(|first| first + part.start..first + part.end);
            self.shuffle_part(Chunk { taps, outputs, places })?;
        }
        Ok(())
    }

    fn shuffle_part(&mut self, Chunk { taps, outputs, places }: Chunk) -> Result<()> {
        let Self { simd, run, .. } = *self;
        let lanes = lanes::<S, W>();
        let reads = self.pass.reads(&outputs, self.span);
        let padding = Padding::new(&reads, run, &self.outside);
        let shuffles = Shuffles::<S, W>::new(simd, taps, outputs, run);
        // A step may load a whole vector for the sake of its first element.
        let pitch = padding.len.next_multiple_of(lanes) + lanes;
        let in_place: &[W] = if Self::READS_IN_PLACE && reads.inside.len() == reads.count() {
            cast_slice(self.elements)
        } else {
            &[]
        };
        let mut buffer = Buffer::new::<W>(ABREAST * pitch)?;
        let padded = &mut buffer.elements_mut::<W>()[..ABREAST * pitch];
        simd.vectorize(
            #[inline(always)]
            || {
                for (group, starts) in self.starts.chunks(ABREAST).enumerate() {
                    let mut lines = [&[][..]; ABREAST];
                    for ((line, &start), copy) in lines.iter_mut().zip(starts).zip(padded.chunks_mut(pitch)) {
                        let first = start + reads.inside.start * run;
                        *line = match in_place.get(first..first + pitch) {
                            Some(line) => line,
                            None => {
                                padding.fill(simd, &self.elements[start..], copy);
                                copy
                            }
                        };
                    }
                    let first = lines[0];
                    lines[starts.len()..].fill(first);
                    let results =
                        self.target.some_lines(group * ABREAST, places.start * run..places.end * run);
                    shuffles.apply::<O>(simd, lines, results);
                }
            },
        );
        Ok(())
    }

    fn transposed(&mut self, Chunk { taps, outputs, places }: Chunk) -> Result<()> {
        let Self { simd, run, .. } = *self;
        let lanes = lanes::<S, W>();
        let held = self.pass.source_of(&outputs);
        let pitch = run * lanes;
        let starts = self.panel_starts(&outputs, held, pitch);
        let mut buffer = Buffer::new::<W>((held.len + 1 + outputs.len()) * pitch)?;
        let (panel, results) = buffer.elements_mut::<W>().split_at_mut((held.len + 1) * pitch);
        let results = &mut results[..outputs.len() * pitch];
        for (channel, vector) in panel[held.len * pitch..].chunks_exact_mut(lanes).enumerate() {
            vector.fill(self.outside[channel % PATTERN_LEN]);
        }
        let rows = SourceRows::<W>::warm(&[], 0, &starts);
        for (group, lines) in self.starts.chunks(lanes).enumerate() {
            for piece in held.pieces() {
                let vectors = &mut panel[held.position(piece.start) * pitch..][..piece.len() * pitch];
                lines_to_lanes(simd, &self.elements[self.span.position(piece.start) * run..], lines, vectors);
            }
            apply_taps::<S, W, W, W>(
                simd,
                taps,
                outputs.start,
                rows.moved(panel, 0),
                Rows::packed(results, pitch),
            );
            let lines = self.target.some_lines(group * lanes, places.start * run..places.end * run);
            lanes_to_lines::<S, W, O>(simd, results, lines);
        }
        Ok(())
    }

    fn segmented(&mut self, Chunk { taps, outputs, places }: Chunk) -> Result<()> {
        let Self { simd, run, .. } = *self;
        let lanes = lanes::<S, W>();
        let pitch = run * lanes;
        let len = segment_len(taps, outputs.len(), lanes);
        let extent = len + taps.width() - 1;
        let padding = Padding::new(&self.pass.reads(&outputs, self.span), run, &self.outside);
        let segments: Vec<usize> = (0..lanes).map(|segment| segment * len * run).collect();
        let starts: Vec<usize> = (0..extent).map(|row| row * pitch).collect();

        // The last segments run on past the line, into outputs that are dropped.
        let padded_len = segments[lanes - 1] + extent * run;
        let mut buffer = Buffer::new::<W>(padded_len + extent * pitch)?;
        let (padded, panel) =
            buffer.elements_mut::<W>()[..padded_len + extent * pitch].split_at_mut(padded_len);
        let mut results = Buffer::new::<O>(len * pitch)?;
        for (line, &start) in self.starts.iter().enumerate() {
            simd.vectorize(
                #[inline(always)]
                || padding.fill(simd, &self.elements[start..], padded),
            );
            padded[padding.len..].fill(W::default());
            lines_to_lanes::<S, W, W>(simd, padded, &segments, panel);
            let sums = &mut padded[..len * pitch];
            let source = SourceRows::warm(panel, 0, &starts);
            apply_taps::<S, W, W, W>(simd, taps, outputs.start, source, Rows::packed(sums, pitch));
            let mut parts = results.elements_mut::<O>().chunks_exact_mut(len * run);
            lanes_to_lines::<S, W, O>(simd, sums, std::array::from_fn(|_| parts.next().unwrap_or_default()));
            let wanted = &mut self.target.line(line)[places.start * run..places.end * run];
            wanted.copy_from_slice(&results.elements()[..wanted.len()]);
        }
        Ok(())
    }

    fn gathered(&mut self, Chunk { taps, outputs, places }: Chunk) -> Result<()> {
        assert!(const { size_of::<W>() > 2 }, "fixed point has no formula");
        let Self { simd, run, .. } = *self;
        let count = self.starts.len();
        let padding = Padding::new(&self.pass.reads(&outputs, self.span), run, &self.outside);
        let mut batch = Batch::new(taps.formula.expect("this route needs a formula"));
        let lanes = lanes::<S, W>();
        let window = window_len(batch.weights.len(), run, lanes);
        let pitch = padding.len + window + lanes;
        let results_len = outputs.len().next_multiple_of(BATCH_ROWS) * run;
        let mut buffer = Buffer::new::<W>(window * lanes + count * (pitch + results_len))?;
        let (panel, rest) = buffer.elements_mut::<W>().split_at_mut(window * lanes);
        let (results, lines) = rest.split_at_mut(count * results_len);
        let lines = &mut lines[..count * pitch];
        simd.vectorize(
            #[inline(always)]
            || {
                for (&start, line) in self.starts.iter().zip(lines.chunks_exact_mut(pitch)) {
                    padding.fill(simd, &self.elements[start..], line);
                }
            },
        );
        let first_index = taps.extent(&outputs).start;
        Gathering { lines, pitch, run, first_index, panel }.resample(simd, &mut batch, outputs, results);
        simd.vectorize(
            #[inline(always)]
            || {
                for (line, results) in results.chunks_exact(results_len).enumerate() {
                    convert_back(results, &mut self.target.line(line)[places.start * run..places.end * run]);
                }
            },
        );
        Ok(())
    }

    /// Every lane works out the same sum, so that it rounds as on the other routes.
    fn singly(&mut self, Chunk { taps, outputs, places }: Chunk) -> Result<()> {
        let Self { simd, run, .. } = *self;
        let reads = self.pass.reads(&outputs, self.span);
        let weights = W::weights(&taps.weights);
        simd.vectorize(
            #[inline(always)]
            || {
                let zero = splat(simd, W::default());
                for (line, &start) in self.starts.iter().enumerate() {
                    let results = &mut self.target.line(line)[places.start * run..places.end * run];
                    for (pixel, (row, shift)) in
                        results.chunks_exact_mut(run).zip(taps.rows_from(outputs.start))
                    {
                        for (channel, result) in pixel.iter_mut().enumerate() {
                            let value =
                                |tap: usize| match reads.position((taps.offsets[tap] + shift) as usize) {
                                    Some(position) => self.elements[start + position * run + channel].load(),
                                    None => self.outside[channel % PATTERN_LEN],
                                };
                            let mut total = zero;
                            for first in row.clone().step_by(BLOCK) {
                                let mut sum = zero;
                                for (tap, &weight) in
                                    (first..).zip(&weights[first..row.end.min(first + BLOCK)])
                                {
                                    sum = W::add_product(sum, splat(simd, value(tap)), splat(simd, weight));
                                }
                                total += sum;
                            }
                            *result = O::store(if taps.is_shift() { value(row.start) } else { total[0] });
                        }
                    }
                }
            },
        );
        Ok(())
    }
}
