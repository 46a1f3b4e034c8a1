//! The arithmetic of loading and storing: sRGB, alpha, missing data, weights and mixing.
//!
//! Values keep the input's scale throughout. Each step is a plain loop over a short row of whole pixels,
//! which the compiler vectorises wherever the CPU engine inlines it.

use super::channels::{change_by_last, join_weight};
use super::srgb::{decode, encode, encode_roughly};
use crate::array::Element;
use crate::cpu::simd::lane::{Float, Vector, splat};
use crate::plan::{Alpha, Pixels};
use crate::real::Real;
use fearless_simd::prelude::*;
use std::hint::select_unpredictable as select;
use std::ops::{Deref, DerefMut};

/// The longest row that [`Colour`] takes. It holds whole vectors of pixels of two, three or four channels.
pub const ROW: usize = 480;

/// The terms of a fainter sum may have underflowed, which would leave nothing of a quotient.
const FAINTEST_WEIGHT: f64 = 1e-30;

/// Room for a row. It starts on a cache line, so that no vector straddles two.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Row<R>(pub [R; ROW]);

impl<R> Deref for Row<R> {
    type Target = [R];

    #[inline(always)]
    fn deref(&self) -> &[R] {
        &self.0
    }
}

impl<R> DerefMut for Row<R> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [R] {
        &mut self.0
    }
}

pub struct Colour<'a, R> {
    pixels: &'a Pixels,
    full_scale: R,
    /// 1 for each colour element of a row, 0 for alpha.
    is_colour: Row<R>,
    weights: Row<R>,
    alphas: Row<R>,
    decoded: Row<R>,
    /// The linear light of each level, if the input is sRGB in bytes.
    light: Option<[R; 256]>,
}

impl<'a, R: Float> Colour<'a, R> {
    #[inline(always)]
    pub fn new(pixels: &'a Pixels) -> Self {
        let is_colour = Row(std::array::from_fn(|index| R::of(pixels.is_colour(index).into())));
        Self {
            pixels,
            full_scale: R::of(pixels.input.full_scale()),
            is_colour,
            weights: is_colour,
            alphas: is_colour,
            decoded: is_colour,
            light: None,
        }
    }

    /// Turns the colours among the input `values`, whose `bytes` are given too, into linear light.
    #[inline(always)]
    fn decode(&mut self, values: &mut [R], bytes: &[u8]) {
        if self.pixels.input != Element::U8 {
            return decode_colours(values, &self.is_colour, self.full_scale);
        }
        if self.light.is_none() {
            let light = self.light.insert(std::array::from_fn(|level| R::of(level as f64)));
            decode_colours(light, &[R::of(1.0); 256], self.full_scale);
        }
        let Some(light) = &self.light else { return };
        if self.pixels.alpha == Alpha::None {
            return look_up(light, bytes, values);
        }
        look_up(light, bytes, &mut self.decoded[..values.len()]);
        for ((value, &light), &colour) in values.iter_mut().zip(&*self.decoded).zip(&*self.is_colour) {
            *value = select(colour == R::of(1.0), light, *value);
        }
    }

    /// Changes each of `values`, given the alpha that weights it: from 0 to 1, and 1 for alpha itself.
    #[inline(always)]
    fn change_by_alpha<S: Simd>(
        &self,
        simd: S,
        values: &mut [R],
        change: impl Fn(Vector<S, R>, Vector<S, R>) -> Vector<S, R>,
    ) {
        let one = R::of(1.0);
        let unit = one / self.full_scale;
        change_by_last(
            simd,
            values,
            self.pixels.channels,
            #[inline(always)]
            |values, alphas, is_alpha| change(values, is_alpha.select(splat(simd, one), alphas * unit)),
        );
    }

    /// Turns input `values` into working values in place, or, if the format is paired, into `paired`.
    #[inline(always)]
    pub fn load<S: Simd>(
        &mut self,
        simd: S,
        values: &mut [R],
        bytes: &[u8],
        left_out: [Option<&[u8]>; 2],
        given_weights: Option<&[R]>,
        paired: &mut [R],
    ) {
        let Self { pixels, full_scale: full, .. } = *self;
        let [zero, one] = [0.0, 1.0].map(R::of);
        if pixels.is_paired() {
            let weights = &mut self.weights[..values.len()];
            zip(weights, values, |_, value| flag(!(pixels.omit_nan & value.is_nan())));
            for flags in left_out.into_iter().flatten() {
                zip(weights, flags, |weight, is_left_out| weight * flag::<R>(is_left_out == 0));
            }
            if let Some(given) = given_weights {
                zip(weights, given, |weight, given| weight * given);
            }
        }
        if pixels.linear_light {
            self.decode(values, bytes);
        }
        if !pixels.is_paired() {
            if pixels.alpha == Alpha::Straight {
                self.change_by_alpha(
                    simd,
                    values,
                    #[inline(always)]
                    |values, alphas| values * alphas,
                );
            }
            return;
        }
        let weights = &mut self.weights[..values.len()];
        let alphas = &mut self.alphas[..values.len()];
        if pixels.alpha == Alpha::Straight {
            spread_alpha(weights, alphas, pixels.channels);
            zip(weights, alphas, |weight, of_alpha| weight * flag::<R>(of_alpha != zero));
            zip(values, weights, |value, weight| if weight == zero { zero } else { value });
            spread_alpha(values, alphas, pixels.channels);
            let unit = one / full;
            zip(alphas, &self.is_colour, |alpha, colour| if colour == one { alpha * unit } else { one });
            zip(weights, alphas, |weight, alpha| if weight == zero { zero } else { weight * alpha });
            for ((pair, &value), &weight) in paired.as_chunks_mut().0.iter_mut().zip(&*values).zip(&*weights)
            {
                *pair = [value * weight, weight];
            }
            return;
        }
        // What has no weight may be NaN.
        let weighted = |value: R, weight: R| select(weight == zero, zero, value * weight);
        if pixels.has_one_weight {
            zip(values, weights, weighted);
            return join_weight(values, weights, paired);
        }
        for ((pair, &value), &weight) in paired.as_chunks_mut().0.iter_mut().zip(&*values).zip(&*weights) {
            *pair = [weighted(value, weight), weight];
        }
    }

