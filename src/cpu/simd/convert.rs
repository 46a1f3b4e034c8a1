//! Converts runs of elements to and from a lane type.

use super::lane::{Flag, Lane, Sample, lanes, load, load_halves, store, vector_starts};
use crate::array::Element;
use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use half::f16;
use half::slice::HalfFloatSliceExt;

/// Evaluates `$body` with `$T` as the Rust type of an element.
macro_rules! with_type {
    ($element:expr, $T:ident => $body:expr) => {
        with_type!(@match $element, $T, $body, Bool Flag, U8 u8, I8 i8, U16 u16, I16 i16, Fixed i16,
            U32 u32, I32 i32, U64 u64, I64 i64, F16 f16, F32 f32, F64 f64)
    };
    (@match $element:expr, $T:ident, $body:expr, $($variant:ident $type:ty),*) => {
        match $element {
            $(Element::$variant => {
                type $T = $type;
                $body
            })*
        }
    };
}

#[inline(always)]
pub fn convert<S: Simd, W: Lane, T: Sample<W>>(simd: S, samples: &[T], values: &mut [W]) {
    let lanes = lanes::<S, W>();
    if samples.len() < lanes {
        return values.iter_mut().zip(samples).for_each(|(value, sample)| *value = sample.load());
    }
    let values = &mut values[..samples.len()];
    for (samples, values) in samples.chunks_exact(lanes).zip(values.chunks_exact_mut(lanes)) {
        store::<S, W, W>(load(simd, samples), values);
    }
    for x in vector_starts(samples.len() / lanes * lanes, samples.len(), lanes) {
        store::<S, W, W>(load(simd, &samples[x..]), &mut values[x..]);
    }
}

/// Like [`convert`], with the half of each sample. There must be a vector of them.
#[inline(always)]
pub fn convert_to_halves<S: Simd, W: Lane, T: Sample<W>>(simd: S, samples: &[T], values: &mut [W]) {
    let lanes = lanes::<S, W>();
    let values = &mut values[..samples.len()];
    for (samples, values) in samples.chunks_exact(lanes).zip(values.chunks_exact_mut(lanes)) {
        store::<S, W, W>(load_halves(simd, samples), values);
    }
    let last = samples.len() - lanes;
    store::<S, W, W>(load_halves(simd, &samples[last..]), &mut values[last..]);
}

#[inline(always)]
pub fn convert_back<W: Lane, T: Sample<W>>(values: &[W], samples: &mut [T]) {
    for (sample, &value) in samples.iter_mut().zip(values) {
        *sample = T::store(value);
    }
}

/// Converts the bytes of any element type that a plan of this precision can meet.
pub trait Convert: Lane {
    fn read<S: Simd>(simd: S, element: Element, bytes: &[u8], values: &mut [Self]);
    fn write<S: Simd>(simd: S, values: &[Self], element: Element, bytes: &mut [u8]);
}

impl Convert for i16 {
    fn read<S: Simd>(simd: S, element: Element, bytes: &[u8], values: &mut [Self]) {
        if element == Element::Fixed {
            return values.copy_from_slice(cast_slice(bytes));
        }
        simd.vectorize(
            #[inline(always)]
            || convert::<S, Self, u8>(simd, bytes, values),
        );
    }

    fn write<S: Simd>(simd: S, values: &[Self], element: Element, bytes: &mut [u8]) {
        if element == Element::Fixed {
            return bytes.copy_from_slice(cast_slice(values));
        }
        simd.vectorize(
            #[inline(always)]
            || convert_back::<Self, u8>(values, bytes),
        );
    }
}

macro_rules! convert_floats {
    ($($lane:ty),*) => {$(
        impl Convert for $lane {
            #[inline(never)]
            fn read<S: Simd>(simd: S, element: Element, bytes: &[u8], values: &mut [Self]) {
                // The compiler does not vectorise float16, but the `half` crate does.
                if (element, Self::ELEMENT) == (Element::F16, Element::F32) {
                    return cast_slice::<u8, f16>(bytes).convert_to_f32_slice(cast_slice_mut(values));
                }
                simd.vectorize(#[inline(always)] || {
                    with_type!(element, T => convert::<S, Self, T>(simd, cast_slice(bytes), values))
                });
            }

            #[inline(never)]
            fn write<S: Simd>(simd: S, values: &[Self], element: Element, bytes: &mut [u8]) {
                if (element, Self::ELEMENT) == (Element::F16, Element::F32) {
                    return cast_slice_mut::<u8, f16>(bytes).convert_from_f32_slice(cast_slice(values));
                }
                simd.vectorize(#[inline(always)] || {
                    with_type!(element, T => convert_back::<Self, T>(values, cast_slice_mut(bytes)))
                });
            }
        }
    )*};
}

convert_floats!(f32, f64);
