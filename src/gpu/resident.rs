//! Arrays that stay on the GPU between calls. They never change, so they may share a buffer.

use super::buffers::Lease;
use super::context::Gpu;
use super::kept::KeptRecording;
use super::queue::{Commands, Submission};
use super::transfer::Download;
use super::{execute, limits};
use crate::array::{Element, View};
use crate::error::Result;
use crate::plan::{Plan, Tile};
use crate::watch::Watch;
use std::sync::Arc;

pub struct Resident {
    gpu: &'static Gpu,
    buffer: Arc<Lease>,
    /// The commands that fill the buffer.
    submission: Submission,
    pub element: Element,
    pub size: usize,
}

impl Resident {
    /// Returns as soon as `source` has been read.
    pub fn upload(gpu: &'static Gpu, source: &View, watch: &mut Watch) -> Result<Self> {
        let region = &source.layout.region;
        let element = source.layout.element;
        limits::admit_buffer(gpu.adapter(), region.size() * element.size())?;
        let upload = gpu.transfers.stage(gpu.device(), source, region)?;
        let (buffer, submission) = gpu.queue.submit(|commands| Ok(upload.send(commands)), watch, 0.0)?;
        Ok(Self { gpu, buffer, submission, element, size: region.size() })
    }

    /// Queues a plan over the whole array. `given` holds its further sources, from the host.
    pub fn run(
        &self,
        plan: &Plan,
        kept: &KeptRecording,
        channel_strides: [usize; 2],
        given: &[Option<View>],
        watch: &mut Watch,
    ) -> Result<Self> {
        let gpu = self.gpu;
        let tile = Tile::whole(plan);
        let recorded = kept.for_tile(gpu.adapter(), plan, &tile, channel_strides)?;
        let ends = execute::Ends {
            inputs: execute::inputs(gpu, &tile, given, Some(&self.buffer))?,
            output: None,
            constants: Some(&recorded.constants),
        };
        let (buffer, submission) =
            execute::run(gpu, &recorded.recording, ends, |_, output| Ok(output), watch, 0.0)?;
        let size = plan.whole(plan.result()).size();
        Ok(Self { gpu, buffer, submission, element: plan.pixels.output, size })
    }

    pub fn adapter_number(&self) -> usize {
        self.gpu.adapter().number
    }

    pub fn wait(&self, watch: &mut Watch) -> Result<()> {
        self.gpu.queue.wait(&self.submission, watch, 0.0)
    }

    pub fn download(&self, watch: &mut Watch) -> Result<Download> {
        let gpu = self.gpu;
        let read_back = |commands: &mut Commands| gpu.transfers.read_back(commands, &self.buffer);
        let (readback, submission) = gpu.queue.submit(read_back, watch, 0.0)?;
        Ok(Download::new(readback, &gpu.queue, submission))
    }
}
