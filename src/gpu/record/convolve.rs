//! Records a convolution along one axis, for `convolve.wgsl`.

use super::axis::{Line, Step, TAPS_PER_DISPATCH};
use super::load_store::{Input, Output};
use super::recorder::Recorder;
use super::recording::Slot;
use crate::error::Result;
use crate::gpu::shaders::{SUM_BLOCK, Shader, THREADS, WORKGROUP_ELEMENTS, parameters};

/// Outputs to a thread.
const OUTPUTS: usize = 9;
/// A short line gets a smaller workgroup, down to one warp.
const FEWEST_THREADS: usize = 32;
/// A workgroup takes exactly all of so few lanes.
const FEW_LANES: usize = 4;
/// The most lanes that one workgroup takes.
const MOST_LANES: usize = 16;
/// A workgroup caches the reach of a multiple of this many taps at a time.
const FEWEST_CACHED_TAPS: usize = 72;
const MOST_CACHED_TAPS: usize = THREADS - THREADS % FEWEST_CACHED_TAPS;

const _: () = {
    assert!(SUM_BLOCK.is_multiple_of(OUTPUTS), "the ring of inputs turns fully within a block");
    assert!(FEWEST_CACHED_TAPS.is_multiple_of(SUM_BLOCK), "no block spans two fillings of the cache");
    let mut lanes = 1;
    while lanes <= MOST_LANES {
        assert!(Convolution::for_lanes(lanes, THREADS).workgroup_elements() <= WORKGROUP_ELEMENTS);
        lanes += 1;
    }
};

/// The shape of a workgroup.
pub struct Convolution {
    /// Lanes side by side.
    width: usize,
    /// Threads along the axis.
    segments: usize,
    cached_taps: usize,
}

impl Convolution {
    /// `None` if the taps have gaps, or the lines are so short that most of a workgroup would be idle.
    pub fn new(step: &Step) -> Option<Self> {
        let mut threads = THREADS;
        // With many lanes, fewer threads would each have too much of the reach to load.
        while threads > FEWEST_THREADS
            && step.lanes() <= FEW_LANES
            && Self::for_lanes(step.lanes(), threads / 2).stretch() >= step.outputs().len
        {
            threads /= 2;
        }
        let shape = Self::for_lanes(step.lanes(), threads);
        (step.dense_taps().is_some() && step.outputs().len >= shape.segments.max(OUTPUTS)).then_some(shape)
    }

    const fn for_lanes(lanes: usize, threads: usize) -> Self {
        let width = match lanes {
            ..=FEW_LANES => lanes,
            MOST_LANES.. => MOST_LANES,
            _ => lanes.next_power_of_two(),
        };
        // Fewer lanes leave room for a longer reach.
        let room = FEWEST_CACHED_TAPS * (MOST_LANES / width);
        let cached_taps = if room < MOST_CACHED_TAPS { room } else { MOST_CACHED_TAPS };
        Self { width, segments: threads / width, cached_taps }
    }

    const fn stretch(&self) -> usize {
        self.segments * OUTPUTS
    }

    /// How many elements each thread brings into the cache.
    const fn loads(&self) -> usize {
        (self.stretch() + self.cached_taps - 1).div_ceil(self.segments)
    }

    const fn workgroup_elements(&self) -> usize {
        self.loads() * self.segments * self.width + self.cached_taps
    }

    /// Partial sums cannot be stored.
    pub fn can_store(&self, step: &Step) -> bool {
        step.pass.taps.width() <= TAPS_PER_DISPATCH
    }

    pub fn record(&self, recorder: &mut Recorder, step: &Step, input: Input, output: Output) -> Result<Slot> {
        let taps = &step.pass.taps;
        let fillings = taps.width().div_ceil(self.cached_taps);
        let reads = (fillings * self.loads()) as f64 / OUTPUTS as f64;
        let ends = recorder.ends(input, step.source_size(), reads, output, step.region.size())?;
        let lane_groups = step.lanes().div_ceil(self.width);
        for piece in step.outputs().pieces() {
            let stretches = piece.len().div_ceil(self.stretch());
            let line = Line {
                step,
                piece,
                taps,
                shader: Shader::Convolve,
                constants: parameters![
                    OUTPUTS,
                    WIDTH: self.width,
                    SEGMENTS: self.segments,
                    CACHED_TAPS: self.cached_taps,
                    LOADS: self.loads(),
                ],
                parameters: parameters![lane_groups, stretches],
                groups: step.lines() * stretches * lane_groups,
            };
            recorder.push_line(line, ends)?;
        }
        Ok(ends.slot)
    }
}
