//! Texture filters: how to read between pixels.

use super::kernel::{BYTES_PER_TAP, Kernel};
use crate::error::afford;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Antialias,
    Nearest,
    Bilinear,
    Bicubic,
    Quilez,
    Trilinear,
    Anisotropic,
}

impl Filter {
    /// The weights of one read, `offset` pixels past `pixel`.
    pub fn read(self, pixel: isize, offset: f64) -> Kernel {
        // Mirroring keeps a small negative offset from losing its digits to `1 - t`.
        if offset < 0.0 && self != Self::Nearest {
            return self.read(0, -offset).taps().map(|(tap, weight)| (pixel - tap, weight)).collect();
        }
        let (pixel, t) = (pixel + offset.floor() as isize, offset - offset.floor());
        let u = 1.0 - t;
        let fade = |t: f64| t.powi(3) * (10.0 + t * (6.0 * t - 15.0));
        let near = |t: f64, u: f64| u * (1.0 + t * (1.0 - 1.5 * t));
        let weights = match self {
            Self::Nearest => [0.0, f64::from(t < 0.5), f64::from(t >= 0.5), 0.0],
            Self::Bicubic => [-0.5 * t * u * u, near(t, u), near(u, t), -0.5 * u * t * t],
            Self::Quilez => [0.0, fade(u), fade(t), 0.0],
            _ => [0.0, u, t, 0.0],
        };
        (pixel - 1..).zip(weights).filter(|&(_, weight)| weight != 0.0).collect()
    }
}

/// Lines up the centres of an axis of `from` pixels with those of one of `to` pixels.
#[derive(Clone, Copy)]
pub struct Scale {
    /// The sizes in lowest terms: the pattern repeats every `to` outputs, `from` inputs further on.
    pub from: usize,
    pub to: usize,
}

impl Scale {
    pub fn new(from: usize, to: usize) -> Self {
        let (mut divisor, mut rest) = (from, to);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        Self { from: from / divisor, to: to / divisor }
    }

    pub fn ratio(self) -> f64 {
        self.from as f64 / self.to as f64
    }

    /// The centre of `output` as a source pixel and a whole number of steps of `1 / (2 * to)` pixels.
    fn centre_units(self, output: usize) -> (isize, isize) {
        let (units, pixel) =
            ((2 * output as i128 + 1) * self.from as i128 - self.to as i128, 2 * self.to as i128);
        (units.div_euclid(pixel) as isize, units.rem_euclid(pixel) as isize)
    }

    /// The centre of `output` as a source pixel and a fraction.
    pub fn centre(self, output: usize) -> (isize, f64) {
        let (pixel, units) = self.centre_units(output);
        (pixel, units as f64 / (2 * self.to) as f64)
    }

    /// One read, `offset` source pixels from the centre of `output`.
    pub fn read(self, filter: Filter, output: usize, offset: f64) -> Kernel {
        let (pixel, fraction) = self.centre(output);
        filter.read(pixel, fraction + offset)
    }

    /// A triangle around `output` that reaches to the centres of its neighbours.
    pub fn triangle(self, output: usize) -> Kernel {
        afford(BYTES_PER_TAP.saturating_mul(2 * self.ratio() as usize));
        let ((first, centre), pixel, reach) =
            (self.centre_units(output), 2 * self.to as isize, 2 * self.from as isize);
        let covered = (centre - reach).div_euclid(pixel) + 1..=(centre + reach - 1).div_euclid(pixel);
        covered
            .map(|index| (first + index, (reach - (index * pixel - centre).abs()) as f64))
            .collect::<Kernel>()
            .normalised()
    }
}
