//! Rows to write, in an array or in a plain slice.

use std::marker::PhantomData;
use std::ops::Range;

/// Equally spaced rows to write.
pub struct Rows<'a, T> {
    pub(super) first: *mut T,
    pub(super) stride: isize,
    pub(super) count: usize,
    pub(super) width: usize,
    pub(super) borrow: PhantomData<&'a mut T>,
}

impl<'a, T> Rows<'a, T> {
    #[inline(always)]
    pub fn packed(elements: &'a mut [T], width: usize) -> Self {
        let count = elements.len() / width;
        Self { first: elements.as_mut_ptr(), stride: width as isize, count, width, borrow: PhantomData }
    }

    /// Some `columns` of rows that lie `pitch` apart.
    #[inline(always)]
    pub fn within(elements: &'a mut [T], pitch: usize, columns: Range<usize>) -> Self {
        assert!(columns.start <= columns.end && columns.end <= pitch);
        let rows = Self::packed(elements, pitch);
        Self { first: rows.first.wrapping_add(columns.start), width: columns.len(), ..rows }
    }

    #[inline(always)]
    pub fn columns(&mut self, left: usize, width: usize) -> Rows<'_, T> {
        assert!(width <= self.width && left <= self.width - width);
        Rows { first: self.first.wrapping_add(left), width, ..*self }
    }

    /// Every `step`th of some `rows`.
    pub fn stepped(&mut self, rows: Range<usize>, step: usize) -> Rows<'_, T> {
        assert!(rows.end <= self.count);
        let first = self.first.wrapping_offset(rows.start as isize * self.stride);
        Rows { first, stride: self.stride * step as isize, count: rows.len().div_ceil(step), ..*self }
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub(super) fn into_row(self, index: usize) -> &'a mut [T] {
        assert!(index < self.count);
        // SAFETY: each constructor makes rows only of elements that it has borrowed.
        unsafe { std::slice::from_raw_parts_mut(self.first.offset(index as isize * self.stride), self.width) }
    }

    /// `N` rows from `first` on.
    #[inline(always)]
    pub fn several<const N: usize>(&mut self, first: usize) -> [&mut [T]; N] {
        // Different rows share no element.
        std::array::from_fn(|index| Rows { borrow: PhantomData, ..*self }.into_row(first + index))
    }

    #[inline(always)]
    pub fn row(&mut self, index: usize) -> &mut [T] {
        Rows { borrow: PhantomData, ..*self }.into_row(index)
    }
}
