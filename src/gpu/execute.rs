//! Turns a recording's dispatches into commands, and gives its slots their buffers.

use super::Gpu;
use super::pool::{Lease, Role};
use super::record::{Dispatch, Recording};
use super::shaders::{BINDINGS, GROUPS_PER_ROW, OUTPUT_BINDING};
use super::submit::Batch;
use crate::error::Result;
use crate::watch::Watch;
use std::sync::Arc;

impl Gpu {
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
            let slot =
                if binding == OUTPUT_BINDING { Some(&dispatch.output) } else { dispatch.inputs.get(binding) };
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
