//! Rows of weights, rounded for one kind of arithmetic.

use super::deviation::{Arithmetic, Deviation, FIXED_ONE, FIXED_ROUNDING};
use crate::array::Element;
use crate::real::Real;
use smallvec::{SmallVec, smallvec};
use std::ops::{Range, RangeInclusive};

/// Sums of a few thousand float64 weights stay this close to 1.
const MEAN_TOLERANCE: f64 = 1e-13;

/// Fewer weights cannot move without showing on a flat image, and more have errors that cancel.
const BALANCED_TAPS: RangeInclusive<usize> = 5..=64;

pub type RowStarts = SmallVec<[usize; 2]>;

pub struct Weights {
    row_starts: RowStarts,
    pub double: Vec<f64>,
    /// Empty unless the arithmetic is float32.
    pub single: Vec<f32>,
    /// In Q15. Empty unless the arithmetic is fixed point.
    pub fixed: Vec<i16>,
    /// From rounding the weights, the products and the sums.
    pub deviation: Deviation,
    /// What an engine applies in place of a symmetric row, with half of the products. There is a weight for
    /// the mean of each two taps that mirror each other, from the ends inwards; the centre mirrors itself.
    /// A mean is the sum of two halves, and so cannot overflow.
    pub pairs: Option<Box<Weights>>,
}

/// The sum, added in blocks to stay accurate over millions of terms.
pub fn total(values: impl Iterator<Item = f64>) -> f64 {
    let mut sum = 0.0;
    let mut block = 0.0;
    for (index, value) in values.enumerate() {
        block += value;
        if index % 1024 == 1023 {
            sum += std::mem::take(&mut block);
        }
    }
    sum + block
}

/// Whether the weights are non-negative and sum to 1.
pub fn is_mean(weights: impl Iterator<Item = f64> + Clone) -> bool {
    weights.clone().all(|weight| weight >= 0.0) && (total(weights) - 1.0).abs() < MEAN_TOLERANCE
}

impl Weights {
    /// Row `i` is `exact[row_starts[i]..row_starts[i + 1]]`.
    pub fn new(exact: Vec<f64>, row_starts: RowStarts, arithmetic: Arithmetic) -> Self {
        Self::rounded(exact, row_starts, arithmetic, false)
    }

    fn rounded(exact: Vec<f64>, row_starts: RowStarts, arithmetic: Arithmetic, are_pairs: bool) -> Self {
        let room = |precision| if arithmetic.precision == precision { exact.len() } else { 0 };
        let mut single = vec![0.0; room(Element::F32)];
        let mut fixed = vec![0; room(Element::Fixed)];
        let mut double = vec![0.0; room(Element::F64)];
        let mut deviation = Deviation::default();
        for row in row_starts.windows(2).map(|ends| ends[0]..ends[1]) {
            let own = &exact[row.clone()];
            deviation = deviation.max(match arithmetic.precision {
                Element::Fixed => round_to_fixed(own, &mut fixed[row]),
                Element::F32 => round_to_floats(own, &mut single[row], arithmetic, are_pairs),
                _ => round_to_floats(own, &mut double[row], arithmetic, are_pairs),
            });
        }
        let double = if arithmetic.precision == Element::F64 { double } else { exact };
        Self { row_starts, double, single, fixed, deviation, pairs: None }
    }

    pub fn one_row(exact: Vec<f64>, arithmetic: Arithmetic) -> Self {
        let row_starts = smallvec![0, exact.len()];
        Self::new(exact, row_starts, arithmetic)
    }

    /// Weights that may sum to more than 1. `fixed` holds their mean, to be multiplied by the [`Self::gain`].
    pub fn with_gain(exact: Vec<f64>, arithmetic: Arithmetic) -> Self {
        let mut weights = Self::one_row(exact, arithmetic);
        if let Some(gain) = weights.gain().filter(|_| arithmetic.precision == Element::Fixed) {
            let mean = Self::one_row(weights.double.iter().map(|weight| weight / gain).collect(), arithmetic);
            weights.fixed = mean.fixed;
            weights.deviation = mean.deviation * gain + Deviation::of_levels(FIXED_ROUNDING);
        }
        weights
    }

    /// Gives a symmetric row of odd length its [`Self::pairs`], whose deviation becomes its own.
    pub fn pair_up(&mut self, exact: &[f64], arithmetic: Arithmetic) {
        let centre = exact.len() / 2;
        let mirrored = || exact[..centre].iter().zip(exact.iter().rev());
        let sums = mirrored().map(|(left, right)| left + right).chain([exact[centre]]).collect();
        let pairs = Self::rounded(sums, smallvec![0, centre + 1], arithmetic, true);
        // Merging kernels leaves the two sides a few roundings apart.
        let asymmetry = mirrored().map(|(left, right)| (right / left - 1.0).abs()).fold(0.0, f64::max);
        let of_means = match arithmetic.precision {
            Element::Fixed => Deviation::of_levels(2.0 * FIXED_ROUNDING),
            _ => arithmetic.chain(1),
        };
        self.deviation = pairs.deviation + of_means + Deviation { local: asymmetry, global: asymmetry };
        self.pairs = Some(Box::new(pairs));
    }

