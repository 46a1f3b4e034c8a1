//! Estimates the CPU engine's time, to choose tiles and to compare it with the GPU.
//!
//! The constants describe a typical recent core. They are never measured at run time, so choices repeat.

use super::axis::route::{Route, packs, shuffle_steps};
use super::{fuse, level};
use crate::array::{Element, Region};
use crate::plan::schedule::CostModel;
use crate::plan::{AxisPass, Form, Gather, NodeId, Op, Part, Plan, PlaneKind, PlanePass, Source, Tile};
use crate::threads;

/// Times are in nanoseconds. A *step* is one vector multiply-add with its operands at hand.
const STEP: f64 = 0.3;
const PASS_SETUP: f64 = 900.0;
const PER_LINE: f64 = 25.0;
/// Moving a byte to or from main memory, and starting on a new stretch of it.
const MEMORY_BYTE: f64 = 0.06;
const MEMORY_RUN: f64 = 100.0;
/// Copying an element of an array whose strides defeat SIMD.
const SCATTERED_ELEMENT: f64 = 0.8;
const WAKING_A_THREAD: f64 = 2_500.0;
/// Memory bandwidth stops growing at about this many threads.
const MEMORY_THREADS: f64 = 8.0;
/// Half of a small second-level cache.
const CACHE_BYTES: f64 = (384 << 10) as f64;
const LAST_CACHE_BYTES: f64 = (8 << 20) as f64;
/// Bounds on one tile: its scratch memory is per thread, and Ctrl-C waits for it.
const MOST_BYTES: f64 = (8 << 20) as f64;
const LONGEST_TILE: f64 = 20e6;

#[derive(Clone, Copy, PartialEq)]
pub struct CpuCost {
    threads: usize,
    vector_bytes: usize,
    /// The image has to be copied element by element.
    scattered: bool,
}

impl CpuCost {
    pub fn new(scattered: bool) -> Self {
        Self { threads: threads::count(), vector_bytes: level::vector_bytes(), scattered }
    }

    fn lanes(&self, plan: &Plan) -> usize {
        self.vector_bytes / plan.precision.size()
    }

    fn axis_time(&self, plan: &Plan, pass: &AxisPass, region: &Region) -> f64 {
        let (lanes, taps) = (self.lanes(plan), pass.taps.mean_count());
        let [lines, outputs, run] =
            [region.size_of(0..pass.axis), region[pass.axis].len, region.inner(pass.axis)];
        let inputs = pass.source_span(region[pass.axis]).len as f64;
        // Fixed point has no fused multiply-add.
        let product = if plan.precision == Element::Fixed { 2.0 } else { 1.0 };
        let sums = match pass.taps.form {
            // Rows left over from a sweep cost twice as much.
            Form::Dense => (product * taps + 8.0) * (outputs + outputs % 8) as f64,
            Form::Window { .. } => (14.0 + taps / 16.0) * outputs.next_multiple_of(32) as f64,
            Form::Sparse | Form::Resample => (2.0 * taps + 4.0) * outputs as f64,
        };
        let pitch = region[pass.axis + 1..].iter().map(|span| span.axis_len).product::<usize>()
            * plan.pixels.input.size();
        let vectors = (lines * run) as f64 / lanes as f64;
        let steps = match Route::choose(&pass.taps, plan.precision, lanes, [lines, outputs, run]) {
            Route::Rows if packs(&pass.taps, pitch) => vectors * (sums + 12.0 * inputs),
            Route::Rows => vectors * sums,
            Route::Shifted => vectors * ((2.2 * taps + 4.0) * outputs as f64 + 3.0 * inputs),
            Route::Shuffled => {
                let steps = shuffle_steps(&pass.taps, run);
                vectors * ((2.0 * steps + 3.0) * outputs as f64 + 3.0 * inputs) + 20.0 * steps * lanes as f64
            }
            Route::Transposed => {
                (lines.div_ceil(lanes) * run) as f64 * (sums + 14.0 * (inputs + outputs as f64))
            }
        };
        steps * STEP + lines as f64 * PER_LINE + pass.taps.building_time(outputs)
    }

