//! Estimates the CPU engine's time from a tile's steps, to choose tiles and to compare it with the GPU.

use super::steps::{Place, Rate, Recorder, Settings, Step, Tally, tally};
use super::sums::BLOCK;
use crate::array::Layout;
use crate::plan::schedule::CostModel;
use crate::plan::{Abilities, NodeId, Op, Plan, Source, Tile};
use crate::threads;

/// In nanoseconds.
const WAKING_A_THREAD: f64 = 2_500.0;
/// Threads share caches and power, so `n` of them do the work of `n` to this power.
const THREAD_EFFICIENCY: f64 = 0.92;
/// Memory bandwidth stops growing at about this many threads.
const MEMORY_THREADS: f64 = 8.0;
/// Three quarters of a small second-level cache, and a share of the last.
const CACHE_BYTES: f64 = (384 << 10) as f64;
const LAST_CACHE_BYTES: f64 = (8 << 20) as f64;
/// The share of a halo that is no longer in the cache from the tile before.
const COLD_HALO: f64 = 0.2;
/// A kept node is read before it is written, and pushes other data out of the cache.
const KEPT_TRAFFIC: f64 = 2.5;
/// The share of its cost that a stretch keeps when a transposing copy asks for it early.
const PREFETCHED_STRETCH: f64 = 0.3;
/// Bounds on one tile: its scratch memory is per thread, and Ctrl-C waits for it.
const MOST_BYTES: f64 = (8 << 20) as f64;
const LONGEST_TILE: f64 = 20e6;
/// The longest kernel whose pairs have a loop of their own in `sums/pairs_down.rs`.
const SHORT_PAIRED_TAPS: usize = 9;

#[derive(Clone, Copy, PartialEq)]
pub struct CpuCost {
    pub threads: usize,
    pub settings: Settings,
    /// The image has to be copied element by element.
    pub scattered: bool,
}

impl CpuCost {
    pub fn current(scattered: bool) -> Self {
        Self { threads: threads::count(), settings: Settings::current(), scattered }
    }

    pub fn abilities(&self) -> Abilities {
        // Sweeping long pairs of floats takes three registers for each row, and is the slower way with AVX2.
        let paired_float_taps = if self.settings.vector_bytes == 64 { usize::MAX } else { SHORT_PAIRED_TAPS };
        Abilities {
            fixed_point: true,
            float64: true,
            factored: true,
            paired_float_taps,
            one_weight: true,
            block: BLOCK,
        }
    }

    /// The steps of a tile whose arrays are dense, but for a scattered image.
    fn steps(&self, plan: &Plan, tile: &Tile) -> Vec<Step> {
        let whole = |node: NodeId| {
            let unaligned = self.scattered && matches!(plan.nodes[node].op, Op::Source(Source::Image));
            Layout { unaligned, swapped: unaligned, ..Layout::dense(plan.whole(node), plan.element(node)) }
        };
        let output = tile.output();
        let target = whole(output.node).window(&output.region).expect("a typical tile does not wrap");
        Recorder::record(plan, tile, self.settings, whole, &target)
    }

    /// Adds up what one core does for a tile, and returns the bytes of its largest array of scratch memory.
    pub fn computing(&self, plan: &Plan, tile: &Tile, work: &mut impl Tally) -> f64 {
        let mut scratch = 0.0;
        let mut largest = 0f64;
        for step in self.steps(plan, tile) {
            tally(plan, &step, self.settings.vector_bytes, work);
            if step.output.place != Place::Target {
                let bytes = (step.output.layout.region.size() * step.output.layout.element.size()) as f64;
                scratch += bytes;
                largest = largest.max(bytes);
            }
        }
        work.add(Rate::ScratchByte, scratch);
        work.add(Rate::SpilledByte, scratch * (largest / CACHE_BYTES).clamp(1.0, 16.0).log2());
        largest
    }

    /// Adds up the traffic with main memory of one of `count` tiles.
    pub fn moving(&self, plan: &Plan, tile: &Tile, count: f64, work: &mut impl Tally) {
        for part in tile.given().chain([tile.output()]) {
            let element_size = plan.element(part.node).size();
            let bytes = (part.region.size() * element_size) as f64;
            let array = (plan.whole(part.node).size() * element_size) as f64;
            let moved = COLD_HALO * bytes + (1.0 - COLD_HALO) * bytes.min(array / count);
            let is_kept = !matches!(plan.nodes[part.node].op, Op::Source(_) | Op::Store);
            let trips = if is_kept && array > LAST_CACHE_BYTES { KEPT_TRAFFIC } else { 1.0 };
            work.add(Rate::MemoryByte, trips * moved);
            work.add(Rate::MemoryStretch, trips * moved / bytes * part.region.stretches() as f64);
            if self.scattered && matches!(plan.nodes[part.node].op, Op::Source(Source::Image)) {
                // Its columns may be what lies together.
                let column = part.region.iter().find(|span| span.axis_len > 4).map_or(1, |span| span.len);
                work.add(Rate::MemoryStretch, PREFETCHED_STRETCH * (part.region.size() / column) as f64);
            }
        }
    }
}

impl CostModel for CpuCost {
    fn time(&self, plan: &Plan, tile: &Tile, count: f64) -> f64 {
        let mut computing = 0.0;
        let mut moving = 0.0;
        let largest = self.computing(plan, tile, &mut computing);
        self.moving(plan, tile, count, &mut moving);

        let threads = count.ceil().min(self.threads as f64);
        let shared =
            count * (computing / threads.powf(THREAD_EFFICIENCY) + moving / threads.min(MEMORY_THREADS));
        // Threads start late, and finish up to a tile apart: on average, the last this share of one after the rest.
        let straggling = (1.0 - 1.0 / threads) / 2.0;
        let waking = WAKING_A_THREAD * (1.0 + threads.log2());
        let uneven = if threads > 1.0 { waking + (computing + moving) * straggling } else { 0.0 };
        let oversize = (largest / MOST_BYTES).max(computing / LONGEST_TILE).max(1.0);
        (shared + uneven) * oversize.sqrt()
    }
}