    /// The sum of a single row, if it exceeds 1.
    pub fn gain(&self) -> Option<f64> {
        Some(self.double.iter().sum()).filter(|&total| total >= 1.0 + MEAN_TOLERANCE)
    }

    pub fn row_count(&self) -> usize {
        self.row_starts.len() - 1
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> Range<usize> {
        self.row_starts[index]..self.row_starts[index + 1]
    }

    pub fn longest_row(&self) -> usize {
        (0..self.row_count()).map(|index| self.row(index).len()).max().unwrap_or(0)
    }
}

/// Rounds a mean to Q15 weights that sum to 1.
fn round_to_fixed(exact: &[f64], fixed: &mut [i16]) -> Deviation {
    if !is_mean(exact.iter().copied()) {
        return Deviation::UNBOUNDED;
    }
    let shortfall = |tap: usize, fixed: &[i16]| exact[tap] * FIXED_ONE - f64::from(fixed[tap]);
    for (units, weight) in fixed.iter_mut().zip(exact) {
        *units = (weight * FIXED_ONE + 0.5) as i16;
    }
    let missing = FIXED_ONE as i32 - fixed.iter().map(|&units| i32::from(units)).sum::<i32>();
    for _ in 0..missing.abs() {
        let need = |tap: &usize| shortfall(*tap, fixed) * f64::from(missing);
        let neediest = (0..exact.len()).max_by(|a, b| need(a).total_cmp(&need(b))).expect("a mean has a tap");
        fixed[neediest] = fixed[neediest].saturating_add(missing.signum() as i16);
    }
    // Values lie within 128 levels of mid-grey.
    let of_tap = |tap| 128.0 * shortfall(tap, fixed).abs() / FIXED_ONE + FIXED_ROUNDING;
    Deviation::of_levels((0..exact.len()).map(of_tap).sum())
}

fn round_to_floats<R: Real>(
    exact: &[f64],
    rounded: &mut [R],
    arithmetic: Arithmetic,
    are_pairs: bool,
) -> Deviation {
    if arithmetic.is_final && is_mean(exact.iter().copied()) {
        keep_in_range(exact, rounded, arithmetic.block);
        let taps = if are_pairs { 2 * exact.len() - 1 } else { exact.len() };
        let is_symmetric = || are_pairs || exact.iter().eq(exact.iter().rev());
        if size_of::<R>() == 4 && BALANCED_TAPS.contains(&taps) && is_symmetric() {
            remove_bias(rounded, taps, arithmetic.block);
        }
    } else {
        scale_and_round(exact, 1.0, rounded);
    }
    // Each addition rounds the sum so far. So may each product, without a fused multiply-add.
    let mut misweighted = Deviation::default();
    let mut magnitude = 0.0;
    let mut sums_so_far = 0.0;
    for (exact, rounded) in exact.chunks(arithmetic.block).zip(rounded.chunks(arithmetic.block)) {
        let mut block = 0.0;
        for (weight, rounded) in exact.iter().zip(rounded) {
            let error = (rounded.to_f64() - weight).abs();
            if error > misweighted.local * weight.abs() {
                misweighted.local = error / weight.abs();
            }
            misweighted.global += error;
            block += weight.abs();
            sums_so_far += block;
        }
        sums_so_far += if magnitude > 0.0 { magnitude + block } else { block };
        magnitude += block;
    }
    let depth = exact.len().min(arithmetic.block) + exact.len().saturating_sub(1) / arithmetic.block;
    let global = (misweighted.global + sums_so_far * arithmetic.unit()) / magnitude.max(f64::MIN_POSITIVE);
    Deviation { local: misweighted.local + depth as f64 * arithmetic.unit(), global }
}

fn scale_and_round<R: Real>(exact: &[f64], scale: f64, rounded: &mut [R]) {
    for (rounded, weight) in rounded.iter_mut().zip(exact) {
        // Multiplying by a subnormal is a hundred times slower on some processors.
        let is_subnormal = size_of::<R>() == 4 && weight.abs() < f64::from(f32::MIN_POSITIVE);
        *rounded = R::of(if is_subnormal { 0.0 } else { weight * scale });
    }
}

/// Rounds a mean so that a flat 1 gives at most 1, if possible exactly 1, and the largest float stays finite.
/// Rounding is monotonic, so no other input then leaves those ranges either.
///
/// All weights are scaled by a few units in the last place: mending one would cost it its relative accuracy.
fn keep_in_range<R: Real>(exact: &[f64], rounded: &mut [R], block: usize) {
    // A try goes half of the way to 1, and a little further. The two extra steps are about a third of a unit,
    // which changes a few weights, and share no factor, so that going up and down never repeats a scale.
    const DOWN: f64 = 0.37;
    const UP: f64 = 0.29;
    // Nearly every row reaches 1 in this many tries. A long row settles for its first safe one.
    const TRIES: usize = 12;
    const LONG_ROW: usize = 1 << 12;

    let tries = if exact.len() > LONG_ROW { 1 } else { TRIES };
    let mut scale = 1.0;
    let mut safe_scale = None;
    for attempt in 1.. {
        scale_and_round(exact, scale, rounded);
        let flat = blocked_sum(rounded, block, |weight, sum| weight + sum).to_f64();
        if flat > 1.0 || overflows(rounded, block) {
            scale -= (flat - 1.0).max(0.0) / 2.0 + R::EPSILON * DOWN * (1 + attempt / tries) as f64;
        } else if flat == 1.0 {
            return;
        } else {
            safe_scale = Some(scale);
            scale += (1.0 - flat) / 2.0 + R::EPSILON * UP;
        }
        if let Some(scale) = safe_scale.filter(|_| attempt >= tries) {
            return scale_and_round(exact, scale, rounded);
        }
    }
}

/// Moves symmetric pairs of weights by a few units in the last place, so that their true sum nears 1 and the
/// image keeps its total. A move that would undo [`keep_in_range`] is taken back.
///
/// With fewer weights than `taps`, each stands for a pair already.
fn remove_bias<R: Real>(weights: &mut [R], taps: usize, block: usize) {
    const MOST_MOVES: usize = 4;
    let flat = |weights: &[R]| blocked_sum(weights, block, |weight, sum| weight + sum);
    let kept = flat(weights);
    let mut bias = weights.iter().map(|weight| weight.to_f64()).sum::<f64>() - 1.0;
    for left in (0..taps.div_ceil(2)).rev() {
        let right = if weights.len() < taps { left } else { taps - 1 - left };
        for _ in 0..MOST_MOVES {
            let old = weights[left];
            let new = if bias > 0.0 { old.next_down() } else { -(-old).next_down() };
            let moved = bias + (new.to_f64() - old.to_f64()) * if left == right { 1.0 } else { 2.0 };
            if moved.abs() >= bias.abs() || old.to_f64() < R::EPSILON {
                break;
            }
            [weights[left], weights[right]] = [new; 2];
            if flat(weights) != kept || overflows(weights, block) {
                [weights[left], weights[right]] = [old; 2];
                break;
            }
            bias = moved;
        }
    }
}

/// Whether a flat image of the largest float overflows, without or with fused multiply-adds.
fn overflows<R: Real>(weights: &[R], block: usize) -> bool {
    blocked_sum(weights, block, |weight, sum| weight * R::MAX + sum) > R::MAX
        || blocked_sum(weights, block, |weight, sum| weight.mul_add(R::MAX, sum)) > R::MAX
}

fn blocked_sum<R: Real>(weights: &[R], block: usize, add: impl Fn(R, R) -> R) -> R {
    let block_sum = |block: &[R]| block.iter().fold(R::of(0.0), |sum, &weight| add(weight, sum));
    weights.chunks(block).fold(R::of(0.0), |total, block| total + block_sum(block))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::weights::Kernel;

    fn gaussians() -> impl Iterator<Item = Vec<f64>> {
        let sigmas = (2..700).map(|tenths| f64::from(tenths) / 10.0);
        sigmas.map(|sigma| Kernel::gaussian(sigma, (4.0 * sigma) as usize + 1).weights().collect())
    }

    #[test]
    fn rounded_means_stay_in_range_and_accurate() {
        let arithmetic = Arithmetic { precision: Element::F32, block: 24, is_final: true };
        for exact in gaussians() {
            let single = Weights::one_row(exact.clone(), arithmetic).single;
            assert!(blocked_sum(&single, 24, |weight, sum| weight + sum) <= 1.0);
            assert!(!overflows(&single, 24));
            assert!(single.iter().zip(&exact).all(|(&a, b)| (f64::from(a) / b - 1.0).abs() < 1e-6));
        }
    }

    #[test]
    fn fixed_weights_sum_to_1() {
        let arithmetic = Arithmetic { precision: Element::Fixed, block: 24, is_final: false };
        for exact in gaussians().skip(2) {
            let fixed = Weights::one_row(exact, arithmetic).fixed;
            assert_eq!(fixed.iter().map(|&units| f64::from(units)).sum::<f64>(), FIXED_ONE);
        }
    }
}
