//! The rows that a sum reads.

use crate::cpu::simd::lane::stretch;
use crate::cpu::simd::prefetch::{Upcoming, prefetch};
use std::marker::PhantomData;
use std::ops::Range;

/// Row `i` starts at `base + starts[i]`, in wrapping arithmetic since strides may be negative.
#[derive(Clone, Copy)]
pub struct SourceRows<'a, I> {
    pub elements: &'a [I],
    pub base: usize,
    starts: &'a [usize],
    /// The lowest of `starts`, and how far above it the highest is.
    lowest: usize,
    spread: usize,
    /// The step from row to row if they may be outside the cache, else 0.
    cold_stride: isize,
    /// How many further rows the next output reads.
    pub rows_ahead: usize,
}

impl<'a, I: Copy> SourceRows<'a, I> {
    /// Rows that are in the cache.
    #[inline(always)]
    pub fn warm(elements: &'a [I], base: usize, starts: &'a [usize]) -> Self {
        let signed = || starts.iter().map(|&start| start as isize);
        let lowest = signed().min().unwrap_or(0);
        let spread = signed().max().unwrap_or(0).abs_diff(lowest);
        Self { elements, base, starts, lowest: lowest as usize, spread, cold_stride: 0, rows_ahead: 0 }
    }

    pub fn cold(self, stride: isize, rows_ahead: usize) -> Self {
        Self { cold_stride: stride, rows_ahead, ..self }
    }

    #[inline(always)]
    pub fn is_cold(self) -> bool {
        self.cold_stride != 0
    }

    /// The same rows of another line, or of other memory.
    #[inline(always)]
    pub fn moved<'b>(self, elements: &'b [I], base: usize) -> SourceRows<'b, I>
    where
        'a: 'b,
    {
        SourceRows { elements, base, ..self }
    }

    /// Without the first few rows.
    pub fn skipping(self, rows: usize) -> Self {
        Self { starts: &self.starts[rows..], ..self }
    }

    /// Only `count` rows, from `first` on.
    #[inline(always)]
    pub fn rows(self, first: usize, count: usize) -> Self {
        Self { starts: &self.starts[first..][..count], ..self }
    }

    #[inline(always)]
    pub fn starts(self) -> &'a [usize] {
        self.starts
    }

    /// Asks for part of the `rows` rows that follow the one at `start`.
    #[inline(always)]
    pub fn prefetch_after(self, start: usize, rows: usize, x: usize, len: usize) {
        let first = self.elements.as_ptr().wrapping_add(self.base.wrapping_add(x).wrapping_add(start));
        if self.is_cold() {
            for row in 1..rows as isize + 1 {
                prefetch(first.wrapping_offset(row * self.cold_stride), len);
            }
        }
    }

    /// What follows `row` in memory, or the last row if there are fewer.
    #[inline(always)]
    pub fn after(self, row: usize) -> Upcoming {
        let start = self.base.wrapping_add(self.starts[row.min(self.starts.len() - 1)]);
        let first = self.elements.as_ptr().wrapping_add(start).wrapping_offset(self.cold_stride);
        Upcoming::new(first, self.cold_stride)
    }

    #[inline(always)]
    pub fn at(self, start: usize, x: usize, len: usize) -> &'a [I] {
        stretch(self.elements, self.base.wrapping_add(x).wrapping_add(start), len)
    }

    /// `len` elements of every row. Checking them all at once spares the sums a check for each product, which
    /// would cost a narrow blur a third of its speed.
    #[inline(always)]
    pub fn column(self, x: usize, len: usize) -> Column<'a, I> {
        let all = self.at(self.lowest, x, self.spread.saturating_add(len));
        Column {
            origin: all.as_ptr().wrapping_sub(self.lowest),
            starts: self.starts,
            len,
            borrow: PhantomData,
        }
    }
}

/// See [`SourceRows::column`].
#[derive(Clone, Copy)]
pub struct Column<'a, I> {
    origin: *const I,
    starts: &'a [usize],
    len: usize,
    borrow: PhantomData<&'a I>,
}

impl<'a, I> Column<'a, I> {
    #[inline(always)]
    pub fn rows(self, rows: Range<usize>) -> Self {
        Self { starts: &self.starts[rows], ..self }
    }

    #[inline(always)]
    pub fn last_rows(self, count: usize) -> Self {
        Self { starts: &self.starts[self.starts.len() - count..][..count], ..self }
    }

    #[inline(always)]
    pub fn row_or_last(self, index: usize) -> &'a [I] {
        let last = self.starts.len() - 1;
        self.row(index.min(last))
    }

    #[inline(always)]
    pub fn row(self, index: usize) -> &'a [I] {
        // SAFETY: the rows at the lowest and at the highest start were found to lie in the borrowed elements.
        unsafe { std::slice::from_raw_parts(self.origin.wrapping_add(self.starts[index]), self.len) }
    }
}
