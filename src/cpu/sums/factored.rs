//! Wide kernels from the moments of chunks and blocks; [`Factored`] explains the method.
//!
//! Chunks are numbered so that the window of output chunk `c` holds the input chunks from `c` on.

use super::columns::strips;
use super::source::SourceRows;
use crate::array::{Buffer, Rows};
use crate::cpu::simd::lane::{Lane, Sample, Vector, lanes, load, splat, store};
use crate::cpu::simd::prefetch::prefetch_column;
use crate::cpu::simd::unroll;
use crate::error::or_unwind;
use crate::plan::{CHUNK, Factored, Weights};
use crate::real::Real;
use fearless_simd::prelude::*;
use std::marker::PhantomData;
use std::ops::Range;

/// The moments of a strip should stay in the second-level cache.
const MOMENT_BYTES: usize = 192 << 10;
/// In vectors. A narrower strip would waste cache lines, and a wider one would outgrow the nearest cache.
const STRIP: Range<usize> = 4..16;

type Eight<S, W> = [Vector<S, W>; CHUNK];

/// Fills `target` with the outputs from `first` on. Source row 0 is the start of their extent.
pub fn sum<S: Simd, W: Lane, I: Sample<W>, O: Sample<W>>(
    simd: S,
    factored: &Factored,
    first: usize,
    source: SourceRows<I>,
    mut target: Rows<O>,
) {
    // Measured outside the cell's lock, which a fork could leave held.
    let gains = W::weights(factored.gains.get().unwrap_or_else(|| {
        let measured = measure_gains::<S, W>(simd, factored);
        factored.gains.get_or_init(|| measured)
    }));
    let lanes = lanes::<S, W>();
    let column_bytes = factored.shape.window * factored.shape.terms * size_of::<Vector<S, W>>();
    let vectors = (MOMENT_BYTES / column_bytes).clamp(STRIP.start, STRIP.end);
    for columns in strips(target.width(), vectors, lanes) {
        Strip::<S, W, I>::new(simd, factored, first, source, columns).sum(gains, &mut target);
    }
}

/// For each output of a block, the largest factor that brings a flat 1 to at most 1 and keeps the largest
/// float finite. Rounding is monotonic, so no other input then leaves those ranges either.
fn measure_gains<S: Simd, W: Lane>(simd: S, factored: &Factored) -> Weights {
    let lanes = lanes::<S, W>();
    let outputs = factored.shape.block();
    let mut flat = vec![W::from_f64(1.0); lanes];
    flat[1] = W::from_real(Real::MAX);
    let starts = vec![0; outputs + 2 * factored.reach];
    let mut sums = vec![W::default(); outputs * lanes];
    let mut strip = Strip::<S, W, W>::new(simd, factored, 0, SourceRows::warm(&flat, 0, &starts), 0..lanes);
    strip.sum::<W>(&vec![W::from_f64(1.0); outputs], &mut Rows::packed(&mut sums, lanes));
    let gain = |sums: &[W]| {
        let one = W::Real::of(1.0);
        assert!(sums[1].to_real() <= Real::MAX, "the tables leave headroom");
        let mut gain = one / sums[0].to_real();
        while gain * sums[0].to_real() > one || gain * sums[1].to_real() > Real::MAX {
            gain = gain.next_down();
        }
        gain.to_f64()
    };
    Weights::one_row(sums.chunks(lanes).map(gain).collect(), factored.arithmetic)
}

/// Sets of moments that are overwritten in turn. A set has `terms` vectors for each vector of the strip.
struct Ring {
    buffer: Buffer,
    sets: usize,
    /// In elements.
    set_len: usize,
}

impl Ring {
    fn new<W: Lane>(sets: usize, set_len: usize) -> Self {
        // A power of two spares a division.
        let sets = sets.next_power_of_two();
        Self { buffer: or_unwind(Buffer::new::<W>(sets * set_len)), sets, set_len }
    }

    #[inline(always)]
    fn start(&self, number: usize) -> usize {
        (number & (self.sets - 1)) * self.set_len
    }

    #[inline(always)]
    fn set<W: Lane>(&self, number: usize) -> &[W] {
        &self.buffer.elements()[self.start(number)..][..self.set_len]
    }

