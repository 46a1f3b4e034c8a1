//! The rows of weights that change the length of an axis.

use super::filter::Filter;
use super::kernel::{BYTES_PER_TAP, Kernel};
use crate::error::afford;

/// What each output reads around its centre.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sampler {
    Read(Filter),
    /// The mean of so many linear reads, spread evenly over the output.
    Reads(usize),
    /// The mean of two linear reads, this many source pixels to either side.
    EitherSide(f64),
    /// The mean under a triangle that reaches to the centres of the neighbouring outputs.
    Triangle,
    /// A triangle is exactly a sum of triangles that are so many times narrower. This makes the narrow ones,
    /// from the first that the first wide one needs.
    NarrowTriangles(usize),
    /// Adds up the result of [`Self::NarrowTriangles`].
    JoinedTriangles(usize),
}

/// Lines up the centres of an axis with those of a longer or shorter one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Resampling {
    /// The two lengths, in lowest terms.
    from: usize,
    to: usize,
    pub sampler: Sampler,
}

pub fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl Resampling {
    pub fn new(from: usize, to: usize, sampler: Sampler) -> Self {
        let common = gcd(from, to);
        Self { from: from / common, to: to / common, sampler }
    }

    pub fn with(self, sampler: Sampler) -> Self {
        Self { sampler, ..self }
    }

    /// Source pixels to each output.
    pub fn ratio(self) -> f64 {
        self.from as f64 / self.to as f64
    }

    pub fn is_identity(self) -> bool {
        self.from == self.to
            && matches!(self.sampler, Sampler::Read(_) | Sampler::Triangle | Sampler::Reads(1))
    }

    /// After how many outputs the rows repeat, and how many source pixels further on.
    pub fn period(self) -> (usize, usize) {
        match self.sampler {
            Sampler::NarrowTriangles(parts) => {
                let common = gcd(self.from, parts);
                (self.to * parts / common, self.from / common)
            }
            Sampler::JoinedTriangles(parts) => (self.to, self.to * parts),
            _ => (self.to, self.from),
        }
    }

    /// No output reads further from its centre, in source pixels.
    pub fn reach(self) -> f64 {
        match self.sampler {
            Sampler::Read(_) => 2.0,
            Sampler::Reads(_) => self.ratio() / 2.0 + 1.0,
            Sampler::EitherSide(offset) => offset + 1.0,
            _ => self.ratio(),
        }
    }

    pub fn row(self, output: usize) -> Kernel {
        match self.sampler {
            Sampler::Read(filter) => self.read(filter, output, 0.0),
            Sampler::Reads(count) => {
                let finer = Self { to: self.to * count, ..self };
                let read = |read| finer.read(Filter::Bilinear, output * count + read, 0.0);
                Kernel::mix((0..count).map(|number| (read(number), 1.0 / count as f64)))
            }
            Sampler::EitherSide(offset) => Kernel::mix(
                [-offset, offset].map(|offset| (self.read(Filter::Bilinear, output, offset), 0.5)),
            ),
            Sampler::Triangle => self.triangle(output, 1).kernel(),
            Sampler::NarrowTriangles(parts) => self.triangle(output, parts).kernel(),
            Sampler::JoinedTriangles(parts) => {
                let share = |step: usize| {
                    let narrow = output * parts + step;
                    let height = parts - step.abs_diff(parts - 1);
                    (narrow as isize, height as f64 * self.triangle(narrow, parts).area())
                };
                (0..2 * parts - 1).map(share).collect::<Kernel>().normalised()
            }
        }
    }

    /// How far it spreads a point about its mean, in source pixels squared, over an even sample of its rows.
    pub fn variance(self) -> f64 {
        const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;
        const MOST_SAMPLES: usize = 128;
        // Sampling no longer shows in the variance of a triangle this wide.
        const WIDE: f64 = 1000.0;
        if self.sampler == Sampler::Triangle && self.ratio() > WIDE {
            return self.ratio().powi(2) / 6.0;
        }
        let samples = self.to.min(MOST_SAMPLES);
        let mut mean = 0.0;
        let mut square = 0.0;
        for sample in 0..samples {
            let scattered = ((sample as f64 * GOLDEN_RATIO).fract() * self.to as f64) as usize;
            let output = if samples == self.to { sample } else { scattered };
            let centre = (output as f64 + 0.5) * self.ratio() - 0.5;
            let row = self.row(output);
            mean += row.moment(centre, 1) / samples as f64;
            square += row.moment(centre, 2) / samples as f64;
        }
        square - mean * mean
    }

    /// One read, `offset` source pixels from the centre of `output`.
    fn read(self, filter: Filter, output: usize, offset: f64) -> Kernel {
        let Triangle { pixel, past, unit, .. } = self.triangle(output, 1);
        filter.read(pixel, past as f64 / unit as f64 + offset)
    }

    /// Number `index` of the triangles that are `parts` times narrower than an output's. Positions are whole
    /// numbers of a fine step, so that long axes lose no digits.
    #[inline(always)]
    pub(super) fn triangle(self, index: usize, parts: usize) -> Triangle {
        let unit = 2 * self.to * parts;
        let first_output = (self.from as i128 - self.to as i128) * parts as i128;
        let centre = first_output + 2 * (index as i128 + 1 - parts as i128) * self.from as i128;
        let pixel = match i64::try_from(centre) {
            Ok(narrow) => narrow.div_euclid(unit as i64) as isize,
            Err(_) => centre.div_euclid(unit as i128) as isize,
        };
        let past = (centre - pixel as i128 * unit as i128) as isize;
        Triangle { pixel, past, unit: unit as isize, reach: 2 * self.from as isize }
    }
}

/// Its centre lies `past` steps beyond `pixel`, and it falls to zero within `reach` steps.
pub(super) struct Triangle {
    pub pixel: isize,
    pub past: isize,
    /// Steps to a pixel.
    pub unit: isize,
    pub reach: isize,
}

impl Triangle {
    /// The first and the last pixel under it, counted from `pixel`.
    fn ends(&self) -> [isize; 2] {
        [(self.past - self.reach).div_euclid(self.unit) + 1, (self.past + self.reach - 1) / self.unit]
    }

    fn height(&self, index: isize) -> f64 {
        (self.reach - (index * self.unit - self.past).abs()) as f64
    }

    /// The sum of its heights, which rise evenly to pixel 0 and fall evenly from pixel 1.
    fn area(&self) -> f64 {
        let [first, last] = self.ends();
        let slope = |from: isize, to: isize| (self.height(from) + self.height(to)) * (to + 1 - from) as f64;
        (slope(first, 0) + slope(1, last)) / 2.0
    }

    fn kernel(&self) -> Kernel {
        let [first, last] = self.ends();
        afford(BYTES_PER_TAP * (last - first) as usize);
        let area = self.area();
        (first..last + 1).map(|index| (self.pixel + index, self.height(index) / area)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn narrow_triangles_join_into_the_wide_one() {
        for (from, to, parts) in [(100, 1, 10), (1003, 7, 11), (90, 4, 3)] {
            let wide = Resampling::new(from, to, Sampler::Triangle);
            let narrow = wide.with(Sampler::NarrowTriangles(parts));
            for output in 0..to {
                let shares = wide.with(Sampler::JoinedTriangles(parts)).row(output);
                let joined = Kernel::mix(shares.taps().map(|(at, share)| (narrow.row(at as usize), share)));
                let exact = wide.row(output);
                assert!(joined.offsets().eq(exact.offsets()));
                assert!(joined.weights().zip(exact.weights()).all(|(a, b)| (a / b - 1.0).abs() < 1e-14));
            }
        }
    }
}
