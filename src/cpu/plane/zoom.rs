//! Within a cell, a read is a change of scale: a shuffle along each row, then a mix of two rows.

use super::pictures::Pictures;
use crate::array::{Buffer, Element, Lines};
use crate::cpu::simd::lane::{
    Lane, MOST_LANES, Picks, Vector, lanes, load, load_at, picks, splat, store, store_some,
};
use crate::cpu::simd::unroll;
use crate::cpu::sums::SourceRows;
use crate::error::Result;
use crate::plan::{CELL, Gather, Zoom};
use crate::real::Real;
use fearless_simd::prelude::*;
use std::ops::Range;

/// Strips that go down a cell together.
const ABREAST: usize = 3;

const fn headroom<W: Lane>() -> f64 {
    if matches!(W::ELEMENT, Element::Fixed) { 1.0 } else { Gather::HEADROOM }
}

/// Elements of the output rows that one vector covers.
struct Strip<W: Lane> {
    elements: Range<usize>,
    /// For each lane, the way to the centre along x.
    to_centre: [W::Real; MOST_LANES],
}

/// The strips of the pixels `columns`.
fn strips<S: Simd, W: Lane>(zoom: &Zoom, pictures: &Pictures<W>, columns: Range<usize>) -> Vec<Strip<W>> {
    let lanes = lanes::<S, W>();
    let channels = pictures.channels;
    let first_column = pictures.columns.start;
    let elements = (columns.start - first_column) * channels..(columns.end - first_column) * channels;
    // Shrunk pixels must still lie within one vector, even when rounding swaps two of them. If two do not
    // fit, each pixel is a run of its own.
    let run = channels * if 2 * channels <= lanes { columns.len() } else { 1 };
    let parts = elements.step_by(run).flat_map(|start| {
        (0..run).step_by(lanes).map(move |skipped| start + skipped..start + run.min(skipped + lanes))
    });
    let strip = |elements: Range<usize>| {
        let x = |lane: usize| first_column + (elements.start + lane).min(elements.end - 1) / channels;
        Strip { to_centre: std::array::from_fn(|lane| Real::of(zoom.centre[1] - x(lane) as f64)), elements }
    };
    parts.map(strip).collect()
}

/// One read along a strip.
#[derive(Clone, Copy)]
struct Across<S: Simd, W: Lane> {
    /// Elements from the start of the row to the vector that holds the left neighbours.
    start: usize,
    picks: Picks<S, W>,
    weights: [Vector<S, W>; 2],
}

impl<S: Simd, W: Lane> Across<S, W> {
    #[inline(always)]
    fn new(simd: S, strip: &Strip<W>, along: W::Real, channels: usize) -> Self {
        let mut places = [0; MOST_LANES];
        let mut least = i32::MAX;
        let mut weights = [splat(simd, W::default()); 2];
        let first = (strip.to_centre[0] * along).floor();
        for (lane, place) in places[..lanes::<S, W>()].iter_mut().enumerate() {
            let offset = strip.to_centre[lane] * along;
            [weights[0][lane], weights[1][lane]] = W::split(headroom::<W>(), offset - offset.floor());
            *place = (offset.floor() - first).to_whole() * channels as i32 + lane as i32;
            least = least.min(*place);
        }
        places.iter_mut().for_each(|place| *place -= least);
        let shift = first.to_whole() as isize * channels as isize + least as isize;
        Self {
            start: strip.elements.start.wrapping_add_signed(shift),
            picks: picks::<S, W>(simd, &places),
            weights,
        }
    }

    /// The left and the right neighbours of the row lie `at` an element of `lefts` and of `rights`.
    #[inline(always)]
    fn read(&self, simd: S, [lefts, rights]: [&[W]; 2], at: usize) -> Vector<S, W> {
        let zero = splat(simd, W::default());
        let left = W::add_product(zero, load_at(simd, lefts, at).swizzle_dyn(self.picks), self.weights[0]);
        let right = load_at(simd, rights, at).swizzle_dyn(self.picks);
        let both = W::add_product(left, right, self.weights[1]);
        // A neighbour of no weight must not pass on its NaN.
        if W::ELEMENT == Element::Fixed { both } else { self.weights[1].simd_gt(zero).select(both, left) }
    }
}

