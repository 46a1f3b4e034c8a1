//! What the steps depend on besides their tile, and the routes that follow from it.

use super::work::{Source, cheapest_route};
use crate::array::{Element, Layout, Region, Span};
use crate::cpu::axis::{Route, Sizes};
use crate::cpu::simd::level;
use crate::plan::AxisPass;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// An index into [`Route::NAMES`], or beyond them.
pub static FORCED_ROUTE: AtomicUsize = AtomicUsize::new(usize::MAX);

/// What the steps depend on, besides the tile and its arrays.
#[derive(Clone, Copy, PartialEq)]
pub struct Settings {
    pub vector_bytes: usize,
    /// Tests have passes take this route wherever they can.
    pub route: Option<Route>,
}

impl Settings {
    pub fn current() -> Self {
        let route = Route::NAMES.get(FORCED_ROUTE.load(Relaxed)).map(|&(_, route)| route);
        Self { vector_bytes: level::vector_bytes(), route }
    }
}

/// Chooses the routes of a plan's passes.
#[derive(Clone, Copy)]
pub struct Router {
    pub settings: Settings,
    pub precision: Element,
}

impl Router {
    /// With runs that start at axis `from`.
    pub fn sizes(self, pass: &AxisPass, region: &Region, from: usize) -> Sizes {
        Sizes {
            lines: region.size_of(0..pass.axis) * region.size_of(pass.axis + 1..from),
            outputs: region[pass.axis].len,
            run: region.size_of(from..region.len()),
            lanes: self.settings.vector_bytes >> self.precision.size().trailing_zeros(),
        }
    }

    pub fn along(self, pass: &AxisPass, source: &Layout, target: &Layout) -> (Route, Sizes) {
        let from = source.contiguous_from().max(target.contiguous_from()).max(pass.axis + 1);
        let sizes = self.sizes(pass, &target.region, from);
        (self.route(pass, sizes, target.region[pass.axis], Source::of(source, pass.axis)), sizes)
    }

    pub fn route(self, pass: &AxisPass, sizes: Sizes, outputs: Span, source: Source) -> Route {
        // A span that wraps is made in two pieces, by one route.
        let shortest = outputs.pieces().map(|piece| piece.len()).min().unwrap_or(0);
        let routes =
            Route::possible(&pass.taps, Sizes { outputs: shortest, ..sizes }, pass.reads_constant(outputs));
        let forced = self.settings.route.filter(|route| routes.contains(route));
        forced.unwrap_or_else(|| cheapest_route(routes, pass, sizes, source, self.precision))
    }
}
