//! What the passes over a plane share: a padded source and a target, seen as pictures of interleaved rows.

use crate::array::{Region, View, ViewMut};
use crate::cpu::lane::Lane;
use crate::plan::PlanePass;
use std::ops::Range;

/// Offsets and strides are in elements.
pub struct Pictures<'a, W> {
    pub elements: &'a [W],
    /// For each picture, where the first output pixel lies in the source and in the target.
    pub starts: Vec<(usize, usize)>,
    pub source_pitch: usize,
    pub target_pitch: isize,
    pub channels: usize,
    /// The output pixels, as indices of the whole image.
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

/// One row of the output.
pub struct Row {
    pub y: usize,
    /// Where its first pixel lies in the source.
    pub source: usize,
    pub target: Range<usize>,
}

impl<'a, W: Lane> Pictures<'a, W> {
    /// Both views are contiguous from the x axis on, and the source's strides are positive.
    pub fn new(pass: &PlanePass, source: &View<'a>, target: &ViewMut) -> Self {
        let ([y, x], to) = (pass.axes, &target.layout);
        let mut corner: Region = source.layout.region.clone();
        for (axis, padding) in pass.axes.into_iter().zip(pass.padding) {
            (corner[axis].start, corner[axis].len) = (to.region[axis].start + padding, 1);
        }
        let from = source.layout.window(&corner).expect("the source holds the output's own pixels");
        let others = || (0..x).filter(|&axis| axis != y);
        let [rows, columns] = pass.axes.map(|axis| to.region[axis].range());
        Self {
            elements: source.elements(),
            starts: from.offsets(others()).into_iter().zip(to.offsets(others())).collect(),
            source_pitch: from.stride(y) as usize,
            target_pitch: to.stride(y),
            channels: to.region.inner(x),
            rows,
            columns,
        }
    }

    /// Elements in a row of the output.
    pub fn width(&self) -> usize {
        self.columns.len() * self.channels
    }

    pub fn each_row(&self) -> impl Iterator<Item = Row> {
        self.starts.iter().flat_map(move |&(from, to)| {
            self.rows.clone().enumerate().map(move |(index, y)| {
                let to = to.wrapping_add_signed(index as isize * self.target_pitch);
                Row { y, source: from + index * self.source_pitch, target: to..to + self.width() }
            })
        })
    }
}
