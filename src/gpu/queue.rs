//! Submits commands to a device, and keeps its queue short.

use super::adapters::Class;
use super::buffers::Lease;
use super::device::{Device, Driver};
use crate::error::Result;
use crate::watch::Watch;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A short queue bounds the staging memory.
const DEPTH: usize = 12;
/// A software driver would block in the submit, deaf to Ctrl-C.
const SOFTWARE_DEPTH: usize = 1;

#[derive(Clone)]
pub struct Submission {
    index: wgpu::SubmissionIndex,
    /// Counts from 1.
    number: u64,
}

/// Commands on their way to the queue.
pub struct Commands<'a> {
    pub driver: &'a Driver,
    pub encoder: wgpu::CommandEncoder,
    /// The number that their submission will have.
    pub number: u64,
    /// Staging buffers, to be mapped again once the commands are submitted.
    pub uploads: Vec<Lease>,
}

pub struct Queue {
    pub device: Device,
    /// The latest submissions, newest first. This is the device's lock. It is held from recording commands to
    /// submitting them, because a buffer is lent again as soon as its last use is recorded.
    latest: Mutex<VecDeque<Submission>>,
    /// The number of the last submission that is known to have finished.
    finished: AtomicU64,
}

impl Queue {
    pub fn new(device: Device) -> Self {
        Self { device, latest: Mutex::default(), finished: AtomicU64::new(0) }
    }

    /// Waits for room, lets `fill` add commands, and submits them. `fill` holds up the device's other users,
    /// so it neither copies arrays nor compiles.
    pub fn submit<T>(
        &self,
        fill: impl FnOnce(&mut Commands) -> Result<T>,
        watch: &mut Watch,
        fraction: f64,
    ) -> Result<(T, Submission)> {
        self.wait_for_room(watch, fraction)?;
        self.device.enter(|driver| {
            let mut latest = self.latest();
            let number = latest.front().map_or(1, |newest| newest.number + 1);
            let encoder = driver.device.create_command_encoder(&Default::default());
            let mut commands = Commands { driver, encoder, number, uploads: Vec::new() };
            let outcome = fill(&mut commands);
            // Also after a failure, so that the staging buffers come back.
            let submission = commands.submit()?;
            latest.truncate(self.depth() - 1);
            latest.push_front(submission.clone());
            Ok((outcome?, submission))
        })
    }

    pub fn wait_for_room(&self, watch: &mut Watch, fraction: f64) -> Result<()> {
        let oldest = self.device.enter(|_| Ok(self.latest().get(self.depth() - 1).cloned()))?;
        let unfinished = oldest.filter(|oldest| oldest.number > self.finished.load(SeqCst));
        unfinished.map_or(Ok(()), |oldest| self.wait(&oldest, watch, fraction))
    }

    pub fn count(&self) -> u64 {
        self.latest().front().map_or(0, |newest| newest.number)
    }

    fn depth(&self) -> usize {
        if self.device.adapter().class == Class::Software { SOFTWARE_DEPTH } else { DEPTH }
    }

    /// `fraction` is the progress to report meanwhile.
    pub fn wait(&self, submission: &Submission, watch: &mut Watch, fraction: f64) -> Result<()> {
        self.device.wait(&submission.index, watch, fraction)?;
        self.finished.fetch_max(submission.number, SeqCst);
        Ok(())
    }

    fn latest(&self) -> MutexGuard<'_, VecDeque<Submission>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Commands<'_> {
    fn submit(self) -> Result<Submission> {
        let Self { driver, encoder, number, uploads } = self;
        let index = driver.queue.submit([encoder.finish()]).ok_or_else(|| driver.lose("it refused work"))?;
        for upload in uploads {
            let ready = upload.ready().clone();
            upload
                .raw()
                .map_async(wgpu::MapMode::Write, .., move |mapped| ready.store(mapped.is_ok(), SeqCst));
        }
        Ok(Submission { index, number })
    }
}
