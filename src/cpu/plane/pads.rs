//! Pads a plane along both of its axes in one copy.

use crate::array::{Layout, Region, View, ViewMut};
use crate::cpu::axis::Padding;
use crate::cpu::simd::lane::{Lane, Sample};
use crate::cpu::simd::prefetch::prefetch_run;
use crate::plan::{AxisPass, NodeId, Op, Plan, Reads};
use fearless_simd::Simd;

/// How many rows ahead to ask for.
const ROWS_AHEAD: usize = 2;

/// The two shifts that a pass over a plane reads through.
#[derive(Clone, Copy)]
pub struct Pads<'a> {
    down: &'a AxisPass,
    across: &'a AxisPass,
    padding: [usize; 2],
}

impl<'a> Pads<'a> {
    /// The pads whose second is `node`, if it is such a one.
    pub fn ending_at(plan: &'a Plan, node: NodeId) -> Option<Self> {
        let shift = |node: NodeId| match &plan.nodes[node].op {
            Op::Axis(pass) if pass.taps.is_shift() && pass.by_line.is_none() => Some(pass),
            _ => None,
        };
        let across = shift(node)?;
        let down = shift(plan.nodes[node].inputs[0])?;
        plan.nodes[node..].iter().find_map(|reader| match &reader.op {
            Op::Plane(pass) if reader.inputs[0] == node && pass.axes == [down.axis, across.axis] => {
                Some(Self { down, across, padding: pass.padding }).filter(|pads| pads.padding[0] > 0)
            }
            _ => None,
        })
    }

    /// A `region` of the padded plane as another name for some of `source`, if none of it is border.
    pub fn moved<'b>(self, source: &View<'b>, region: &Region) -> Option<View<'b>> {
        let mut inside = region.clone();
        for pass in [self.down, self.across] {
            inside[pass.axis] = pass.moved(region[pass.axis])?;
        }
        let layout = Layout { region: region.clone(), ..source.layout.window(&inside)? };
        Some(View { bytes: source.bytes, layout })
    }

    /// What some `outputs` of the pass read of the padded plane, if it reaches equally far everywhere.
    pub fn read_by(self, outputs: &Region) -> Region {
        let mut reads = outputs.clone();
        for (pass, padding) in [self.down, self.across].into_iter().zip(self.padding) {
            reads[pass.axis].len += 2 * padding;
            reads[pass.axis].axis_len += 2 * padding;
        }
        reads
    }

    /// Where the rows and the columns of a `region` of the padded plane lie in `source`, which an earlier stage may
    /// have padded with its rows already.
    pub fn positions(self, source: &Layout, region: &Region) -> [Reads; 2] {
        [self.down, self.across].map(|pass| {
            let [held, wanted] = [source.region[pass.axis], region[pass.axis]];
            if held.axis_len == pass.source_len {
                return pass.reads(&wanted.range(), held);
            }
            let first = held.position(wanted.start);
            Reads { before: Vec::new(), inside: first..first + wanted.len, after: Vec::new() }
        })
    }

    /// The pixel beyond a constant border.
    pub fn outside<W: Lane>(self) -> [W; 8] {
        self.across.outside.map(W::from_f64)
    }

    /// Both views have each row in one piece. The target has type `W`.
    pub fn fill<S: Simd, W: Lane>(self, simd: S, source: &View, target: &mut ViewMut) {
        let run = match source.layout.element {
            from if from == W::ELEMENT => Self::fill_from::<S, W, W>,
            from if from == W::FUSED[0] => Self::fill_from::<S, W, W::Byte>,
            _ => Self::fill_from::<S, W, W::Word>,
        };
        run(self, simd, source, target)
    }

    fn fill_from<S: Simd, W: Lane, I: Sample<W>>(self, simd: S, source: &View, target: &mut ViewMut) {
        let [y, x] = [self.down.axis, self.across.axis];
        let layout = &source.layout;
        let region = &target.layout().region;
        let channels = region.inner(x);
        let [rows, columns] = self.positions(layout, region);
        let outside = self.outside();
        let padding = Padding::new(&columns, channels, &outside);
        let inside = columns.inside.start * channels..columns.inside.end * channels;
        let pitch = layout.stride(y);
        let elements = source.elements::<I>();
        let pictures = layout.offsets((0..x).filter(|&axis| axis != y));
        let mut lines = target.lines::<W>(Some(y), x);
        simd.vectorize(
            #[inline(always)]
            || {
                for (picture, start) in pictures.iter().enumerate() {
                    for index in 0..rows.count() {
                        let padded = lines.run(picture, index);
                        let Some(row) = rows.position(index) else {
                            padded.chunks_mut(channels).for_each(|pixel| fill_with_pattern(pixel, &outside));
                            continue;
                        };
                        let first = |row: usize| start.wrapping_add_signed(row as isize * pitch);
                        if let Some(ahead) = rows.position((index + ROWS_AHEAD).min(rows.count() - 1)) {
                            prefetch_run(source, first(ahead) + inside.start, inside.len());
                        }
                        padding.fill(simd, &elements[first(row)..], padded);
                    }
                }
            },
        );
    }
}

#[inline(always)]
pub fn fill_with_pattern<W: Copy>(pixel: &mut [W], pattern: &[W; 8]) {
    pixel.iter_mut().zip(pattern.iter().cycle()).for_each(|(place, &value)| *place = value);
}
