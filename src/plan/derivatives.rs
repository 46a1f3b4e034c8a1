//! Gaussian derivatives and their combinations, for `gblur.ndimage`.

use super::graph::Graph;
use super::kernel::Kernel;
use super::{Canvas, MAX_INPUTS, Plan, PointPass};

/// The filter along one axis: its standard deviation, reach and order of derivative.
pub type Derivative = (f64, usize, usize);

/// Filters the image once per term, each with an entry per blurred axis, and returns the sum of the
/// results or, with `magnitude`, the root of the sum of their squares.
pub fn derivatives(canvas: &Canvas, terms: &[Vec<Derivative>], magnitude: bool) -> Plan {
    let (mut graph, loaded) = Graph::load(canvas);
    graph.may_approximate = terms.len() == 1 && !magnitude;
    let mut parts = Vec::new();
    for (index, term) in terms.iter().enumerate() {
        let sequences = (0..).zip(term).map(|(which, &(sigma, reach, order))| {
            vec![(Kernel::derivative(sigma, reach, order, canvas.reduced_axis(which, 1)), 1)]
        });
        parts.push(graph.convolve(loaded, sequences.collect()));
        if parts.len() < MAX_INPUTS && index + 1 < terms.len() {
            continue;
        }
        if magnitude {
            parts = vec![graph.point(PointPass::Magnitude, parts)];
        } else {
            parts = vec![graph.blend(&parts.into_iter().map(|part| (part, 1.0)).collect::<Vec<_>>())];
        }
    }
    graph.store(parts.pop().unwrap_or(loaded))
}
