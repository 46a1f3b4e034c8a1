//! Runs a stage from host memory to host memory, several tiles at a time: while the GPU works on one, the
//! threads copy the next one in and an earlier one out.

use super::record::Recording;
use super::{Download, Gpu, GpuCost};
use crate::array::{Grid, Region, View, ViewMut};
use crate::error::Result;
use crate::plan::schedule::Stage;
use crate::plan::{Part, Plan, Tile};
use crate::watch::Watch;
use std::collections::VecDeque;

const IN_FLIGHT: usize = 3;

/// Computes `target`, a region of the stage's root. `given` holds the nodes that exist already.
pub fn run_stage(
    gpu: &'static Gpu,
    plan: &Plan,
    stage: &Stage,
    kept: &[bool],
    given: &[Option<View>],
    target: &mut ViewMut,
    watch: &mut Watch,
) -> Result<()> {
    let (whole, limits) = (target.layout.region.clone(), GpuCost::new(Some(gpu.adapter), false));
    let grid = Grid { region: &whole, extents: &stage.extents };
    let (mut in_flight, count) = (VecDeque::<(Region, Download)>::new(), grid.count());
    for (number, region) in grid.tiles().enumerate() {
        let tile = Tile::new(plan, stage.root, region.clone(), kept);
        let recording = Recording::new(plan, &tile, 1);
        limits.admit(&recording, gpu.adapter)?;
        let download = gpu.download(|batch| {
            let upload = |part: &Part| {
                batch
                    .upload(given[part.node].as_ref().expect("an earlier stage made this node"), &part.region)
            };
            let inputs = tile.given().map(upload).collect::<Result<_>>()?;
            batch.run(&recording, inputs)
        })?;
        in_flight.push_back((region, download));
        let (fraction, stay) =
            (number as f64 / count as f64, if number + 1 < count { IN_FLIGHT - 1 } else { 0 });
        for (region, download) in in_flight.drain(..in_flight.len().saturating_sub(stay)) {
            download.finish(&mut target.window(&region), watch, fraction)?;
        }
        watch.check(fraction)?;
    }
    Ok(())
}
