//! The mean over a disc whose radius may change from pixel to pixel; [`Disc`] explains the method.

use super::lane::{Float, lanes, load, splat, store};
use super::plane::{Pictures, Row};
use super::sum::unroll;
use crate::array::{Buffer, View, ViewMut};
use crate::error::Result;
use crate::plan::{Disc, PlanePass, Real};
use fearless_simd::prelude::*;

/// Vectors that share one list of taps.
const GROUP: usize = 4;
/// Pixels of a row whose pairs and columns are held at a time. Tiles start on multiples of 64 pixels, so the
/// groups, and with them the order of each sum, do not depend on the tiling.
const STRETCH: usize = 256;

/// The taps for radii between two bounds. Each tap reads two places in the table, left and right of the
/// pixel.
#[derive(Default)]
struct Outline<W> {
    /// The bounds in quarters of a pixel, so that neighbouring groups can share a list.
    quarters: Option<[usize; 2]>,
    columns: Vec<[usize; 2]>,
    /// How many pixels the columns hold.
    area: W,
    /// Each with `0.5 - distance`, and how many pixels it stands for.
    rim: Vec<([usize; 2], W, W)>,
}

/// Row `2 * h` holds the pairs at height `h` and row `2 * h + 1` the columns; a row of zeros comes last.
struct Table {
    pitch: usize,
    reach: usize,
    channels: usize,
}

impl<W: Float> Outline<W> {
    fn fit(&mut self, quarters: [usize; 2], table: &Table) {
        if self.quarters.replace(quarters) == Some(quarters) {
            return;
        }
        let (inner, outer) = (quarters[0] as f64 / 4.0 - 0.5, quarters[1] as f64 / 4.0 + 0.5);
        // How many of the offsets 0, 1, 2... at a height lie within a radius.
        let count = |radius: f64, height: usize| {
            let height = height as f64;
            if radius < height {
                0
            } else {
                ((radius * radius - height * height).sqrt() as usize).min(table.reach) + 1
            }
        };
        let places = |row: usize, dx: usize| {
            let centre = row * table.pitch + table.reach * table.channels;
            [
                centre + dx * table.channels,
                if dx == 0 { 2 * (table.reach + 1) * table.pitch } else { centre - dx * table.channels },
            ]
        };
        let (sides, mut area) = (|offset: usize| if offset == 0 { 1 } else { 2 }, 0);
        self.columns.clear();
        self.rim.clear();
        for height in 0..=table.reach {
            for dx in count(inner, height + 1)..count(inner, height) {
                self.columns.push(places(2 * height + 1, dx));
                area += sides(dx) * (2 * height + 1);
            }
            for dx in count(inner, height)..count(outer, height) {
                let distance = ((dx * dx + height * height) as f64).sqrt();
                self.rim.push((
                    places(2 * height, dx),
                    W::of(0.5 - distance),
                    W::of((sides(dx) * sides(height)) as f64),
                ));
            }
        }
        self.area = W::of(area as f64);
    }

    /// The means of one group. `table` starts at the group, and `radii` are replaced by the results.
    #[inline(always)]
    fn means<S: Simd>(&self, simd: S, table: &[W], radii: &mut [W], headroom: W) {
        let (lanes, zero, one) = (lanes::<S, W>(), splat(simd, W::of(0.0)), splat(simd, W::of(1.0)));
        let (mut sums, mut areas, mut radius) =
            ([zero; GROUP], [splat(simd, self.area); GROUP], [zero; GROUP]);
        macro_rules! both {
            ($places:expr, $index:expr) => {
                load::<S, W, W>(simd, &$places[0][$index * lanes..])
                    + load::<S, W, W>(simd, &$places[1][$index * lanes..])
            };
        }
        unroll!(index < GROUP => { radius[index % GROUP] = load::<S, W, W>(simd, &radii[index * lanes..]); });
        for places in &self.columns {
            let places = [&table[places[0]..][..GROUP * lanes], &table[places[1]..][..GROUP * lanes]];
            unroll!(index < GROUP => { sums[index % GROUP] += both!(places, index); });
        }
        for &(places, margin, pixels) in &self.rim {
            let places = [&table[places[0]..][..GROUP * lanes], &table[places[1]..][..GROUP * lanes]];
            unroll!(index < GROUP => {
                let index = index % GROUP;
                let weight = (radius[index] + margin).max(zero).min(one);
                // A pixel outside the disc must not pass on its NaN.
                let value = weight.simd_gt(zero).select(both!(places, index), zero);
                sums[index] = W::add_product(sums[index], value, weight);
                areas[index] = W::add_product(areas[index], splat(simd, pixels), weight);
            });
        }
        unroll!(index < GROUP => {
            let (mut mean, area) = (sums[index % GROUP], areas[index % GROUP]);
            for (mean, &area) in mean.as_mut_slice().iter_mut().zip(area.as_slice()) {
                *mean /= area * headroom;
            }
            store::<S, W, W>(mean, &mut radii[index * lanes..]);
        });
    }
}

