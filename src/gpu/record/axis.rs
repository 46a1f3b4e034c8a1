//! Records passes along one axis.

use super::{Dispatch, Held, PER_THREAD, Recording, Slot};
use crate::array::Region;
use crate::gpu::limits::MOST_BLOCKS;
use crate::gpu::shaders::{MOST_LANES, OUTPUTS, Shader, THREADS};
use crate::plan::{AxisPass, BLOCK, Border, Form};
use std::ops::Range;

impl Recording {
    /// Cuts a node that several passes read down to one's `region`, on all axes but `except`.
    pub(super) fn crop(&mut self, source: &Held, region: &Region, except: &[usize]) -> Held {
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

    pub(super) fn along(&mut self, pass: &AxisPass, source: &Held, region: &Region) -> Slot {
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
        piece: Range<usize>,
        output: Slot,
    ) {
        let (axis, taps, reads) =
            (pass.axis, pass.taps.for_outputs(&piece), pass.reads(&piece, source.region[pass.axis]));
        let (lines, outputs, lanes) = (region.size_of(0..axis), piece.len(), region.inner(axis));
        let rows: Vec<_> = taps.rows_from(piece.start).take(taps.rows.min(outputs)).collect();
        let edges =
            reads.before.iter().chain(&reads.after).map(|position| position.map_or(-1, |at| at as i32));
        let mut parameters = parameters![
            lines, outputs, lanes,
            first_output: region[axis].position(piece.start),
            output_len: region[axis].len,
            source_len: source.region[axis].len,
            before: reads.before.len(),
            inside: reads.inside.len(),
            first_inside: reads.inside.start,
            edges: self.table(edges),
            outside: self.reals(pass.outside),
            weights: self.weights(&taps.weights, rows.iter().flat_map(|(range, _)| range.clone())),
        ];
        let (elements, longest) =
            (lines * outputs * lanes, rows.iter().map(|(range, _)| range.len()).max().unwrap_or(0));
        let mut compiled = parameters![HAS_CONSTANT: pass.border == Border::Constant];
        let width = if lanes <= 4 { lanes } else { lanes.next_power_of_two().min(MOST_LANES) };
        // On short lines most of a convolving workgroup would be idle.
        let convolves = matches!(taps.form, Form::Dense | Form::Window { .. }) && outputs * width >= THREADS;
        let (shader, groups) = if convolves {
            let (lane_groups, stretches) =
                (lanes.div_ceil(width), outputs.div_ceil(THREADS / width * OUTPUTS));
            parameters.extend(parameters![lane_groups, stretches]);
            compiled.extend(parameters![WIDTH: width]);
            (Shader::Convolve, lines * stretches * lane_groups)
        } else {
            let part = |whole: usize| whole.div_ceil(PER_THREAD);
            let (part_lines, part_lanes) =
                if lines > lanes { (part(lines), lanes) } else { (lines, part(lanes)) };
            let ends = rows.iter().scan(0, |end, (range, _)| {
                *end += range.len() as i32;
                Some(*end)
            });
            let offsets = rows.iter().flat_map(|(range, shift)| {
                taps.offsets[range.clone()].iter().map(move |offset| (offset + shift) as i32)
            });
            let (row_starts, offsets) = (self.table([0].into_iter().chain(ends)), self.table(offsets));
            parameters.extend(
                parameters![part_lines, part_lanes, row_starts, offsets, rows: rows.len(), step: taps.step],
            );
            compiled.extend(parameters![PER_THREAD, TOGETHER: if longest > 8 { 4 } else { 1 }]);
            (Shader::Resample, (part_lines * outputs * part_lanes).div_ceil(THREADS))
        };
        let per_dispatch =
            BLOCK * ((self.most_work / (elements * BLOCK) as f64) as usize).clamp(1, MOST_BLOCKS);
        for first_tap in (0..longest.max(1)).step_by(per_dispatch) {
            let end_tap = longest.min(first_tap + per_dispatch);
            self.dispatches.push(Dispatch {
                program: self.program(shader, compiled.clone()),
                inputs: vec![source.slot],
                output,
                parameters: [parameters.clone(), parameters![first_tap, end_tap]].concat(),
                groups,
                work: (elements * (end_tap - first_tap)) as f64,
            });
        }
    }
}
