//! Lends a device's buffers, and binds them for shaders.

use super::adapters::BUFFER_ALIGNMENT;
use super::device::Driver;
use super::drivers;
use super::pool::{Pool, rounded_size};
use super::shaders::BINDINGS;
use crate::error::{Error, Result};
use quick_cache::sync::Cache;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use wgpu::BufferUsages;

const SPARE_BYTES: usize = 1 << 30;
const SPARE_BUFFERS: usize = 128;
const KEPT_BIND_GROUPS: usize = 256;
/// How long to wait for work in flight to let go of its memory, when there is no other.
const WAIT_FOR_MEMORY: Duration = Duration::from_secs(1);

/// Lets tests run out of memory.
pub static MEMORY_LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Mapped for writing when leased.
    Upload,
    Storage,
    Download,
    /// Made by its user, and lent to nobody else.
    Adopted,
}

struct Buffer {
    raw: wgpu::Buffer,
    /// No other buffer of the device ever has it.
    number: usize,
    size: usize,
    role: Role,
    /// False while mapping the buffer, or reading it, is still to come.
    ready: Arc<AtomicBool>,
}

/// The number of each binding's buffer, and how many of its bytes are bound.
type Bound = [(usize, u64); BINDINGS];

pub struct Buffers {
    spare: Mutex<Pool<Buffer>>,
    /// These keep their buffers alive, so freeing a buffer removes its groups.
    bind_groups: Cache<Bound, wgpu::BindGroup>,
    allocated_bytes: AtomicUsize,
    next_number: AtomicUsize,
}

/// A buffer on loan. Commands run in order, so it may go back as soon as its last use is recorded.
pub struct Lease {
    buffer: ManuallyDrop<Option<Buffer>>,
    lender: &'static Buffers,
    /// The bytes asked for, rounded up to whole copies.
    pub bytes: u64,
}

impl Buffers {
    pub fn new() -> Self {
        Self {
            spare: Mutex::new(Pool::new(SPARE_BYTES, SPARE_BUFFERS)),
            bind_groups: Cache::new(KEPT_BIND_GROUPS),
            allocated_bytes: AtomicUsize::new(0),
            next_number: AtomicUsize::new(0),
        }
    }

    /// The bytes in buffers that are on loan or spare.
    pub fn allocated_bytes(&self) -> usize {
        self.allocated_bytes.load(SeqCst)
    }

    pub fn lease(&'static self, driver: &Driver, role: Role, bytes: usize) -> Result<Lease> {
        let bytes = bytes.max(1).next_multiple_of(BUFFER_ALIGNMENT);
        let size = rounded_size(bytes).min(driver.adapter.buffer_bytes);
        if role == Role::Upload {
            // Earlier uploads are mapped again as the device is polled.
            driver.poll(None, Duration::ZERO)?;
        }
        if self.allocated_bytes() > MEMORY_LIMIT.load(SeqCst) {
            self.free_spare();
        }
        let spare = self.spare().take(size, |buffer| buffer.role == role && buffer.ready.load(SeqCst));
        let buffer = match spare {
            Some(buffer) => buffer,
            None => self.allocate(driver, role, size, || Ok(create(driver, role, size)))?,
        };
        Ok(Lease { buffer: ManuallyDrop::new(Some(buffer)), lender: self, bytes: bytes as u64 })
    }

    /// Counts and binds a buffer of `size` bytes from `make`, which gives `None` if the device has no room.
    #[cfg(target_os = "linux")]
    pub fn adopt(
        &'static self,
        driver: &Driver,
        size: usize,
        make: impl FnMut() -> Result<Option<wgpu::Buffer>>,
    ) -> Result<Lease> {
        let buffer = self.allocate(driver, Role::Adopted, size, make)?;
        Ok(Lease { buffer: ManuallyDrop::new(Some(buffer)), lender: self, bytes: size as u64 })
    }

