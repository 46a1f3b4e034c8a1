//! One-dimensional kernels as weights on whole pixels.

use super::taps::WINDOW_TAPS;
use super::weights::is_mean;
use super::{Border, Filter, Form};
use std::ops::Range;

/// The shape of a blur, before it is given a radius.
#[derive(Clone, Debug)]
pub enum Profile {
    Gaussian {
        truncate: f64,
    },
    Box,
    /// An odd number of weights, a radius apart.
    Spaced(Vec<f64>),
}

impl Profile {
    pub fn named(name: &str, truncate: f64) -> Option<Self> {
        Some(match name {
            "gaussian" => Self::Gaussian { truncate },
            "box" => Self::Box,
            "tap7" => Self::Spaced(vec![0.05, 0.1, 0.15, 0.4, 0.15, 0.1, 0.05]),
            "tap5" => Self::Spaced(vec![0.0545, 0.2442, 0.4026, 0.2442, 0.0545]),
            "tap3" => Self::Spaced(Kernel::gaussian(1.5, 1, 0).weights().collect()),
            _ => return None,
        })
    }

    /// Taps that fall between pixels are read through `filter`.
    pub fn kernel(&self, radius: f64, filter: Filter) -> Kernel {
        match self {
            _ if radius == 0.0 => Kernel::shift(0),
            Self::Gaussian { truncate } => Kernel::gaussian(radius, (truncate * radius + 0.5) as usize, 0),
            Self::Box => {
                let reach = radius.ceil() as isize;
                let cover = |offset: isize| (radius - (offset.abs() - 1) as f64).min(1.0);
                Kernel((-reach..=reach).map(|offset| (offset, cover(offset))).collect()).normalised()
            }
            Self::Spaced(weights) => {
                let position = |tap: usize| (tap as f64 - (weights.len() / 2) as f64) * radius;
                let taps = weights.iter().enumerate().filter(|(_, weight)| **weight != 0.0);
                Kernel::mix(taps.map(|(tap, &weight)| (filter.read(0, position(tap)), weight)))
            }
        }
    }
}

/// Offsets, ascending, with their weights. A pixel that is not listed is never read, so a NaN there has no
/// effect; a listed weight may still round to zero.
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel(Vec<(isize, f64)>);

/// Taps on the same pixel are added.
impl FromIterator<(isize, f64)> for Kernel {
    fn from_iter<I: IntoIterator<Item = (isize, f64)>>(taps: I) -> Self {
        let mut taps: Vec<_> = taps.into_iter().collect();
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
        Self(vec![(offset, 1.0)])
    }

    pub fn mix(parts: impl IntoIterator<Item = (Self, f64)>) -> Self {
        let scaled = |(part, share): (Self, f64)| {
            part.0.into_iter().map(move |(offset, weight)| (offset, weight * share))
        };
        parts.into_iter().flat_map(scaled).collect()
    }

    /// A sampled Gaussian that sums to 1, or its derivative of the given order.
    pub fn gaussian(sigma: f64, reach: usize, order: usize) -> Self {
        let (reach, scaled) = (reach as isize, |offset: isize| offset as f64 / sigma);
        let bell = |offset: isize| if offset == 0 { 1.0 } else { (-0.5 * scaled(offset).powi(2)).exp() };
        let mut kernel = Self((-reach..=reach).map(|offset| (offset, bell(offset))).collect()).normalised();
        for (offset, weight) in kernel.0.iter_mut().filter(|_| order > 0) {
            // Hermite's recurrence, with one factor of 1 / sigma for each order.
            let next = |(lower, this): (f64, f64), n: usize| {
                (this, (scaled(*offset) * this - n as f64 * lower / sigma) / sigma)
            };
            *weight *= (0..order).fold((0.0, 1.0), next).1;
        }
        kernel
    }

    pub fn normalised(mut self) -> Self {
        let total = self.total();
        self.0.iter_mut().for_each(|(_, weight)| *weight /= total);
        self
    }

    /// The sum of the weights, added in blocks to stay accurate over millions of taps.
    pub fn total(&self) -> f64 {
        self.0.chunks(1024).map(|block| block.iter().map(|(_, weight)| weight).sum::<f64>()).sum()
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

    pub fn is_identity(&self) -> bool {
        self.0 == [(0, 1.0)]
    }

    pub fn is_mean(&self) -> bool {
        is_mean(self.weights())
    }

    pub fn is_symmetric(&self) -> bool {
        let alike =
            |(a, b): (&(isize, f64), &(isize, f64))| a.0 == -b.0 && (a.1 - b.1).abs() <= 1e-14 * a.1.abs();
        self.0.iter().zip(self.0.iter().rev()).all(alike)
    }

    pub fn form(&self) -> Form {
        match &self.0[..] {
            _ if self.extent().len() != self.count() => Form::Sparse,
            [(_, first), middle @ .., (_, last)]
                if self.count() >= WINDOW_TAPS
                    && first == last
                    && middle.iter().all(|(_, weight)| *weight == middle[0].1 && weight >= first)
                    && self.is_mean() =>
            {
                Form::Window { ends: first / middle[0].1 }
            }
            _ => Form::Dense,
        }
    }

    /// The mean and the mean square of the distance from `centre`.
    pub fn moments(&self, centre: f64) -> [f64; 2] {
        let moment = |power| {
            self.taps().map(|(offset, weight)| weight * (offset as f64 - centre).powi(power)).sum::<f64>()
        };
        [1, 2].map(|power| moment(power) / self.total())
    }

    pub fn variance(&self) -> f64 {
        let [mean, square] = self.moments(0.0);
        square - mean * mean
    }

    /// This kernel followed by `other`, on an endless axis.
    pub fn then(&self, other: &Self) -> Self {
        let (own, others) = (self.extent(), other.extent());
        let products = self.taps().flat_map(|(a, v)| other.taps().map(move |(b, w)| (a + b, v * w)));
        Self::binned(
            own.start + others.start..own.end + others.end - 1,
            products,
            self.count() * other.count(),
        )
    }

    /// The same filter on an axis of `len` pixels, reaching no further than that axis is long.
    pub fn folded(&self, border: Border, len: usize) -> Self {
        let (extent, reach) = (self.extent(), len as isize);
        if border.fold(extent.start, len) == extent.start
            && border.fold(extent.end - 1, len) == extent.end - 1
        {
            return self.clone();
        }
        let taps = self.taps().map(|(offset, weight)| (border.fold(offset, len), weight));
        let folded = Self::binned(-reach..reach + 1, taps, self.count());
        // Millions of taps in one bin leave its sum a little off.
        if (self.total() - 1.0).abs() < 1e-13 { folded.normalised() } else { folded }
    }

    /// Collects `count` taps that lie in `extent`, without sorting them where they are many.
    fn binned(extent: Range<isize>, taps: impl Iterator<Item = (isize, f64)>, count: usize) -> Self {
        if count < extent.len() {
            return taps.collect();
        }
        let mut bins = vec![None; extent.len()];
        taps.for_each(|(offset, weight)| {
            *bins[(offset - extent.start) as usize].get_or_insert(0.0) += weight
        });
        Self(extent.zip(bins).filter_map(|(offset, weight)| Some((offset, weight?))).collect())
    }
}
