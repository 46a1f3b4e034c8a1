//! Passes that read in two axes at once.

mod disc;
mod fetch;
mod kinds;
mod pads;
mod pictures;
mod scatter;
mod stencil;
mod unpadded;
mod zoom;

pub use kinds::{apply, apply_in_floats};
pub use pads::Pads;
pub use scatter::is_far;
pub use unpadded::{apply_unpadded, suits_unpadded};
