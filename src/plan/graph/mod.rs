//! What a call computes, exactly. A graph holds formulas and not tables, so it is cheap to make.

mod choices;
mod chunking;
mod operations;
mod size;
mod spread;
mod transpose;

pub use choices::Choices;
pub use operations::{Graph, MOST_PARTS, Neighbourhood, Operation, Promise, Repeated, Value, Varied};
