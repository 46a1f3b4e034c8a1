//! An image as every recipe sees it.

use super::border::Border;
use super::pixels::Pixels;
use crate::array::Dims;

#[derive(Clone)]
pub struct Canvas {
    pub shape: Dims<usize>,
    pub pixels: Pixels,
    /// The axes to blur, each with its border, in the order of the passes. `which` counts along this list.
    pub axes: Dims<(usize, Border)>,
    /// The input beyond a constant border. The two alternate along the last axis, for complex numbers.
    pub cval: [f64; 2],
}

/// One axis, as a kernel meets it.
#[derive(Clone, Copy, PartialEq)]
pub struct Line {
    pub border: Border,
    pub len: usize,
}

impl Line {
    /// So long that no kernel is folded onto it.
    pub const ENDLESS: Self = Self { border: Border::Nearest, len: usize::MAX / 4 };
}

impl Canvas {
    pub fn axis(&self, which: usize) -> usize {
        self.axes[which].0
    }

    pub fn border(&self, which: usize) -> Border {
        self.axes[which].1
    }

    pub fn len(&self, which: usize) -> usize {
        self.shape[self.axis(which)]
    }

    /// The lengths of the blurred axes.
    pub fn lengths(&self) -> Dims<usize> {
        (0..self.axes.len()).map(|which| self.len(which)).collect()
    }

    pub fn reads_cval(&self) -> bool {
        self.axes.iter().any(|&(_, border)| border == Border::Constant)
    }
}
