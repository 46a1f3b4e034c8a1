//! Encodes recordings and submits them.

use super::Gpu;
use super::adapters::Class;
use super::pool::{Lease, Role};
use super::record::{Dispatch, Recording};
use super::shaders::{BINDINGS, GROUPS_PER_ROW, IMMEDIATE_BYTES, Program};
use crate::array::{Element, Layout, Region, View};
use crate::error::Result;
use crate::plan::MAX_INPUTS;
use crate::watch::Watch;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use wgpu::util::DeviceExt;

const QUEUE_DEPTH: usize = 12;
const KEPT_CONSTANTS: usize = 64;
const KEPT_CONSTANT_BYTES: usize = 16 << 20;
/// How many completion marks there are before they repeat.
pub const MARKS: u32 = 1 << 14;

/// What is made once for a device.
pub struct Caches {
    bind_layout: wgpu::BindGroupLayout,
    layout: wgpu::PipelineLayout,
    pipelines: HashMap<Program, wgpu::ComputePipeline>,
    /// Uploaded constants with their bytes, oldest first.
    constants: Vec<(Vec<u8>, Arc<Lease>)>,
    /// Holds the numbers below [`MARKS`].
    pub marks: wgpu::Buffer,
    pub last_mark: u32,
    /// The latest submissions, newest first.
    submitted: VecDeque<wgpu::SubmissionIndex>,
}

impl Caches {
    pub fn new(device: &wgpu::Device) -> Self {
        let entry = |binding: usize| wgpu::BindGroupLayoutEntry {
            binding: binding as u32,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage { read_only: binding + 1 < BINDINGS },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        };
        let entries: [_; BINDINGS] = std::array::from_fn(entry);
        let bind_layout = device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
        let layout = wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&bind_layout)],
            immediate_size: IMMEDIATE_BYTES,
        };
        let marks: Vec<u32> = (0..MARKS).collect();
        let marks = wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(&marks),
            usage: wgpu::BufferUsages::COPY_SRC,
        };
        let (layout, marks) = (device.create_pipeline_layout(&layout), device.create_buffer_init(&marks));
        Self {
            bind_layout,
            layout,
            pipelines: HashMap::new(),
            constants: Vec::new(),
            marks,
            last_mark: 0,
            submitted: VecDeque::new(),
        }
    }
}

/// Commands on their way to the queue.
pub struct Batch<'a> {
    pub gpu: &'static Gpu,
    pub caches: &'a mut Caches,
    pub encoder: wgpu::CommandEncoder,
    /// To be mapped again once they are submitted.
    pub uploads: Vec<Lease>,
}

impl Gpu {
    /// Lets `fill` add commands and submits them, with the drivers to itself.
    pub(super) fn submit<T>(
        &'static self,
        fill: impl FnOnce(&mut Batch) -> Result<T>,
        watch: &mut Watch,
        fraction: f64,
    ) -> Result<(T, wgpu::SubmissionIndex)> {
        // A short queue bounds the staging memory. A software driver would block in the submit, deaf to
        // Ctrl-C.
        let depth = if self.adapter.class == Class::Software { 1 } else { QUEUE_DEPTH };
        if let Some(earlier) = self.exclusively(|caches| Ok(caches.submitted.get(depth - 1).cloned()))? {
            self.wait(&earlier, watch, fraction)?;
        }
        self.exclusively(|caches| {
            let encoder = self.device.create_command_encoder(&Default::default());
            let mut batch = Batch { gpu: self, caches, encoder, uploads: Vec::new() };
            let outcome = fill(&mut batch);
            // Also after a failure, so that the staging buffers come back.
            let submission = self
                .queue
                .submit([batch.encoder.finish()])
                .ok_or_else(|| self.lose("it refused work".into()))?;
            for upload in batch.uploads {
                let ready = upload.ready().clone();
                upload
                    .buffer()
                    .map_async(wgpu::MapMode::Write, .., move |mapped| ready.store(mapped.is_ok(), SeqCst));
            }
            caches.submitted.truncate(depth - 1);
            caches.submitted.push_front(submission.clone());
            Ok((outcome?, submission))
        })
    }