    /// `layout` must be the same on every call.
    pub fn bind_group(
        &self,
        driver: &Driver,
        layout: &wgpu::BindGroupLayout,
        leases: [&Lease; BINDINGS],
    ) -> wgpu::BindGroup {
        let bound = leases.map(|lease| (lease.buffer().number, lease.bytes));
        self.bind_groups.get(&bound).unwrap_or_else(|| {
            let entries: [_; BINDINGS] = std::array::from_fn(|binding| wgpu::BindGroupEntry {
                binding: binding as u32,
                resource: leases[binding].binding(),
            });
            let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
            let group = driver.device.create_bind_group(&descriptor);
            self.bind_groups.insert(bound, group.clone());
            group
        })
    }

    fn spare(&self) -> MutexGuard<'_, Pool<Buffer>> {
        self.spare.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// If there is no room, it frees the spare buffers and tries again.
    fn allocate(
        &self,
        driver: &Driver,
        role: Role,
        size: usize,
        mut make: impl FnMut() -> Result<Option<wgpu::Buffer>>,
    ) -> Result<Buffer> {
        let mut attempt =
            || if self.allocated_bytes() + size > MEMORY_LIMIT.load(SeqCst) { Ok(None) } else { make() };
        let mut raw = attempt()?;
        if raw.is_none() {
            self.free_spare();
            driver.poll(None, WAIT_FOR_MEMORY)?;
            raw = attempt()?;
        }
        let Some(raw) = raw else {
            // `_kinds/cuda.py` knows this error by the words "out of memory".
            return Err(Error::Device(format!(
                "{} is out of memory: {size} bytes are needed beyond the {} that gblur holds. \
                 Free some arrays on it, or pass device=\"cpu\"",
                driver.adapter.name,
                self.allocated_bytes()
            )));
        };
        self.allocated_bytes.fetch_add(size, SeqCst);
        let number = self.next_number.fetch_add(1, SeqCst);
        Ok(Buffer { raw, number, size, role, ready: Arc::new(true.into()) })
    }

    fn take_back(&self, buffer: Buffer) {
        // A download that was abandoned would never become ready.
        let is_abandoned = buffer.role == Role::Download && !buffer.ready.load(SeqCst);
        let is_spent = is_abandoned || buffer.role == Role::Adopted;
        let surplus = if is_spent { vec![buffer] } else { self.spare().put(buffer.size, buffer) };
        self.free(surplus);
    }

    fn free_spare(&self) {
        let spare = self.spare().take_all();
        self.free(spare);
    }

    fn free(&self, buffers: Vec<Buffer>) {
        for buffer in buffers {
            self.bind_groups.retain(|bound, _| bound.iter().all(|&(number, _)| number != buffer.number));
            self.allocated_bytes.fetch_sub(buffer.size, SeqCst);
        }
    }
}

/// Running out of memory here leaves the device usable, unlike in `Queue::write_buffer`.
fn create(driver: &Driver, role: Role, size: usize) -> Option<wgpu::Buffer> {
    let usage = match role {
        Role::Upload => BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
        Role::Storage | Role::Adopted => {
            BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST
        }
        Role::Download => BufferUsages::MAP_READ | BufferUsages::COPY_DST,
    };
    let scope = driver.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
    let raw = driver.device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: size as u64,
        usage,
        mapped_at_creation: role == Role::Upload,
    });
    pollster::block_on(scope.pop()).is_none().then_some(raw)
}

impl Lease {
    fn buffer(&self) -> &Buffer {
        self.buffer.as_ref().expect("only dropping takes the buffer")
    }

    pub fn raw(&self) -> &wgpu::Buffer {
        &self.buffer().raw
    }

    /// Whether the buffer may be lent again, once it is back.
    pub fn ready(&self) -> &Arc<AtomicBool> {
        &self.buffer().ready
    }

    fn binding(&self) -> wgpu::BindingResource<'_> {
        let size = self.bytes.try_into().ok();
        wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: self.raw(), offset: 0, size })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // A forked child leaks the buffer: merely dropping it would hang.
        if drivers::check_process().is_ok()
            && let Some(buffer) = self.buffer.take()
        {
            self.lender.take_back(buffer);
        }
    }
}
