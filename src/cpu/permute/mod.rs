//! Copies between two arrays that lie in different ways, such as Fortran's order and C's, or BGR and RGB.

mod copy;
mod interleave;
mod swizzle;
mod transpose;

pub use copy::copy;
