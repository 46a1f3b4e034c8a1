//! The table of weights behind every pass along one axis.

use super::Weights;
use super::kernel::Kernel;
use crate::array::Element;
use crate::error::afford;
use std::ops::Range;

/// From this many taps on, a box is cheaper as a window sum than tap by tap.
pub const WINDOW_TAPS: usize = 33;

/// About what building a table takes, for each pixel of its period.
pub const BYTES_PER_PIXEL: usize = 96;

/// A pattern in the weights that an engine may exploit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// A convolution whose taps are neighbours.
    Dense,
    /// A dense mean with equal weights, but for the two ends, which weigh `ends` times as much.
    Window { ends: f64 },
    /// A convolution with gaps between its taps.
    Sparse,
    /// A change of size.
    Resample,
}

/// Output `j` is row `j % rows` applied at source index `j / rows * step`. A convolution has one row and a
/// step of 1; a change of size repeats its rows as often as the two sizes allow.
pub struct Taps {
    pub step: usize,
    /// Where each weight reads, ascending within a row.
    pub offsets: Vec<isize>,
    pub weights: Weights,
    pub form: Form,
    /// Bounds on the offsets, relative to [`Self::centre`].
    reach: Range<isize>,
}

impl Taps {
    pub fn new(step: usize, rows: impl ExactSizeIterator<Item = Kernel>, result: Element) -> Self {
        let count = rows.len();
        // Each source pixel has a few taps, and so has each output.
        afford(BYTES_PER_PIXEL.saturating_mul(count + step));
        let (mut offsets, mut exact, mut row_starts) = (Vec::new(), Vec::new(), vec![0]);
        let (mut low, mut high, mut form) = (isize::MAX, isize::MIN, Form::Resample);
        for (index, row) in rows.enumerate() {
            let (centre, extent) = ((index * step / count) as isize, row.extent());
            (low, high) = (low.min(extent.start - centre), high.max(extent.end - centre));
            if (count, step) == (1, 1) {
                form = row.form();
            }
            offsets.extend(row.offsets());
            exact.extend(row.weights());
            row_starts.push(exact.len());
        }
        let mut weights = Weights::new(exact, row_starts, result);
        if matches!((form, result), (Form::Dense, Element::F32)) {
            weights = weights.unbiased();
        }
        Self { step, offsets, weights, form, reach: low..high }
    }

    pub fn convolution(kernel: Kernel, result: Element) -> Self {
        Self::new(1, [kernel].into_iter(), result)
    }

    fn centre(&self, output: usize) -> isize {
        (output * self.step / self.weights.row_count()) as isize
    }

    /// A range that holds every source index that `outputs` read, before borders are applied.
    pub fn extent(&self, outputs: &Range<usize>) -> Range<isize> {
        self.centre(outputs.start) + self.reach.start..self.centre(outputs.end - 1) + self.reach.end
    }

    /// The width of one output's [`Self::extent`].
    pub fn width(&self) -> usize {
        self.reach.len()
    }

    /// Source pixels to each output.
    pub fn ratio(&self) -> f64 {
        self.step as f64 / self.weights.row_count() as f64
    }

    pub fn mean_count(&self) -> f64 {
        self.offsets.len() as f64 / self.weights.row_count() as f64
    }

    /// For each output from `first` on: its taps, and what to add to their offsets to count from the start
    /// of the extent.
    #[inline(always)]
    pub fn rows_from(&self, first: usize) -> impl Iterator<Item = (Range<usize>, isize)> {
        let rows = self.weights.row_count();
        let mut row = if rows == 1 { 0 } else { first % rows };
        let mut shift = -self.reach.start - if row == 0 { 0 } else { self.centre(row) };
        std::iter::repeat_with(move || {
            let current = (self.weights.row(row), shift);
            (row, shift) = if row + 1 < rows { (row + 1, shift) } else { (0, shift + self.step as isize) };
            current
        })
    }
}
