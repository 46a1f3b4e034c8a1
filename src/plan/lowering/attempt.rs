//! Lowers a graph in each arithmetic, coarsest first, until its worst error fits the bounds.

use super::bias::fixed_offset;
use super::bounds::eight_bit_range;
use super::builder::{Abilities, Builder, Lowered};
use super::{by_line, convolution, plane};
use crate::array::{Dims, Element};
use crate::error::Result;
use crate::plan::graph::{Graph, Operation};
use crate::plan::image::{Canvas, Map, Pattern};
use crate::plan::passes::{NodeId, Op, Plan, PointPass, Source};
use crate::plan::weights::{Deviation, FIXED_ROUNDING, Resampling, Sampler, Taps, Transposed, Weights, knee};
use crate::watch::Watch;
use std::sync::Arc;

/// A triangle that reaches further is made of narrower ones, so that no row grows with the image.
const WIDEST_TRIANGLE: f64 = 1024.0;

pub fn lower(graph: &Graph, abilities: Abilities, watch: &mut Watch) -> Result<Plan> {
    if abilities.one_weight && could_have_one_weight(graph) {
        let mut graph = graph.clone();
        graph.canvas.pixels.has_one_weight = true;
        return lower(&graph, Abilities { one_weight: false, ..abilities }, watch);
    }
    let canvas = &graph.canvas;
    let pixels = &canvas.pixels;
    let plain_bytes = pixels.is_bytes() && pixels.is_plain();
    let may_be_fixed = abilities.fixed_point && plain_bytes && eight_bit_range(canvas) == Some(255.0);
    let overflows = |value: &f64| value.is_finite() && (*value as f32).is_infinite();
    let needs_double = pixels.input.needs_double()
        || pixels.output.needs_double()
        || (canvas.reads_cval() && pixels.loaded(canvas.cval).iter().any(overflows));
    let finest = if needs_double || abilities.float64 { Element::F64 } else { Element::F32 };
    let coarser = [(Element::Fixed, may_be_fixed), (Element::F32, finest == Element::F64 && !needs_double)];
    for (precision, _) in coarser.into_iter().filter(|&(_, is_possible)| is_possible) {
        if let Some(plan) = attempt(graph, Builder::new(graph, abilities, precision), false, watch)? {
            return Ok(plan);
        }
    }
    let plan = attempt(graph, Builder::new(graph, abilities, finest), true, watch)?;
    Ok(plan.expect("the last attempt never gives up"))
}

/// Whether the last axis holds three channels that nothing tells apart.
fn could_have_one_weight(graph: &Graph) -> bool {
    let Canvas { shape, pixels, axes, .. } = &graph.canvas;
    let Some(weights) = &pixels.weights else { return false };
    let last = shape.len() - 1;
    let varies = |operation: &Operation| match operation {
        Operation::ConvolveByLine { axes, .. } => axes.iter().any(|varied| varied.choices.varies_along(last)),
        Operation::Knee { .. } => true,
        _ => false,
    };
    let has_gaps = pixels.omit_nan || pixels.masked || pixels.nodata.is_some();
    shape[last] == 3
        && weights.shape[last] == 1
        && !has_gaps
        && axes.iter().all(|&(axis, _)| axis != last)
        && !graph.nodes.iter().any(|node| varies(&node.operation))
}

