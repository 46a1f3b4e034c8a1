//! What the numbers in an image mean.

use crate::array::Element;

/// A value per element of a working pixel, repeated to fill the array. Such pixels have 1, 2, 4 or 8
/// elements.
pub type Pattern = [f64; 8];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alpha {
    /// No channel is special.
    None,
    /// The last channel weights the others.
    Straight,
    /// The last channel comes out at full scale.
    Opaque,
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
    pub masked: bool,
}

impl Pixels {
    /// Whether each working value is paired with its weight, along an extra last axis.
    pub fn is_paired(&self) -> bool {
        self.omit_nan || self.masked
    }

    /// Whether loading only changes the type.
    pub fn loads_plainly(&self) -> bool {
        self.alpha != Alpha::Straight && !self.linear_light && !self.is_paired()
    }

    /// Whether storing only changes the type.
    pub fn stores_plainly(&self) -> bool {
        self.loads_plainly() && self.alpha == Alpha::None
    }

    /// Whether the element at `index` of a row is colour, not alpha.
    #[inline(always)]
    pub fn is_colour(&self, index: usize) -> bool {
        self.alpha == Alpha::None || index & (self.channels - 1) != self.channels - 1
    }
}
