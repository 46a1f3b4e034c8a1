//! Resamples along the contiguous axis: a swizzle brings each lane the element that its next tap reads.

use crate::array::{Element, Rows};
use crate::cpu::lane::{
    Lane, MOST_LANES, Picks, Sample, Vector, lanes, load_at, splat, store, vector_starts,
};
use crate::cpu::sum::unroll;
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

/// A *step* loads a vector, swizzles it and adds its products. Lanes with no tap in that vector add nothing.
pub struct Shuffles {
    /// For each step, where it loads.
    starts: Vec<usize>,
    /// For each step, its swizzle and its weights.
    table: Vec<u8>,
    /// For each vector of outputs: where it goes, its steps, and what to add to their starts.
    vectors: Vec<(usize, Range<usize>, usize)>,
}

impl Shuffles {
    /// For a line that starts where the extent of `outputs` does, with `run` elements to an index.
    pub fn new<S: Simd, W: Lane>(taps: &Taps, outputs: Range<usize>, run: usize) -> Self {
        let (lanes, mut this) = (
            lanes::<S, W>(),
            Self {
                starts: Vec::with_capacity(64),
                table: Vec::with_capacity(8 << 10),
                vectors: Vec::with_capacity(outputs.len() * run / lanes::<S, W>() + 1),
            },
        );
        let [period, advance] = period(taps, run, lanes);
        for (index, first) in vector_starts(0, outputs.len() * run, lanes).enumerate() {
            let vector = match this.vectors.get(index.wrapping_sub(period)).filter(|_| first == index * lanes)
            {
                Some((_, steps, shift)) => (first, steps.clone(), shift + advance),
                None => {
                    let skipped = outputs.start + first / run;
                    let shift =
                        (taps.extent(&(skipped..outputs.end)).start - taps.extent(&outputs).start) as usize;
                    (first, this.add_steps::<S, W>(taps, skipped, first % run, run), shift * run)
                }
            };
            this.vectors.push(vector);
        }
        this
    }

    /// Each lane takes its taps in their order, so the sums match those of the other routes.
    fn add_steps<S: Simd, W: Lane>(
        &mut self,
        taps: &Taps,
        output: usize,
        channel: usize,
        run: usize,
    ) -> Range<usize> {
        let lanes = lanes::<S, W>();
        let (weights, first_step, size) = (W::weights(&taps.weights), self.starts.len(), size_of::<W>());
        // For each lane: its taps still to come, what turns their offsets into places, and the next place.
        let mut pending: [(Range<usize>, isize); MOST_LANES] = std::array::from_fn(|_| (0..0, 0));
        let (mut places, mut rows) = ([u32::MAX; MOST_LANES], taps.rows_from(output));
        let place = |(row, shift): &(Range<usize>, isize)| {
            if row.is_empty() { u32::MAX } else { (taps.offsets[row.start] * run as isize + shift) as u32 }
        };
        let (mut row, mut channel) = (rows.next().expect("rows repeat"), channel);
        for lane in 0..lanes {
            if channel == run {
                (row, channel) = (rows.next().expect("rows repeat"), 0);
            }
            pending[lane] = (row.0.clone(), row.1 * run as isize + channel as isize);
            (places[lane], channel) = (place(&pending[lane]), channel + 1);
        }
        while let Some(start) = places.into_iter().min().filter(|&start| start < u32::MAX) {
            // Out of range, a swizzle gives 0; times -0, that changes no sum.
            let (mut picks, mut shares) = ([u8::MAX; 64], [W::weight(-0.0); MOST_LANES]);
            for lane in 0..lanes {
                let source = (places[lane] - start) as usize;
                if source < lanes {
                    let bytes = 0x0706_0504_0302_0100 + 0x0101_0101_0101_0101 * (source * size) as u64;
                    picks[lane * size..][..size].copy_from_slice(&bytes.to_le_bytes()[..size]);
                    shares[lane] = weights[pending[lane].0.start];
                    pending[lane].0.start += 1;
                    places[lane] = place(&pending[lane]);
                }
            }
            self.starts.push(start as usize);
            self.table.extend_from_slice(&picks[..lanes * size]);
            self.table.extend_from_slice(bytemuck::cast_slice(&shares[..lanes]));
        }
        first_step..self.starts.len()
    }

    /// `lines` holds [`ABREAST`] source lines, `pitch` apart. `target` may have fewer rows.
    #[inline(never)]
    pub fn apply<S: Simd, W: Lane, O: Sample<W>>(&self, simd: S, lines: &[W], pitch: usize, target: Rows<O>) {
        let (vectors, loads, table) = (&self.vectors[..], &self.starts[..], &self.table[..]);
        simd.vectorize(
            #[inline(always)]
            move || {
                let (bytes, mut target) = (size_of::<Picks<S, W>>(), target);
                let lines: [_; ABREAST] = std::array::from_fn(|line| &lines[line * pitch..][..pitch]);
                for (to, steps, shift) in vectors {
                    let mut sums = [splat(simd, W::default()); ABREAST];
                    let entries = table[steps.start * 2 * bytes..].chunks_exact(2 * bytes);
                    for (&start, entry) in loads[steps.clone()].iter().zip(entries) {
                        let picks = Picks::<S, W>::from_slice(simd, &entry[..bytes]);
                        let weights = Bytes::from_bytes(Picks::<S, W>::from_slice(simd, &entry[bytes..]));
                        unroll!(line < ABREAST => {
                            let values = pick::<S, W>(load_at(simd, lines[line], start + shift), picks);
                            sums[line] = W::add_product(sums[line], values, weights);
                        });
                    }
                    unroll!(line < ABREAST.min(target.count()) => {
                        store::<S, W, O>(sums[line], &mut target.row(line)[*to..]);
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
