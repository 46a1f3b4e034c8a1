//! The sRGB curves, in steps that the compiler vectorises.

use crate::real::Real;

/// Below this, encoding is a straight line.
const TOE: f64 = 0.0031308;
/// The minimax polynomial of degree 8 for the curve from [`TOE`] to 1, in the root of linear light. Its even and its
/// odd powers, highest first, are two shorter ones in the light itself, which need not wait for the root.
const EVEN_TERMS: [f64; 5] = [-3.7438931, -33.516581, -23.651145, -2.9754233, -0.04496999];
const ODD_TERMS: [f64; 4] = [17.226351, 36.055628, 9.9837072, 1.6662906];

/// sRGB to linear light, as an odd function.
#[inline(always)]
pub fn decode<R: Real>(value: R) -> R {
    let size = value.abs();
    let base = size * R::of(1.0 / 1.055) + R::of(0.055 / 1.055);
    let curve = within_unit(power::<R, 3>(base * inverse_root::<R, 5>(base)), size);
    if size <= R::of(0.04045) { size * R::of(1.0 / 12.92) } else { curve }.copysign(value)
}

/// Linear light to sRGB, as an odd function.
#[inline(always)]
pub fn encode<R: Real>(value: R) -> R {
    let size = value.abs();
    let toe = R::of(TOE);
    let base = if size < toe { toe } else { size };
    let curve =
        within_unit(base * power::<R, 7>(inverse_root::<R, 12>(base)) * R::of(1.055) - R::of(0.055), size);
    if size <= toe { size * R::of(12.92) } else { curve }.copysign(value)
}

/// [`encode`] on a scale of 0 to 255, right to [`Pixels::ROUGH_ENCODING`](crate::plan::Pixels::ROUGH_ENCODING).
/// Values beyond either end stay beyond it, or round to it.
#[inline(always)]
pub fn encode_roughly<R: Real>(level: R) -> R {
    const WHITE: f64 = 255.0;
    let light = (level * R::of(1.0 / WHITE)).clip(R::of(0.0), R::of(1.0));
    let sum_of = |terms: &[f64]| {
        terms[1..].iter().fold(R::of(terms[0] * WHITE), |sum, term| sum * light + R::of(term * WHITE))
    };
    let curve = sum_of(&EVEN_TERMS) + sum_of(&ODD_TERMS) * light.sqrt();
    if level <= R::of(TOE * WHITE) { level * R::of(12.92) } else { curve }
}

/// Keeps rounding from moving white, or from carrying a darker value past it.
#[inline(always)]
fn within_unit<R: Real>(curve: R, size: R) -> R {
    let one = R::of(1.0);
    if (size == one) | ((size < one) & (curve > one)) { one } else { curve }
}

#[inline(always)]
fn power<R: Real, const N: usize>(base: R) -> R {
    let square = base * base;
    let one = R::of(1.0);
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
    fn the_rough_curve_keeps_to_its_bound() {
        for step in 0..=255_000 {
            let level = step as f32 / 1000.0;
            let error = f64::from(encode_roughly(level)) - 255.0 * encode(f64::from(level) / 255.0);
            assert!(error.abs() < crate::plan::Pixels::ROUGH_ENCODING, "{error} at {level}");
        }
    }

    #[test]
    fn the_curves_match_powf() {
        assert!(worst_error::<f32>() < 1e-6, "{}", worst_error::<f32>());
        assert!(worst_error::<f64>() < 1e-14, "{}", worst_error::<f64>());
    }
}
