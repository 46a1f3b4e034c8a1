//! Carries out a task on host arrays: job by job, stage by stage, on the chosen engine.

use crate::array::{Dims, Grid, Image, Layout, Region, View, ViewMut};
use crate::cpu;
use crate::device::{Choice, Request, choose};
use crate::error::{Error, Result};
use crate::gpu::{self, Gpu};
use crate::plan::schedule::{Schedule, Stage};
use crate::plan::{Plan, Source, Tile};
use crate::task::{Prepared, Task};
use crate::watch::Watch;
use std::borrow::Cow;
use std::sync::Arc;

/// The caller's arrays. Each lacks the axes of length 1 that a plan may add at the end.
pub struct Sources<'a> {
    pub image: Option<View<'a>>,
    /// The mask and the maps, in the order of the plan's nodes.
    pub others: Vec<View<'a>>,
}

impl<'a> Sources<'a> {
    /// For each node, its view if it is a source that is at hand.
    pub fn by_node(&self, plan: &Plan) -> Result<Vec<Option<View<'a>>>> {
        let mut views = vec![None; plan.nodes.len()];
        let mut others = self.others.iter();
        for (node, source) in
            plan.sources().filter(|&(_, source)| source != Source::Image || self.image.is_some())
        {
            let given = if source == Source::Image { self.image.as_ref() } else { others.next() };
            let fitting = given.and_then(|view| view.with_shape(&plan.nodes[node].shape));
            let view = fitting.filter(|view| view.layout.element == plan.element(node));
            views[node] = Some(view.ok_or_else(|| Error::Bug("the plan was made for other arrays".into()))?);
        }
        Ok(views)
    }
}

/// No source overlaps `target`. Returns whether the GPU ran.
pub fn run(
    task: &Task,
    request: Request,
    sources: &Sources,
    target: &mut ViewMut,
    watch: &mut Watch,
) -> Result<bool> {
    let work = |choice: &Choice, watch: &mut Watch| match in_memory_order(choice, sources, target.layout()) {
        Some((order, choice, sources)) => {
            Runner::new(&choice, &sources, watch)?.fill(&mut target.permuted(&order), watch)
        }
        None => Runner::new(choice, sources, watch)?.fill(target, watch),
    };
    with_choice(task, request, sources, watch, work).map(|((), on_gpu)| on_gpu)
}

/// If the image and the target have their axes in one unusual order, the CPU need not reorder either. Returns
/// that order, and the plan and the image as seen in it.
fn in_memory_order<'a>(
    choice: &Choice,
    sources: &Sources<'a>,
    target: &Layout,
) -> Option<(Dims<usize>, Choice, Sources<'a>)> {
    let image = sources.image.as_ref().filter(|_| !target.is_clean())?;
    let order = target.memory_order();
    let image = View { bytes: image.bytes, layout: image.layout.permuted(&order) };
    if !image.layout.is_clean() || !target.permuted(&order).is_clean() {
        return None;
    }
    let choice = Choice { adapter: None, prepared: choice.prepared.permuted(&order)? };
    Some((order, choice, Sources { image: Some(image), others: Vec::new() }))
}

/// Does `work` on the chosen engine, or on the CPU if `Auto` chose one that fails. Also returns whether the GPU
/// ran.
pub fn with_runner<T>(
    task: &Task,
    request: Request,
    sources: &Sources,
    watch: &mut Watch,
    mut work: impl FnMut(&Runner, &mut Watch) -> Result<T>,
) -> Result<(T, bool)> {
    with_choice(task, request, sources, watch, |choice, watch| {
        work(&Runner::new(choice, sources, watch)?, watch)
    })
}

fn with_choice<T>(
    task: &Task,
    request: Request,
    sources: &Sources,
    watch: &mut Watch,
    mut work: impl FnMut(&Choice, &mut Watch) -> Result<T>,
) -> Result<(T, bool)> {
    let scattered = sources.image.as_ref().is_some_and(|image| !image.layout.is_clean());
    let choice = choose(task, request, scattered, watch)?;
    match work(&choice, watch) {
        Err(Error::Device(_)) if request == Request::Auto => {
            watch.restart();
            with_choice(task, Request::Cpu, sources, watch, work)
        }
        outcome => outcome.map(|done| (done, choice.adapter.is_some())),
    }
}

/// A plan that is ready to run on its arrays.
pub struct Runner<'a> {
    pub prepared: &'a Prepared,
    pub gpu: Option<&'static Gpu>,
    schedule: Arc<Schedule>,
    sources: Vec<Option<View<'a>>>,
}

impl<'a> Runner<'a> {
    fn new(choice: &'a Choice, sources: &Sources<'a>, watch: &mut Watch) -> Result<Self> {
        Ok(Self {
            prepared: &choice.prepared,
            schedule: choice.prepared.next_schedule(watch)?,
            gpu: choice.adapter.map(|adapter| adapter.gpu()).transpose()?,
            sources: sources.by_node(&choice.prepared.plan)?,
        })
    }

    fn fill(&self, target: &mut ViewMut, watch: &mut Watch) -> Result<()> {
        self.fill_part(target, 1.0, |stage, _| Cow::Borrowed(stage), watch)
    }

    /// Computes `target`, a region of the result and a `share` of the call. `fit` may give a stage other tiles
    /// for a region of its root.
    pub fn fill_part(
        &self,
        target: &mut ViewMut,
        share: f64,
        fit: impl for<'s> Fn(&'s Stage, &Region) -> Cow<'s, Stage>,
        watch: &mut Watch,
    ) -> Result<()> {
        let Self { schedule, sources, .. } = self;
        let plan = &self.prepared.plan;
        let target = &mut target.with_rank(plan.nodes[plan.result()].shape.len());
        if let [only] = &schedule.stages[..] {
            watch.begin(share);
            return self.run_stage(&fit(only, &target.layout().region), sources, target, watch);
        }
        let whole = target.layout().region.clone();
        let jobs = Grid { region: &whole, extents: &schedule.job_extents };
        let total_time = schedule.time() * jobs.count() as f64;
        for region in jobs.tiles() {
            let job = Tile::new(plan, plan.result(), region, &[]);
            let mut kept: Vec<Option<Image>> = plan.nodes.iter().map(|_| None).collect();
            for stage in &schedule.stages {
                watch.begin(share * stage.time / total_time);
                let region = job.region(stage.root);
                let is_kept = stage.root != plan.result();
                let mut image = is_kept.then(|| Image::new(region, plan.precision)).transpose()?;
                let view =
                    |node: usize| sources[node].clone().or_else(|| kept[node].as_ref().map(Image::view));
                let given: Vec<_> = (0..plan.nodes.len()).map(view).collect();
                let output = &mut image.as_mut().map_or_else(|| target.window(region), Image::view_mut);
                self.run_stage(&fit(stage, region), &given, output, watch)?;
                kept[stage.root] = image;
                schedule.finished_after(stage).for_each(|node| kept[node] = None);
            }
        }
        Ok(())
    }

    fn run_stage(
        &self,
        stage: &Stage,
        given: &[Option<View>],
        target: &mut ViewMut,
        watch: &mut Watch,
    ) -> Result<()> {
        let Prepared { plan, kept_steps, .. } = self.prepared;
        let kept = &self.schedule.kept;
        match self.gpu {
            Some(gpu) => gpu::run_stage(gpu, plan, stage, kept, given, target, watch),
            None => cpu::run_stage(plan, stage, kept, given, kept_steps, target, watch),
        }
    }
}
