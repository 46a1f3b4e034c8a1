//! An array to write, and its division among threads.

use crate::array::{Grid, Layout, Region};
use crate::error::Result;
use crate::threads;
use std::marker::PhantomData;

/// The right to write the elements of a layout, and no others, in a block that may be shared.
pub struct ViewMut<'a> {
    pub(super) block: *mut u8,
    /// Its elements lie in the block, and apart from one another.
    pub(super) layout: Layout,
    borrow: PhantomData<&'a mut [u8]>,
}

// SAFETY: only `&mut self` methods write, and `for_each_tile` gives each thread different elements.
unsafe impl Sync for ViewMut<'_> {}
// SAFETY: as for `&mut [u8]`.
unsafe impl Send for ViewMut<'_> {}

impl<'a> ViewMut<'a> {
    pub fn new(bytes: &'a mut [u8], layout: Layout) -> Self {
        // SAFETY: the bytes are borrowed for as long.
        unsafe { Self::from_raw(bytes, layout) }.expect("the layout fits its block")
    }

    /// `None` if the layout leaves the block or overlaps itself.
    ///
    /// # Safety
    ///
    /// `block` must be writable for `'a`, and nothing else may touch the layout's elements meanwhile.
    pub unsafe fn from_raw(block: *mut [u8], layout: Layout) -> Option<Self> {
        layout.is_disjoint_within(block.len()).then(|| Self {
            block: block.cast(),
            layout,
            borrow: PhantomData,
        })
    }

    #[inline(always)]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    fn part(&self, region: &Region) -> ViewMut<'_> {
        assert_eq!(region.len(), self.layout.region.len());
        let layout = self.layout.window(region).expect("a tile lies in its array in one piece");
        ViewMut { block: self.block, layout, borrow: PhantomData }
    }

    pub fn window(&mut self, region: &Region) -> ViewMut<'_> {
        self.part(region)
    }

    /// See [`Layout::permuted`].
    pub fn permuted(&mut self, order: &[usize]) -> ViewMut<'_> {
        ViewMut { block: self.block, layout: self.layout.permuted(order), borrow: PhantomData }
    }

    /// See [`Layout::flipped`].
    pub fn flipped(&mut self, axes: &[usize]) -> ViewMut<'_> {
        ViewMut { block: self.block, layout: self.layout.flipped(axes), borrow: PhantomData }
    }

    /// See [`Layout::with_rank`].
    pub fn with_rank(&mut self, rank: usize) -> ViewMut<'_> {
        ViewMut { block: self.block, layout: self.layout.with_rank(rank), borrow: PhantomData }
    }

    /// Runs `task` on every tile of at most `extents`; see [`threads::for_each`].
    pub fn for_each_tile(
        &mut self,
        extents: &[usize],
        threads: usize,
        task: impl Fn(ViewMut) -> Result<()> + Sync,
        between: impl FnMut(f64) -> Result<()>,
    ) -> Result<()> {
        assert_eq!(extents.len(), self.layout.region.len());
        let view = &*self;
        let grid = Grid { region: &view.layout.region, extents };
        threads::for_each(grid.count(), threads, |number| task(view.part(&grid.tile(number))), between)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::array::{Element, Span};

    fn layout(strides: [isize; 2], offset: usize) -> Layout {
        Layout { strides: strides[..].into(), offset, ..Layout::dense(Region::whole(&[4, 6]), Element::U8) }
    }

    #[test]
    fn a_layout_must_lie_in_its_block_and_not_overlap() {
        assert!(layout([6, 1], 0).is_disjoint_within(24));
        assert!(layout([-1, 4], 3).is_disjoint_within(24));
        for (strides, offset) in [([6, 1], 1), ([5, 1], 0), ([0, 1], 0), ([-6, 1], 17)] {
            assert!(!layout(strides, offset).is_disjoint_within(24));
        }
    }

    #[test]
    #[should_panic(expected = "columns.end <= self.run")]
    fn a_tile_cannot_reach_its_neighbour() {
        let mut bytes = [0; 24];
        let mut view = ViewMut::new(&mut bytes, layout([6, 1], 0));
        let left = Region::whole(&[4, 6]).with(1, Span::new(0, 3, 6));
        view.window(&left).lines::<u8>(Some(0), 1).rows(0, 0..4, 0..4);
    }
}
