//! Vulkan's side: what wgpu has no safe way to make or export.

use crate::error::{Error, Result};
use crate::gpu::adapters::Adapter;
use crate::gpu::device::Driver;
use ash::{khr, vk};
use std::ops::Deref;
use std::os::fd::{FromRawFd, OwnedFd};
use wgpu::hal::api::Vulkan;
use wgpu::hal::vulkan as hal;

const MEMORY_FILE: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
const SEMAPHORE_FILE: vk::ExternalSemaphoreHandleTypeFlags = vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;

impl From<vk::Result> for Error {
    fn from(error: vk::Result) -> Self {
        Self::Device(format!("Vulkan could not share with CUDA: {error}"))
    }
}

/// `None` unless the adapter can share with CUDA.
fn for_sharing(adapter: &Adapter) -> Option<impl Deref<Target = hal::Adapter>> {
    // SAFETY: nothing here destroys it.
    let raw = unsafe { adapter.handle.as_hal::<Vulkan>() }.filter(|_| adapter.is_nvidia)?;
    let needed = [khr::external_memory_fd::NAME, khr::external_semaphore_fd::NAME];
    needed.iter().all(|name| raw.physical_device_capabilities().supports_extension(name)).then_some(raw)
}

/// The number by which CUDA knows the same card, if the adapter can share with it.
pub fn uuid(adapter: &Adapter) -> Option<[u8; 16]> {
    let raw = for_sharing(adapter)?;
    let mut identity = vk::PhysicalDeviceIDProperties::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut identity);
    let instance = raw.shared_instance().raw_instance();
    // SAFETY: the card is this instance's.
    unsafe { instance.get_physical_device_properties2(raw.raw_physical_device(), &mut properties) };
    Some(identity.device_uuid)
}

/// Opens a device as wgpu would, with one more extension. `None` unless the adapter can share with CUDA.
pub fn open_for_sharing(
    adapter: &Adapter,
    descriptor: &wgpu::DeviceDescriptor,
) -> Option<Result<(wgpu::Device, wgpu::Queue)>> {
    let raw = for_sharing(adapter)?;
    let extend = |arguments: hal::CreateDeviceCallbackArgs| {
        arguments.extensions.push(khr::external_semaphore_fd::NAME);
    };
    let wgpu::DeviceDescriptor { required_features, required_limits, memory_hints, .. } = descriptor;
    // SAFETY: the adapter has the features, the limits and the extension, and the device is made from it.
    let opened = unsafe {
        raw.open_with_callback(*required_features, required_limits, memory_hints, Some(Box::new(extend)))
            .map_err(|error| error.to_string())
            .and_then(|open| {
                adapter.handle.create_device_from_hal(open, descriptor).map_err(|error| error.to_string())
            })
    };
    Some(opened.map_err(Error::Device))
}

fn raw_device(driver: &Driver) -> impl Deref<Target = hal::Device> {
    // SAFETY: nothing here destroys it.
    unsafe { driver.device.as_hal::<Vulkan>() }.expect("only Vulkan adapters share")
}

fn raw_queue(driver: &Driver) -> impl Deref<Target = hal::Queue> {
    // SAFETY: nothing here destroys it, or submits to it.
    unsafe { driver.queue.as_hal::<Vulkan>() }.expect("only Vulkan adapters share")
}

/// A storage buffer, with the file and the size of its memory.
pub struct Exported {
    pub buffer: wgpu::Buffer,
    pub file: OwnedFd,
    pub allocated: u64,
}

/// `None` if the card has no room.
pub fn export_buffer(driver: &Driver, size: u64) -> Result<Option<Exported>> {
    let owner = raw_device(driver);
    let device = owner.raw_device();
    let instance = owner.shared_instance().raw_instance();
    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(MEMORY_FILE);
    let usage = vk::BufferUsageFlags::STORAGE_BUFFER;
    let description = vk::BufferCreateInfo::default().size(size).usage(usage).push_next(&mut external);
    // SAFETY: every handle is this device's. The memory is of a type and size that the buffer asks for, and is
    // bound once. wgpu then owns both, and destroys them when no submission needs them.
    unsafe {
        let raw = device.create_buffer(&description, None)?;
        let needs = device.get_buffer_memory_requirements(raw);
        let kinds = instance.get_physical_device_memory_properties(owner.raw_physical_device());
        let suits = |&index: &u32| {
            let flags = kinds.memory_types[index as usize].property_flags;
            needs.memory_type_bits & (1 << index) != 0
                && flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
        };
        let kind = (0..kinds.memory_type_count).find(suits).expect("a buffer can lie in the card's memory");
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(MEMORY_FILE);
        let request = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(kind);
        let Ok(memory) = device.allocate_memory(&request.push_next(&mut export), None) else {
            device.destroy_buffer(raw, None);
            return Ok(None);
        };
        let bound = device.bind_buffer_memory(raw, memory, 0);
        let usage = wgpu::BufferUsages::STORAGE;
        let buffer = driver.device.create_buffer_from_hal::<Vulkan>(
            hal::Buffer::from_raw_managed(raw, memory, 0, needs.size),
            &wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false },
        );
        bound?;
        let wanted = vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(MEMORY_FILE);
        let file = khr::external_memory_fd::Device::new(instance, device).get_memory_fd(&wanted)?;
        Ok(Some(Exported { buffer, file: OwnedFd::from_raw_fd(file), allocated: needs.size }))
    }
}

/// A timeline semaphore, which starts at 0. It is never destroyed.
pub struct Semaphore(vk::Semaphore);

impl Semaphore {
    pub fn export(driver: &Driver) -> Result<(Self, OwnedFd)> {
        let owner = raw_device(driver);
        let device = owner.raw_device();
        let files = khr::external_semaphore_fd::Device::new(owner.shared_instance().raw_instance(), device);
        let mut timeline = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(SEMAPHORE_FILE);
        let description = vk::SemaphoreCreateInfo::default().push_next(&mut timeline).push_next(&mut export);
        // SAFETY: the device was opened with the extension, and the new file is the caller's alone.
        unsafe {
            let semaphore = device.create_semaphore(&description, None)?;
            let wanted =
                vk::SemaphoreGetFdInfoKHR::default().semaphore(semaphore).handle_type(SEMAPHORE_FILE);
            Ok((Self(semaphore), OwnedFd::from_raw_fd(files.get_semaphore_fd(&wanted)?)))
        }
    }

    /// Holds the next submission, and so all later ones, until the semaphore has reached `value`.
    pub fn wait_for(&self, driver: &Driver, value: u64) {
        raw_queue(driver).add_wait_semaphore(self.0, Some(value), vk::PipelineStageFlags::ALL_COMMANDS);
    }

    /// The next submission sets the semaphore to `value` when it has finished.
    pub fn signal(&self, driver: &Driver, value: u64) {
        raw_queue(driver).add_signal_semaphore(self.0, Some(value));
    }
}
