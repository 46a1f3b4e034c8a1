//! The three kinds of arithmetic, and how each type of element enters and leaves them.

use crate::array::Element;
use crate::plan::{FIXED_ONE, Weights};
use crate::real::Real;
use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use half::f16;

/// An element type that converts to and from the lane type `W`. Storing rounds to even and saturates.
pub trait Sample<W>: Pod {
    fn load(self) -> W;
    fn store(value: W) -> Self;

    #[inline(always)]
    fn load_half(self) -> W
    where
        W: Lane,
    {
        self.load().half()
    }
}

/// `i16` (see [`Element::Fixed`]), `f32` or `f64`.
pub trait Lane: Sample<Self> + SimdElement {
    const ELEMENT: Element;
    /// Element types that an axis pass converts as it goes, and the Rust type of each. A lane type with fewer
    /// than two names itself.
    const FUSED: [Element; 2];
    type Byte: Sample<Self>;
    type Word: Sample<Self>;
    type Vector<S: Simd>: SimdBase<S, Element = Self>;
    /// The type for what is not a weighted mean: positions, curves and gains.
    type Real: Real;
    /// A pixel value of 1, as a `Real`.
    const UNIT: f64 = 1.0;

    fn to_real(self) -> Self::Real;
    fn from_real(value: Self::Real) -> Self;
    fn from_f64(value: f64) -> Self {
        Self::from_real(Real::of(value * Self::UNIT))
    }
    /// Two halves can be added without overflow.
    fn half(self) -> Self;
    fn weight(value: f64) -> Self;
    /// Shares the weight `total` between two neighbours, for a read `fraction` of the way to the second.
    fn split(total: f64, fraction: Self::Real) -> [Self; 2];
    fn weights(weights: &Weights) -> &[Self];
    fn add_product<S: Simd>(
        sum: Self::Vector<S>,
        value: Self::Vector<S>,
        weight: Self::Vector<S>,
    ) -> Self::Vector<S>;
    /// [`Real::finite_quotient`] of each lane. Only floats are ever divided.
    fn divide<S: Simd>(sums: Self::Vector<S>, weights: Self::Vector<S>) -> Self::Vector<S>;
}

pub trait Float: Lane + Real + fearless_simd::SimdFloatElement {
    type Eight<S: Simd>: SimdFloat<S, Element = Self>;

    fn roots<S: Simd>(squares: Self::Vector<S>) -> Self::Vector<S>;
}

impl Float for f32 {
    type Eight<S: Simd> = fearless_simd::f32x8<S>;

    #[inline(always)]
    fn roots<S: Simd>(squares: S::f32s) -> S::f32s {
        squares.sqrt()
    }
}

impl Float for f64 {
    type Eight<S: Simd> = fearless_simd::f64x8<S>;

    #[inline(always)]
    fn roots<S: Simd>(squares: S::f64s) -> S::f64s {
        squares.sqrt()
    }
}

/// [`Lane::FUSED`] of the lane type that works in `precision`.
pub fn fused_elements(precision: Element) -> [Element; 2] {
    match precision {
        Element::Fixed => i16::FUSED,
        Element::F32 => f32::FUSED,
        _ => f64::FUSED,
    }
}

/// The most lanes that any vector has.
pub const MOST_LANES: usize = 32;

pub type Vector<S, W> = <W as Lane>::Vector<S>;

#[inline(always)]
pub const fn lanes<S: Simd, W: Lane>() -> usize {
    <Vector<S, W> as SimdBase<S>>::LEN
}

#[inline(always)]
pub fn splat<S: Simd, W: Lane>(simd: S, value: W) -> Vector<S, W> {
    <Vector<S, W> as SimdBase<S>>::splat(simd, value)
}

/// [`Real::clip`] of each lane.
#[inline(always)]
pub fn clip<S: Simd, W: Lane>(values: Vector<S, W>, low: W, high: W) -> Vector<S, W> {
    let low = splat(values.token(), low);
    let high = splat(values.token(), high);
    let raised = values.simd_lt(low).select(low, values);
    raised.simd_gt(high).select(high, raised)
}

/// For each byte of a vector, the byte that a swizzle takes it from.
pub type Picks<S, W> = <Vector<S, W> as SimdBase<S>>::ByteVector;

/// The swizzle that fills each lane from the one that `sources` numbers.
#[inline(always)]
pub fn picks<S: Simd, W: Lane>(simd: S, sources: &[i32; MOST_LANES]) -> Picks<S, W> {
    let size = size_of::<W>();
    let mut firsts = Picks::<S, W>::splat(simd, 0);
    let mut lane_of = firsts;
    let mut within = firsts;
    for lane in 0..lanes::<S, W>() {
        firsts[lane] = (sources[lane] * size as i32) as u8;
    }
    for byte in 0..size_of_val(&firsts) {
        lane_of[byte] = (byte / size) as u8;
        within[byte] = (byte % size) as u8;
    }
    firsts.swizzle_dyn(lane_of) + within
}

