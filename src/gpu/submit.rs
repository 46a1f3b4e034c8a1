//! Submits commands to the queue, and keeps it short.

use super::Gpu;
use super::adapters::Class;
use super::caches::Caches;
use super::pool::Lease;
use crate::error::Result;
use crate::watch::Watch;
use std::sync::atomic::Ordering::SeqCst;

const QUEUE_DEPTH: usize = 12;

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
}
