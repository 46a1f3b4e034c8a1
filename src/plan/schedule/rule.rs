//! Tiles by a rule, for calls that are over sooner than a search would be.

use super::tiling::NARROWEST;
use crate::array::{Dims, Grid};
use crate::plan::passes::{Node, Op, Plan};
use crate::plan::weights::Form;

/// What a pass costs for each element besides its taps, in taps.
const PASS_PRODUCTS: f64 = 6.0;
/// What it costs to work out one tap of a table that is too long to keep.
const TABLE_TAP_PRODUCTS: f64 = 1500.0;
/// Only a dense kernel fills its vectors from fewer lines than this.
const LANES: f64 = 8.0;
/// The multiply-adds, of one byte each, that make a tile worth handing to another thread: some 5 µs.
const LEAST_SHARED_WORK: f64 = 1e6;
/// A band that stays in a small second-level cache together with its source and its target.
const BAND_BYTES: usize = 96 << 10;
/// Sweeps make six or eight rows at a time.
const ROWS: usize = 24;

/// About how many multiply-adds a plan makes, counted for each byte of the working type.
pub fn work(plan: &Plan) -> f64 {
    let products = |node: &Node| match &node.op {
        Op::Source(_) => 0.0,
        Op::Load | Op::Store if plan.pixels.stores_plainly() => 0.0,
        Op::Axis(pass) => {
            let lines = node.shape.iter().product::<usize>() / node.shape[pass.axis].max(1);
            let idle_lanes =
                if pass.taps.form == Form::Dense { 1.0 } else { (LANES / lines as f64).max(1.0) };
            let table = if pass.taps.is_unmade() { TABLE_TAP_PRODUCTS * pass.taps.products() } else { 0.0 };
            (PASS_PRODUCTS + pass.taps.products()) * idle_lanes + table / lines as f64
        }
        Op::Plane(pass) => PASS_PRODUCTS + pass.work(&node.shape),
        _ => 4.0 * PASS_PRODUCTS,
    };
    let size = |shape: &[usize]| shape.iter().product::<usize>() as f64;
    plan.nodes.iter().map(|node| size(&node.shape) * products(node)).sum::<f64>()
        * plan.precision.size() as f64
}

/// Bands of whole rows. They fit the cache if only the first pass reads across them, since then no band
/// computes anything twice. Otherwise there is one for each thread.
pub fn bands(plan: &Plan, threads: usize) -> Dims<usize> {
    let whole = plan.whole(plan.result());
    let threads = threads.min((work(plan) / LEAST_SHARED_WORK) as usize).max(1);
    let shared = whole.size().div_ceil(threads);
    let cached = BAND_BYTES / plan.precision.size();
    let mut extents = Grid::slabs(&whole, shared.min(cached).max(NARROWEST));
    let Some(axis) = (0..whole.len()).rfind(|&axis| extents[axis] < whole[axis].len) else { return extents };
    if has_halo(plan, axis) || whole.inner(axis) < NARROWEST {
        extents = Grid::slabs(&whole, shared.max(NARROWEST));
    }
    let Some(axis) = (0..whole.len()).rfind(|&axis| extents[axis] < whole[axis].len) else { return extents };
    let is_blurred = plan.nodes.iter().any(|node| matches!(&node.op, Op::Axis(pass) if pass.axis == axis));
    let unit = match whole.inner(axis) {
        _ if !is_blurred => NARROWEST.div_ceil(whole.inner(axis)),
        ..NARROWEST => NARROWEST,
        _ if whole[axis].len >= 2 * ROWS * threads => ROWS,
        _ => ROWS / 3,
    };
    extents[axis] = extents[axis].next_multiple_of(unit).min(whole[axis].len);
    extents
}

/// Whether tiles that are cut along `axis` repeat work.
fn has_halo(plan: &Plan, axis: usize) -> bool {
    plan.nodes.iter().any(|node| match &node.op {
        Op::Axis(pass) if pass.axis == axis => {
            let reads_image =
                matches!(plan.nodes[node.inputs[0]].op, Op::Load) && plan.pixels.loads_plainly();
            // Each band would start anew on every group of like lines.
            !reads_image
                || pass.taps.form != Form::Dense
                || (axis + 1..node.shape.len()).any(|later| pass.varies_along(later))
        }
        Op::Plane(pass) => pass.axes.contains(&axis),
        _ => false,
    })
}