/// A vector from the start of `samples`.
#[inline(always)]
pub fn load<S: Simd, W: Lane, T: Sample<W>>(simd: S, samples: &[T]) -> Vector<S, W> {
    let samples = &samples[..lanes::<S, W>()];
    let mut vector = splat(simd, W::default());
    for (lane, sample) in vector.as_mut_slice().iter_mut().zip(samples) {
        *lane = sample.load();
    }
    vector
}

/// Like [`load`], with the [`Lane::half`] of each sample.
#[inline(always)]
pub fn load_halves<S: Simd, W: Lane, T: Sample<W>>(simd: S, samples: &[T]) -> Vector<S, W> {
    let samples = &samples[..lanes::<S, W>()];
    let mut vector = splat(simd, W::default());
    for (lane, sample) in vector.as_mut_slice().iter_mut().zip(samples) {
        *lane = sample.load_half();
    }
    vector
}

#[inline(always)]
pub fn halve<S: Simd, W: Lane>(vector: Vector<S, W>) -> Vector<S, W> {
    load_halves::<S, W, W>(vector.token(), vector.as_slice())
}

/// `values[first..][..len]`, with a check that costs a loop one comparison.
#[inline(always)]
pub fn stretch<T>(values: &[T], first: usize, len: usize) -> &[T] {
    assert!(values.len().checked_sub(len).is_some_and(|last_first| first <= last_first));
    &values[first..][..len]
}

#[inline(always)]
pub fn load_at<S: Simd, W: Lane>(simd: S, values: &[W], first: usize) -> Vector<S, W> {
    load(simd, stretch(values, first, lanes::<S, W>()))
}

/// Writes a vector to the start of `samples`.
#[inline(always)]
pub fn store<S: Simd, W: Lane, T: Sample<W>>(vector: Vector<S, W>, samples: &mut [T]) {
    for (sample, &lane) in samples[..lanes::<S, W>()].iter_mut().zip(vector.as_slice()) {
        *sample = T::store(lane);
    }
}

/// Writes as many lanes as `samples` has room for.
#[inline(always)]
pub fn store_some<S: Simd, W: Lane, T: Sample<W>>(vector: Vector<S, W>, samples: &mut [T]) {
    if samples.len() >= lanes::<S, W>() {
        return store::<S, W, T>(vector, samples);
    }
    samples.iter_mut().zip(vector.as_slice()).for_each(|(sample, &lane)| *sample = T::store(lane));
}

/// Where the vectors of a row start. The last overlaps the one before, so a row must hold at least one.
#[inline(always)]
pub fn vector_starts(from: usize, width: usize, lanes: usize) -> impl Iterator<Item = usize> {
    (0..(width - from).div_ceil(lanes)).map(move |index| (from + index * lanes).min(width - lanes))
}

impl Lane for i16 {
    const ELEMENT: Element = Element::Fixed;
    const FUSED: [Element; 2] = [Element::U8, Element::Fixed];
    type Byte = u8;
    type Word = Self;
    type Vector<S: Simd> = S::i16s;
    type Real = f32;
    const UNIT: f64 = 256.0;

    #[inline(always)]
    fn to_real(self) -> f32 {
        (self as u16 ^ 0x8000).into()
    }

    #[inline(always)]
    fn from_real(value: f32) -> Self {
        (value.clip(0.0, 255.0 * 256.0).to_whole() as u16 ^ 0x8000) as Self
    }

    #[inline(always)]
    fn half(self) -> Self {
        // Ties go to the odd neighbour. Rounding them all down would darken the image with each pass.
        (self >> 1) | (self & 1)
    }

    fn weight(value: f64) -> Self {
        (value * FIXED_ONE).round() as Self
    }

    #[inline(always)]
    fn split(total: f64, fraction: f32) -> [Self; 2] {
        // Any more than the total could carry black round to white.
        let units = (total * FIXED_ONE) as i32;
        let second = (fraction * units as f32).to_whole();
        [(units - second).min(Self::MAX.into()) as Self, second.min(Self::MAX.into()) as Self]
    }

    fn weights(weights: &Weights) -> &[Self] {
        &weights.fixed
    }

    #[inline(always)]
    fn add_product<S: Simd>(sum: S::i16s, value: S::i16s, weight: S::i16s) -> S::i16s {
        sum + multiply_q15::<S>(value, weight)
    }

    fn divide<S: Simd>(_: S::i16s, _: S::i16s) -> S::i16s {
        unreachable!("fixed point has its weights scaled beforehand")
    }
}

