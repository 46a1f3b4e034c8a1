//! Discs of any radius. Each output weights the windows around it, which wait in a table.

use super::strip::{GROUP, Group, Strip, divided, load_group};
use crate::array::Buffer;
use crate::cpu::lane::{Float, lanes, splat};
use crate::cpu::sum::unroll;
use crate::error::Result;
use crate::plan::{Disc, WindowPair};
use fearless_simd::prelude::*;

pub struct Varying<'a, W> {
    disc: &'a Disc,
    scale: W,
    /// The window of half-width `dx` in source row `y` is vector `dx * line + y`. Later rows run on into the
    /// next line, over windows that are no longer needed.
    table: Buffer,
    line: usize,
    /// Where the windows end and zeros begin.
    zeros: usize,
}

impl<'a, W: Float> Varying<'a, W> {
    /// For strips of `groups` groups of outputs.
    pub fn new<S: Simd>(disc: &'a Disc, groups: usize) -> Result<Self> {
        let (line, lanes) = ((2 * disc.reach()).next_multiple_of(GROUP) + GROUP, lanes::<S, W>());
        let zeros = (disc.reach() + 1) * line + groups * GROUP;
        let mut table = Buffer::new::<W>((zeros + groups * GROUP) * lanes)?;
        table.elements_mut()[zeros * lanes..].fill(W::of(0.0));
        Ok(Self { disc, scale: W::weight(disc.scales(W::ELEMENT).window), table, line, zeros })
    }

    /// Takes in the next group of source rows, with `count` windows each.
    #[inline(always)]
    pub fn advance<S: Simd>(&mut self, simd: S, strip: &Strip<W>, group: usize, count: usize) {
        let table = &mut self.table.elements_mut()[group * GROUP * lanes::<S, W>()..];
        strip.grow(simd, group, count, self.scale, table, self.line);
    }

    /// For the group of outputs whose last source rows have just come in. A pixel skips
    /// the windows that only its neighbours need, so its company changes no bit.
    #[inline(never)]
    pub fn means<S: Simd>(&self, simd: S, group: usize, radii: &[W], [least, most]: [W; 2]) -> Group<S, W> {
        let (table, pairs) =
            (self.table.elements::<W>(), self.disc.pairs_between(least.to_f64(), most.to_f64()));
        let (line, own, zeros, scale) =
            (self.line, group * GROUP + self.disc.reach(), self.zeros + group * GROUP, self.scale);
        simd.vectorize(
            #[inline(always)]
            move || {
                let (zero, radii) = (splat(simd, W::of(0.0)), load_group(simd, radii, group * GROUP));
                let (mut sums, mut areas) = ([zero; GROUP], [zero; GROUP]);
                for &WindowPair { dy, dx, from, until, most, pixels } in pairs {
                    let upper = load_group(simd, table, dx * line + own - dy);
                    let lower = load_group(simd, table, if dy == 0 { zeros } else { dx * line + own + dy });
                    let (from, until, most, pixels) = (splat(simd, W::of(from)), splat(simd, W::of(until)), splat(simd, W::of(most)), splat(simd, W::of(pixels)));
                    unroll!(row < GROUP => {
                        let row = row % GROUP;
                        let weight = (radii[row] - from).min(until - radii[row]).min(most);
                        // A window outside the disc must not pass on its NaN.
                        let counts = weight.simd_gt(zero);
                        sums[row] = counts.select(W::add_product(sums[row], upper[row] + lower[row], weight), sums[row]);
                        areas[row] = counts.select(W::add_product(areas[row], pixels, weight), areas[row]);
                    });
                }
                unroll!(row < GROUP => { areas[row % GROUP] *= scale; });
                divided::<S, W>(sums, areas)
            },
        )
    }
}
