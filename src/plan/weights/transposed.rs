//! The transpose of a pass that changes the length of an axis, border and all.

use super::deviation::Arithmetic;
use super::kernel::{BYTES_PER_TAP, Kernel};
use super::resampling::Resampling;
use super::taps::Taps;
use crate::error::afford;
use crate::plan::image::{Border, Line};

#[derive(Clone, Copy, PartialEq)]
pub enum Forward {
    Resample(Resampling),
    /// Adds so many pixels of the border at each end.
    Pad(usize),
}

/// `forward` makes `outputs` pixels of `line`.
#[derive(Clone, Copy, PartialEq)]
pub struct Transposed {
    pub forward: Forward,
    pub line: Line,
    pub outputs: usize,
}

impl Transposed {
    /// About how many taps its table has.
    pub fn count(&self) -> usize {
        match self.forward {
            Forward::Resample(resampling) => self.outputs * (2.0 * resampling.reach()).ceil() as usize,
            Forward::Pad(_) => self.outputs,
        }
    }

    /// A row for each pixel of the line, which gathers from the outputs that read it. Only rows for a border that
    /// wraps read beyond the ends, and must be given that border.
    pub fn taps(&self, arithmetic: Arithmetic) -> Taps {
        let Line { border, len } = self.line;
        afford(BYTES_PER_TAP * self.count());
        let mut entries = Vec::with_capacity(self.count());
        for output in 0..self.outputs {
            let row = match self.forward {
                Forward::Resample(resampling) => resampling.row(output),
                Forward::Pad(margin) => Kernel::shift(output as isize - margin as isize),
            };
            for (index, weight) in row.taps() {
                // Going round with the border keeps each row's taps close together.
                let turns = if border == Border::Wrap { index.div_euclid(len as isize) } else { 0 };
                let reader = output as isize - turns * self.outputs as isize;
                entries.extend(border.resolve(index, len).map(|pixel| (pixel, reader, weight)));
            }
        }
        // They are nearly in order, which this sort is quick at.
        entries.sort_by_key(|&(pixel, ..)| pixel);
        let mut rest = &entries[..];
        let row = |pixel: usize| {
            let own;
            (own, rest) = rest.split_at(rest.iter().take_while(|entry| entry.0 == pixel).count());
            own.iter().map(|&(_, reader, weight)| (reader, weight)).collect()
        };
        Taps::new(self.outputs, (0..len).map(row), arithmetic)
    }
}
