//! Lists the steps of a tile, leaving out the arrays that it can do without.

use super::list::{Action, Operand, Place, Step};
use super::settings::{Router, Settings};
use super::work::Source;
use crate::array::{LONG_RUN, Layout, Region};
use crate::cpu::axis::Route;
use crate::cpu::plane::{Pads, is_far, suits_unpadded};
use crate::cpu::simd::lane::fused_elements;
use crate::cpu::simd::stream::STREAMED_BYTES;
use crate::plan::{AxisPass, Border, Form, NodeId, Op, Part, Plan, Tile};
use smallvec::SmallVec;

pub struct Recorder<'a> {
    plan: &'a Plan,
    tile: &'a Tile,
    router: Router,
    steps: Vec<Step>,
    /// For each part of the tile so far, where it lies.
    values: Vec<Operand>,
}

impl<'a> Recorder<'a> {
    /// `given` says how each node that exists already lies in memory.
    pub fn record(
        plan: &'a Plan,
        tile: &'a Tile,
        settings: Settings,
        given: impl Fn(NodeId) -> Layout,
        target: &Layout,
    ) -> Vec<Step> {
        let room = tile.parts.len();
        let router = Router { settings, precision: plan.precision };
        let mut this =
            Self { plan, tile, router, steps: Vec::with_capacity(room), values: Vec::with_capacity(room) };
        let last = this.last_pass();
        for part in tile.parts.iter().take_while(|part| part.node != last) {
            let value = if part.given {
                Operand { place: Place::Given(part.node), layout: given(part.node), unmade: None }
            } else {
                let scratch = || Layout::dense(part.region.clone(), plan.precision);
                this.without_a_step(part).unwrap_or_else(|| this.pass(part.node, scratch(), None))
            };
            this.values.push(value);
        }
        if target.is_clean() && has_whole_rows(plan, last, target) {
            this.pass(last, target.clone(), Some(Place::Target));
        } else {
            let result = this.pass(last, Layout::dense(target.region.clone(), target.element), None);
            this.push(Action::Copy, [result].into(), target.clone(), Some(Place::Target));
        }
        this.steps
    }

    /// The node that writes the tile's output: the one before a plain store, where it can do the converting.
    fn last_pass(&self) -> NodeId {
        let Self { plan, tile, .. } = *self;
        let root = tile.output().node;
        let (Op::Store, &[before]) = (&plan.nodes[root].op, &plan.nodes[root].inputs[..]) else {
            return root;
        };
        let output = plan.pixels.output;
        let converts = match plan.nodes[before].op {
            Op::Point(_) => true,
            Op::Axis(_) if fused_elements(plan.precision).contains(&output) => true,
            _ => output == plan.precision,
        };
        let is_fused = plan.pixels.stores_plainly() && converts && !tile.parts[tile.find(before)].given;
        if is_fused { before } else { root }
    }

    /// A part that is only another way to see its input.
    fn without_a_step(&self, part: &Part) -> Option<Operand> {
        let node = &self.plan.nodes[part.node];
        let input = &self.values[self.tile.find(node.inputs[0])];
        match &node.op {
            // The passes that read it convert as they go.
            Op::Load if self.plan.pixels.loads_plainly() => Some(input.clone()),
            Op::Axis(pass) if self.is_made_on_demand(pass, part) || self.is_separable(pass, part) => {
                Some(Operand { unmade: Some(part.node), ..input.clone() })
            }
            Op::Axis(_) if self.is_first_pad(part) || self.is_left_unpadded(part, input) => {
                Some(Operand { unmade: Some(part.node), ..input.clone() })
            }
            Op::Axis(pass) => self.as_moved(pass, part, input),
            _ => None,
        }
    }

    /// Three enlarged copies of a tile would outgrow the cache, so a point pass makes such rows as it goes.
    fn is_made_on_demand(&self, pass: &AxisPass, part: &Part) -> bool {
        let input = &self.tile.parts[self.tile.find(self.plan.nodes[part.node].inputs[0])];
        let has_plain_rows = pass.taps.form == Form::Resample
            && pass.border != Border::Constant
            && part.region[pass.axis].pieces().count() == 1
            && part.region.inner(pass.axis) >= LONG_RUN;
        has_plain_rows
            && matches!(self.plan.nodes[part.last_reader].op, Op::Point(_))
            && !part.shared
            && !input.shared
    }

