//! Blurs the covered pieces, and copies the bare ones unless the result is the image itself.

use super::cells::Cells;
use super::pieces::{Costs, Pieces};
use crate::array::{Dims, Grid, Image, Region, View, ViewMut, copy_threaded};
use crate::device::Request;
use crate::error::Result;
use crate::plan::schedule::Stage;
use crate::plan::{Canvas, Graph, Pixels, Promise, Tile};
use crate::run::{Runner, Sources, with_runner};
use crate::task::Task;
use crate::threads;
use crate::watch::Watch;
use std::borrow::Cow;

/// In elements: a few microseconds of one thread, and a round trip to a GPU.
const STARTING_A_TILE: usize = 8 << 10;
const STARTING_A_BAND: usize = 1 << 20;
/// With this many tiles to a thread, uneven ones at the edges do not show.
const MANY_TILES: usize = 4;
/// The sweeps along an axis make this many rows at a time.
const ROWS: usize = 8;
/// Rows are not cut any shorter than twice a vector of bytes.
const SHORTEST_ROW: usize = 128;

/// As [`crate::run::run`], for a task with shares.
pub fn run_covered(
    task: &Task,
    request: Request,
    sources: &Sources,
    target: &mut ViewMut,
    watch: &mut Watch,
) -> Result<bool> {
    let cells = survey(task, sources)?;
    let work = |runner: &Runner, watch: &mut Watch| {
        let pieces = pieces(task, runner, sources, &cells);
        for region in &pieces.covered {
            fill(runner, &pieces, &mut target.window(region), watch)?;
        }
        Ok(pieces.bare)
    };
    let (bare, on_gpu) = with_runner(task, request, sources, watch, work)?;
    copy_bare(task, sources, &bare, target, watch).map(|()| on_gpu)
}

/// The covered pieces of the result, to [`paste`] into the image once nothing reads it any more; and whether
/// the GPU ran.
pub fn patches(
    task: &Task,
    request: Request,
    sources: &Sources,
    watch: &mut Watch,
) -> Result<(Vec<Image>, bool)> {
    let cells = survey(task, sources)?;
    with_runner(task, request, sources, watch, |runner, watch| {
        let pieces = pieces(task, runner, sources, &cells);
        let patch = |region| {
            let mut patch = Image::new(region, task.graph.canvas.pixels.output)?;
            fill(runner, &pieces, &mut patch.view_mut(), watch).map(|()| patch)
        };
        pieces.covered.iter().map(patch).collect()
    })
}

pub fn paste(patches: &[Image], target: &mut ViewMut) -> Result<()> {
    patches
        .iter()
        .map(Image::view)
        .try_for_each(|patch| copy_threaded(&patch, &mut target.window(&patch.layout.region)))
}

/// For a task that is to run on all of the image.
pub fn check_shares(task: &Task, sources: &Sources) -> Result<()> {
    if task.graph.canvas.pixels.shares.is_some() { survey(task, sources).map(drop) } else { Ok(()) }
}

fn shares<'a>(sources: &'a Sources) -> &'a View<'a> {
    sources.others.last().expect("the shares come last")
}

fn survey(task: &Task, sources: &Sources) -> Result<Cells> {
    Cells::of(shares(sources), &task.graph.canvas.shape)
}

fn pieces(task: &Task, runner: &Runner, sources: &Sources, cells: &Cells) -> Pieces {
    let plan = &runner.prepared.plan;
    let shape = &task.graph.canvas.shape;
    let whole = plan.whole(plan.result());
    let pixel = Grid { region: &whole, extents: &vec![1; whole.len()] }.typical();
    let tile = Tile::new(plan, plan.result(), pixel, &[]);
    // The passes along one axis have a halo only on the others, so about half of it counts.
    let halos = tile.parts[0].region[..shape.len()].iter().map(|span| span.len / 2).collect();
    let start = if runner.gpu.is_some() { STARTING_A_BAND } else { STARTING_A_TILE * threads::count() };
    Pieces::of(shares(sources), cells, shape, &Costs { halos, start: start as f64 })
}

fn fill(runner: &Runner, pieces: &Pieces, target: &mut ViewMut, watch: &mut Watch) -> Result<()> {
    let share = target.layout().region.size() as f64 / pieces.area as f64;
    let threads = if runner.gpu.is_some() { 1 } else { threads::count() };
    runner.fill_part(target, share, |stage, region| fitted(stage, region, threads), watch)
}

/// A stage's tiles suit the whole image. A small region gets even ones of about their size, and enough for
/// all threads.
fn fitted<'a>(stage: &'a Stage, region: &Region, threads: usize) -> Cow<'a, Stage> {
    let usual_size: usize = stage.extents.iter().product();
    if region.size() >= MANY_TILES * threads * usual_size {
        return Cow::Borrowed(stage);
    }
    let largest = usual_size.min(region.size().div_ceil(threads).max(STARTING_A_TILE));
    let mut parts: Dims<usize> = region.iter().map(|_| 1).collect();
    let mut extents: Dims<usize> = region.iter().map(|span| span.len).collect();
    while region.size() > largest * parts.iter().product::<usize>() {
        let may_halve =
            |&axis: &usize| extents[axis] > 1 && extents[axis..].iter().product::<usize>() >= SHORTEST_ROW;
        // Short axes at the end hold channels.
        let is_long = |&axis: &usize| extents[axis] > ROWS || region.inner(axis) >= SHORTEST_ROW;
        let excess = |&axis: &usize| extents[axis] as f64 / stage.extents[axis] as f64;
        let axes = (0..region.len()).rev().filter(may_halve).filter(is_long);
        let Some(axis) = axes.max_by(|a, b| excess(a).total_cmp(&excess(b))) else { break };
        parts[axis] *= 2;
        extents[axis] = region[axis].len.div_ceil(parts[axis]);
    }
    for (extent, span) in extents.iter_mut().zip(region.iter()).filter(|(extent, _)| **extent > ROWS) {
        *extent = extent.next_multiple_of(ROWS).min(span.len);
    }
    Cow::Owned(Stage { extents, ..*stage })
}

fn copy_bare(
    task: &Task,
    sources: &Sources,
    bare: &[Region],
    target: &mut ViewMut,
    watch: &mut Watch,
) -> Result<()> {
    let image: &View = sources.image.as_ref().expect("the image is on the host");
    let canvas = &task.graph.canvas;
    let Pixels { input, output, .. } = canvas.pixels;
    if input == output {
        return bare.iter().try_for_each(|region| copy_threaded(image, &mut target.window(region)));
    }
    let plain = Canvas { pixels: Pixels::plain(input, output), ..canvas.clone() };
    let conversion = Task::new(Graph::new(plain, Promise::Filter));
    let sources = Sources { image: Some(image.clone()), others: Vec::new() };
    let convert = |runner: &Runner, watch: &mut Watch| {
        let fill = |region| {
            runner.fill_part(&mut target.window(region), 0.0, |stage, _| Cow::Borrowed(stage), watch)
        };
        bare.iter().try_for_each(fill)
    };
    with_runner(&conversion, Request::Cpu, &sources, watch, convert).map(drop)
}
