//! An array to read.

use crate::array::{Layout, Region};
use bytemuck::Pod;
use std::ops::Range;

#[derive(Clone)]
pub struct View<'a> {
    pub bytes: &'a [u8],
    pub layout: Layout,
}

impl<'a> View<'a> {
    pub fn window(&self, region: &Region) -> Option<Self> {
        Some(Self { bytes: self.bytes, layout: self.layout.window(region)? })
    }

    /// See [`Layout::flipped`].
    pub fn flipped(&self, axes: &[usize]) -> Self {
        Self { bytes: self.bytes, layout: self.layout.flipped(axes) }
    }

    /// This view, if it has that shape but for axes of length 1 at the end.
    pub fn with_shape(&self, shape: &[usize]) -> Option<Self> {
        let layout = self.layout.with_rank(shape.len());
        layout.region.iter().map(|span| &span.len).eq(shape).then_some(Self { bytes: self.bytes, layout })
    }

    /// The whole block of a clean view, to be indexed with the layout's offsets.
    pub fn elements<T: Pod>(&self) -> &'a [T] {
        bytemuck::cast_slice(self.bytes)
    }

    /// The bytes of some elements of the block.
    #[inline(always)]
    pub fn bytes_of(&self, elements: Range<usize>) -> &'a [u8] {
        let size = self.layout.element.size();
        &self.bytes[elements.start * size..elements.end * size]
    }
}
