//! The inner loops: every output row is a weighted sum of source rows.
//!
//! All of them add a pixel's products in the same order, so it does not matter which one a tile takes. A
//! symmetric kernel has an order of its own, which `pairs_down` and `pairs_along` share.

mod blocks;
mod columns;
mod factored;
mod nested;
mod pairs_along;
mod pairs_apart;
mod pairs_down;
mod row;
mod running;
mod short;
mod source;
mod spaced;
mod sweep;
mod tall;
mod taps;

pub use blocks::{BLOCK, has_blocks};
pub use pairs_along::sum_pairs_along;
pub use pairs_down::sum_pairs_down;
pub use row::{sum_row, sum_taps};
pub use short::{has_short_rows, sum_short_rows};
pub use source::SourceRows;
pub use spaced::sum_spaced_rows;
pub use sweep::sweep_rows;
pub use tall::{TALL_VECTORS, sum_tall_row};
pub use taps::apply_taps;
