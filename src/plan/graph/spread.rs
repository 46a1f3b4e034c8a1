//! How far a graph spreads a point.

use super::operations::{Graph, Neighbourhood, Operation};
use crate::array::Dims;
use crate::plan::weights::Kernel;

impl Graph {
    /// The standard deviation along a blurred axis, in input pixels. NaN where there is no single one.
    pub fn sigma(&self, which: usize) -> f64 {
        let variance = self.accumulate(|node, inputs: Dims<&f64>| match &node.operation {
            Operation::Input => 0.0,
            Operation::Blend(weights) => {
                let weighted = inputs.iter().zip(weights).map(|(variance, weight)| *variance * weight);
                weighted.sum::<f64>() / weights.iter().sum::<f64>()
            }
            operation => {
                inputs[0] + own_variance(operation, which) * self.pixel_size(node.inputs[0], which).powi(2)
            }
        });
        variance.clamp(0.0, f64::INFINITY).sqrt()
    }
}

/// In pixels of the operation's input, squared.
fn own_variance(operation: &Operation, which: usize) -> f64 {
    match operation {
        Operation::Convolve(kernels) => {
            let own = kernels.iter().filter(|kernel| kernel.which == which);
            own.map(|kernel| kernel.profile.variance() * kernel.count as f64).sum()
        }
        Operation::ConvolveByLine { axes, count } => match &axes[which].profiles[..] {
            [only] => only.variance() * *count as f64,
            _ => f64::NAN,
        },
        Operation::Resample { which: resampled, resampling } if *resampled == which => resampling.variance(),
        Operation::Resample { .. } => 0.0,
        Operation::Plane(Neighbourhood::Stencil(taps)) => {
            taps.iter().map(|(shift, weight)| (shift[which], *weight)).collect::<Kernel>().variance()
        }
        // The soft rim is a box of one pixel across the edge.
        Operation::Plane(Neighbourhood::Disc { radius, focus: None, has_map: false }) => {
            radius * radius / 4.0 + 5.0 / 48.0
        }
        // Even over the square, and read through a triangle.
        Operation::Plane(Neighbourhood::Scatter { radius, .. }) => radius * radius / 3.0 + 1.0 / 6.0,
        _ => f64::NAN,
    }
}
