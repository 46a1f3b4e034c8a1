//! Copies pixels that lie close together but not as the target has them: mirrored, with their channels or their
//! bytes in another order, or with gaps between them.

use crate::array::{Dims, Layout, Lines, View};
use crate::cpu::simd::prefetch::prefetch;
use fearless_simd::prelude::*;
use std::marker::PhantomData;

/// Those of the widest vector.
const MOST_BYTES: usize = 64;

/// Each step fills some whole pixels of a target line from a *window* of two vectors of the source.
pub struct Swizzle<S> {
    /// Those of a pixel, innermost first, and then the one that lines run along.
    pub axes: Dims<usize>,
    /// The bytes that a step writes, and where each lies in the window.
    len: usize,
    picks: [u8; MOST_BYTES],
    /// From the start of a source line to its first window, and from one window to the next.
    lead: isize,
    advance: isize,
    simd: PhantomData<S>,
}

impl<S: Simd> Swizzle<S> {
    const VECTOR: usize = size_of::<S::u8s>();

    /// `None` if a step would move only one pixel.
    pub fn new(source: &Layout, target: &Layout) -> Option<Self> {
        let size = source.element.size();
        let mut places = [0; MOST_BYTES];
        for (byte, place) in places[..size].iter_mut().enumerate() {
            *place = if source.swapped == target.swapped { byte } else { size - 1 - byte } as isize;
        }
        let mut len = size;
        let mut span = size;
        let mut axes = Dims::new();
        for axis in target.contiguous_axes() {
            let stride = source.strides[axis];
            let in_window = (2 * Self::VECTOR - span)
                .checked_div(stride.unsigned_abs())
                .map_or(usize::MAX, |more| more + 1);
            let count = target.region[axis].len.min(Self::VECTOR / len).min(in_window);
            for byte in len..len * count {
                places[byte] = places[byte - len] + stride;
            }
            axes.push(axis);
            len *= count;
            span += (count - 1) * stride.unsigned_abs();
            if count < target.region[axis].len {
                let line_len = len / count * target.region[axis].len;
                let lead = places[..len].iter().copied().min()?;
                let picks = places.map(|place| (place - lead) as u8);
                let this =
                    Self { axes, len, picks, lead, advance: count as isize * stride, simd: PhantomData };
                return (count > 1 && line_len >= Self::VECTOR).then_some(this);
            }
        }
        None
    }

    /// The source's lines start at the given bytes.
    #[inline(never)]
    pub fn apply(&self, simd: S, source: &View, starts: &[usize], mut target: Lines<u8>) {
        let Self { len, lead, advance, .. } = *self;
        let bytes = source.bytes;
        simd.vectorize(
            #[inline(always)]
            move || {
                let vector = Self::VECTOR;
                let picks = S::u8s::from_slice(simd, &self.picks[..vector]);
                for (line, &start) in starts.iter().enumerate() {
                    let to_next_line = starts.get(line + 1).map_or(0, |next| next.wrapping_sub(start));
                    let mut first = start.wrapping_add_signed(lead);
                    let mut results = target.line(line);
                    while !results.is_empty() {
                        let count = len.min(results.len());
                        prefetch(bytes.as_ptr().wrapping_add(first.wrapping_add(to_next_line)), 2 * vector);
                        if let Some(window) = bytes.get(first..first.wrapping_add(2 * vector)) {
                            let low = S::u8s::from_slice(simd, &window[..vector]);
                            let picked =
                                low.concat_swizzle_dyn(S::u8s::from_slice(simd, &window[vector..]), picks);
                            match results.get_mut(..vector) {
                                // The next step overwrites what lies beyond its pixels.
                                Some(room) => picked.store_slice(room),
                                None => results[..count].copy_from_slice(&picked.as_slice()[..count]),
                            }
                        } else {
                            // The window leaves the array.
                            for (result, &pick) in results[..count].iter_mut().zip(&self.picks) {
                                *result = bytes[first.wrapping_add(pick.into())];
                            }
                        }
                        results = &mut results[count..];
                        first = first.wrapping_add_signed(advance);
                    }
                }
            },
        );
    }
}
