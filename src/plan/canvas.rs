//! What the planner is given.

use super::kernel::Axis;
use super::{Border, Pixels};

/// An image as every kind of request describes it.
#[derive(Clone)]
pub struct Canvas {
    pub shape: Vec<usize>,
    pub pixels: Pixels,
    /// The axes to blur, each with its border.
    pub axes: Vec<(usize, Border)>,
    /// The input beyond a constant border. The two alternate along the last axis, for complex numbers.
    pub cval: [f64; 2],
}

impl Canvas {
    /// The length of the `which`th blurred axis.
    pub fn len(&self, which: usize) -> usize {
        self.shape[self.axes[which].0]
    }

    /// The `which`th blurred axis, for a kernel to be applied after reducing it by `divisor`.
    pub fn reduced_axis(&self, which: usize, divisor: usize) -> Axis {
        (self.axes[which].1, (self.len(which) / divisor).max(1))
    }

    pub fn reads_cval(&self) -> bool {
        self.axes.iter().any(|&(_, border)| border == Border::Constant)
    }
}
