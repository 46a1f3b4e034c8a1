//! The latest source rows of a walk down a strip, in the working type.

use crate::array::{Buffer, CACHE_LINE};
use crate::cpu::simd::convert::{convert, convert_to_halves};
use crate::cpu::simd::lane::{Lane, Sample};
use crate::cpu::sums::SourceRows;
use crate::error::Result;
use crate::plan::{AxisPass, Reads};
use fearless_simd::Simd;
use std::ops::Range;

/// How many rows ahead memory is asked for.
const LOOKAHEAD: usize = 4;

pub struct Ring {
    buffer: Buffer,
    /// Where each row of the extent comes to lie.
    starts: Vec<usize>,
    width: usize,
    /// A symmetric kernel reads halves, which are then worked out only once.
    holds_halves: bool,
}

impl Ring {
    /// For an extent of `count` rows, of which `pass` makes at most `batch` outputs at a time.
    pub fn new<W: Lane>(pass: &AxisPass, count: usize, batch: usize, width: usize) -> Result<Self> {
        let slots = count.min(batch + pass.taps.width() - 1);
        // An odd number of cache lines puts the rows of a column in different sets.
        let pitch = ((width * size_of::<W>()).div_ceil(CACHE_LINE) | 1) * CACHE_LINE / size_of::<W>();
        let starts = (0..slots).cycle().take(count).map(|slot| slot * pitch).collect();
        let holds_halves = pass.taps.weights.pairs.is_some();
        Ok(Self { buffer: Buffer::new::<W>(slots * pitch)?, starts, width, holds_halves })
    }

    /// Copies in some `rows` of the extent, over the oldest.
    #[inline(never)]
    pub fn take_in<S: Simd, W: Lane, I: Sample<W>>(
        &mut self,
        simd: S,
        source: SourceRows<I>,
        reads: &Reads,
        rows: Range<usize>,
        outside: &[W; 8],
    ) {
        let Self { buffer, starts, width, holds_halves } = self;
        let outside = if *holds_halves { outside.map(W::half) } else { *outside };
        let slots = buffer.elements_mut::<W>();
        simd.vectorize(
            #[inline(always)]
            move || {
                // The sums of pairs ask for the rows that follow theirs.
                let looks_ahead = rows.start == 0 || !*holds_halves;
                for row in rows {
                    let slot = &mut slots[starts[row]..][..*width];
                    if reads.position(row).is_none() {
                        slot.iter_mut()
                            .zip(outside.iter().cycle())
                            .for_each(|(value, &constant)| *value = constant);
                        continue;
                    }
                    if let Some(&start) = source.starts().get(row + LOOKAHEAD - 1).filter(|_| looks_ahead) {
                        source.prefetch_after(start, 1, 0, *width);
                    }
                    let values = source.at(source.starts()[row], 0, *width);
                    if *holds_halves {
                        convert_to_halves(simd, values, slot);
                    } else {
                        convert(simd, values, slot);
                    }
                }
            },
        );
    }

    pub fn rows<W: Lane>(&self, rows: Range<usize>) -> SourceRows<'_, W> {
        SourceRows::warm(self.buffer.elements(), 0, &self.starts[rows])
    }
}