    #[inline(always)]
    fn set_mut<W: Lane>(&mut self, number: usize) -> &mut [W] {
        let start = self.start(number);
        &mut self.buffer.elements_mut()[start..][..self.set_len]
    }
}

/// A few vectors of columns, on their way down the rows.
struct Strip<'a, S, W, I> {
    simd: S,
    factored: &'a Factored,
    /// The first output.
    first: usize,
    source: SourceRows<'a, I>,
    columns: Range<usize>,
    /// For each input chunk, its moments. From the time that its block is the leftmost, they include those
    /// of the rest of that block.
    chunks: Ring,
    /// For each input block, the moments of its chunks so far.
    blocks: Ring,
    /// What the whole blocks in the window add to the current output block, for each of its terms.
    middle: Ring,
    lane: PhantomData<W>,
}

impl<'a, S: Simd, W: Lane, I: Sample<W>> Strip<'a, S, W, I> {
    fn new(
        simd: S,
        factored: &'a Factored,
        first: usize,
        source: SourceRows<'a, I>,
        columns: Range<usize>,
    ) -> Self {
        let shape = factored.shape;
        let set_len = shape.terms * columns.len().next_multiple_of(lanes::<S, W>());
        Self {
            simd,
            factored,
            first,
            source,
            columns,
            chunks: Ring::new::<W>(shape.window, set_len),
            blocks: Ring::new::<W>(shape.last_block() + 1, set_len),
            middle: Ring::new::<W>(1, set_len),
            lane: PhantomData,
        }
    }

    fn sum<O: Sample<W>>(&mut self, gains: &[W], target: &mut Rows<O>) {
        let shape = self.factored.shape;
        let outputs = self.first / CHUNK..(self.first + target.count()).div_ceil(CHUNK);
        self.blocks.set_mut(outputs.start / shape.chunks).fill(W::default());
        for chunk in outputs.start..outputs.start + shape.window - 1 {
            self.reduce(chunk, true);
        }
        let mut joined = 0;
        for chunk in outputs.clone() {
            self.reduce(chunk + shape.window - 1, false);
            let block = chunk / shape.chunks;
            if chunk == outputs.start || chunk.is_multiple_of(shape.chunks) {
                self.add_up_left_end(chunk..(block + 1) * shape.chunks);
                self.middle.set_mut(0).fill(W::default());
                joined = shape.window / shape.chunks;
                self.add_to_middle(block, 1..joined);
            }
            // Partway through the block, its windows take in one more whole block.
            if (chunk + shape.window) / shape.chunks > block + joined {
                self.add_to_middle(block, joined..joined + 1);
                joined += 1;
            }
            self.write(chunk, gains, target);
        }
    }

    /// Where each vector of the strip starts. The last may overlap the one before.
    #[inline(always)]
    fn vectors(&self) -> impl Iterator<Item = usize> + use<S, W, I> {
        let last = self.columns.len() - lanes::<S, W>();
        (0..self.columns.len()).step_by(lanes::<S, W>()).map(move |x| x.min(last))
    }

    /// The rows from the one that is `skipped` rows into the window of a chunk's first output. Rows beyond the
    /// extent serve only outputs that are not wanted.
    #[inline(always)]
    fn rows<const N: usize>(&self, chunk: usize, skipped: usize) -> [&'a [I]; N] {
        let strip = self.source.column(self.columns.start, self.columns.len());
        let first = (chunk * CHUNK + skipped).wrapping_sub(self.first);
        std::array::from_fn(|row| strip.row_or_last(first.wrapping_add(row)))
    }

    /// The same rows, if they need asking for.
    #[inline(always)]
    fn cold_rows(&self, chunk: usize, skipped: usize) -> Option<[&'a [I]; CHUNK]> {
        if self.source.is_cold() { Some(self.rows(chunk, skipped)) } else { None }
    }