    /// Takes the weights out of working `values` in place, or, if the format is paired, fills them from `pairs`.
    #[inline(always)]
    pub fn divide<S: Simd>(&mut self, simd: S, values: &mut [R], pairs: &[[R; 2]]) {
        let zero = R::of(0.0);
        zip(
            values,
            pairs,
            |_, [value, weight]| {
                if is_faint(weight) { R::of(f64::NAN) } else { value.finite_quotient(weight) }
            },
        );
        if self.pixels.alpha != Alpha::Straight {
            return;
        }
        let is_divided = self.pixels.is_paired();
        self.change_by_alpha(
            simd,
            values,
            #[inline(always)]
            |values, alphas| {
                let colours = if is_divided { values } else { R::divide::<S>(values, alphas) };
                alphas.abs().simd_lt(R::of(FAINTEST_WEIGHT)).select(splat(simd, zero), colours)
            },
        );
    }

    /// Moves from `inputs` to the divided `values` by `shares`, into `results`. An input of NaN takes no part.
    #[inline(always)]
    pub fn mix(&mut self, values: &[R], inputs: &[R], shares: &[R], results: &mut [R]) {
        let Self { pixels, full_scale: full, .. } = *self;
        let [zero, one] = [0.0, 1.0].map(R::of);
        let mut inputs = inputs;
        if pixels.linear_light {
            self.decoded[..inputs.len()].copy_from_slice(inputs);
            decode_colours(&mut self.decoded[..inputs.len()], &self.is_colour, full);
            inputs = &self.decoded[..inputs.len()];
        }
        let results = results.iter_mut().zip(values);
        if pixels.alpha != Alpha::Straight {
            for (((result, &value), &input), &share) in results.zip(inputs).zip(shares) {
                *result = mixed(input, one - share, value, share);
            }
            return;
        }
        // Mixing weighted colours gives each side a share in proportion to its alpha.
        let input_alphas = &mut self.weights[..values.len()];
        let alphas = &mut self.alphas[..values.len()];
        spread_alpha(inputs, input_alphas, pixels.channels);
        spread_alpha(values, alphas, pixels.channels);
        let unit = one / full;
        let inputs = inputs.iter().zip(&*input_alphas).zip(&*self.is_colour);
        for (((result, &value), (&alpha, &share)), ((&input, &input_alpha), &colour)) in
            results.zip(alphas.iter().zip(shares)).zip(inputs)
        {
            let of_input = if colour == one { input_alpha * unit } else { one } * (one - share);
            let of_value = if colour == one { alpha * unit } else { one } * share;
            let total = of_input + of_value;
            let mean =
                if is_faint(total) { zero } else { mixed(input, of_input / total, value, of_value / total) };
            *result = select((share == one) | input_alpha.is_nan(), value, mean);
        }
    }

    /// Turns divided `values` into results.
    #[inline(always)]
    pub fn finish(&self, values: &mut [R]) {
        let Self { pixels, full_scale: full, .. } = *self;
        let one = R::of(1.0);
        if pixels.linear_light && pixels.is_bytes() {
            zip(values, &self.is_colour, |value, colour| select(colour == one, encode_roughly(value), value));
        } else if pixels.linear_light {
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

/// 1 or 0. Multiplying by it in place is quicker than choosing, which compiles to masked stores.
#[inline(always)]
pub fn flag<R: Real>(condition: bool) -> R {
    select(condition, R::of(1.0), R::of(0.0))
}

#[inline(always)]
pub fn is_faint<R: Real>(weight: R) -> bool {
    weight.abs() < R::of(FAINTEST_WEIGHT)
}

/// The mean of `input` and `value` by shares that add up to 1. Rounding never takes it beyond either.
#[inline(always)]
fn mixed<R: Real>(input: R, of_input: R, value: R, of_value: R) -> R {
    let low = if input < value { input } else { value };
    let high = if input > value { input } else { value };
    let mean = (input * of_input + value * of_value).clip(low, high);
    select((of_input == R::of(0.0)) | input.is_nan(), value, mean)
}

#[inline(always)]
fn decode_colours<R: Real>(values: &mut [R], is_colour: &[R], full: R) {
    let one = R::of(1.0);
    let unit = one / full;
    zip(values, is_colour, |value, colour| if colour == one { decode(value * unit) * full } else { value });
}

/// Left to itself, the compiler would gather, which is slower than plain loads.
#[inline(never)]
fn look_up<R: Copy>(table: &[R; 256], bytes: &[u8], values: &mut [R]) {
    zip(values, bytes, |_, byte| table[usize::from(byte)]);
}

#[inline(always)]
pub fn zip<R: Copy, T: Copy>(values: &mut [R], others: &[T], change: impl Fn(R, T) -> R) {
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
