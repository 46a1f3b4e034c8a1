//! Runs a plan on CUDA's memory, through two buffers and a semaphore that CUDA and Vulkan share. All of the
//! `unsafe` that this takes is in `driver.rs` and `vulkan.rs`.

#[cfg(target_os = "linux")]
mod bridge;
#[cfg(target_os = "linux")]
mod driver;
#[cfg(target_os = "linux")]
mod vulkan;

#[cfg(target_os = "linux")]
pub use bridge::{adapter_of, run};
#[cfg(target_os = "linux")]
pub(super) use vulkan::open_for_sharing;

#[cfg(not(target_os = "linux"))]
pub use elsewhere::{adapter_of, run};

use crate::error::Error;

/// A call's place in CUDA. Both arrays are dense, and stay allocated until the stream has done the work.
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub struct Arrays {
    pub card: usize,
    pub stream: usize,
    pub image: u64,
    pub result: u64,
}

fn unreachable_card(reason: &str) -> Error {
    Error::Device(format!(
        "gblur reaches CUDA's memory through Vulkan, but {reason}. device=\"cpu\" goes through the host instead"
    ))
}

#[cfg(not(target_os = "linux"))]
mod elsewhere {
    use super::super::{KeptRecording, adapters::Adapter};
    use crate::array::View;
    use crate::error::Result;
    use crate::plan::Plan;
    use crate::watch::Watch;

    pub fn adapter_of(_card: usize) -> Result<&'static Adapter> {
        Err(super::unreachable_card("only on Linux"))
    }

    pub fn run(
        arrays: &super::Arrays,
        _: &Plan,
        _: &KeptRecording,
        _: &[Option<View>],
        _: &mut Watch,
    ) -> Result<()> {
        adapter_of(arrays.card).map(drop)
    }
}
