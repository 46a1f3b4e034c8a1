//! Walks the runs of a load or a store.

use super::channels::pair_weight;
use super::colour::{Colour, ROW, Row, zip};
use super::kept::{Kept, find_nodata};
use super::maps::{MapRuns, stretches_from};
use crate::array::{Element, View, ViewMut};
use crate::cpu::simd::convert::Convert;
use crate::cpu::simd::lane::{Float, Lane};
use crate::cpu::simd::prefetch::prefetch_run;
use crate::plan::Pixels;
use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use std::ops::Range;

/// Loading this many elements takes about as long as main memory does to answer.
const LEAD: usize = 4096;

/// The first axis from which on all the views are contiguous.
pub fn contiguous_from(sources: &[View], target: &ViewMut) -> usize {
    let of_sources = sources.iter().map(|source| source.layout.contiguous_from());
    of_sources.fold(target.layout().contiguous_from(), usize::max)
}

/// The runs of a clean view, cut before some axis.
struct Runs<'a> {
    view: &'a View<'a>,
    starts: Vec<usize>,
    len: usize,
    /// Which later run to ask for.
    ahead: usize,
}

impl<'a> Runs<'a> {
    fn new(view: &'a View<'a>, from: usize) -> Self {
        let region = &view.layout.region;
        let len = region.size_of(from..region.len());
        Self { view, starts: view.layout.offsets(0..from), len, ahead: LEAD.div_ceil(len.max(1)) }
    }

    #[inline(always)]
    fn bytes(&self, run: usize, part: &Range<usize>) -> &'a [u8] {
        self.view.bytes_of(self.starts[run] + part.start..self.starts[run] + part.end)
    }

    #[inline(always)]
    fn read<S: Simd, W: Convert>(&self, simd: S, run: usize, part: &Range<usize>, values: &mut [W]) {
        if let Some(next) = self.starts.get(run + self.ahead) {
            prefetch_run(self.view, next + part.start, part.len());
        }
        W::read(simd, self.view.layout.element, self.bytes(run, part), values);
    }
}

/// `0..len` cut into rows short enough for [`Colour`].
fn rows(len: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(ROW).map(move |start| start..len.min(start + ROW))
}

/// How many working elements stand for `len` of the image's.
#[inline(always)]
fn working_len(pixels: &Pixels, len: usize) -> usize {
    if pixels.has_one_weight { len / 3 * 4 } else { len << usize::from(pixels.is_paired()) }
}

/// A load or a store that only changes the type. One of the two views has type `W`.
pub fn convert_plainly<S: Simd, W: Convert>(simd: S, source: &View, target: &mut ViewMut) {
    let from = contiguous_from(std::slice::from_ref(source), target);
    let element = target.layout().element;
    let runs = Runs::new(source, from);
    let mut results = target.lines::<u8>(None, from);
    for run in 0..results.count() {
        if element == W::ELEMENT {
            runs.read::<S, W>(simd, run, &(0..runs.len), cast_slice_mut(results.line(run)));
        } else {
            W::write(simd, cast_slice(runs.bytes(run, &(0..runs.len))), element, results.line(run));
        }
    }
}

