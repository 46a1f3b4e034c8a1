//! Sums and magnitudes of separable filters.

use crate::plan::graph::{Graph, MOST_PARTS, Operation, Promise, Repeated};
use crate::plan::image::Canvas;

/// Filters the image once for each term. The result is the sum of the terms or, with `magnitude`, the root of
/// the sum of their squares.
pub fn combine(
    canvas: Canvas,
    terms: impl ExactSizeIterator<Item = Vec<Repeated>>,
    magnitude: bool,
) -> Graph {
    let mut graph = Graph::new(canvas, Promise::Filter);
    let mut parts = Vec::new();
    let count = terms.len();
    for (index, kernels) in terms.enumerate() {
        parts.push(graph.convolve(Graph::INPUT, kernels));
        if parts.len() == MOST_PARTS || index + 1 == count {
            parts = vec![if magnitude {
                graph.apply(Operation::Magnitude, &parts)
            } else {
                graph.blend(&parts.iter().map(|&part| (part, 1.0)).collect::<Vec<_>>())
            }];
        }
    }
    graph
}
