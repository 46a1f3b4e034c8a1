//! Convolves padded lines, each of which is its own source row for every tap, shifted by a pixel.

use crate::array::Lines;
use crate::cpu::simd::convert::convert_back;
use crate::cpu::simd::lane::{Lane, Sample};
use crate::cpu::simd::stream::Stream;
use crate::cpu::sums::{SourceRows, sum_pairs_along, sum_taps};
use crate::plan::Taps;
use fearless_simd::Simd;
use smallvec::SmallVec;
use std::ops::Range;

/// Lines that lie `pitch` apart, with `run` elements to a pixel.
pub struct Padded<'a, W> {
    pub lines: &'a mut [W],
    pub pitch: usize,
    pub run: usize,
    /// They hold the halves of their values, as the pairs of a symmetric kernel need.
    pub are_halved: bool,
}

/// The same `part` of the target's lines, from `first_line` on.
pub struct Results<'a, 'b, O> {
    pub target: &'a mut Lines<'b, O>,
    pub first_line: usize,
    pub part: Range<usize>,
    /// If they are streamed, room for one on its way.
    pub stream: Option<(&'a Stream, &'a mut [O])>,
}

/// Runs `$sum` for each `$line`, with the slice that it is to fill as `$sums`.
macro_rules! for_each_line {
    ($simd:ident, $padded:ident, $results:ident, |$line:ident, $sums:ident| $sum:expr) => {
        let Results { target, first_line, part, mut stream } = $results;
        $simd.vectorize(
            #[inline(always)]
            move || {
                for (number, $line) in (first_line..).zip($padded.lines.chunks_exact($padded.pitch)) {
                    let results = &mut target.line(number)[part.clone()];
                    let $sums = match &mut stream {
                        Some((_, room)) => &mut room[..results.len()],
                        None => &mut *results,
                    };
                    $sum;
                    if let Some((stream, room)) = &stream {
                        stream.copy($simd, &room[..results.len()], results);
                    }
                }
            },
        );
    };
}

/// The padded lines are spoilt.
#[inline(never)]
pub fn sum_padded<S: Simd, W: Lane, O: Sample<W>>(
    simd: S,
    taps: &Taps,
    padded: Padded<W>,
    results: Results<O>,
) {
    let first = taps.offsets.first().copied().unwrap_or(0);
    let starts: SmallVec<[usize; 36]> =
        taps.offsets.iter().map(|offset| (offset - first) as usize * padded.run).collect();
    let source = SourceRows::warm(&[], 0, &starts);
    if let Some(pairs) = taps.weights.pairs.as_deref().map(W::weights) {
        if !padded.are_halved {
            simd.vectorize(
                #[inline(always)]
                || padded.lines.iter_mut().for_each(|value| *value = value.half()),
            );
        }
        for_each_line!(simd, padded, results, |line, sums| {
            sum_pairs_along::<S, W, O>(simd, pairs, padded.run, source.moved(line, 0), sums)
        });
        return;
    }
    let weights = &W::weights(&taps.weights)[..starts.len()];
    let is_shift = taps.is_shift();
    for_each_line!(simd, padded, results, |line, sums| if is_shift {
        convert_back(line, sums)
    } else {
        sum_taps::<S, W, W, O>(simd, weights, |tap| tap, source.moved(line, 0), sums)
    });
}
