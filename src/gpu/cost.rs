//! Estimates an adapter's time, to choose bands and to compare it with the CPU.
//!
//! The constants describe two kinds of card. They are never measured at run time, so choices repeat.

use super::adapters::{Adapter, Class};
use super::limits;
use super::shaders::SUM_BLOCK;
use crate::array::Element;
use crate::plan::schedule::CostModel;
use crate::plan::{Abilities, Form, Op, Part, Plan, Source, Tile};
use crate::threads;

/// Times are in nanoseconds.
const SUBMISSION: f64 = 90_000.0;
const DISPATCH: f64 = 6_000.0;
/// One thread copying a byte to or from a staging buffer; more than `COPYING_THREADS` do not help.
const STAGING_BYTE: f64 = 0.16;
const COPYING_THREADS: usize = 7;
/// Starting on a new stretch of memory costs as much as copying this many bytes.
const STRETCH_BYTES: f64 = 512.0;
const SCATTERED_ELEMENT: f64 = 0.5;
/// Working out one row of a table on the host, and one of its taps.
const TABLE_ROW: f64 = 60.0;
const TABLE_TAP: f64 = 15.0;
/// A product whose operand is fetched for it alone costs this many of a convolution's.
const FETCHED_PRODUCT: f64 = 4.0;
/// Bounds on a band. Its staging memory is the host's, and a system resets a GPU that is busy for long.
const STAGED_BYTES: f64 = (40 << 20) as f64;
const LONGEST_BAND: f64 = 25e6;
/// Tiles at the border can be this much larger than a typical one.
const BORDER_TILE: f64 = 1.1;
const IMPOSSIBLE: f64 = 1e18;

/// A discrete GPU.
#[derive(Clone, Copy, PartialEq)]
struct Card {
    bus_byte: f64,
    /// A byte of its own memory.
    memory_byte: f64,
    /// A multiply-add from registers, and how many times longer one takes in float64.
    product: f64,
    float64_slowness: f64,
}

/// Bands are sized for a fast card, which has the most to lose from small ones.
const FAST: Card = Card { bus_byte: 0.024, memory_byte: 5e-4, product: 1.2e-4, float64_slowness: 4.0 };
/// A GPU has to beat the CPU with these: a bus of 12 GB/s, memory of 200 GB/s and 4 TFLOP/s.
const MODEST: Card = Card { bus_byte: 1.0 / 12.0, memory_byte: 5e-3, product: 5e-4, float64_slowness: 32.0 };

#[derive(Clone, Copy, PartialEq)]
pub struct GpuCost {
    card: Card,
    class: Class,
    has_float64: bool,
    binding_bytes: usize,
    threads: usize,
    scattered: bool,
}

impl GpuCost {
    pub fn new(adapter: &Adapter, scattered: bool) -> Self {
        Self { card: FAST, scattered, ..Self::modest(Some(adapter)) }
    }

    /// With no adapter, the estimate is for the best class that there could be.
    pub fn modest(adapter: Option<&Adapter>) -> Self {
        Self {
            card: MODEST,
            class: adapter.map_or(Class::Discrete, |adapter| adapter.class),
            has_float64: adapter.is_none_or(|adapter| adapter.check_precision(true).is_ok()),
            binding_bytes: limits::binding_bytes(adapter),
            threads: threads::count(),
            scattered: false,
        }
    }

    pub fn abilities(&self) -> Abilities {
        Abilities {
            fixed_point: false,
            float64: self.has_float64,
            factored: false,
            paired_float_taps: 0,
            one_weight: false,
            block: SUM_BLOCK,
        }
    }

    /// How many times longer shaders take than on a discrete GPU.
    fn slowness(&self) -> f64 {
        match self.class {
            Class::Discrete => 1.0,
            Class::Integrated => 12.0,
            Class::Software => 2000.0,
        }
    }

    /// The host's time to copy a part to or from a staging buffer.
    fn staging(&self, plan: &Plan, part: &Part) -> f64 {
        let is_scattered = self.scattered && matches!(plan.nodes[part.node].op, Op::Source(Source::Image));
        let gathering = if is_scattered { part.region.size() as f64 * SCATTERED_ELEMENT } else { 0.0 };
        let copying = (bytes(plan, part) + STRETCH_BYTES * part.region.stretches() as f64) * STAGING_BYTE;
        copying / self.threads.min(COPYING_THREADS) as f64 + gathering / self.threads as f64
    }

    fn shading(&self, plan: &Plan, part: &Part) -> f64 {
        let node = &plan.nodes[part.node];
        let products = match &node.op {
            Op::Axis(pass) if pass.taps.form == Form::Dense => pass.taps.mean_count(),
            Op::Axis(pass) => FETCHED_PRODUCT * pass.taps.mean_count(),
            Op::Plane(pass) => FETCHED_PRODUCT * pass.work(&node.shape),
            _ => 0.0,
        };
        let slowness = if plan.precision == Element::F64 { self.card.float64_slowness } else { 1.0 };
        let moving = 2.0 * plan.precision.size() as f64 * self.card.memory_byte;
        part.region.size() as f64 * (products * self.card.product * slowness + moving) * self.slowness()
    }
}

fn bytes(plan: &Plan, part: &Part) -> f64 {
    (part.region.size() * plan.element(part.node).size()) as f64
}

/// The host's time to work out the rows of a table that is too long to keep.
fn making_table(plan: &Plan, part: &Part) -> f64 {
    match &plan.nodes[part.node].op {
        Op::Axis(pass) if pass.taps.is_unmade() => {
            part.region[pass.axis].len as f64 * (TABLE_ROW + TABLE_TAP * pass.taps.mean_count())
        }
        _ => 0.0,
    }
}

impl CostModel for GpuCost {
    fn time(&self, plan: &Plan, tile: &Tile, count: f64) -> f64 {
        let largest = tile.parts.iter().map(|part| bytes(plan, part)).fold(0.0, f64::max);
        let excess = BORDER_TILE * largest / self.binding_bytes as f64;
        if excess > 1.0 {
            return IMPOSSIBLE * excess;
        }
        let crossing = || tile.given().chain([tile.output()]);
        let staged: f64 = crossing().map(|part| bytes(plan, part)).sum();
        let staging: f64 = crossing().map(|part| self.staging(plan, part)).sum();
        let tables: f64 = tile.computed().map(|part| making_table(plan, part)).sum();
        let shaders: f64 = tile.computed().map(|part| self.shading(plan, part)).sum();

        let host = SUBMISSION + staging + tables + DISPATCH * tile.computed().count() as f64;
        let device = SUBMISSION / 2.0 + staged * self.card.bus_byte + shaders;
        let oversize = (staged / STAGED_BYTES).max((shaders + tables) / LONGEST_BAND).max(1.0);
        // The two sides overlap, except for one band's worth at the ends.
        (count * host.max(device) + host.min(device)) * oversize.sqrt()
    }
}