/// One read down a cell: for each output row, its two source rows and their weights.
struct Down<W> {
    rows: [[i32; CELL]; 2],
    weights: [[W; CELL]; 2],
}

impl<W: Lane> Down<W> {
    #[inline(always)]
    fn locate(&mut self, to_centre: &[W::Real; CELL], along: W::Real, share: f64) {
        for (row, &way) in to_centre.iter().enumerate() {
            let whole = (way * along).floor();
            let lower = way * along - whole;
            self.rows[0][row] = whole.to_whole() + row as i32;
            self.rows[1][row] = self.rows[0][row] + i32::from(lower > Real::of(0.0));
            [self.weights[0][row], self.weights[1][row]] = W::split(share, lower);
        }
    }

    /// The first and the last source row that the first `count` rows read. Rounding may swap two.
    #[inline(always)]
    fn extent(&self, count: usize) -> [i32; 2] {
        let mut extent = [i32::MAX, i32::MIN];
        for row in 0..CELL {
            extent[0] = extent[0].min(if row < count { self.rows[0][row] } else { i32::MAX });
            extent[1] = extent[1].max(if row < count { self.rows[1][row] } else { i32::MIN });
        }
        extent
    }
}

/// Some rows of one cell.
struct Block<'a, W: Lane> {
    /// From the first pixel of the first row.
    source: SourceRows<'a, W>,
    pitch: usize,
    channels: usize,
    rows: usize,
    /// For each row, the way to the centre along y.
    to_centre: &'a [W::Real; CELL],
    reads: usize,
    pull: f64,
}

impl<W: Lane> Block<'_, W> {
    /// Fills `means` with the `N` strips' vectors of each row.
    #[inline(never)]
    fn means<S: Simd, const N: usize>(&self, simd: S, strips: &[Strip<W>], means: &mut [W], sums: &mut [W]) {
        simd.vectorize(
            #[inline(always)]
            || {
                let lanes = lanes::<S, W>();
                let batch = self.reads.min(Zoom::BATCH);
                let means = &mut means[..self.rows * N * lanes];
                let sums = &mut sums[..self.rows * N * lanes];
                let weight = splat(simd, W::weight(batch as f64 / self.reads as f64));
                means.fill(W::default());
                for first in (0..self.reads).step_by(batch) {
                    for read in first..self.reads.min(first + batch) {
                        let along = Real::of((read as f64 + 0.5) * self.pull / self.reads as f64);
                        self.add::<S, N>(simd, strips, along, 1.0 / batch as f64, sums);
                    }
                    drain_batch::<S, W>(simd, sums, weight, means);
                }
                remove_headroom(means);
            },
        );
    }

    /// Adds `share` of the read that lies `along` the way to the centre.
    #[inline(always)]
    fn add<S: Simd, const N: usize>(
        &self,
        simd: S,
        strips: &[Strip<W>],
        along: W::Real,
        share: f64,
        sums: &mut [W],
    ) {
        let channels = self.channels;
        let pitch = self.pitch;
        let lanes = lanes::<S, W>();
        let mut down = Down { rows: [[0; CELL]; 2], weights: [[W::default(); CELL]; 2] };
        down.locate(self.to_centre, along, share);
        let mut across = [Across::new(simd, &strips[0], along, channels); N];
        unroll!(index < N - 1 => {
            across[index + 1] = Across::new(simd, &strips[index + 1], along, channels);
        });
        // Slices of one length need only one bounds check between them.
        let [top, bottom] = down.extent(self.rows);
        let len = (bottom - top) as usize * pitch + lanes;
        let mut neighbours = [[&[][..]; 2]; N];
        unroll!(index < N => {
            let first = (top as usize).wrapping_mul(pitch).wrapping_add(across[index].start);
            neighbours[index] = [self.source.at(first, 0, len), self.source.at(first, channels, len)];
        });
        let start_of = |row: i32| (row - top) as u32 as usize * pitch;
        // A row's lower source row is usually the next one's upper.
        let mut held = [splat(simd, W::default()); N];
        let mut held_row = i32::MIN;
        for (row, sums) in (0..CELL).zip(sums.chunks_exact_mut(N * lanes)) {
            if std::mem::replace(&mut held_row, down.rows[1][row]) != down.rows[0][row] {
                let at = start_of(down.rows[0][row]);
                unroll!(index < N => { held[index] = across[index].read(simd, neighbours[index], at); });
            }
            let upper_weight = splat(simd, down.weights[0][row]);
            let lower_weight = splat(simd, down.weights[1][row]);
            let at = start_of(held_row);
            unroll!(index < N => {
                let sum = load::<S, W, W>(simd, &sums[index * lanes..]);
                let sum = W::add_product(sum, held[index], upper_weight);
                held[index] = across[index].read(simd, neighbours[index], at);
                store::<S, W, W>(W::add_product(sum, held[index], lower_weight), &mut sums[index * lanes..]);
            });
        }
    }
}

