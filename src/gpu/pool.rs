//! Buffers kept between calls: allocating and mapping one costs more than a blur.

use super::Gpu;
use super::adapters::check_process;
use crate::error::{Error, Result};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use wgpu::BufferUsages;

const POOL_BYTES: usize = 1 << 30;
const KEPT_BUFFERS: usize = 128;

/// Lets tests run out of memory.
pub static MEMORY_LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Mapped for writing when leased.
    Upload,
    Storage,
    Download,
}

struct Pooled {
    buffer: wgpu::Buffer,
    role: Role,
    /// False while mapping the buffer, or reading it, is still to come.
    ready: Arc<AtomicBool>,
}

impl Pooled {
    fn size(&self) -> usize {
        self.buffer.size() as usize
    }
}

#[derive(Default)]
pub struct Pool {
    /// Oldest first.
    spare: Mutex<Vec<Pooled>>,
    allocated: AtomicUsize,
}

impl Pool {
    fn spare(&self) -> MutexGuard<'_, Vec<Pooled>> {
        self.spare.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn allocated(&self) -> usize {
        self.allocated.load(SeqCst)
    }

    fn trim(&self, bytes: usize) {
        let mut spare = self.spare();
        while spare.len() > KEPT_BUFFERS || spare.iter().map(Pooled::size).sum::<usize>() > bytes {
            self.allocated.fetch_sub(spare.remove(0).size(), SeqCst);
        }
    }
}

/// A buffer on loan. Commands run in order, so it may go back as soon as its last use is recorded.
pub struct Lease {
    pooled: ManuallyDrop<Option<Pooled>>,
    pub gpu: &'static Gpu,
    /// The bytes asked for, rounded up to whole copies.
    pub bytes: u64,
}

impl Lease {
    fn pooled(&self) -> &Pooled {
        self.pooled.as_ref().expect("only dropping takes the buffer")
    }

    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.pooled().buffer
    }

    pub fn ready(&self) -> &Arc<AtomicBool> {
        &self.pooled().ready
    }

    pub fn binding(&self) -> wgpu::BindingResource<'_> {
        wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer: self.buffer(),
            offset: 0,
            size: self.bytes.try_into().ok(),
        })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // A forked child leaks the buffer: merely dropping it would hang.
        if check_process().is_ok() {
            let pool = &self.gpu.pool;
            // A download that was abandoned would never become ready.
            if let Some(abandoned) =
                self.pooled.take_if(|pooled| pooled.role == Role::Download && !pooled.ready.load(SeqCst))
            {
                pool.allocated.fetch_sub(abandoned.size(), SeqCst);
            }
            pool.spare().extend(self.pooled.take());
            pool.trim(POOL_BYTES);
        }
    }
}

impl Gpu {
    /// Call it [`Gpu::exclusively`].
    pub(super) fn lease(&'static self, role: Role, bytes: usize) -> Result<Lease> {
        let bytes = bytes.max(1).next_multiple_of(8);
        // Four sizes to each doubling let buffers serve images of similar size.
        let size = bytes
            .next_multiple_of((bytes.next_power_of_two() / 8).max(4096))
            .min(self.device.limits().max_buffer_size as usize);
        if role == Role::Upload {
            // Earlier uploads are mapped again as the device is polled.
            self.poll(None, Duration::ZERO)?;
        }
        let limit = MEMORY_LIMIT.load(SeqCst);
        if self.pool.allocated() > limit {
            self.pool.trim(0);
        }
        let spare = {
            let mut spare = self.pool.spare();
            let fits = |pooled: &Pooled| {
                pooled.role == role && (size..=2 * size).contains(&pooled.size()) && pooled.ready.load(SeqCst)
            };
            let fitting = (0..spare.len()).rev().filter(|&index| fits(&spare[index]));
            fitting.min_by_key(|&index| spare[index].size()).map(|index| spare.remove(index))
        };
        let pooled = spare.or_else(|| self.allocate(role, size, limit)).or_else(|| {
            self.pool.trim(0);
            self.poll(None, Duration::from_secs(1)).ok()?;
            self.allocate(role, size, limit)
        });
        if pooled.is_none() {
            let (name, held) = (&self.adapter.name, self.pool.allocated());
            return Err(Error::Device(format!(
                "{name} is out of memory: {size} bytes are needed beyond the {held} that gblur holds. \
                 Free some DeviceArrays, or pass device=\"cpu\""
            )));
        }
        Ok(Lease { pooled: ManuallyDrop::new(pooled), gpu: self, bytes: bytes as u64 })
    }

    /// Running out of memory here leaves the device usable, unlike in `Queue::write_buffer`.
    fn allocate(&self, role: Role, size: usize, limit: usize) -> Option<Pooled> {
        if self.pool.allocated() + size > limit {
            return None;
        }
        let usage = match role {
            Role::Upload => BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
            Role::Storage => BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST,
            Role::Download => BufferUsages::MAP_READ | BufferUsages::COPY_DST,
        };
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size: size as u64,
            usage,
            mapped_at_creation: role == Role::Upload,
        };
        let buffer = self.device.create_buffer(&descriptor);
        pollster::block_on(scope.pop()).is_none().then(|| {
            self.pool.allocated.fetch_add(size, SeqCst);
            Pooled { buffer, role, ready: Arc::new(true.into()) }
        })
    }
}
