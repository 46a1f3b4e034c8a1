//! Texture filters: how to read between pixels.

use super::kernel::Kernel;
use std::ops::Range;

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
        let whole = offset.floor();
        let pixel = pixel + whole as isize;
        let t = offset - whole;
        (pixel - 1..).zip(self.weights(t, 1.0 - t)).filter(|&(_, weight)| weight != 0.0).collect()
    }

    /// Of pixels -1 to 2, for a read that lies `t` past pixel 0 and `u` before pixel 1.
    #[inline(always)]
    pub fn weights(self, t: f64, u: f64) -> [f64; 4] {
        let fade = |t: f64| t * t * t * (10.0 + t * (6.0 * t - 15.0));
        let near = |t: f64, u: f64| u * (1.0 + t * (1.0 - 1.5 * t));
        match self {
            Self::Nearest => [0.0, f64::from(t < u), f64::from(t >= u), 0.0],
            Self::Bicubic => [-0.5 * t * u * u, near(t, u), near(u, t), -0.5 * u * t * t],
            Self::Quilez => [0.0, fade(u), fade(t), 0.0],
            _ => [0.0, u, t, 0.0],
        }
    }

    /// The pixels to which [`Self::weights`] can give any weight.
    #[inline(always)]
    pub fn support(self) -> Range<isize> {
        if self == Self::Bicubic { -1..3 } else { 0..2 }
    }
}
