//! Reads a map of shares once, to check it and to mark the cells of the image in which it is not 0.

use crate::array::{Dims, Element, View};
use crate::cpu::{level, prefetch};
use crate::error::{Error, Result};
use crate::threads;
use bytemuck::{Pod, cast_slice};
use fearless_simd::{Simd, dispatch};
use std::ops::{BitOr, Range};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A cell has about this many pixels: a row of [`CELL_WIDTH`], and as many rows as that takes.
const CELL_PIXELS: usize = 512;
const CELL_WIDTH: usize = 32;
/// Last axes with no more elements than this hold a pixel's channels, and are never cut.
const MOST_CHANNELS: usize = 8;
/// Cells are tested together, since most are bare: about so many bytes of them.
const STRETCH_BYTES: usize = 1 << 10;
/// Asking this far ahead reads memory a quarter faster than the processor does by itself.
const BYTES_AHEAD: usize = 8 << 10;
const BYTES_PER_TASK: usize = 128 << 10;
const NANOSECONDS_PER_BYTE: f64 = 0.05;

pub struct Cells {
    /// Of one cell, in elements of the image.
    pub extents: Dims<usize>,
    /// The position of each marked cell.
    pub marked: Vec<Dims<usize>>,
}

impl Cells {
    /// `map` is dense, and broadcasts against `shape`.
    pub fn of(map: &View, shape: &[usize]) -> Result<Self> {
        assert!(map.layout.contiguous_from() == 0 && map.layout.is_clean());
        let lengths: Dims<usize> = map.layout.region.iter().map(|span| span.len).collect();
        let extents = cell_extents(&lengths, shape);
        let counts: Dims<usize> =
            shape.iter().zip(&extents).map(|(len, &extent)| len.div_ceil(extent)).collect();
        let survey = Survey { lengths: &lengths, extents: &extents, counts: &counts };
        let marks = match map.layout.element {
            Element::F32 => survey.marks::<f32, u32>(map, |share| (0.0..=1.0).contains(&share)),
            Element::F64 => survey.marks::<f64, u64>(map, |share| (0.0..=1.0).contains(&share)),
            _ => survey.marks::<u8, u8>(map, |_| true),
        }?;
        let position = |mut number: usize| {
            let mut position = counts.clone();
            for place in position.iter_mut().rev() {
                (*place, number) = (number % *place, number / *place);
            }
            position
        };
        let marked = (0..marks.len()).filter(|&number| marks[number].load(Relaxed)).map(position).collect();
        Ok(Self { extents, marked })
    }
}

fn cell_extents(map: &[usize], shape: &[usize]) -> Dims<usize> {
    let is_channels = |axis: usize| shape[axis..].iter().product::<usize>() <= MOST_CHANNELS;
    let may_cut = |axis: usize| map[axis] > 1 && !is_channels(axis);
    let mut extents = Dims::from_slice(shape);
    let mut pixels = 1;
    for axis in (0..shape.len()).rev().filter(|&axis| !is_channels(axis)) {
        if may_cut(axis) {
            let is_row = pixels == 1 && (0..axis).any(may_cut);
            extents[axis] = if is_row { CELL_WIDTH } else { CELL_PIXELS.div_ceil(pixels) }.min(shape[axis]);
        }
        pixels *= extents[axis];
    }
    extents
}

struct Survey<'a> {
    /// The map's.
    lengths: &'a [usize],
    extents: &'a [usize],
    /// Of cells.
    counts: &'a [usize],
}