    /// Whether `down` and its reader can share one walk. A test that forces the shifted route gets it alone.
    fn is_separable(&self, down: &AxisPass, part: &Part) -> bool {
        let Self { plan, tile, .. } = *self;
        let Op::Axis(across) = &plan.nodes[part.last_reader].op else { return false };
        let rows = part.region[down.axis];
        let reader = tile.region(part.last_reader);
        let is_plain = |pass: &AxisPass| {
            // The walk holds all that lies between the taps, so they must be close.
            let is_close = pass.taps.form == Form::Sparse && pass.taps.width() <= 2 * pass.taps.longest_row();
            (pass.taps.form == Form::Dense || is_close) && !pass.taps.is_shift() && pass.by_line.is_none()
        };
        let varies_across = down.varies_along(across.axis);
        let [down, across] = [down, across].map(|pass| pass.within(reader));
        let fits = !varies_across
            && is_plain(down)
            && is_plain(across)
            && across.axis == down.axis + 1
            && across.keeps_to_its_span(reader[across.axis])
            && rows.pieces().count() == 1
            && !part.shared
            && !tile.parts[tile.find(plan.nodes[part.node].inputs[0])].shared
            && self.values[tile.find(plan.nodes[part.node].inputs[0])].unmade.is_none()
            && self.router.settings.route.is_none_or(|route| route != Route::Shifted);
        if !fits {
            return false;
        }
        let sizes = self.router.sizes(across, reader, across.axis + 1);
        let source = Source { len: across.source_len, pitch: 0, element: plan.precision };
        self.router.route(across, sizes, reader[across.axis], source) == Route::Shifted
    }

    /// The second pad of a plane makes the first one's rows too.
    fn is_first_pad(&self, part: &Part) -> bool {
        Pads::ending_at(self.plan, part.last_reader).is_some() && !part.shared
    }

    /// Whether `part` is a second pad, and the pass over the plane can do without both.
    fn is_left_unpadded(&self, part: &Part, input: &Operand) -> bool {
        let Op::Plane(pass) = &self.plan.nodes[part.last_reader].op else { return false };
        let precision = self.plan.precision;
        let outputs = self.tile.region(part.last_reader);
        let is_at_hand = input.unmade.is_some() && input.layout.element == precision;
        let suits = is_far(pass, outputs, precision.size())
            || (is_at_hand && suits_unpadded(pass, outputs, precision.size()));
        suits && !part.shared && Pads::ending_at(self.plan, part.node).is_some()
    }

    /// Away from the border, padding is only another name for the same pixels.
    fn as_moved(&self, pass: &AxisPass, part: &Part, input: &Operand) -> Option<Operand> {
        // A pass over a plane reads whole vectors past its last pixel, so it must end up with a copy.
        let is_read_as_it_lies = input.layout.element == self.plan.precision
            && matches!(self.plan.nodes[part.last_reader].op, Op::Plane(_));
        if is_read_as_it_lies || input.unmade.is_some() || !pass.taps.is_shift() {
            return None;
        }
        let moved = input.layout.window(&part.region.with(pass.axis, pass.moved(part.region[pass.axis])?))?;
        Some(Operand { layout: Layout { region: part.region.clone(), ..moved }, ..*input })
    }

