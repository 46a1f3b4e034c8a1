//! Boxes of indices.

use smallvec::SmallVec;
use std::ops::{Deref, DerefMut, Range};

/// One value per axis.
pub type Dims<T> = SmallVec<[T; 4]>;

/// Consecutive indices of an axis. A span may run off the end and go on from 0, as `wrap` borders need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub len: usize,
    pub axis_len: usize,
}

impl Span {
    pub fn whole(axis_len: usize) -> Self {
        Self { start: 0, len: axis_len, axis_len }
    }

    pub fn new(start: isize, len: usize, axis_len: usize) -> Self {
        if len >= axis_len {
            return Self::whole(axis_len);
        }
        let inside = (0..axis_len as isize).contains(&start);
        Self {
            start: if inside { start } else { start.rem_euclid(axis_len as isize) } as usize,
            len,
            axis_len,
        }
    }

    /// The indices of `range` that the axis has, or the one nearest to it.
    pub fn clamped(range: Range<isize>, axis_len: usize) -> Self {
        let [first, last] = [range.start, range.end - 1].map(|index| index.clamp(0, axis_len as isize - 1));
        Self::new(first, (last - first + 1) as usize, axis_len)
    }

    pub fn of(range: &Range<usize>, axis_len: usize) -> Self {
        Self::new(range.start as isize, range.len(), axis_len)
    }

    /// Where `index` lies in an array that holds this span.
    pub fn position(self, index: usize) -> usize {
        if index >= self.start { index - self.start } else { index + self.axis_len - self.start }
    }

    /// Where this span starts in an array that holds `outer`, if it lies there in one piece.
    pub fn position_in(self, outer: Self) -> Option<usize> {
        Some(outer.position(self.start)).filter(|position| position + self.len <= outer.len)
    }

    /// The indices of a span that does not wrap.
    pub fn range(self) -> Range<usize> {
        self.start..self.start + self.len
    }

    /// The one or two plain ranges that make up the span.
    pub fn pieces(self) -> impl Iterator<Item = Range<usize>> {
        let end = self.start + self.len;
        let pieces = [self.start..end.min(self.axis_len), 0..end.saturating_sub(self.axis_len)];
        pieces.into_iter().filter(|piece| !piece.is_empty())
    }

    /// This span, carried on forwards until it holds `other`.
    pub fn extended_to(self, other: Self) -> Self {
        Self::new(self.start as isize, self.len.max(self.position(other.start) + other.len), self.axis_len)
    }

    /// The shortest span that holds both.
    pub fn union(self, other: Self) -> Self {
        std::cmp::min_by_key(self.extended_to(other), other.extended_to(self), |span| span.len)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Region(Dims<Span>);

impl Clone for Region {
    fn clone(&self) -> Self {
        Self(Dims::from_slice(&self.0))
    }
}

impl Region {
    pub fn whole(shape: &[usize]) -> Self {
        shape.iter().map(|&len| Span::whole(len)).collect()
    }

    pub fn with(&self, axis: usize, span: Span) -> Self {
        let mut region = self.clone();
        region[axis] = span;
        region
    }

    pub fn union(&self, other: &Self) -> Self {
        self.iter().zip(other.iter()).map(|(a, &b)| a.union(b)).collect()
    }

    pub fn size(&self) -> usize {
        self.size_of(0..self.len())
    }

    /// The product of the lengths of `axes`.
    pub fn size_of(&self, axes: Range<usize>) -> usize {
        self[axes].iter().map(|span| span.len).product()
    }

    /// How many contiguous stretches the region is, in a dense array of the whole.
    pub fn stretches(&self) -> usize {
        self.size_of(0..self.iter().rposition(|span| span.len < span.axis_len).unwrap_or(0))
    }

    /// The number of elements to each index of `axis`, counting later axes only.
    pub fn inner(&self, axis: usize) -> usize {
        self.size_of(axis + 1..self.len())
    }
}

impl Deref for Region {
    type Target = [Span];

    fn deref(&self) -> &[Span] {
        &self.0
    }
}

impl DerefMut for Region {
    fn deref_mut(&mut self) -> &mut [Span] {
        &mut self.0
    }
}

impl FromIterator<Span> for Region {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        Self(spans.into_iter().collect())
    }
}

/// A region cut into disjoint tiles of at most `extents`, numbered in memory order.
pub struct Grid<'a> {
    pub region: &'a Region,
    pub extents: &'a [usize],
}

impl Grid<'_> {
    fn counts(&self) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator {
        self.region.iter().zip(self.extents).map(|(span, &extent)| span.len.div_ceil(extent))
    }

    pub fn count(&self) -> usize {
        self.counts().product()
    }

    pub fn tile(&self, mut number: usize) -> Region {
        let mut tile = self.region.clone();
        for ((span, extent), count) in tile.iter_mut().zip(self.extents).zip(self.counts()).rev() {
            let skipped = number % count * extent;
            *span =
                Span::new((span.start + skipped) as isize, (span.len - skipped).min(*extent), span.axis_len);
            number /= count;
        }
        tile
    }

    pub fn tiles(&self) -> impl Iterator<Item = Region> {
        (0..self.count()).map(|number| self.tile(number))
    }

    /// A full-sized tile in the middle of the region, to estimate costs from.
    pub fn typical(&self) -> Region {
        let middle = |(span, &extent): (&Span, &usize)| {
            let len = extent.min(span.len);
            Span::new((span.start + (span.len - len) / 2) as isize, len, span.axis_len)
        };
        self.region.iter().zip(self.extents).map(middle).collect()
    }

    /// Extents for tiles of at most `elements` that are each one stretch of a dense array.
    pub fn slabs(region: &Region, elements: usize) -> Dims<usize> {
        (0..region.len()).map(|axis| (elements / region.inner(axis)).clamp(1, region[axis].len)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn union_takes_the_short_way_round() {
        let union = Span::new(8, 3, 10).union(Span::new(0, 3, 10));
        assert_eq!(union.pieces().collect::<Vec<_>>(), [8..10, 0..3]);
    }

    #[test]
    fn tiles_cover_a_wrapping_region_once() {
        let region: Region = [Span::new(-3, 7, 10), Span::whole(5)].into_iter().collect();
        let mut visits = [[0; 5]; 10];
        for tile in (Grid { region: &region, extents: &[2, 4] }).tiles() {
            for row in tile[0].pieces().flatten() {
                tile[1].pieces().flatten().for_each(|column| visits[row][column] += 1);
            }
        }
        assert_eq!(visits, [1, 1, 1, 1, 0, 0, 0, 1, 1, 1].map(|count| [count; 5]));
    }
}
