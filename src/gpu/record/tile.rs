//! Walks a tile's parts, and records each.

use super::chain::{Chain, fuses};
use super::load_store::{HeldMap, Input, Output};
use super::recorder::{Held, Recorder};
use super::recording::{Recording, Slot};
use crate::array::Region;
use crate::error::Result;
use crate::plan::{Map, Op, Part, Plan, Tile};

/// A part of the tile, as its readers find it.
enum Value<'a> {
    Held(Held),
    /// Left to its only reader, which may fuse with it.
    Pending(Option<Chain<'a>>),
}

/// `channel_strides` are the steps between a pixel's channels in the image and in the result.
pub fn record(plan: &Plan, tile: &Tile, channel_strides: [usize; 2]) -> Result<Recording> {
    let working = plan.precision;
    let mut recorder =
        Recorder::new(&plan.pixels, working, channel_strides, fuses(tile.output().region.size()));
    let slot_of = |part: &Part| recorder.slot(part.region.size(), plan.element(part.node));
    let mut given_slots = tile.given().map(slot_of).collect::<Vec<_>>().into_iter();

    let mut values: Vec<Value> = Vec::new();
    for part in &tile.parts {
        if part.given {
            let slot = given_slots.next().expect("each given part has a slot");
            values.push(Value::Held(Held { slot, region: part.region.clone() }));
            continue;
        }
        let inputs = plan.nodes[part.node].inputs.iter().map(|&input| values[tile.find(input)].take());
        let chain = record_part(&mut recorder, plan, part, inputs.collect())?;
        values.push(if part.shared {
            Value::Held(chain.finish(&mut recorder, Output::Working)?)
        } else {
            Value::Pending(Some(chain))
        });
    }
    let output = values.last_mut().expect("a tile has an output").take();
    let output = output.finish(&mut recorder, Output::Working)?;
    Ok(recorder.finish(output.slot))
}

impl<'a> Value<'a> {
    fn take(&mut self) -> Chain<'a> {
        match self {
            Self::Held(held) => Chain::of(held.clone()),
            Self::Pending(chain) => chain.take().expect("a part that is not shared has one reader"),
        }
    }
}

/// `map`, if there is one, as it broadcasts against `region`.
fn held_map(
    recorder: &mut Recorder,
    slot: Option<Slot>,
    map: &Option<Map>,
    region: &Region,
) -> Result<Option<HeldMap>> {
    let Some((slot, map)) = slot.zip(map.as_ref()) else { return Ok(None) };
    let table = recorder.broadcast_table(region, |axis| map.shape.get(axis).is_some_and(|&len| len > 1))?;
    Ok(Some(HeldMap { slot, table, element: map.element }))
}

fn record_part<'a>(
    recorder: &mut Recorder,
    plan: &'a Plan,
    part: &Part,
    inputs: Vec<Chain<'a>>,
) -> Result<Chain<'a>> {
    let node = &plan.nodes[part.node];
    let region = &part.region;
    let mut inputs = inputs.into_iter();
    let first = inputs.next().expect("only sources have no input");
    // A mask, a map or the image, which a pass reads as it is.
    let mut further_slot = |recorder: &mut Recorder| -> Result<Option<Slot>> {
        inputs.next().map(|input| Ok(input.finish(recorder, Output::Working)?.slot)).transpose()
    };
    let slot = match &node.op {
        Op::Source(_) => unreachable!("sources are given"),
        Op::Load if recorder.is_working(plan.pixels.input) => return Ok(first),
        Op::Load => {
            let image = first.finish(recorder, Output::Working)?.slot;
            let mask = if plan.pixels.masked { further_slot(recorder)? } else { None };
            let weights = further_slot(recorder)?;
            let elements = plan.reads(part.node, region, node.inputs[0]);
            let weights = held_map(recorder, weights, &plan.pixels.weights, &elements)?;
            return Ok(Chain::new(Input::Image { image, mask, weights }, region.clone()));
        }
        Op::Axis(pass) => return first.along(recorder, pass.within(region), region),
        Op::Store => {
            let kept = further_slot(recorder)?;
            let shares = further_slot(recorder)?;
            let shares = held_map(recorder, shares, &plan.pixels.shares, region)?;
            let is_working = recorder.is_working(plan.pixels.output);
            let output = if is_working { Output::Working } else { Output::Stored { kept, shares } };
            let reads = plan.reads(part.node, region, node.inputs[0]);
            first.cropped(recorder, &reads, &[])?.finish(recorder, output)?.slot
        }
        Op::Plane(pass) => {
            let map = further_slot(recorder)?;
            let source = first.cropped(recorder, region, &pass.axes)?.finish(recorder, Output::Working)?;
            recorder.plane(pass, &source, map, region, pass.work(&node.shape))?
        }
        Op::Point(pass) => {
            let mut slots = Vec::new();
            for input in [first].into_iter().chain(inputs) {
                slots.push(input.cropped(recorder, region, &[])?.finish(recorder, Output::Working)?.slot);
            }
            recorder.point(pass, &slots, region.size())?
        }
    };
    Ok(Chain::of(Held { slot, region: region.clone() }))
}
