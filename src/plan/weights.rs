//! Rows of weights, rounded for each kind of arithmetic.

use super::Real;
use crate::array::Element;
use std::ops::Range;

/// Both engines add up this many products at a time, then add the blocks. That keeps float32 sums of
/// thousands of taps accurate, and fixes the order that [`keep_in_range`] relies on.
pub const BLOCK: usize = 72;

/// A weight of 1 in fixed point.
pub const FIXED_ONE: f64 = 32768.0;
/// The most that rounding moves a fixed-point value or product, in 8-bit levels.
pub const FIXED_ROUNDING: f64 = 0.5 / 256.0;

const MEAN_TOLERANCE: f64 = 1e-13;

pub struct Weights {
    row_starts: Vec<usize>,
    pub double: Vec<f64>,
    pub single: Vec<f32>,
    /// In Q15; empty unless the result is uint8 and every row is a mean.
    pub fixed: Vec<i16>,
    /// The most that using `fixed` can move a result, in 8-bit levels.
    pub fixed_error: f64,
}

/// Whether the weights are non-negative and sum to 1.
pub fn is_mean(weights: impl Iterator<Item = f64> + Clone) -> bool {
    weights.clone().all(|weight| weight >= 0.0) && (weights.sum::<f64>() - 1.0).abs() < MEAN_TOLERANCE
}

impl Weights {
    /// Row `i` is `exact[row_starts[i]..row_starts[i + 1]]`; `result` is the type that the call returns.
    pub fn new(exact: Vec<f64>, row_starts: Vec<usize>, result: Element) -> Self {
        let mut single: Vec<f32> = exact.iter().map(|&weight| flush(weight)).collect();
        let (mut double, mut fixed, mut fixed_error) = (exact, Vec::new(), 0f64);
        for row in row_starts.windows(2).map(|ends| ends[0]..ends[1]) {
            let exact = &mut double[row.clone()];
            match (is_mean(exact.iter().copied()), result) {
                (true, Element::U8) => fixed_error = fixed_error.max(to_fixed(exact, &mut fixed)),
                (true, Element::F32) => {
                    keep_in_range(exact, &mut single[row.clone()]);
                    // Mending the bias takes too long for many rows, or a long one.
                    if row_starts.len() == 2 && row.len() <= BLOCK {
                        remove_bias(&mut single[row]);
                    }
                }
                (true, Element::F64) => keep_in_range(&Vec::from(&*exact), exact),
                _ => {}
            }
        }
        if fixed.len() < double.len() || row_starts.windows(2).any(|ends| ends[0] == ends[1]) {
            (fixed, fixed_error) = (Vec::new(), f64::INFINITY);
        }
        Self { row_starts, double, single, fixed, fixed_error }
    }

    pub fn one_row(exact: Vec<f64>, result: Element) -> Self {
        let row_starts = vec![0, exact.len()];
        Self::new(exact, row_starts, result)
    }

