//! Instruction sets, lane types and the small pieces that every loop uses.

pub mod convert;
pub mod lane;
pub mod level;
pub mod prefetch;
pub mod slide;
pub mod stream;
pub mod zip;

/// Repeats a block for each constant below `count`, at most 8, so that arrays it indexes stay in registers.
macro_rules! unroll {
    ($index:ident < $count:expr => $body:block) => {
        $crate::cpu::simd::unroll!(@each $index, $count, $body, 0 1 2 3 4 5 6 7)
    };
    (@each $index:ident, $count:expr, $body:block, $($value:literal)*) => {{$(
        let $index: usize = $value;
        #[allow(unconditional_panic, reason = "indices past the count are never reached")]
        if $index < $count $body
    )*}};
}
pub(super) use unroll;

/// Repeats a block for each constant below `count`, at most [`lane::MOST_LANES`].
macro_rules! each_lane {
    ($index:ident < $count:expr => $body:block) => {
        $crate::cpu::simd::unroll!(eighth < $count.div_ceil(8) => {
            $crate::cpu::simd::unroll!(step < $count.saturating_sub(8 * eighth) => {
                let $index = (8 * eighth + step) % $crate::cpu::simd::lane::MOST_LANES;
                $body
            });
        })
    };
}
pub(super) use each_lane;
