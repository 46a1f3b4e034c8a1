//! Where the elements of a region lie in a block of memory.

use super::{Dims, Element, Region};
use std::ops::Range;

/// Stretches at least this long, in elements, hold a whole SIMD vector of any type.
pub const LONG_RUN: usize = 64;

#[derive(Clone, Debug)]
pub struct Layout {
    pub element: Element,
    /// The bytes are in the other order than this machine's.
    pub swapped: bool,
    pub region: Region,
    /// Bytes from the start of the block to the region's first element.
    pub offset: usize,
    /// In bytes.
    pub strides: Dims<isize>,
}

impl Layout {
    pub fn dense(region: Region, element: Element) -> Self {
        let strides = (0..region.len()).map(|axis| (region.inner(axis) * element.size()) as isize).collect();
        Self { element, swapped: false, region, offset: 0, strides }
    }

    /// The layout of a part of the region, if that part lies in one piece.
    pub fn window(&self, region: &Region) -> Option<Self> {
        let mut offset = self.offset as isize;
        for ((span, &outer), stride) in region.iter().zip(self.region.iter()).zip(&self.strides) {
            offset += span.position_in(outer)? as isize * stride;
        }
        let strides = Dims::from_slice(&self.strides);
        Some(Self { region: region.clone(), offset: offset as usize, strides, ..*self })
    }

    /// The first axis from which on the elements are contiguous.
    pub fn contiguous_from(&self) -> usize {
        let mut expected = self.element.size();
        for (axis, (span, &stride)) in self.region.iter().zip(&self.strides).enumerate().rev() {
            if span.len > 1 && stride != expected as isize {
                return axis + 1;
            }
            expected *= span.len;
        }
        0
    }

    /// Whether the region is one contiguous stretch, or made of long ones.
    pub fn has_long_runs(&self) -> bool {
        let from = self.contiguous_from();
        !self.swapped && (from == 0 || self.region.size_of(from..self.region.len()) >= LONG_RUN)
    }

    /// The step along `axis`, in elements.
    pub fn stride(&self, axis: usize) -> isize {
        self.strides[axis] / self.element.size() as isize
    }

    /// The offset, in elements, of every combination of positions on `axes`, in row-major order.
    pub fn offsets(&self, axes: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut offsets = vec![self.offset / self.element.size()];
        for axis in axes.filter(|&axis| self.region[axis].len > 1) {
            let (len, stride) = (self.region[axis].len, self.stride(axis));
            let mut finer = Vec::with_capacity(offsets.len() * len);
            for offset in offsets {
                finer.extend((0..len as isize).map(|position| offset.wrapping_add_signed(position * stride)));
            }
            offsets = finer;
        }
        offsets
    }

    /// The stretches, in elements, that make up the region if it is cut before axis `from`.
    pub fn runs(&self, from: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let len = self.region.size_of(from..self.region.len());
        self.offsets(0..from).into_iter().map(move |start| start..start + len)
    }
}
