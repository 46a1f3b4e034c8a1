//! The table of weights behind every pass along one axis.

use super::Weights;
use super::filter::Scale;
use super::kernel::Kernel;
use crate::array::Element;
use std::ops::Range;
use std::sync::Arc;

/// From this many taps on, a box is cheaper as a window sum than tap by tap.
pub const WINDOW_TAPS: usize = 33;

/// Sizes with no large common factor make a long table. If it repeats only after more pixels than this, its
/// rows are worked out tile by tile.
const LONGEST_PERIOD: usize = 1 << 16;
const SAMPLE_ROWS: usize = 8;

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
    pub rows: usize,
    /// Where each weight reads, ascending within a row.
    pub offsets: Vec<isize>,
    pub weights: Weights,
    pub form: Form,
    /// Bounds on the offsets, relative to [`Self::centre`].
    reach: Range<isize>,
    /// The row that `weights` starts with.
    first_row: usize,
    /// Set if there are too many rows to keep. `weights` is then a sample, and engines ask
    /// [`Self::for_outputs`].
    recipe: Option<(Arc<RowRecipe>, Element)>,
}

type RowRecipe = dyn Fn(usize) -> Kernel + Send + Sync;

impl Taps {
    pub fn new(step: usize, rows: impl ExactSizeIterator<Item = Kernel>, result: Element) -> Self {
        Self::part(step, rows.len(), 0, rows, result)
    }

    /// A table of `rows` rows that holds only `held`, from `first_row` on.
    fn part(
        step: usize,
        rows: usize,
        first_row: usize,
        held: impl Iterator<Item = Kernel>,
        result: Element,
    ) -> Self {
        let (mut offsets, mut exact, mut row_starts) = (Vec::new(), Vec::new(), vec![0]);
        let (mut low, mut high, mut form) = (isize::MAX, isize::MIN, Form::Resample);
        for (index, row) in (first_row..).zip(held) {
            let (centre, extent) = (scaled(index, step, rows), row.extent());
            (low, high) = (low.min(extent.start - centre), high.max(extent.end - centre));
            if (rows, step) == (1, 1) {
                form = row.form();
            }
            offsets.extend(row.offsets());
            exact.extend(row.weights());
            row_starts.push(exact.len());
        }
        let weights = Weights::new(exact, row_starts, result);
        Self { step, rows, offsets, weights, form, reach: low..high, first_row, recipe: None }
    }

    pub fn resampling(
        scale: Scale,
        row: impl Fn(usize) -> Kernel + Send + Sync + 'static,
        result: Element,
    ) -> Self {
        if scale.to.max(scale.from) <= LONGEST_PERIOD || scale.to <= SAMPLE_ROWS {
            return Self::new(scale.from, (0..scale.to).map(row), result);
        }
        let mut sample = Self::part(scale.from, scale.to, 0, (0..SAMPLE_ROWS).map(&row), result);
        // Other rows have the same shape, a fraction of a pixel along.
        sample.reach = sample.reach.start - 2..sample.reach.end + 2;
        sample.weights.fixed_error = f64::INFINITY;
        Self { recipe: Some((Arc::new(row), result)), ..sample }
    }

    /// A table that holds the rows of `outputs`.
    pub fn for_outputs(self: &Arc<Self>, outputs: &Range<usize>) -> Arc<Self> {
        let Some((row, result)) = &self.recipe else { return self.clone() };
        let first = outputs.start % self.rows;
        let part =
            Self::part(self.step, self.rows, first, (first..first + outputs.len()).map(&**row), *result);
        Arc::new(Self { reach: self.reach.clone(), ..part })
    }

    /// About how many nanoseconds [`Self::for_outputs`] takes.
    pub fn building_time(&self, outputs: usize) -> f64 {
        if self.recipe.is_some() { outputs as f64 * (200.0 + 30.0 * self.mean_count()) } else { 0.0 }
    }

    pub fn convolution(kernel: Kernel, result: Element) -> Self {
        Self::new(1, [kernel].into_iter(), result)
    }

    fn centre(&self, output: usize) -> isize {
        scaled(output, self.step, self.rows)
    }

    /// A range that holds every source index that `outputs` read, before borders are applied.
    pub fn extent(&self, outputs: &Range<usize>) -> Range<isize> {
        self.centre(outputs.start) + self.reach.start..self.centre(outputs.end - 1) + self.reach.end
    }

    /// The width of one output's [`Self::extent`].
    pub fn width(&self) -> usize {
        self.reach.len()
    }

    pub fn is_shift(&self) -> bool {
        self.form == Form::Dense && self.weights.double == [1.0]
    }

    /// Source pixels to each output.
    pub fn ratio(&self) -> f64 {
        self.step as f64 / self.rows as f64
    }

    pub fn mean_count(&self) -> f64 {
        self.offsets.len() as f64 / self.weights.row_count() as f64
    }

    /// For each output from `first` on: its taps, and what to add to their offsets to count from the start
    /// of the extent.
    #[inline(always)]
    pub fn rows_from(&self, first: usize) -> impl Iterator<Item = (Range<usize>, isize)> {
        let (held, first) = (self.weights.row_count(), if self.rows == 1 { 0 } else { first % self.rows });
        // A part of a table may run on into the next period.
        let first = if first < self.first_row { first + self.rows } else { first };
        let mut row = first - self.first_row;
        let mut shift = -self.reach.start - if first == 0 { 0 } else { self.centre(first) };
        std::iter::repeat_with(move || {
            let current = (self.weights.row(row), shift);
            (row, shift) = if row + 1 < held { (row + 1, shift) } else { (0, shift + self.step as isize) };
            current
        })
    }
}

/// `index * step / rows`, whose product can outgrow 64 bits.
fn scaled(index: usize, step: usize, rows: usize) -> isize {
    (if rows == 1 { index * step } else { (index as u128 * step as u128 / rows as u128) as usize }) as isize
}
