//! A pass along one axis: lays the source out as rows that the sums can add up.

mod gathered;
mod lines;
mod on_demand;
mod padded;
mod ring;
mod route;
pub mod separable;
mod shifted;
mod shuffle;
mod transpose;

pub use lines::apply;
pub use on_demand::OnDemand;
pub use padded::Padding;
pub use route::{Route, Sizes, even_parts, segment_len};
pub use shuffle::period;
