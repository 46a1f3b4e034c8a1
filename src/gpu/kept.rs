//! Keeps a plan's recording for the next call on data that is on the device, where recording would be much of
//! the time.

use super::adapters::Adapter;
use super::buffers::Lease;
use super::limits;
use super::record::Recording;
use crate::error::Result;
use crate::plan::{Plan, Tile};
use std::sync::{Arc, OnceLock};

pub struct Recorded {
    pub recording: Recording,
    adapter: usize,
    channel_strides: [usize; 2],
    /// Holds its constants, once they have been sent.
    pub constants: OnceLock<Arc<Lease>>,
}

/// The first recording of the whole array.
#[derive(Default)]
pub struct KeptRecording(OnceLock<Arc<Recorded>>);

impl KeptRecording {
    /// `plan` is always the same, and was lowered for an adapter with these limits.
    pub(super) fn for_tile(
        &self,
        adapter: &Adapter,
        plan: &Plan,
        tile: &Tile,
        channel_strides: [usize; 2],
    ) -> Result<Arc<Recorded>> {
        let is_whole = tile.output().region == plan.whole(plan.result());
        let serves = |kept: &&Arc<Recorded>| {
            is_whole && kept.adapter == adapter.number && kept.channel_strides == channel_strides
        };
        if let Some(kept) = self.0.get().filter(serves) {
            return Ok(kept.clone());
        }
        let recording = limits::record(adapter, plan, tile, channel_strides)?;
        let recorded = Arc::new(Recorded {
            recording,
            adapter: adapter.number,
            channel_strides,
            constants: OnceLock::new(),
        });
        if is_whole {
            let _ = self.0.set(recorded.clone());
        }
        Ok(recorded)
    }
}
