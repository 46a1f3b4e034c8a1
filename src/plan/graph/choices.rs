//! Which of several kernels each line of an image takes.

use crate::array::{Dims, Grid, Region};

pub struct Choices {
    /// It broadcasts against the image, and may lack axes at the end.
    pub shape: Dims<usize>,
    /// In row-major order.
    pub numbers: Vec<u32>,
}

impl Choices {
    pub fn varies_along(&self, axis: usize) -> bool {
        self.shape.get(axis).is_some_and(|&len| len > 1)
    }

    /// The choice of the first line of `region`.
    pub fn at(&self, region: &Region) -> usize {
        let lengths = self.shape.iter().zip(region.iter()).filter(|(len, _)| **len > 1);
        self.numbers[lengths.fold(0, |index, (len, span)| index * len + span.start)] as usize
    }

    /// The choices of [`Self::parts`].
    pub fn within(&self, region: &Region) -> Vec<usize> {
        let is_whole = self.shape.iter().zip(region.iter()).all(|(&len, span)| len == 1 || span.len == len);
        if is_whole {
            self.numbers.iter().map(|&number| number as usize).collect()
        } else {
            self.parts(region).map(|(_, number)| number).collect()
        }
    }

    /// `region` cut into the parts that each have one choice, in row-major order.
    pub fn parts(&self, region: &Region) -> impl Iterator<Item = (Region, usize)> {
        let extent = |axis: usize| if self.varies_along(axis) { 1 } else { region[axis].len };
        let extents: Dims<usize> = (0..region.len()).map(extent).collect();
        (0..Grid { region, extents: &extents }.count()).map(move |number| {
            let part = Grid { region, extents: &extents }.tile(number);
            let choice = self.at(&part);
            (part, choice)
        })
    }
}
