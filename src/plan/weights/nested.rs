//! Boxes at a cost that does not depend on their width.
//!
//! Pixels are cut into chunks of eight, fixed in the image's coordinates. A window is the end of one chunk,
//! some whole chunks, and a few more pixels. The whole chunks are again a box, over the chunks' totals.
//!
//! Unlike a running sum it subtracts nothing, so a bright pixel or a NaN leaves no trace outside its windows.
//! Fixed point adds exactly, and so does keep a running sum.

use super::deviation::{Arithmetic, Deviation, FIXED_ROUNDING};
use super::factored::CHUNK;
use super::profile::Profile;
use crate::array::Element;
use crate::real::Real;
use std::ops::Range;

/// The sum of more 16-bit values could overflow 32 bits.
const WIDEST_RUNNING: usize = 1 << 16;
/// A running sum becomes a mean in float32, whose five roundings are worth under this many of fixed point's.
const MEAN_ROUNDINGS: f64 = 0.02;

#[derive(Clone)]
pub struct Nested {
    /// The offsets of its taps.
    pub offsets: Range<isize>,
    /// The taps of full weight.
    pub width: usize,
    /// What each of those is multiplied by: a power of two that keeps the largest floats' sums finite.
    pub scale: f64,
    /// The weight of one more tap at each end.
    pub ends: Option<f64>,
    /// Makes a mean of the sum.
    pub gain: f64,
    pub deviation: Deviation,
}

impl Nested {
    /// About what it costs for each output, in products, where there are so many `inputs` to each.
    pub fn cost(inputs: f64) -> f64 {
        9.0 + 3.0 * inputs
    }

    /// `None` unless the profile is a box whose pixels the arithmetic can count exactly.
    pub fn of(profile: &Profile, arithmetic: Arithmetic) -> Option<Self> {
        let Profile::Box { radius, .. } = *profile else { return None };
        let share = radius + 1.0 - (profile.count() - 1) as f64 / 2.0;
        let width = profile.count() - if share == 1.0 { 0 } else { 2 };
        if arithmetic.precision == Element::Fixed {
            return Self::running(profile.offsets(), width, (share != 1.0).then_some(share));
        }
        let scale = 0.5 / profile.count().next_power_of_two() as f64;
        let ends = (share != 1.0).then_some(share * scale);
        let gain = match arithmetic.precision {
            Element::F32 => safe_gain::<f32>(width as f64 * scale, ends),
            _ => safe_gain::<f64>(width as f64 * scale, ends),
        };
        // At each level a pixel joins a total, and meets one more addition on the way back. At the last it is in
        // a sum of under two chunks. Then come the two end taps and the gain. Against the range, an addition
        // counts only for the share of its sum that is there already.
        let levels = f64::from(width.max(1).ilog(CHUNK));
        let roundings = Deviation { local: 8.0 * levels + 11.0, global: 5.4 * levels + 8.2 };
        let off = (gain * (width as f64 * scale + 2.0 * ends.unwrap_or(0.0)) - 1.0).abs();
        let deviation = roundings * arithmetic.unit() + Deviation { local: off, global: off };
        (width >= CHUNK && width as f64 * arithmetic.unit() <= 1.0).then(|| Self {
            offsets: profile.offsets(),
            width,
            scale,
            ends,
            gain,
            deviation,
        })
    }

    fn running(offsets: Range<isize>, width: usize, ends: Option<f64>) -> Option<Self> {
        let gain = 1.0 / (width as f64 + 2.0 * ends.unwrap_or(0.0));
        let deviation = Deviation::of_levels((1.0 + MEAN_ROUNDINGS) * FIXED_ROUNDING);
        (CHUNK..WIDEST_RUNNING).contains(&width).then_some(Self {
            offsets,
            width,
            scale: 1.0,
            ends,
            gain,
            deviation,
        })
    }
}

/// The largest factor that brings a flat 1 to at most 1 and keeps the largest float finite, with or without
/// fused multiply-adds. Rounding is monotonic, so no other input then leaves those ranges either.
///
/// Ones add up to `total` exactly. In any order, as many of the float below 1 add up to less, and the largest
/// float is that one times a power of two.
fn safe_gain<R: Real>(total: f64, ends: Option<f64>) -> f64 {
    let one = R::of(1.0);
    let end = R::of(ends.unwrap_or(0.0));
    let with_ends = |sum: R, value: R| {
        [value * end + (value * end + sum), value.mul_add(end, value.mul_add(end, sum))]
            .map(|sum| (sum, value))
    };
    let flats = [with_ends(R::of(total), one), with_ends(R::of(total).next_down(), one.next_down())];
    let mut gain = one / flats[0][0].0;
    while flats.as_flattened().iter().any(|&(sum, value)| sum * gain > value) {
        gain = gain.next_down();
    }
    gain.to_f64()
}
