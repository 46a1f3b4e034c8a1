//! What the numbers in an image mean.

use super::map::Map;
use crate::array::Element;

/// Four channels, each paired with its weight.
pub const PATTERN_LEN: usize = 8;

/// A value per element of a working pixel, repeated to fill the array. Such pixels have 1, 2, 4 or 8
/// elements.
pub type Pattern = [f64; PATTERN_LEN];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alpha {
    /// No channel is special.
    None,
    /// The last channel weights the others.
    Straight,
    /// The last channel comes out at full scale.
    Opaque,
}

/// The input element that marks a gap.
#[derive(Clone, Copy, Debug)]
pub struct Nodata {
    pub value: f64,
    /// Its own bits, since float64 cannot tell 64-bit integers apart.
    pub bits: u64,
}

#[derive(Clone, Debug)]
pub struct Pixels {
    pub input: Element,
    pub output: Element,
    pub alpha: Alpha,
    /// The length of the last axis if it holds alpha, else 1.
    pub channels: usize,
    pub linear_light: bool,
    pub omit_nan: bool,
    pub preserve_nan: bool,
    pub nodata: Option<Nodata>,
    pub masked: bool,
    /// How much each element counts.
    pub weights: Option<Map>,
    /// How much a constant border does.
    pub border_weight: f64,
    /// Python's `where`: the share of each result that is blurred. The rest is the input.
    pub shares: Option<Map>,
    /// The result has another shape than the input, so no element of that can stay.
    pub is_resized: bool,
    /// A pixel's three channels have the same weight, which follows them as a fourth instead of being paired
    /// with each.
    pub has_one_weight: bool,
}

impl Pixels {
    /// The levels by which an engine may miss the sRGB curve, if the image [`Self::is_bytes`].
    pub const ROUGH_ENCODING: f64 = 0.015;

    /// Plain numbers, with no channel or value that is special.
    pub fn plain(input: Element, output: Element) -> Self {
        Self {
            input,
            output,
            alpha: Alpha::None,
            channels: 1,
            linear_light: false,
            omit_nan: false,
            preserve_nan: false,
            nodata: None,
            masked: false,
            weights: None,
            border_weight: 1.0,
            shares: None,
            is_resized: false,
            has_one_weight: false,
        }
    }

    pub fn is_bytes(&self) -> bool {
        self.input == Element::U8 && self.output == Element::U8
    }

    /// Whether some elements of the input may stay as they are in the result.
    pub fn keeps_input(&self) -> bool {
        self.preserve_nan || self.nodata.is_some() || self.shares.is_some() || self.keeps_unweighted()
    }

    /// Whether the input stays where no weight reaches.
    pub fn keeps_unweighted(&self) -> bool {
        self.weights.is_some() && !self.is_resized
    }

    /// Whether elements that stay must be copied, because float64 would round them.
    pub fn keeps_long_integers(&self) -> bool {
        self.input.is_long_integer() && self.output.is_long_integer()
    }

    /// The working form of the pixel whose elements alternate between the two `values`.
    pub fn loaded(&self, values: [f64; 2]) -> Pattern {
        let full_scale = self.input.full_scale();
        let is_gap = |value: f64| {
            let as_input = if self.input == Element::F32 { f64::from(value as f32) } else { value };
            (self.omit_nan && value.is_nan()) || self.nodata.is_some_and(|nodata| nodata.value == as_input)
        };
        let pair = |index: usize| {
            let given = values[index % 2];
            let is_colour = self.is_colour(index);
            let is_encoded = self.linear_light && is_colour;
            let value = if is_encoded { decode_srgb(given / full_scale) * full_scale } else { given };
            let weight = if self.alpha == Alpha::Straight && is_colour { given / full_scale } else { 1.0 };
            let weight = weight * self.border_weight;
            if is_gap(given) { [0.0; 2] } else { [value * weight, weight] }
        };
        std::array::from_fn(|at| match at {
            _ if self.has_one_weight => pair(0)[usize::from(at % 4 == 3)],
            _ if self.is_paired() => pair(at / 2)[at % 2],
            _ => pair(at)[0],
        })
    }

    /// Whether each working value is paired with its weight, along an extra last axis.
    pub fn is_paired(&self) -> bool {
        self.omit_nan || self.masked || self.nodata.is_some() || self.weights.is_some()
    }

    /// Whether the store divides one blurred value by another.
    pub fn divides(&self) -> bool {
        self.alpha == Alpha::Straight || self.is_paired()
    }

    /// Whether loading only changes the type.
    pub fn loads_plainly(&self) -> bool {
        self.alpha != Alpha::Straight && !self.linear_light && !self.is_paired()
    }

    /// Whether working values are the results' values, before any mixing with the input.
    pub fn is_plain(&self) -> bool {
        self.loads_plainly() && self.alpha == Alpha::None
    }

    /// Whether storing only changes the type.
    pub fn stores_plainly(&self) -> bool {
        self.is_plain() && self.shares.is_none()
    }

    /// Whether the element at `index` of a row is colour, not alpha.
    #[inline(always)]
    pub fn is_colour(&self, index: usize) -> bool {
        self.alpha == Alpha::None || index & (self.channels - 1) != self.channels - 1
    }
}

/// sRGB to linear light, as an odd function.
fn decode_srgb(value: f64) -> f64 {
    let size = value.abs();
    if size <= 0.04045 { size / 12.92 } else { ((size + 0.055) / 1.055).powf(2.4) }.copysign(value)
}
