//! Resamples along the contiguous axis: a swizzle brings each lane the element that its next tap reads.

use crate::array::Element;
use crate::cpu::simd::lane::{
    Lane, MOST_LANES, Picks, Sample, Vector, lanes, load, load_at, picks, splat, store, vector_starts,
};
use crate::cpu::simd::unroll;
use crate::plan::Taps;
use fearless_simd::prelude::*;
use std::ops::Range;

/// Lines that share each load of a step.
pub const ABREAST: usize = 4;

/// After how many vectors of outputs the steps repeat, and how many source elements further on.
pub fn period(taps: &Taps, run: usize, lanes: usize) -> [usize; 2] {
    let elements = taps.rows * run;
    let common = lanes.min(1 << elements.trailing_zeros());
    [elements / common, lanes / common * taps.step * run]
}

/// Loads a vector, swizzles it and adds its products. Lanes with no tap in that vector add nothing.
struct Step<S: Simd, W: Lane> {
    start: usize,
    picks: Picks<S, W>,
    weights: Vector<S, W>,
}

/// The place of a lane that has no tap left.
const FINISHED: u32 = u32::MAX;

/// The taps that each lane of one vector of outputs has still to take.
struct Pending<'a> {
    offsets: &'a [isize],
    run: usize,
    taps: [Range<usize>; MOST_LANES],
    /// What turns the taps' offsets into places.
    shifts: [isize; MOST_LANES],
    /// The element that the next tap reads.
    places: [u32; MOST_LANES],
}

impl<'a> Pending<'a> {
    /// For a vector that starts at one `channel` of an `output`.
    #[inline(always)]
    fn new(taps: &'a Taps, output: usize, mut channel: usize, run: usize, lanes: usize) -> Self {
        let mut this = Self {
            offsets: &taps.offsets,
            run,
            taps: std::array::from_fn(|_| 0..0),
            shifts: [0; MOST_LANES],
            places: [FINISHED; MOST_LANES],
        };
        let mut rows = taps.rows_from(output);
        let (mut row, mut shift) = rows.next().expect("rows repeat");
        for lane in 0..lanes {
            if channel == run {
                (row, shift) = rows.next().expect("rows repeat");
                channel = 0;
            }
            this.taps[lane] = row.clone();
            this.shifts[lane] = shift * run as isize + channel as isize;
            this.locate(lane);
            channel += 1;
        }
        this
    }

    #[inline(always)]
    fn locate(&mut self, lane: usize) {
        let taps = &self.taps[lane];
        self.places[lane] = if taps.is_empty() {
            FINISHED
        } else {
            (self.offsets[taps.start] * self.run as isize + self.shifts[lane]) as u32
        };
    }

    #[inline(always)]
    fn first_place(&self) -> Option<u32> {
        self.places.into_iter().min().filter(|&place| place < FINISHED)
    }

    /// Returns a lane's next tap, and moves on to the one after.
    #[inline(always)]
    fn take(&mut self, lane: usize) -> usize {
        let tap = self.taps[lane].start;
        self.taps[lane].start += 1;
        self.locate(lane);
        tap
    }
}

pub struct Shuffles<S: Simd, W: Lane> {
    steps: Vec<Step<S, W>>,
    /// For each vector of outputs: where it goes, its steps, and what to add to their starts.
    vectors: Vec<(usize, Range<usize>, usize)>,
}

impl<S: Simd, W: Lane> Shuffles<S, W> {
    /// For a line that starts where the extent of `outputs` does, with `run` elements to an index.
    pub fn new(simd: S, taps: &Taps, outputs: Range<usize>, run: usize) -> Self {
        let lanes = lanes::<S, W>();
        let mut this = Self {
            steps: Vec::with_capacity(64),
            vectors: Vec::with_capacity(outputs.len() * run / lanes + 1),
        };
        let [period, advance] = period(taps, run, lanes);
        for (index, first) in vector_starts(0, outputs.len() * run, lanes).enumerate() {
            // The last vector may overlap the one before, and then repeats none.
            let is_in_step = first == index * lanes;
            let vector = match this.vectors.get(index.wrapping_sub(period)).filter(|_| is_in_step) {
                Some((_, steps, shift)) => (first, steps.clone(), shift + advance),
                None => {
                    let skipped = outputs.start + first / run;
                    let shift =
                        (taps.extent(&(skipped..outputs.end)).start - taps.extent(&outputs).start) as usize;
                    (first, this.add_steps(simd, taps, skipped, first % run, run), shift * run)
                }
            };
            this.vectors.push(vector);
        }
        this
    }

    /// Each lane takes its taps in their order, so the sums match those of the other routes.
    fn add_steps(&mut self, simd: S, taps: &Taps, output: usize, channel: usize, run: usize) -> Range<usize> {
        let lanes = lanes::<S, W>();
        let weights = W::weights(&taps.weights);
        let first_step = self.steps.len();
        let mut pending = Pending::new(taps, output, channel, run, lanes);
        while let Some(start) = pending.first_place() {
            // Out of range, a swizzle gives 0; times -0, that changes no sum.
            let mut sources = [lanes as i32; MOST_LANES];
            let mut shares = [W::weight(-0.0); MOST_LANES];
            for lane in 0..lanes {
                let source = (pending.places[lane] - start) as usize;
                if source < lanes {
                    sources[lane] = source as i32;
                    shares[lane] = weights[pending.take(lane)];
                }
            }
            self.steps.push(simd.vectorize(
                #[inline(always)]
                || Step {
                    start: start as usize,
                    picks: picks::<S, W>(simd, &sources),
                    weights: load(simd, &shares),
                },
            ));
        }
        first_step..self.steps.len()
    }

    /// The source `lines` are equally long. Spare lines of `target` are empty.
    #[inline(never)]
    pub fn apply<O: Sample<W>>(&self, simd: S, lines: [&[W]; ABREAST], target: [&mut [O]; ABREAST]) {
        let vectors = &self.vectors[..];
        let steps = &self.steps[..];
        simd.vectorize(
            #[inline(always)]
            move || {
                let len = lines[0].len();
                let lines: [_; ABREAST] = std::array::from_fn(|line| &lines[line][..len]);
                for (to, own, shift) in vectors {
                    let mut sums = [splat(simd, W::default()); ABREAST];
                    for &Step { start, picks, weights } in &steps[own.clone()] {
                        unroll!(line < ABREAST => {
                            let values = pick::<S, W>(load_at(simd, lines[line], start + shift), picks);
                            sums[line] = W::add_product(sums[line], values, weights);
                        });
                    }
                    unroll!(line < ABREAST => {
                        if !target[line].is_empty() {
                            store::<S, W, O>(sums[line], &mut target[line][*to..]);
                        }
                    });
                }
            },
        );
    }
}

/// Integers have no NaN, so their idle lanes may hold anything.
#[inline(always)]
fn pick<S: Simd, W: Lane>(values: Vector<S, W>, picks: Picks<S, W>) -> Vector<S, W> {
    if W::ELEMENT == Element::Fixed { values.swizzle_dyn(picks) } else { values.swizzle_dyn_precise(picks) }
}
