//! Runs a stencil on the image where it lies. Only a frame along the border is padded, since copying every pixel
//! would take as long as a small stencil does.

use super::kinds::apply;
use super::pads::Pads;
use crate::array::{Image, Region, Span, View, ViewMut};
use crate::cpu::simd::lane::Lane;
use crate::error::Result;
use crate::plan::{PlaneKind, PlanePass};
use fearless_simd::Simd;

/// The frame's sides are as wide as a patch of the widest vectors.
const SIDE_BYTES: usize = 256;
/// A tile is at least this many times as large as a side of its frame.
const FEWEST_SIDES: usize = 4;

/// The height and the width of the frame's sides.
fn sides(pass: &PlanePass, outputs: &Region, element_size: usize) -> [usize; 2] {
    let pixel_bytes = outputs.inner(pass.axes[1]) * element_size;
    [pass.padding[0], pass.padding[1].max(SIDE_BYTES.div_ceil(pixel_bytes))]
}

/// Whether [`apply_unpadded`] can make these `outputs`, and is worth it.
pub fn suits_unpadded(pass: &PlanePass, outputs: &Region, element_size: usize) -> bool {
    let mut sides = pass.axes.into_iter().zip(sides(pass, outputs, element_size));
    matches!(pass.kind, PlaneKind::Stencil { .. })
        && sides.all(|(axis, side)| outputs[axis].len >= FEWEST_SIDES * side)
}

/// `source` is that of the `pads`, and has type `W`.
pub fn apply_unpadded<S: Simd, W: Lane>(
    simd: S,
    pass: &PlanePass,
    pads: Pads,
    source: &View,
    target: &mut ViewMut,
) -> Result<()> {
    for part in parts(pass, &target.layout().region, size_of::<W>()) {
        let reads = pads.read_by(&part);
        let target = &mut target.window(&part);
        if let Some(inside) = pads.moved(source, &reads) {
            apply::<S, W>(simd, pass, &inside, target)?;
        } else {
            let mut padded = Image::new(&reads, W::ELEMENT)?;
            pads.fill::<S, W>(simd, source, &mut padded.view_mut());
            apply::<S, W>(simd, pass, &padded.view(), target)?;
        }
    }
    Ok(())
}

/// The middle of `outputs`, which brings the source into the cache, and then the sides that read a border.
fn parts(pass: &PlanePass, outputs: &Region, element_size: usize) -> Vec<Region> {
    let mut middle = outputs.clone();
    let mut parts = Vec::with_capacity(5);
    for (which, side) in sides(pass, outputs, element_size).into_iter().enumerate() {
        let axis = pass.axes[which];
        let Span { mut start, mut len, axis_len } = middle[axis];
        if start < pass.padding[which] {
            parts.push(middle.with(axis, Span { start, len: side, axis_len }));
            start += side;
            len -= side;
        }
        if start + len + pass.padding[which] > axis_len {
            len -= side;
            parts.push(middle.with(axis, Span { start: start + len, len: side, axis_len }));
        }
        middle[axis] = Span { start, len, axis_len };
    }
    parts.push(middle);
    parts.reverse();
    parts
}
