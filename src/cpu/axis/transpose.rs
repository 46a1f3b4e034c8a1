//! Turns lines into lanes and back, so that a pass along the contiguous axis can work on whole vectors.

use crate::cpu::simd::each_lane;
use crate::cpu::simd::lane::{Lane, MOST_LANES, Sample, lanes, load, splat, store, vector_starts};
use crate::cpu::simd::zip::transposed;
use fearless_simd::prelude::*;

/// Fills vector `i` of `panel` with element `i` of each line. Spare lanes repeat the last line.
#[inline(never)]
pub fn lines_to_lanes<S: Simd, W: Lane, I: Sample<W>>(
    simd: S,
    elements: &[I],
    starts: &[usize],
    panel: &mut [W],
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let lanes = lanes::<S, W>();
            let len = panel.len() / lanes;
            let mut lines = [&elements[..0]; MOST_LANES];
            for (lane, line) in lines[..lanes].iter_mut().enumerate() {
                *line = &elements[starts[lane.min(starts.len() - 1)]..][..len];
            }
            if len < lanes {
                for (index, vector) in panel.chunks_exact_mut(lanes).enumerate() {
                    vector.iter_mut().zip(&lines).for_each(|(lane, line)| *lane = line[index].load());
                }
                return;
            }
            for x in vector_starts(0, len, lanes) {
                let mut block = [splat(simd, W::default()); MOST_LANES];
                each_lane!(lane < lanes => { block[lane] = load(simd, &lines[lane][..len][x..]); });
                let block = transposed(block, lanes);
                let vectors = &mut panel[x * lanes..][..lanes * lanes];
                each_lane!(at < lanes => { store::<S, W, W>(block[at], &mut vectors[at * lanes..]); });
            }
        },
    );
}

/// The reverse of [`lines_to_lanes`]. Lines that do not exist are empty.
#[inline(never)]
pub fn lanes_to_lines<S: Simd, W: Lane, O: Sample<W>>(simd: S, panel: &[W], lines: [&mut [O]; MOST_LANES]) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let lanes = lanes::<S, W>();
            let len = panel.len() / lanes;
            if len < lanes {
                for (lane, line) in lines.into_iter().take(lanes).enumerate() {
                    for (element, vector) in line.iter_mut().zip(panel.chunks_exact(lanes)) {
                        *element = O::store(vector[lane]);
                    }
                }
                return;
            }
            for x in vector_starts(0, len, lanes) {
                let mut block = [splat(simd, W::default()); MOST_LANES];
                let vectors = &panel[x * lanes..][..lanes * lanes];
                each_lane!(at < lanes => { block[at] = load::<S, W, W>(simd, &vectors[at * lanes..]); });
                let mut block = transposed(block, lanes);
                if size_of::<W>() == 2 {
                    // Or the compiler would work out each line by itself, inside the test for whether it exists.
                    std::hint::black_box(&mut block[..lanes]);
                }
                each_lane!(lane < lanes => {
                    if let Some(results) = lines[lane].get_mut(x..x + lanes) {
                        store::<S, W, O>(block[lane], results);
                    }
                });
            }
        },
    );
}
