//! Resamples rows with a few taps each. Finding the rows anew for each group of vectors, and waiting for memory,
//! would take longer than the products.

use super::source::SourceRows;
use crate::array::Rows;
use crate::cpu::simd::lane::{Lane, Sample, lanes, load, splat, store, stretch, vector_starts};
use crate::cpu::simd::prefetch::prefetch;
use crate::cpu::simd::unroll;
use crate::plan::{Form, Taps};
use fearless_simd::Simd;

/// Those of a bicubic read, and of a B-spline.
const MOST_TAPS: usize = 4;
/// So many vectors of floats make one of bytes.
const VECTORS: usize = 4;

/// Whether [`sum_short_rows`] can make rows of `width` elements.
pub fn has_short_rows(taps: &Taps, width: usize, lanes: usize) -> bool {
    taps.form == Form::Resample && taps.longest_row() <= MOST_TAPS && width >= VECTORS * lanes
}

/// As [`super::apply_taps`].
#[inline(never)]
pub fn sum_short_rows<S: Simd, W: Lane, I: Sample<W>, O: Sample<W>>(
    simd: S,
    taps: &Taps,
    first: usize,
    source: SourceRows<I>,
    mut target: Rows<O>,
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let column = source.column(0, target.width());
            let mut rows = taps.rows_from(first);
            let mut next = rows.next().expect("rows repeat");
            for (output, following) in (0..target.count()).zip(rows) {
                let (own, shift) = std::mem::replace(&mut next, following);
                let offsets = &taps.offsets[own.clone()];
                let mut row = ShortRow {
                    weights: &W::weights(&taps.weights)[own],
                    sources: [&[][..]; MOST_TAPS],
                    next_sources: None,
                    next_target: target.row((output + 1).min(target.count() - 1)).as_ptr(),
                };
                for (source, offset) in row.sources.iter_mut().zip(offsets) {
                    *source = column.row((offset + shift) as usize);
                }
                if source.is_cold() && taps.step > taps.rows {
                    let first_read =
                        taps.offsets.get(next.0.start).map_or(0, |offset| offset + next.1) as usize;
                    row.next_sources =
                        Some(std::array::from_fn(|tap| column.row_or_last(first_read + tap).as_ptr()));
                }
                let results = target.row(output);
                match offsets.len() {
                    0 => results.fill(O::store(W::default())),
                    1 => row.sum::<S, 1>(simd, results),
                    2 => row.sum::<S, 2>(simd, results),
                    3 => row.sum::<S, 3>(simd, results),
                    _ => row.sum::<S, MOST_TAPS>(simd, results),
                }
            }
        },
    );
}

struct ShortRow<'a, W, I, O> {
    weights: &'a [W],
    sources: [&'a [I]; MOST_TAPS],
    /// What the next output reads, unless that is in the cache, and where it goes.
    next_sources: Option<[*const I; MOST_TAPS]>,
    next_target: *const O,
}

impl<W: Lane, I: Sample<W>, O: Sample<W>> ShortRow<'_, W, I, O> {
    #[inline(always)]
    fn sum<S: Simd, const TAPS: usize>(&self, simd: S, results: &mut [O]) {
        let lanes = lanes::<S, W>();
        let group = VECTORS * lanes;
        let width = results.len();
        let zero = splat(simd, W::default());
        let mut weights = [zero; TAPS];
        unroll!(tap < TAPS => { weights[tap] = splat(simd, self.weights[tap]); });
        for x in vector_starts(0, width, group) {
            prefetch(self.next_target.wrapping_add(x), group);
            if let Some(next_sources) = self.next_sources {
                unroll!(tap < TAPS => { prefetch(next_sources[tap % MOST_TAPS].wrapping_add(x), group); });
            }
            let mut sums = [zero; VECTORS];
            unroll!(tap < TAPS => {
                let values = stretch(&self.sources[tap % MOST_TAPS][..width], x, group);
                unroll!(index < VECTORS => {
                    sums[index] = W::add_product(sums[index], load(simd, &values[index * lanes..]), weights[tap]);
                });
            });
            let results = &mut results[x..][..group];
            unroll!(index < VECTORS => { store::<S, W, O>(sums[index], &mut results[index * lanes..]); });
        }
    }
}
