//! Decides what the engines compute, and in what pieces. Each folder imports only those listed before it.
//!
//! - `image`: what the planner is given.
//! - `weights`: kernels, filters and the tables made of them.
//! - `graph`: what a call computes, exactly.
//! - `recipes`: the graph for each public function.
//! - `passes`: a *plan*, which is what engines run.
//! - `lowering`: turns a graph into a plan, with the approximations that an engine has and the bounds allow.
//! - `schedule`: cuts a plan into stages and tiles.

mod graph;
mod image;
mod lowering;
mod passes;
pub mod recipes;
pub mod schedule;
mod weights;

pub use graph::{Graph, Promise};
pub use image::{Alpha, Border, Canvas, Map, Nodata, PATTERN_LEN, Pattern, Pixels};
pub use lowering::{Abilities, lower};
pub use passes::{AxisPass, MAX_INPUTS, NodeId, Op, Plan, PlaneKind, PlanePass, PointPass, Reads, Source};
pub use schedule::{Part, Tile};
pub use weights::{
    BATCH_ROWS, Batch, CELL, CHUNK, Disc, FIXED_ONE, Factored, Factoring, Filter, Focus, Fold, Form, Gather,
    Nested, Scatter, Taps, Weights, WindowPair, Zoom, knee,
};
