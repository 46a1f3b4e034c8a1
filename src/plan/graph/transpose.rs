//! The transpose of a linear graph, which carries a gradient back through it.
//!
//! A convolution extends its input by the border, and then weighs it. So its transpose weighs with the flipped
//! kernel, going on past the ends, and then *folds* what lies beyond them onto the pixels that the border read.

use super::operations::{Graph, Neighbourhood, Operation, Promise, Repeated, Value, Varied};
use crate::array::Dims;
use crate::error::{Error, Result};
use crate::plan::image::{Border, Line};
use crate::plan::weights::{Forward, Profile, Transposed};
use crate::watch::Watch;
use std::sync::Arc;

/// A Gaussian or a box with more taps keeps its formula, for the sake of its shortcuts, and so needs a pass
/// that pads. A shorter one is moved along instead. Those shortcuts start to repay a pass at about this width.
const MOST_MOVED_TAPS: usize = 128;
/// Bounds the margins' memory, as the forward shortcuts bound their reach.
const MOST_PADDED_LENGTHS: usize = 16;

impl Graph {
    /// The graph must be `blur`'s, on plain floats. A constant border adds nothing to a gradient.
    pub fn transposed(&self, watch: &mut Watch) -> Result<Self> {
        let mut canvas = self.canvas.clone();
        canvas.shape = self.result_shape();
        canvas.cval = [0.0; 2];
        let folds: Dims<bool> = (0..canvas.axes.len()).map(|which| self.needs_folding(which)).collect();
        for ((_, border), _) in canvas.axes.iter_mut().zip(&folds).filter(|(_, folds)| **folds) {
            *border = Border::Constant;
        }
        let mut back =
            Transposer { forward: self, folds, graph: Self::new(canvas, Promise::Gradient), watch };

        // What each node's readers hand back to it.
        let mut handed_back: Vec<Dims<(Value, f64)>> = vec![Dims::new(); self.nodes.len()];
        handed_back[self.nodes.len() - 1].push((Self::INPUT, 1.0));
        for (index, node) in self.nodes.iter().enumerate().rev() {
            let gradient = back.graph.blend(&handed_back[index]);
            if let Operation::Blend(weights) = &node.operation {
                for (&input, &weight) in node.inputs.iter().zip(weights) {
                    handed_back[input].push((gradient, weight));
                }
            } else if let Some(&input) = node.inputs.first() {
                handed_back[input]
                    .push((back.operation(&node.operation, gradient, &self.lengths(input))?, 1.0));
            }
        }
        Ok(back.graph)
    }

    /// Otherwise the flipped kernels with the same border are the transpose.
    fn needs_folding(&self, which: usize) -> bool {
        let is_lopsided = |operation: &Operation| match operation {
            Operation::Convolve(kernels) => {
                kernels.iter().any(|kernel| kernel.which == which && !is_symmetric(&kernel.profile))
            }
            Operation::ConvolveByLine { axes, .. } => !axes[which].profiles.iter().all(is_symmetric),
            Operation::Plane(_) => true,
            _ => false,
        };
        match self.canvas.border(which) {
            Border::Wrap | Border::Constant => false,
            Border::Reflect => self.nodes.iter().any(|node| is_lopsided(&node.operation)),
            Border::Mirror | Border::Nearest => true,
        }
    }
}

fn is_symmetric(profile: &Profile) -> bool {
    if let Profile::Taps(kernel) = profile { kernel.is_symmetric() } else { true }
}

/// Past `len`, a kernel can be folded onto the axis instead, and then has `2 * len` taps. A margin is the cheaper
/// until it is as many times longer than the axis as that is longer than a formula's cost.
fn widest_padding(len: usize) -> usize {
    len * (len / MOST_MOVED_TAPS).clamp(1, MOST_PADDED_LENGTHS)
}

