//! Rows of a resampling whose weights hardly ever repeat, worked out side by side.
//!
//! Each step is a plain loop over the rows, which the compiler vectorises wherever an engine inlines it.
//! Positions are whole numbers that float64 holds exactly, so a row does not depend on where its batch starts.

use super::deviation::Arithmetic;
use super::filter::Filter;
use super::kernel::Kernel;
use super::resampling::{Resampling, Sampler, Triangle};
use crate::array::Element;
use crate::real::Real;
use std::hint::select_unpredictable as select;
use std::ops::Range;

/// The rows of a batch: a whole number of any vector of floats.
pub const BATCH_ROWS: usize = 16;

/// In pixels. Tables that repeat sooner are cheap to make, and most of their rows keep a flat 1 exactly.
const SHORTEST_PERIOD: usize = 1 << 13;
/// In source pixels from row to row. A batch of rows any further apart would not stay in the cache.
const WIDEST_STEP: usize = 1 << 11;

/// A value for each row.
type Each<T> = [T; BATCH_ROWS];

/// A resampling whose weights follow from their positions alone.
#[derive(Clone, Copy)]
pub struct Formula {
    resampling: Resampling,
    /// `None` for a triangle.
    filter: Option<Filter>,
    /// How many times narrower than an output's the triangles are.
    parts: usize,
    arithmetic: Arithmetic,
}

impl Formula {
    pub fn of(resampling: Resampling, arithmetic: Arithmetic) -> Option<Self> {
        let (filter, parts) = match resampling.sampler {
            _ if arithmetic.precision == Element::Fixed => return None,
            Sampler::Read(filter) => (Some(filter), 1),
            Sampler::Reads(1) => (Some(Filter::Bilinear), 1),
            Sampler::Triangle => (None, 1),
            Sampler::NarrowTriangles(parts) => (None, parts),
            _ => return None,
        };
        let (rows, step) = resampling.period();
        let is_worthwhile = rows.max(step) > SHORTEST_PERIOD && step / rows <= WIDEST_STEP;
        is_worthwhile.then_some(Self { resampling, filter, parts, arithmetic })
    }

    /// The rows of `outputs`, with the weights as the arithmetic rounds them.
    pub fn rows<R: Real>(self, outputs: Range<usize>) -> impl ExactSizeIterator<Item = Kernel> {
        let mut batch = Batch::<R>::new(self);
        outputs.enumerate().map(move |(number, output)| {
            if number % BATCH_ROWS == 0 {
                batch.move_to(output);
            }
            batch.kernel(number % BATCH_ROWS)
        })
    }

    /// Whether rounding could take a result beyond the range of its inputs, which exact weights would not.
    fn may_leave_range(&self) -> bool {
        self.arithmetic.is_final && !matches!(self.filter, Some(Filter::Nearest | Filter::Bicubic))
    }
}

pub struct Batch<R> {
    formula: Formula,
    /// The taps of a row are neighbours, from source index `origin + firsts[row]` on.
    pub origin: isize,
    pub firsts: Each<i32>,
    /// For each tap. A weight of 0 stands for a pixel that the row does not read.
    pub weights: Vec<Each<R>>,
    /// The same before rounding, and before they are divided by their sum.
    heights: Vec<Each<f64>>,
}

impl<R: Real> Batch<R> {
    pub fn new(formula: Formula) -> Self {
        let Triangle { unit, reach, .. } = formula.resampling.triangle(0, formula.parts);
        let taps = match formula.filter {
            Some(filter) => filter.support().len(),
            None => (2 * reach as usize).div_ceil(unit as usize),
        };
        Self {
            formula,
            origin: 0,
            firsts: [0; BATCH_ROWS],
            weights: vec![[R::of(0.0); BATCH_ROWS]; taps],
            heights: vec![[0.0; BATCH_ROWS]; taps],
        }
    }

    /// Works out the rows from `output` on.
    #[inline(always)]
    pub fn move_to(&mut self, output: usize) {
        let Triangle { pixel, past, unit, reach } =
            self.formula.resampling.triangle(output, self.formula.parts);
        let [past, unit, reach] = [past as f64, unit as f64, reach as f64];
        self.origin = pixel;
        // A triangle reaches to the centre of the next.
        let centres = each(|row| past + row as f64 * reach);
        let scales = match self.formula.filter {
            Some(filter) => self.place_reads(filter, &centres, unit),
            None => self.place_triangles(&centres, unit, reach),
        };
        if self.formula.may_leave_range() { self.round_below_one(&scales) } else { self.round(&scales) }
    }

