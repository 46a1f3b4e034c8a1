//! The ways in which a pass along an axis can reach its taps. Every route gives the same bits.

use crate::cpu::sums::BLOCK;
use crate::plan::{BATCH_ROWS, Factoring, Form, Taps};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    /// Each index of the axis holds at least a vector, so the rows exist already.
    Rows,
    /// Those rows are first copied into a narrow panel, which also has room for a constant border.
    Packed,
    /// The rows are one line, shifted by a pixel each.
    Shifted,
    /// Each line is resampled where it lies, with swizzles.
    Shuffled,
    /// Many lines are transposed, one to a lane.
    Transposed,
    /// A long line is cut into segments, which are transposed.
    Segmented,
    /// A few lines are resampled with an output in each lane, whose weights come from a formula.
    Gathered,
    /// One output at a time, for lines too few or too short to fill a vector.
    Single,
}

/// A pass over `lines` lines of `outputs` indices, each index being `run` contiguous elements.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub lines: usize,
    pub outputs: usize,
    pub run: usize,
    pub lanes: usize,
}

impl Route {
    pub const NAMES: [(&str, Self); 8] = [
        ("rows", Self::Rows),
        ("packed", Self::Packed),
        ("shifted", Self::Shifted),
        ("shuffled", Self::Shuffled),
        ("transposed", Self::Transposed),
        ("segmented", Self::Segmented),
        ("gathered", Self::Gathered),
        ("single", Self::Single),
    ];

    /// The routes that can run a pass. `reads_constant` says that some outputs read a constant border.
    pub fn possible(taps: &Taps, sizes: Sizes, reads_constant: bool) -> &'static [Self] {
        let fills_vector = sizes.outputs * sizes.run >= sizes.lanes;
        match taps.form {
            _ if sizes.run >= sizes.lanes && reads_constant => &[Self::Packed],
            _ if sizes.run >= sizes.lanes => &[Self::Rows, Self::Packed],
            Form::Factored => &[Self::Transposed, Self::Segmented],
            // Single outputs are summed tap by tap, and so would have other bits.
            _ if taps.weights.pairs.is_some() && fills_vector => &[Self::Shifted, Self::Transposed],
            _ if taps.weights.pairs.is_some() => &[Self::Transposed],
            Form::Dense | Form::Sparse if fills_vector => &[Self::Shifted, Self::Transposed, Self::Single],
            _ if taps.formula.is_some() && sizes.lines * sizes.run < 2 * sizes.lanes => {
                &[Self::Gathered, Self::Transposed, Self::Single]
            }
            Form::Resample if fills_vector && taps.longest_row() <= BLOCK => {
                &[Self::Shuffled, Self::Transposed, Self::Single]
            }
            _ => &[Self::Transposed, Self::Single],
        }
    }

    /// Into how many chunks to cut the outputs. Chunks keep the scratch memory in the cache, but each one
    /// reads its own halo.
    pub fn chunks(self, taps: &Taps, sizes: Sizes, element_size: usize) -> usize {
        // A chunk is at least this many times as long as its halo.
        const HALOS: f64 = 4.0;
        // Rows that are worked out as they are needed should stay in the second-level cache too.
        const MOST_MADE_TAPS: usize = 1 << 13;
        let cached = match self {
            Self::Rows | Self::Packed | Self::Single => 1024,
            Self::Shifted => (16 << 10) / element_size / sizes.run,
            Self::Shuffled => (8 << 10) / element_size / sizes.run,
            Self::Segmented => return (sizes.outputs / (sizes.lanes * 2048.max(4 * taps.width()))).max(1),
            Self::Gathered => {
                let indices = (32 << 10) / element_size / (sizes.lines * sizes.run);
                return sizes.outputs / (indices / taps.ratio().ceil() as usize).max(4 * BATCH_ROWS) + 1;
            }
            Self::Transposed => (256.0 / sizes.run as f64 / taps.ratio().max(1.0)) as usize,
        };
        // A factored sum starts afresh in each chunk, and keeps only its moments.
        let halos = if taps.form == Form::Factored { 8.0 * HALOS } else { HALOS };
        let worth_its_halo = (halos * taps.width() as f64 / taps.ratio().max(1.0)) as usize;
        let mut outputs = cached.max(worth_its_halo);
        if taps.is_unmade() {
            outputs = outputs.min(MOST_MADE_TAPS / taps.longest_row());
        }
        (sizes.outputs / outputs.max(8)).max(1)
    }
}

/// The outputs in each segment of [`Route::Segmented`].
pub fn segment_len(taps: &Taps, outputs: usize, lanes: usize) -> usize {
    outputs.div_ceil(lanes).next_multiple_of(taps.factored.as_ref().map_or(1, Factoring::period))
}

/// Cuts `whole` into `count` parts, or one. All but the last are a multiple of `unit` long.
pub fn even_parts(whole: Range<usize>, count: usize, unit: usize) -> impl Iterator<Item = Range<usize>> {
    let count = count.max(1);
    let len = whole.len();
    let edge = move |part: usize| match part {
        _ if part == count => whole.end,
        0 => whole.start,
        _ => whole.start + part * len / count / unit * unit,
    };
    (0..count).map(move |part| edge(part)..edge(part + 1))
}