    fn pass_time(&self, plan: &Plan, node: NodeId, region: &Region) -> f64 {
        let (pixels, node, lanes) = (&plan.pixels, &plan.nodes[node], self.lanes(plan) as f64);
        let steps = match &node.op {
            Op::Axis(pass) => return PASS_SETUP + self.axis_time(plan, pass, region),
            Op::Load | Op::Store if pixels.stores_plainly() => return 0.0,
            Op::Load | Op::Store => 20.0 + if pixels.linear_light { 50.0 } else { 0.0 },
            Op::Plane(pass) => plane_steps(pass, &node.shape, region, lanes),
            _ => 6.0 * node.inputs.len() as f64,
        };
        PASS_SETUP + region.size() as f64 / lanes * steps * STEP
    }
}

/// Whether a pass between the first and the last of a tile will probably need no array.
fn is_fused(plan: &Plan, tile: &Tile, part: &Part) -> bool {
    let is_at_an_end = matches!(plan.nodes[part.node].op, Op::Load) || part.node + 1 == plan.result();
    (plan.pixels.stores_plainly() && is_at_an_end) || fuse::on_demand(plan, tile, part).is_some()
}

/// For each vector of outputs.
fn plane_steps(pass: &PlanePass, shape: &[usize], region: &Region, lanes: f64) -> f64 {
    let (work, [rows, columns]) = (pass.work(shape), pass.axes.map(|axis| region[axis].len as f64));
    match &pass.kind {
        PlaneKind::Stencil { .. } => 3.0 * work,
        // Windows are grown for the rows above and below the tile too.
        PlaneKind::Disc(disc) => {
            let reach = disc.reach() as f64;
            (20.0 + reach * (3.0 + 2.5 * (rows + 2.0 * reach) / rows)) * if disc.varies() { 2.0 } else { 1.2 }
        }
        // Each edge of the tile cuts through cells, which then cost their setup twice.
        PlaneKind::Gather(Gather::Zoom(_)) => 10.0 + 1.4 * work * (1.0 + 8.0 / rows + 8.0 / columns),
        PlaneKind::Gather(Gather::Scatter(_)) => {
            0.8 * (work + 4.0) * lanes / region.inner(pass.axes[1]).min(4) as f64
        }
    }
}

impl CostModel for CpuCost {
    fn working(&self, plan: &Plan) -> Element {
        plan.precision
    }

    fn time(&self, plan: &Plan, tile: &Tile, count: f64) -> f64 {
        let (mut compute, mut memory, mut scratch, mut largest) = (0.0, 0.0, 0.0, 0f64);
        let root = tile.output().node;
        for part in &tile.parts {
            let (op, elements) = (&plan.nodes[part.node].op, part.region.size() as f64);
            let bytes = elements * plan.element(part.node, plan.precision).size() as f64;
            if !part.given {
                compute += self.pass_time(plan, part.node, &part.region);
            }
            if part.given || part.node == root {
                let array = plan.whole(part.node).size() as f64 * bytes / elements;
                // Halos are mostly still in the cache from the tile before.
                let moved = 0.2 * bytes + 0.8 * bytes.min(array / count);
                let time = moved * MEMORY_BYTE + moved / bytes * part.region.stretches() as f64 * MEMORY_RUN;
                // A kept node is read before it is written, and pushes other data out of the cache.
                let is_kept = !matches!(op, Op::Source(_) | Op::Store);
                memory += time * if is_kept && array > LAST_CACHE_BYTES { 2.5 } else { 1.0 };
                if self.scattered && matches!(op, Op::Source(Source::Image)) {
                    compute += elements * SCATTERED_ELEMENT;
                    largest = largest.max(bytes);
                }
            } else if !is_fused(plan, tile, part) {
                (scratch, largest) = (scratch + bytes, largest.max(bytes));
            }
        }
        let spilled = (largest / CACHE_BYTES).log2().clamp(0.0, 4.0) / 2.0;
        compute += scratch * MEMORY_BYTE * (0.25 + spilled / 2.0);
        let oversize = (largest / MOST_BYTES).max(compute / LONGEST_TILE).max(1.0).sqrt();

        let threads = count.ceil().min(self.threads as f64);
        let shared = count * (compute / threads.powf(0.92) + memory / threads.min(MEMORY_THREADS));
        // Threads start late, and finish up to a tile apart.
        let uneven = if threads > 1.0 {
            WAKING_A_THREAD * (1.0 + threads.log2()) + (compute + memory) / 2.0
        } else {
            0.0
        };
        (shared + uneven) * oversize
    }
}
