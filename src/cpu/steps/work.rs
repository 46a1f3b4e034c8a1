//! Counts the work that each step does.

use super::list::{Action, Step};
use super::rates::{Rate, Tally};
use super::settings::Router;
use crate::array::{CACHE_LINE, Element, Layout, Region};
use crate::cpu::axis::{Route, Sizes, period, segment_len, separable};
use crate::cpu::sums::sweep_rows;
use crate::plan::{AxisPass, CELL, Form, Gather, Op, Plan, PlaneKind, PlanePass, Taps};

/// Rows that lie a power of two apart compete for few of a cache's sets. These are the bytes after which the
/// sets repeat, in a small first-level and second-level cache, and the lines that a set can spare.
const CACHE_PERIODS: [(usize, Rate); 2] = [(4 << 10, Rate::DistantLoad), (64 << 10, Rate::RemoteLoad)];
const WAYS: usize = 7;
/// The processor reads on past the end of a strip. In a larger tile, that is lost before the next strip begins.
const FORGOTTEN_BYTES: usize = 8 << 20;
/// What a small second-level cache keeps of the rows that are read at random.
const SCATTER_CACHE_BYTES: f64 = (256 << 10) as f64;
/// The windows of a varying disc that reaches so far take some 16 MiB.
const UNCACHED_DISC_REACH: f64 = 500.0;

/// How an axis lies in the source of a pass.
#[derive(Clone, Copy)]
pub struct Source {
    pub len: usize,
    /// In bytes.
    pub pitch: usize,
    pub element: Element,
}

impl Source {
    pub fn of(layout: &Layout, axis: usize) -> Self {
        Self {
            len: layout.region[axis].len,
            pitch: layout.strides[axis].unsigned_abs(),
            element: layout.element,
        }
    }
}

pub fn tally(plan: &Plan, step: &Step, vector_bytes: usize, work: &mut impl Tally) {
    let region = &step.output.layout.region;
    let source = &step.inputs[0].layout;
    let lanes = (vector_bytes / plan.precision.size()) as f64;
    let vectors = region.size() as f64 / lanes;
    work.add(Rate::Step, 1.0);
    match step.action {
        Action::Copy if source.has_long_runs() && step.output.layout.has_long_runs() => {
            work.add(Rate::Copied, (region.size() * source.element.size()) as f64 / vector_bytes as f64)
        }
        Action::Copy => work.add(Rate::ScatteredElement, region.size() as f64),
        Action::Convert => work.add(Rate::Copied, vectors),
        Action::Pad { node } => {
            work.add(Rate::Copied, vectors);
            work.add(Rate::Line, region.size_of(0..plan.axis_pass(node).axis) as f64);
        }
        Action::Axis { node, route, sizes } => {
            let pass = plan.axis_pass(node).within(region);
            along(route, pass, sizes, Source::of(source, pass.axis), plan.precision, work)
        }
        Action::Separable { node, sizes, down: route, .. } => {
            let across = plan.axis_pass(node).within(region);
            let down = plan.axis_pass(step.inputs[0].unmade.expect("it has a pass before it")).within(region);
            let strips =
                separable::strips(across, sizes.outputs, sizes.run * plan.precision.size(), vector_bytes);
            let columns = source.region[across.axis].len + (strips - 1) * (across.taps.width() - 1);
            let rows = region[down.axis].len;
            let down_sizes =
                Sizes { lines: sizes.lines / rows, outputs: rows, run: columns * sizes.run, ..sizes };
            along(route, down, down_sizes, Source::of(source, down.axis), plan.precision, work);
            // It sets up two passes.
            work.add(Rate::Step, 1.0);
            shifted(&across.taps, vectors, work);
            work.add(Rate::Output, vectors);
            work.add(Rate::Line, (sizes.lines * strips) as f64);
            if strips > 1 && region.size() * source.element.size() > FORGOTTEN_BYTES {
                work.add(Rate::DistantLoad, vectors);
            }
        }
        Action::ByLine { node, router } => {
            by_line(plan.axis_pass(node), router, source, &step.output.layout, work)
        }
        Action::Pass { node } => match &plan.nodes[node].op {
            Op::Plane(pass) => over_plane(pass, &plan.nodes[node].shape, source, region, lanes, work),
            Op::Point(_) => {
                work.add(Rate::PointInput, vectors * step.inputs.len() as f64);
                for unmade in step.inputs.iter().filter_map(|input| input.unmade) {
                    work.add(Rate::LoadedProduct, vectors * plan.axis_pass(unmade).taps.mean_count());
                    work.add(Rate::Line, region.size_of(0..plan.axis_pass(unmade).axis + 1) as f64);
                }
            }
            _ => {
                work.add(Rate::Weighted, vectors);
                let curve = if plan.pixels.is_bytes() { Rate::ByteCurve } else { Rate::Curve };
                work.add(curve, if plan.pixels.linear_light { vectors } else { 0.0 });
            }
        },
    }
}

