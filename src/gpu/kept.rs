//! Keeps a plan's recording for the next call on data that is on the device, where recording would be much of
//! the time.

use super::adapters::Adapter;
use super::limits;
use super::record::Recording;
use crate::error::Result;
use crate::plan::{Plan, Tile};
use std::sync::{Arc, OnceLock};

/// It is of the whole array, with these channel strides.
#[derive(Default)]
pub struct KeptRecording(OnceLock<([usize; 2], Arc<Recording>)>);

impl KeptRecording {
    /// `plan` is always the same, and was lowered for an adapter with these limits.
    pub(super) fn for_tile(
        &self,
        adapter: &Adapter,
        plan: &Plan,
        tile: &Tile,
        channel_strides: [usize; 2],
    ) -> Result<Arc<Recording>> {
        let is_whole = tile.output().region == plan.whole(plan.result());
        if let Some((_, kept)) = self.0.get().filter(|(strides, _)| is_whole && *strides == channel_strides) {
            return Ok(kept.clone());
        }
        let recording = Arc::new(limits::record(adapter, plan, tile, channel_strides)?);
        if is_whole {
            let _ = self.0.set((channel_strides, recording.clone()));
        }
        Ok(recording)
    }
}
