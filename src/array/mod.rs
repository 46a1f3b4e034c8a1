//! Strided arrays in host memory, and the boxes of indices that cut them into tiles.

mod buffer;
mod copy;
mod element;
mod layout;
mod region;
mod view;

pub use buffer::{Buffer, CACHE_LINE, Image};
pub use copy::{copy, copy_threaded};
pub use element::Element;
pub use layout::{LONG_RUN, Layout};
pub use region::{Dims, Grid, Region, Span};
pub use view::{Lines, Rows, View, ViewMut};
