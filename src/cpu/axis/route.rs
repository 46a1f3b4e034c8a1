//! Chooses how a pass along an axis reaches its taps. Every route gives the same bits.

use super::shuffle::period;
use crate::array::Element;
use crate::plan::{BLOCK, Form, Taps};

/// Up to this many float taps, unaligned loads cost less than transposing twice.
const SHIFTED_TAPS: usize = 24;
/// Costs in plain taps: a step of a shuffle, working out one lane of a step, and transposing a vector.
const SHUFFLING: f64 = 1.6;
const PLANNING: f64 = 10.0;
const TRANSPOSING: f64 = 7.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    /// Each index of the axis holds at least a vector, so the rows exist already.
    Rows,
    /// The rows are one line, shifted by a pixel each.
    Shifted,
    /// Each line is resampled where it lies, with swizzles.
    Shuffled,
    /// Many lines are transposed, one to a lane.
    Transposed,
}

impl Route {
    /// For `lines` lines of `outputs` indices, each index being `run` contiguous elements.
    pub fn choose(taps: &Taps, working: Element, lanes: usize, [lines, outputs, run]: [usize; 3]) -> Self {
        let dense_and_cheap =
            taps.offsets.len() <= SHIFTED_TAPS || working == Element::Fixed || lines < lanes / 2;
        match taps.form {
            _ if run >= lanes => Self::Rows,
            Form::Sparse if outputs * run >= lanes => Self::Shifted,
            Form::Dense if outputs * run >= lanes && dense_and_cheap => Self::Shifted,
            Form::Resample
                if outputs * run >= lanes && shuffling_pays(taps, lanes, [lines, outputs, run]) =>
            {
                Self::Shuffled
            }
            _ => Self::Transposed,
        }
    }
}

/// About how many steps a vector of shuffled outputs takes: a tap's elements spread over several vectors.
pub fn shuffle_steps(taps: &Taps, run: usize) -> f64 {
    let spread = taps.ratio().max(1.0) + if run > 1 && taps.ratio() > 1.0 { 0.5 } else { 0.0 };
    taps.mean_count() * spread
}

fn shuffling_pays(taps: &Taps, lanes: usize, [lines, outputs, run]: [usize; 3]) -> bool {
    let vectors = (outputs * run / lanes) as f64;
    let planned_lanes = vectors.min(period(taps, run, lanes)[0] as f64 + 1.0) * lanes as f64;
    let shuffled = shuffle_steps(taps, run) * (SHUFFLING * vectors * lines as f64 + PLANNING * planned_lanes);
    let transposed = taps.mean_count() + TRANSPOSING * (1.0 + taps.ratio());
    taps.weights.longest_row() <= BLOCK
        && shuffled < transposed * vectors * lines.next_multiple_of(lanes) as f64
}

/// Whether rows `pitch` bytes apart are first copied into a narrow panel. A long kernel reads each row many
/// times, and rows that are whole pages apart evict one another from the cache.
pub fn packs(taps: &Taps, pitch: usize) -> bool {
    taps.form != Form::Resample && taps.offsets.len() > if pitch.is_multiple_of(4096) { 24 } else { 48 }
}
