//! The table of weights behind every pass along one axis.

use super::batch::Formula;
use super::deviation::{Arithmetic, Deviation};
use super::factored::{CHUNK, Factored};
use super::kernel::{BYTES_PER_TAP, Kernel};
use super::nested::Nested;
use super::resampling::Resampling;
use super::rounded::{RowStarts, Weights};
use crate::array::Element;
use crate::error::afford;
use std::ops::Range;
use std::sync::Arc;

/// The rows that stand for a table too long to keep.
const SAMPLE_ROWS: usize = 8;

/// A pattern in the weights that an engine may exploit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// A convolution whose taps are neighbours.
    Dense,
    /// A convolution with gaps between its taps.
    Sparse,
    /// A wide convolution that has [`Taps::factored`] in place of its weights.
    Factored,
    /// A change of size.
    Resample,
}

/// A wide kernel in a form whose cost hardly depends on its width.
pub enum Factoring {
    Gaussian(Box<Factored>),
    Box(Box<Nested>),
}

impl Factoring {
    /// Outputs so far apart add up their windows in the same order.
    pub fn period(&self) -> usize {
        match self {
            Self::Gaussian(factored) => factored.shape.block(),
            Self::Box(nested) => CHUNK.pow(nested.width.ilog(CHUNK)),
        }
    }

    /// Products for each output, where there are so many `inputs` to each.
    pub fn cost(&self, inputs: f64) -> f64 {
        match self {
            Self::Gaussian(factored) => factored.shape.cost(inputs),
            Self::Box(_) => Nested::cost(inputs),
        }
    }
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
    pub factored: Option<Factoring>,
    /// Bounds on the offsets, relative to [`Self::centre`].
    reach: Range<isize>,
    longest_row: usize,
    /// The row that `weights` starts with.
    first_row: usize,
    /// Set if there are too many rows to keep. `weights` is then a sample, and engines ask
    /// [`Self::for_outputs`].
    unmade: Option<(Resampling, Arithmetic)>,
    /// Gives the same rows as the table, many at a time.
    pub formula: Option<Formula>,
}

impl Taps {
    /// Sizes with no large common factor make a long table. If it repeats only after more pixels than this, its
    /// rows are worked out tile by tile.
    pub const LONGEST_PERIOD: usize = 1 << 16;

    pub fn new(step: usize, rows: impl ExactSizeIterator<Item = Kernel>, arithmetic: Arithmetic) -> Self {
        Self::part(step, rows.len(), 0, rows, arithmetic)
    }

    /// A table of `rows` rows that holds only `held`, from `first_row` on.
    fn part(
        step: usize,
        rows: usize,
        first_row: usize,
        held: impl ExactSizeIterator<Item = Kernel>,
        arithmetic: Arithmetic,
    ) -> Self {
        let count = held.len();
        let mut offsets = Vec::new();
        let mut exact = Vec::new();
        let mut row_starts = RowStarts::with_capacity(count + 1);
        let mut reach = Range { start: isize::MAX, end: isize::MIN };
        let mut form = Form::Resample;
        row_starts.push(0);
        for (index, row) in (first_row..).zip(held) {
            if index == first_row {
                // Rows differ by a tap or so.
                let expected = count * (row.count() + 1);
                afford(BYTES_PER_TAP * expected);
                offsets.reserve(expected);
                exact.reserve(expected);
            }
            if (rows, step) == (1, 1) {
                form = if row.is_dense() { Form::Dense } else { Form::Sparse };
            }
            let centre = scaled(index, step, rows);
            reach.start = reach.start.min(row.extent().start - centre);
            reach.end = reach.end.max(row.extent().end - centre);
            offsets.extend(row.offsets());
            exact.extend(row.weights());
            row_starts.push(exact.len());
        }
        let weights = Weights::new(exact, row_starts, arithmetic);
        let longest_row = weights.longest_row();
        Self {
            step,
            rows,
            offsets,
            weights,
            form,
            factored: None,
            reach,
            longest_row,
            first_row,
            unmade: None,
            formula: None,
        }
    }

    pub fn convolution(kernel: Kernel, arithmetic: Arithmetic) -> Self {
        Self::new(1, [kernel].into_iter(), arithmetic)
    }

    /// Moves pixels without weighing them.
    pub fn shift(offset: isize) -> Self {
        let arithmetic = Arithmetic { precision: Element::F32, block: 1, is_final: false };
        let mut taps = Self::convolution(Kernel::shift(offset), arithmetic);
        taps.weights.fixed = vec![i16::MAX];
        taps.weights.deviation = Deviation::default();
        taps
    }

