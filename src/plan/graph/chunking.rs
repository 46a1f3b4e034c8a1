//! How an axis can be cut into chunks that are blurred apart.

use super::operations::{Graph, Neighbourhood, Operation};
use crate::array::Dims;
use crate::plan::weights::{Disc, gcd};

/// In input pixels.
pub struct Chunking {
    /// How much of its neighbours a chunk needs on each side. It is a multiple of the alignment.
    pub halo: usize,
    /// Chunks that start at multiples of this line up with the pixels of every reduced image.
    pub alignment: usize,
}

impl Graph {
    /// `None` if the result depends on position, or a reduced image does not divide the axis.
    pub fn chunking(&self, which: usize) -> Option<Chunking> {
        let len = self.canvas.len(which);
        let mut alignment = 1;
        for own_len in self.nodes.iter().map(|node| node.lengths[which]) {
            let pixel_size = len.is_multiple_of(own_len).then_some(len / own_len)?;
            alignment *= pixel_size / gcd(alignment, pixel_size);
        }
        let reach = self.accumulate(|node, inputs: Dims<&f64>| {
            let Some(&input) = node.inputs.first() else { return 0.0 };
            let own = self.own_reach(&node.operation, which) * self.pixel_size(input, which);
            own + inputs.into_iter().copied().fold(0.0, f64::max)
        });
        let halo = reach.is_finite().then(|| (reach.ceil() as usize).next_multiple_of(alignment))?;
        Some(Chunking { halo, alignment })
    }

    /// In pixels of the operation's input. Infinite if it depends on position.
    fn own_reach(&self, operation: &Operation, which: usize) -> f64 {
        match operation {
            Operation::Convolve(kernels) => {
                let own = kernels.iter().filter(|kernel| kernel.which == which);
                own.map(|kernel| (kernel.profile.reach() * kernel.count) as f64).sum()
            }
            Operation::ConvolveByLine { axes, count } => (axes[which].reach() * count) as f64,
            Operation::Resample { which: resampled, resampling } if *resampled == which => resampling.reach(),
            Operation::Plane(Neighbourhood::Stencil(taps)) => {
                taps.iter().map(|(shift, _)| shift[which].abs()).max().unwrap_or(0) as f64
            }
            Operation::Plane(Neighbourhood::Disc { radius, focus: None, has_map: false }) => {
                Disc::reach_of(*radius) as f64
            }
            Operation::Plane(_) | Operation::Pad { .. } | Operation::Transposed { .. } => f64::INFINITY,
            _ => 0.0,
        }
    }
}
