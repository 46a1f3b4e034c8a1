//! Lowers the kernels of a separable convolution, sharing the error that the bounds allow between them.

use super::bounds::eight_bit_range;
use super::builder::{Builder, Lowered};
use super::merge::merge;
use super::method::{Methods, Passes, has_running_sum, rounded_products};
use crate::array::{Dims, Element};
use crate::error::Result;
use crate::plan::graph::Repeated;
use crate::plan::image::{Line, Pattern};
use crate::plan::weights::{Deviation, FIXED_ROUNDING, Profile};
use crate::watch::Watch;
use std::borrow::Cow;
use std::iter::repeat_n;

/// In 8-bit levels: about what fixed point loses on each tap, to its product and its weight, and on the
/// passes that enlarge.
const FIXED_TAP_ERROR: f64 = 1.5 * FIXED_ROUNDING;
const ENLARGING_ERROR: f64 = 0.025;
/// A longer Gaussian is quicker through a spline, which needs floats.
const MOST_FIXED_TAPS: usize = 47;
/// In 8-bit levels: what dropping tails may always use. It takes a Gaussian from 4 deviations to 3.9.
const LEAST_TRIMMING: f64 = 0.016;
/// Of the error that floats leave over, the share for kernels. The rest is for resampling.
const KERNELS_SHARE: f64 = 0.96;
/// Merging iterations for a spline takes a Fourier transform of this many taps at most.
const LONGEST_POWER: usize = 1 << 17;

/// A kernel's passes on the `which`th blurred axis, applied `count` times.
struct Step {
    which: usize,
    count: usize,
    passes: Passes,
}

fn line(builder: &Builder, input: Lowered, which: usize) -> Line {
    Line { border: builder.canvas.border(which), len: builder.len(input.node, which) }
}

/// Whether rounding the products of so many `taps` is sure to be too much for fixed point.
pub fn has_too_many_taps(builder: &Builder, taps: usize) -> bool {
    // Merging and trimming leave a kernel's own taps, less a fifth or so, and pairs halve them.
    let fewest = taps * 3 / 8;
    !Deviation::of_levels(fewest as f64 * FIXED_ROUNDING).is_within(builder.limit)
}

/// Whether there are so many taps that this arithmetic is not worth making tables for.
pub fn is_hopeless(builder: &Builder, input: Lowered, kernels: &[Repeated]) -> bool {
    let taps = |kernel: &Repeated| kernel.profile.count().min(2 * builder.len(input.node, kernel.which));
    if builder.is_fixed() {
        let runs = |kernel: &&Repeated| {
            has_running_sum(&kernel.profile, builder, line(builder, input, kernel.which))
        };
        let direct = kernels.iter().filter(|kernel| !runs(kernel));
        let suits_spline = |kernel: &Repeated| {
            matches!(kernel.profile, Profile::Gaussian { .. }) && taps(kernel) > MOST_FIXED_TAPS
        };
        return direct.clone().any(suits_spline) || has_too_many_taps(builder, direct.map(taps).sum());
    }
    let is_direct = |kernel: &&Repeated| !kernel.profile.is_mean() || !builder.abilities.factored;
    let blocks = kernels.iter().filter(is_direct).map(|kernel| taps(kernel) / builder.arithmetic.block);
    !builder.arithmetic.chain(blocks.sum()).is_within(builder.limit)
}

/// `lengths` are those of what it makes. No pass follows if this `is_result`.
pub fn lower(
    builder: &mut Builder,
    input: Lowered,
    kernels: &[Repeated],
    lengths: &[usize],
    is_result: bool,
    watch: &mut Watch,
) -> Result<Lowered> {
    // Passes along different axes commute, unless one changes the brightness next to a constant border.
    let commute =
        input.outside == Pattern::default() || kernels.iter().all(|kernel| kernel.profile.keeps_level());
    let may_merge = |which: usize| commute && builder.canvas.border(which).period(1).is_some();
    let line = |which: usize| Line { len: lengths[which], ..line(builder, input, which) };
    let spare = spare_error(builder, input, is_result);

    let mut steps: Dims<Step> = Dims::new();
    let mut sequences: Dims<Cow<[Repeated]>> = Dims::new();
    let axes = kernels.chunk_by(|a, b| a.which == b.which);
    let axis_share = spare * (1.0 / axes.clone().count() as f64);
    let mut last_power = None;
    for sequence in axes {
        let which = sequence[0].which;
        if !may_merge(which) || matches!(sequence, [Repeated { count: 1, .. }]) {
            sequences.push(sequence.into());
        } else if let Some(passes) =
            as_one_spline(builder, sequence, line(which), axis_share, &mut last_power)
        {
            steps.push(Step { which, count: 1, passes });
        } else {
            sequences.push(merge(sequence).into());
        }
    }

    let remaining = || sequences.iter().flat_map(|sequence| sequence.iter());
    let applications = remaining().map(|kernel| kernel.count).sum::<usize>().max(1) as f64;
    let limit = axis_share * (sequences.len() as f64 / applications);
    let products = |kernel: &Repeated| rounded_products(&kernel.profile, builder) * kernel.count;
    let taps: usize = remaining().map(products).sum();
    let trimming = trimming(builder, limit, applications, taps);
    let mut methods: Option<Methods> = None;
    for kernel in remaining() {
        let shared = methods.take().filter(|methods| methods.profile == kernel.profile);
        let methods =
            methods.insert(shared.unwrap_or_else(|| Methods::new(kernel.profile.clone(), limit, trimming)));
        let passes = methods.passes(builder, line(kernel.which), watch)?;
        steps.push(Step { which: kernel.which, count: kernel.count, passes });
    }
    steps.sort_by_key(|step| step.which);
    Ok(apply(builder, input, &steps))
}