/// `sources` holds the image, then its mask and its weights if it has them.
pub fn load_colour<S: Simd, W: Float + Convert>(
    simd: S,
    pixels: &Pixels,
    sources: &[View],
    target: &mut ViewMut,
) {
    let region = &sources[0].layout.region;
    let weights = sources.last().filter(|_| pixels.weights.is_some());
    let from =
        contiguous_from(sources, target).max(weights.map_or(0, |map| stretches_from(&map.layout, region)));
    let image = Runs::new(&sources[0], from);
    let mask = pixels.masked.then(|| Runs::new(&sources[1], from));
    let mut weights = weights.map(|map| MapRuns::<W>::new(map, region, from));
    let mut results = target.lines::<W>(None, from);
    simd.vectorize(
        #[inline(always)]
        || {
            let mut colour = Colour::new(pixels);
            let mut scratch = Row([W::default(); ROW]);
            let mut gaps = [0; ROW];
            for run in 0..results.count() {
                let working_rows = results.line(run).chunks_mut(working_len(pixels, ROW));
                for (row, working) in rows(image.len).zip(working_rows) {
                    let (values, pairs) = if pixels.is_paired() {
                        (&mut scratch[..row.len()], working)
                    } else {
                        (working, &mut [][..])
                    };
                    image.read(simd, run, &row, values);
                    if let Some(nodata) = pixels.nodata {
                        find_nodata(pixels, nodata, image.bytes(run, &row), values, &mut gaps);
                    }
                    let masked = mask.as_ref().map(|mask| mask.bytes(run, &row));
                    let left_out = [masked, pixels.nodata.and(Some(&gaps))];
                    let weights = weights.as_mut().map(
                        #[inline(always)]
                        |map| map.read(simd, run, &row),
                    );
                    colour.load(simd, values, image.bytes(run, &row), left_out, weights, pairs);
                }
            }
        },
    );
}

/// `sources` holds the working image, which may be in fixed point; then the input and the shares, if the
/// result needs them.
pub fn store_colour<S: Simd, W: Float + Convert>(
    simd: S,
    pixels: &Pixels,
    sources: &[View],
    target: &mut ViewMut,
) {
    let region = &target.layout().region;
    let shares = sources.get(2);
    let from =
        contiguous_from(sources, target).max(shares.map_or(0, |map| stretches_from(&map.layout, region)));
    let blurred = Runs::new(&sources[0], from);
    let image = sources.get(1).map(|image| Runs::new(image, from));
    let mut shares = shares.map(|map| MapRuns::<W>::new(map, region, from));
    let run_len = region.size_of(from..region.len());
    let mut results = target.lines::<u8>(None, from);
    simd.vectorize(
        #[inline(always)]
        || {
            let mut colour = Colour::new(pixels);
            let mut scratch = Row([W::default(); ROW]);
            let mut mixed = Row([W::default(); ROW]);
            let mut own_pairs = [[W::default(); 2]; ROW];
            let mut kept = Kept::new(pixels);
            for run in 0..results.count() {
                let result_rows = results.line(run).chunks_mut(ROW * pixels.output.size());
                for (row, result) in rows(run_len).zip(result_rows) {
                    let working =
                        blurred.bytes(run, &(working_len(pixels, row.start)..working_len(pixels, row.end)));
                    let mut values = &mut scratch[..row.len()];
                    let mut pairs: &[[W; 2]] = &[];
                    if pixels.has_one_weight {
                        pair_weight(cast_slice(working), own_pairs.as_flattened_mut());
                        pairs = &own_pairs[..row.len()];
                    } else if pixels.is_paired() {
                        pairs = cast_slice::<u8, W>(working).as_chunks().0;
                    } else if sources[0].layout.element == Element::Fixed {
                        zip(values, cast_slice(working), |_, fixed: i16| {
                            W::of((fixed.to_real() / i16::UNIT as f32).into())
                        });
                    } else {
                        values.copy_from_slice(cast_slice(working));
                    }
                    colour.divide(simd, values, pairs);
                    let Some(image) = &image else {
                        colour.finish(values);
                        W::write(simd, values, pixels.output, result);
                        continue;
                    };
                    image.read(simd, run, &row, &mut kept.inputs[..row.len()]);
                    kept.find(image.bytes(run, &row), values, pairs);
                    if let Some(map) = &mut shares {
                        kept.mix(&mut colour, values, map.read(simd, run, &row), &mut mixed);
                        values = &mut mixed[..row.len()];
                    }
                    colour.finish(values);
                    W::write(simd, kept.restored(values), pixels.output, result);
                    kept.restore_long_integers(image.bytes(run, &row), result);
                }
            }
        },
    );
}