    /// Runs a recording on the buffers that `start` gives, and hands its output to `finish`. Each submission
    /// is short, since a system resets a GPU that is busy for long; most recordings need only one.
    pub(super) fn run<T>(
        &'static self,
        recording: &Recording,
        start: impl Fn(&mut Batch) -> Result<Vec<Arc<Lease>>>,
        finish: impl Fn(&mut Batch, Arc<Lease>) -> Result<T>,
        watch: &mut Watch,
        fraction: f64,
    ) -> Result<(T, wgpu::SubmissionIndex)> {
        let mut last_reader = vec![usize::MAX; recording.slots.len()];
        for (index, dispatch) in recording.dispatches.iter().enumerate() {
            dispatch.inputs.iter().for_each(|&slot| last_reader[slot] = index);
        }
        let (mut slots, mut dispatches) = (Vec::new(), recording.dispatches.iter().enumerate().peekable());
        loop {
            let fill = |batch: &mut Batch| {
                if slots.is_empty() {
                    slots.extend(start(batch)?.into_iter().map(Some));
                    slots.resize(recording.slots.len(), None);
                }
                let (constants, mut work) = (batch.constants(&recording.constants)?, 0.0);
                let mut pass = batch.encoder.begin_compute_pass(&Default::default()).forget_lifetime();
                while let Some((index, dispatch)) = dispatches.next_if(|_| work < recording.most_work) {
                    if slots[dispatch.output].is_none() {
                        slots[dispatch.output] =
                            Some(self.lease(Role::Storage, recording.slots[dispatch.output])?.into());
                    }
                    batch.dispatch(&mut pass, dispatch, &slots, &constants);
                    dispatch
                        .inputs
                        .iter()
                        .filter(|&&slot| last_reader[slot] == index)
                        .for_each(|&slot| slots[slot] = None);
                    work += dispatch.work;
                }
                drop(pass);
                let output = slots[recording.output].take_if(|_| dispatches.peek().is_none());
                output.map(|output| finish(batch, output)).transpose()
            };
            if let (Some(finished), submission) = self.submit(fill, watch, fraction)? {
                return Ok((finished, submission));
            }
            watch.check(fraction)?;
        }
    }
}

impl Batch<'_> {
    fn constants(&mut self, bytes: &[u8]) -> Result<Arc<Lease>> {
        let kept = &mut self.caches.constants;
        let entry = match kept.iter().rposition(|(known, _)| known == bytes) {
            Some(index) => kept.remove(index),
            None => {
                let region = Region::whole(&[bytes.len()]);
                let view = View { bytes, layout: Layout::dense(region.clone(), Element::U8) };
                (bytes.to_vec(), self.upload(&view, &region)?)
            }
        };
        let (kept, lease) = (&mut self.caches.constants, entry.1.clone());
        kept.push(entry);
        while kept.len() > KEPT_CONSTANTS
            || kept.iter().map(|(bytes, _)| bytes.len()).sum::<usize>() > KEPT_CONSTANT_BYTES
        {
            kept.remove(0);
        }
        Ok(lease)
    }

    fn dispatch(
        &mut self,
        pass: &mut wgpu::ComputePass,
        dispatch: &Dispatch,

        slots: &[Option<Arc<Lease>>],
        constants: &Lease,
    ) {
        let (device, caches, Dispatch { program, parameters, groups, .. }) =
            (&self.gpu.device, &mut *self.caches, dispatch);
        let compile = || program.compile(device, &caches.layout, parameters);
        pass.set_pipeline(caches.pipelines.entry(program.clone()).or_insert_with(compile));
        let entries: [_; BINDINGS] = std::array::from_fn(|binding| {
            let slot = if binding + 1 == BINDINGS {
                Some(&dispatch.output)
            } else {
                dispatch.inputs.get(binding).filter(|_| binding < MAX_INPUTS)
            };
            let lease =
                slot.map_or(constants, |&slot| slots[slot].as_ref().expect("a slot outlives its readers"));
            wgpu::BindGroupEntry { binding: binding as u32, resource: lease.binding() }
        });
        pass.set_bind_group(
            0,
            &device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &caches.bind_layout,
                entries: &entries,
            }),
            &[],
        );
        let values: Vec<i32> = parameters.iter().map(|&(_, value)| value).collect();
        pass.set_immediates(0, bytemuck::cast_slice(&values));
        pass.dispatch_workgroups(
            *groups.min(&GROUPS_PER_ROW) as u32,
            groups.div_ceil(GROUPS_PER_ROW) as u32,
            1,
        );
    }
}