/// Gives up once the error is past the limit, unless this `is_last`.
fn attempt(graph: &Graph, mut builder: Builder, is_last: bool, watch: &mut Watch) -> Result<Option<Plan>> {
    let mut values: Vec<Lowered> = Vec::with_capacity(graph.nodes.len());
    let mut transposed: Vec<(Transposed, Arc<Taps>)> = Vec::new();
    let mut fits = true;
    for (index, node) in graph.nodes.iter().enumerate() {
        let inputs: Dims<Lowered> = node.inputs.iter().map(|&input| values[input]).collect();
        let is_result = index + 1 == graph.nodes.len();
        let value = match &node.operation {
            Operation::Input => load(&mut builder),
            Operation::Convolve(kernels) => {
                if !is_last && convolution::is_hopeless(&builder, inputs[0], kernels) {
                    return Ok(None);
                }
                convolution::lower(&mut builder, inputs[0], kernels, &node.lengths, is_result, watch)?
            }
            Operation::ConvolveByLine { axes, count } => {
                if !is_last && by_line::is_hopeless(&builder, axes, *count) {
                    return Ok(None);
                }
                by_line::lower(&mut builder, inputs[0], axes, *count, &node.lengths, is_result, watch)?
            }
            Operation::Resample { which, resampling } => {
                watch.check(0.0)?;
                resample(&mut builder, inputs[0], *which, *resampling, node.lengths[*which])
            }
            &Operation::Pad { which } => {
                let margin = (node.lengths[which] - builder.len(inputs[0].node, which)) / 2;
                builder.along(inputs[0], which, Taps::shift(-(margin as isize)).into(), node.lengths[which])
            }
            Operation::Transposed { which, table } => {
                watch.check(0.0)?;
                // Each iteration of a kernel folds in the same way.
                let known = transposed.iter().position(|(known, _)| known == table).unwrap_or_else(|| {
                    transposed.push((*table, table.taps(builder.arithmetic).into()));
                    transposed.len() - 1
                });
                builder.along(inputs[0], *which, transposed[known].1.clone(), table.line.len)
            }
            Operation::Plane(neighbourhood) => plane::lower(&mut builder, inputs[0], neighbourhood),
            Operation::Blend(weights) => blend(&mut builder, &inputs, weights, is_result),
            Operation::Magnitude => magnitude(&mut builder, &inputs),
            Operation::Knee { threshold } => above_knee(&mut builder, inputs[0], *threshold),
        };
        fits &= value.deviation.is_within(builder.limit);
        if !fits && !is_last {
            return Ok(None);
        }
        values.push(value);
    }
    let result = values[values.len() - 1];
    let offset = if builder.is_fixed() { fixed_offset(&builder, result) } else { Some(0) };
    store(&mut builder, result);
    let precision = builder.arithmetic.precision;
    Ok(offset.map(|fixed_offset| Plan {
        nodes: builder.nodes,
        pixels: graph.canvas.pixels.clone(),
        precision,
        is_within_bounds: fits || precision == Element::F64,
        fixed_offset,
    }))
}

fn load(builder: &mut Builder) -> Lowered {
    let canvas = builder.canvas;
    let pixels = &canvas.pixels;
    // Pairs lie along an axis of their own.
    let shape =
        |pair: usize| canvas.shape.iter().copied().chain(pixels.is_paired().then_some(pair)).collect();
    let sources = [Some(Source::Image), pixels.masked.then_some(Source::Mask)].into_iter().flatten();
    let mut inputs: Dims<_> = sources.map(|source| builder.add(Op::Source(source), &[], shape(1))).collect();
    inputs.extend(pixels.weights.as_ref().map(|map| source_of_map(builder, Source::Weights, map)));
    let reads_fraction = builder.is_fixed() && canvas.reads_cval() && canvas.cval[0].fract() != 0.0;
    let mut working: Dims<usize> = shape(if pixels.has_one_weight { 1 } else { 2 });
    working[canvas.shape.len() - 1] += usize::from(pixels.has_one_weight);
    Lowered {
        node: builder.add(Op::Load, &inputs, working),
        outside: if canvas.reads_cval() { pixels.loaded(canvas.cval) } else { Pattern::default() },
        deviation: if reads_fraction { Deviation::of_levels(FIXED_ROUNDING) } else { Deviation::default() },
    }
}

