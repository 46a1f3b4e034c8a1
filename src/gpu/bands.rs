//! Runs a stage from host memory to host memory, several tiles at a time: while the GPU works on one, the
//! threads copy the next one in and an earlier one out.

use super::submit::Batch;
use super::{Download, Gpu, limits};
use crate::array::{Grid, Region, View, ViewMut};
use crate::error::Result;
use crate::plan::schedule::Stage;
use crate::plan::{Part, Plan, Tile};
use crate::watch::Watch;
use std::collections::VecDeque;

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
    let whole = target.layout.region.clone();
    let grid = Grid { region: &whole, extents: &stage.extents };
    let (mut in_flight, mut done) = (VecDeque::<(Region, Download)>::new(), 0);
    let (mut tiles, mut halves) = (grid.tiles(), Vec::new());
    while let Some(region) = halves.pop().or_else(|| tiles.next()) {
        let tile = Tile::new(plan, stage.root, region.clone(), kept);
        let recording = match limits::record(gpu.adapter, plan, &tile, 1) {
            Ok(recording) => recording,
            // Extents were chosen for a typical tile, and one at a border can read far more.
            Err(error) => {
                halves.extend(halve(&region).ok_or(error)?);
                continue;
            }
        };
        let (fraction, source) = (done as f64 / whole.size() as f64, |part: &Part| {
            given[part.node].as_ref().expect("an earlier stage made this node")
        });
        let upload =
            |batch: &mut Batch| tile.given().map(|part| batch.upload(source(part), &part.region)).collect();
        let download =
            gpu.run(&recording, upload, |batch, output| batch.download(&output), watch, fraction)?.into();
        done += region.size();
        in_flight.push_back((region, download));
        let stay = if done < whole.size() { IN_FLIGHT - 1 } else { 0 };
        for (region, download) in in_flight.drain(..in_flight.len().saturating_sub(stay)) {
            download.finish(&mut target.window(&region), watch, fraction)?;
        }
        watch.check(fraction)?;
    }
    Ok(())
}

fn halve(region: &Region) -> Option<Vec<Region>> {
    let mut extents: Vec<usize> = region.iter().map(|span| span.len).collect();
    let longest = extents.iter_mut().max().filter(|len| **len > SHORTEST_CUT)?;
    *longest = longest.div_ceil(2);
    Some(Grid { region, extents: &extents }.tiles().collect())
}
