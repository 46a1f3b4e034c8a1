//! Runs a sequence of kernels along each axis, with fewer or cheaper passes where that changes nothing.

use super::graph::Graph;
use super::kernel::Kernel;
use super::{Border, Form, NodeId, Taps};
use std::iter::repeat_n;
use std::sync::Arc;

/// What one more trip through memory costs, in taps.
const PASS_COST: usize = 12;
/// Merging multiplies every pair of taps.
const MOST_PRODUCTS: usize = 1 << 22;
/// Fainter weights would lose their digits in float32.
const FAINTEST_WEIGHT: f64 = 1e-30;

/// A kernel, and how many times in a row it is applied.
pub type Repeated = (Kernel, usize);

/// The kernel of `a` then `b`, if it is the cheaper way.
fn merged(a: &Kernel, b: &Kernel) -> Option<Kernel> {
    let mergeable = |kernel: &Kernel| kernel.is_symmetric() && !matches!(kernel.form(), Form::Window { .. });
    let both = (a.count() * b.count() <= MOST_PRODUCTS && mergeable(a) && mergeable(b)).then(|| a.then(b))?;
    // Neighbouring taps share their loads.
    let cost = |kernel: &Kernel| kernel.count() * if kernel.form() == Form::Sparse { 2 } else { 1 };
    let cheaper = cost(&both) <= cost(a) + cost(b) + PASS_COST;
    (cheaper && both.weights().all(|weight| (FAINTEST_WEIGHT..1.0 / FAINTEST_WEIGHT).contains(&weight.abs())))
        .then_some(both)
}

/// Merges neighbours in a sequence. That is exact for symmetric kernels wherever the border repeats.
fn merge(sequence: Vec<Repeated>) -> Vec<Repeated> {
    let mut merges: Vec<Repeated> = Vec::new();
    for (kernel, count) in sequence {
        let mut powers = vec![kernel];
        while powers.len() < count
            && let Some(power) = merged(&powers[powers.len() - 1], &powers[0])
        {
            powers.push(power);
        }
        let rest = (count % powers.len()).checked_sub(1).map(|index| (powers[index].clone(), 1));
        let repeats = count / powers.len();
        for (kernel, count) in powers.pop().map(|power| (power, repeats)).into_iter().chain(rest) {
            match merges.last_mut() {
                Some((last, 1))
                    if count == 1
                        && let Some(both) = merged(last, &kernel) =>
                {
                    *last = both
                }
                _ => merges.push((kernel, count)),
            }
        }
    }
    merges
}

/// A pass, and the length it leaves its axis.
type Pass = (Arc<Taps>, usize);

/// What stands in for one kernel.
pub struct Passes {
    pub reduce: Option<Pass>,
    pub blur: Pass,
    pub enlarge: Option<Pass>,
}

/// A kernel on the `which`th blurred axis, applied `count` times.
pub struct Step {
    which: usize,
    pub kernel: Kernel,
    pub count: usize,
    pub passes: Passes,
}

/// Round `i` holds the `i`th application on each axis.
fn rounds(steps: &[Step]) -> Vec<Vec<(usize, &Passes)>> {
    let mut rounds: Vec<Vec<(usize, &Passes)>> = Vec::new();
    for of_axis in steps.chunk_by(|a, b| a.which == b.which) {
        for (round, step) in of_axis.iter().flat_map(|step| repeat_n(step, step.count)).enumerate() {
            rounds.resize_with(rounds.len().max(round + 1), Vec::new);
            rounds[round].push((step.which, &step.passes));
        }
    }
    rounds
}

impl Graph<'_> {
    /// Applies a sequence of kernels to each blurred axis, taking the axes in turn.
    pub fn convolve(&mut self, mut node: NodeId, mut sequences: Vec<Vec<Repeated>>) -> NodeId {
        let (lengths, result) = (self.lengths(node), self.result_type());
        // Passes along different axes commute, unless one changes the brightness next to a constant border.
        let keeps_level = sequences.iter().flatten().all(|(kernel, _)| (kernel.total() - 1.0).abs() < 1e-13);
        let commute = keeps_level || !self.canvas.reads_cval() || self.outside == [0.0; 8];
        for (sequence, &(_, border)) in sequences.iter_mut().zip(&self.canvas.axes) {
            sequence.retain(|(kernel, count)| *count > 0 && !kernel.is_identity());
            if commute && !matches!(border, Border::Nearest | Border::Constant) {
                *sequence = merge(std::mem::take(sequence));
            }
        }

        let are_means =
            self.may_approximate && sequences.iter().flatten().all(|(kernel, _)| kernel.is_mean());
        let range = self.canvas.eight_bit_range().filter(|_| are_means);
        let applications: f64 = sequences.iter().flatten().map(|&(_, count)| count as f64).sum();
        if let Some(range) = range {
            self.trim(&mut sequences, range, applications);
        }

        let mut steps = Vec::new();
        for (which, sequence) in sequences.into_iter().enumerate() {
            for (kernel, count) in sequence {
                let taps =
                    Taps::convolution(kernel.folded(self.canvas.axes[which].1, lengths[which]), result);
                let passes = Passes { reduce: None, blur: (Arc::new(taps), lengths[which]), enlarge: None };
                steps.push(Step { which, kernel, count, passes });
            }
        }
        if let Some(range) = range {
            self.take_shortcuts(&mut steps, range, applications);
        }

        for round in rounds(&steps) {
            // Shrinking first and growing last keeps the most work on the smallest image.
            let reduces = round.iter().filter_map(|(which, passes)| Some((which, passes.reduce.as_ref()?)));
            let blurs = round.iter().map(|(which, passes)| (which, &passes.blur));
            let enlarges =
                round.iter().rev().filter_map(|(which, passes)| Some((which, passes.enlarge.as_ref()?)));
            for (&which, (taps, len)) in reduces.chain(blurs).chain(enlarges) {
                node = self.along(node, which, taps.clone(), *len);
            }
        }
        node
    }
}