/// What the kernels may add to the error of `input`.
pub fn spare_error(builder: &Builder, input: Lowered, is_result: bool) -> Deviation {
    let left = |limit: f64, used: f64| if limit.is_finite() { (limit - used).max(0.0) } else { limit };
    let mut spare = Deviation {
        local: left(builder.limit.local, input.deviation.local),
        global: left(builder.limit.global, input.deviation.global),
    };
    if builder.is_fixed() && !is_result {
        spare.global -= Deviation::of_levels(ENLARGING_ERROR).global;
    }
    if is_result { spare } else { spare * KERNELS_SHARE }
}

/// The weight that each application may drop from its tails, with what fixed point leaves over.
pub fn trimming(builder: &Builder, limit: Deviation, applications: f64, taps: usize) -> f64 {
    if eight_bit_range(builder.canvas).is_none() || builder.arithmetic.precision == Element::F64 {
        return 0.0;
    }
    if !builder.is_fixed() {
        return limit.global / 2.0;
    }
    let for_each = |levels: f64| Deviation::of_levels(levels).global / applications;
    (limit.global - for_each(taps as f64 * FIXED_TAP_ERROR)).max(for_each(LEAST_TRIMMING))
}

/// All iterations of a mean through one spline, if the image may take that shortcut. `last` keeps the work
/// for the next axis.
fn as_one_spline(
    builder: &Builder,
    sequence: &[Repeated],
    line: Line,
    limit: Deviation,
    last: &mut Option<(Profile, Methods)>,
) -> Option<Passes> {
    let [Repeated { profile, count, .. }] = sequence else { return None };
    let taps = profile.count() * count;
    let may_approximate =
        !builder.is_fixed() && eight_bit_range(builder.canvas).is_some() && profile.is_mean();
    if !may_approximate || (2 * profile.reach() + 1) * count > LONGEST_POWER {
        return None;
    }
    if last.as_ref().is_none_or(|(known, _)| known != profile) {
        let kernel = Some(profile.kernel()).filter(|kernel| kernel.is_symmetric())?;
        // The far tails of a power are all but empty.
        let (power, lost) = kernel.rough_power(*count).trimmed(limit.global / 1000.0);
        let limit = Deviation { global: limit.global - lost, ..limit };
        *last = Some((profile.clone(), Methods::new(Profile::Taps(power), limit, limit.global)));
    }
    last.as_ref()?.1.through_spline(builder, line, taps.min(2 * line.len * count) as f64)
}

/// Round `i` holds the `i`th application on each axis.
fn apply(builder: &mut Builder, mut value: Lowered, steps: &[Step]) -> Lowered {
    let mut axes: Dims<_> = steps
        .chunk_by(|a, b| a.which == b.which)
        .map(|of_axis| of_axis.iter().flat_map(|step| repeat_n(step, step.count)))
        .collect();
    loop {
        let round: Dims<&Step> = axes.iter_mut().filter_map(Iterator::next).collect();
        if round.is_empty() {
            return value;
        }
        // Shrinking first and growing last keeps the most work on the smallest image.
        let reduces = round.iter().map(|step| (step.which, step.passes.reduce.as_ref()));
        let blurs = round.iter().map(|step| (step.which, Some(&step.passes.blur)));
        let enlarges = round.iter().rev().map(|step| (step.which, step.passes.enlarge.as_ref()));
        for (which, pass) in reduces.chain(blurs).chain(enlarges) {
            if let Some((taps, len)) = pass {
                value = builder.along(value, which, taps.clone(), *len);
            }
        }
        value.deviation = round.iter().fold(value.deviation, |sum, step| sum + step.passes.deviation);
    }
}
