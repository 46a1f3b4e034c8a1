//! Runs a task only on the parts of an image that `where` covers, so that its cost follows their area.

mod bounds;
mod cells;
mod pieces;
mod run;

pub use run::{check_shares, paste, patches, run_covered};
