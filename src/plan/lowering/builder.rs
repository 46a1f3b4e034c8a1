//! Collects a plan's nodes, and keeps count of how far each can be from exact.

use super::bounds;
use crate::array::{Dims, Element};
use crate::plan::graph::{Graph, Promise};
use crate::plan::image::{Canvas, Pattern};
use crate::plan::passes::{AxisPass, Node, NodeId, Op};
use crate::plan::weights::{Arithmetic, Deviation, Taps};
use std::sync::Arc;

/// What an engine can do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Abilities {
    pub fixed_point: bool,
    pub float64: bool,
    /// It runs [`crate::plan::Form::Factored`].
    pub factored: bool,
    /// It runs [`crate::plan::Weights::pairs`] in fixed point, and in floats for kernels of up to so many taps.
    pub paired_float_taps: usize,
    /// It runs [`crate::plan::Pixels::has_one_weight`].
    pub one_weight: bool,
    /// It adds this many products at a time, then adds up those sums.
    pub block: usize,
}

/// A node, with what passes that read it need to know.
#[derive(Clone, Copy)]
pub struct Lowered {
    pub node: NodeId,
    /// What lies beyond a constant border.
    pub outside: Pattern,
    pub deviation: Deviation,
}

pub struct Builder<'a> {
    pub canvas: &'a Canvas,
    pub abilities: Abilities,
    pub arithmetic: Arithmetic,
    /// How far the result may be from exact.
    pub limit: Deviation,
    pub nodes: Vec<Node>,
}

impl<'a> Builder<'a> {
    pub fn new(graph: &'a Graph, abilities: Abilities, precision: Element) -> Self {
        let canvas = &graph.canvas;
        let is_final = precision == canvas.pixels.output && graph.promise != Promise::Gradient;
        let arithmetic = Arithmetic { precision, block: abilities.block, is_final };
        let nodes = Vec::with_capacity(graph.nodes.len() + 4);
        Self { canvas, abilities, arithmetic, limit: bounds::limit(graph, arithmetic), nodes }
    }

    pub fn is_fixed(&self) -> bool {
        self.arithmetic.precision == Element::Fixed
    }

    pub fn may_pair(&self, taps: usize) -> bool {
        self.is_fixed() || taps <= self.abilities.paired_float_taps
    }

    pub fn shape(&self, node: NodeId) -> Dims<usize> {
        Dims::from_slice(&self.nodes[node].shape)
    }

    /// The length of a node's `which`th blurred axis.
    pub fn len(&self, node: NodeId, which: usize) -> usize {
        self.nodes[node].shape[self.canvas.axis(which)]
    }

    pub fn add(&mut self, op: Op, inputs: &[NodeId], shape: Dims<usize>) -> NodeId {
        self.nodes.push(Node { op, inputs: inputs.into(), shape });
        self.nodes.len() - 1
    }

    /// Applies `taps` along the `which`th blurred axis, making it `len` long.
    pub fn along(&mut self, input: Lowered, which: usize, taps: Arc<Taps>, len: usize) -> Lowered {
        let (axis, border) = self.canvas.axes[which];
        let mut shape = self.shape(input.node);
        let source_len = std::mem::replace(&mut shape[axis], len);
        if taps.is_shift() && taps.offsets == [0] && len == source_len {
            return input;
        }
        let own = if taps.is_shift() { Deviation::default() } else { taps.weights.deviation };
        let pass = AxisPass { axis, source_len, taps, border, outside: input.outside, by_line: None };
        let node = self.add(Op::Axis(pass), &[input.node], shape);
        Lowered { node, deviation: input.deviation + own, ..input }
    }
}
