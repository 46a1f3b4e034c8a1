//! The mean over a disc in which a pixel at distance `d` weighs `clip(radius + 0.5 - d, 0, 1)`.

use super::deviation::{Arithmetic, Deviation, FIXED_ONE, FIXED_ROUNDING};
use crate::array::Element;
use crate::error::afford;
use std::ops::Range;

/// A *window* is the sum of a run of pixels that is centred on one of the disc's axes. Weights fall from the
/// middle of a run to its ends, so a line across the disc is a mix of a few windows, and the work grows with
/// the rim and not the area. Nothing is subtracted, so a bright point leaves no noise behind.
pub struct Disc {
    /// The largest radius.
    pub radius: f64,
    pub focus: Option<Focus>,
    /// The pass has a second input, which holds each pixel's own radius.
    pub has_map: bool,
    /// In the order of `from`.
    pub pairs: Vec<WindowPair>,
    /// How many pairs start before each step of the radius.
    started: Vec<usize>,
}

/// The windows that reach `dx` to each side, in the rows `dy` above and below the middle.
pub struct WindowPair {
    pub dy: usize,
    pub dx: usize,
    /// Between these radii their last pixel weighs more than the next one out, by up to `most`.
    pub from: f64,
    pub until: f64,
    pub most: f64,
    pub pixels: f64,
}

impl WindowPair {
    fn new(dy: usize, dx: usize) -> Self {
        let [last, next] = [dx, dx + 1].map(|dx| ((dy * dy + dx * dx) as f64).sqrt());
        let pixels = ((2 * dx + 1) * (1 + dy.min(1))) as f64;
        Self { dy, dx, from: last - 0.5, until: next + 0.5, most: next - last, pixels }
    }

    /// Negative where the pair has no weight.
    pub fn weight(&self, radius: f64) -> f64 {
        (radius - self.from).min(self.until - radius).min(self.most)
    }
}

/// Steps to a pixel of radius, in the index of pairs.
const STEPS: f64 = 32.0;

impl Disc {
    pub const LARGEST_RADIUS: usize = 512;

    pub fn new(radius: f64, focus: Option<Focus>, has_map: bool) -> Self {
        let reach = Self::reach_of(radius);
        afford(2 * (reach + 1).pow(2) * size_of::<WindowPair>());
        let quarter = (0..=reach).flat_map(|dy| (0..=reach).map(move |dx| WindowPair::new(dy, dx)));
        let mut pairs: Vec<_> = quarter.filter(|pair| pair.from < radius).collect();
        pairs.sort_by(|a, b| a.from.total_cmp(&b.from));
        let before = |step| pairs.partition_point(|pair| pair.from < step as f64 / STEPS - 2.0);
        let started = (0..((radius + 3.0) * STEPS) as usize).map(before).collect();
        Self { radius, focus, has_map, pairs, started }
    }

    pub fn varies(&self) -> bool {
        self.has_map || self.focus.is_some()
    }

    /// The furthest whole offset that has weight.
    #[inline(always)]
    pub fn reach_of(radius: f64) -> usize {
        ((radius + 0.5).ceil() as i32 - 1) as usize
    }

    #[inline(always)]
    pub fn reach(&self) -> usize {
        Self::reach_of(self.radius)
    }

    /// Includes every pair that has weight at a radius from `least` to `most`. None lasts over two pixels.
    #[inline(always)]
    pub fn pairs_between(&self, least: f64, most: f64) -> Range<usize> {
        let [first, last] = [least, most + 2.0].map(|radius| (radius * STEPS) as i32 as usize);
        self.started[first]..self.started[last + 1]
    }

    /// The pairs that make up the largest disc, with their weights.
    pub fn widest(&self) -> impl Iterator<Item = (&WindowPair, f64)> {
        let pairs = self.pairs[self.pairs_between(self.radius, self.radius)].iter();
        pairs.map(|pair| (pair, pair.weight(self.radius))).filter(|&(_, weight)| weight > 0.0)
    }

    pub fn scales(&self, working: Element) -> Scales {
        let width = (2 * self.reach() + 2).next_power_of_two() as f64;
        if working != Element::Fixed {
            return Scales { window: width.powi(-2), weight: 1.0, line: 1.0 };
        }
        let share = width / self.widest().map(|(pair, weight)| weight * pair.pixels).sum::<f64>();
        let line = (share * FIXED_ONE).ceil() / FIXED_ONE;
        Scales { window: 1.0 / width, weight: share / line, line }
    }

    pub fn deviation(&self, arithmetic: Arithmetic) -> Deviation {
        let lines = 2 * self.reach() + 1;
        if arithmetic.precision != Element::Fixed {
            // A window grows over the reach, and about two are added for each line.
            return arithmetic.chain(self.reach() + 2 * lines);
        }
        let Scales { window, line, .. } = self.scales(Element::Fixed);
        // Windows of whole levels are exact as long as they can be scaled within the 8 bits of fraction.
        if self.varies() || window < 1.0 / 256.0 || line >= 1.0 {
            return Deviation::UNBOUNDED;
        }
        let of_pair = |pair: &WindowPair| 2.0 * FIXED_ROUNDING + 128.0 * pair.pixels * window / FIXED_ONE;
        let mixing: f64 = self.widest().map(|(pair, _)| of_pair(pair)).sum();
        Deviation::of_levels(mixing * line + lines as f64 * FIXED_ROUNDING)
    }
}

/// Factors that keep each step of a disc's sum in range. Floats are then divided by the disc's area.
pub struct Scales {
    /// For the pixels of a window. A power of two, so it is exact.
    pub window: f64,
    /// For the weights that mix windows into a line.
    pub weight: f64,
    /// For the lines.
    pub line: f64,
}

/// Scales the radius by a smoothstep of `|matrix * (pixel - centre)|`, from 0 at 0.5 to 1 at 1.5.
#[derive(Clone, Copy)]
pub struct Focus {
    pub centre: [f64; 2],
    pub matrix: [[f64; 2]; 2],
}
