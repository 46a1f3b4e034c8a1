//! Runs a plan with SIMD and threads. Each loop is written once, over the instruction set and the lane type.
//!
//! `steps` turns a tile into a list of steps, which `cost` prices and `execute` runs. The steps call `axis`,
//! `plane`, `point` and `pixels`, which are made of the inner loops in `sums` and the lanes in `simd`.

mod axis;
mod by_line;
mod cost;
mod execute;
mod permute;
mod pixels;
mod plane;
mod point;
mod simd;
mod stage;
mod steps;
mod sums;

pub use axis::Route;
pub use cost::CpuCost;
pub use simd::level;
pub use simd::prefetch::prefetch;
pub use stage::{KeptSteps, run_stage};
pub use steps::{FORCED_ROUTE, Rate};
