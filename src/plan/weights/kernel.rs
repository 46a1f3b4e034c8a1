//! One-dimensional kernels as weights on whole pixels.

use super::rounded::{is_mean, total};
use crate::error::afford;
use crate::plan::image::Line;
use rustfft::FftPlanner;
use rustfft::num_complex::Complex;
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

/// About what a tap takes on its way into a table: in a bin, in a kernel and rounded.
pub const BYTES_PER_TAP: usize = 64;

/// Offsets, ascending, with their weights. A pixel that is not listed is never read, so a NaN there has no
/// effect; a listed weight may still round to zero.
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel(SmallVec<[(isize, f64); 6]>);

/// Taps on the same pixel are added.
impl FromIterator<(isize, f64)> for Kernel {
    fn from_iter<I: IntoIterator<Item = (isize, f64)>>(taps: I) -> Self {
        let mut taps: SmallVec<_> = taps.into_iter().collect();
        if taps.is_sorted_by(|a: &(isize, f64), b| a.0 < b.0) {
            return Self(taps);
        }
        taps.sort_by_key(|&(offset, _)| offset);
        taps.dedup_by(|later, kept| {
            let same = later.0 == kept.0;
            kept.1 += if same { later.1 } else { 0.0 };
            same
        });
        Self(taps)
    }
}

impl Kernel {
    pub fn shift(offset: isize) -> Self {
        Self(smallvec![(offset, 1.0)])
    }

    pub fn mix(parts: impl IntoIterator<Item = (Self, f64)>) -> Self {
        parts.into_iter().flat_map(|(part, share)| part.scaled(share).0).collect()
    }

    /// A sampled Gaussian that sums to 1.
    pub fn gaussian(sigma: f64, reach: usize) -> Self {
        afford(BYTES_PER_TAP * 2 * reach);
        let mut taps: SmallVec<_> = smallvec![(0, 1.0); 2 * reach + 1];
        for distance in 1..=reach {
            let weight = (-0.5 * (distance as f64 / sigma).powi(2)).exp();
            taps[reach - distance] = (-(distance as isize), weight);
            taps[reach + distance] = (distance as isize, weight);
        }
        Self(taps).normalised()
    }

    pub fn scaled(mut self, factor: f64) -> Self {
        self.0.iter_mut().for_each(|(_, weight)| *weight *= factor);
        self
    }

    /// Each weight reads at `-offset - margin`.
    pub fn flipped(mut self, margin: usize) -> Self {
        self.0.reverse();
        self.0.iter_mut().for_each(|(offset, _)| *offset = -*offset - margin as isize);
        self
    }

    pub fn normalised(mut self) -> Self {
        let total = self.total();
        self.0.iter_mut().for_each(|(_, weight)| *weight /= total);
        self
    }

    /// A mean without the pairs of outer taps that together weigh under `mass`, and what they did weigh.
    pub fn trimmed(self, mass: f64) -> (Self, f64) {
        let mut kept = &self.0[..];
        let mut lost = 0.0;
        while let [(_, first), rest @ .., (_, last)] = kept
            && lost + first + last < mass
        {
            lost += first + last;
            kept = rest;
        }
        if kept.len() == self.count() { (self, 0.0) } else { (Self(kept.into()).normalised(), lost) }
    }

    pub fn total(&self) -> f64 {
        total(self.weights())
    }

    pub fn taps(&self) -> impl ExactSizeIterator<Item = (isize, f64)> + Clone {
        self.0.iter().copied()
    }

    pub fn offsets(&self) -> impl Iterator<Item = isize> {
        self.taps().map(|(offset, _)| offset)
    }