impl Survey<'_> {
    /// For each cell in row-major order. `Bits` is as large as `T`.
    fn marks<T, Bits>(&self, map: &View, is_valid: impl Fn(T) -> bool + Sync) -> Result<Vec<AtomicBool>>
    where
        T: Pod + Sync,
        Bits: Pod + Default + PartialEq + BitOr<Output = Bits>,
    {
        let shares: &[T] = map.elements();
        // A row runs along the last axis that has several cells. Long ones are read in parts.
        let axis = self.counts.iter().rposition(|&count| count > 1).unwrap_or(0);
        let inner: usize = self.lengths[axis + 1..].iter().product();
        let row_len = self.lengths[axis] * inner;
        let cell_len = self.extents[axis].min(self.lengths[axis]) * inner;
        let cells_per_part = (BYTES_PER_TASK / size_of::<T>()).div_ceil(cell_len);
        let parts_per_row = self.counts[axis].div_ceil(cells_per_part);
        let parts = shares.len() / row_len * parts_per_row;
        let parts_per_task = (BYTES_PER_TASK / (row_len * size_of::<T>())).max(1);

        let marks: Vec<AtomicBool> = (0..self.counts.iter().product()).map(|_| false.into()).collect();
        let level = level::current();
        let read = |parts: Range<usize>| {
            for part in parts {
                let row = part / parts_per_row;
                let first_cell = part % parts_per_row * cells_per_part;
                let rest = &shares[row * row_len..][first_cell * cell_len..row_len];
                let own = &rest[..rest.len().min(cells_per_part * cell_len)];
                let marks = &marks[self.first_cell(row, axis) + first_cell..];
                let are_valid =
                    dispatch!(level, simd => mark::<_, T, Bits>(simd, own, cell_len, marks, &is_valid));
                if !are_valid {
                    return Err(Error::Shares);
                }
            }
            Ok(())
        };
        let task = |number: usize| read(number * parts_per_task..parts.min((number + 1) * parts_per_task));
        let threads = threads::worth(size_of_val(shares) as f64 * NANOSECONDS_PER_BYTE);
        threads::for_each(parts.div_ceil(parts_per_task), threads, task, |_| Ok(()))?;
        Ok(marks)
    }

    /// The number of the cell in which a row along `axis` starts.
    fn first_cell(&self, mut row: usize, axis: usize) -> usize {
        let mut number = 0;
        let mut stride = self.counts[axis];
        for outer in (0..axis).rev() {
            number += row % self.lengths[outer] / self.extents[outer] * stride;
            row /= self.lengths[outer];
            stride *= self.counts[outer];
        }
        number
    }
}

/// Marks the cells of `shares` that are not all 0. Returns whether all are valid.
#[inline(always)]
fn mark<S: Simd, T: Pod, Bits>(
    simd: S,
    shares: &[T],
    cell_len: usize,
    marks: &[AtomicBool],
    is_valid: impl Fn(T) -> bool,
) -> bool
where
    Bits: Pod + Default + PartialEq + BitOr<Output = Bits>,
{
    let cells = (STRETCH_BYTES / size_of::<T>()).div_ceil(cell_len);
    simd.vectorize(
        #[inline(always)]
        || {
            for (stretch, marks) in shares.chunks(cells * cell_len).zip(marks.chunks(cells)) {
                prefetch(
                    stretch.as_ptr().cast::<u8>().wrapping_add(BYTES_AHEAD),
                    size_of_val(stretch).min(BYTES_AHEAD),
                );
                if is_zero::<Bits>(cast_slice(stretch)) {
                    continue;
                }
                if !stretch.iter().fold(true, |all, &share| all & is_valid(share)) {
                    return false;
                }
                for (cell, mark) in stretch.chunks(cell_len).zip(marks) {
                    // Threads that only read a mark do not fight over its cache line.
                    if !mark.load(Relaxed) && !is_zero::<Bits>(cast_slice(cell)) {
                        mark.store(true, Relaxed);
                    }
                }
            }
            true
        },
    )
}

#[inline(always)]
fn is_zero<Bits: Copy + Default + PartialEq + BitOr<Output = Bits>>(values: &[Bits]) -> bool {
    values.iter().fold(Bits::default(), |all, &bits| all | bits) == Bits::default()
}
