//! Weights that the caller lists, and plain means, for `gblur.ndimage`.

use super::terms::combine;
use crate::plan::graph::{Graph, Neighbourhood, Operation, Promise, Repeated};
use crate::plan::image::Canvas;
use crate::plan::weights::Profile;
use std::iter::zip;

/// Which blurred axis, the offsets along it, and their weights.
pub type AxisTaps = (usize, Vec<isize>, Vec<f64>);

/// The sum of some separable filters. Each lists its axes in ascending order.
pub fn separable(canvas: Canvas, terms: &[Vec<AxisTaps>]) -> Graph {
    let kernel = |(which, offsets, weights): &AxisTaps| {
        let taps = zip(offsets, weights).map(|(&offset, &weight)| (offset, weight));
        Repeated { which: *which, profile: Profile::Taps(taps.collect()), count: 1 }
    };
    combine(canvas, terms.iter().map(|term| term.iter().map(kernel).collect()), false)
}

/// Any weights over two blurred axes. Shifts are `[y, x]`.
pub fn stencil(canvas: Canvas, taps: Vec<([isize; 2], f64)>) -> Graph {
    let mut graph = Graph::new(canvas, Promise::Filter);
    graph.apply(Operation::Plane(Neighbourhood::Stencil(taps)), &[Graph::INPUT]);
    graph
}

/// The mean over a window, given for each blurred axis by its first offset and its size.
pub fn uniform(canvas: Canvas, windows: &[(isize, usize)]) -> Graph {
    let kernels = windows.iter().enumerate().map(|(which, &(first, size))| {
        let radius = (size - 1) as f64 / 2.0;
        Repeated { which, profile: Profile::Box { radius, centre: first as f64 + radius }, count: 1 }
    });
    let mut graph = Graph::new(canvas, Promise::Filter);
    graph.convolve(Graph::INPUT, kernels.collect());
    graph
}
