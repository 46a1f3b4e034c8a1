//! Runs a plan with wgpu compute passes. Pixels cross the bus in their own type.

pub mod adapters;
mod bands;
mod caches;
mod context;
mod cost;
mod execute;
mod exit;
pub mod limits;
mod pool;
mod record;
mod resident;
mod shaders;
mod submit;
mod transfer;

pub use bands::run_stage;
pub use context::Gpu;
pub use cost::GpuCost;
pub use exit::prepare_to_exit;
pub use resident::Resident;
pub use transfer::Download;
