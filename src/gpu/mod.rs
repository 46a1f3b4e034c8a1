//! Runs a plan with wgpu compute passes. Pixels cross the bus in their own type.
//!
//! `docs/gpu-engine.md` has the order in which the files build on each other.

pub mod adapters;
mod bands;
mod buffers;
mod context;
mod cost;
pub mod cuda;
mod device;
mod drivers;
mod execute;
mod exit;
mod kept;
pub mod limits;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod nvidia_exit;
mod pipelines;
mod pool;
mod queue;
mod record;
mod resident;
mod shaders;
mod transfer;

pub use bands::run_stage;
pub use context::Gpu;
pub use cost::GpuCost;
pub use exit::prepare_to_exit;
pub use kept::KeptRecording;
pub use resident::Resident;
pub use transfer::Download;
