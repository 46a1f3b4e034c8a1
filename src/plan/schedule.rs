//! Decides how a plan is cut up, from an engine's estimate of what a tile costs.
//!
//! A *stage* is a group of passes that run tile by tile, with nothing but its last node *kept* in host
//! memory. Fusing passes saves that memory's traffic but recomputes the halos between tiles. A *job* runs all
//! stages on one part of the image, which bounds the memory that kept nodes take. None of this changes a bit
//! of the result.

use super::{NodeId, Op, Plan, Tile};
use crate::array::{Dims, Element, Grid};

/// The most memory that a job's kept nodes should take.
const KEPT_BYTES: usize = 80 << 20;
/// Tiles are no narrower than this many elements, so rows fill SIMD vectors and pixels stay whole.
const NARROWEST: usize = 64;
/// Bounds the search for plans of thousands of passes.
const LONGEST_STAGE: usize = 32;
/// Calls shorter than this, in nanoseconds, cannot win back the time to search for stages.
const WORTH_SEARCHING: f64 = 100_000.0;

pub trait CostModel {
    /// The type of the nodes between the load and the store.
    fn working(&self, plan: &Plan) -> Element;
    /// The nanoseconds that `count` tiles like this one take, from host memory to host memory.
    fn time(&self, plan: &Plan, tile: &Tile, count: f64) -> f64;
}

pub struct Stage {
    pub root: NodeId,
    pub extents: Dims<usize>,
    /// Estimated, in nanoseconds.
    pub time: f64,
}

pub struct Schedule {
    pub stages: Vec<Stage>,
    pub kept: Vec<bool>,
    pub job_extents: Dims<usize>,
    /// For each node, the root of the last stage that reads it.
    last_stage: Vec<NodeId>,
}

impl Schedule {
    pub fn new(plan: &Plan, model: &impl CostModel) -> Self {
        let fused = vec![best_tiling(plan, model, plan.result(), &[])];
        let mut schedule = Self {
            stages: fused,
            kept: Vec::new(),
            last_stage: Vec::new(),
            job_extents: plan.nodes[plan.result()].shape.clone(),
        };
        if schedule.time() > WORTH_SEARCHING {
            let (stages, kept) = split(plan, model);
            if stages.iter().map(|stage| stage.time).sum::<f64>() < schedule.time() {
                let mut last_stage = vec![0; kept.len()];
                for &Stage { root, .. } in &stages {
                    Tile::new(plan, root, plan.whole(root), &kept)
                        .given()
                        .for_each(|part| last_stage[part.node] = root);
                }
                schedule = Self {
                    job_extents: job_extents(plan, model.working(plan), &kept),
                    stages,
                    kept,
                    last_stage,
                };
            }
        }
        schedule
    }

    /// The kept nodes that no stage after `stage` reads.
    pub fn finished_after(&self, stage: &Stage) -> impl Iterator<Item = NodeId> {
        (0..self.last_stage.len()).filter(move |&node| self.last_stage[node] == stage.root)
    }

    pub fn time(&self) -> f64 {
        self.stages.iter().map(|stage| stage.time).sum()
    }
}

/// Every way to halve one axis of a tile. Extents are multiples of 64 or powers of two, as suits the engines'
/// loops.
fn halvings(extents: &[usize]) -> impl Iterator<Item = Dims<usize>> {
    (0..extents.len()).filter(|&axis| extents[axis] > 1).filter_map(move |axis| {
        let mut halved = Dims::from_slice(extents);
        halved[axis] = if extents[axis] > 160 {
            (extents[axis] / 2).next_multiple_of(64)
        } else {
            1 << (extents[axis] * 3 / 4).ilog2()
        };
        (halved[axis..].iter().product::<usize>() >= NARROWEST).then_some(halved)
    })
}

