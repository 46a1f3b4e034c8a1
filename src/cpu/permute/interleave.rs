//! Joins a few planes into the channels of a picture.

use super::Loop;
use crate::array::{Lines, View};
use crate::cpu::simd::unroll;
use fearless_simd::Simd;

/// For channels of `unit` bytes.
pub fn interleaver<S: Simd>(unit: usize, channels: usize) -> Option<Loop<S>> {
    let loops: [Loop<S>; 3] = match unit {
        1 => [interleave::<S, 1, 2>, interleave::<S, 1, 3>, interleave::<S, 1, 4>],
        2 => [interleave::<S, 2, 2>, interleave::<S, 2, 3>, interleave::<S, 2, 4>],
        4 => [interleave::<S, 4, 2>, interleave::<S, 4, 3>, interleave::<S, 4, 4>],
        _ => return None,
    };
    loops.get(channels.checked_sub(2)?).copied()
}

/// Each target line takes `N` source lines. The compiler vectorises this loop.
fn interleave<S: Simd, const UNIT: usize, const N: usize>(
    simd: S,
    source: &View,
    starts: &[usize],
    mut target: Lines<u8>,
) {
    simd.vectorize(
        #[inline(always)]
        || {
            for (line, starts) in starts.as_chunks::<N>().0.iter().enumerate() {
                let pixels = target.line(line).as_chunks_mut::<UNIT>().0.as_chunks_mut::<N>().0;
                let mut planes = [&[][..]; N];
                unroll!(channel < N => {
                    planes[channel] = &source.bytes[starts[channel]..].as_chunks::<UNIT>().0[..pixels.len()];
                });
                for (x, pixel) in pixels.iter_mut().enumerate() {
                    unroll!(channel < N => { pixel[channel] = planes[channel][x]; });
                }
            }
        },
    );
}
