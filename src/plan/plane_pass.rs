//! Passes that read in two axes at once. Their input is padded, so they never meet a border.

use super::{Disc, Real, Weights};
use crate::array::{Region, Span};

/// Pairs are `[y, x]`.
pub struct PlanePass {
    pub axes: [usize; 2],
    /// How many pixels the input has on each side beyond the output.
    pub padding: [usize; 2],
    pub kind: PlaneKind,
}

pub enum PlaneKind {
    /// The same weighted sum of shifted pixels everywhere.
    Stencil {
        shifts: Vec<[isize; 2]>,
        weights: Weights,
    },
    Disc(Disc),
    Gather(Gather),
}

/// The mean of linear reads at the midpoints of equal steps toward `centre`, each moved by a random scatter.
pub struct Gather {
    pub centre: [f64; 2],
    /// The share of the way to the centre. There is a read for each pixel of it.
    pub pull: f64,
    pub fewest_reads: u32,
    /// The half-side of the square that reads scatter over.
    pub scatter: f64,
    pub seed: u32,
}

impl Gather {
    /// How many reads a pixel makes. The root only gives a guess, which products then settle: those round
    /// alike on every device, so the engines agree on the count.
    #[inline(always)]
    pub fn reads(&self, y: f32, x: f32) -> u32 {
        let (dy, dx) = (self.centre[0] as f32 - y, self.centre[1] as f32 - x);
        let pull = self.pull as f32;
        let length_squared = dx.mul_add(dx, dy * dy) * (pull * pull);
        let guess = (length_squared.sqrt() + 0.5).floor().clip(0.0, 4e6);
        (guess.to_whole() as u32 + u32::from(guess * guess < length_squared)).max(self.fewest_reads)
    }

    /// The `[y, x]` scatter of one read, each within -1..1, from the pcg3d hash of Jarzynski and Olano.
    #[inline(always)]
    pub fn jitter(&self, y: u32, x: u32, read: u32) -> [f32; 2] {
        let mix = |[a, b, c]: [u32; 3]| {
            let a = a.wrapping_add(b.wrapping_mul(c));
            let b = b.wrapping_add(c.wrapping_mul(a));
            [a, b, c.wrapping_add(a.wrapping_mul(b))]
        };
        let spread = |word: u32| word.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let [a, b, c] = mix([spread(x), spread(y), spread(self.seed.rotate_left(16).wrapping_add(read))]);
        let [a, b, _] = mix([a ^ (a >> 16), b ^ (b >> 16), c ^ (c >> 16)]);
        let signed = |word: u32| (word >> 8) as i32 as f32 / (1 << 23) as f32 - 1.0;
        [signed(b), signed(a)]
    }

    /// How far before and after `pixel` its reads can touch, along `y` (0) or `x` (1).
    pub fn reach(&self, which: usize, pixel: usize) -> [isize; 2] {
        let line = self.pull * (self.centre[which] - pixel as f64);
        [-line, line].map(|way| (way.max(0.0) + self.scatter).ceil() as isize + 1)
    }
}

impl PlanePass {
    /// Turns a region of the output into what it reads of the padded input, whose shape is given.
    pub(super) fn widen(&self, region: &mut Region, shape: &[usize]) {
        for (which, axis) in self.axes.into_iter().enumerate() {
            let (first, last, padding) =
                (region[axis].start, region[axis].start + region[axis].len - 1, self.padding[which] as isize);
            let [before, after] = match &self.kind {
                PlaneKind::Gather(gather) => [gather.reach(which, first)[0], gather.reach(which, last)[1]],
                _ => [padding; 2],
            };
            region[axis] = Span::clamped(
                first as isize + padding - before..last as isize + padding + after + 1,
                shape[axis],
            );
        }
    }

    /// About how many pixels each output reads.
    pub fn work(&self, shape: &[usize]) -> f64 {
        match &self.kind {
            PlaneKind::Stencil { shifts, .. } => shifts.len() as f64,
            PlaneKind::Disc(disc) => 10.0 * (disc.radius + 1.0),
            PlaneKind::Gather(gather) => {
                let typical_distance = 0.3 * (shape[self.axes[0]] as f64).hypot(shape[self.axes[1]] as f64);
                4.0 * (gather.pull * typical_distance).max(gather.fewest_reads.into())
            }
        }
    }
}
