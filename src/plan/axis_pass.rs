//! A table of taps applied along one axis, with its border.

use super::kernel::Kernel;
use super::{Border, Pattern, Taps};
use crate::array::{Element, Span};
use std::ops::Range;
use std::sync::Arc;

pub struct AxisPass {
    pub axis: usize,
    pub source_len: usize,
    pub taps: Arc<Taps>,
    pub border: Border,
    /// The pixel beyond a constant border, in the working format.
    pub outside: Pattern,
}

/// Where each index of an extent lies in a source array. `None` stands for the constant border.
pub struct Reads {
    pub before: Vec<Option<usize>>,
    pub inside: Range<usize>,
    pub after: Vec<Option<usize>>,
}

impl Reads {
    pub fn positions(&self) -> impl Iterator<Item = Option<usize>> {
        self.before.iter().copied().chain(self.inside.clone().map(Some)).chain(self.after.iter().copied())
    }

    pub fn count(&self) -> usize {
        self.before.len() + self.inside.len() + self.after.len()
    }

    pub fn has_constant(&self) -> bool {
        self.before.iter().chain(&self.after).any(Option::is_none)
    }
}

impl AxisPass {
    /// A pass that changes nothing.
    pub fn copy(axis: usize, len: usize) -> Self {
        let taps = Arc::new(Taps::convolution(Kernel::shift(0), Element::F64));
        Self { axis, source_len: len, taps, border: Border::Nearest, outside: Pattern::default() }
    }

    /// Fewer outputs never read outside this span, so a tile finds its input in its job's. That is why it
    /// goes on through the seam, even where a pass skips pixels there.
    pub fn source_span(&self, outputs: Span) -> Span {
        if outputs.len == outputs.axis_len {
            return Span::whole(self.source_len);
        }
        outputs
            .pieces()
            .map(|piece| self.source_of(&piece))
            .reduce(Span::extended_to)
            .expect("a span is not empty")
    }

    /// The source pixels that `outputs` are, if the pass only moves them and none lies beyond the border.
    pub fn moved(&self, outputs: Span) -> Option<Span> {
        let extent = self.taps.extent(&outputs.range());
        let inside =
            extent.start >= 0 && extent.end <= self.source_len as isize && outputs.pieces().count() == 1;
        (self.taps.is_shift() && inside).then(|| Span::clamped(extent, self.source_len))
    }

    pub fn source_of(&self, outputs: &Range<usize>) -> Span {
        self.border.span(self.taps.extent(outputs), self.source_len)
    }

    /// Resolves the extent of `outputs` against an array that holds `source`.
    pub fn reads(&self, outputs: &Range<usize>, source: Span) -> Reads {
        let extent = self.taps.extent(outputs);
        let [first, end] = [0, self.source_len as isize].map(|edge| edge.clamp(extent.start, extent.end));
        let position =
            |index| self.border.resolve(index, self.source_len).map(|pixel| source.position(pixel));
        let start = if first < end { source.position(first as usize) } else { 0 };
        Reads {
            before: (extent.start..first).map(position).collect(),
            inside: start..start + (end - first) as usize,
            after: (end..extent.end).map(position).collect(),
        }
    }
}
