//! How much memory a graph comes to hold, for the cache that keeps it.

use super::operations::{Graph, Neighbourhood, Operation, Varied};
use crate::plan::weights::{Profile, Taps, WindowPair};

/// An offset and a float64 weight, in the graph and in a table, and the rounded weight.
const KEPT_BYTES_PER_TAP: usize = 36;
/// An empty table with its pass takes as much as this many taps.
const TAPS_PER_TABLE: usize = 12;

impl Graph {
    /// About how much memory its tables take, once it has been lowered.
    pub fn table_bytes(&self) -> usize {
        let taps = |operation: &Operation, lengths: &[usize]| match operation {
            Operation::Convolve(kernels) => {
                kernels.iter().map(|kernel| kernel.profile.count().min(2 * lengths[kernel.which] + 1)).sum()
            }
            Operation::ConvolveByLine { axes, .. } => {
                let of_axis = |(varied, len): (&Varied, &usize)| {
                    let table = |profile: &Profile| TAPS_PER_TABLE + profile.count().min(2 * len + 1);
                    varied.profiles.iter().map(table).sum::<usize>() + varied.choices.numbers.len()
                };
                axes.iter().zip(lengths).map(of_axis).sum()
            }
            Operation::Resample { resampling, .. } => {
                let (rows, step) = resampling.period();
                4 * rows.max(step).min(Taps::LONGEST_PERIOD)
            }
            Operation::Transposed { table, .. } => table.count(),
            Operation::Plane(Neighbourhood::Stencil(taps)) => taps.len(),
            Operation::Plane(Neighbourhood::Disc { radius, .. }) => {
                (radius * radius) as usize * size_of::<WindowPair>() / KEPT_BYTES_PER_TAP
            }
            _ => 0,
        };
        KEPT_BYTES_PER_TAP * self.nodes.iter().map(|node| taps(&node.operation, &node.lengths)).sum::<usize>()
    }
}
