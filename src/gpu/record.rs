//! Turns a tile into a list of dispatches. Plain data: nothing here touches a device.

use super::shaders::{MOST_LANES, OUTPUTS, Shader, THREADS};
use crate::array::{Element, Region};
use crate::plan::{
    Alpha, AxisPass, BLOCK, Form, NodeId, Op, Plan, PlaneKind, PlanePass, PointPass, Tile, Weights,
};
use std::ops::Range;

/// lavapipe silently ends an invocation's loops after 65,535 turns, so long kernels take several dispatches.
const MOST_BLOCKS: usize = 32;
/// Multiply-adds that even a slow GPU finishes long before the system would reset it.
pub const MOST_WORK: f64 = 2e10;

/// A buffer: an index into [`Recording::slots`].
pub type Slot = usize;
pub type Parameters = Vec<(&'static str, i32)>;

macro_rules! parameters {
    ($($name:ident $(: $value:expr)?),* $(,)?) => {
        vec![$((stringify!($name), parameters!(@value $name $($value)?) as i32)),*]
    };
    (@value $name:ident) => { $name };
    (@value $name:ident $value:expr) => { $value };
}

pub struct Dispatch {
    pub shader: Shader,
    pub inputs: Vec<Slot>,
    pub output: Slot,
    pub parameters: Parameters,
    pub groups: usize,
    pub work: f64,
}

#[derive(Default)]
pub struct Recording {
    pub double: bool,
    /// Sizes in bytes. The tile's given parts come first.
    pub slots: Vec<usize>,
    pub dispatches: Vec<Dispatch>,
    /// Weights and tables of indices.
    pub constants: Vec<u8>,
    pub output: Slot,
}

/// A slot, and the region that it holds.
#[derive(Clone)]
struct Held {
    slot: Slot,
    region: Region,
}

impl Recording {
    /// `channel_stride` is the step between a pixel's channels in the image and the result.
    pub fn new(plan: &Plan, tile: &Tile, channel_stride: usize) -> Self {
        let working = plan.float_precision();
        let mut this = Self { double: working == Element::F64, ..Self::default() };
        this.slots
            .extend(tile.given().map(|part| part.region.size() * plan.element(part.node, working).size()));
        let (mut held, mut given_slots) = (Vec::<Held>::new(), 0..);
        for part in &tile.parts {
            let slot = if part.given {
                given_slots.next()
            } else {
                let inputs = plan.nodes[part.node].inputs.iter().map(|&input| held[tile.find(input)].clone());
                Some(this.node(plan, part.node, inputs.collect(), &part.region, channel_stride))
            };
            held.extend(slot.map(|slot| Held { slot, region: part.region.clone() }));
        }
        this.output = held[held.len() - 1].slot;
        this
    }

    fn node(
        &mut self,
        plan: &Plan,
        node: NodeId,
        inputs: Vec<Held>,
        region: &Region,
        channel_stride: usize,
    ) -> Slot {
        match &plan.nodes[node].op {
            Op::Source(_) => unreachable!("sources are given"),
            Op::Load => self.convert(plan, Shader::Load, &inputs, channel_stride),
            Op::Store => {
                let source =
                    self.crop(&inputs[0], &plan.reads(node, region, plan.nodes[node].inputs[0]), &[]);
                self.convert(
                    plan,
                    Shader::Store,
                    &[Held { slot: source.slot, region: region.clone() }],
                    channel_stride,
                )
            }
            Op::Axis(pass) => {
                let source = self.crop(&inputs[0], region, &[pass.axis]);
                self.along(pass, &source, region)
            }
            Op::Point(pass) => {
                let slots = inputs.iter().map(|input| self.crop(input, region, &[]).slot).collect();
                self.point(pass, slots, region.size())
            }
            Op::Plane(pass) => {
                let source = self.crop(&inputs[0], region, &pass.axes);
                self.plane(
                    pass,
                    &source,
                    inputs.get(1).map(|map| map.slot),
                    region,
                    pass.work(&plan.nodes[node].shape),
                )
            }
        }
    }

    fn working_slot(&mut self, elements: usize) -> Slot {
        self.slots.push(elements * if self.double { 8 } else { 4 });
        self.slots.len() - 1
    }

    /// Appends a table, and returns where it starts.
    fn table<T: bytemuck::Pod>(&mut self, entries: impl IntoIterator<Item = T>) -> usize {
        let start = self.constants.len().next_multiple_of(8);
        self.constants.resize(start, 0);
        entries.into_iter().for_each(|entry| self.constants.extend_from_slice(bytemuck::bytes_of(&entry)));
        start / size_of::<T>()
    }

    fn reals(&mut self, values: impl IntoIterator<Item = f64>) -> usize {
        if self.double {
            self.table(values)
        } else {
            self.table(values.into_iter().map(|value| value as f32))
        }
    }

    fn weights(&mut self, weights: &Weights, taps: impl Iterator<Item = usize>) -> usize {
        if self.double {
            self.table(taps.map(|tap| weights.double[tap]))
        } else {
            self.table(taps.map(|tap| weights.single[tap]))
        }
    }

    /// Loads or stores, unless the elements are working values already.
    fn convert(&mut self, plan: &Plan, shader: Shader, inputs: &[Held], channel_stride: usize) -> Slot {
        let (pixels, count, source) = (&plan.pixels, inputs[0].region.size(), inputs[0].slot);
        let element = if shader == Shader::Load { pixels.input } else { pixels.output };
        if pixels.stores_plainly() && element == plan.float_precision() {
            return source;
        }
        let (size, highest, full_scale) = (element.size(), element.full_scale(), pixels.input.full_scale());
        let lowest = if element.is_signed_integer() { -highest - 1.0 } else { 0.0 };
        let kinds = [element.is_signed_integer(), element.is_float(), element == Element::Bool];
        let parameters = parameters![
            count, size, channel_stride,
            kind: kinds.iter().position(|&is| is).map_or(0, |index| index + 1),
            constants: self.reals([full_scale, 1.0 / full_scale, lowest, highest, f64::NAN]),
            channels: pixels.channels,
            straight_alpha: pixels.alpha == Alpha::Straight,
            linear_light: pixels.linear_light,
            omit_nan: pixels.omit_nan,
            masked: pixels.masked,
            paired: pixels.is_paired(),
        ];
        let (shader, inputs, output, threads) = if shader == Shader::Load {
            let output = self.working_slot(count << usize::from(pixels.is_paired()));
            (shader, vec![source, source, inputs[inputs.len() - 1].slot], output, count)
        } else {
            self.slots.push(count * size);
            let shader = if element == Element::F64 { Shader::StoreDoubles } else { shader };
            (shader, vec![source], self.slots.len() - 1, count.div_ceil((4 / size).max(1)))
        };
        self.dispatches.push(Dispatch {
            shader,
            inputs,
            output,
            parameters,
            groups: threads.div_ceil(THREADS),
            work: count as f64,
        });
        output
    }

    /// Cuts a node that several passes read down to one's `region`, on all axes but `except`.
    fn crop(&mut self, source: &Held, region: &Region, except: &[usize]) -> Held {
        let mut held = source.clone();
        for axis in
            (0..region.len()).filter(|axis| region[*axis] != source.region[*axis] && !except.contains(axis))
        {
            let cropped = held.region.with(axis, region[axis]);
            held = Held {
                slot: self.along(&AxisPass::copy(axis, region[axis].axis_len), &held, &cropped),
                region: cropped,
            };
        }
        held
    }

    fn along(&mut self, pass: &AxisPass, source: &Held, region: &Region) -> Slot {
        let output = self.working_slot(region.size());
        for outputs in region[pass.axis].pieces() {
            self.along_piece(pass, source, region, outputs, output);
        }
        output
    }

    fn along_piece(
        &mut self,
        pass: &AxisPass,
        source: &Held,
        region: &Region,
        outputs: Range<usize>,
        output: Slot,
    ) {
        let (axis, taps, reads) = (pass.axis, &pass.taps, pass.reads(&outputs, source.region[pass.axis]));
        let (lines, lanes) = (region.size_of(0..axis), region.inner(axis));
        let rows: Vec<_> =
            taps.rows_from(outputs.start).take(taps.weights.row_count().min(outputs.len())).collect();
        let mut parameters = parameters![
            lines, lanes,
            outputs: outputs.len(),
            first_output: region[axis].position(outputs.start),
            output_len: region[axis].len,
            source_len: source.region[axis].len,
            before: reads.before.len(),
            inside: reads.inside.len(),
            first_inside: reads.inside.start,
            edges: self.table(reads.before.iter().chain(&reads.after).map(|position| position.map_or(-1, |position| position as i32))),
            outside: self.reals(pass.outside),
            weights: self.weights(&taps.weights, rows.iter().flat_map(|(range, _)| range.clone())),
        ];
        let (elements, group_lanes) =
            (lines * outputs.len() * lanes, lanes.div_ceil(lanes.div_ceil(MOST_LANES)));
        // On short lines most of a convolving workgroup would be idle.
        let (shader, groups) = if matches!(taps.form, Form::Dense | Form::Window { .. })
            && outputs.len() * group_lanes >= THREADS
        {
            let (lane_groups, stretches) =
                (lanes.div_ceil(group_lanes), outputs.len().div_ceil(THREADS / group_lanes * OUTPUTS));
            parameters.extend(parameters![group_lanes, lane_groups, stretches]);
            (Shader::Convolve, lines * stretches * lane_groups)
        } else {
            let ends = rows.iter().scan(0, |end, (range, _)| {
                *end += range.len() as i32;
                Some(*end)
            });
            parameters.extend(parameters![
                rows: rows.len(),
                step: taps.step,
                row_starts: self.table([0].into_iter().chain(ends)),
                offsets: self.table(rows.iter().flat_map(|(range, shift)| taps.offsets[range.clone()].iter().map(move |offset| (offset + shift) as i32))),
            ]);
            (Shader::Resample, elements.div_ceil(THREADS))
        };
        let longest = rows.iter().map(|(range, _)| range.len()).max().unwrap_or(0);
        let per_dispatch = BLOCK * ((MOST_WORK / (elements * BLOCK) as f64) as usize).clamp(1, MOST_BLOCKS);
        for first_tap in (0..longest.max(1)).step_by(per_dispatch) {
            let end_tap = longest.min(first_tap + per_dispatch);
            let parameters = [parameters.clone(), parameters![first_tap, end_tap]].concat();
            let work = (elements * (end_tap - first_tap)) as f64;
            self.dispatches.push(Dispatch {
                shader,
                inputs: vec![source.slot],
                output,
                parameters,
                groups,
                work,
            });
        }
    }

    fn point(&mut self, pass: &PointPass, inputs: Vec<Slot>, count: usize) -> Slot {
        let (kind, constants) = match pass {
            PointPass::Blend(weights) => (0, self.weights(weights, weights.row(0))),
            PointPass::Magnitude => (1, 0),
            PointPass::Knee { threshold, gain } => (2, self.reals(gain.iter().copied().chain([*threshold]))),
        };
        let (parameters, output) =
            (parameters![count, kind, constants, inputs: inputs.len()], self.working_slot(count));
        self.dispatches.push(Dispatch {
            shader: Shader::Point,
            inputs,
            output,
            parameters,
            groups: count.div_ceil(THREADS),
            work: count as f64,
        });
        output
    }

    fn plane(
        &mut self,
        pass: &PlanePass,
        source: &Held,
        map: Option<Slot>,
        region: &Region,
        reads: f64,
    ) -> Slot {
        let ([y, x], count) = (pass.axes, region.size());
        let (between, columns, channels) = (region.size_of(y + 1..x), region[x].len, region.inner(x));
        let mut parameters = parameters![
            count, between, columns, channels,
            rows: region[y].len,
            top: region[y].start,
            left: region[x].start,
            source_rows: source.region[y].len,
            source_columns: source.region[x].len,
            source_top: source.region[y].position(region[y].start + pass.padding[0]),
            source_left: source.region[x].position(region[x].start + pass.padding[1]),
        ];
        let (shader, groups, own) = match &pass.kind {
            PlaneKind::Stencil { shifts, weights } => {
                let shifts = shifts
                    .iter()
                    .map(|[dy, dx]| (dy * source.region.inner(y) as isize + dx * channels as isize) as i32);
                let own = parameters![taps: shifts.len(), shifts: self.table(shifts), weights: self.weights(weights, weights.row(0))];
                (Shader::Stencil, count.div_ceil(THREADS), own)
            }
            PlaneKind::Disc(disc) => {
                let focus = disc
                    .focus
                    .iter()
                    .flat_map(|focus| [focus.centre, focus.matrix[0], focus.matrix[1]])
                    .flatten();
                let (constants, stretches) = (
                    self.reals([disc.radius, disc.headroom()].into_iter().chain(focus)),
                    columns.div_ceil(THREADS),
                );
                let own = parameters![constants, stretches, reach: pass.padding[0], has_map: map.is_some(), has_focus: disc.focus.is_some()];
                (Shader::Disc, count / columns * stretches, own)
            }
            PlaneKind::Gather(gather) => {
                let constants = self.reals([gather.centre[0], gather.centre[1], gather.pull, gather.scatter]);
                (
                    Shader::Gather,
                    count.div_ceil(THREADS),
                    parameters![constants, fewest_reads: gather.fewest_reads, seed: gather.seed],
                )
            }
        };
        parameters.extend(own);
        let (inputs, output) = ([source.slot].into_iter().chain(map).collect(), self.working_slot(count));
        self.dispatches.push(Dispatch {
            shader,
            inputs,
            output,
            parameters,
            groups,
            work: count as f64 * reads,
        });
        output
    }
}