/// As if every group of like lines had the widest kernel.
fn by_line(pass: &AxisPass, router: Router, source: &Layout, target: &Layout, work: &mut impl Tally) {
    let choices = &pass.by_line.as_ref().expect("the lines have taps of their own").choices;
    let (group, _) = choices.parts(&target.region).next().expect("a tile has a line");
    let groups = target.region.size() / group.size();
    if target.window(&group).is_none_or(|window| !window.is_clean()) {
        work.add(Rate::ScatteredElement, (source.region.size() + target.region.size()) as f64);
    }
    let group = Layout::dense(group, router.precision);
    let (route, sizes) = router.along(pass, &group, &group);
    work.add(Rate::Step, groups as f64);
    work.add(Rate::Index, (groups * sizes.outputs) as f64);
    along(
        route,
        pass,
        Sizes { lines: sizes.lines * groups, ..sizes },
        Source::of(source, pass.axis),
        router.precision,
        work,
    );
}

pub fn cheapest_route(
    routes: &[Route],
    pass: &AxisPass,
    sizes: Sizes,
    source: Source,
    precision: Element,
) -> Route {
    let priced = |&route: &Route| {
        let mut time = 0.0;
        along(route, pass, sizes, source, precision, &mut time);
        (route, time)
    };
    routes.iter().map(priced).min_by(|a, b| a.1.total_cmp(&b.1)).expect("some route is possible").0
}

fn along(
    route: Route,
    pass: &AxisPass,
    sizes: Sizes,
    source: Source,
    precision: Element,
    work: &mut impl Tally,
) {
    let taps = &pass.taps;
    let chunks = route.chunks(taps, sizes, precision.size()) as f64;
    let [lines, outputs, run, lanes] =
        [sizes.lines, sizes.outputs, sizes.run, sizes.lanes].map(|size| size as f64);
    // For each line: the indices that the chunks read, and those of them that the source holds.
    let extent = outputs * taps.ratio() + chunks * (taps.width() - 1) as f64;
    let held = extent.min(chunks * source.len as f64);
    let row_vectors = lines * (run / lanes).ceil();
    let line_vectors = lines * run / lanes;
    let sweep = sweep_rows(sizes.lanes * precision.size());
    work.add(Rate::Line, lines * chunks);
    work.add(Rate::Index, extent);
    if taps.is_unmade() && route != Route::Gathered {
        work.add(Rate::TableRow, outputs);
        work.add(Rate::TableTap, outputs * taps.mean_count());
    }
    match route {
        Route::Rows => {
            in_rows(taps, precision, sweep, row_vectors, sizes.outputs, extent, work);
            let sharing = if taps.form == Form::Dense { sweep } else { 1 };
            let rows_in_use = if taps.form == Form::Resample { 0 } else { taps.offsets.len() + sharing - 1 };
            if taps.weights.pairs.is_some() && source.element != precision {
                // Each sweep converts and halves all the rows that it reads, in some three instructions.
                work.add(Rate::Copied, 3.0 * row_vectors * outputs * rows_in_use as f64 / sharing as f64);
            }
            for (period, rate) in CACHE_PERIODS {
                let spacing = (1 << (source.pitch | period).trailing_zeros()).max(CACHE_LINE);
                if rows_in_use > WAYS * period / spacing {
                    // A vector of the caller's array mostly straddles two lines.
                    work.add(rate, 2.0 * row_vectors * outputs * rows_in_use as f64 / sharing as f64);
                }
            }
        }
        Route::Packed => {
            in_rows(taps, precision, sweep, row_vectors, sizes.outputs, extent, work);
            work.add(Rate::Packed, row_vectors * held);
        }
        Route::Shifted => {
            shifted(taps, line_vectors * outputs, work);
            work.add(Rate::Output, line_vectors * outputs);
            work.add(Rate::Copied, line_vectors * held + lines * run * (extent - held));
        }
        Route::Shuffled => {
            // A tap's elements spread over several vectors when the axis shrinks.
            let spread = taps.ratio().max(1.0) + if sizes.run > 1 && taps.ratio() > 1.0 { 0.5 } else { 0.0 };
            let steps = taps.mean_count() * spread;
            let planned =
                (outputs * run / lanes).min(chunks * (period(taps, sizes.run, sizes.lanes)[0] + 1) as f64);
            work.add(Rate::PlannedLane, planned * steps * lanes);
            work.add(Rate::Swizzle, line_vectors * outputs * steps);
            work.add(Rate::Output, line_vectors * outputs);
            work.add(Rate::Copied, line_vectors * extent);
        }
        Route::Transposed => {
            let vectors = (lines / lanes).ceil() * run;
            in_rows(taps, precision, sweep, vectors, sizes.outputs, extent, work);
            work.add(Rate::Transposed, vectors * (held + outputs) * lanes.log2() / 3.0);
        }
        Route::Segmented => {
            let len = segment_len(taps, sizes.outputs.div_ceil(chunks as usize), sizes.lanes);
            let vectors = lines * run * chunks;
            let extent = (len + taps.width() - 1) as f64;
            in_rows(taps, precision, sweep, vectors, len, extent, work);
            work.add(Rate::Transposed, vectors * (extent + len as f64) * lanes.log2() / 3.0);
            work.add(Rate::Copied, vectors * (extent + len as f64));
        }
        Route::Gathered => {
            work.add(Rate::GatheredProduct, (lines * run + 1.0) * outputs * (taps.mean_count() + 1.0));
            work.add(Rate::Copied, line_vectors * (extent + outputs));
        }
        Route::Single => work.add(Rate::SingleProduct, lines * run * outputs * (taps.mean_count() + 2.0)),
    }
}

