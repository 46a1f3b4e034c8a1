//! Records the way into and out of the working format.

use super::{Dispatch, Held, PER_THREAD, Recording, Slot};
use crate::array::Element;
use crate::gpu::shaders::{Shader, THREADS};
use crate::plan::{Alpha, Plan};

impl Recording {
    /// Loads or stores, unless the elements are working values already.
    pub(super) fn convert(
        &mut self,
        plan: &Plan,
        shader: Shader,
        inputs: &[Held],
        channel_stride: usize,
    ) -> Slot {
        let (pixels, count, source) = (&plan.pixels, inputs[0].region.size(), inputs[0].slot);
        let element = if shader == Shader::Load { pixels.input } else { pixels.output };
        if pixels.stores_plainly() && element == plan.float_precision() {
            return source;
        }
        let (size, highest, full_scale) = (element.size(), element.full_scale(), pixels.input.full_scale());
        let lowest = if element.is_signed_integer() { -highest - 1.0 } else { 0.0 };
        let kinds = [element.is_signed_integer(), element.is_float(), element == Element::Bool];
        let constants = self.reals([full_scale, 1.0 / full_scale, lowest, highest, f64::NAN]);
        let (parameters, per_thread) = (
            parameters![count, channel_stride, constants],
            if shader == Shader::Load { PER_THREAD } else { (4 / size).max(1) },
        );
        let compiled = parameters![
            SIZE: size,
            KIND: kinds.iter().position(|&is| is).map_or(0, |index| index + 1),
            PER_THREAD: per_thread,
            CHANNELS: pixels.channels,
            STRAIGHT_ALPHA: pixels.alpha == Alpha::Straight,
            LINEAR_LIGHT: pixels.linear_light,
            OMIT_NAN: pixels.omit_nan,
            MASKED: pixels.masked,
            PAIRED: pixels.is_paired(),
        ];
        let (shader, inputs, output) = if shader == Shader::Load {
            let output = self.working_slot(count << usize::from(pixels.is_paired()));
            (shader, vec![source, source, inputs[inputs.len() - 1].slot], output)
        } else {
            self.slots.push(count * size);
            let shader = if element == Element::F64 { Shader::StoreDoubles } else { shader };
            (shader, vec![source], self.slots.len() - 1)
        };
        self.dispatches.push(Dispatch {
            program: self.program(shader, compiled),
            inputs,
            output,
            parameters,
            groups: count.div_ceil(THREADS * per_thread),
            work: count as f64,
        });
        output
    }
}
