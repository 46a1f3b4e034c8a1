//! Moves a window along two neighbouring vectors, where that is cheaper than loading it again.

use super::lane::{Lane, Vector};
use fearless_simd::prelude::*;

/// A window moves by a multiple of this many bytes. Intel's processors take twice as long over smaller units.
pub const SLIDE_UNIT: usize = 4;

/// With AVX-512 nearly every shifted load straddles two cache lines, and one instruction slides by any amount.
#[inline(always)]
pub const fn has_slides<S: Simd, W: Lane>() -> bool {
    cfg!(target_arch = "x86_64") && size_of::<Vector<S, W>>() == 64
}

/// The vector that starts `bytes` into `low`, and goes on into `high`.
#[inline(always)]
pub fn slide<S: Simd, W: Lane>(low: Vector<S, W>, high: Vector<S, W>, bytes: usize) -> Vector<S, W> {
    #[cfg(target_arch = "x86_64")]
    if let Some(token) = low.token().level().as_avx512() {
        use bytemuck::{cast_slice, cast_slice_mut};
        use fearless_simd::{u8x64, u32x16};
        fearless_simd::kernel!(
            #[inline(always)]
            fn permute(token: Avx512, low: &[u8], high: &[u8], units: u32, window: &mut [u8]) {
                let picks = u32x16::from_fn(token, |unit| unit as u32) + units;
                let low = u8x64::from_slice(token, low);
                let high = u8x64::from_slice(token, high);
                let picked =
                    std::arch::x86_64::_mm512_permutex2var_epi32(low.into(), picks.into(), high.into());
                u8x64::simd_from(token, picked).store_slice(window);
            }
        );
        let mut window = low;
        let units = (bytes / SLIDE_UNIT) as u32;
        permute(
            token,
            cast_slice(low.as_slice()),
            cast_slice(high.as_slice()),
            units,
            cast_slice_mut(window.as_mut_slice()),
        );
        return window;
    }
    let _ = (low, high, bytes);
    unreachable!("this instruction set has no slides")
}
