//! One-dimensional kernels as weights on whole pixels.

use super::taps::WINDOW_TAPS;
use super::weights::is_mean;
use super::{Border, Filter, Form};
use crate::error::afford;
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
            "tap3" => Self::Spaced(Kernel::gaussian(1.5, 1).weights().collect()),
            _ => return None,
        })
    }

    /// Taps that fall between pixels are read through `filter`.
    pub fn kernel(&self, radius: f64, filter: Filter, axis: Axis) -> Kernel {
        match self {
            _ if radius == 0.0 => Kernel::shift(0),
            Self::Gaussian { truncate } => {
                Kernel::derivative(radius, (truncate * radius + 0.5) as usize, 0, axis)
            }
            Self::Box => Kernel::sampled(radius.ceil() as usize, axis, |offset| {
                [(radius - (offset.abs() - 1) as f64).min(1.0); 2]
            }),
            Self::Spaced(weights) => {
                let position = |tap: usize| (tap as f64 - (weights.len() / 2) as f64) * radius;
                let taps = weights.iter().enumerate().filter(|(_, weight)| **weight != 0.0);
                Kernel::mix(taps.map(|(tap, &weight)| (filter.read(0, position(tap)), weight)))
            }
        }
    }

    /// The variance of the kernel before it is folded onto an image.
    pub fn variance(&self, radius: f64, filter: Filter) -> f64 {
        // Past this radius a sampled shape only scales.
        let sampled = if matches!(self, Self::Spaced(_)) { radius } else { radius.min(1000.0) };
        // Beyond ten deviations a Gaussian adds nothing.
        let profile = if let Self::Gaussian { truncate } = self {
            &Self::Gaussian { truncate: truncate.min(10.0) }
        } else {
            self
        };
        profile.kernel(sampled, filter, ENDLESS).variance()
            * if sampled > 0.0 { (radius / sampled).powi(2) } else { 0.0 }
    }
}

/// The border and the length of the axis that a kernel is for.
pub type Axis = (Border, usize);
const ENDLESS: Axis = (Border::Nearest, usize::MAX / 4);

/// About what a tap takes on its way into a table.
pub const BYTES_PER_TAP: usize = 48;

/// Kernels that reach further than this, and than their axis, are folded onto it as they are sampled.
pub const LONGEST_UNFOLDED: usize = 1 << 14;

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

    /// `sample(offset)` is the shape, whose sum is scaled to 1, and the weight, which is scaled alike.
    fn sampled(reach: usize, (border, len): Axis, sample: impl Fn(isize) -> [f64; 2]) -> Self {
        let folds = reach > len.max(LONGEST_UNFOLDED);
        let (kept, reach) = (if folds { len } else { reach } as isize, reach as isize);
        afford(BYTES_PER_TAP * 2 * kept as usize);
        let (mut total, mut block) = (0.0, 0.0);
        let taps = (-reach..=reach).map(|offset| {
            let [shape, weight] = sample(offset);
            // Adding in blocks stays accurate over millions of taps.
            (total, block) = if offset % 1024 == 0 { (total + block, shape) } else { (total, block + shape) };
            (if folds { border.fold(offset, len) } else { offset }, weight)
        });
        let mut kernel = Self::binned(-kept..kept + 1, taps, usize::MAX);
        kernel.0.iter_mut().for_each(|(_, weight)| *weight /= total + block);
        kernel
    }

    pub fn gaussian(sigma: f64, reach: usize) -> Self {
        Self::derivative(sigma, reach, 0, ENDLESS)
    }

    /// A sampled Gaussian that sums to 1, or its derivative of the given order.
    pub fn derivative(sigma: f64, reach: usize, order: usize, axis: Axis) -> Self {
        Self::sampled(reach, axis, |offset| {
            let scaled = if offset == 0 { 0.0 } else { offset as f64 / sigma };
            // Hermite's recurrence, with one factor of 1 / sigma for each order.
            let next = |(lower, this): (f64, f64), n: usize| {
                (this, (scaled * this - n as f64 * lower / sigma) / sigma)
            };
            let bell = (-0.5 * scaled * scaled).exp();
            [bell, bell * (0..order).fold((0.0, 1.0), next).1]
        })
    }

    pub fn normalised(mut self) -> Self {
        let total = self.total();
        self.0.iter_mut().for_each(|(_, weight)| *weight /= total);
        self
    }

    /// A mean without the pairs of outer taps that together weigh under `mass`, and what they did weigh.
    pub fn trimmed(&self, mass: f64) -> (Self, f64) {
        let (mut kept, mut lost) = (&self.0[..], 0.0);
        while let [(_, first), rest @ .., (_, last)] = kept
            && lost + first + last < mass
        {
            (kept, lost) = (rest, lost + first + last);
        }
        (if lost > 0.0 { Self(kept.to_vec()).normalised() } else { self.clone() }, lost)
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
        Self::binned(-reach..reach + 1, taps, self.count())
    }

    /// Collects `count` taps that lie in `extent`, without sorting them where they are many.
    fn binned(extent: Range<isize>, taps: impl Iterator<Item = (isize, f64)>, count: usize) -> Self {
        if count < extent.len() {
            return taps.collect();
        }
        let mut bins = vec![None::<(f64, f64)>; extent.len()];
        for (offset, weight) in taps {
            // Kahan's compensated sum: a bin can take millions of taps.
            let (sum, lost) = bins[(offset - extent.start) as usize].get_or_insert((0.0, 0.0));
            let (before, addend) = (*sum, weight + *lost);
            *sum += addend;
            *lost = addend - (*sum - before);
        }
        Self(extent.zip(bins).filter_map(|(offset, bin)| Some((offset, bin?.0))).collect())
    }
}
