//! Fetches single pixels of a padded plane that is never made. A scatter that reaches far reads so little of it.

use super::pads::{Pads, fill_with_pattern};
use crate::array::{Buffer, Region, View};
use crate::cpu::simd::convert::Convert;
use crate::cpu::simd::prefetch::prefetch_run;
use crate::error::Result;
use crate::plan::{PlanePass, Reads};
use fearless_simd::Simd;

pub struct Fetcher<'a, W> {
    source: &'a View<'a>,
    /// Where each picture starts, and the steps to the next row and the next pixel; in elements.
    pub starts: Vec<usize>,
    pitch: isize,
    channels: usize,
    /// Where each row and each column of the tile's padded plane lies in the source.
    positions: [Reads; 2],
    outside: [W; 8],
    bytes: Buffer,
    values: Buffer,
    /// Where each fetched pixel starts, unless it is a constant border.
    firsts: Vec<Option<usize>>,
}

impl<'a, W: Convert> Fetcher<'a, W> {
    /// For up to `room` pixels at a time.
    pub fn new(
        pass: &PlanePass,
        pads: Pads,
        source: &'a View<'a>,
        outputs: &Region,
        room: usize,
    ) -> Result<Self> {
        let [y, x] = pass.axes;
        let layout = &source.layout;
        let channels = outputs.inner(x);
        Ok(Self {
            source,
            starts: layout.offsets((0..x).filter(|&axis| axis != y)),
            pitch: layout.stride(y),
            channels,
            positions: pads.positions(layout, &pads.read_by(outputs)),
            outside: pads.outside(),
            bytes: Buffer::new::<u8>(room * channels * layout.element.size())?,
            values: Buffer::new::<W>(room * channels)?,
            firsts: Vec::with_capacity(room),
        })
    }

    #[inline(always)]
    fn find(&self, picture: usize, [row, column]: [usize; 2]) -> Option<usize> {
        let row = self.positions[0].position(row)?;
        let column = self.positions[1].position(column)?;
        Some(self.starts[picture].wrapping_add_signed(row as isize * self.pitch) + column * self.channels)
    }

    /// The pixels at some `[row, column]`s of the padded tile, one after another, with room to read past them.
    pub fn fetch<S: Simd>(&mut self, simd: S, picture: usize, pixels: &[[usize; 2]]) -> &[W] {
        let channels = self.channels;
        let element = self.source.layout.element;
        let size = channels * element.size();
        // Asking for all of them first lets the waits for memory overlap.
        let mut firsts = std::mem::take(&mut self.firsts);
        firsts.clear();
        firsts.extend(pixels.iter().map(|&pixel| self.find(picture, pixel)));
        firsts.iter().flatten().for_each(|&first| prefetch_run(self.source, first, 1));
        let bytes = &mut self.bytes.elements_mut::<u8>()[..pixels.len() * size];
        for (pixel, first) in bytes.chunks_exact_mut(size).zip(&firsts) {
            if let &Some(first) = first {
                pixel.copy_from_slice(self.source.bytes_of(first..first + channels));
            }
        }
        let values = self.values.elements_mut::<W>();
        W::read(simd, element, bytes, &mut values[..pixels.len() * channels]);
        for (pixel, _) in values.chunks_exact_mut(channels).zip(&firsts).filter(|(_, first)| first.is_none())
        {
            fill_with_pattern(pixel, &self.outside);
        }
        self.firsts = firsts;
        values
    }
}
