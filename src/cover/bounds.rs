//! The least box that holds a region's shares. Whole cells can double the area of a small face.

use crate::array::{Region, Span, View};
use crate::cpu::level;
use fearless_simd::{Simd, dispatch};
use std::ops::Range;

/// A region with any more of the map is so many cells across that its margins hardly count.
const MOST_BYTES: usize = 1 << 20;

/// `map` is dense, and broadcasts against `region`, in which it is not all 0.
pub fn bounds(map: &View, region: &Region) -> Region {
    let of_map = |(&span, &own): (&Span, &Span)| if own.len == 1 { own } else { span };
    let window = map.layout.window(&region.iter().zip(map.layout.region.iter()).map(of_map).collect());
    let window = window.expect("the region lies in the image");
    let own = &window.region;
    let size = window.element.size();
    // Lines run along the last axis that is cut.
    let cut = own.iter().rposition(|span| span.len < span.axis_len);
    let Some(axis) = cut.filter(|_| own.size() * size <= MOST_BYTES) else { return region.clone() };
    let pixel_bytes = own.inner(axis) * size;

    let starts = window.offsets_in(1, 0..axis);
    let mut columns = vec![0; own[axis].len * pixel_bytes];
    let lines = dispatch!(level::current(), simd => overlay(simd, map.bytes, &starts, &mut columns));

    let mut bounds = region.clone();
    let mut narrow = |axis: usize, used: Range<usize>| {
        if own[axis].len > 1 {
            bounds[axis] = Span { start: own[axis].start + used.start, len: used.len(), ..own[axis] };
        }
    };
    let first = columns.iter().position(|&bits| bits != 0).unwrap_or(0);
    let last = columns.iter().rposition(|&bits| bits != 0).unwrap_or(0);
    narrow(axis, first / pixel_bytes..last / pixel_bytes + 1);
    for outer in 0..axis {
        let step = own.size_of(outer + 1..axis);
        narrow(outer, hull(lines.iter().map(|line| line / step % own[outer].len)));
    }
    bounds
}

/// Adds the bits of each line to `columns`, and returns the numbers of the lines that have any.
#[inline(always)]
fn overlay<S: Simd>(simd: S, bytes: &[u8], starts: &[usize], columns: &mut [u8]) -> Vec<usize> {
    simd.vectorize(
        #[inline(always)]
        || {
            let mut used = Vec::with_capacity(starts.len());
            for (number, &start) in starts.iter().enumerate() {
                let mut bits = 0;
                for (column, byte) in columns.iter_mut().zip(&bytes[start..]) {
                    *column |= byte;
                    bits |= byte;
                }
                if bits != 0 {
                    used.push(number);
                }
            }
            used
        },
    )
}

/// The least range that holds all the `places`.
pub fn hull(places: impl Iterator<Item = usize>) -> Range<usize> {
    let ranges = places.map(|place| place..place + 1);
    ranges.reduce(|all, one| all.start.min(one.start)..all.end.max(one.end)).unwrap_or(0..1)
}
