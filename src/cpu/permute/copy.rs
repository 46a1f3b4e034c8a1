//! Picks the loop for two layouts.

use super::interleave::interleaver;
use super::swizzle::Swizzle;
use super::transpose::{BAND, transposer};
use crate::array::{self, Dims, View, ViewMut};
use fearless_simd::Simd;

/// As [`array::copy`].
#[inline(never)]
pub fn copy<S: Simd>(simd: S, source: &View, target: &mut ViewMut) {
    let layout = target.layout();
    let is_awkward = |window: &View| !window.layout.has_long_runs() || !layout.has_long_runs();
    let Some(window) = source.window(&layout.region).filter(is_awkward) else {
        return array::copy(source, target);
    };
    // Every loop writes forwards.
    let backwards: Dims<_> = (0..layout.region.len()).filter(|&axis| layout.strides[axis] < 0).collect();
    let window = &window.flipped(&backwards);
    let target = &mut target.flipped(&backwards);
    if !try_swizzling(simd, window, target) && !try_reordering(simd, window, target) {
        array::copy(window, target);
    }
}

/// For a source whose pixels lie close together along the target's lines.
fn try_swizzling<S: Simd>(simd: S, source: &View, target: &mut ViewMut) -> bool {
    let Some(swizzle) = Swizzle::<S>::new(&source.layout, target.layout()) else { return false };
    let line = [&swizzle.axes[..], &[]];
    swizzle.apply(simd, source, &starts(source, line, &[]), target.runs_along(line, &[]));
    true
}

/// For two arrays that are contiguous along different axes.
fn try_reordering<S: Simd>(simd: S, source: &View, target: &mut ViewMut) -> bool {
    if source.layout.swapped || target.layout().swapped {
        return false;
    }
    let reading = source.layout.contiguous_axes();
    let writing = target.layout().contiguous_axes();
    let shared = reading.iter().zip(&writing).take_while(|(a, b)| a == b).count();
    let pixel = &writing[..shared];
    let reading = &reading[shared..];
    let writing = &writing[shared..];
    let region = target.layout().region.clone();
    let size = |axes: &[usize]| axes.iter().map(|&axis| region[axis].len).product::<usize>();
    let unit = size(pixel) * source.layout.element.size();
    let Some(&innermost) = writing.first() else { return false };

    // A picture that was turned is contiguous backwards.
    let is_backwards =
        |&axis: &usize| region[axis].len > 1 && source.layout.strides[axis] == -(unit as isize);
    if let Some(axis) = (0..region.len()).find(is_backwards).filter(|_| reading.is_empty()) {
        return try_reordering(simd, &source.flipped(&[axis]), &mut target.flipped(&[axis]));
    }
    // A few planes that become the channels of a picture.
    if let (Some(&along), &[channel, next, ..]) = (reading.first(), writing)
        && along == next
        && let Some(interleave) = interleaver::<S>(unit, size(&[channel]))
    {
        let starts = starts(source, [pixel, &[along]], &[channel]);
        interleave(simd, source, &starts, target.runs_along([pixel, &[channel, along]], &[]));
        return true;
    }
    let line = |axes: &[usize], taken: &[usize]| {
        let joins = |&count: &usize| size(&axes[..count]) < BAND && !taken.contains(&axes[count]);
        Dims::from_slice(&axes[..(0..axes.len()).take_while(joins).count()])
    };
    let read = line(reading, &[innermost]);
    let written = line(writing, &read);
    let Some(transpose) = transposer::<S>(unit).filter(|_| size(&read).min(size(&written)) >= BAND) else {
        return false;
    };
    let starts = starts(source, [pixel, &read], &written);
    transpose(simd, source, &starts, target.runs_along([pixel, &written], &read));
    true
}

/// Where the source's lines start, in bytes; see [`array::Layout::outer_axes`].
fn starts(source: &View, line: [&[usize]; 2], next: &[usize]) -> Vec<usize> {
    source.layout.offsets_in(1, source.layout.outer_axes(line, next))
}
