//! Shares out the error that an 8-bit result cannot show: to fixed point, trimmed tails and splines.

use super::graph::Graph;
use super::separable::{Passes, Repeated, Step};
use super::spline::Spline;
use super::weights::FIXED_ROUNDING;
use super::{Canvas, Form, Gather, Node, Op, Pixels, PlaneKind, PointPass};
use crate::array::Element;
use std::sync::Arc;

/// Of the 0.75 levels that an 8-bit result may be off, rounding takes 0.5 and float32 a little.
pub const BUDGET: f64 = 0.245;

/// How far fixed point may brighten a picture on average, in 8-bit levels.
pub const MOST_BIAS: f64 = 0.018;

/// In 8-bit levels: what dropping tails may always use, about what fixed point uses for each tap, and what is
/// left for enlarging.
const LEAST_TRIMMING: f64 = 0.016;
const FIXED_TAP_ERROR: f64 = 0.003;
const ENLARGING_ERROR: f64 = 0.025;

impl Canvas {
    /// How many levels the input spans, if it is plain 8-bit data that may take shortcuts.
    pub fn eight_bit_range(&self) -> Option<f64> {
        let Pixels { input, output, .. } = self.pixels;
        let (high, cval) = (input.full_scale(), if self.reads_cval() { self.cval[0] } else { 0.0 });
        let allowed = matches!(input, Element::U8 | Element::I8) && output.size() == 1 && cval.is_finite();
        (allowed && self.pixels.loads_plainly()).then(|| high.max(cval) - (high - 255.0).min(cval))
    }
}

impl Graph<'_> {
    /// The worst error, in 8-bit levels, of computing the last node in fixed point.
    pub fn fixed_error(&self) -> f64 {
        let pixels = &self.canvas.pixels;
        let plain_bytes =
            (pixels.input, pixels.output) == (Element::U8, Element::U8) && pixels.stores_plainly();
        if !plain_bytes || self.canvas.eight_bit_range() != Some(255.0) {
            return f64::INFINITY;
        }
        let mut errors: Vec<f64> = Vec::new();
        for (id, node) in self.nodes.iter().enumerate() {
            let inherited = node.inputs.iter().map(|&input| errors[input]);
            errors.push(match &node.op {
                Op::Point(PointPass::Blend(weights)) => {
                    // A gain saturates, which suits only the store.
                    let is_stored = self.nodes.get(id + 1).is_some_and(|next| matches!(next.op, Op::Store));
                    let own = if weights.gain().is_none() || is_stored {
                        weights.fixed_error
                    } else {
                        f64::INFINITY
                    };
                    own + inherited
                        .zip(&weights.double)
                        .map(|(error, weight)| error * weight.abs())
                        .sum::<f64>()
                }
                _ => self.own_fixed_error(node) + inherited.fold(0.0, f64::max),
            });
        }
        errors[errors.len() - 1]
    }

    /// Fixed point rounds ties up, and weights such as halves and quarters make many. This is what they add
    /// on average, in 8-bit levels, once the 8 spare bits of a loaded pixel are used up.
    pub fn fixed_bias(&self) -> f64 {
        let (mut spare_bits, mut biases) = (Vec::<u32>::new(), Vec::<f64>::new());
        for node in &self.nodes {
            let spare = node.inputs.iter().map(|&input| spare_bits[input]).min().unwrap_or(8);
            let (weights, rows) =
                node.op.weights().map_or((&[][..], 1), |weights| (&weights.fixed, weights.row_count()));
            let used_bits = || weights.iter().map(|weight| 15u32.saturating_sub(weight.trailing_zeros()));
            let ties: f64 = used_bits()
                .filter(|&used| used > spare)
                .map(|used| 1.0 / f64::from(1 << (used - spare)))
                .sum();
            spare_bits.push(spare.saturating_sub(used_bits().max().unwrap_or(0)));
            biases.push(
                ties / rows as f64 * FIXED_ROUNDING
                    + node.inputs.iter().map(|&input| biases[input]).fold(0.0, f64::max),
            );
        }
        biases[biases.len() - 1]
    }

    fn own_fixed_error(&self, node: &Node) -> f64 {
        let reads_fraction = self.canvas.reads_cval() && self.canvas.cval[0].fract() != 0.0;
        match &node.op {
            Op::Load if reads_fraction => FIXED_ROUNDING,
            Op::Source(_) | Op::Load | Op::Store => 0.0,
            // Window sums add pixels before they weight them, which 16 bits cannot hold.
            Op::Axis(pass) if matches!(pass.taps.form, Form::Window { .. }) => f64::INFINITY,
            Op::Point(PointPass::Knee { .. }) => FIXED_ROUNDING,
            Op::Plane(pass) if pass.kind.needs_floats() => f64::INFINITY,
            Op::Plane(pass)
                if let PlaneKind::Disc(disc) = &pass.kind
                    && !reads_fraction =>
            {
                disc.fixed_error()
            }
            Op::Plane(pass) if let PlaneKind::Gather(Gather::Zoom(zoom)) = &pass.kind => {
                zoom.fixed_error(pass.axes.map(|axis| node.shape[axis]))
            }
            op => op.weights().map_or(f64::INFINITY, |weights| weights.fixed_error),
        }
    }

    /// Drops the tails that an 8-bit result cannot show, with the budget that fixed point leaves over.
    pub fn trim(&mut self, sequences: &mut [Vec<Repeated>], range: f64, applications: f64) {
        let taps: usize = sequences.iter().flatten().map(|(kernel, count)| kernel.count() * count).sum();
        let spare = self.budget - self.fixed_error() - taps as f64 * FIXED_TAP_ERROR - ENLARGING_ERROR;
        for (kernel, count) in sequences.iter_mut().flatten() {
            let (trimmed, lost) = kernel.trimmed(spare.max(LEAST_TRIMMING) / applications / range);
            *kernel = trimmed;
            self.budget -= lost * range * *count as f64;
        }
    }

    /// Swaps direct sums for splines, sharing what is left of the budget between all `applications`.
    pub fn take_shortcuts(&mut self, steps: &mut [Step], range: f64, applications: f64) {
        let budget = self.budget;
        let fixed_error = |step: &Step| step.passes.blur.0.weights.fixed_error * step.count as f64;
        // Direct sums that fit fixed point are faster than any spline, which needs floats.
        if self.fixed_error() + steps.iter().map(fixed_error).sum::<f64>() <= budget {
            return;
        }
        for step in steps {
            let len = step.passes.blur.1;
            let Some(spline) = Spline::find(&step.kernel, len, budget / applications / range) else {
                continue;
            };
            let [reduce, blur, enlarge] =
                spline.passes(len, self.result_type()).map(|(taps, len)| (Arc::new(taps), len));
            step.passes = Passes { reduce: Some(reduce), blur, enlarge: Some(enlarge) };
            self.budget -= spline.error * range * step.count as f64;
        }
    }
}