    pub fn weights(&self) -> impl Iterator<Item = f64> + Clone {
        self.taps().map(|(_, weight)| weight)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn extent(&self) -> Range<isize> {
        self.0.first().zip(self.0.last()).map_or(0..1, |(first, last)| first.0..last.0 + 1)
    }

    /// The furthest offset.
    pub fn reach(&self) -> usize {
        self.extent().start.unsigned_abs().max((self.extent().end - 1).unsigned_abs())
    }

    pub fn is_identity(&self) -> bool {
        self.0[..] == [(0, 1.0)]
    }

    pub fn is_mean(&self) -> bool {
        is_mean(self.weights())
    }

    /// Whether its taps are neighbours.
    pub fn is_dense(&self) -> bool {
        self.extent().len() == self.count()
    }

    pub fn is_symmetric(&self) -> bool {
        let alike =
            |(a, b): (&(isize, f64), &(isize, f64))| a.0 == -b.0 && (a.1 - b.1).abs() <= 1e-14 * a.1.abs();
        self.0.iter().zip(self.0.iter().rev()).all(alike)
    }

    /// The mean of the given power of the distance from `centre`.
    pub fn moment(&self, centre: f64, power: i32) -> f64 {
        let terms = self.taps().map(|(offset, weight)| weight * (offset as f64 - centre).powi(power));
        terms.sum::<f64>() / self.total()
    }

    pub fn variance(&self) -> f64 {
        self.moment(0.0, 2) - self.moment(0.0, 1).powi(2)
    }

    /// This kernel followed by `other`, on an endless axis.
    pub fn then(&self, other: &Self) -> Self {
        let extent = self.extent().start + other.extent().start..self.extent().end + other.extent().end - 1;
        let products = self.taps().flat_map(|(a, v)| other.taps().map(move |(b, w)| (a + b, v * w)));
        Self::binned(extent, products, self.count() * other.count())
    }

    /// This kernel `count` times over, through a Fourier transform. Faint weights lose their digits.
    pub fn rough_power(&self, count: usize) -> Self {
        let extent = self.extent();
        let taps = (extent.len() - 1) * count + 1;
        let mut spectrum = vec![Complex::default(); taps.next_power_of_two()];
        for (offset, weight) in self.taps() {
            spectrum[(offset - extent.start) as usize].re = weight;
        }
        let mut planner = FftPlanner::new();
        planner.plan_fft_forward(spectrum.len()).process(&mut spectrum);
        spectrum.iter_mut().for_each(|value| *value = value.powu(count as u32));
        planner.plan_fft_inverse(spectrum.len()).process(&mut spectrum);
        let weights = spectrum[..taps].iter().map(|value| value.re.max(0.0));
        (extent.start * count as isize..).zip(weights).collect::<Self>().normalised()
    }

    /// Whether [`Self::folded`] would leave it as it is.
    pub fn fits(&self, line: Line) -> bool {
        let ends = [self.extent().start, self.extent().end - 1];
        ends.into_iter().all(|end| line.border.fold(end, line.len) == end)
    }

    /// The same filter on `line`, reaching no further than that is long.
    pub fn folded(&self, line: Line) -> Self {
        Self::folding(self.taps(), self.count(), line)
    }

    /// The kernel of `count` taps, each folded onto `line`.
    pub fn folding(taps: impl Iterator<Item = (isize, f64)>, count: usize, line: Line) -> Self {
        let folded = taps.map(|(offset, weight)| (line.border.fold(offset, line.len), weight));
        Self::binned(-(line.len as isize)..line.len as isize + 1, folded, count)
    }

    /// Collects `count` taps that lie in `extent`, without sorting them where they are many.
    fn binned(extent: Range<isize>, taps: impl Iterator<Item = (isize, f64)>, count: usize) -> Self {
        afford(BYTES_PER_TAP * count.min(extent.len()));
        if count < extent.len() {
            return taps.collect();
        }
        let mut bins = vec![None::<(f64, f64)>; extent.len()];
        for (offset, weight) in taps {
            // Kahan's compensated sum: a bin can take millions of taps.
            let (sum, lost) = bins[(offset - extent.start) as usize].get_or_insert((0.0, 0.0));
            let before = *sum;
            let addend = weight + *lost;
            *sum += addend;
            *lost = addend - (*sum - before);
        }
        Self(extent.zip(bins).filter_map(|(offset, bin)| Some((offset, bin?.0))).collect())
    }
}
