//! Records the way into and out of the working format.

use super::{Dispatch, Held, PER_THREAD, Parameters, Recording, Slot};
use crate::array::Element;
use crate::gpu::shaders::{Shader, THREADS};
use crate::plan::{Alpha, Pixels, Plan};

/// Whether the elements are working values already.
fn is_working(plan: &Plan, element: Element) -> bool {
    plan.pixels.stores_plainly() && element == plan.float_precision()
}

fn compiled(pixels: &Pixels, element: Element, per_thread: usize) -> Parameters {
    parameters![
        SIZE: element.size(),
        IS_SIGNED: element.is_signed_integer(),
        IS_FLOAT: element.is_float(),
        IS_BOOL: element == Element::Bool,
        PER_THREAD: per_thread,
        CHANNELS: pixels.channels,
        STRAIGHT_ALPHA: pixels.alpha == Alpha::Straight,
        LINEAR_LIGHT: pixels.linear_light,
        OMIT_NAN: pixels.omit_nan,
        MASKED: pixels.masked,
        PAIRED: pixels.is_paired(),
    ]
}

impl Recording {
    /// `inputs` are the image, and its mask if it has one.
    pub(super) fn load(&mut self, plan: &Plan, inputs: &[Held], channel_stride: usize) -> Slot {
        let (pixels, count, image) = (&plan.pixels, inputs[0].region.size(), inputs[0].slot);
        if is_working(plan, pixels.input) {
            return image;
        }
        let dispatch = Dispatch {
            program: self.program(Shader::Load, compiled(pixels, pixels.input, PER_THREAD)),
            // The image is bound twice, as words and as doubles.
            inputs: vec![image, image, inputs[inputs.len() - 1].slot],
            output: self.working_slot(count << usize::from(pixels.is_paired())),
            parameters: self.colour(pixels, count, channel_stride),
            groups: count.div_ceil(THREADS * PER_THREAD),
            work: count as f64,
        };
        self.push(dispatch)
    }

    pub(super) fn store(&mut self, plan: &Plan, source: Slot, count: usize, channel_stride: usize) -> Slot {
        let (pixels, element) = (&plan.pixels, plan.pixels.output);
        if is_working(plan, element) {
            return source;
        }
        let (per_word, highest) = ((4 / element.size()).max(1), element.full_scale());
        let mut parameters = self.colour(pixels, count, channel_stride);
        parameters.extend(parameters![
            lowest: self.reals([if element.is_signed_integer() { -highest - 1.0 } else { 0.0 }]),
            highest: self.reals([highest]),
            nan: self.reals([f64::NAN]),
        ]);
        let shader = if element == Element::F64 { Shader::StoreDoubles } else { Shader::Store };
        let dispatch = Dispatch {
            program: self.program(shader, compiled(pixels, element, per_word)),
            inputs: vec![source],
            output: self.slot(count * element.size()),
            parameters,
            groups: count.div_ceil(THREADS * per_word),
            work: count as f64,
        };
        self.push(dispatch)
    }

    fn colour(&mut self, pixels: &Pixels, count: usize, channel_stride: usize) -> Parameters {
        let full_scale = pixels.input.full_scale();
        parameters![
            count, channel_stride,
            full_scale: self.reals([full_scale]),
            inverse_scale: self.reals([1.0 / full_scale]),
        ]
    }
}