pub fn apply<S: Simd, W: Float>(
    simd: S,
    pass: &PlanePass,
    disc: &Disc,
    pictures: &Pictures<W>,
    map: Option<&View>,
    target: &mut ViewMut,
) -> Result<()> {
    let (reach, channels, group) = (pass.padding[0], pictures.channels, GROUP * lanes::<S, W>());
    let stretch = STRETCH.min(pictures.columns.len());
    let pitch = (((stretch + 2 * reach) * channels).div_ceil(group) + 1) * group + lanes::<S, W>();
    let (layout, headroom, rows) =
        (Table { pitch, reach, channels }, W::of(disc.headroom()), 2 * (reach + 1));
    let mut buffer = Buffer::new::<W>((rows + 2) * pitch)?;
    let (table, radii) = buffer.elements_mut::<W>().split_at_mut((rows + 1) * pitch);
    table.fill(W::default());
    let mut outline = Outline::default();
    let mut pixel_radii = [W::of(disc.radius); STRETCH];
    simd.vectorize(
        #[inline(always)]
        || {
            for left in pictures.columns.clone().step_by(stretch) {
                let (skipped, pixels) =
                    (left - pictures.columns.start, stretch.min(pictures.columns.end - left));
                let (pixel_radii, width) = (&mut pixel_radii[..pixels], pixels * channels);
                for Row { y, source, target: run } in pictures.each_row() {
                    if let Some(map) = map {
                        let row = map.layout.offset as isize / 4
                            + (y - pictures.rows.start) as isize * map.layout.stride(pass.axes[0]);
                        let radii = &map.elements::<f32>()[row as usize + skipped..];
                        pixel_radii
                            .iter_mut()
                            .zip(radii)
                            .for_each(|(radius, &given)| *radius = W::of(given.into()));
                    } else if let Some(focus) = &disc.focus {
                        for (x, radius) in (0..).zip(pixel_radii.iter_mut()) {
                            *radius = W::of(disc.radius)
                                * focus.scale(W::of(y as f64), W::of(left as f64 + f64::from(x)));
                        }
                    }
                    radii
                        .chunks_mut(channels)
                        .zip(&*pixel_radii)
                        .for_each(|(pixel, &radius)| pixel.fill(radius));
                    radii[width..width.next_multiple_of(group)].fill(pixel_radii[pixels - 1]);

                    let tallest = reach.min((bounds(pixel_radii)[1] + 2) / 4);
                    let first = source + skipped * channels - reach * channels;
                    sum_rows(
                        table,
                        &layout,
                        pictures,
                        first,
                        width + 2 * reach * channels,
                        tallest,
                        headroom,
                    );
                    for (index, radii) in
                        radii[..width.next_multiple_of(group)].chunks_exact_mut(group).enumerate()
                    {
                        outline.fit(bounds(radii), &layout);
                        outline.means(simd, &table[index * group..], radii, headroom);
                    }
                    target.run::<W>(run)[skipped * channels..][..width].copy_from_slice(&radii[..width]);
                }
            }
        },
    );
    Ok(())
}

/// The least and the greatest radius, in quarters of a pixel, rounded outwards.
#[inline(always)]
fn bounds<W: Real>(radii: &[W]) -> [usize; 2] {
    let (mut low, mut high) = (i32::MAX, i32::MAX);
    for &radius in radii {
        let quarters = radius * W::of(4.0);
        (low, high) = (low.min(quarters.floor().to_whole()), high.min((-quarters).floor().to_whole()));
    }
    [low as usize, -high as usize]
}

/// Fills the table's pairs and columns up to `tallest`, for `len` elements from `first` on in the centre row.
#[inline(always)]
fn sum_rows<W: Float>(
    table: &mut [W],
    layout: &Table,
    pictures: &Pictures<W>,
    first: usize,
    len: usize,
    tallest: usize,
    headroom: W,
) {
    let (row, pitch) = (|start: usize| &pictures.elements[start..][..len], layout.pitch);
    for (pair, &value) in table.iter_mut().zip(row(first)) {
        *pair = value * headroom;
    }
    table.copy_within(..len, pitch);
    for height in 1..=tallest {
        let (shorter, rest) = table[(2 * height - 1) * pitch..].split_at_mut(pitch);
        let (pairs, columns) = rest.split_at_mut(pitch);
        let (above, below) =
            (row(first - height * pictures.source_pitch), row(first + height * pictures.source_pitch));
        for ((((pair, column), &shorter), &above), &below) in
            pairs.iter_mut().zip(columns).zip(&*shorter).zip(above).zip(below)
        {
            *pair = above * headroom + below * headroom;
            *column = shorter + *pair;
        }
    }
}