/// The kernels that stand for those of one axis, and the pixels that they make beyond each end.
#[derive(Clone)]
struct Flipped {
    profiles: Arc<[Profile]>,
    margin: usize,
    /// The input must be given the margins first.
    needs_padding: bool,
}

struct Transposer<'a, 'b> {
    forward: &'a Graph,
    /// For each blurred axis.
    folds: Dims<bool>,
    graph: Graph,
    watch: &'a mut Watch<'b>,
}

impl Transposer<'_, '_> {
    /// `lengths` are those of the operation's input.
    fn operation(&mut self, operation: &Operation, gradient: Value, lengths: &[usize]) -> Result<Value> {
        match operation {
            Operation::Convolve(kernels) => self.convolution(kernels, gradient, lengths),
            Operation::ConvolveByLine { axes, count } => self.by_line(axes, *count, gradient, lengths),
            &Operation::Resample { which, resampling } => {
                Ok(self.table(gradient, which, Forward::Resample(resampling), lengths[which]))
            }
            Operation::Plane(Neighbourhood::Stencil(taps)) => Ok(self.stencil(taps, gradient, lengths)),
            _ => Err(Error::Bug("only a blur has a transpose".into())),
        }
    }

    fn line(&self, which: usize, len: usize) -> Line {
        Line { border: self.forward.canvas.border(which), len }
    }

    fn flip(&mut self, profiles: &[Profile], which: usize, lengths: &[usize]) -> Result<Flipped> {
        let line = self.line(which, lengths[which]);
        let reach = profiles.iter().map(Profile::reach).max().unwrap_or(0);
        let is_wide_formula =
            |profile: &Profile| !matches!(profile, Profile::Taps(_)) && profile.count() > MOST_MOVED_TAPS;
        if !self.folds[which] || (reach <= widest_padding(line.len) && profiles.iter().any(is_wide_formula)) {
            let flip = |profile: &Profile| match profile {
                Profile::Taps(kernel) => Profile::Taps(kernel.clone().flipped(0)),
                formula => formula.clone(),
            };
            let margin = if self.folds[which] { reach } else { 0 };
            return Ok(Flipped {
                profiles: profiles.iter().map(flip).collect(),
                margin,
                needs_padding: true,
            });
        }
        let margin = reach.min(line.len);
        let flip = |profile: &Profile| {
            let kernel = match profile {
                _ if profile.reach() <= line.len && profile.is_short() => profile.kernel(),
                _ if profile.is_short() => profile.kernel().folded(line),
                _ => profile.folded(line, self.watch)?,
            };
            Ok(Profile::Taps(kernel.flipped(margin)))
        };
        Ok(Flipped {
            profiles: profiles.iter().map(flip).collect::<Result<_>>()?,
            margin,
            needs_padding: false,
        })
    }

    /// There is one kernel to an axis, and all have the same count. With zeros outside, the axes commute.
    fn convolution(&mut self, kernels: &[Repeated], gradient: Value, lengths: &[usize]) -> Result<Value> {
        let mut axes = Vec::new();
        for kernel in kernels {
            axes.push((
                kernel.which,
                self.flip(std::slice::from_ref(&kernel.profile), kernel.which, lengths)?,
            ));
        }
        let operation = |count| {
            let repeated = |(which, flipped): &(usize, Flipped)| Repeated {
                which: *which,
                profile: flipped.profiles[0].clone(),
                count,
            };
            Operation::Convolve(axes.iter().map(repeated).collect())
        };
        Ok(self.repeated(gradient, &axes, kernels[0].count, operation))
    }

