//! The elements of the input that stay in the result, whole or in part.

use super::colour::{Colour, ROW, Row, flag, is_faint, zip};
use crate::cpu::simd::lane::Float;
use crate::plan::{Nodata, Pixels};
use bytemuck::{cast_slice, cast_slice_mut};
use std::hint::select_unpredictable as select;

/// For one row at a time.
pub struct Kept<'a, W> {
    pixels: &'a Pixels,
    pub inputs: Row<W>,
    /// Not 0 for each input that is the result as it is. As floats, they line up with the values in a vector.
    stays: Row<W>,
    is_nodata: [u8; ROW],
    spare: Row<W>,
}

impl<'a, W: Float> Kept<'a, W> {
    #[inline(always)]
    pub fn new(pixels: &'a Pixels) -> Self {
        let zeros = Row([W::default(); ROW]);
        Self { pixels, inputs: zeros, stays: zeros, is_nodata: [0; ROW], spare: zeros }
    }

    /// Marks the gaps that stay, and the elements that no weight has reached. `bytes` are those of the inputs,
    /// and `values` the quotients of `pairs`.
    #[inline(always)]
    pub fn find(&mut self, bytes: &[u8], values: &[W], pairs: &[[W; 2]]) {
        let pixels = self.pixels;
        let inputs = &self.inputs[..values.len()];
        let stays = &mut self.stays[..values.len()];
        zip(stays, inputs, |_, input| flag(pixels.preserve_nan & input.is_nan()));
        if let Some(nodata) = pixels.nodata {
            find_nodata(pixels, nodata, bytes, inputs, &mut self.is_nodata);
            zip(stays, &self.is_nodata, |stays, is_nodata| stays + flag::<W>(is_nodata != 0));
        }
        if pixels.keeps_unweighted() {
            // A colour that lacks only alpha is 0, not NaN.
            for ((stays, value), &[_, weight]) in stays.iter_mut().zip(values).zip(pairs) {
                *stays += flag::<W>(is_faint(weight) & value.is_nan());
            }
        }
    }

    #[inline(always)]
    pub fn mix(&mut self, colour: &mut Colour<W>, values: &[W], shares: &[W], results: &mut [W]) {
        zip(&mut self.stays, shares, |stays, share| stays + flag::<W>(share == W::of(0.0)));
        let mut inputs = &self.inputs[..values.len()];
        if self.pixels.nodata.is_some() {
            for ((spare, &input), &is_nodata) in self.spare.iter_mut().zip(inputs).zip(&self.is_nodata) {
                *spare = select(is_nodata != 0, W::of(f64::NAN), input);
            }
            inputs = &self.spare[..values.len()];
        }
        colour.mix(values, inputs, shares, results);
    }

    /// `values`, but for the inputs that stay.
    #[inline(always)]
    pub fn restored(&mut self, values: &[W]) -> &[W] {
        let inputs = self.inputs.iter().zip(self.stays.iter());
        for ((result, &value), (&input, &stays)) in self.spare.iter_mut().zip(values).zip(inputs) {
            *result = select(stays != W::of(0.0), input, value);
        }
        &self.spare[..values.len()]
    }

    /// Copies the 64-bit integers that stay, since float64 has rounded them.
    #[inline(always)]
    pub fn restore_long_integers(&self, bytes: &[u8], results: &mut [u8]) {
        let pixels = self.pixels;
        if !pixels.keeps_long_integers() {
            return;
        }
        let inputs: &[i64] = cast_slice(bytes);
        for ((result, &input), &stays) in
            cast_slice_mut(results).iter_mut().zip(inputs).zip(self.stays.iter())
        {
            let is_held = pixels.input == pixels.output || input >= 0;
            *result = if stays != W::of(0.0) && is_held { input } else { *result };
        }
    }
}

/// Flags the elements that equal `nodata`, of a row of the input that is given both as `bytes` and as `values`.
#[inline(always)]
pub fn find_nodata<W: Float>(pixels: &Pixels, nodata: Nodata, bytes: &[u8], values: &[W], flags: &mut [u8]) {
    if pixels.input.is_long_integer() {
        let elements: &[u64] = cast_slice(bytes);
        flags.iter_mut().zip(elements).for_each(|(flag, &bits)| *flag = (bits == nodata.bits).into());
    } else {
        let marker = W::of(nodata.value);
        flags.iter_mut().zip(values).for_each(|(flag, &value)| *flag = (value == marker).into());
    }
}
