//! A column of the picture, one vector wide, and the windows around it.

use crate::array::Lines;
use crate::cpu::plane::pictures::Pictures;
use crate::cpu::simd::lane::{Lane, Vector, lanes, load, load_at, splat, store, store_some, stretch};
use crate::cpu::simd::prefetch::prefetch;
use crate::cpu::simd::unroll;
use fearless_simd::prelude::*;
use std::ops::Range;

/// Rows that are worked on together. Groups start at multiples of this in the whole image, so tiling does not
/// change the order of a sum.
pub const GROUP: usize = 4;

pub type Group<S, W> = [Vector<S, W>; GROUP];

#[inline(always)]
pub fn load_group<S: Simd, W: Lane>(simd: S, values: &[W], first_row: usize) -> Group<S, W> {
    let lanes = lanes::<S, W>();
    let mut group = [splat(simd, W::default()); GROUP];
    let values = stretch(values, first_row * lanes, GROUP * lanes);
    unroll!(row < GROUP => { group[row] = load::<S, W, W>(simd, &values[row * lanes..]); });
    group
}

#[inline(always)]
fn store_group<S: Simd, W: Lane>(group: Group<S, W>, values: &mut [W]) {
    let lanes = lanes::<S, W>();
    let values = &mut values[..GROUP * lanes];
    unroll!(row < GROUP => { store::<S, W, W>(group[row], &mut values[row * lanes..]); });
}

#[inline(always)]
pub fn add_products<S: Simd, W: Lane>(mut sums: Group<S, W>, values: Group<S, W>, weight: W) -> Group<S, W> {
    let weight = splat(sums[0].token(), weight);
    unroll!(row < GROUP => { sums[row] = W::add_product(sums[row], values[row], weight); });
    sums
}

#[inline(always)]
pub fn divided<S: Simd, W: Lane>(mut sums: Group<S, W>, areas: Group<S, W>) -> Group<S, W> {
    unroll!(row < GROUP => { sums[row] = W::divide::<S>(sums[row], areas[row]); });
    sums
}

/// Output row `y` of a strip lies in its source row `y + reach`. Both count from the start of a group.
pub struct Strip<'a, W> {
    /// From the first row that exists, and `reach` pixels left of the strip.
    elements: &'a [W],
    pitch: usize,
    /// The source rows that exist. The others fill up groups, and are out of reach of the wanted outputs.
    rows: Range<usize>,
    channels: usize,
    pub reach: usize,
    picture: usize,
    /// The elements of the output rows that it covers.
    part: Range<usize>,
}

/// How many groups the outputs span.
pub fn group_count<W>(pictures: &Pictures<W>) -> usize {
    pictures.rows.end.div_ceil(GROUP) - pictures.rows.start / GROUP
}

/// How many more groups the source rows span.
pub fn halo_groups(reach: usize) -> usize {
    (2 * reach).div_ceil(GROUP)
}

impl<'a, W: Lane> Strip<'a, W> {
    /// The strip of each picture that covers the elements `part` of its rows.
    pub fn all(pictures: &Pictures<'a, W>, reach: usize, part: Range<usize>) -> impl Iterator<Item = Self> {
        let pitch = pictures.source_pitch;
        let channels = pictures.channels;
        let skipped = pictures.rows.start % GROUP;
        pictures.starts.iter().enumerate().map(move |(picture, &from)| Self {
            elements: &pictures.elements[from + part.start - reach * (pitch + channels)..],
            pitch,
            rows: skipped..skipped + pictures.rows.len() + 2 * reach,
            channels,
            reach,
            picture,
            part: part.clone(),
        })
    }

    /// One group of outputs, whose source rows are all `row`.
    pub fn repeating(row: &'a [W], reach: usize) -> Self {
        Self {
            elements: row,
            pitch: 0,
            rows: 0..GROUP + 2 * reach,
            channels: 1,
            reach,
            picture: 0,
            part: 0..0,
        }
    }

    /// How far the wanted outputs lie above or below a group of source rows.
    #[inline(always)]
    pub fn heights(&self, group: usize) -> Range<usize> {
        let top = group * GROUP;
        let bottom = group * GROUP + GROUP - 1;
        let first_output = self.rows.start + self.reach;
        let last_output = self.rows.end - 1 - self.reach;
        let nearest = first_output.saturating_sub(bottom).max(top.saturating_sub(last_output));
        let farthest = bottom.saturating_sub(first_output).max(last_output.saturating_sub(top));
        nearest..farthest + 1
    }

    /// Puts the `count` narrowest windows of a group of source rows in `table`, `line` vectors apart, each
    /// times `scale`.
    #[inline(never)]
    pub fn grow<S: Simd>(&self, simd: S, group: usize, count: usize, scale: W, table: &mut [W], line: usize) {
        let channels = self.channels;
        let middle = self.reach * self.channels;
        let rows: [&[W]; GROUP] = std::array::from_fn(|index| {
            let row = (group * GROUP + index).clamp(self.rows.start, self.rows.end - 1) - self.rows.start;
            &self.elements[row * self.pitch..]
        });
        simd.vectorize(
            #[inline(always)]
            move || {
                let zero = splat(simd, W::default());
                let scale = splat(simd, scale);
                let mut rows = rows;
                let lanes = lanes::<S, W>();
                let mut windows = [zero; GROUP];
                unroll!(row < GROUP => {
                    rows[row] = &rows[row][..2 * middle + lanes];
                    // What the next strip will be the first to read.
                    prefetch(rows[row].as_ptr_range().end.wrapping_add(lanes), 1);
                    windows[row] = W::add_product(zero, load::<S, W, W>(simd, &rows[row][middle..]), scale);
                });
                store_group::<S, W>(windows, table);
                let mut left = middle;
                let mut right = middle;
                let last = rows[0].len() - lanes;
                for line in table[GROUP * lanes..][..(count - 1) * line * lanes].chunks_mut(line * lanes) {
                    // Clamping changes nothing, but spares the loop its bounds checks.
                    left = left.wrapping_sub(channels).min(last);
                    right = (right + channels).min(last);
                    unroll!(row < GROUP => {
                        let left_end = load_at(simd, rows[row], left);
                        let right_end = load_at(simd, rows[row], right);
                        let left_share = W::add_product(zero, left_end, scale);
                        windows[row] += W::add_product(left_share, right_end, scale);
                    });
                    let end = line.len() - GROUP * lanes;
                    store_group::<S, W>(windows, &mut line[end..]);
                }
            },
        );
    }

    /// Stores the wanted rows of a group of outputs.
    #[inline(always)]
    pub fn write<S: Simd>(&self, group: usize, means: Group<S, W>, target: &mut Lines<W>) {
        unroll!(row < GROUP => {
            let y = (group * GROUP + row).wrapping_sub(self.rows.start);
            if y < self.rows.len() - 2 * self.reach {
                store_some::<S, W, W>(means[row], &mut target.run(self.picture, y)[self.part.clone()]);
            }
        });
    }
}
