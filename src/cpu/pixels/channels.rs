//! Moves values between the channels of pixels. Blocks of a fixed size become swizzles, where plain loops would
//! store one element at a time.

use crate::cpu::simd::lane::{Lane, lanes, load, picks, store};
use fearless_simd::prelude::*;

/// The pixels of a block.
const BLOCK: usize = 8;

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

/// Changes each element, given its pixel's last one and its own entry in `pattern`, which repeats with the pixels.
/// They have two or four channels.
#[inline(always)]
pub fn change_by_last<S: Simd, W: Lane>(
    simd: S,
    values: &mut [W],
    channels: usize,
    pattern: &[W],
    change: impl Fn(W, W, W) -> W,
) {
    let lanes = lanes::<S, W>();
    let last = |at: usize| at | (channels - 1);
    let done = if lanes < channels { 0 } else { values.len() / lanes * lanes };
    let picks = picks::<S, W>(simd, &std::array::from_fn(|lane| last(lane) as i32));
    let entries = load::<S, W, W>(simd, pattern);
    for places in values[..done].chunks_exact_mut(lanes) {
        let mut vector = load::<S, W, W>(simd, places);
        let lasts = vector.swizzle_dyn(picks);
        for lane in 0..lanes {
            vector[lane] = change(vector[lane], lasts[lane], entries[lane]);
        }
        store::<S, W, W>(vector, places);
    }
    for at in done..values.len() {
        values[at] = change(values[at], values[last(at)], pattern[at]);
    }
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
