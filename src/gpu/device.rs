//! A started device: the one way in to it, waiting for it, and losing it.

use super::adapters::Adapter;
use super::drivers;
use crate::error::{Error, Result, catch_panic};
use crate::watch::Watch;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// A wait polls for this long before it sleeps. Waking from the driver would add much to a short one.
const POLLING: Duration = Duration::from_millis(1);
/// How long a wait sleeps between looks for Ctrl-C.
const NAP: Duration = Duration::from_millis(20);
const LONGEST_WAIT_AT_EXIT: Duration = Duration::from_secs(5);

pub struct Device(Driver);

/// wgpu's handles, which only [`Device::enter`] lends.
pub struct Driver {
    pub adapter: &'static Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// Why the device is unusable. Once it is, buffers may hold anything, so nothing is read again.
    lost: Arc<OnceLock<String>>,
}

impl Device {
    pub fn start(adapter: &'static Adapter) -> Result<Self> {
        let _alone = drivers::enter_alone()?;
        let wanted = wgpu::Features::IMMEDIATES | wgpu::Features::SHADER_F64;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.handle.features() & wanted,
            required_limits: adapter.handle.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = open(adapter, &descriptor)?;
        let lost = Arc::new(OnceLock::new());
        let on_error = lost.clone();
        device.on_uncaptured_error(Arc::new(move |error| _ = on_error.set(error.to_string())));
        let on_loss = lost.clone();
        device.set_device_lost_callback(move |reason, message| {
            _ = on_loss.set(format!("{reason:?} {message}"))
        });
        Ok(Self(Driver { adapter, device, queue, lost }))
    }

    pub fn adapter(&self) -> &'static Adapter {
        self.0.adapter
    }

    pub fn is_lost(&self) -> bool {
        self.0.lost.get().is_some()
    }

    /// Runs `work`, which must not enter again. Other threads may be inside too. wgpu reports some losses by
    /// panicking.
    pub fn enter<T>(&self, work: impl FnOnce(&Driver) -> Result<T>) -> Result<T> {
        let _inside = drivers::enter()?;
        let driver = &self.0;
        driver.check()?;
        let outcome = catch_panic(|message| driver.lose(message), || work(driver));
        driver.check().and(outcome)
    }

    /// Waits for a submission. `fraction` is the progress to report meanwhile.
    pub fn wait(&self, submission: &wgpu::SubmissionIndex, watch: &mut Watch, fraction: f64) -> Result<()> {
        let start = Instant::now();
        let timeout = || if start.elapsed() < POLLING { Duration::ZERO } else { NAP };
        while !self.enter(|driver| driver.poll(Some(submission), timeout()))? {
            watch.check(fraction)?;
        }
        Ok(())
    }

    /// Lets the work in flight finish. The caller has the drivers to itself.
    pub fn drain(&self) {
        if !self.is_lost() {
            let _ = catch_panic(Error::Device, || self.0.poll(None, LONGEST_WAIT_AT_EXIT));
        }
    }

    pub fn destroy(&self) -> Result<()> {
        let _alone = drivers::enter_alone()?;
        self.0.device.destroy();
        Ok(())
    }
}

fn open(adapter: &Adapter, descriptor: &wgpu::DeviceDescriptor) -> Result<(wgpu::Device, wgpu::Queue)> {
    #[cfg(target_os = "linux")]
    if let Some(opened) = super::cuda::open_for_sharing(adapter, descriptor) {
        return opened;
    }
    pollster::block_on(adapter.handle.request_device(descriptor))
        .map_err(|error| Error::Device(error.to_string()))
}

impl Driver {
    fn check(&self) -> Result<()> {
        let Some(reason) = self.lost.get() else { return Ok(()) };
        Err(Error::Device(format!(
            "{} was lost ({}). Restart Python to use it again, or pass device=\"cpu\"",
            self.adapter.name,
            reason.trim()
        )))
    }

    pub fn lose(&self, reason: impl ToString) -> Error {
        let _ = self.lost.set(reason.to_string());
        self.check().expect_err("the device is marked as lost")
    }

    /// Whether a submission, or else all of them, finished within `timeout`. Another thread's poll may still
    /// be mapping their buffers.
    pub fn poll(&self, submission: Option<&wgpu::SubmissionIndex>, timeout: Duration) -> Result<bool> {
        let wait = wgpu::PollType::Wait { submission_index: submission.cloned(), timeout: Some(timeout) };
        match self.device.poll(wait) {
            Ok(_) => Ok(true),
            Err(wgpu::PollError::Timeout) => Ok(false),
            Err(error) => Err(self.lose(error)),
        }
    }
}
