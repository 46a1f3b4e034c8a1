//! What the planner is given: an image's shape, its borders, and what its numbers mean.

mod border;
mod canvas;
mod map;
mod pixels;

pub use border::Border;
pub use canvas::{Canvas, Line};
pub use map::Map;
pub use pixels::{Alpha, Nodata, PATTERN_LEN, Pattern, Pixels};
