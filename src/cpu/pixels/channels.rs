//! Moves values between the channels of pixels. Blocks of a fixed size become swizzles, where plain loops would
//! store one element at a time.

use crate::cpu::simd::lane::{Lane, Vector, lanes, load, picks, splat, store, store_some};
use fearless_simd::prelude::*;

/// The pixels of a block.
const BLOCK: usize = 8;

type Mask<S, W> = <Vector<S, W> as SimdBase<S>>::Mask;
type Block<W, const CHANNELS: usize> = [[W; BLOCK]; CHANNELS];

#[inline(always)]
fn blocks<W, const CHANNELS: usize>(values: &[W], pixels: usize) -> &[Block<W, CHANNELS>] {
    &values.as_chunks().0.as_chunks().0[..pixels.div_ceil(BLOCK)]
}

#[inline(always)]
fn blocks_mut<W, const CHANNELS: usize>(values: &mut [W]) -> &mut [Block<W, CHANNELS>] {
    values.as_chunks_mut().0.as_chunks_mut().0
}

#[inline(always)]
fn fill<W, const CHANNELS: usize>(block: &mut Block<W, CHANNELS>, element: impl Fn(usize) -> W) {
    // Keeps the compiler from vectorising the loop over blocks, in place of the block.
    std::hint::black_box(());
    for (vector, places) in block.iter_mut().enumerate() {
        for (lane, place) in places.iter_mut().enumerate() {
            *place = element(vector * BLOCK + lane);
        }
    }
}

/// Gives each channel its pixel's value. Both arrays have room for whole blocks.
#[inline(always)]
pub fn spread<W: Copy, const CHANNELS: usize>(values: &[W], pixels: usize, places: &mut [W]) {
    for (places, &[values]) in
        blocks_mut::<W, CHANNELS>(places).iter_mut().zip(blocks::<W, 1>(values, pixels))
    {
        fill(places, |at| values[at / CHANNELS]);
    }
}

/// Changes each vector of `values`, given the last element of each lane's pixel, and which lanes are such
/// ones. Pixels have two or four channels.
#[inline(always)]
pub fn change_by_last<S: Simd, W: Lane>(
    simd: S,
    values: &mut [W],
    channels: usize,
    change: impl Fn(Vector<S, W>, Vector<S, W>, Mask<S, W>) -> Vector<S, W>,
) {
    let lanes = lanes::<S, W>();
    let last = |at: usize| at | (channels - 1);
    let picks = picks::<S, W>(simd, &std::array::from_fn(|lane| last(lane) as i32));
    let is_last = lasts_from::<S, W>(simd, 0, channels);
    let (whole, rest) = values.split_at_mut(values.len() / lanes * lanes);
    for at in (0..whole.len() / lanes).map(|index| index * lanes) {
        let vector = load::<S, W, W>(simd, &whole[at..]);
        // Two doubles may be only half of a pixel.
        let changed = if lanes < 4 && lanes < channels {
            change(vector, splat(simd, whole[last(at)]), lasts_from::<S, W>(simd, at, channels))
        } else {
            change(vector, vector.swizzle_dyn(picks), is_last)
        };
        store::<S, W, W>(changed, &mut whole[at..]);
    }
    if !rest.is_empty() {
        let mut vector = splat(simd, W::default());
        vector.as_mut_slice()[..rest.len()].copy_from_slice(rest);
        store_some::<S, W, W>(change(vector, vector.swizzle_dyn(picks), is_last), rest);
    }
}

/// Which lanes of the vector at element `first` hold a last channel.
#[inline(always)]
fn lasts_from<S: Simd, W: Lane>(simd: S, first: usize, channels: usize) -> Mask<S, W> {
    let of_pixels: u64 = if channels == 4 { 0x8888_8888 } else { 0xaaaa_aaaa };
    Mask::<S, W>::from_bitmask(simd, of_pixels >> (first % 4))
}

/// Makes pixels of three values and their weight, of which `weights` has a copy for each.
#[inline(always)]
pub fn join_weight<W: Copy>(values: &[W], weights: &[W], pixels: &mut [W]) {
    let (whole, rest) = pixels.split_at_mut(pixels.len() - pixels.len() % (4 * BLOCK));
    let done = whole.len() / 4;
    let sources = blocks::<W, 3>(values, done).iter().zip(blocks::<W, 3>(weights, done));
    let element = |values: &[W], weights: &[W], at: usize| {
        if at % 4 == 3 { weights[at / 4 * 3 + 2] } else { values[at / 4 * 3 + at % 4] }
    };
    for (pixels, (&values, &weights)) in blocks_mut::<W, 4>(whole).iter_mut().zip(sources) {
        fill(pixels, |at| element(values.as_flattened(), weights.as_flattened(), at));
    }
    for (at, place) in rest.iter_mut().enumerate() {
        *place = element(values, weights, 4 * done + at);
    }
}

/// Pairs each of the three values of such pixels with the weight.
#[inline(always)]
pub fn pair_weight<W: Copy>(pixels: &[W], pairs: &mut [W]) {
    let source = |at: usize| at / 6 * 4 + if at % 2 == 1 { 3 } else { at % 6 / 2 };
    let done = pixels.len() / (4 * BLOCK) * BLOCK;
    for (pairs, &pixels) in blocks_mut::<W, 6>(pairs).iter_mut().zip(blocks::<W, 4>(pixels, done)) {
        fill(pairs, |at| pixels.as_flattened()[source(at)]);
    }
    for at in 6 * done..pixels.len() / 4 * 6 {
        pairs[at] = pixels[source(at)];
    }
}