/// Halves the tile along whichever axis helps most, for as long as that might pay.
fn best_tiling(plan: &Plan, model: &impl CostModel, root: NodeId, kept: &[bool]) -> Stage {
    let whole = plan.whole(root);
    let stage = |extents: Dims<usize>| {
        let typical = Grid { region: &whole, extents: &extents }.typical();
        let count = whole.size() as f64 / typical.size() as f64;
        Stage { root, time: model.time(plan, &Tile::new(plan, root, typical, kept), count), extents }
    };
    let mut best = stage(plan.nodes[root].shape.clone());
    let mut extents = best.extents.clone();
    while let Some(next) = halvings(&extents).map(stage).min_by(|a, b| a.time.total_cmp(&b.time))
        && next.time < 2.0 * best.time
    {
        extents = next.extents.clone();
        if next.time < best.time {
            best = next;
        }
    }
    // Halos can push a round tile just past a whole number of vectors.
    let first_cut = (0..whole.len()).find(|&axis| best.extents[axis] < whole[axis].len);
    let Some(axis) = first_cut.filter(|&axis| best.extents[axis] >= 32 && whole.inner(axis) >= NARROWEST)
    else {
        return best;
    };
    let mut shorter = best.extents.clone();
    shorter[axis] -= 8;
    // That may leave a sliver of a tile, which the estimate does not count.
    Some(stage(shorter)).filter(|shorter| shorter.time < 0.98 * best.time).unwrap_or(best)
}

/// Grows stages backwards from the result, fusing each node into its readers' stage where that is cheaper.
fn split(plan: &Plan, model: &impl CostModel) -> (Vec<Stage>, Vec<bool>) {
    let mut kept: Vec<bool> =
        plan.nodes.iter().map(|node| !matches!(node.op, Op::Load | Op::Source(_))).collect();
    let mut readers = vec![Vec::new(); plan.nodes.len()];
    let mut stages: Vec<Stage> = Vec::new();
    for node in (0..plan.nodes.len()).rev().filter(|&node| !matches!(plan.nodes[node].op, Op::Source(_))) {
        let mut home = stages.len();
        let is_load = !kept[node];
        kept[node] = true;
        let alone = best_tiling(plan, model, node, &kept);
        // Loading is fused into every stage that reads it, unless one stage alone does better with it kept.
        if let [first, ref others @ ..] = readers[node][..] {
            let shared = others.iter().any(|&other| other != first);
            let stage: &mut Stage = &mut stages[first];
            if is_load && shared {
                kept[node] = false;
            } else if !shared && (is_load || stage.root - node < LONGEST_STAGE) {
                let apart = if is_load {
                    best_tiling(plan, model, stage.root, &kept)
                } else {
                    Stage { extents: stage.extents.clone(), ..*stage }
                };
                kept[node] = false;
                let fused = best_tiling(plan, model, stage.root, &kept);
                kept[node] = fused.time > apart.time + alone.time;
                (*stage, home) = if kept[node] { (apart, home) } else { (fused, first) };
            }
        }
        if kept[node] {
            stages.push(alone);
        }
        plan.nodes[node].inputs.iter().for_each(|&input| readers[input].push(home));
    }
    stages.reverse();
    (stages, kept)
}

/// Halves the job until its kept nodes fit, or until halos have made the work twice as much.
fn job_extents(plan: &Plan, working: Element, kept: &[bool]) -> Dims<usize> {
    let whole = plan.whole(plan.result());
    let measure = |extents: Dims<usize>| {
        let job = Tile::new(plan, plan.result(), Grid { region: &whole, extents: &extents }.typical(), &[]);
        let held = || {
            job.computed()
                .filter(|part| kept[part.node] && part.node != plan.result())
                .map(|part| part.region.size())
        };
        // A node is freed after its last reader, so few are alive at once.
        let peak = held().sum::<usize>().min(3 * held().max().unwrap_or(0));
        let work = job.computed().map(|part| part.region.size()).sum::<usize>() as f64
            / job.output().region.size() as f64;
        (peak * working.size(), work, extents)
    };
    let (mut bytes, least_work, mut extents) = measure(plan.nodes[plan.result()].shape.clone());
    while bytes > KEPT_BYTES
        && let Some(next) = halvings(&extents).map(measure).min_by(|a, b| a.1.total_cmp(&b.1))
        && next.1 < 2.0 * least_work
    {
        (bytes, _, extents) = next;
    }
    extents
}
