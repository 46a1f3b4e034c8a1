//! Transposes square blocks of vectors in their registers.

use super::{each_lane, unroll};
use fearless_simd::prelude::*;

/// Transposes each square block among the first `count` vectors.
#[inline(always)]
pub fn transposed<S: Simd, V: SimdBase<S>, const N: usize>(mut vectors: [V; N], count: usize) -> [V; N] {
    unroll!(_round < V::LEN.ilog2() as usize => { vectors = zip_round(&vectors, count); });
    vectors
}

/// Each round of zips rotates the bits of an element's (vector, lane) index within its block by one.
#[inline(always)]
fn zip_round<S: Simd, V: SimdBase<S>, const N: usize>(vectors: &[V; N], count: usize) -> [V; N] {
    let half = V::LEN / 2;
    let mut zipped = *vectors;
    each_lane!(pair < count / 2 => {
        let low = pair / half * V::LEN + pair % half;
        (zipped[2 * pair % N], zipped[(2 * pair + 1) % N]) = vectors[low % N].interleave(vectors[(low + half) % N]);
    });
    zipped
}
