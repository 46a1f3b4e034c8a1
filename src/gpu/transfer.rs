//! Moves arrays across the bus through kept staging buffers, copying on all threads.

use super::caches::MARKS;
use super::pool::{Lease, Role};
use super::submit::Batch;
use crate::array::{Layout, Region, View, ViewMut, copy_threaded};
use crate::error::Result;
use crate::watch::Watch;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

impl Batch<'_> {
    /// Puts `region` of `source` into a dense storage buffer.
    pub fn upload(&mut self, source: &View, region: &Region) -> Result<Arc<Lease>> {
        let element = source.layout.element;
        let bytes = region.size() * element.size();
        let (staging, storage) =
            (self.gpu.lease(Role::Upload, bytes)?, self.gpu.lease(Role::Storage, bytes)?);
        if bytes > 0 {
            let mut mapped = staging
                .buffer()
                .get_mapped_range_mut(..staging.bytes)
                .map_err(|error| self.gpu.lose(error.to_string()))?;
            // SAFETY: the mapping is ours alone and outlives the view, which is only written.
            let mut target = unsafe {
                ViewMut::from_raw(
                    mapped.slice(..).as_raw_ptr().as_ptr(),
                    Layout::dense(region.clone(), element),
                )
            };
            copy_threaded(source, &mut target)?;
        }
        staging.ready().store(false, SeqCst);
        staging.buffer().unmap();
        self.encoder.copy_buffer_to_buffer(staging.buffer(), 0, storage.buffer(), 0, staging.bytes);
        self.uploads.push(staging);
        Ok(storage.into())
    }

    /// Copies a storage buffer to one that the host can read. With its submission, that makes a [`Download`].
    pub fn download(&mut self, storage: &Lease) -> Result<Staged> {
        let staging = self.gpu.lease(Role::Download, storage.bytes as usize + 8)?;
        let mark = self.caches.last_mark % (MARKS - 1) + 1;
        self.caches.last_mark = mark;
        self.encoder.copy_buffer_to_buffer(storage.buffer(), 0, staging.buffer(), 0, storage.bytes);
        self.encoder.copy_buffer_to_buffer(
            &self.caches.marks,
            4 * u64::from(mark),
            staging.buffer(),
            storage.bytes,
            4,
        );
        self.encoder.map_buffer_on_submit(staging.buffer(), wgpu::MapMode::Read, ..staging.bytes, |_| ());
        staging.ready().store(false, SeqCst);
        Ok(Staged { staging, mark })
    }
}

pub struct Staged {
    staging: Lease,
    /// Follows the data. Some drivers report work that they killed as done, which would leave an older
    /// image in the buffer, with an older mark.
    mark: u32,
}

/// A buffer on its way to the host.
pub struct Download(Staged, wgpu::SubmissionIndex);

impl From<(Staged, wgpu::SubmissionIndex)> for Download {
    fn from((staged, submission): (Staged, wgpu::SubmissionIndex)) -> Self {
        Self(staged, submission)
    }
}

impl Download {
    /// Waits, then copies the data into ordinary memory. `fraction` is the progress to report meanwhile.
    pub fn finish(self, target: &mut ViewMut, watch: &mut Watch, fraction: f64) -> Result<()> {
        let Self(Staged { staging, mark: expected }, submission) = self;
        let gpu = staging.gpu;
        gpu.wait(&submission, watch, fraction)?;
        gpu.exclusively(|_| {
            let mapped = staging
                .buffer()
                .get_mapped_range(..staging.bytes)
                .map_err(|error| gpu.lose(error.to_string()))?;
            let (bytes, mark) = mapped.split_at(mapped.len() - 8);
            if mark[..4] != expected.to_ne_bytes() {
                return Err(gpu.lose("it dropped work".into()));
            }
            copy_threaded(
                &View { bytes, layout: Layout::dense(target.layout.region.clone(), target.layout.element) },
                target,
            )?;
            drop(mapped);
            staging.buffer().unmap();
            staging.ready().store(true, SeqCst);
            Ok(())
        })
    }
}