    /// Positions count `unit` steps to a pixel. Returns what turns the heights into weights.
    #[inline(always)]
    fn place_reads(&mut self, filter: Filter, centres: &Each<f64>, unit: f64) -> Each<f64> {
        let pixels = each(|row| (centres[row] / unit).floor());
        let pasts = each(|row| centres[row] - pixels[row] * unit);
        let step = unit.recip();
        let fractions = each(|row| pasts[row] * step);
        let rests = each(|row| (unit - pasts[row]) * step);
        self.firsts = each(|row| pixels[row].to_whole() + filter.support().start as i32);
        // Naming each filter keeps the choice between them out of the loop.
        match filter {
            Filter::Nearest => self.read(Filter::Nearest, &fractions, &rests),
            Filter::Bicubic => self.read(Filter::Bicubic, &fractions, &rests),
            Filter::Quilez => self.read(Filter::Quilez, &fractions, &rests),
            _ => self.read(Filter::Bilinear, &fractions, &rests),
        }
        [1.0; BATCH_ROWS]
    }

    #[inline(always)]
    fn read(&mut self, filter: Filter, fractions: &Each<f64>, rests: &Each<f64>) {
        let mut all = [[0.0; BATCH_ROWS]; 4];
        for (row, (&fraction, &rest)) in fractions.iter().zip(rests).enumerate() {
            [all[0][row], all[1][row], all[2][row], all[3][row]] = filter.weights(fraction, rest);
        }
        let support = filter.support();
        self.heights.copy_from_slice(&all[(support.start + 1) as usize..(support.end + 1) as usize]);
    }

    /// As [`Self::place_reads`].
    #[inline(always)]
    fn place_triangles(&mut self, centres: &Each<f64>, unit: f64, reach: f64) -> Each<f64> {
        let firsts = each(|row| ((centres[row] - reach) / unit).floor() + 1.0);
        self.firsts = each(|row| firsts[row].to_whole());
        let mut distances = each(|row| firsts[row] * unit - centres[row]);
        let mut areas = [0.0; BATCH_ROWS];
        for heights in &mut self.heights {
            *heights = each(|row| (reach - distances[row].abs()).clip(0.0, f64::INFINITY));
            areas = each(|row| areas[row] + heights[row]);
            distances = each(|row| distances[row] + unit);
        }
        each(|row| areas[row].recip())
    }

    #[inline(always)]
    fn round(&mut self, scales: &Each<f64>) {
        for (weights, heights) in self.weights.iter_mut().zip(&self.heights) {
            *weights = each(|row| R::of(heights[row] * scales[row]));
        }
    }

    /// Rounds each row so that a flat 1 gives just under 1. The largest float is just under a power of two, and
    /// rounding is monotonic, so no input then leaves its range or overflows.
    #[inline(always)]
    fn round_below_one(&mut self, scales: &Each<f64>) {
        // Two steps below 1, which the rounding of a short row seldom makes up.
        let mut shares = [1.0 - R::EPSILON; BATCH_ROWS];
        loop {
            self.round(&each(|row| scales[row] * shares[row]));
            let mut totals = [R::of(0.0); BATCH_ROWS];
            for block in self.weights.chunks(self.formula.arithmetic.block) {
                let mut sums = [R::of(0.0); BATCH_ROWS];
                for weights in block {
                    sums = each(|row| sums[row] + weights[row]);
                }
                totals = each(|row| totals[row] + sums[row]);
            }
            if totals.iter().fold(true, |all, &total| all & (total < R::of(1.0))) {
                return;
            }
            let excesses = each(|row| totals[row].to_f64() - 1.0);
            shares = each(|row| shares[row] - select(excesses[row] < 0.0, 0.0, excesses[row] + R::EPSILON));
        }
    }

    fn kernel(&self, row: usize) -> Kernel {
        let weights = self.weights.iter().map(|weights| weights[row].to_f64());
        (self.origin + self.firsts[row] as isize..)
            .zip(weights)
            .filter(|&(_, weight)| weight != 0.0)
            .collect()
    }
}

/// Unlike `array::from_fn`, it is always inlined.
#[inline(always)]
fn each<T: Copy>(value: impl Fn(usize) -> T) -> Each<T> {
    // Keeps the compiler from vectorising a loop over taps, in place of this one.
    std::hint::black_box(());
    let mut values = [value(0); BATCH_ROWS];
    for (row, place) in values.iter_mut().enumerate() {
        *place = value(row);
    }
    values
}
