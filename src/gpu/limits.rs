//! What an adapter can hold and run, and the refusal of anything more.

use super::adapters::{Adapter, Class};
use super::buffers::MEMORY_LIMIT;
use super::record::{self, Recording};
use crate::error::{Error, Result};
use crate::plan::{Plan, Tile};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// lavapipe silently ends an invocation's loops after 65,535 turns in all. This leaves room for a loop inside
/// the one that counts.
const LONGEST_LOOP: usize = 30_000;

/// Shaders index with `i32`, and a workgroup may count somewhat past the end.
const LARGEST_BINDING: usize = (1 << 31) - (1 << 24);
static BINDING_LIMIT: AtomicUsize = AtomicUsize::new(LARGEST_BINDING);

/// A system resets a GPU that is busy for about two seconds, and Ctrl-C waits for a submission.
const LONGEST_SUBMISSION_SECONDS: f64 = 0.025;

/// Lowers the limits of every adapter, so that tests get many bands from small images.
pub fn lower(binding_bytes: Option<usize>, memory_bytes: Option<usize>) {
    BINDING_LIMIT.store(binding_bytes.unwrap_or(LARGEST_BINDING).min(LARGEST_BINDING), SeqCst);
    MEMORY_LIMIT.store(memory_bytes.unwrap_or(usize::MAX), SeqCst);
}

/// With no adapter, the most that any could bind.
pub fn binding_bytes(adapter: Option<&Adapter>) -> usize {
    adapter.map_or(usize::MAX, |adapter| adapter.binding_bytes).min(BINDING_LIMIT.load(SeqCst))
}

/// The multiply-adds that one submission may hold.
pub(super) fn most_work(adapter: &Adapter) -> f64 {
    // Of a modest adapter of each class, with a read from memory for each.
    let per_second = match adapter.class {
        Class::Discrete => 2e12,
        Class::Integrated => 1.7e11,
        Class::Software => 1e9,
    };
    per_second * LONGEST_SUBMISSION_SECONDS
}

/// Records a tile, if the adapter can run it.
pub(super) fn record(
    adapter: &Adapter,
    plan: &Plan,
    tile: &Tile,
    channel_strides: [usize; 2],
) -> Result<Recording> {
    let recording = record::record(plan, tile, channel_strides)?;
    adapter.check_precision(recording.double)?;
    let reads = recording.longest_loop;
    if reads > LONGEST_LOOP {
        return Err(Error::Device(format!(
            "a pixel would make {reads} reads, and shaders allow {LONGEST_LOOP}. Pass device=\"cpu\""
        )));
    }
    admit_buffer(adapter, recording.slots.iter().copied().fold(recording.constants.len(), usize::max))?;
    Ok(recording)
}

pub(super) fn admit_buffer(adapter: &Adapter, bytes: usize) -> Result<()> {
    let limit = binding_bytes(Some(adapter));
    if bytes > limit {
        return Err(Error::Device(format!(
            "this call needs a buffer of {bytes} bytes, and {} allows {limit}. An array on the GPU must fit \
             one buffer; a NumPy array with device=\"auto\" has no such limit",
            adapter.name
        )));
    }
    Ok(())
}
