//! Two convolutions in one walk: a few rows are summed down the columns, straight into padded lines, and
//! then along themselves. Nothing in between leaves the nearest caches.

use super::padded::Padding;
use super::ring::Ring;
use super::route::even_parts;
use super::shifted::{Padded, Results, sum_padded};
use crate::array::{Buffer, Lines, Rows, Span, View, ViewMut};
use crate::cpu::simd::lane::{Lane, Sample, Vector, lanes};
use crate::cpu::simd::prefetch::{CACHED_BYTES, Upcoming};
use crate::cpu::simd::stream::Stream;
use crate::cpu::sums::{SourceRows, apply_taps, sum_pairs_down, sweep_rows};
use crate::error::Result;
use crate::plan::{AxisPass, Taps};
use fearless_simd::Simd;
use std::ops::Range;

/// Short lines are made until they take about this much: half of a small first-level cache.
const LINES_BYTES: usize = 18 << 10;
/// In vectors. Memory streams badly in narrower strips, and a ring of wider ones outgrows the second-level cache.
const STRIP: usize = 96;
/// A strip is at least this many times as wide as the halo that it computes twice.
const HALOS: usize = 12;

/// Into how many strips the outputs of `across` are cut, each pixel having `pixel_bytes`.
pub fn strips(across: &AxisPass, outputs: usize, pixel_bytes: usize, vector_bytes: usize) -> usize {
    let cached = STRIP * vector_bytes / pixel_bytes;
    (outputs / cached.max(HALOS * across.taps.width())).max(1)
}

#[derive(Clone, Copy)]
pub struct Passes<'a> {
    /// It does not wrap round the rows that it makes.
    pub down: &'a AxisPass,
    /// It runs along the next axis, from which on both views are contiguous, and keeps to its span.
    pub across: &'a AxisPass,
    /// Source rows are first copied into a ring, which has room for a constant border and spreads them over
    /// the cache's sets.
    pub packs: bool,
    /// The results go past the caches.
    pub streams: bool,
}

pub fn apply<S: Simd, W: Lane>(simd: S, passes: Passes, source: &View, target: &mut ViewMut) -> Result<()> {
    let run = match source.layout.element {
        from if from == W::ELEMENT => reading::<S, W, W>,
        from if from == W::FUSED[0] => reading::<S, W, W::Byte>,
        _ => reading::<S, W, W::Word>,
    };
    run(simd, passes, source, target)
}

fn reading<S: Simd, W: Lane, I: Sample<W>>(
    simd: S,
    passes: Passes,
    source: &View,
    target: &mut ViewMut,
) -> Result<()> {
    let run = match target.layout().element {
        to if to == W::ELEMENT => convolve::<S, W, I, W>,
        to if to == W::FUSED[0] => convolve::<S, W, I, W::Byte>,
        _ => convolve::<S, W, I, W::Word>,
    };
    run(simd, passes, source, target)
}

