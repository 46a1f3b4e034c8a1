//! The game-engine pipeline: reduce, blur some number of times, enlarge.

use super::graph::Graph;
use super::separable::Repeated;
use super::{Canvas, Filter, Plan, Profile};

/// `radius` and `downsample` have one entry per blurred axis.
pub fn blur(
    canvas: &Canvas,
    profile: &Profile,
    radius: &[f64],
    downsample: &[usize],
    iterations: usize,
    filter: Filter,
) -> Plan {
    let sequences = radius.iter().map(|&radius| vec![(profile.kernel(radius, filter), iterations)]);
    pipeline(canvas, downsample, filter, sequences.collect())
}

pub(super) fn pipeline(
    canvas: &Canvas,
    downsample: &[usize],
    filter: Filter,
    sequences: Vec<Vec<Repeated>>,
) -> Plan {
    let (mut graph, loaded) = Graph::load(canvas);
    // Bicubic overshoots, which would magnify both the range of the working image and any error in it.
    graph.may_approximate = filter != Filter::Bicubic || downsample.iter().all(|&divisor| divisor == 1);
    let mut working = graph.reduce(loaded, downsample, filter);
    for (which, (sequence, len)) in sequences.iter().zip(graph.lengths(working.node)).enumerate() {
        let variance: f64 = sequence.iter().map(|(kernel, count)| kernel.variance() * *count as f64).sum();
        working.variance[which] += variance * (canvas.len(which) as f64 / len as f64).powi(2);
    }
    working.node = graph.convolve(working.node, sequences);
    let enlarged = graph.blit(&working, &graph.lengths(loaded), filter);
    graph.store(
        enlarged.node,
        enlarged.variance.into_iter().map(|variance| variance.max(0.0).sqrt()).collect(),
    )
}
