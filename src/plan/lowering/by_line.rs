//! Lowers a convolution whose lines have kernels of their own. Nothing is merged or reduced, since the axes
//! need not commute and a reduced line would stand for several.

use super::builder::{Builder, Lowered};
use super::convolution::{has_too_many_taps, spare_error, trimming};
use super::method::{Methods, Passes};
use crate::array::Dims;
use crate::error::Result;
use crate::plan::graph::Varied;
use crate::plan::image::Line;
use crate::plan::passes::{AxisPass, ByLine, Op};
use crate::plan::weights::{Deviation, Kernel, Profile, Taps};
use crate::threads;
use crate::watch::Watch;
use std::sync::{Arc, OnceLock};

/// A factored sum puts a line in each lane, and takes as long to plan as some lines take to blur.
const FEWEST_FACTORED_LINES: usize = 32;

/// At a microsecond each, so many repay waking a thread.
const TABLES_PER_TASK: usize = 32;

/// One for each profile, and how far the worst is from exact.
#[derive(Clone, Default)]
struct Tables {
    taps: Vec<Arc<Taps>>,
    deviation: Deviation,
}

fn most_taps(varied: &Varied) -> usize {
    varied.profiles.iter().map(Profile::count).max().unwrap_or(0)
}

/// Whether fixed point is not worth making tables for.
pub fn is_hopeless(builder: &Builder, axes: &[Varied], count: usize) -> bool {
    builder.is_fixed() && has_too_many_taps(builder, axes.iter().map(most_taps).sum::<usize>() * count)
}

/// `lengths` are those of what it makes. No pass follows if this `is_result`.
pub fn lower(
    builder: &mut Builder,
    input: Lowered,
    axes: &[Varied],
    count: usize,
    lengths: &[usize],
    is_result: bool,
    watch: &mut Watch,
) -> Result<Lowered> {
    let applications = (axes.len() * count) as f64;
    let limit = spare_error(builder, input, is_result) * applications.recip();
    let taps = axes.iter().map(most_taps).sum::<usize>() * count;
    // In floats, trimming would allow splines too.
    let trimming = if builder.is_fixed() { trimming(builder, limit, applications, taps) } else { 0.0 };

    let mut tables: Dims<Tables> = Dims::new();
    for (which, varied) in axes.iter().enumerate() {
        let line = Line { border: builder.canvas.border(which), len: lengths[which] };
        // Kernels that no axis folds serve them all.
        let is_unfolded = |which: usize| 2 * varied.reach() + 2 < lengths[which];
        let serves =
            |&other: &usize| Arc::ptr_eq(&axes[other].profiles, &varied.profiles) && is_unfolded(other);
        if let Some(other) = (0..which).find(serves).filter(|_| is_unfolded(which)) {
            tables.push(tables[other].clone());
            continue;
        }
        let lines = builder.shape(input.node).iter().product::<usize>() / line.len;
        let abilities = builder.abilities;
        builder.abilities.factored &= lines / varied.choices.numbers.len() >= FEWEST_FACTORED_LINES;
        let passes = |profile: &Profile, watch: &mut Watch| {
            Methods::new(profile.clone(), limit, trimming).passes(builder, line, watch)
        };
        let own = tables_of(&varied.profiles, passes, watch)?;
        builder.abilities = abilities;
        tables.push(own);
    }

    let mut passes: Dims<Option<AxisPass>> = Dims::new();
    for (which, (varied, tables)) in axes.iter().zip(&tables).enumerate() {
        passes.push(pass(builder, input, which, varied, tables));
    }
    let mut value = input;
    for _ in 0..count {
        for ((pass, tables), &len) in passes.iter().zip(&tables).zip(lengths) {
            value.deviation = value.deviation + tables.deviation;
            if let Some(pass) = pass {
                let mut shape = builder.shape(value.node);
                shape[pass.axis] = len;
                value.node = builder.add(Op::Axis(pass.clone()), &[value.node], shape);
            }
        }
    }
    Ok(value)
}

/// A batch with a radius for each sample would take a GPU less time than its tables take one thread.
fn tables_of(
    profiles: &[Profile],
    passes: impl Fn(&Profile, &mut Watch) -> Result<Passes> + Sync,
    watch: &mut Watch,
) -> Result<Tables> {
    let made: Vec<OnceLock<Passes>> = profiles.iter().map(|_| OnceLock::new()).collect();
    let make_if_short = |task: usize| {
        let watch = &mut Watch::deaf();
        let own = profiles.iter().zip(&made).skip(task * TABLES_PER_TASK).take(TABLES_PER_TASK);
        for (profile, slot) in own.filter(|(profile, _)| profile.is_short()) {
            let _ = slot.set(passes(profile, watch)?);
        }
        Ok(())
    };
    threads::for_each(profiles.len() / TABLES_PER_TASK, threads::count(), make_if_short, |_| {
        watch.check(0.0)
    })?;

    let mut tables = Tables::default();
    for (profile, slot) in profiles.iter().zip(made) {
        let own = match slot.into_inner() {
            Some(own) => own,
            None => watch.check(0.0).and_then(|()| passes(profile, watch))?,
        };
        let (taps, _) = own.blur;
        let rounding = if taps.is_shift() { Deviation::default() } else { taps.weights.deviation };
        tables.deviation = tables.deviation.max(own.deviation + rounding);
        tables.taps.push(taps);
    }
    Ok(tables)
}

/// `None` if it would change no line.
fn pass(
    builder: &Builder,
    input: Lowered,
    which: usize,
    varied: &Varied,
    tables: &Tables,
) -> Option<AxisPass> {
    let (axis, border) = builder.canvas.axes[which];
    let source_len = builder.len(input.node, which);
    let with = |taps| AxisPass { axis, source_len, taps, border, outside: input.outside, by_line: None };
    match &tables.taps[..] {
        all if all.iter().all(|taps| taps.is_shift() && taps.offsets == [0]) => None,
        [only] => Some(with(only.clone())),
        all => {
            let by_line =
                ByLine { passes: all.iter().cloned().map(with).collect(), choices: varied.choices.clone() };
            let envelope = Taps::convolution(envelope(all), builder.arithmetic);
            Some(AxisPass { by_line: Some(by_line.into()), ..with(envelope.into()) })
        }
    }
}

/// A kernel that reaches as far as any of `tables`, with as many taps as any. It is never a mere shift.
fn envelope(tables: &[Arc<Taps>]) -> Kernel {
    let extents = || tables.iter().map(|taps| taps.extent(&(0..1)));
    let first = extents().map(|extent| extent.start).min().unwrap_or(0);
    let last = extents().map(|extent| extent.end - 1).max().unwrap_or(0);
    let count = tables.iter().map(|taps| taps.products().ceil() as isize).max().unwrap_or(1);
    (first..last).take(count as usize - 1).chain([first, last]).map(|offset| (offset, 1.0)).collect()
}