/// The products along a line, for so many `vectors` of outputs.
fn shifted(taps: &Taps, vectors: f64, work: &mut impl Tally) {
    match &taps.weights.pairs {
        Some(pairs) => work.add(Rate::ShiftedPair, vectors * pairs.longest_row() as f64),
        None => work.add(Rate::ShiftedProduct, vectors * taps.mean_count()),
    }
}

/// The sums over rows of so many `vectors`.
fn in_rows(
    taps: &Taps,
    precision: Element,
    sweep: usize,
    vectors: f64,
    outputs: usize,
    extent: f64,
    work: &mut impl Tally,
) {
    work.add(Rate::Output, vectors * outputs as f64);
    if let Some(factored) = &taps.factored {
        let products = outputs as f64 * factored.cost(extent / outputs as f64);
        return work.add(Rate::FactoredProduct, vectors * products);
    }
    if let Some(pairs) = &taps.weights.pairs {
        // Fewer rows than a sweep's are made one at a time, and wait for each addition.
        let rows = if outputs < sweep { 4 * outputs } else { outputs.next_multiple_of(sweep) };
        return work.add(Rate::SweptPair, vectors * (rows * pairs.longest_row()) as f64);
    }
    let swept = if taps.form == Form::Dense { outputs - outputs % sweep } else { 0 };
    let rate = if precision == Element::Fixed { Rate::SweptFixedProduct } else { Rate::SweptProduct };
    work.add(rate, vectors * taps.mean_count() * swept as f64);
    work.add(Rate::LoadedProduct, vectors * taps.mean_count() * (outputs - swept) as f64);
}

fn over_plane(
    pass: &PlanePass,
    shape: &[usize],
    source: &Layout,
    region: &Region,
    lanes: f64,
    work: &mut impl Tally,
) {
    let vectors = region.size() as f64 / lanes;
    let [rows, columns] = pass.axes.map(|axis| region[axis].len as f64);
    let channels = region.inner(pass.axes[1]) as f64;
    match &pass.kind {
        PlaneKind::Stencil { shifts, .. } => {
            work.add(Rate::ShiftedProduct, vectors * shifts.len() as f64);
            work.add(Rate::Output, vectors);
        }
        PlaneKind::Disc(disc) => {
            let reach = disc.reach() as f64;
            work.add(Rate::DiscOutput, vectors);
            // Windows are grown for the rows above and below the tile too.
            work.add(Rate::DiscWindow, vectors * reach * (rows + 2.0 * reach) / rows);
            work.add(Rate::DiscLine, vectors * reach);
            // A map may be noise, in which each pixel of a vector needs its own windows.
            let apart = if disc.has_map { (lanes / channels).max(1.0) } else { 1.0 };
            let lines = if disc.varies() { vectors * reach * apart } else { 0.0 };
            work.add(Rate::VaryingDiscLine, lines);
            work.add(Rate::ColdDiscLine, lines * (reach / UNCACHED_DISC_REACH).powi(2).min(1.0));
        }
        PlaneKind::Gather(gather) => {
            let reads = gather.typical_reads(pass.axes.map(|axis| shape[axis]));
            if let Gather::Zoom(_) = gather {
                // Each edge of the tile cuts through cells, which then cost their setup twice. That is about
                // a quarter of their time.
                let cut = CELL as f64 / 4.0;
                work.add(Rate::ZoomRead, vectors * (reads + 2.0) * (1.0 + cut / rows + cut / columns));
            } else {
                let pixels = region.size() as f64 / channels.min(4.0);
                work.add(Rate::ScatterRead, pixels * (reads + 1.0));
                // A row of outputs reads all over the rows that it reaches.
                let reached = source.region[pass.axes[0]].len as f64 - rows;
                let bytes = reached * (source.region.inner(pass.axes[0]) * source.element.size()) as f64;
                work.add(Rate::RemoteLoad, pixels * reads * (1.0 - SCATTER_CACHE_BYTES / bytes).max(0.0));
            }
        }
    }
}
