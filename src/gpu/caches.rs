//! What is made once for a device, and kept.

use super::pool::Lease;
use super::shaders::{BINDINGS, IMMEDIATE_BYTES, OUTPUT_BINDING, Program};
use super::submit::Batch;
use crate::array::{Element, Layout, Region, View};
use crate::error::Result;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use wgpu::util::DeviceExt;

const CACHED_CONSTANTS: usize = 64;
const CACHED_CONSTANT_BYTES: usize = 16 << 20;
/// How many completion marks there are before they repeat.
pub const MARKS: u32 = 1 << 14;

pub struct Caches {
    pub bind_layout: wgpu::BindGroupLayout,
    pub layout: wgpu::PipelineLayout,
    pub pipelines: HashMap<Program, wgpu::ComputePipeline>,
    /// Uploaded constants with their bytes, oldest first.
    constants: Vec<(Vec<u8>, Arc<Lease>)>,
    /// Holds the numbers below [`MARKS`].
    pub marks: wgpu::Buffer,
    pub last_mark: u32,
    /// The latest submissions, newest first.
    pub submitted: VecDeque<wgpu::SubmissionIndex>,
}

impl Caches {
    pub fn new(device: &wgpu::Device) -> Self {
        let entry = |binding: usize| wgpu::BindGroupLayoutEntry {
            binding: binding as u32,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage { read_only: binding != OUTPUT_BINDING },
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

impl Batch<'_> {
    /// A buffer that holds `bytes`, uploaded now or earlier.
    pub fn constants(&mut self, bytes: &[u8]) -> Result<Arc<Lease>> {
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
        while kept.len() > CACHED_CONSTANTS
            || kept.iter().map(|(bytes, _)| bytes.len()).sum::<usize>() > CACHED_CONSTANT_BYTES
        {
            kept.remove(0);
        }
        Ok(lease)
    }
}