fn convolve<S: Simd, W: Lane, I: Sample<W>, O: Sample<W>>(
    simd: S,
    Passes { down, across, packs, streams }: Passes,
    source: &View,
    target: &mut ViewMut,
) -> Result<()> {
    let region = &target.layout().region;
    let rows = region[down.axis].range();
    let columns = region[across.axis].range();
    let run = region.inner(across.axis);
    let mut results: Lines<O> = target.lines(Some(across.axis), across.axis + 1);

    let layout = &source.layout;
    let elements = source.elements::<I>();
    let stride = layout.stride(down.axis);
    let reads = down.reads(&rows, layout.region[down.axis]);
    let row_start = |position: usize| (position as isize * stride) as usize;
    let starts = reads.map(|position| row_start(position.unwrap_or(0)));
    let cold_stride = if size_of_val(elements) > CACHED_BYTES { stride } else { 0 };
    let source_rows = SourceRows::warm(elements, 0, &starts).cold(cold_stride, 1);
    let pictures = layout.offsets(0..down.axis);

    let lanes = lanes::<S, W>();
    let sweep = sweep_rows(size_of::<Vector<S, W>>());
    let outside = across.outside.map(W::from_f64);
    // If both kernels are symmetric, the first leaves the halves that the second reads.
    let to_halves = down.taps.weights.pairs.is_some() && across.taps.weights.pairs.is_some();
    let beside = if to_halves { outside.map(W::half) } else { outside };
    // SAFETY: each part of each line is written once, and the stream ends with this function.
    let stream = if streams { unsafe { Stream::open() } } else { None };
    let strips = strips(across, columns.len(), run * size_of::<W>(), size_of::<Vector<S, W>>());
    for strip in even_parts(columns.clone(), strips, lanes) {
        let held: Span = across.source_of(&strip);
        let padding = Padding::new(&across.reads(&strip, held), run, &beside);
        // The sums down the columns are stored as whole, aligned vectors.
        let skipped = padding.lead.next_multiple_of(lanes) - padding.lead;
        let pitch = (skipped + padding.len).next_multiple_of(lanes);
        let batch = (LINES_BYTES / size_of::<W>() / pitch / sweep).max(1) * sweep;
        let mut buffer = Buffer::new::<W>(skipped + (batch + sweep).min(rows.len()) * pitch)?;
        let lines = &mut buffer.elements_mut::<W>()[skipped..];
        let inside = padding.lead..padding.lead + held.len * run;
        let part = (strip.start - columns.start) * run..(strip.end - columns.start) * run;
        let mut room = streams.then(|| Buffer::new::<O>(part.len())).transpose()?;
        let mut ring =
            packs.then(|| Ring::new::<W>(down, reads.count(), batch + sweep, inside.len())).transpose()?;
        for (picture, start) in pictures.iter().enumerate() {
            let base = start + layout.region[across.axis].position(held.start) * run;
            let source_rows = source_rows.moved(elements, base);
            for batch in batches(rows.len(), batch, sweep) {
                let lines = &mut lines[..batch.len() * pitch];
                let sums = Rows::within(lines, pitch, inside.clone());
                let halo = down.taps.width() - 1;
                let upcoming = source_rows.after(batch.end + halo - 1);
                if let Some(ring) = &mut ring {
                    let arriving = if batch.start == 0 { 0 } else { batch.start + halo }..batch.end + halo;
                    ring.take_in(simd, source_rows, &reads, arriving, &outside);
                    let rows = ring.rows(batch.start..batch.end + halo);
                    sum_down::<S, W, W, true>(simd, &down.taps, rows, upcoming, sums, to_halves);
                } else {
                    let rows = source_rows.skipping(batch.start);
                    sum_down::<S, W, I, false>(simd, &down.taps, rows, upcoming, sums, to_halves);
                }
                lines.chunks_exact_mut(pitch).for_each(|line| padding.extend(line));
                let first_line = picture * rows.len() + batch.start;
                let stream = stream.as_ref().zip(room.as_mut().map(Buffer::elements_mut));
                sum_padded::<S, W, O>(
                    simd,
                    &across.taps,
                    Padded { lines, pitch, run, are_halved: to_halves },
                    Results { target: &mut results, first_line, part: part.clone(), stream },
                );
            }
        }
    }
    Ok(())
}

/// If the kernel has pairs, a ring holds halves.
fn sum_down<S: Simd, W: Lane, I: Sample<W>, const FROM_RING: bool>(
    simd: S,
    taps: &Taps,
    rows: SourceRows<I>,
    upcoming: Upcoming,
    sums: Rows<W>,
    to_halves: bool,
) {
    match taps.weights.pairs.as_deref().map(W::weights) {
        Some(pairs) => sum_pairs_down::<S, W, I, W, FROM_RING>(simd, pairs, rows, upcoming, sums, to_halves),
        None => apply_taps::<S, W, I, W>(simd, taps, 0, rows, sums),
    }
}

/// Cuts `0..count` into parts of `len`. Less than a sweep at the end joins the part before.
fn batches(count: usize, len: usize, sweep: usize) -> impl Iterator<Item = Range<usize>> {
    let parts = (count.saturating_sub(sweep) / len) + 1;
    (0..parts).map(move |part| part * len..if part + 1 == parts { count } else { (part + 1) * len })
}