    /// Weights that may sum to more than 1. `fixed` holds their mean, to be multiplied by the [`Self::gain`].
    pub fn with_gain(exact: Vec<f64>, result: Element) -> Self {
        let mut weights = Self::one_row(exact, result);
        if let Some(gain) = weights.gain() {
            let mean = Self::one_row(weights.double.iter().map(|weight| weight / gain).collect(), result);
            (weights.fixed, weights.fixed_error) = (mean.fixed, gain * mean.fixed_error + FIXED_ROUNDING);
        }
        weights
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

/// Multiplying by a subnormal is a hundred times slower on some processors.
fn flush<R: Real>(weight: f64) -> R {
    let too_small = size_of::<R>() == 4 && weight.abs() < f64::from(f32::MIN_POSITIVE);
    R::of(if too_small { 0.0 } else { weight })
}

/// Appends Q15 weights that sum to 1, and returns their worst error in 8-bit levels.
fn to_fixed(exact: &[f64], fixed: &mut Vec<i16>) -> f64 {
    let mut units: Vec<f64> = exact.iter().map(|weight| (weight * FIXED_ONE).floor()).collect();
    let remainders: Vec<f64> = exact.iter().map(|weight| (weight * FIXED_ONE).fract()).collect();
    let mut neediest: Vec<usize> = (0..exact.len()).collect();
    neediest.sort_by(|&a, &b| remainders[b].total_cmp(&remainders[a]));
    let missing = FIXED_ONE - units.iter().sum::<f64>();
    neediest.iter().take(missing as usize).for_each(|&tap| units[tap] += 1.0);
    let mut error = 0.0;
    for (units, weight) in units.into_iter().map(|units| units as i16).zip(exact) {
        // Values lie within 128 levels of mid-grey.
        error += 128.0 * (f64::from(units) / FIXED_ONE - weight).abs() + FIXED_ROUNDING;
        fixed.push(units);
    }
    error
}

/// Rounds a mean so that a flat 1 gives at most 1, if possible exactly 1, and the largest float stays finite.
/// Rounding is monotonic, so no other input then leaves those ranges either.
///
/// All weights are scaled by a few units in the last place: mending one would cost it its relative accuracy.
fn keep_in_range<R: Real>(exact: &[f64], rounded: &mut [R]) {
    const TRIES: usize = 12;
    let (one, mut scale, mut best_scale) = (R::of(1.0), 1.0, None);
    let round = |scale: f64, rounded: &mut [R]| {
        rounded.iter_mut().zip(exact).for_each(|(rounded, weight)| *rounded = flush(weight * scale));
    };
    for attempt in 1.. {
        round(scale, rounded);
        let (total, overflows) = on_flat_images(rounded);
        if total > one || overflows.contains(&true) {
            scale -= (total.to_f64() - 1.0).max(0.0) / 2.0 + R::EPSILON * 0.37 * (1 + attempt / TRIES) as f64;
        } else if total == one {
            return;
        } else {
            best_scale = Some(scale);
            scale += (1.0 - total.to_f64()) / 2.0 + R::EPSILON * 0.29;
        }
        if let Some(scale) = best_scale.filter(|_| attempt >= TRIES) {
            return round(scale, rounded);
        }
    }
}

/// Moves pairs of weights by a few units in the last place, from the middle outward, so that their true sum
/// nears 1 and the image keeps its total. What [`keep_in_range`] achieved stays as it is.
fn remove_bias(weights: &mut [f32]) {
    let bias = |weights: &[f32]| weights.iter().map(|&weight| f64::from(weight)).sum::<f64>() - 1.0;
    let (kept, len) = (on_flat_images(weights), weights.len());
    for pair in (0..len.div_ceil(2)).rev().map(|tap| [tap, len - 1 - tap]) {
        for _ in 0..4 {
            let (before, old) = (bias(weights), pair.map(|tap| weights[tap]));
            let new = old.map(if before > 0.0 { f32::next_down } else { f32::next_up });
            [weights[pair[0]], weights[pair[1]]] = new;
            if !new.iter().all(|weight| weight.is_normal())
                || bias(weights).abs() >= before.abs()
                || on_flat_images(weights) != kept
            {
                [weights[pair[0]], weights[pair[1]]] = old;
                break;
            }
        }
    }
}

/// What a mean makes of a flat 1, and whether the largest float overflows, without and with fused
/// multiply-adds.
fn on_flat_images<R: Real>(weights: &[R]) -> (R, [bool; 2]) {
    let unfused = |value: R| blocked_sum(weights, |weight, sum| weight * value + sum);
    let fused_max = blocked_sum(weights, |weight, sum| weight.mul_add(R::MAX, sum));
    (unfused(R::of(1.0)), [unfused(R::MAX), fused_max].map(|sum| sum > R::MAX))
}

fn blocked_sum<R: Real>(weights: &[R], add: impl Fn(R, R) -> R) -> R {
    let block_sum = |block: &[R]| block.iter().fold(R::of(0.0), |sum, &weight| add(weight, sum));
    weights.chunks(BLOCK).fold(R::of(0.0), |total, block| total + block_sum(block))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::kernel::Kernel;

    #[test]
    fn rounded_means_stay_in_range_and_accurate() {
        for tenths in 2..700 {
            let sigma = f64::from(tenths) / 10.0;
            let exact: Vec<f64> = Kernel::gaussian(sigma, (4.0 * sigma) as usize + 1).weights().collect();
            let single = Weights::one_row(exact.clone(), Element::F32).single;
            assert!(blocked_sum(&single, |weight, sum| weight + sum) <= 1.0);
            assert!(blocked_sum(&single, |weight, sum| weight.mul_add(f32::MAX, sum)).is_finite());
            assert!(
                single.iter().zip(&exact).all(|(&a, b)| (f64::from(a) / b - 1.0).abs() < 1e-6),
                "{sigma}"
            );
        }
    }
}
