//! What an adapter can hold, and an estimate of its time, to choose bands and to compare it with the CPU.
//!
//! The constants describe a typical adapter of each class. They are never measured at run time, so choices
//! repeat.

use super::adapters::{Adapter, Class};
use super::pool::MEMORY_LIMIT;
use super::record::Recording;
use crate::array::Element;
use crate::error::{Error, Result};
use crate::plan::schedule::CostModel;
use crate::plan::{Form, Op, Plan, Source, Tile};
use crate::threads;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// Times are in nanoseconds.
const SUBMISSION: f64 = 90_000.0;
const DISPATCH: f64 = 6_000.0;
const BUS_BYTE: f64 = 0.024;
/// One thread copying a byte to or from a staging buffer; more than `COPYING_THREADS` do not help.
const STAGING_BYTE: f64 = 0.16;
const COPYING_THREADS: usize = 7;
const SCATTERED_ELEMENT: f64 = 0.5;
/// On a discrete GPU: a multiply-add from registers, and a byte of its own memory.
const STEP: f64 = 1.2e-4;
const MEMORY_BYTE: f64 = 5e-4;
/// Bounds on a band. Its staging memory is the host's, and a system resets a GPU that is busy for long.
const STAGED_BYTES: f64 = (40 << 20) as f64;
const LONGEST_BAND: f64 = 25e6;

/// lavapipe silently ends an invocation's loops after 65,535 turns.
const LONGEST_LOOP: usize = 30_000;

/// Shaders index with `i32`. Tests lower this to get many bands from small images.
static BINDING_LIMIT: AtomicUsize = AtomicUsize::new(LARGEST_BINDING);
const LARGEST_BINDING: usize = (1 << 31) - (1 << 24);

#[derive(Clone, Copy, PartialEq)]
pub struct GpuCost {
    class: Class,
    binding_bytes: usize,
    threads: usize,
    scattered: bool,
}

impl GpuCost {
    /// With no adapter, the estimate is for the best there could be.
    pub fn new(adapter: Option<&Adapter>, scattered: bool) -> Self {
        let binding_bytes =
            adapter.map_or(usize::MAX, |adapter| adapter.binding_bytes).min(BINDING_LIMIT.load(SeqCst));
        Self {
            class: adapter.map_or(Class::Discrete, |adapter| adapter.class),
            binding_bytes,
            threads: threads::count(),
            scattered,
        }
    }

    /// Lowers the limits of every adapter, for tests.
    pub fn limit(binding_bytes: Option<usize>, memory_bytes: Option<usize>) {
        BINDING_LIMIT.store(binding_bytes.unwrap_or(LARGEST_BINDING).min(LARGEST_BINDING), SeqCst);
        MEMORY_LIMIT.store(memory_bytes.unwrap_or(usize::MAX), SeqCst);
    }

    /// How many times longer shaders take than on a discrete GPU.
    fn slowness(&self) -> f64 {
        match self.class {
            Class::Discrete => 1.0,
            Class::Integrated => 12.0,
            Class::Software => 2000.0,
        }
    }

    /// Records a tile, if the adapter can run it.
    pub(super) fn record(
        adapter: &Adapter,
        plan: &Plan,
        tile: &Tile,
        channel_stride: usize,
    ) -> Result<Recording> {
        let cost = Self::new(Some(adapter), false);
        let recording =
            Recording::new(plan, tile, channel_stride, LONGEST_BAND / (4.0 * STEP * cost.slowness()));
        cost.admit(&recording, adapter).map(|()| recording)
    }

    fn admit(&self, recording: &Recording, adapter: &Adapter) -> Result<()> {
        adapter.check_precision(recording.double)?;
        if recording.longest_loop > LONGEST_LOOP {
            let reads = recording.longest_loop;
            return Err(Error::Device(format!(
                "a pixel would make {reads} reads, and shaders allow {LONGEST_LOOP}. Pass device=\"cpu\""
            )));
        }
        self.admit_bytes(recording.slots.iter().copied().fold(recording.constants.len(), usize::max), adapter)
    }

    pub(super) fn admit_bytes(&self, bytes: usize, adapter: &Adapter) -> Result<()> {
        let (name, limit) = (&adapter.name, self.binding_bytes);
        if bytes > limit {
            return Err(Error::Device(format!(
                "this call needs a buffer of {bytes} bytes, and {name} allows {limit}. A DeviceArray must fit \
                 one buffer; a NumPy array with device=\"auto\" has no such limit"
            )));
        }
        Ok(())
    }
}

impl CostModel for GpuCost {
    fn working(&self, plan: &Plan) -> Element {
        plan.float_precision()
    }

    fn time(&self, plan: &Plan, tile: &Tile, count: f64) -> f64 {
        let (working, root) = (plan.float_precision(), tile.output().node);
        let (mut staged, mut host, mut building, mut shaders, mut largest) =
            (0.0, SUBMISSION, 0.0, 0.0, 0f64);
        for part in &tile.parts {
            let (node, elements) = (&plan.nodes[part.node], part.region.size() as f64);
            let bytes = elements * plan.element(part.node, working).size() as f64;
            largest = largest.max(bytes);
            if part.given || part.node == root {
                // Short stretches copy more slowly than whole rows.
                let cut = part.region.iter().rposition(|span| span.len < span.axis_len).unwrap_or(0);
                host += (bytes + 512.0 * part.region.size_of(0..cut) as f64) * STAGING_BYTE
                    / self.threads.min(COPYING_THREADS) as f64;
                staged += bytes;
            }
            let steps = match &node.op {
                Op::Source(Source::Image) if self.scattered => {
                    host += elements * SCATTERED_ELEMENT / self.threads as f64;
                    continue;
                }
                _ if part.given => continue,
                Op::Axis(pass) if matches!(pass.taps.form, Form::Dense | Form::Window { .. }) => {
                    pass.taps.mean_count()
                }
                Op::Axis(pass) => 4.0 * pass.taps.mean_count(),
                Op::Plane(pass) => 3.0 * pass.work(&node.shape),
                _ => 0.0,
            };
            // Most GPUs are far slower in float64.
            let step = if working == Element::F64 { 4.0 * STEP } else { STEP };
            shaders += elements * (steps * step + 2.0 * working.size() as f64 * MEMORY_BYTE);
            host += DISPATCH;
            if let Op::Axis(pass) = &node.op {
                building += pass.taps.building_time(part.region[pass.axis].len);
            }
        }
        // Tiles at the border can be a little larger than this one.
        let excess = 1.1 * largest / self.binding_bytes as f64;
        if excess > 1.0 {
            return 1e18 * excess;
        }
        (shaders, host) = (shaders * self.slowness(), host + building);
        let device = staged * BUS_BYTE + shaders + SUBMISSION / 2.0;
        // The two sides overlap, except for one band's worth at the ends.
        (count * host.max(device) + host.min(device))
            * (staged / STAGED_BYTES).max((shaders + building) / LONGEST_BAND).max(1.0).sqrt()
    }
}