/// Adds `weight` of each sum to its mean, and clears the sum for the next batch.
#[inline(always)]
fn drain_batch<S: Simd, W: Lane>(simd: S, sums: &mut [W], weight: Vector<S, W>, means: &mut [W]) {
    let lanes = lanes::<S, W>();
    let zero = splat(simd, W::default());
    for (mean, sum) in means.chunks_exact_mut(lanes).zip(sums.chunks_exact_mut(lanes)) {
        let total = W::add_product(load::<S, W, W>(simd, mean), load::<S, W, W>(simd, sum), weight);
        store::<S, W, W>(total, mean);
        store::<S, W, W>(zero, sum);
    }
}

#[inline(always)]
fn remove_headroom<W: Lane>(means: &mut [W]) {
    if headroom::<W>() < 1.0 {
        let headroom = Real::of(headroom::<W>());
        means.iter_mut().for_each(|mean| *mean = W::from_real(mean.to_real().finite_quotient(headroom)));
    }
}

/// Stores what [`Block::means`] made for `strips` in some `rows` of a picture.
#[inline(always)]
fn write_means<S: Simd, W: Lane>(
    simd: S,
    strips: &[Strip<W>],
    means: &[W],
    picture: usize,
    rows: Range<usize>,
    target: &mut Lines<W>,
) {
    let lanes = lanes::<S, W>();
    for (row, means) in rows.zip(means.chunks(strips.len() * lanes)) {
        let results = target.run(picture, row);
        for (strip, mean) in strips.iter().zip(means.chunks(lanes)) {
            store_some::<S, W, W>(load(simd, mean), &mut results[strip.elements.clone()]);
        }
    }
}

pub fn apply<S: Simd, W: Lane>(
    simd: S,
    zoom: &Zoom,
    pictures: &Pictures<W>,
    target: &mut Lines<W>,
) -> Result<()> {
    let lanes = lanes::<S, W>();
    let pitch = pictures.source_pitch;
    let channels = pictures.channels;
    let mut buffer = Buffer::new::<W>(2 * CELL * ABREAST * lanes)?;
    let (means, sums) = buffer.elements_mut::<W>().split_at_mut(CELL * ABREAST * lanes);
    sums.fill(W::default());
    let columns = zoom.cells(1, pictures.columns.clone()).into_iter();
    let columns: Vec<_> = columns.map(|(columns, x)| (strips::<S, W>(zoom, pictures, columns), x)).collect();
    for (rows, y) in zoom.cells(0, pictures.rows.clone()) {
        let to_centre = &std::array::from_fn(|row| Real::of(zoom.centre[0] - (rows.start + row) as f64));
        let skipped = rows.start - pictures.rows.start;
        for (picture, &from) in pictures.starts.iter().enumerate() {
            let source = SourceRows::warm(pictures.elements, from + skipped * pitch, &[]);
            for (strips, x) in &columns {
                let block = Block {
                    source,
                    pitch,
                    channels,
                    rows: rows.len(),
                    to_centre,
                    reads: zoom.reads([y, *x]),
                    pull: zoom.pull,
                };
                for strips in strips.chunks(ABREAST) {
                    match strips.len() {
                        1 => block.means::<S, 1>(simd, strips, means, sums),
                        2 => block.means::<S, 2>(simd, strips, means, sums),
                        _ => block.means::<S, ABREAST>(simd, strips, means, sums),
                    }
                    simd.vectorize(
                        #[inline(always)]
                        || write_means(simd, strips, means, picture, skipped..skipped + rows.len(), target),
                    );
                }
            }
        }
    }
    Ok(())
}
