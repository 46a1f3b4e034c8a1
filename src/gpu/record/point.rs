//! Records passes that work on each element by itself.

use super::{Dispatch, PER_THREAD, Recording, Slot};
use crate::gpu::shaders::{Shader, THREADS};
use crate::plan::PointPass;

impl Recording {
    pub(super) fn point(&mut self, pass: &PointPass, inputs: Vec<Slot>, count: usize) -> Slot {
        let (weights, threshold) = match pass {
            PointPass::Blend(weights) => (self.weights(weights, weights.row(0)), 0),
            PointPass::Magnitude => (0, 0),
            PointPass::Knee { threshold, gain } => (self.reals(*gain), self.reals([*threshold])),
        };
        let compiled = parameters![
            PER_THREAD,
            INPUTS: inputs.len(),
            IS_MAGNITUDE: matches!(pass, PointPass::Magnitude),
            IS_KNEE: matches!(pass, PointPass::Knee { .. }),
        ];
        let program = self.program(Shader::Point, compiled);
        let (output, groups) = (self.working_slot(count), count.div_ceil(THREADS * PER_THREAD));
        self.push(Dispatch {
            program,
            inputs,
            output,
            parameters: parameters![count, weights, threshold],
            groups,
            work: count as f64,
        })
    }
}
