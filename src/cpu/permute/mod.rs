//! Copies between two arrays that lie in different ways, such as Fortran's order and C's, or BGR and RGB.

mod copy;
mod interleave;
mod swizzle;
mod transpose;

pub use copy::copy;

use crate::array::{Lines, View};

/// Fills the target's lines from the source's lines, which start at the given bytes.
type Loop<S> = fn(S, &View, &[usize], Lines<u8>);
