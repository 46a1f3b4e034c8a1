//! The manual's accuracy bounds, as limits on what the passes between the load and the store may add.

use crate::array::Element;
use crate::plan::graph::{Graph, Operation, Promise};
use crate::plan::image::{Alpha, Canvas, Pixels};
use crate::plan::weights::{Arithmetic, Deviation, Filter, Sampler};

/// An integer result may be 0.75 of a level off, and rounding it takes 0.5.
const LEVELS: f64 = 0.25;
/// float16 may be a unit in the last place off, which is at least 2^-11 of its value. Rounding takes half.
const FLOAT16: f64 = 1.0 / 4096.0;
const FLOAT32: f64 = 1e-5;
const FLOAT64: f64 = 1e-12;
/// An effect with a result of more than 8 bits may be off by this share of the range.
const EFFECT: f64 = 1e-4;
/// The largest sum of the absolute weights of a bicubic read.
const BICUBIC_GAIN: f64 = 1.25;
/// Roundings that the two sRGB curves are worth.
const CURVE_ROUNDINGS: f64 = 14.0;
/// Those of a share, its complement, a product and the sum.
const MIXING_ROUNDINGS: f64 = 4.0;
/// At white, encoding scales an error by 1.055 / 2.4.
const SLOPE_AT_WHITE: f64 = 0.44;

/// How many levels the input spans, if it is plain integers of 8 bits, which fixed point and splines take.
pub fn eight_bit_range(canvas: &Canvas) -> Option<f64> {
    let pixels = &canvas.pixels;
    let is_eight_bit = matches!(pixels.input, Element::U8 | Element::I8) && pixels.output.size() == 1;
    (is_eight_bit && pixels.loads_plainly()).then(|| integer_range(canvas)).filter(|range| range.is_finite())
}

/// The levels that an integer image and its border span, with zero among them.
fn integer_range(canvas: &Canvas) -> f64 {
    let input = canvas.pixels.input;
    let high = input.full_scale();
    let low = if input.is_signed_integer() { -high - 1.0 } else { 0.0 };
    match canvas.cval[0] {
        _ if !canvas.reads_cval() => high - low,
        cval if cval.is_finite() => high.max(cval) - low.min(cval),
        _ => f64::INFINITY,
    }
}

/// The measure that does not apply is infinite.
pub fn limit(graph: &Graph, arithmetic: Arithmetic) -> Deviation {
    let pixels = &graph.canvas.pixels;
    let is_integer = !pixels.output.is_float();
    // Integers may be off by the same amount everywhere, unless a division or a curve follows.
    let is_global = is_integer && !pixels.input.is_float() && pixels.loads_plainly();
    let mut share = match pixels.output {
        _ if graph.promise == Promise::Effect && pixels.output.size() > 1 => EFFECT,
        Element::F16 => FLOAT16,
        Element::F32 => FLOAT32,
        Element::F64 => FLOAT64,
        // Pixels that a non-finite border reaches have no right value.
        _ if is_global && integer_range(&graph.canvas).is_finite() => LEVELS / integer_range(&graph.canvas),
        _ if is_global => LEVELS / pixels.input.full_scale(),
        output => LEVELS / output.full_scale(),
    };
    if is_integer {
        // 64-bit integers are promised no more than float64 carries.
        share = share.max(FLOAT64) / BICUBIC_GAIN.powi(bicubic_passes(graph));
    }
    if pixels.shares.is_some() {
        share -= MIXING_ROUNDINGS * arithmetic.unit();
    }
    if pixels.linear_light {
        share -= if pixels.is_bytes() { Pixels::ROUGH_ENCODING / 255.0 } else { 0.0 };
        share = (share - CURVE_ROUNDINGS * arithmetic.unit()) / if is_integer { SLOPE_AT_WHITE } else { 1.0 };
    }
    // A quotient has the errors of both its parts. Weights of 0 and 1 cannot be chosen to round badly, and so
    // have half as much.
    if pixels.alpha == Alpha::Straight || pixels.weights.is_some() {
        share /= 2.0;
    } else if pixels.is_paired() {
        share /= 1.5;
    }
    if is_global || graph.promise == Promise::Effect {
        Deviation { local: f64::INFINITY, global: share }
    } else {
        Deviation { local: share, global: f64::INFINITY }
    }
}

fn bicubic_passes(graph: &Graph) -> i32 {
    let is_bicubic = |operation: &Operation| match operation {
        Operation::Resample { resampling, .. } => resampling.sampler == Sampler::Read(Filter::Bicubic),
        _ => false,
    };
    graph.nodes.iter().filter(|node| is_bicubic(&node.operation)).count() as i32
}
