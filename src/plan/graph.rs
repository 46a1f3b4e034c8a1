//! Builds a plan's nodes, from the load to the store.

use super::colour::Colour;
use super::kernel::Axis;
use super::weights::FIXED_ROUNDING;
use super::{AxisPass, Border, MAX_INPUTS, Node, NodeId, Op, Pattern, Pixels, Plan, PointPass};
use super::{Form, Gather, PlaneKind, PlanePass, Source, Taps, Weights};
use crate::array::{Dims, Element};
use std::sync::Arc;

/// Of the 0.75 levels that an 8-bit result may be off, rounding takes 0.5 and float32 a little.
pub const SHORTCUT_BUDGET: f64 = 0.245;

/// Float32 sums of more taps than this could drift past the accuracy bounds.
const LONGEST_SINGLE_SUM: usize = 1 << 14;

/// An image as every kind of request describes it.
#[derive(Clone)]
pub struct Canvas {
    pub shape: Vec<usize>,
    pub pixels: Pixels,
    /// The axes to blur, each with its border.
    pub axes: Vec<(usize, Border)>,
    /// The input beyond a constant border. The two alternate along the last axis, for complex numbers.
    pub cval: [f64; 2],
}

impl Canvas {
    /// The length of the `which`th blurred axis.
    pub fn len(&self, which: usize) -> usize {
        self.shape[self.axes[which].0]
    }

    /// The `which`th blurred axis, for a kernel to be applied after reducing it by `divisor`.
    pub fn reduced_axis(&self, which: usize, divisor: usize) -> Axis {
        (self.axes[which].1, (self.len(which) / divisor).max(1))
    }

    pub fn reads_cval(&self) -> bool {
        self.axes.iter().any(|&(_, border)| border == Border::Constant)
    }

    /// How many levels the input spans, if it is plain 8-bit data that may take shortcuts.
    pub fn eight_bit_range(&self) -> Option<f64> {
        let Pixels { input, output, .. } = self.pixels;
        let (high, cval) = (input.full_scale(), if self.reads_cval() { self.cval[0] } else { 0.0 });
        let allowed = matches!(input, Element::U8 | Element::I8) && output.size() == 1 && cval.is_finite();
        (allowed && self.pixels.loads_plainly()).then(|| high.max(cval) - (high - 255.0).min(cval))
    }
}

pub struct Graph<'a> {
    pub canvas: &'a Canvas,
    nodes: Vec<Node>,
    /// What passes added from now on read beyond a constant border.
    pub outside: Pattern,
    /// The error, in 8-bit levels, that approximations have used up.
    pub shortcut_error: f64,
    pub may_approximate: bool,
}

impl<'a> Graph<'a> {
    /// A graph that loads the image, and the node that holds it.
    pub fn load(canvas: &'a Canvas) -> (Self, NodeId) {
        let (pixels, mut shape) = (&canvas.pixels, Dims::from_slice(&canvas.shape));
        let mut outside: Pattern = std::array::from_fn(|index| canvas.cval[index % 2]);
        if pixels.is_paired() {
            let mut values = outside;
            Colour::new(pixels).load(&mut values, None, outside.as_chunks_mut().0);
            shape.push(1);
        } else if !pixels.loads_plainly() {
            Colour::new(pixels).load(&mut outside, None, &mut []);
        }
        let mut graph =
            Self { canvas, nodes: Vec::new(), outside, shortcut_error: 0.0, may_approximate: true };
        let mut inputs = vec![graph.add(Op::Source(Source::Image), vec![], shape.clone())];
        if pixels.masked {
            inputs.push(graph.add(Op::Source(Source::Mask), vec![], shape.clone()));
        }
        if pixels.is_paired() {
            shape[canvas.shape.len()] = 2;
        }
        let loaded = graph.add(Op::Load, inputs, shape);
        (graph, loaded)
    }

    pub fn add(&mut self, op: Op, inputs: Vec<NodeId>, shape: Dims<usize>) -> NodeId {
        self.nodes.push(Node { op, inputs, shape });
        self.nodes.len() - 1
    }

