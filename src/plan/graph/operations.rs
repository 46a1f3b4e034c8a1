//! The graph, and the operations that recipes add to it.

use super::choices::Choices;
use crate::array::Dims;
use crate::plan::image::Canvas;
use crate::plan::weights::{Focus, Kernel, Profile, Resampling, Sampler, Transposed, Zoom};
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;

/// The most values that one blend or magnitude takes.
pub const MOST_PARTS: usize = 4;

/// An index into [`Graph::nodes`].
pub type Value = usize;

/// A kernel on one blurred axis, and how many times in a row it is applied.
#[derive(Clone, PartialEq)]
pub struct Repeated {
    pub which: usize,
    pub profile: Profile,
    pub count: usize,
}

/// The kernels that the lines along one blurred axis choose from.
#[derive(Clone)]
pub struct Varied {
    pub profiles: Arc<[Profile]>,
    pub choices: Arc<Choices>,
}

impl Varied {
    /// Leaves every line as it is.
    pub fn identity() -> Self {
        let choices = Choices { shape: Dims::new(), numbers: vec![0] };
        Self { profiles: [Profile::Taps(Kernel::shift(0))].into(), choices: choices.into() }
    }

    pub fn reach(&self) -> usize {
        self.profiles.iter().map(Profile::reach).max().unwrap_or(0)
    }
}

/// What each output reads in the plane of two blurred axes. Pairs are `[y, x]`.
#[derive(Clone)]
pub enum Neighbourhood {
    /// Shifted pixels with their weights, the same everywhere.
    Stencil(Vec<([isize; 2], f64)>),
    /// With a focus or a map, `radius` is the largest.
    Disc {
        radius: f64,
        focus: Option<Focus>,
        has_map: bool,
    },
    Zoom(Zoom),
    Scatter {
        radius: f64,
        reads: u32,
        seed: u32,
    },
}

#[derive(Clone)]
pub enum Operation {
    /// The image, in working values.
    Input,
    /// Kernels, in the order of their axes. The axes take turns: each one's first application comes first.
    /// Applied once, they may make a node that is longer than their input.
    Convolve(Vec<Repeated>),
    /// As `Convolve`, with an entry for each blurred axis, whose lines have kernels of their own.
    ConvolveByLine {
        axes: Vec<Varied>,
        count: usize,
    },
    Resample {
        which: usize,
        resampling: Resampling,
    },
    /// Lengthens an axis by the same amount of border at each end.
    Pad {
        which: usize,
    },
    Transposed {
        which: usize,
        table: Transposed,
    },
    Plane(Neighbourhood),
    /// The weighted sum of the inputs.
    Blend(Vec<f64>),
    /// The root of the sum of the inputs' squares.
    Magnitude,
    /// The part of each colour that exceeds a threshold.
    Knee {
        threshold: f64,
    },
}

#[derive(Clone)]
pub struct Node {
    pub operation: Operation,
    pub inputs: SmallVec<[Value; 2]>,
    /// Of the blurred axes.
    pub lengths: Dims<usize>,
}

/// Which of the manual's accuracy bounds a result has to meet.
#[derive(Clone, Copy, PartialEq)]
pub enum Promise {
    Filter,
    /// A filter's bound, without keeping flat images flat.
    Gradient,
    Effect,
}

#[derive(Clone)]
pub struct Graph {
    pub canvas: Canvas,
    pub promise: Promise,
    /// Each comes after its inputs. The first is the input, and the last the result.
    pub nodes: Vec<Node>,
}

impl Graph {
    pub const INPUT: Value = 0;

    pub fn new(canvas: Canvas, promise: Promise) -> Self {
        let mut nodes = Vec::with_capacity(2);
        nodes.push(Node { operation: Operation::Input, inputs: smallvec![], lengths: canvas.lengths() });
        Self { canvas, promise, nodes }
    }

    pub fn lengths(&self, value: Value) -> Dims<usize> {
        Dims::from_slice(&self.nodes[value].lengths)
    }

    pub fn result_shape(&self) -> Dims<usize> {
        let mut shape = Dims::from_slice(&self.canvas.shape);
        for (&(axis, _), &len) in self.canvas.axes.iter().zip(&self.nodes[self.nodes.len() - 1].lengths) {
            shape[axis] = len;
        }
        shape
    }

    /// How many input pixels one pixel of `value` spans.
    pub fn pixel_size(&self, value: Value, which: usize) -> f64 {
        self.canvas.len(which) as f64 / self.nodes[value].lengths[which] as f64
    }

    /// Adds an operation that keeps the size of its inputs.
    pub fn apply(&mut self, operation: Operation, inputs: &[Value]) -> Value {
        assert!(inputs.len() <= MOST_PARTS);
        self.nodes.push(Node { operation, inputs: inputs.into(), lengths: self.lengths(inputs[0]) });
        self.nodes.len() - 1
    }

    pub fn convolve(&mut self, input: Value, mut kernels: Vec<Repeated>) -> Value {
        kernels.retain(|kernel| kernel.count > 0 && !kernel.profile.is_identity());
        if kernels.is_empty() { input } else { self.apply(Operation::Convolve(kernels), &[input]) }
    }

    /// Resamples the blurred axes to `lengths`, each with its own sampler.
    pub fn resample(&mut self, input: Value, lengths: &[usize], sampler: impl Fn(usize) -> Sampler) -> Value {
        let old_lengths = self.lengths(input);
        let mut order: Dims<usize> = (0..lengths.len()).collect();
        // The last axis is the dearest to resample, so it gets its turn while the image is smallest.
        if lengths > &old_lengths[..] {
            order.reverse();
        }
        order.into_iter().fold(input, |value, which| {
            let resampling = Resampling::new(old_lengths[which], lengths[which], sampler(which));
            if old_lengths[which] == lengths[which] && resampling.is_identity() {
                return value;
            }
            let resampled = self.apply(Operation::Resample { which, resampling }, &[value]);
            self.nodes[resampled].lengths[which] = lengths[which];
            resampled
        })
    }

    pub fn blend(&mut self, parts: &[(Value, f64)]) -> Value {
        if let [(only, 1.0)] = *parts {
            return only;
        }
        let (inputs, weights): (Vec<_>, _) = parts.iter().copied().unzip();
        self.apply(Operation::Blend(weights), &inputs)
    }

    /// For each node, `measure` of its operation and of what its inputs gave. Returns the result's.
    pub fn accumulate<T>(&self, mut measure: impl FnMut(&Node, Dims<&T>) -> T) -> T {
        let mut measures = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let own = measure(node, node.inputs.iter().map(|&input| &measures[input]).collect());
            measures.push(own);
        }
        measures.pop().expect("a graph has an input")
    }
}
