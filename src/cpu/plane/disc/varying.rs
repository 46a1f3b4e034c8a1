//! Discs of any radius. Each output weights the windows around it, which wait in a table.

use super::strip::{GROUP, Group, Strip, halo_groups, load_group};
use crate::array::Buffer;
use crate::cpu::simd::lane::{Float, Vector, lanes, load_at, splat};
use crate::cpu::simd::unroll;
use crate::error::{Result, afford};
use crate::plan::{Disc, WindowPair};
use fearless_simd::prelude::*;

/// A [`WindowPair`] in the working type.
struct Pair<W> {
    /// Where the upper and the lower window lie in the table, from the output's own row.
    places: [usize; 2],
    from: W,
    until: W,
    most: W,
    area: W,
}

pub struct Varying<'a, W> {
    disc: &'a Disc,
    pairs: Vec<Pair<W>>,
    scale: W,
    /// The window of half-width `dx` in source row `y` is vector `dx * line + y`. Later rows run on into the
    /// next line, over windows that are no longer needed.
    table: Buffer,
    line: usize,
}

impl<'a, W: Float> Varying<'a, W> {
    /// For strips of `groups` groups of outputs.
    pub fn new<S: Simd>(disc: &'a Disc, groups: usize) -> Result<Self> {
        let reach = disc.reach();
        let lanes = lanes::<S, W>();
        let scale = disc.scales(W::ELEMENT).window;
        let line = (1 + halo_groups(reach)) * GROUP;
        // The middle row is paired with zeros, which come after the windows.
        let zeros = (reach + 1) * line + groups * GROUP;
        let mut table = Buffer::new::<W>((zeros + groups * GROUP) * lanes)?;
        table.elements_mut()[zeros * lanes..].fill(W::of(0.0));
        let pair = |&WindowPair { dy, dx, from, until, most, pixels }| Pair {
            places: [dx * line + reach - dy, if dy == 0 { zeros } else { dx * line + reach + dy }],
            from: W::of(from),
            until: W::of(until),
            most: W::of(most),
            area: W::of(pixels * scale),
        };
        afford(disc.pairs.len() * size_of::<Pair<W>>());
        Ok(Self { disc, pairs: disc.pairs.iter().map(pair).collect(), scale: W::of(scale), table, line })
    }

    /// Takes in the next group of source rows, with `count` windows each.
    #[inline(always)]
    pub fn advance<S: Simd>(&mut self, simd: S, strip: &Strip<W>, group: usize, count: usize) {
        let table = &mut self.table.elements_mut()[group * GROUP * lanes::<S, W>()..];
        strip.grow(simd, group, count, self.scale, table, self.line);
    }

    /// For the group of outputs whose last source rows have just come in. A pixel skips the windows that only
    /// its neighbours need, so its company changes no bit.
    #[inline(always)]
    pub fn means<S: Simd>(
        &self,
        simd: S,
        group: usize,
        radii: Group<S, W>,
        [least, most]: [W; 2],
        channels: usize,
    ) -> Group<S, W> {
        let lanes = lanes::<S, W>();
        let table = &self.table.elements::<W>()[group * GROUP * lanes..];
        let zero = splat(simd, W::of(0.0));
        let pairs = self.disc.pairs_between(least.to_f64(), most.to_f64());
        let middle = (least.to_f64() + most.to_f64()) / 2.0;
        if pairs.len() > (lanes.div_ceil(channels) + 1) * self.disc.pairs_between(middle, middle).len() {
            let mut means = radii;
            unroll!(row < GROUP => { means[row] = self.one_by_one(simd, &table[row * lanes..], radii[row]); });
            return means;
        }
        let mut sums = [[zero; 2]; GROUP];
        for pair in &self.pairs[pairs] {
            let upper = load_group(simd, table, pair.places[0]);
            let lower = load_group(simd, table, pair.places[1]);
            unroll!(row < GROUP => { sums[row] = pair.add(sums[row], radii[row], upper[row] + lower[row]); });
        }
        let mut means = radii;
        unroll!(row < GROUP => { means[row] = W::divide::<S>(sums[row][0], sums[row][1]); });
        means
    }

    /// Radii that lie far apart share few windows, so each goes through its own.
    #[inline(never)]
    fn one_by_one<S: Simd>(&self, simd: S, table: &[W], radii: Vector<S, W>) -> Vector<S, W> {
        simd.vectorize(
            #[inline(always)]
            move || {
                let lanes = lanes::<S, W>();
                let zero = splat(simd, W::of(0.0));
                let mut own_sums = [zero; 2];
                for lane in (0..lanes).filter(|&lane| lane == 0 || radii[lane] != radii[lane - 1]) {
                    let radius = radii[lane];
                    let mut sums = [zero; 2];
                    for pair in &self.pairs[self.disc.pairs_between(radius.to_f64(), radius.to_f64())] {
                        let upper = load_at(simd, table, pair.places[0] * lanes);
                        sums = pair.add(sums, radii, upper + load_at(simd, table, pair.places[1] * lanes));
                    }
                    unroll!(part < 2 => { own_sums[part] = radii.simd_eq(radius).select(sums[part], own_sums[part]); });
                }
                W::divide::<S>(own_sums[0], own_sums[1])
            },
        )
    }
}

impl<W: Float> Pair<W> {
    /// Adds its `windows` and their area to the two sums, for discs of the given radii.
    #[inline(always)]
    fn add<S: Simd>(
        &self,
        [sum, area]: [Vector<S, W>; 2],
        radii: Vector<S, W>,
        windows: Vector<S, W>,
    ) -> [Vector<S, W>; 2] {
        let simd = radii.token();
        let weight = (radii - self.from).min(splat(simd, self.until) - radii).min(self.most);
        // A window outside the disc must not pass on its NaN.
        let counts = weight.simd_gt(splat(simd, W::of(0.0)));
        [
            counts.select(W::add_product(sum, windows, weight), sum),
            counts.select(W::add_product(area, splat(simd, self.area), weight), area),
        ]
    }
}
