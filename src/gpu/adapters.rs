//! Finds the machine's adapters, once per process, and keeps forked children away from them.

use super::Gpu;
use super::shaders::{BINDINGS, IMMEDIATE_BYTES, THREADS, WORKGROUP_ELEMENTS};
use crate::error::{Error, Result, catch_panic};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use wgpu::DeviceType;

/// The process that first touched a driver.
static OWNER: AtomicU32 = AtomicU32::new(0);
/// Never dropped: dropping a queue waits without limit, and drivers crash when torn down at exit.
static ADAPTERS: OnceLock<Vec<Adapter>> = OnceLock::new();
/// Held to start, feed and poll a device. Drivers crash on concurrent start-up, and a poll on one thread
/// can return before another has run its callbacks.
static TURN: Mutex<()> = Mutex::new(());

const NO_ADAPTER: &str = "no GPU adapter was found. Install the GPU's driver and, on Linux, the Vulkan \
    loader (libvulkan1); mesa-vulkan-drivers adds lavapipe, which runs the shaders without a GPU. \
    device=\"cpu\" needs neither";
const FORKED: &str = "the GPU cannot be used in a forked child of a process that has used it. Start workers \
    with the \"spawn\" start method, or pass device=\"cpu\"";

/// Best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Discrete,
    Integrated,
    Software,
}

pub struct Adapter {
    pub(super) handle: wgpu::Adapter,
    /// Its place in [`all`].
    pub number: usize,
    pub name: String,
    pub class: Class,
    has_double: bool,
    pub(super) binding_bytes: usize,
    /// Why gblur cannot use it.
    pub problem: Option<String>,
    gpu: OnceLock<std::result::Result<Gpu, String>>,
}

impl Adapter {
    fn new(handle: wgpu::Adapter) -> Self {
        let (info, features, limits) = (handle.get_info(), handle.features(), handle.limits());
        let class = match info.device_type {
            DeviceType::DiscreteGpu => Class::Discrete,
            DeviceType::Cpu => Class::Software,
            _ => Class::Integrated,
        };
        let capable = features.contains(wgpu::Features::IMMEDIATES)
            && limits.max_immediate_size >= IMMEDIATE_BYTES
            && limits.max_compute_invocations_per_workgroup as usize >= THREADS
            && limits.max_compute_workgroup_storage_size as usize >= 4 * WORKGROUP_ELEMENTS
            && limits.max_storage_buffers_per_shader_stage as usize >= BINDINGS;
        let has_double = features.contains(wgpu::Features::SHADER_F64)
            && limits.max_compute_workgroup_storage_size as usize >= 8 * WORKGROUP_ELEMENTS;
        let problem = (!capable)
            .then(|| "it lacks the compute features of a WebGPU device; a newer driver may have them".into());
        // A download is followed by its mark.
        let binding_bytes =
            limits.max_storage_buffer_binding_size.min(limits.max_buffer_size - 8) as usize / 8 * 8;
        let name = format!("{} ({:?})", info.name, info.backend);
        Self { handle, number: 0, name, class, has_double, binding_bytes, problem, gpu: OnceLock::new() }
    }

    pub fn check_precision(&self, double: bool) -> Result<()> {
        if double && !self.has_double {
            let advice = "which float64 and integers over 16 bits need. \
                Pass device=\"cpu\" or \"auto\", or convert to float32";
            return Err(Error::Device(format!("{} has no float64 arithmetic, {advice}", self.name)));
        }
        Ok(())
    }

    /// Starts the device, the first time.
    pub fn gpu(&'static self) -> Result<&'static Gpu> {
        let start = || {
            let _turn = take_turn()?;
            self.problem.clone().map_or_else(
                || catch_panic(Error::Device, || Gpu::start(self)),
                |problem| Err(Error::Device(problem)),
            )
        };
        check_process()?;
        let gpu =
            self.gpu.get_or_init(|| start().map_err(|error| format!("cannot start {}: {error}", self.name)));
        gpu.as_ref().map_err(|message| Error::Device(message.clone()))
    }

    pub(super) fn started(&self) -> Option<&Gpu> {
        self.gpu.get()?.as_ref().ok()
    }

    /// False once the device has failed to start or has been lost.
    pub fn is_healthy(&self) -> bool {
        self.problem.is_none()
            && self.gpu.get().is_none_or(|gpu| gpu.as_ref().is_ok_and(|gpu| gpu.check().is_ok()))
    }
}

/// Whether this process may touch the drivers. It comes before every lock: a child may inherit one held.
pub(super) fn check_process() -> Result<()> {
    let process = std::process::id();
    match OWNER.compare_exchange(0, process, SeqCst, SeqCst) {
        Err(owner) if owner != process => Err(Error::Device(
            if ADAPTERS.get().is_some_and(Vec::is_empty) { NO_ADAPTER } else { FORKED }.into(),
        )),
        _ => Ok(()),
    }
}

pub(super) fn take_turn() -> Result<MutexGuard<'static, ()>> {
    check_process()?;
    Ok(TURN.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Every adapter, best first; at least one.
pub fn all() -> Result<&'static [Adapter]> {
    check_process()?;
    let adapters = ADAPTERS.get_or_init(|| catch_panic(Error::Device, enumerate).unwrap_or_default());
    if adapters.is_empty() { Err(Error::Device(NO_ADAPTER.into())) } else { Ok(adapters) }
}

fn enumerate() -> Result<Vec<Adapter>> {
    let _turn = take_turn()?;
    let _quiet = QuietMesa::new();
    let descriptor = wgpu::InstanceDescriptor {
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    let instance = wgpu::Instance::new(descriptor);
    let mut adapters: Vec<_> = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY))
        .into_iter()
        .map(Adapter::new)
        .collect();
    adapters.sort_by_key(|adapter| (adapter.problem.is_some(), adapter.class));
    (0..).zip(&mut adapters).for_each(|(number, adapter)| adapter.number = number);
    std::mem::forget(instance);
    Ok(adapters)
}

/// The adapters, if this process or one that it was forked from has listed them.
pub(super) fn found() -> Option<&'static [Adapter]> {
    ADAPTERS.get().map(Vec::as_slice)
}

/// Switches off Mesa's device-select layer for a moment: without a desktop session it prints errors.
struct QuietMesa;

impl QuietMesa {
    const SWITCH: &str = "NODEVICE_SELECT";

    fn new() -> Option<Self> {
        let is_unset = |name| std::env::var_os(name).is_none();
        (cfg!(target_os = "linux") && is_unset("XDG_RUNTIME_DIR") && is_unset(Self::SWITCH)).then(|| {
            // SAFETY: a C thread that reads the environment at this instant could race with the write. The
            // loader offers no other switch, and this happens once in a process.
            unsafe { std::env::set_var(Self::SWITCH, "1") };
            Self
        })
    }
}

impl Drop for QuietMesa {
    fn drop(&mut self) {
        // SAFETY: as above.
        unsafe { std::env::remove_var(Self::SWITCH) };
    }
}
