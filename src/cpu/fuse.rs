//! The passes of a tile that need no array of their own. None of this changes a bit of the result.

use super::lane::Lane;
use crate::array::{LONG_RUN, View};
use crate::plan::{AxisPass, Border, Form, NodeId, Op, Part, Plan, Tile};

/// The node that writes the tile's output: the one before a plain store, where it can do the converting.
pub fn last_pass<W: Lane>(plan: &Plan, tile: &Tile) -> NodeId {
    let root = tile.output().node;
    let (Op::Store, [before]) = (&plan.nodes[root].op, &plan.nodes[root].inputs[..]) else { return root };
    let output = plan.pixels.output;
    let converts = match plan.nodes[*before].op {
        Op::Point(_) => true,
        Op::Axis(_) if W::FUSED.contains(&output) => true,
        _ => output == W::ELEMENT,
    };
    if plan.pixels.stores_plainly() && converts && !tile.parts[tile.find(*before)].given {
        *before
    } else {
        root
    }
}

/// Away from the border, padding is only another name for the same pixels.
pub fn as_moved<'a, W: Lane>(plan: &Plan, part: &Part, source: &View<'a>) -> Option<View<'a>> {
    let Op::Axis(pass) = &plan.nodes[part.node].op else { return None };
    // A pass over a plane reads whole vectors past its last pixel, so it must end up with a copy.
    if source.layout.element == W::ELEMENT && matches!(plan.nodes[part.last_reader].op, Op::Plane(_)) {
        return None;
    }
    let mut view = source.window(&part.region.with(pass.axis, pass.moved(part.region[pass.axis])?))?;
    view.layout.region = part.region.clone();
    Some(view)
}

/// A resampling of whole rows that only a point pass reads. That pass then asks for the rows as it goes.
pub fn on_demand<'a>(plan: &'a Plan, tile: &Tile, part: &Part) -> Option<&'a AxisPass> {
    let node = &plan.nodes[part.node];
    let (Op::Axis(pass), Op::Point(_)) = (&node.op, &plan.nodes[part.last_reader].op) else { return None };
    let has_plain_rows = pass.taps.form == Form::Resample
        && pass.border != Border::Constant
        && part.region[pass.axis].pieces().count() == 1
        && part.region.inner(pass.axis) >= LONG_RUN;
    (has_plain_rows && !part.given && !part.shared && !tile.parts[tile.find(node.inputs[0])].shared)
        .then_some(pass)
}