    /// Works out an input chunk's moments, and adds them to its block's. Once outputs are being written,
    /// that is what `looks_ahead`.
    #[inline(never)]
    fn reduce(&mut self, chunk: usize, looks_ahead: bool) {
        let shape = self.factored.shape;
        let rows = self.rows::<CHUNK>(chunk, CHUNK - 1);
        let upcoming = if looks_ahead { self.cold_rows(chunk + 2, CHUNK - 1) } else { None };
        let place = chunk % shape.chunks;
        let basis = &table::<W>(&self.factored.moments)[place * shape.terms..][..shape.terms];
        let simd = self.simd;
        let vectors = self.vectors();
        let moments = self.chunks.set_mut::<W>(chunk);
        let totals = self.blocks.set_mut::<W>(chunk / shape.chunks);
        simd.vectorize(
            #[inline(always)]
            move || {
                let lanes = lanes::<S, W>();
                let zero = splat(simd, W::default());
                let mut sums = moments.chunks_exact_mut(lanes).zip(totals.chunks_exact_mut(lanes));
                for x in vectors {
                    prefetch_column(&upcoming, x);
                    let mut pixels = [zero; CHUNK];
                    unroll!(row < CHUNK => { pixels[row] = load(simd, &rows[row][x..]); });
                    for (weights, (moment, total)) in basis.iter().zip(&mut sums) {
                        let mut sum = zero;
                        unroll!(row < CHUNK => { sum = W::add_product(sum, pixels[row], splat(simd, weights[row])); });
                        store::<S, W, W>(sum, moment);
                        store::<S, W, W>(load::<S, W, W>(simd, total) + sum, total);
                    }
                }
            },
        );
        if place + 1 == shape.chunks {
            self.blocks.set_mut(chunk / shape.chunks + 1).fill(W::default());
        }
    }

    /// Gives each of the `chunks`, which end a block, the moments of those after it too.
    #[inline(never)]
    fn add_up_left_end(&mut self, chunks: Range<usize>) {
        let simd = self.simd;
        let ring = &mut self.chunks;
        simd.vectorize(
            #[inline(always)]
            move || {
                let lanes = lanes::<S, W>();
                for chunk in (chunks.start..chunks.end - 1).rev() {
                    let sets = [chunk, chunk + 1]
                        .map(|number| ring.start(number)..ring.start(number) + ring.set_len);
                    let [own, next] =
                        ring.buffer.elements_mut::<W>().get_disjoint_mut(sets).expect("two sets");
                    for (own, next) in own.chunks_exact_mut(lanes).zip(next.chunks_exact(lanes)) {
                        store::<S, W, W>(load::<S, W, W>(simd, own) + load::<S, W, W>(simd, next), own);
                    }
                }
            },
        );
    }

    /// Adds the input blocks that lie the given `distances` after the output `block`.
    #[inline(never)]
    fn add_to_middle(&mut self, block: usize, distances: Range<usize>) {
        let terms = self.factored.shape.terms;
        let between = table::<W>(&self.factored.between);
        let simd = self.simd;
        let blocks = &self.blocks;
        let middle = self.middle.set_mut::<W>(0);
        simd.vectorize(
            #[inline(always)]
            move || {
                let lanes = lanes::<S, W>();
                let zeros = [splat(simd, W::default()); CHUNK];
                let parts = terms.div_ceil(CHUNK);
                for batch in distances.clone().step_by(CHUNK) {
                    for (vector, middle) in middle.chunks_exact_mut(terms * lanes).enumerate() {
                        for (part, middle) in middle.chunks_mut(CHUNK * lanes).enumerate() {
                            let mut totals = zeros;
                            for distance in batch..distances.end.min(batch + CHUNK) {
                                let weights = &between[((distance - 1) * parts + part) * terms..][..terms];
                                let moments = &blocks.set::<W>(block + distance)[vector * terms * lanes..];
                                let sums = add_rows::<S, W>(simd, zeros, weights, moments);
                                unroll!(term < CHUNK => { totals[term] += sums[term]; });
                            }
                            for (middle, total) in middle.chunks_exact_mut(lanes).zip(totals) {
                                store::<S, W, W>(load::<S, W, W>(simd, middle) + total, middle);
                            }
                        }
                    }
                }
            },
        );
    }

