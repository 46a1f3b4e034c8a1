//! What a step is.

use super::settings::Router;
use crate::array::Layout;
use crate::cpu::axis::{Route, Sizes};
use crate::plan::NodeId;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// One of the caller's arrays, or a node that an earlier stage kept.
    Given(NodeId),
    /// Memory of the tile's own, which the step with this index fills.
    Scratch(usize),
    /// The tile's part of the stage's output.
    Target,
}

#[derive(Clone)]
pub struct Operand {
    pub place: Place,
    pub layout: Layout,
    /// The operand is the input of this pass, whose rows its reader makes as it goes. For the second pad of
    /// a plane, it is the input of the first.
    pub unmade: Option<NodeId>,
}

#[derive(Clone, Copy)]
pub enum Action {
    /// Changes the layout, keeping the type.
    Copy,
    /// Changes the type to or from the working type.
    Convert,
    /// A pass along an axis.
    Axis { node: NodeId, route: Route, sizes: Sizes },
    /// A convolution along the last axis but the channels, with the one before it, which is its input's
    /// [`Operand::unmade`].
    Separable { node: NodeId, sizes: Sizes, down: Route, streams: bool },
    /// Both pads of a plane. The first is its input's [`Operand::unmade`].
    Pad { node: NodeId },
    /// A pass along an axis whose lines have taps of their own, and so routes too.
    ByLine { node: NodeId, router: Router },
    /// Any other pass.
    Pass { node: NodeId },
}

pub struct Step {
    pub action: Action,
    pub inputs: SmallVec<[Operand; 1]>,
    pub output: Operand,
    /// The last step to read its output.
    pub last_reader: usize,
}
