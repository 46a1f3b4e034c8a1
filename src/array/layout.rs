//! Where the elements of a region lie in a block of memory.

use super::element::Element;
use super::region::{Dims, Region, Span};
use crate::error::afford;
use std::cmp::Reverse;

/// Stretches at least this long, in elements, hold a whole SIMD vector of any type.
pub const LONG_RUN: usize = 64;

#[derive(Debug, PartialEq)]
pub struct Layout {
    pub element: Element,
    /// The bytes are in the other order than this machine's.
    pub swapped: bool,
    /// Some elements do not start at a multiple of their size.
    pub unaligned: bool,
    pub region: Region,
    /// Bytes from the start of the block to the region's first element.
    pub offset: usize,
    /// In bytes.
    pub strides: Dims<isize>,
}

// A derived clone would copy the strides one by one.
impl Clone for Layout {
    fn clone(&self) -> Self {
        Self { region: self.region.clone(), strides: Dims::from_slice(&self.strides), ..*self }
    }
}

impl Layout {
    pub fn dense(region: Region, element: Element) -> Self {
        let strides = (0..region.len()).map(|axis| (region.inner(axis) * element.size()) as isize).collect();
        Self { element, swapped: false, unaligned: false, region, offset: 0, strides }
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

    /// The same elements, with axes of length 1 added at the end.
    pub fn with_rank(&self, rank: usize) -> Self {
        let mut layout = self.clone();
        for _ in self.region.len()..rank {
            layout.region = layout.region.iter().copied().chain([Span::whole(1)]).collect();
            layout.strides.push(0);
        }
        layout
    }

    /// Its axes from the outermost in memory to the innermost.
    pub fn memory_order(&self) -> Dims<usize> {
        let mut order: Dims<_> = (0..self.region.len()).collect();
        order.sort_by_key(|&axis| (self.region[axis].len > 1, Reverse(self.strides[axis].unsigned_abs())));
        order
    }

    /// The same elements, with axis `order[i]` as axis `i`.
    pub fn permuted(&self, order: &[usize]) -> Self {
        assert!(order.len() == self.region.len() && (0..order.len()).all(|axis| order.contains(&axis)));
        let region = order.iter().map(|&axis| self.region[axis]).collect();
        Self { region, strides: order.iter().map(|&axis| self.strides[axis]).collect(), ..*self }
    }

    /// The same elements, with each of `axes` running the other way.
    pub fn flipped(&self, axes: &[usize]) -> Self {
        let mut layout = self.clone();
        for &axis in axes {
            let to_last = layout.strides[axis] * (self.region[axis].len as isize - 1);
            layout.offset = layout.offset.wrapping_add_signed(to_last);
            layout.strides[axis] *= -1;
        }
        layout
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

    /// The axes along which it is one stretch of memory, innermost first.
    pub fn contiguous_axes(&self) -> Dims<usize> {
        let mut stride = self.element.size();
        let next = || {
            let continues =
                |&axis: &usize| self.region[axis].len > 1 && self.strides[axis] == stride as isize;
            let axis = (0..self.region.len()).find(continues)?;
            stride *= self.region[axis].len;
            Some(axis)
        };
        std::iter::from_fn(next).collect()
    }

    /// The axes that number lines along the axes in `line`, outermost first. `next` lists the innermost of them,
    /// innermost first.
    pub fn outer_axes(&self, line: [&[usize]; 2], next: &[usize]) -> impl Iterator<Item = usize> {
        let is_listed = move |axis: &usize| line.iter().chain([&next]).any(|axes| axes.contains(axis));
        (0..self.region.len()).filter(move |axis| !is_listed(axis)).chain(next.iter().rev().copied())
    }

    /// Whether the region is one contiguous stretch, or made of long ones.
    pub fn has_long_runs(&self) -> bool {
        let from = self.contiguous_from();
        !self.swapped && (from == 0 || self.region.size_of(from..self.region.len()) >= LONG_RUN)
    }

    /// Whether SIMD loops can use the array as it lies.
    pub fn is_clean(&self) -> bool {
        !self.unaligned && self.has_long_runs()
    }

    /// Whether each element lies in a block of `len` bytes, and shares none of them with another. It also
    /// says no to a few odd interleavings that would do.
    pub fn is_disjoint_within(&self, len: usize) -> bool {
        let steps = self.region.iter().zip(&self.strides).filter(|(span, _)| span.len > 1);
        let mut steps: Dims<_> = steps.map(|(span, &stride)| (stride, span.len - 1)).collect();
        steps.sort_unstable_by_key(|(stride, _)| stride.unsigned_abs());
        let mut first = self.offset;
        let mut covered = self.element.size();
        for (stride, count) in steps {
            let reach = stride.unsigned_abs().saturating_mul(count);
            if stride.unsigned_abs() < covered || (stride < 0 && reach > first) {
                return false;
            }
            first -= if stride < 0 { reach } else { 0 };
            covered = covered.saturating_add(reach);
        }
        self.strides.len() == self.region.len() && first.saturating_add(covered) <= len
    }

    /// The step along `axis`, in elements.
    pub fn stride(&self, axis: usize) -> isize {
        self.strides[axis] >> self.element.size().trailing_zeros()
    }

    /// The offset, in elements, of every combination of positions on `axes`, in row-major order.
    pub fn offsets(&self, axes: impl Iterator<Item = usize>) -> Vec<usize> {
        self.offsets_in(self.element.size(), axes)
    }

    /// As [`Self::offsets`], in steps of `unit` bytes, which is a power of two.
    pub fn offsets_in(&self, unit: usize, axes: impl Iterator<Item = usize>) -> Vec<usize> {
        let axes: Dims<_> = axes.filter(|&axis| self.region[axis].len > 1).collect();
        let count = axes.iter().map(|&axis| self.region[axis].len).product();
        afford(count * size_of::<usize>());
        let mut offsets = Vec::with_capacity(count);
        offsets.push(self.offset >> unit.trailing_zeros());
        for &axis in axes.iter().rev() {
            let stride = self.strides[axis] >> unit.trailing_zeros();
            let inner = offsets.len();
            for earlier in 0..inner * (self.region[axis].len - 1) {
                offsets.push(offsets[earlier].wrapping_add_signed(stride));
            }
        }
        offsets
    }
}
