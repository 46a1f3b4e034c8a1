//! Runs a stage from host memory to host memory, several tiles at a time: while the GPU works on one, the
//! threads copy the next one in and an earlier one out.

use super::buffers::Lease;
use super::context::Gpu;
use super::queue::Commands;
use super::record::Recording;
use super::transfer::Download;
use super::{execute, limits};
use crate::array::{Grid, Region, View, ViewMut};
use crate::error::Result;
use crate::plan::schedule::Stage;
use crate::plan::{Plan, Tile};
use crate::watch::Watch;
use std::collections::VecDeque;
use std::sync::Arc;

const IN_FLIGHT: usize = 3;
/// Longer than any axis of channels, which must stay whole.
const SHORTEST_CUT: usize = 8;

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
    let whole = target.layout().region.clone();
    let grid = Grid { region: &whole, extents: &stage.extents };
    let mut tiles = grid.tiles();
    let mut halves = Vec::new();
    let mut in_flight = VecDeque::new();
    let mut started = 0;
    while let Some(region) = halves.pop().or_else(|| tiles.next()) {
        let tile = Tile::new(plan, stage.root, region.clone(), kept);
        let recording = match limits::record(gpu.adapter(), plan, &tile, [1, 1]) {
            Ok(recording) => recording,
            // Extents were chosen for a typical tile, and one at a border can read far more.
            Err(error) => {
                halves.extend(halve(&region).ok_or(error)?);
                continue;
            }
        };
        let fraction = started as f64 / whole.size() as f64;
        let download = start_tile(gpu, &tile, &recording, given, watch, fraction)?;
        started += region.size();
        in_flight.push_back((region, download));

        let may_stay = if started < whole.size() { IN_FLIGHT - 1 } else { 0 };
        let due = in_flight.len().saturating_sub(may_stay);
        for (region, download) in in_flight.drain(..due) {
            download.finish(&mut target.window(&region), watch, fraction)?;
        }
        watch.check(fraction)?;
    }
    Ok(())
}

fn start_tile(
    gpu: &'static Gpu,
    tile: &Tile,
    recording: &Recording,
    given: &[Option<View>],
    watch: &mut Watch,
    fraction: f64,
) -> Result<Download> {
    let ends =
        execute::Ends { inputs: execute::inputs(gpu, tile, given, None)?, output: None, constants: None };
    let read_back = |commands: &mut Commands, output: Arc<Lease>| gpu.transfers.read_back(commands, &output);
    let (readback, submission) = execute::run(gpu, recording, ends, read_back, watch, fraction)?;
    Ok(Download::new(readback, &gpu.queue, submission))
}

fn halve(region: &Region) -> Option<Vec<Region>> {
    let mut extents: Vec<usize> = region.iter().map(|span| span.len).collect();
    let longest = extents.iter_mut().max().filter(|len| **len > SHORTEST_CUT)?;
    *longest = longest.div_ceil(2);
    Some(Grid { region, extents: &extents }.tiles().collect())
}
