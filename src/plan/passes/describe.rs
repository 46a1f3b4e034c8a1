//! A plan in words, for `gblur.explain`.

use super::nodes::{NodeId, Op, Plan, PointPass};
use super::plane::PlaneKind;
use crate::array::Element;
use crate::plan::image::Alpha;
use crate::plan::weights::{Factoring, Form};

impl Plan {
    /// One line for each pass.
    pub fn describe(&self) -> Vec<String> {
        (0..self.nodes.len()).filter_map(|node| self.describe_node(node)).collect()
    }

    fn describe_node(&self, node: NodeId) -> Option<String> {
        let pixels = &self.pixels;
        let options = |names: [&'static str; 3]| {
            let used = [pixels.linear_light, pixels.alpha == Alpha::Straight, pixels.is_paired()];
            names
                .into_iter()
                .zip(used)
                .filter(|(_, used)| *used)
                .map(|(name, _)| format!(", {name}"))
                .collect::<String>()
        };
        Some(match &self.nodes[node].op {
            Op::Source(_) => return None,
            Op::Load => {
                let pairing =
                    if pixels.weights.is_some() { "apply weights" } else { "leave out missing values" };
                format!("load{}", options(["decode sRGB", "weight by alpha", pairing]))
            }
            Op::Store => {
                let mixing = if pixels.shares.is_some() { ", mix with the input" } else { "" };
                format!("store{}{mixing}", options(["encode sRGB", "divide by alpha", "renormalise"]))
            }
            Op::Axis(pass) if pass.by_line.is_some() => {
                let kernels = pass.variants().len();
                let taps = pass.taps.longest_row();
                format!("convolve axis {}, {kernels} kernels of up to {taps} taps", pass.axis)
            }
            Op::Axis(pass) => {
                let from = pass.source_len;
                let to = self.nodes[node].shape[pass.axis];
                let verb = match pass.taps.form {
                    Form::Resample if to < from => "reduce",
                    Form::Resample => "enlarge",
                    _ if pass.taps.is_shift() => "pad",
                    _ => "convolve",
                };
                let sizes = if from == to { String::new() } else { format!(" from {from} to {to}") };
                let taps = match &pass.taps.factored {
                    Some(Factoring::Box(_)) if self.precision == Element::Fixed => {
                        format!("{} taps in a running sum", pass.taps.width())
                    }
                    Some(Factoring::Box(_)) => format!("{} taps in nested sums", pass.taps.width()),
                    Some(Factoring::Gaussian(factored)) => {
                        format!("{} taps in blocks of {}", pass.taps.width(), factored.shape.block())
                    }
                    None => format!("{} taps", pass.taps.weights.longest_row()),
                };
                format!("{verb} axis {}{sizes}, {taps}", pass.axis)
            }
            Op::Plane(pass) => match &pass.kind {
                PlaneKind::Stencil { shifts, .. } => format!("stencil, {} taps", shifts.len()),
                PlaneKind::Disc(disc) => format!("disc of radius {}", disc.radius),
                PlaneKind::Gather(_) => "gather".into(),
            },
            Op::Point(PointPass::Blend(weights)) => format!("blend {:.3?}", weights.double),
            Op::Point(PointPass::Magnitude) => "magnitude".into(),
            Op::Point(PointPass::Knee { threshold, .. }) => format!("keep what exceeds {threshold}"),
        })
    }
}
