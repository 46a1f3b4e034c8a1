//! Starts an adapter's device, once, with everything that is kept for it.

use super::adapters::{self, Adapter};
use super::buffers::{Buffers, Lease};
use super::device::Device;
use super::drivers;
use super::pipelines::Pipelines;
use super::queue::Queue;
use super::transfer::Transfers;
use crate::error::{Error, Result, catch_panic};
use quick_cache::sync::Cache;
use quick_cache::{DefaultHashBuilder, OptionsBuilder, Weighter};
use std::sync::{Arc, OnceLock};

const KEPT_CONSTANTS: usize = 64;
const KEPT_CONSTANT_BYTES: usize = 16 << 20;

/// A device, or why it did not start.
type Started = std::result::Result<Gpu, String>;

/// One for each adapter. Never dropped: dropping a queue waits without limit.
static GPUS: OnceLock<Vec<OnceLock<Started>>> = OnceLock::new();

pub struct Gpu {
    pub(super) queue: Queue,
    pub(super) buffers: &'static Buffers,
    pub(super) pipelines: Pipelines,
    pub(super) transfers: Transfers,
    /// Recordings' constants, and the buffers that they have been sent to.
    pub(super) constants: Cache<Arc<Vec<u8>>, Arc<Lease>, ByBytes>,
}

#[derive(Clone)]
pub(super) struct ByBytes;

impl Weighter<Arc<Vec<u8>>, Arc<Lease>> for ByBytes {
    fn weight(&self, bytes: &Arc<Vec<u8>>, _: &Arc<Lease>) -> u64 {
        bytes.capacity().max(KEPT_CONSTANT_BYTES / KEPT_CONSTANTS) as u64
    }
}

impl Gpu {
    fn start(adapter: &'static Adapter) -> Result<Self> {
        if let Some(problem) = &adapter.problem {
            return Err(Error::Device(problem.clone()));
        }
        let device = catch_panic(Error::Device, || Device::start(adapter))?;
        let buffers = Box::leak(Box::new(Buffers::new()));
        let pipelines = device.enter(|driver| Ok(Pipelines::new(driver)))?;
        let transfers = device.enter(|driver| Ok(Transfers::new(driver, buffers)))?;
        let options = OptionsBuilder::new()
            .estimated_items_capacity(KEPT_CONSTANTS)
            .weight_capacity(KEPT_CONSTANT_BYTES as u64)
            .shards(1)
            .build()
            .expect("both capacities are set");
        let constants =
            Cache::with_options(options, ByBytes, DefaultHashBuilder::default(), Default::default());
        Ok(Self { queue: Queue::new(device), buffers, pipelines, transfers, constants })
    }

    pub(super) fn device(&self) -> &Device {
        &self.queue.device
    }

    pub(super) fn adapter(&self) -> &'static Adapter {
        self.device().adapter()
    }

    /// Loses the device as a driver reset would, for tests.
    pub fn destroy(&self) -> Result<()> {
        self.device().destroy()
    }

    /// How many there have been.
    pub fn submissions(&self) -> u64 {
        self.queue.count()
    }

    /// The bytes in buffers that are in use or kept.
    pub fn allocated_bytes(&self) -> usize {
        self.buffers.allocated_bytes()
    }
}

impl Adapter {
    /// Starts the device, the first time.
    pub fn gpu(&'static self) -> Result<&'static Gpu> {
        drivers::check_process()?;
        let gpus = GPUS.get_or_init(|| adapters::found().iter().map(|_| OnceLock::new()).collect());
        let start = || Gpu::start(self).map_err(|error| format!("cannot start {}: {error}", self.name));
        gpus[self.number].get_or_init(start).as_ref().map_err(|message| Error::Device(message.clone()))
    }

    pub(super) fn started(&self) -> Option<&'static Started> {
        GPUS.get()?[self.number].get()
    }

    /// False once the device has failed to start or has been lost.
    pub fn is_healthy(&self) -> bool {
        match self.started() {
            None => self.problem.is_none(),
            Some(Ok(gpu)) => !gpu.device().is_lost(),
            Some(Err(_)) => false,
        }
    }
}