fn store(builder: &mut Builder, result: Lowered) {
    let pixels = &builder.canvas.pixels;
    let mut shape = builder.shape(result.node);
    shape[builder.canvas.shape.len()..].fill(1);
    shape[builder.canvas.shape.len() - 1] -= usize::from(pixels.has_one_weight);
    let mut inputs = Dims::from_slice(&[result.node]);
    if pixels.keeps_input() {
        inputs.push(builder.add(Op::Source(Source::Image), &[], shape.clone()));
    }
    inputs.extend(pixels.shares.as_ref().map(|map| source_of_map(builder, Source::Shares, map)));
    builder.add(Op::Store, &inputs, shape);
}

fn source_of_map(builder: &mut Builder, source: Source, map: &Map) -> NodeId {
    let mut shape = map.shape.clone();
    shape.resize(builder.shape(0).len(), 1);
    builder.add(Op::Source(source), &[], shape)
}

fn resample(
    builder: &mut Builder,
    input: Lowered,
    which: usize,
    resampling: Resampling,
    len: usize,
) -> Lowered {
    let mut along = |input, sampler, len| {
        let taps = Taps::resampling(resampling.with(sampler), builder.arithmetic);
        builder.along(input, which, Arc::new(taps), len)
    };
    if resampling.sampler != Sampler::Triangle || resampling.ratio() <= WIDEST_TRIANGLE {
        return along(input, resampling.sampler, len);
    }
    let parts = resampling.ratio().sqrt() as usize;
    let narrow = along(input, Sampler::NarrowTriangles(parts), (len + 1) * parts - 1);
    along(narrow, Sampler::JoinedTriangles(parts), len)
}

fn point(builder: &mut Builder, pass: PointPass, inputs: &[Lowered], deviation: Deviation) -> Lowered {
    let nodes: Dims<_> = inputs.iter().map(|input| input.node).collect();
    let node = builder.add(Op::Point(pass), &nodes, builder.shape(nodes[0]));
    Lowered { node, deviation, outside: inputs[0].outside }
}

fn worst(inputs: &[Lowered]) -> Deviation {
    inputs.iter().map(|input| input.deviation).fold(Deviation::default(), Deviation::max)
}

fn blend(builder: &mut Builder, inputs: &[Lowered], shares: &[f64], is_result: bool) -> Lowered {
    let weights = Weights::with_gain(shares.to_vec(), builder.arithmetic);
    let inherited = if !builder.is_fixed() {
        worst(inputs)
    } else if weights.gain().is_some() && !(is_result && builder.canvas.pixels.stores_plainly()) {
        // A gain saturates, which suits only a plain store.
        Deviation::UNBOUNDED
    } else {
        let weighted = inputs.iter().zip(shares).map(|(input, share)| input.deviation.global * share.abs());
        Deviation::of_range(weighted.sum())
    };
    let deviation = inherited + weights.deviation;
    point(builder, PointPass::Blend(weights), inputs, deviation)
}

fn magnitude(builder: &mut Builder, inputs: &[Lowered]) -> Lowered {
    let own = if builder.is_fixed() { Deviation::UNBOUNDED } else { builder.arithmetic.chain(inputs.len()) };
    point(builder, PointPass::Magnitude, inputs, worst(inputs) + own)
}

fn above_knee(builder: &mut Builder, input: Lowered, threshold: f64) -> Lowered {
    // Alpha does not glow, and nor does the weight that a value is paired with.
    let pixels = &builder.canvas.pixels;
    let pair = 1 + usize::from(pixels.is_paired());
    let gain: Pattern =
        std::array::from_fn(|index| (index % pair == 0 && pixels.is_colour(index / pair)).into());
    let own =
        if builder.is_fixed() { Deviation::of_levels(FIXED_ROUNDING) } else { builder.arithmetic.chain(4) };
    let bright = point(builder, PointPass::Knee { threshold, gain }, &[input], input.deviation + own);
    Lowered {
        outside: std::array::from_fn(|index| knee(input.outside[index], threshold) * gain[index]),
        ..bright
    }
}
