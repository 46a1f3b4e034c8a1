//! Cuts a row of outputs into the columns that are summed together.

use std::ops::Range;

/// Ranges of up to `vectors` vectors that cover `width`. The last may overlap the one before.
pub fn strips(width: usize, vectors: usize, lanes: usize) -> impl Iterator<Item = Range<usize>> {
    (0..width).step_by(vectors * lanes).map(move |left| {
        let left = left.min(width - lanes);
        left..width.min(left + vectors * lanes)
    })
}

/// Fills `$target` from element `$done` on. `$sums` gives the `$N` vectors that start at element `$x`.
///
/// Several vectors at once hide the latency of each one's chain of additions. The last group may overlap the one
/// before.
macro_rules! fill_in_groups {
    ($target:ident, $done:expr, |$x:ident, $N:ident| $sums:expr) => {{
        let mut done = $done;
        fill_in_groups!(@of 8, while more than 5, $target, done, $x, $N, $sums);
        fill_in_groups!(@of 4, while more than 1, $target, done, $x, $N, $sums);
        fill_in_groups!(@of 1, while more than 0, $target, done, $x, $N, $sums);
        assert!(done == $target.len(), "a row holds a vector");
    }};
    (@of $vectors:literal, while more than $left:literal, $target:ident, $done:ident, $x:ident, $N:ident, $sums:expr) => {{
        const $N: usize = $vectors;
        let lanes = lanes::<S, W>();
        let width = $target.len();
        while width >= $N * lanes && width - $done > $left * lanes {
            let $x = $done.min(width - $N * lanes);
            let sums = $sums;
            let results = &mut $target[$x..][..$N * lanes];
            unroll!(index < $N => { store::<S, W, O>(sums[index], &mut results[index * lanes..]); });
            $done = $x + $N * lanes;
        }
    }};
}
pub(super) use fill_in_groups;
