//! Turns a recording into commands, and gives its slots their buffers.

use super::buffers::{Lease, Role};
use super::context::Gpu;
use super::queue::{Commands, Submission};
use super::record::{Recording, Slice, Submissions};
use super::shaders::OUTPUT_BINDING;
use super::transfer::Upload;
use super::{drivers, limits};
use crate::array::{Element, Layout, Region, View};
use crate::error::Result;
use crate::plan::{Part, Tile};
use crate::watch::Watch;
use std::sync::{Arc, OnceLock};

/// The buffers at the two ends of a recording.
pub struct Ends<'a> {
    pub inputs: Vec<Upload>,
    /// Without one, a buffer is borrowed.
    pub output: Option<Arc<Lease>>,
    /// Where the recording's constants stay. Without it, the device keeps the recent ones.
    pub constants: Option<&'a OnceLock<Arc<Lease>>>,
}

/// A tile's given parts. Those that have no view on the host are the image, which is `resident`.
pub fn inputs(
    gpu: &Gpu,
    tile: &Tile,
    given: &[Option<View>],
    resident: Option<&Arc<Lease>>,
) -> Result<Vec<Upload>> {
    let input = |part: &Part| match &given[part.node] {
        Some(view) => gpu.transfers.stage(gpu.device(), view, &part.region),
        None => Ok(Upload::done(resident.expect("the node is on the host or on the device").clone())),
    };
    tile.given().map(input).collect()
}

/// Runs a recording, and hands its output to `finish` in the last submission.
pub fn run<T>(
    gpu: &Gpu,
    recording: &Recording,
    ends: Ends,
    finish: impl FnOnce(&mut Commands, Arc<Lease>) -> Result<T>,
    watch: &mut Watch,
    fraction: f64,
) -> Result<(T, Submission)> {
    drivers::check_process()?;
    let mut pipelines = Vec::new();
    for dispatch in &recording.dispatches {
        pipelines.push(gpu.pipelines.get(gpu.device(), &dispatch.program, &dispatch.parameters)?);
        watch.check(fraction)?;
    }
    let home = ends.constants;
    let kept_constants =
        home.map_or_else(|| gpu.constants.get(&recording.constants), |home| home.get().cloned());
    let has_new_constants = kept_constants.is_none();
    let constants = match kept_constants {
        Some(buffer) => Upload::done(buffer),
        None => stage_bytes(gpu, &recording.constants)?,
    };
    let mut execution = Execution {
        gpu,
        recording,
        pipelines,
        last_readers: recording.last_readers(),
        unsent: Some((ends, constants)),
        slots: Vec::new(),
        constants: None,
    };

    let mut submissions = Submissions::new(&recording.dispatches, limits::most_work(gpu.adapter()));
    let mut slices = submissions.next().unwrap_or_default();
    for next in submissions {
        gpu.queue.submit(|commands| execution.encode(commands, &slices), watch, fraction)?;
        watch.check(fraction)?;
        slices = next;
    }
    let last = |commands: &mut Commands| {
        execution.encode(commands, &slices)?;
        finish(commands, execution.slots[recording.output].take().expect("the output has been made"))
    };
    let finished = gpu.queue.submit(last, watch, fraction)?;
    // Only now may other threads use them: their commands come after the upload.
    if has_new_constants && let Some(buffer) = execution.constants {
        match home {
            Some(home) => _ = home.set(buffer),
            None => gpu.constants.insert(recording.constants.clone(), buffer),
        }
    }
    Ok(finished)
}

fn stage_bytes(gpu: &Gpu, bytes: &[u8]) -> Result<Upload> {
    let region = Region::whole(&[bytes.len()]);
    let view = View { bytes, layout: Layout::dense(region.clone(), Element::U8) };
    gpu.transfers.stage(gpu.device(), &view, &region)
}

struct Execution<'a> {
    gpu: &'a Gpu,
    recording: &'a Recording,
    /// One for each dispatch.
    pipelines: Vec<wgpu::ComputePipeline>,
    last_readers: Vec<Option<usize>>,
    /// The ends and the constants, until the first submission.
    unsent: Option<(Ends<'a>, Upload)>,
    /// Each has a buffer from its first writer to its last reader.
    slots: Vec<Option<Arc<Lease>>>,
    constants: Option<Arc<Lease>>,
}

impl Execution<'_> {
    fn encode(&mut self, commands: &mut Commands, slices: &[Slice]) -> Result<()> {
        if let Some((Ends { inputs, output, .. }, constants)) = self.unsent.take() {
            self.slots = inputs.into_iter().map(|input| Some(input.send(commands))).collect();
            self.slots.resize(self.recording.slots.len(), None);
            let last = &mut self.slots[self.recording.output];
            *last = last.take().or(output);
            self.constants = Some(constants.send(commands));
        }
        let driver = commands.driver;
        let mut pass = commands.encoder.begin_compute_pass(&Default::default());
        for slice in slices {
            let dispatch = &self.recording.dispatches[slice.dispatch];
            if self.slots[dispatch.output].is_none() {
                let bytes = self.recording.slots[dispatch.output];
                self.slots[dispatch.output] =
                    Some(self.gpu.buffers.lease(driver, Role::Storage, bytes)?.into());
            }
            // The constants also fill the bindings that a shader does not use.
            let leases = std::array::from_fn(|binding| {
                let input = dispatch.inputs.get(binding).copied().flatten();
                let slot = if binding == OUTPUT_BINDING { Some(dispatch.output) } else { input };
                let lease = slot.map_or(&self.constants, |slot| &self.slots[slot]);
                lease.as_deref().expect("a buffer outlives its readers")
            });
            let bind_group = self.gpu.buffers.bind_group(driver, &self.gpu.pipelines.bind_layout, leases);
            pass.set_pipeline(&self.pipelines[slice.dispatch]);
            pass.set_bind_group(0, &bind_group, &[]);
            pass.set_immediates(0, bytemuck::cast_slice(&dispatch.parameters.immediates(slice.groups.start)));
            pass.dispatch_workgroups(slice.groups.len() as u32, 1, 1);

            if slice.groups.end == dispatch.groups {
                for slot in dispatch.inputs.into_iter().flatten() {
                    self.slots[slot].take_if(|_| self.last_readers[slot] == Some(slice.dispatch));
                }
            }
        }
        Ok(())
    }
}
