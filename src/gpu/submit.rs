//! Encodes recordings and submits them.

use super::Gpu;
use super::pool::{Lease, Role};
use super::record::{Dispatch, MOST_WORK, Recording};
use super::shaders::{BINDINGS, GROUPS_PER_ROW, IMMEDIATE_BYTES, Shader};
use crate::array::{Element, Layout, Region, View};
use crate::error::Result;
use crate::plan::MAX_INPUTS;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use wgpu::util::DeviceExt;

const KEPT_CONSTANTS: usize = 64;
const KEPT_CONSTANT_BYTES: usize = 16 << 20;
/// How many completion marks there are before they repeat.
pub const MARKS: u32 = 1 << 14;

/// What is made once for a device.
pub struct Caches {
    bind_layout: wgpu::BindGroupLayout,
    layout: wgpu::PipelineLayout,
    /// Keyed by shader and whether it is in float64; everything else is data.
    pipelines: HashMap<(Shader, bool), wgpu::ComputePipeline>,
    /// Uploaded constants with their bytes, oldest first.
    constants: Vec<(Vec<u8>, Arc<Lease>)>,
    /// Holds the numbers below [`MARKS`].
    pub marks: wgpu::Buffer,
    pub last_mark: u32,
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
        Self { bind_layout, layout, pipelines: HashMap::new(), constants: Vec::new(), marks, last_mark: 0 }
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
    ) -> Result<(T, wgpu::SubmissionIndex)> {
        self.exclusively(|caches| {
            let encoder = self.device.create_command_encoder(&Default::default());
            let mut batch = Batch { gpu: self, caches, encoder, uploads: Vec::new() };
            let outcome = fill(&mut batch);
            // Also after a failure, so that the staging buffers come back.
            let submission = batch.flush();
            Ok((outcome?, submission?))
        })
    }
}

impl Batch<'_> {
    fn flush(&mut self) -> Result<wgpu::SubmissionIndex> {
        let encoder =
            std::mem::replace(&mut self.encoder, self.gpu.device.create_command_encoder(&Default::default()));
        let submission = self
            .gpu
            .queue
            .submit([encoder.finish()])
            .ok_or_else(|| self.gpu.lose("it refused work".into()))?;
        for upload in self.uploads.drain(..) {
            let ready = upload.ready().clone();
            upload
                .buffer()
                .map_async(wgpu::MapMode::Write, .., move |mapped| ready.store(mapped.is_ok(), SeqCst));
        }
        Ok(submission)
    }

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

    /// Runs a recording on its given buffers, and returns the one that holds its output.
    pub fn run(&mut self, recording: &Recording, given: Vec<Arc<Lease>>) -> Result<Arc<Lease>> {
        let mut slots: Vec<_> = given.into_iter().map(Some).collect();
        slots.resize(recording.slots.len(), None);
        let mut last_reader = vec![usize::MAX; slots.len()];
        for (index, dispatch) in recording.dispatches.iter().enumerate() {
            dispatch.inputs.iter().for_each(|&slot| last_reader[slot] = index);
        }
        let (mut next, dispatches) = (0, &recording.dispatches);
        while next < dispatches.len() {
            if next > 0 {
                self.flush()?;
            }
            let (constants, mut work) = (self.constants(&recording.constants)?, 0.0);
            let mut pass = self.encoder.begin_compute_pass(&Default::default()).forget_lifetime();
            while let Some(dispatch) = dispatches.get(next).filter(|_| work < MOST_WORK) {
                if slots[dispatch.output].is_none() {
                    slots[dispatch.output] =
                        Some(self.gpu.lease(Role::Storage, recording.slots[dispatch.output])?.into());
                }
                self.dispatch(&mut pass, dispatch, recording.double, &slots, &constants);
                dispatch
                    .inputs
                    .iter()
                    .filter(|&&slot| last_reader[slot] == next)
                    .for_each(|&slot| slots[slot] = None);
                (next, work) = (next + 1, work + dispatch.work);
            }
        }
        Ok(slots[recording.output].take().expect("nothing reads the output"))
    }

    fn dispatch(
        &mut self,
        pass: &mut wgpu::ComputePass,
        dispatch: &Dispatch,
        double: bool,
        slots: &[Option<Arc<Lease>>],
        constants: &Lease,
    ) {
        let (device, caches, Dispatch { shader, parameters, groups, .. }) =
            (&self.gpu.device, &mut *self.caches, dispatch);
        let compile = || shader.compile(device, &caches.layout, double, parameters);
        pass.set_pipeline(caches.pipelines.entry((*shader, double)).or_insert_with(compile));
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
