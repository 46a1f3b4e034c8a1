//! The arithmetic of loading and storing: sRGB, alpha and missing data.
//!
//! Values keep the input's scale throughout. Each step is a plain loop over a short row of whole pixels,
//! which the compiler vectorises wherever the CPU engine inlines it.

use super::{Alpha, Pixels, Real};

/// The longest row that [`Colour`] takes.
pub const ROW: usize = 512;

pub struct Colour<'a, R> {
    pixels: &'a Pixels,
    full_scale: R,
    /// 1 for each colour element of a row, 0 for alpha.
    is_colour: [R; ROW],
    weights: [R; ROW],
    alphas: [R; ROW],
}

impl<'a, R: Real> Colour<'a, R> {
    #[inline(always)]
    pub fn new(pixels: &'a Pixels) -> Self {
        let is_colour = std::array::from_fn(|index| R::of(pixels.is_colour(index).into()));
        Self {
            pixels,
            full_scale: R::of(pixels.input.full_scale()),
            is_colour,
            weights: is_colour,
            alphas: is_colour,
        }
    }

    /// Turns input `values` into working values in place, or, if the format is paired, into `pairs`.
    #[inline(always)]
    pub fn load(&mut self, values: &mut [R], mask: Option<&[u8]>, pairs: &mut [[R; 2]]) {
        let (pixels, zero, one, full) = (self.pixels, R::of(0.0), R::of(1.0), self.full_scale);
        let (weights, alphas) = (&mut self.weights[..values.len()], &mut self.alphas[..values.len()]);
        if pixels.is_paired() {
            zip(weights, values, |_, value| if pixels.omit_nan && value.is_nan() { zero } else { one });
            if let Some(mask) = mask {
                zip(weights, mask, |weight, masked| if masked != 0 { zero } else { weight });
            }
            if pixels.alpha == Alpha::Straight {
                spread_alpha(weights, alphas, pixels.channels);
                zip(weights, alphas, |weight, alpha_is_valid| weight * alpha_is_valid);
            }
            zip(values, weights, |value, weight| if weight == zero { zero } else { value });
        }
        if pixels.linear_light {
            let unit = one / full;
            zip(
                values,
                &self.is_colour,
                |value, colour| if colour == one { decode(value * unit) * full } else { value },
            );
        }
        if pixels.alpha == Alpha::Straight {
            spread_alpha(values, alphas, pixels.channels);
            let unit = one / full;
            zip(alphas, &self.is_colour, |alpha, colour| if colour == one { alpha * unit } else { one });
            if pixels.is_paired() {
                zip(alphas, weights, |alpha, weight| if weight == zero { zero } else { alpha });
                weights.copy_from_slice(alphas);
            }
            zip(values, alphas, |value, alpha| value * alpha);
        }
        for ((pair, &value), &weight) in pairs.iter_mut().zip(&*values).zip(&*weights) {
            *pair = [value, weight];
        }
    }

    /// Turns working `values` into results in place, or, if the format is paired, fills them from `pairs`.
    #[inline(always)]
    pub fn store(&mut self, values: &mut [R], pairs: &[[R; 2]]) {
        let (pixels, zero, one, full) = (self.pixels, R::of(0.0), R::of(1.0), self.full_scale);
        zip(values, pairs, |_, [value, weight]| value.finite_quotient(weight));
        if pixels.alpha == Alpha::Straight {
            let alphas = &mut self.alphas[..values.len()];
            spread_alpha(values, alphas, pixels.channels);
            zip(alphas, &self.is_colour, |alpha, colour| if colour == one { alpha } else { full });
            if pixels.is_paired() {
                zip(values, alphas, |value, alpha| if alpha == zero { zero } else { value });
            } else {
                let unit = one / full;
                zip(
                    values,
                    alphas,
                    |value, alpha| if alpha == zero { zero } else { value.finite_quotient(alpha * unit) },
                );
            }
        }
        if pixels.linear_light {
            let unit = one / full;
            zip(
                values,
                &self.is_colour,
                |value, colour| if colour == one { encode(value * unit) * full } else { value },
            );
        }
        if pixels.alpha == Alpha::Opaque {
            zip(values, &self.is_colour, |value, colour| if colour == one { value } else { full });
        }
    }
}

