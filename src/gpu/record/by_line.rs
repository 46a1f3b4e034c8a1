//! Records a convolution whose lines have kernels of their own, for `by_line.wgsl` and `line_kernel.wgsl`.

use super::axis::{Line, Step, TAPS_PER_DISPATCH};
use super::load_store::{Input, Output};
use super::recorder::Recorder;
use super::recording::Slot;
use crate::error::Result;
use crate::gpu::shaders::{Parameters, Shader, THREADS, parameters};
use crate::plan::Form;

pub fn record(recorder: &mut Recorder, step: &Step, input: Input) -> Result<Slot> {
    let taps = &step.pass.taps;
    let size = step.region.size();
    let ends = recorder.ends(input, step.source_size(), taps.mean_count(), Output::Working, size)?;
    let kernels = recorder.line_kernels(step)?;
    for piece in step.outputs().pieces() {
        let line = Line {
            step,
            taps,
            shader: Shader::ByLine,
            constants: Parameters::default(),
            parameters: kernels.clone(),
            groups: (step.lines() * piece.len() * step.lanes()).div_ceil(THREADS),
            piece,
        };
        recorder.push_line(line, ends)?;
    }
    Ok(ends.slot)
}

impl Recorder<'_> {
    /// The tables that give each line of any convolution its kernel.
    pub fn line_kernels(&mut self, step: &Step) -> Result<Parameters> {
        let pass = step.pass;
        let numbers = pass.by_line.as_ref().map_or(vec![0], |by_line| by_line.choices.within(&step.region));
        let extent_start = pass.taps.extent(&(0..1)).start;
        // Dense kernels share their offsets, so each needs only its place among them.
        let consecutive = self.table(0..pass.taps.width().min(TAPS_PER_DISPATCH) as i32)?;
        let mut kernels = vec![None; pass.variants().len()];
        for &number in &numbers {
            if kernels[number].is_none() {
                let taps = &pass.variants()[number].taps;
                let weights = self.weights(&taps.weights, taps.weights.row(0))?;
                let offsets = if taps.form == Form::Dense && pass.taps.width() <= TAPS_PER_DISPATCH {
                    consecutive + (taps.extent(&(0..1)).start - extent_start) as usize
                } else {
                    self.table(taps.offsets.iter().map(|offset| (offset - extent_start) as i32))?
                };
                kernels[number] = Some([taps.offsets.len(), weights, offsets].map(|field| field as i32));
            }
        }
        Ok(parameters![
            kernels: self.table(numbers.iter().filter_map(|&number| kernels[number]).flatten())?,
            kernel_table: self.broadcast_table(&step.region, |axis| pass.varies_along(axis))?,
        ])
    }
}