    /// Adds the step for a node, after any that its inputs need. With no `place` it writes to scratch memory.
    fn pass(&mut self, id: NodeId, output: Layout, place: Option<Place>) -> Operand {
        let plan = self.plan;
        let node = &plan.nodes[id];
        let mut inputs = SmallVec::<[Operand; 1]>::new();
        for (index, &input) in node.inputs.iter().enumerate() {
            let value = self.values[self.tile.find(input)].clone();
            let mut region = plan.reads(id, &output.region, input);
            let before = |&node: &NodeId| self.values[self.tile.find(plan.nodes[node].inputs[0])].unmade;
            for unmade in std::iter::successors(value.unmade, before) {
                let pass = plan.axis_pass(unmade).within(&region);
                region[pass.axis] = pass.source_span(region[pass.axis]);
            }
            let converts = match node.op {
                Op::Load => true,
                Op::Point(_) => value.unmade.is_none(),
                Op::Axis(_) => {
                    let is_free = output.element == plan.precision || value.unmade.is_some();
                    is_free && fused_elements(plan.precision).contains(&value.layout.element)
                }
                _ => index > 0 || value.unmade.is_some(),
            };
            inputs.push(self.prepared(id, value, region, converts));
        }
        let action = match &node.op {
            Op::Load if plan.pixels.loads_plainly() => Action::Convert,
            Op::Store if plan.pixels.stores_plainly() => Action::Convert,
            Op::Axis(pass) if inputs[0].unmade.is_some() && pass.taps.is_shift() => Action::Pad { node: id },
            Op::Axis(pass) if inputs[0].unmade.is_some() => {
                self.separable(id, pass.within(&output.region), &inputs[0], &output, place)
            }
            Op::Axis(pass) => match pass.within(&output.region) {
                pass if pass.by_line.is_some() => Action::ByLine { node: id, router: self.router },
                pass => {
                    let (route, sizes) = self.router.along(pass, &inputs[0].layout, &output);
                    Action::Axis { node: id, route, sizes }
                }
            },
            _ => Action::Pass { node: id },
        };
        self.push(action, inputs, output, place)
    }

    /// `region` of a value, clean, and of the working type unless its reader `converts` as it goes.
    fn prepared(&mut self, reader: NodeId, value: Operand, region: Region, converts: bool) -> Operand {
        let Operand { place, unmade, .. } = value;
        let element = value.layout.element;
        let window = value
            .layout
            .window(&region)
            .filter(|window| window.is_clean() && has_whole_rows(self.plan, reader, window));
        let mut operand = match window {
            Some(layout) => Operand { place, layout, unmade },
            None => self.push(Action::Copy, [value].into(), Layout::dense(region.clone(), element), None),
        };
        if !converts && element != self.plan.precision {
            operand = self.push(
                Action::Convert,
                [operand].into(),
                Layout::dense(region, self.plan.precision),
                None,
            );
        }
        Operand { unmade, ..operand }
    }

    fn separable(
        &self,
        node: NodeId,
        across: &AxisPass,
        input: &Operand,
        output: &Layout,
        place: Option<Place>,
    ) -> Action {
        let region = &output.region;
        let down = self.plan.axis_pass(input.unmade.expect("it has a pass before it")).within(region);
        let router = self.router;
        let source = Source::of(&input.layout, down.axis);
        let result_bytes = self.plan.whole(node).size() * output.element.size();
        // Narrower results take long enough to compute for their lines to be read meanwhile.
        let waits_for_memory = output.element == self.plan.precision;
        Action::Separable {
            node,
            streams: place == Some(Place::Target) && waits_for_memory && result_bytes >= STREAMED_BYTES,
            sizes: router.sizes(across, region, across.axis + 1),
            down: router.route(down, router.sizes(down, region, across.axis), region[down.axis], source),
        }
    }

    fn push(
        &mut self,
        action: Action,
        inputs: SmallVec<[Operand; 1]>,
        layout: Layout,
        place: Option<Place>,
    ) -> Operand {
        let index = self.steps.len();
        for input in &inputs {
            if let Place::Scratch(step) = input.place {
                self.steps[step].last_reader = index;
            }
        }
        let output = Operand { place: place.unwrap_or(Place::Scratch(index)), layout, unmade: None };
        self.steps.push(Step { action, inputs, output: output.clone(), last_reader: index });
        output
    }
}

/// Passes over a plane, and their pads, need each row in one piece.
fn has_whole_rows(plan: &Plan, node: NodeId, layout: &Layout) -> bool {
    match &plan.nodes[node].op {
        Op::Plane(pass) => layout.contiguous_from() <= pass.axes[1],
        Op::Axis(pass) if Pads::ending_at(plan, node).is_some() => layout.contiguous_from() <= pass.axis,
        _ => true,
    }
}
