//! Reads a map as if it had the image's shape.

use super::channels::spread;
use super::colour::{ROW, Row};
use crate::array::{Element, Layout, Region, View};
use crate::cpu::simd::convert::Convert;
use crate::cpu::simd::lane::Float;
use crate::cpu::simd::prefetch::prefetch_run;
use fearless_simd::prelude::*;
use std::ops::Range;

pub struct MapRuns<'a, W> {
    map: &'a View<'a>,
    starts: Vec<usize>,
    /// How many neighbouring elements of a run each of the map's stands for.
    repeat: usize,
    own: Row<W>,
    spread: Row<W>,
}

/// The first axis from which on `map` is one stretch, with each element repeated to fill `region`.
pub fn stretches_from(map: &Layout, region: &Region) -> usize {
    let end = map.region.iter().rposition(|span| span.len > 1).unwrap_or(0);
    let broadcast = (0..end).rfind(|&axis| map.region[axis].len < region[axis].len);
    broadcast.map_or(0, |axis| axis + 1).max(map.contiguous_from())
}

impl<'a, W: Float + Convert> MapRuns<'a, W> {
    /// The runs of `region`, cut before the axis `from`, which is no less than [`stretches_from`].
    pub fn new(map: &'a View<'a>, region: &Region, from: usize) -> Self {
        let own = &map.layout;
        let strides =
            own.region.iter().zip(&own.strides).map(|(span, &stride)| if span.len > 1 { stride } else { 0 });
        let broadcast = Layout { region: region.clone(), strides: strides.collect(), ..*own };
        Self {
            map,
            starts: broadcast.offsets(0..from),
            repeat: region.size_of(from..region.len()) / own.region.size_of(from..region.len()),
            own: Row([W::default(); ROW]),
            spread: Row([W::default(); ROW]),
        }
    }

    /// A value for each element of a `row` of a run.
    #[inline(always)]
    pub fn read<S: Simd>(&mut self, simd: S, run: usize, row: &Range<usize>) -> &[W] {
        let Self { map, repeat, .. } = *self;
        let first = row.start / repeat;
        let skipped = row.start - first * repeat;
        let own = &mut self.own[..row.end.div_ceil(repeat) - first];
        let start = self.starts[run] + first;
        if let Some(next) = self.starts.get(run + 1) {
            prefetch_run(map, next + first, own.len());
        }
        W::read(simd, map.layout.element, map.bytes_of(start..start + own.len()), own);
        if map.layout.element == Element::U8 {
            own.iter_mut().for_each(|value| *value /= W::of(255.0));
        }
        let count = own.len();
        match repeat {
            1 => return &self.own[..count],
            2 => spread::<W, 2>(&self.own, count, &mut self.spread),
            3 => spread::<W, 3>(&self.own, count, &mut self.spread),
            4 => spread::<W, 4>(&self.own, count, &mut self.spread),
            _ => {
                let (head, rest) = self.spread[..row.len()].split_at_mut(row.len().min(repeat - skipped));
                head.fill(self.own[0]);
                rest.chunks_mut(repeat).zip(&self.own[1..]).for_each(|(places, &value)| places.fill(value));
            }
        }
        &self.spread[..row.len()]
    }
}
