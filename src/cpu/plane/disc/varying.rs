//! Discs of any radius. Each output weights the windows around it, which wait in a table.

use super::strip::{GROUP, Group, Strip, divided, halo_groups, load_group};
use crate::array::Buffer;
use crate::cpu::lane::{Float, lanes, splat};
use crate::cpu::sum::unroll;
use crate::error::Result;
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
        let (reach, lanes, scale) = (disc.reach(), lanes::<S, W>(), disc.scales(W::ELEMENT).window);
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
    ) -> Group<S, W> {
        let (table, zero) =
            (&self.table.elements::<W>()[group * GROUP * lanes::<S, W>()..], splat(simd, W::of(0.0)));
        let (mut sums, mut areas) = ([zero; GROUP], [zero; GROUP]);
        for pair in &self.pairs[self.disc.pairs_between(least.to_f64(), most.to_f64())] {
            let (upper, lower) =
                (load_group(simd, table, pair.places[0]), load_group(simd, table, pair.places[1]));
            let (until, area) = (splat(simd, pair.until), splat(simd, pair.area));
            unroll!(row < GROUP => {
                let weight = (radii[row] - pair.from).min(until - radii[row]).min(pair.most);
                // A window outside the disc must not pass on its NaN.
                let (counts, both) = (weight.simd_gt(zero), upper[row] + lower[row]);
                sums[row] = counts.select(W::add_product(sums[row], both, weight), sums[row]);
                areas[row] = counts.select(W::add_product(areas[row], area, weight), areas[row]);
            });
        }
        divided::<S, W>(sums, areas)
    }
}
