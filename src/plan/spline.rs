//! The shortcut for wide 8-bit blurs: reduce with a cubic B-spline, blur by what is left, and enlarge with
//! the same spline. Its cost per pixel does not depend on the radius.

use super::Taps;
use super::kernel::{Kernel, LONGEST_UNFOLDED};
use crate::array::Element;

/// Reduced pixels per standard deviation, cheapest first. Below 2 the spline lets too much alias.
const DENSITIES: [f64; 5] = [2.0, 2.3, 2.7, 3.3, 4.0];
const LARGEST_FACTOR: usize = 64;
/// What reducing and enlarging cost per pixel, in taps of a convolution.
const RESAMPLING_COST: f64 = 16.0;

pub struct Spline {
    factor: usize,
    spline: Kernel,
    /// The blur on the reduced axis.
    remainder: Kernel,
    /// The worst error over all images, as a fraction of their range.
    pub error: f64,
}

impl Spline {
    /// The cheapest shortcut for `kernel` within `tolerance`, if that beats a direct sum on `len` pixels.
    pub fn find(kernel: &Kernel, len: usize, tolerance: f64) -> Option<Self> {
        // Checking the error takes time in proportion to the kernel.
        if kernel.extent().len() > 2 * LONGEST_UNFOLDED || !kernel.is_mean() {
            return None;
        }
        let (variance, direct_cost) = (kernel.variance(), kernel.count().min(2 * len) as f64);
        let mut factors =
            DENSITIES.map(|density| ((variance.sqrt() / density) as usize).min(LARGEST_FACTOR)).to_vec();
        factors.dedup();
        let shortcuts = factors
            .into_iter()
            .filter(|&factor| factor >= 2)
            .map(|factor| Self::new(kernel, variance, factor));
        shortcuts
            .take_while(|shortcut| shortcut.cost(len) < direct_cost)
            .find(|shortcut| shortcut.error <= tolerance)
    }

    fn new(kernel: &Kernel, variance: f64, factor: usize) -> Self {
        let step = factor as isize;
        let triangle = (1 - step..step)
            .map(|offset| (offset, (step - offset.abs()) as f64))
            .collect::<Kernel>()
            .normalised();
        let spline = triangle.then(&triangle);
        let sigma = (variance - 2.0 * spline.variance()).sqrt() / factor as f64;
        let remainder = Kernel::gaussian(sigma, (4.0 * sigma).round() as usize);
        let mut shortcut = Self { factor, spline, remainder, error: 0.0 };
        shortcut.error = shortcut.worst_error(kernel);
        shortcut
    }

    /// Compares the weights that each phase of the output really gives the input with `kernel`'s.
    fn worst_error(&self, kernel: &Kernel) -> f64 {
        let step = self.factor as isize;
        let spaced: Kernel = self.remainder.taps().map(|(offset, weight)| (offset * step, weight)).collect();
        let reduced_pixel = spaced.then(&self.spline);
        let reach =
            (reduced_pixel.extent().end + 2 * step).max(kernel.extent().end).max(-kernel.extent().start);
        let phase_error = |phase: isize| {
            let mut difference = vec![0.0; 2 * reach as usize + 1];
            kernel.taps().for_each(|(offset, weight)| difference[(reach + offset) as usize] = weight);
            for (index, share) in self.enlarge_row(phase).taps() {
                let centre = reach + (index - 1) * step - phase;
                reduced_pixel
                    .taps()
                    .for_each(|(offset, weight)| difference[(centre + offset) as usize] -= share * weight);
            }
            // Both sum to 1, so the worst image is bright on half of this mass and dark on the rest.
            difference.iter().map(|weight| weight.abs()).sum::<f64>() / 2.0
        };
        (0..step).map(phase_error).fold(0.0, f64::max)
    }

    /// Reduced pixel `i` of the blurred axis sits at input pixel `(i - 1) * factor`.
    fn enlarge_row(&self, phase: isize) -> Kernel {
        let step = self.factor as isize;
        let on_grid = self.spline.taps().filter(|(offset, _)| (phase + offset) % step == 0);
        on_grid.map(|(offset, weight)| ((phase + offset) / step + 1, weight)).collect::<Kernel>().normalised()
    }

    /// The lengths after reducing and after blurring. They cover the border too, so only reducing meets it.
    fn lengths(&self, len: usize) -> [usize; 2] {
        let blurred = (len - 1) / self.factor + 4;
        [blurred + self.remainder.count() - 1, blurred]
    }

    fn cost(&self, len: usize) -> f64 {
        let [reduced, blurred] = self.lengths(len);
        (RESAMPLING_COST / 2.0 * (reduced * self.factor + len) as f64
            + (blurred * self.remainder.count()) as f64)
            / len as f64
    }

    /// The three passes for an axis of `len` pixels, each with the length it leaves.
    pub fn passes(&self, len: usize, result: Element) -> [(Taps, usize); 3] {
        let (step, reach, [reduced, blurred]) =
            (self.factor as isize, self.remainder.extent().end - 1, self.lengths(len));
        let reduce = self.spline.then(&Kernel::shift(-(reach + 1) * step));
        [
            (Taps::new(self.factor, [reduce].into_iter(), result), reduced),
            (Taps::convolution(self.remainder.then(&Kernel::shift(reach)), result), blurred),
            (Taps::new(1, (0..step).map(|phase| self.enlarge_row(phase)), result), len),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_gaussians_take_the_shortcut_and_cut_off_ones_do_not() {
        let find = |sigma: f64, truncate: f64| {
            Spline::find(&Kernel::gaussian(sigma, (truncate * sigma + 0.5) as usize), 4000, 0.12 / 255.0)
        };
        assert!([6.0, 9.0, 16.0, 64.0, 200.0].into_iter().all(|sigma| find(sigma, 4.0).is_some()));
        assert!(find(16.0, 2.0).is_none());
    }
}
