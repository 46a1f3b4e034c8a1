//! Kernels, filters and the tables made of them. All is worked out in float64, and rounded last.

mod batch;
mod bernstein;
mod deviation;
mod disc;
mod factored;
mod filter;
mod gather;
mod kernel;
mod knee;
mod nested;
mod profile;
mod resampling;
mod rounded;
mod taps;
mod transposed;

pub use batch::{BATCH_ROWS, Batch};
pub use deviation::{Arithmetic, Deviation, FIXED_ONE, FIXED_ROUNDING};
pub use disc::{Disc, Focus, WindowPair};
pub use factored::{CHUNK, Factored, Smooth};
pub use filter::Filter;
pub use gather::{CELL, Fold, Gather, Scatter, Zoom};
pub use kernel::Kernel;
pub use knee::knee;
pub use nested::Nested;
pub use profile::Profile;
pub use resampling::{Resampling, Sampler, gcd};
pub use rounded::Weights;
pub use taps::{Factoring, Form, Taps};
pub use transposed::{Forward, Transposed};
