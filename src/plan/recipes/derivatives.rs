//! Gaussian derivatives and their combinations, for `gblur.ndimage`.

use super::terms::combine;
use crate::plan::graph::{Graph, Repeated};
use crate::plan::image::Canvas;
use crate::plan::weights::Profile;

/// The filter along one axis: its standard deviation, reach and order of derivative.
pub type Derivative = (f64, usize, usize);

/// Each term has an entry for each blurred axis. [`combine`] says what becomes of them.
pub fn derivatives(canvas: Canvas, terms: &[Vec<Derivative>], magnitude: bool) -> Graph {
    let kernel = |(which, &(sigma, reach, order)): (usize, &Derivative)| Repeated {
        which,
        profile: Profile::Gaussian { sigma, reach, order },
        count: 1,
    };
    combine(canvas, terms.iter().map(|term| term.iter().enumerate().map(kernel).collect()), magnitude)
}
