//! A started device, and the one way in to it.

use super::adapters::{Adapter, take_turn};
use super::caches::Caches;
use super::pool::Pool;
use crate::error::{Error, Result, catch_panic};
use crate::watch::Watch;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

const SHORT_WAIT: Duration = Duration::from_millis(1);

pub struct Gpu {
    pub(super) adapter: &'static Adapter,
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub(super) pool: Pool,
    caches: Mutex<Caches>,
    /// Why the device is unusable. Once it is, buffers may hold anything, so nothing is read again.
    lost: Arc<OnceLock<String>>,
}

impl Gpu {
    pub(super) fn start(adapter: &'static Adapter) -> Result<Self> {
        let wanted = wgpu::Features::IMMEDIATES | wgpu::Features::SHADER_F64;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.handle.features() & wanted,
            required_limits: adapter.handle.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.handle.request_device(&descriptor))
            .map_err(|error| Error::Device(error.to_string()))?;
        let lost = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (lost.clone(), lost.clone());
        device.on_uncaptured_error(Arc::new(move |error| _ = on_error.set(error.to_string())));
        device.set_device_lost_callback(move |reason, message| {
            _ = on_loss.set(format!("{reason:?} {message}"))
        });
        Ok(Self {
            adapter,
            caches: Mutex::new(Caches::new(&device)),
            device,
            queue,
            pool: Pool::default(),
            lost,
        })
    }

    pub(super) fn check(&self) -> Result<()> {
        let Some(reason) = self.lost.get() else { return Ok(()) };
        let (name, reason) = (&self.adapter.name, reason.trim());
        Err(Error::Device(format!(
            "{name} was lost ({reason}). Restart Python to use it again, or pass device=\"cpu\""
        )))
    }

    /// Runs `work` with the drivers to itself. wgpu reports some losses by panicking.
    pub(super) fn exclusively<T>(&self, work: impl FnOnce(&mut Caches) -> Result<T>) -> Result<T> {
        let _turn = take_turn()?;
        self.check()?;
        let mut caches = self.caches.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome = catch_panic(|message| self.lose(message), || work(&mut caches));
        self.check().and(outcome)
    }

    pub(super) fn lose(&self, reason: String) -> Error {
        let _ = self.lost.set(reason);
        self.check().expect_err("the device is marked as lost")
    }

    /// Whether a submission, or else all of them, finished within `timeout`. Call it [`Self::exclusively`].
    pub(super) fn poll(&self, submission: Option<&wgpu::SubmissionIndex>, timeout: Duration) -> Result<bool> {
        match self
            .device
            .poll(wgpu::PollType::Wait { submission_index: submission.cloned(), timeout: Some(timeout) })
        {
            Ok(_) => Ok(true),
            Err(wgpu::PollError::Timeout) => Ok(false),
            Err(error) => Err(self.lose(error.to_string())),
        }
    }

    /// Waits in short turns, so that other threads and Ctrl-C get theirs.
    pub(super) fn wait(
        &self,
        submission: &wgpu::SubmissionIndex,
        watch: &mut Watch,
        fraction: f64,
    ) -> Result<()> {
        let start = Instant::now();
        // Sleeping in the driver would add as much again to a short wait.
        let timeout = || Duration::from_millis(if start.elapsed() < SHORT_WAIT { 0 } else { 20 });
        while !self.exclusively(|_| self.poll(Some(submission), timeout()))? {
            watch.check(fraction)?;
        }
        Ok(())
    }

    pub(super) fn drain(&self) {
        let _ = self
            .check()
            .and_then(|()| catch_panic(Error::Device, || self.poll(None, Duration::from_secs(5))));
    }

    /// Loses the device as a driver reset would, for tests.
    pub fn destroy(&self) -> Result<()> {
        let _turn = take_turn()?;
        self.device.destroy();
        Ok(())
    }

    /// The bytes in buffers that are in use or kept.
    pub fn allocated_bytes(&self) -> usize {
        self.pool.allocated()
    }
}
