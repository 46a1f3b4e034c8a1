//! Refuses what an adapter cannot hold or run.

use super::GpuCost;
use super::adapters::Adapter;
use super::pool::MEMORY_LIMIT;
use super::record::Recording;
use crate::error::{Error, Result};
use crate::plan::{Plan, Tile};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// lavapipe silently ends an invocation's loops after 65,535 turns. So a gather has a limit, and a long
/// kernel takes several dispatches of at most this many blocks.
const LONGEST_LOOP: usize = 30_000;
pub const MOST_BLOCKS: usize = 32;

/// Shaders index with `i32`.
const LARGEST_BINDING: usize = (1 << 31) - (1 << 24);
static BINDING_LIMIT: AtomicUsize = AtomicUsize::new(LARGEST_BINDING);

/// Lowers the limits of every adapter, so that tests get many bands from small images.
pub fn lower(binding_bytes: Option<usize>, memory_bytes: Option<usize>) {
    BINDING_LIMIT.store(binding_bytes.unwrap_or(LARGEST_BINDING).min(LARGEST_BINDING), SeqCst);
    MEMORY_LIMIT.store(memory_bytes.unwrap_or(usize::MAX), SeqCst);
}

/// With no adapter, the most that any could bind.
pub fn binding_bytes(adapter: Option<&Adapter>) -> usize {
    adapter.map_or(usize::MAX, |adapter| adapter.binding_bytes).min(BINDING_LIMIT.load(SeqCst))
}

/// Records a tile, if the adapter can run it.
pub(super) fn record(
    adapter: &Adapter,
    plan: &Plan,
    tile: &Tile,
    channel_stride: usize,
) -> Result<Recording> {
    let recording =
        Recording::new(plan, tile, channel_stride, GpuCost::new(Some(adapter), false).most_work());
    adapter.check_precision(recording.double)?;
    if recording.longest_loop > LONGEST_LOOP {
        let reads = recording.longest_loop;
        return Err(Error::Device(format!(
            "a pixel would make {reads} reads, and shaders allow {LONGEST_LOOP}. Pass device=\"cpu\""
        )));
    }
    admit_buffer(adapter, recording.slots.iter().copied().fold(recording.constants.len(), usize::max))?;
    Ok(recording)
}

pub(super) fn admit_buffer(adapter: &Adapter, bytes: usize) -> Result<()> {
    let (name, limit) = (&adapter.name, binding_bytes(Some(adapter)));
    if bytes > limit {
        return Err(Error::Device(format!(
            "this call needs a buffer of {bytes} bytes, and {name} allows {limit}. A DeviceArray must fit \
             one buffer; a NumPy array with device=\"auto\" has no such limit"
        )));
    }
    Ok(())
}