#[inline(always)]
fn zip<R: Copy, T: Copy>(values: &mut [R], others: &[T], change: impl Fn(R, T) -> R) {
    for (value, &other) in values.iter_mut().zip(others) {
        *value = change(*value, other);
    }
}

/// Copies each pixel's last channel to all of its places in `alphas`.
#[inline(always)]
fn spread_alpha<R: Real>(values: &[R], alphas: &mut [R], channels: usize) {
    if channels == 4 {
        zip(alphas.as_chunks_mut::<4>().0, values.as_chunks::<4>().0, |_, pixel| [pixel[3]; 4]);
    } else {
        zip(alphas.as_chunks_mut::<2>().0, values.as_chunks::<2>().0, |_, pixel| [pixel[1]; 2]);
    }
}

/// sRGB to linear light, as an odd function.
#[inline(always)]
fn decode<R: Real>(value: R) -> R {
    let size = value.abs();
    let base = size * R::of(1.0 / 1.055) + R::of(0.055 / 1.055);
    let curve = within_unit(power::<R, 3>(base * inverse_root::<R, 5>(base)), size);
    if size <= R::of(0.04045) { size * R::of(1.0 / 12.92) } else { curve }.copysign(value)
}

/// Linear light to sRGB, as an odd function.
#[inline(always)]
fn encode<R: Real>(value: R) -> R {
    let (size, toe) = (value.abs(), R::of(0.0031308));
    let base = if size < toe { toe } else { size };
    let curve =
        within_unit(base * power::<R, 7>(inverse_root::<R, 12>(base)) * R::of(1.055) - R::of(0.055), size);
    if size <= toe { size * R::of(12.92) } else { curve }.copysign(value)
}

/// Keeps rounding from moving white, or from carrying a darker value past it.
#[inline(always)]
fn within_unit<R: Real>(curve: R, size: R) -> R {
    let one = R::of(1.0);
    if (size == one) | ((size < one) & (curve > one)) { one } else { curve }
}

#[inline(always)]
fn power<R: Real, const N: usize>(base: R) -> R {
    let (square, one) = (base * base, R::of(1.0));
    let fourth = square * square;
    let factor = |bit: usize, value: R| if N & bit != 0 { value } else { one };
    (factor(1, base) * factor(2, square)) * (factor(4, fourth) * factor(8, fourth * fourth))
}

/// `value^(-1 / N)` by an iteration of third order, which unlike `powf` vectorises.
#[inline(always)]
fn inverse_root<R: Real, const N: usize>(value: R) -> R {
    let n = N as f64;
    let mut root = value.rough_power(-1.0 / n);
    for _ in 0..if size_of::<R>() == 4 { 2 + usize::from(N > 5) } else { 4 } {
        let error = R::of(1.0) - value * power::<R, N>(root);
        root = root + root * error * (R::of(1.0 / n) + error * R::of((n + 1.0) / (2.0 * n * n)));
    }
    root
}

#[cfg(test)]
mod tests {
    use super::*;

    fn worst_error<R: Real>() -> f64 {
        let errors = (0..4000).flat_map(|step| {
            let value = R::of(0.05 * 1.005f64.powi(step));
            let exact = [
                ((value.to_f64() + 0.055) / 1.055).powf(2.4),
                1.055 * value.to_f64().powf(1.0 / 2.4) - 0.055,
            ];
            [decode(value), encode(value)]
                .into_iter()
                .zip(exact)
                .map(|(got, exact)| (got.to_f64() / exact - 1.0).abs())
        });
        errors.fold(0.0, f64::max)
    }

    #[test]
    fn the_curves_match_powf() {
        assert!(worst_error::<f32>() < 1e-6, "{}", worst_error::<f32>());
        assert!(worst_error::<f64>() < 1e-14, "{}", worst_error::<f64>());
    }
}