    /// Adds up and stores the wanted outputs of a chunk.
    #[inline(never)]
    fn write<O: Sample<W>>(&self, chunk: usize, gains: &[W], target: &mut Rows<O>) {
        const RAMP: usize = CHUNK - 1;
        let Factored { shape, reach, .. } = *self.factored;
        let place = chunk % shape.chunks;
        let (left_weights, rest) = table::<W>(&self.factored.direct).split_at(RAMP);
        let (shared_weights, right_weights) = rest.split_at(shape.right_taps);
        let weights = |part: usize| {
            &table::<W>(&self.factored.outputs)[(3 * place + part) * shape.terms..][..shape.terms]
        };
        let moments = [
            (weights(0), self.chunks.set::<W>(chunk)),
            (weights(1), self.blocks.set::<W>((chunk + shape.window) / shape.chunks)),
            (weights(2), self.middle.set::<W>(0)),
        ];
        let gains: &[W; CHUNK] = &gains.as_chunks().0[place];

        let simd = self.simd;
        simd.vectorize(
            #[inline(always)]
            move || {
                let lanes = lanes::<S, W>();
                let left_weights = &left_weights[..RAMP];
                let right_weights = &right_weights[..RAMP];
                let left = self.rows::<RAMP>(chunk, 0);
                let shared = self.rows::<RAMP>(chunk, 2 * reach + 1 - shape.right_taps);
                let right = self.rows::<RAMP>(chunk, 2 * reach + 1);
                let next_left = self.cold_rows(chunk + 1, 0);
                let next_right = self.cold_rows(chunk + 1, 2 * reach);
                let first = (chunk * CHUNK).wrapping_sub(self.first);
                let mut target = target.columns(self.columns.start, self.columns.len());
                for (vector, x) in self.vectors().enumerate() {
                    let mut sums = [splat(simd, W::default()); CHUNK];
                    prefetch_column(&next_right, x);
                    // Each output skips the rows beyond its own window, since zero times NaN is NaN.
                    unroll!(row < RAMP => {
                        let pixels = load(simd, &left[row][x..]);
                        unroll!(output < row + 1 => {
                            sums[output] = W::add_product(sums[output], pixels, splat(simd, left_weights[row][output]));
                        });
                    });
                    unroll!(row < RAMP => {
                        let pixels = load(simd, &right[row][x..]);
                        unroll!(later < RAMP - row => {
                            let output = (row + 1 + later) % CHUNK;
                            sums[output] = W::add_product(sums[output], pixels, splat(simd, right_weights[row][output]));
                        });
                    });
                    for (row, weights) in shared.iter().zip(shared_weights) {
                        sums = add_row::<S, W>(sums, weights, load(simd, &row[x..]));
                    }
                    prefetch_column(&next_left, x);
                    for (weights, set) in moments {
                        sums = add_rows::<S, W>(simd, sums, weights, &set[vector * shape.terms * lanes..]);
                    }
                    unroll!(output < CHUNK => {
                        let row = first.wrapping_add(output);
                        if row < target.count() {
                            let results = &mut target.row(row)[x..];
                            store::<S, W, O>(sums[output] * gains[output], results);
                        }
                    });
                }
            },
        );
    }
}

#[inline(always)]
fn table<W: Lane>(weights: &Weights) -> &[[W; CHUNK]] {
    W::weights(weights).as_chunks().0
}

#[inline(always)]
fn add_row<S: Simd, W: Lane>(
    mut sums: Eight<S, W>,
    weights: &[W; CHUNK],
    values: Vector<S, W>,
) -> Eight<S, W> {
    unroll!(output < CHUNK => {
        sums[output] = W::add_product(sums[output], values, splat(values.token(), weights[output]));
    });
    sums
}

/// Adds a vector of `values` for each row of `weights`.
#[inline(always)]
fn add_rows<S: Simd, W: Lane>(
    simd: S,
    mut sums: Eight<S, W>,
    weights: &[[W; CHUNK]],
    values: &[W],
) -> Eight<S, W> {
    for (weights, values) in weights.iter().zip(values.chunks_exact(lanes::<S, W>())) {
        sums = add_row::<S, W>(sums, weights, load(simd, values));
    }
    sums
}
