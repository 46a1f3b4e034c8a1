//! Borrowed arrays. Threads write interleaved tiles of one array, which slices cannot express, so the raw
//! pointers live here behind bounds-checked accessors.

use super::{Grid, Layout, Region};
use crate::error::Result;
use crate::threads;
use bytemuck::Pod;
use std::marker::PhantomData;
use std::ops::Range;

#[derive(Clone)]
pub struct View<'a> {
    pub bytes: &'a [u8],
    pub layout: Layout,
}

/// Whether SIMD loops can use an array as it lies.
fn is_clean(block: *const u8, layout: &Layout) -> bool {
    let misplaced =
        layout.strides.iter().fold(block.addr() | layout.offset, |bits, &stride| bits | stride as usize);
    misplaced.is_multiple_of(layout.element.size()) && layout.has_long_runs()
}

impl<'a> View<'a> {
    pub fn window(&self, region: &Region) -> Option<Self> {
        Some(Self { bytes: self.bytes, layout: self.layout.window(region)? })
    }

    pub fn is_clean(&self) -> bool {
        is_clean(self.bytes.as_ptr(), &self.layout)
    }

    /// The whole block of a clean view, to be indexed with the layout's offsets.
    pub fn elements<T: Pod>(&self) -> &'a [T] {
        bytemuck::cast_slice(self.bytes)
    }
}

/// The right to write the elements of `layout`, and no others, in a block that may be shared.
pub struct ViewMut<'a> {
    block: *mut [u8],
    pub layout: Layout,
    borrow: PhantomData<&'a mut [u8]>,
}

// SAFETY: only `&mut self` methods write, and `for_each_tile` gives each thread different elements.
unsafe impl Sync for ViewMut<'_> {}
// SAFETY: as for `&mut [u8]`.
unsafe impl Send for ViewMut<'_> {}

impl<'a> ViewMut<'a> {
    pub fn new(bytes: &'a mut [u8], layout: Layout) -> Self {
        Self { block: bytes, layout, borrow: PhantomData }
    }

    /// # Safety
    ///
    /// `block` must be writable for `'a`, and nothing else may touch the layout's elements meanwhile.
    pub unsafe fn from_raw(block: *mut [u8], layout: Layout) -> Self {
        Self { block, layout, borrow: PhantomData }
    }

    fn part(&self, region: &Region) -> ViewMut<'_> {
        let layout = self.layout.window(region).expect("a tile lies in its array in one piece");
        ViewMut { block: self.block, layout, borrow: PhantomData }
    }

    pub fn window(&mut self, region: &Region) -> ViewMut<'_> {
        self.part(region)
    }

    pub fn is_clean(&self) -> bool {
        is_clean(self.block.cast(), &self.layout)
    }

    /// Runs `task` on every tile of at most `extents`; see [`threads::for_each`].
    pub fn for_each_tile(
        &mut self,
        extents: &[usize],
        threads: usize,
        task: impl Fn(ViewMut) -> Result<()> + Sync,
        between: impl FnMut(f64) -> Result<()>,
    ) -> Result<()> {
        let (view, grid) = (&*self, Grid { region: &self.layout.region, extents });
        threads::for_each(grid.count(), threads, |number| task(view.part(&grid.tile(number))), between)
    }

    /// `count` rows of `width` elements, the first at `start` and the others `stride` apart.
    #[inline(always)]
    pub fn rows<T: Pod>(&mut self, start: usize, stride: isize, count: usize, width: usize) -> Rows<'_, T> {
        let last = start.wrapping_add_signed((count as isize - 1) * stride);
        let room = self.block.len() / size_of::<T>();
        assert!(self.block.cast::<T>().is_aligned() && width <= room && start.max(last) <= room - width);
        Rows { first: self.block.cast::<T>().wrapping_add(start), stride, count, width, borrow: PhantomData }
    }

    /// One contiguous stretch, in elements.
    #[inline(always)]
    pub fn run<T: Pod>(&mut self, range: Range<usize>) -> &mut [T] {
        self.rows(range.start, 0, 1, range.len()).into_row(0)
    }
}

/// Equally spaced rows to write.
pub struct Rows<'a, T> {
    first: *mut T,
    stride: isize,
    count: usize,
    width: usize,
    borrow: PhantomData<&'a mut T>,
}

impl<'a, T> Rows<'a, T> {
    #[inline(always)]
    pub fn packed(elements: &'a mut [T], width: usize) -> Self {
        let count = elements.len() / width;
        Self { first: elements.as_mut_ptr(), stride: width as isize, count, width, borrow: PhantomData }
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
    fn into_row(self, index: usize) -> &'a mut [T] {
        assert!(index < self.count);
        // SAFETY: the constructors checked that the first and the last row lie in the borrowed block.
        unsafe { std::slice::from_raw_parts_mut(self.first.offset(index as isize * self.stride), self.width) }
    }

    #[inline(always)]
    pub fn row(&mut self, index: usize) -> &mut [T] {
        Rows { borrow: PhantomData, ..*self }.into_row(index)
    }
}
