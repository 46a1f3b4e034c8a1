//! CUDA's side. The driver is loaded at the first call, by when the caller's library has started it.

use crate::error::{Error, Result, catch_panic};
use cudarc::driver::result::{self as cuda, DriverError, external_memory};
use cudarc::driver::sys;
use std::mem::zeroed;
use std::os::fd::{AsRawFd, OwnedFd};

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        Self::Device(format!("CUDA failed: {error}"))
    }
}

/// The number by which Vulkan knows the same card.
pub fn uuid(card: usize) -> Result<[u8; 16]> {
    // A missing driver is a panic.
    let uuid = catch_panic(Error::Device, || {
        cuda::init()?;
        Ok(cuda::device::get_uuid(cuda::device::get(card as i32)?)?)
    })?;
    Ok(bytemuck::cast(uuid.bytes))
}

/// The context that PyTorch and CuPy use for a card. It is never released.
#[derive(Clone, Copy)]
pub struct Context(sys::CUcontext);

/// A timeline semaphore of Vulkan's. It is never destroyed.
pub struct Semaphore(sys::CUexternalSemaphore);

/// Marks a place in a stream. It is never destroyed.
pub struct Event(sys::CUevent);

/// Memory of Vulkan's, at an address of CUDA's.
pub struct Mapping {
    memory: sys::CUexternalMemory,
    pub address: u64,
}

// SAFETY: the driver's handles belong to a context and not to a thread.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Send for Semaphore {}
// SAFETY: as above.
unsafe impl Send for Event {}
// SAFETY: as above.
unsafe impl Send for Mapping {}

impl Context {
    pub fn of(card: usize) -> Result<Self> {
        // SAFETY: the device is one that the driver has just named.
        Ok(Self(unsafe { cuda::primary_ctx::retain(cuda::device::get(card as i32)?) }?))
    }

    /// Runs `work` with this as the thread's context, which everything below needs.
    pub fn enter<T>(self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        // SAFETY: the context is alive.
        unsafe { sys::cuCtxPushCurrent_v2(self.0) }.result()?;
        let outcome = catch_panic(Error::Bug, work);
        // SAFETY: it pops what was pushed above.
        unsafe { sys::cuCtxPopCurrent_v2(&mut std::ptr::null_mut()) }.result()?;
        outcome
    }
}

impl Semaphore {
    pub fn import(file: OwnedFd) -> Result<Self> {
        let mut semaphore = std::ptr::null_mut();
        let description = sys::CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC {
            type_:
                sys::CUexternalSemaphoreHandleType::CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD,
            handle: sys::CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC_st__bindgen_ty_1 { fd: file.as_raw_fd() },
            flags: 0,
            reserved: Default::default(),
        };
        // SAFETY: the file is open. On success the driver owns it.
        unsafe { sys::cuImportExternalSemaphore(&mut semaphore, &description) }.result()?;
        std::mem::forget(file);
        Ok(Self(semaphore))
    }
}

impl Event {
    pub fn new() -> Result<Self> {
        Ok(Self(cuda::event::create(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING)?))
    }

    /// Makes the host wait for the place that was marked last, if any.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        Ok(unsafe { cuda::event::synchronize(self.0) }?)
    }
}

impl Mapping {
    /// `file` stands for an allocation of exactly `bytes`.
    pub fn import(file: OwnedFd, bytes: u64) -> Result<Self> {
        // SAFETY: the file is open, and the size is its allocation's. On success the driver owns the file.
        let memory = unsafe { external_memory::import_external_memory_opaque_fd(file.as_raw_fd(), bytes) }?;
        std::mem::forget(file);
        let mut mapping = Self { memory, address: 0 };
        // SAFETY: the range is the whole of what was imported.
        mapping.address = unsafe { external_memory::get_mapped_buffer(memory, 0, bytes) }?;
        Ok(mapping)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: both are this value's own, and the bridge waits for its last copy before it drops one.
        unsafe {
            let _ = cuda::memory_free(self.address);
            let _ = external_memory::destroy_external_memory(self.memory);
        }
    }
}

/// The caller's stream. Nothing here makes the host wait.
#[derive(Clone, Copy)]
pub struct Stream(sys::CUstream);

impl Stream {
    /// `handle` is a live stream, as the caller's library numbers it.
    pub fn of(handle: usize) -> Self {
        Self(handle as sys::CUstream)
    }

    pub fn is_capturing(self) -> Result<bool> {
        // SAFETY: the stream is alive.
        let status = unsafe { cuda::stream::is_capturing(self.0) }?;
        Ok(status != sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE)
    }

    pub fn copy(self, from: u64, to: u64, bytes: usize) -> Result<()> {
        // SAFETY: one end is a mapping of at least this size, and the other an array of the plan's shape.
        Ok(unsafe { cuda::memcpy_dtod_async(to, from, bytes, self.0) }?)
    }

    pub fn mark(self, event: &Event) -> Result<()> {
        // SAFETY: the stream and the event are alive.
        Ok(unsafe { cuda::event::record(event.0, self.0) }?)
    }

    pub fn follow(self, event: &Event) -> Result<()> {
        let flags = sys::CUevent_wait_flags::CU_EVENT_WAIT_DEFAULT;
        // SAFETY: the stream and the event are alive.
        Ok(unsafe { cuda::stream::wait_event(self.0, event.0, flags) }?)
    }

    pub fn signal(self, semaphore: &Semaphore, value: u64) -> Result<()> {
        // SAFETY: the stream and the semaphore are alive, and zeros are the parameters' defaults.
        unsafe {
            let mut parameters: sys::CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS = zeroed();
            parameters.params.fence.value = value;
            Ok(sys::cuSignalExternalSemaphoresAsync(&semaphore.0, &parameters, 1, self.0).result()?)
        }
    }

    pub fn wait_for(self, semaphore: &Semaphore, value: u64) -> Result<()> {
        // SAFETY: as for `signal`.
        unsafe {
            let mut parameters: sys::CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS = zeroed();
            parameters.params.fence.value = value;
            Ok(sys::cuWaitExternalSemaphoresAsync(&semaphore.0, &parameters, 1, self.0).result()?)
        }
    }
}
