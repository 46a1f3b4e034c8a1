//! Shares the tiles of a stage between the threads.

use super::execute::execute;
use super::simd::level;
use super::steps::{Recorder, Settings, Step};
use crate::array::{Element, Layout, View, ViewMut};
use crate::error::Result;
use crate::plan::schedule::Stage;
use crate::plan::{NodeId, Plan, Tile};
use crate::threads;
use crate::watch::Watch;
use std::sync::OnceLock;

/// The steps of a plan that is one tile over one image, with the layouts that they are for. Listing them takes
/// as long as blurring a few thousand pixels.
#[derive(Default)]
pub struct KeptSteps(OnceLock<([Layout; 2], Vec<Step>)>);

/// Computes `target`, a region of the stage's root. `given` holds the nodes that exist already.
pub fn run_stage(
    plan: &Plan,
    stage: &Stage,
    kept: &[bool],
    given: &[Option<View>],
    kept_steps: &KeptSteps,
    target: &mut ViewMut,
    watch: &mut Watch,
) -> Result<()> {
    let layout = |node: NodeId| &given[node].as_ref().expect("an earlier stage made this node").layout;
    let record = |target: &Layout| {
        let tile = Tile::new(plan, stage.root, target.region.clone(), kept);
        Recorder::record(plan, &tile, Settings::current(), |node| layout(node).clone(), target)
    };
    let is_one_tile = kept.is_empty() && stage.extents == plan.nodes[stage.root].shape;
    if !is_one_tile || given.iter().flatten().count() > 1 {
        let run_tile = |mut target: ViewMut| run(plan, &record(target.layout()), given, &mut target);
        return target
            .for_each_tile(&stage.extents, threads::count(), run_tile, |fraction| watch.check(fraction));
    }
    match kept_steps.0.get() {
        Some(([image, result], steps)) if image == layout(0) && result == target.layout() => {
            run(plan, steps, given, target)
        }
        _ => {
            let steps = record(target.layout());
            run(plan, &steps, given, target)?;
            let _ = kept_steps.0.set(([layout(0).clone(), target.layout().clone()], steps));
            Ok(())
        }
    }
}

fn run(plan: &Plan, steps: &[Step], given: &[Option<View>], target: &mut ViewMut) -> Result<()> {
    fearless_simd::dispatch!(level::current(), simd => match plan.precision {
        Element::Fixed => execute::<_, i16>(simd, plan, steps, given, target),
        Element::F32 => execute::<_, f32>(simd, plan, steps, given, target),
        _ => execute::<_, f64>(simd, plan, steps, given, target),
    })
}