/// `(a * b + 2^14) >> 15` in each lane: one instruction nearly everywhere, but not a portable operation.
#[inline(always)]
fn multiply_q15<S: Simd>(a: S::i16s, b: S::i16s) -> S::i16s {
    let simd = a.token();
    macro_rules! instruction {
        ($is:ident, $level:ident, $vector:ident, $intrinsic:path) => {
            fearless_simd::kernel!(
                #[inline(always)]
                fn $is(token: $level, a: &[i16], b: &[i16], product: &mut [i16]) {
                    let a = fearless_simd::$vector::from_slice(token, a);
                    let b = fearless_simd::$vector::from_slice(token, b);
                    fearless_simd::$vector::simd_from(token, $intrinsic(a.into(), b.into()))
                        .store_slice(product);
                }
            );
            if let Some(token) = simd.level().$is() {
                let mut product = a;
                $is(token, a.as_slice(), b.as_slice(), product.as_mut_slice());
                return product;
            }
        };
    }
    #[cfg(target_arch = "x86_64")]
    {
        instruction!(as_avx512, Avx512, i16x32, std::arch::x86_64::_mm512_mulhrs_epi16);
        instruction!(as_avx2, Avx2, i16x16, std::arch::x86_64::_mm256_mulhrs_epi16);
        instruction!(as_sse4_2, Sse4_2, i16x8, std::arch::x86_64::_mm_mulhrs_epi16);
    }
    #[cfg(target_arch = "aarch64")]
    {
        instruction!(as_neon, Neon, i16x8, std::arch::aarch64::vqrdmulhq_s16);
    }
    let (low, high) = a.widening_mul(b);
    ((low + (1 << 14)) >> 15).narrow((high + (1 << 14)) >> 15)
}

impl Sample<i16> for i16 {
    #[inline(always)]
    fn load(self) -> Self {
        self
    }

    #[inline(always)]
    fn store(value: Self) -> Self {
        value
    }
}

impl Sample<i16> for u8 {
    #[inline(always)]
    fn load(self) -> i16 {
        i16::from(self ^ 0x80) << 8
    }

    #[inline(always)]
    fn load_half(self) -> i16 {
        (i16::from(self) - 128) << 7
    }

    #[inline(always)]
    fn store(value: i16) -> Self {
        // Kernels of halves and quarters make many ties, and rounding them all up would brighten the image.
        let value = value as u16;
        (value.wrapping_add(0x807f + ((value >> 8) & 1)) >> 8) as Self
    }
}

/// A NumPy bool, which may hold any byte.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Flag(u8);

macro_rules! sample {
    ($lane:ty, $sample:ty, |$element:ident| $load:expr, |$value:ident| $store:expr) => {
        impl Sample<$lane> for $sample {
            #[inline(always)]
            fn load(self) -> $lane {
                let $element = self;
                $load
            }

            #[inline(always)]
            fn store($value: $lane) -> Self {
                $store
            }
        }
    };
}

macro_rules! float_lane {
    ($lane:ident, $element:ident, $vector:ident, $weights:ident, $fused:expr, $byte:ty, $word:ty) => {
        impl Lane for $lane {
            const ELEMENT: Element = Element::$element;
            const FUSED: [Element; 2] = $fused;
            type Byte = $byte;
            type Word = $word;
            type Vector<S: Simd> = S::$vector;
            type Real = Self;

            #[inline(always)]
            fn to_real(self) -> Self {
                self
            }

            #[inline(always)]
            fn from_real(value: Self) -> Self {
                value
            }

            #[inline(always)]
            fn half(self) -> Self {
                self * 0.5
            }

            fn weight(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn split(total: f64, fraction: Self) -> [Self; 2] {
                [(1.0 - fraction) * total as Self, fraction * total as Self]
            }

            fn weights(weights: &Weights) -> &[Self] {
                &weights.$weights
            }

            #[inline(always)]
            fn add_product<S: Simd>(sum: S::$vector, value: S::$vector, weight: S::$vector) -> S::$vector {
                value.mul_add(weight, sum)
            }

            #[inline(always)]
            fn divide<S: Simd>(sums: S::$vector, weights: S::$vector) -> S::$vector {
                let quotients = sums / weights;
                let finite = clip::<S, Self>(quotients, -Self::MAX, Self::MAX);
                sums.abs().simd_le(Self::MAX).select(finite, quotients)
            }
        }

        sample!($lane, Flag, |flag| (flag.0 != 0).into(), |value| Self((value != 0.0).into()));
        sample!($lane, f16, |half| half.into(), |value| Self::from_f64(value.into()));
        sample!($lane, f32, |float| float as $lane, |value| value as Self);
        sample!($lane, f64, |float| float as $lane, |value| value as Self);
        float_lane!(@integers $lane: u8, i8, u16, i16, u32, i32, u64, i64);
    };
    (@integers $lane:ident: $($integer:ty),*) => {$(
        sample!($lane, $integer, |integer| integer as $lane, |value| {
            if size_of::<Self>() >= size_of::<$lane>() {
                return value.round_ties_even() as Self;
            }
            // Unlike `as`, this vectorises: adding 1.5 / epsilon leaves the rounded integer in the low bits.
            let value = if Self::MIN != 0 && value.is_nan() { 0.0 } else { value };
            let raised = if value > Self::MIN as $lane { value } else { Self::MIN as $lane };
            let clipped = if raised < Self::MAX as $lane { raised } else { Self::MAX as $lane };
            (clipped + 1.5 / $lane::EPSILON).to_bits() as Self
        });
    )*};
}

float_lane!(f32, F32, f32s, single, [Element::U8, Element::U16], u8, u16);
float_lane!(f64, F64, f64s, double, [Element::F64; 2], f64, f64);