    pub fn shape(&self, node: NodeId) -> Dims<usize> {
        self.nodes[node].shape.clone()
    }

    /// The lengths of a node's blurred axes.
    pub fn lengths(&self, node: NodeId) -> Vec<usize> {
        self.canvas.axes.iter().map(|&(axis, _)| self.nodes[node].shape[axis]).collect()
    }

    pub fn result_type(&self) -> Element {
        self.canvas.pixels.output
    }

    /// Applies `taps` along the `which`th blurred axis, making it `len` long.
    pub fn along(&mut self, input: NodeId, which: usize, taps: Arc<Taps>, len: usize) -> NodeId {
        let ((axis, border), mut shape) = (self.canvas.axes[which], self.shape(input));
        let source_len = std::mem::replace(&mut shape[axis], len);
        let copies = taps.form == Form::Dense && taps.offsets == [0] && taps.weights.double == [1.0];
        if copies && len == source_len {
            return input;
        }
        self.add(
            Op::Axis(AxisPass { axis, source_len, taps, border, outside: self.outside }),
            vec![input],
            shape,
        )
    }

    pub fn point(&mut self, pass: PointPass, inputs: Vec<NodeId>) -> NodeId {
        assert!(inputs.len() <= MAX_INPUTS);
        let shape = self.shape(inputs[0]);
        self.add(Op::Point(pass), inputs, shape)
    }

    pub fn blend(&mut self, parts: &[(NodeId, f64)]) -> NodeId {
        let (inputs, weights) = parts.iter().copied().unzip();
        self.point(PointPass::Blend(Weights::one_row(weights, self.result_type())), inputs)
    }

    /// The worst error, in 8-bit levels, of computing the last node in fixed point.
    pub fn fixed_error(&self) -> f64 {
        let pixels = &self.canvas.pixels;
        let plain_bytes =
            (pixels.input, pixels.output) == (Element::U8, Element::U8) && pixels.stores_plainly();
        if !plain_bytes || self.canvas.eight_bit_range() != Some(255.0) {
            return f64::INFINITY;
        }
        let mut errors: Vec<f64> = Vec::new();
        for node in &self.nodes {
            let own = match &node.op {
                Op::Load if self.canvas.reads_cval() => FIXED_ROUNDING,
                Op::Source(_) | Op::Load | Op::Store => 0.0,
                // Window sums add pixels before they weight them, which 16 bits cannot hold.
                Op::Axis(pass) if matches!(pass.taps.form, Form::Window { .. }) => f64::INFINITY,
                Op::Plane(PlanePass { kind: PlaneKind::Disc(disc), .. })
                    if !disc.varies()
                        && (!self.canvas.reads_cval() || self.canvas.cval[0].fract() == 0.0) =>
                {
                    disc.fixed_error()
                }
                Op::Plane(PlanePass { axes, kind: PlaneKind::Gather(Gather::Zoom(zoom)), .. }) => {
                    zoom.fixed_error(axes.map(|axis| node.shape[axis]))
                }
                op => op.weights().map_or(f64::INFINITY, |weights| weights.fixed_error),
            };
            errors.push(own + node.inputs.iter().map(|&input| errors[input]).fold(0.0, f64::max));
        }
        errors[errors.len() - 1]
    }

    pub fn store(mut self, result: NodeId, variance: Vec<f64>) -> Plan {
        let pixels = self.canvas.pixels.clone();
        self.add(Op::Store, vec![result], self.shape(0));
        let mut all_weights = self.nodes.iter().filter_map(|node| node.op.weights());
        let has_long_sum = all_weights.any(|weights| weights.longest_row() > LONGEST_SINGLE_SUM);
        let overflows = self.canvas.reads_cval()
            && self.outside.iter().any(|&v| v.is_finite() && (v as f32).is_infinite());
        let precision =
            if pixels.input.needs_double() || pixels.output.needs_double() || has_long_sum || overflows {
                Element::F64
            } else if self.shortcut_error + self.fixed_error() <= SHORTCUT_BUDGET {
                Element::Fixed
            } else {
                Element::F32
            };
        Plan { nodes: self.nodes, pixels, precision, variance }
    }
}
