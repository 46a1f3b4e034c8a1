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
    let axes = || (0..radius.len()).map(|which| (which, canvas.reduced_axis(which, downsample[which])));
    let sequences =
        axes().map(|(which, axis)| vec![(profile.kernel(radius[which], filter, axis), iterations)]);
    let mut plan = pipeline(canvas, downsample, filter, sequences.collect());
    for (which, (_, len)) in axes() {
        let pixel_size = canvas.len(which) as f64 / len as f64;
        plan.variance[which] +=
            profile.variance(radius[which], filter) * iterations as f64 * pixel_size.powi(2);
    }
    plan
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
    working.node = graph.convolve(working.node, sequences);
    let enlarged = graph.blit(&working, &graph.lengths(loaded), filter);
    Plan { variance: enlarged.variance, ..graph.store(enlarged.node) }
}
