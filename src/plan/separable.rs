//! Runs a sequence of kernels along each axis, with fewer or cheaper passes where that changes nothing.

use super::graph::{Graph, SHORTCUT_BUDGET};
use super::kernel::Kernel;
use super::spline::Spline;
use super::{Border, Form, NodeId, Taps};
use std::sync::Arc;

/// What one more trip through memory costs, in taps.
const PASS_COST: usize = 12;
/// Merging multiplies every pair of taps.
const MOST_PRODUCTS: usize = 1 << 22;
/// Fainter weights would lose their digits in float32.
const FAINTEST_WEIGHT: f64 = 1e-30;

/// The part of the budget, in 8-bit levels, that dropping tails may use.
const TRIMMING_BUDGET: f64 = 0.016;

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
#[derive(Clone)]
struct Passes {
    reduce: Option<Pass>,
    blur: Pass,
    enlarge: Option<Pass>,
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

        let steps = || sequences.iter().flatten();
        let are_means = self.may_approximate && steps().all(|(kernel, _)| kernel.is_mean());
        let range = self.canvas.eight_bit_range().filter(|_| are_means);
        let passes: f64 = steps().map(|&(_, count)| count as f64).sum();
        // Merged kernels have long tails that no 8-bit result can show.
        for (range, (kernel, count)) in range.into_iter().cycle().zip(sequences.iter_mut().flatten()) {
            let (trimmed, lost) = kernel.trimmed(TRIMMING_BUDGET / passes / range);
            (*kernel, self.shortcut_error) = (trimmed, self.shortcut_error + lost * range * *count as f64);
        }

        let direct = |which: usize, kernel: &Kernel| {
            Arc::new(Taps::convolution(kernel.folded(self.canvas.axes[which].1, lengths[which]), result))
        };
        let kernels = || {
            sequences
                .iter()
                .enumerate()
                .flat_map(|(which, sequence)| sequence.iter().map(move |step| (which, step)))
        };
        let directs: Vec<_> = kernels().map(|(which, (kernel, _))| direct(which, kernel)).collect();
        let counts = || kernels().map(|(_, &(_, count))| count as f64);
        let direct_error: f64 =
            directs.iter().zip(counts()).map(|(taps, count)| taps.weights.fixed_error * count).sum();
        // Direct sums that fit fixed point are faster than any shortcut, which needs floats.
        let budget = SHORTCUT_BUDGET - self.shortcut_error;
        let range = range.filter(|_| self.fixed_error() + direct_error > budget);
        let allowance = budget / passes;

        let (mut rounds, mut error): (Vec<Vec<(usize, Passes)>>, f64) = (Vec::new(), 0.0);
        let mut next_round = vec![0; lengths.len()];
        for ((which, (kernel, count)), taps) in kernels().zip(directs) {
            let len = lengths[which];
            let passes =
                match range.and_then(|range| Some((range, Spline::find(kernel, len, allowance / range)?))) {
                    Some((range, spline)) => {
                        error += spline.error * range * *count as f64;
                        let [reduce, blur, enlarge] =
                            spline.passes(len, result).map(|(taps, len)| (Arc::new(taps), len));
                        Passes { reduce: Some(reduce), blur, enlarge: Some(enlarge) }
                    }
                    None => Passes { reduce: None, blur: (taps, len), enlarge: None },
                };
            let first = next_round[which];
            next_round[which] += count;
            rounds.resize_with(rounds.len().max(first + count), Vec::new);
            rounds[first..first + count].iter_mut().for_each(|round| round.push((which, passes.clone())));
        }
        self.shortcut_error += error;

        for round in &rounds {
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
