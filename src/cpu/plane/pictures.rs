//! What the passes over a plane share: a padded source, seen as pictures of interleaved rows. The target has
//! a line for each picture, and a run for each row.

use crate::array::{Region, View};
use crate::cpu::simd::lane::Lane;
use crate::plan::PlanePass;
use std::ops::Range;

/// Offsets and strides are in elements.
pub struct Pictures<'a, W> {
    pub elements: &'a [W],
    /// For each picture, where the first output pixel lies in the source.
    pub starts: Vec<usize>,
    pub source_pitch: usize,
    pub channels: usize,
    /// The output pixels, as indices of the whole image.
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

/// One row of the output.
pub struct Row {
    pub picture: usize,
    /// Counted within the tile.
    pub index: usize,
    /// Where its first pixel lies in the source.
    pub source: usize,
}

impl<'a, W: Lane> Pictures<'a, W> {
    /// The source is contiguous from the x axis on. Only a stencil takes a negative pitch, which wraps.
    pub fn new(pass: &PlanePass, source: &View<'a>, outputs: &Region) -> Self {
        let [y, x] = pass.axes;
        let mut corner = source.layout.region.clone();
        for (axis, padding) in pass.axes.into_iter().zip(pass.padding) {
            corner[axis].start = outputs[axis].start + padding;
            corner[axis].len = 1;
        }
        let first = source.layout.window(&corner).expect("the source holds the output's own pixels");
        Self {
            elements: source.elements(),
            starts: first.offsets((0..x).filter(|&axis| axis != y)),
            source_pitch: first.stride(y) as usize,
            channels: outputs.inner(x),
            rows: outputs[y].range(),
            columns: outputs[x].range(),
        }
    }

    /// Elements in a row of the output.
    pub fn width(&self) -> usize {
        self.columns.len() * self.channels
    }

    pub fn each_row(&self) -> impl Iterator<Item = Row> {
        self.starts.iter().enumerate().flat_map(move |(picture, start)| {
            (0..self.rows.len()).map(move |index| Row {
                picture,
                index,
                source: start.wrapping_add(index.wrapping_mul(self.source_pitch)),
            })
        })
    }
}