    pub fn from_factored(factoring: Factoring) -> Self {
        let (reach, deviation) = match &factoring {
            Factoring::Gaussian(factored) => {
                (-(factored.reach as isize)..factored.reach as isize + 1, factored.deviation)
            }
            Factoring::Box(nested) => (nested.offsets.clone(), nested.deviation),
        };
        let mut taps = Self { form: Form::Factored, reach, ..Self::shift(0) };
        taps.weights.deviation = deviation;
        taps.factored = Some(factoring);
        taps
    }

    pub fn resampling(resampling: Resampling, arithmetic: Arithmetic) -> Self {
        let (rows, step) = resampling.period();
        let row = |output| resampling.row(output);
        let formula = Formula::of(resampling, arithmetic);
        let is_kept = rows.max(step) <= Self::LONGEST_PERIOD;
        if (is_kept && formula.is_none()) || rows <= SAMPLE_ROWS {
            return Self::new(step, (0..rows).map(row), arithmetic);
        }
        let mut sample = Self::part(step, rows, 0, (0..SAMPLE_ROWS).map(row), arithmetic);
        // Other rows have the same shape, a fraction of a pixel along, and may have two more taps.
        sample.reach = sample.reach.start - 2..sample.reach.end + 2;
        sample.longest_row += 2;
        sample.weights.deviation = match arithmetic.precision {
            Element::Fixed => Deviation::UNBOUNDED,
            // A formula keeps its rows in range with a margin of a few more roundings.
            _ => sample.weights.deviation + arithmetic.chain(if formula.is_some() { 8 } else { 4 }),
        };
        let unmade = Self { unmade: Some((resampling, arithmetic)), formula, ..sample };
        if is_kept { unmade.made(0..rows, resampling, arithmetic) } else { unmade }
    }

    /// The table of some `rows`, which may run on into the next period.
    fn made(&self, rows: Range<usize>, resampling: Resampling, arithmetic: Arithmetic) -> Self {
        let Self { step, rows: period, formula, .. } = *self;
        let first = rows.start;
        let as_they_are = Arithmetic { is_final: false, ..arithmetic };
        let mut made = match formula {
            Some(formula) if arithmetic.precision == Element::F32 => {
                Self::part(step, period, first, formula.rows::<f32>(rows), as_they_are)
            }
            Some(formula) => Self::part(step, period, first, formula.rows::<f64>(rows), as_they_are),
            None => Self::part(step, period, first, rows.map(|row| resampling.row(row)), arithmetic),
        };
        made.weights.deviation = self.weights.deviation;
        Self { reach: self.reach.clone(), formula, ..made }
    }

    /// Whether [`Self::for_outputs`] has to work its rows out.
    pub fn is_unmade(&self) -> bool {
        self.unmade.is_some()
    }

    /// A table that holds the rows of `outputs`.
    pub fn for_outputs(self: &Arc<Self>, outputs: &Range<usize>) -> Arc<Self> {
        let Some((resampling, arithmetic)) = self.unmade else { return self.clone() };
        let first = outputs.start % self.rows;
        Arc::new(self.made(first..first + outputs.len(), resampling, arithmetic))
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

    /// How far apart the taps of a sparse convolution lie, if they do so evenly.
    pub fn spacing(&self) -> Option<usize> {
        let mut gaps = self.offsets.windows(2).map(|pair| pair[0].abs_diff(pair[1]));
        gaps.next().filter(|&first| self.form == Form::Sparse && gaps.all(|gap| gap == first))
    }

    /// Source pixels to each output.
    pub fn ratio(&self) -> f64 {
        self.step as f64 / self.rows as f64
    }

    /// The most taps that any row has.
    pub fn longest_row(&self) -> usize {
        self.longest_row
    }

    pub fn mean_count(&self) -> f64 {
        self.offsets.len() as f64 / self.weights.row_count() as f64
    }

    /// The multiply-adds for each output.
    pub fn products(&self) -> f64 {
        match &self.factored {
            Some(factored) => factored.cost(1.0),
            None => self.mean_count(),
        }
    }

    /// For each output from `first` on: its taps, and what to add to their offsets to count from the start
    /// of the extent.
    #[inline(always)]
    pub fn rows_from(&self, first: usize) -> impl Iterator<Item = (Range<usize>, isize)> {
        let held = self.weights.row_count();
        let first = if self.rows == 1 { 0 } else { first % self.rows };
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
    let quotient = match index.checked_mul(step) {
        Some(product) if rows == 1 => product,
        Some(product) => product / rows,
        None => (index as u128 * step as u128 / rows as u128) as usize,
    };
    quotient as isize
}
