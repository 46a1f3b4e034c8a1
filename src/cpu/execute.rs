//! Runs the steps of one tile, in memory that stays in the cache.

use super::axis::{Route, separable};
use super::pixels::{convert_plainly, load_colour, store_colour};
use super::simd::convert::Convert;
use super::simd::lane::Float;
use super::steps::{Action, Operand, Place, Step};
use super::{axis, by_line, permute, plane, point};
use crate::array::{Buffer, Dims, View, ViewMut};
use crate::error::Result;
use crate::plan::{Op, Plan};
use fearless_simd::Simd;
use smallvec::SmallVec;

pub fn execute<S: Simd, W: Working>(
    simd: S,
    plan: &Plan,
    steps: &[Step],
    given: &[Option<View>],
    target: &mut ViewMut,
) -> Result<()> {
    let mut scratch: Dims<Option<Buffer>> = Dims::new();
    for (index, step) in steps.iter().enumerate() {
        let view = |operand: &Operand| {
            let bytes = match operand.place {
                Place::Given(node) => given[node].as_ref().map(|view| view.bytes),
                Place::Scratch(step) => scratch[step].as_ref().map(Buffer::elements),
                Place::Target => None,
            };
            View { bytes: bytes.expect("an input outlives its readers"), layout: operand.layout.clone() }
        };
        let sources: SmallVec<[View; 1]> = step.inputs.iter().map(view).collect();
        if step.output.place == Place::Target {
            return perform::<S, W>(simd, plan, step, &sources, target);
        }
        let layout = &step.output.layout;
        let mut output = Buffer::new::<u8>(layout.region.size() * layout.element.size())?;
        perform::<S, W>(
            simd,
            plan,
            step,
            &sources,
            &mut ViewMut::new(output.elements_mut(), layout.clone()),
        )?;
        drop(sources);
        for input in &step.inputs {
            if let Place::Scratch(step) = input.place
                && steps[step].last_reader == index
            {
                scratch[step] = None;
            }
        }
        scratch.push(Some(output));
    }
    unreachable!("the last step writes the target")
}

fn perform<S: Simd, W: Working>(
    simd: S,
    plan: &Plan,
    step: &Step,
    sources: &[View],
    target: &mut ViewMut,
) -> Result<()> {
    let axis_pass = |node| plan.axis_pass(node).within(&step.output.layout.region);
    let pads = |node| plane::Pads::ending_at(plan, node).expect("the step was recorded for pads");
    match step.action {
        Action::Copy => permute::copy(simd, &sources[0], target),
        Action::Convert => convert_plainly::<S, W>(simd, &sources[0], target),
        Action::Axis { node, route, .. } => {
            axis::apply::<S, W>(simd, axis_pass(node), route, &sources[0], target)?
        }
        Action::Separable { node, down, streams, .. } => {
            let passes = separable::Passes {
                down: axis_pass(step.inputs[0].unmade.expect("it has a pass before it")),
                across: axis_pass(node),
                packs: down == Route::Packed,
                streams,
            };
            separable::apply::<S, W>(simd, passes, &sources[0], target)?
        }
        Action::Pad { node } => pads(node).fill::<S, W>(simd, &sources[0], target),
        Action::ByLine { node, router } => {
            by_line::apply::<S, W>(simd, plan.axis_pass(node), router, &sources[0], target)?
        }
        Action::Pass { node } => match &plan.nodes[node].op {
            Op::Point(pass) => {
                let unmade: Dims<_> =
                    step.inputs.iter().map(|input| input.unmade.map(|node| plan.axis_pass(node))).collect();
                let offset = if node == plan.nodes[plan.result()].inputs[0] { plan.fixed_offset } else { 0 };
                point::apply::<S, W>(simd, pass, offset, sources, &unmade, target)?
            }
            Op::Plane(pass) if !pass.kind.needs_floats() => match step.inputs[0].unmade {
                Some(node) => plane::apply_unpadded::<S, W>(simd, pass, pads(node), &sources[0], target)?,
                None => plane::apply::<S, W>(simd, pass, &sources[0], target)?,
            },
            op => W::perform_in_floats(simd, plan, op, step.inputs[0].unmade.map(pads), sources, target)?,
        },
    }
    Ok(())
}

/// A lane type, with the passes that only floats can run.
pub trait Working: Convert {
    fn perform_in_floats<S: Simd>(
        simd: S,
        plan: &Plan,
        op: &Op,
        pads: Option<plane::Pads>,
        sources: &[View],
        target: &mut ViewMut,
    ) -> Result<()>;
}

impl Working for i16 {
    fn perform_in_floats<S: Simd>(
        simd: S,
        plan: &Plan,
        op: &Op,
        pads: Option<plane::Pads>,
        sources: &[View],
        target: &mut ViewMut,
    ) -> Result<()> {
        assert!(matches!(op, Op::Store), "a plan with any other such pass is never in fixed point");
        f32::perform_in_floats(simd, plan, op, pads, sources, target)
    }
}

impl<W: Float + Convert> Working for W {
    fn perform_in_floats<S: Simd>(
        simd: S,
        plan: &Plan,
        op: &Op,
        pads: Option<plane::Pads>,
        sources: &[View],
        target: &mut ViewMut,
    ) -> Result<()> {
        match op {
            Op::Load => load_colour::<S, W>(simd, &plan.pixels, sources, target),
            Op::Store => store_colour::<S, W>(simd, &plan.pixels, sources, target),
            Op::Plane(pass) => plane::apply_in_floats::<S, W>(simd, pass, pads, sources, target)?,
            _ => unreachable!("every lane type runs the other passes"),
        }
        Ok(())
    }
}