    fn by_line(
        &mut self,
        varied: &[Varied],
        count: usize,
        gradient: Value,
        lengths: &[usize],
    ) -> Result<Value> {
        let mut axes: Vec<(usize, Flipped)> = Vec::new();
        for (which, own) in varied.iter().enumerate() {
            // Axes that share their kernels share the flipped ones, unless some are folded onto them.
            let is_alike = |other: &usize| {
                Arc::ptr_eq(&varied[*other].profiles, &own.profiles)
                    && self.folds[*other] == self.folds[which]
                    && own.reach() <= lengths[*other].min(lengths[which])
            };
            let flipped = match (0..which).find(is_alike) {
                Some(other) => axes[other].1.clone(),
                None => self.flip(&own.profiles, which, lengths)?,
            };
            axes.push((which, flipped));
        }
        let operation = |active: &[(usize, Flipped)], count| {
            let mut axes = vec![Varied::identity(); varied.len()];
            for (which, flipped) in active {
                axes[*which] = Varied { profiles: flipped.profiles.clone(), ..varied[*which].clone() };
            }
            Operation::ConvolveByLine { axes, count }
        };
        let blurred = &self.forward.canvas.axes;
        if !varied.iter().any(|own| blurred.iter().any(|&(axis, _)| own.choices.varies_along(axis))) {
            return Ok(self.repeated(gradient, &axes, count, |count| operation(&axes, count)));
        }
        // A kernel that changes along another blurred axis does not commute with that axis's.
        let turns = (0..count).flat_map(|_| axes.chunks(1).rev());
        Ok(turns.fold(gradient, |value, axis| self.repeated(value, axis, 1, |_| operation(axis, 1))))
    }

    fn stencil(&mut self, taps: &[([isize; 2], f64)], gradient: Value, lengths: &[usize]) -> Value {
        let lines = [0, 1].map(|which| self.line(which, lengths[which]));
        let flip = |&(shift, weight): &([isize; 2], f64)| {
            ([0, 1].map(|which| -lines[which].border.fold(shift[which], lines[which].len)), weight)
        };
        let taps: Vec<_> = taps.iter().map(flip).collect();
        let axes = [0, 1].map(|which| {
            let reach = taps.iter().map(|(shift, _)| shift[which].unsigned_abs()).max().unwrap_or(0);
            let margin = if self.folds[which] { reach } else { 0 };
            (which, Flipped { profiles: Arc::new([]), margin, needs_padding: true })
        });
        self.repeated(gradient, &axes, 1, |_| Operation::Plane(Neighbourhood::Stencil(taps.clone())))
    }

    /// Applies `operation(n)`, which is `n` applications, `count` times in all. Margins are folded after each.
    fn repeated(
        &mut self,
        mut value: Value,
        axes: &[(usize, Flipped)],
        count: usize,
        operation: impl Fn(usize) -> Operation,
    ) -> Value {
        let with_margins = || axes.iter().filter(|(_, flipped)| flipped.margin > 0);
        if with_margins().count() == 0 {
            return self.graph.apply(operation(count), &[value]);
        }
        let lengths = self.graph.lengths(value);
        let longer = |which: usize, flipped: &Flipped| lengths[which] + 2 * flipped.margin;
        for _ in 0..count {
            for (which, flipped) in with_margins().filter(|(_, flipped)| flipped.needs_padding) {
                value = self.graph.apply(Operation::Pad { which: *which }, &[value]);
                self.graph.nodes[value].lengths[*which] = longer(*which, flipped);
            }
            value = self.graph.apply(operation(1), &[value]);
            for (which, flipped) in with_margins() {
                self.graph.nodes[value].lengths[*which] = longer(*which, flipped);
            }
            for (which, flipped) in with_margins() {
                value = self.table(value, *which, Forward::Pad(flipped.margin), lengths[*which]);
            }
        }
        value
    }

    /// The transpose of a pass whose input is `len` long.
    fn table(&mut self, gradient: Value, which: usize, forward: Forward, len: usize) -> Value {
        let line = self.line(which, len);
        let table = Transposed { forward, line, outputs: self.graph.lengths(gradient)[which] };
        let value = self.graph.apply(Operation::Transposed { which, table }, &[gradient]);
        self.graph.nodes[value].lengths[which] = len;
        value
    }
}
