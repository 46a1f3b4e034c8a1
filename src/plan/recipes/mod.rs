//! The graph for each public function. Recipes say what is computed, and nothing of how.

mod blur;
mod correlation;
mod derivatives;
mod lens;
mod motion;
mod picture;
mod pyramid;
mod reduce;
mod terms;

pub use blur::{Blur, Kernels, Radius, Shape, blur, kawase};
pub use correlation::{AxisTaps, separable, stencil, uniform};
pub use derivatives::derivatives;
pub use lens::{bokeh, iris, tilt_shift};
pub use motion::{directional, grainy, radial};
pub use pyramid::{bloom, dual};
