//! Hands a pass over a plane to the loop for its kind.

use super::pads::Pads;
use super::pictures::Pictures;
use super::{disc, scatter, stencil, zoom};
use crate::array::{View, ViewMut};
use crate::cpu::simd::convert::Convert;
use crate::cpu::simd::lane::{Float, Lane};
use crate::error::Result;
use crate::plan::{Gather, PlaneKind, PlanePass};
use fearless_simd::Simd;

pub fn apply<S: Simd, W: Lane>(simd: S, pass: &PlanePass, source: &View, target: &mut ViewMut) -> Result<()> {
    let pictures = &Pictures::<W>::new(pass, source, &target.layout().region);
    let target = &mut target.lines(Some(pass.axes[0]), pass.axes[1]);
    match &pass.kind {
        PlaneKind::Stencil { shifts, weights } => stencil::apply(simd, shifts, weights, pictures, target),
        PlaneKind::Disc(disc) => disc::of_one_radius(simd, disc, pictures, target),
        PlaneKind::Gather(Gather::Zoom(zoom)) => zoom::apply(simd, zoom, pictures, target),
        PlaneKind::Gather(Gather::Scatter(_)) => unreachable!("a scatter needs floats"),
    }
}

/// For the kinds that [`PlaneKind::needs_floats`]. `sources` holds the picture, and its radius map if it has
/// one. If there are `pads`, the picture is their source.
pub fn apply_in_floats<S: Simd, W: Float + Convert>(
    simd: S,
    pass: &PlanePass,
    pads: Option<Pads>,
    sources: &[View],
    target: &mut ViewMut,
) -> Result<()> {
    if let (PlaneKind::Gather(Gather::Scatter(scatter)), Some(pads)) = (&pass.kind, pads) {
        return scatter::apply_far::<S, W>(simd, scatter, pass, pads, &sources[0], target);
    }
    let pictures = &Pictures::<W>::new(pass, &sources[0], &target.layout().region);
    let map = sources.get(1).map(|map| (map, pass.axes[0]));
    let target = &mut target.lines(Some(pass.axes[0]), pass.axes[1]);
    match &pass.kind {
        PlaneKind::Disc(disc) => disc::of_many_radii(simd, disc, pictures, map, target),
        PlaneKind::Gather(Gather::Scatter(scatter)) => scatter::apply(simd, scatter, pictures, target),
        _ => unreachable!("every lane type runs the other kinds"),
    }
}
