//! Copies between any two layouts of one element type.

use super::{Dims, Grid, Image, Span, View, ViewMut};
use crate::error::Result;
use crate::threads;
use std::ops::Range;

/// Elements in a block small enough for both of its layouts to stay in the first-level cache.
const CACHED_ELEMENTS: usize = 8192;
const BYTES_PER_TASK: usize = 128 << 10;
const NANOSECONDS_PER_BYTE: f64 = 0.1;

/// Fills `target` from the same indices of `source`.
pub fn copy(source: &View, target: &mut ViewMut) {
    let region = target.layout.region.clone();
    let Some(source) = source.window(&region) else {
        let broken = |&axis: &usize| region[axis].position_in(source.layout.region[axis]).is_none();
        let axis = (0..region.len()).find(broken).expect("some axis has no window");
        assert!(region[axis].pieces().count() == 2, "the source holds the target's region");
        for piece in region[axis].pieces() {
            copy(source, &mut target.window(&region.with(axis, Span::of(&piece, region[axis].axis_len))));
        }
        return;
    };
    let (from, to) = (&source.layout, &target.layout);
    let in_runs = from.has_long_runs() && to.has_long_runs();
    let run_from = if in_runs { from.contiguous_from().max(to.contiguous_from()) } else { region.len() };
    let step = |axis: usize| Step { count: region[axis].len, from: from.strides[axis], to: to.strides[axis] };
    let mut steps: Dims<Step> = (0..run_from).map(step).collect();
    let (offsets, size) = ([from.offset, to.offset], from.element.size());
    if in_runs {
        let len = region.size_of(run_from..region.len()) * size;
        return walk(&steps, offsets, &mut |[from, to]| {
            target.run(to..to + len).copy_from_slice(&source.bytes[from..from + len]);
        });
    }
    let (swap, scatters) = (from.swapped != to.swapped, from.has_long_runs());
    let line = match (size, swap) {
        (1, _) => copy_lines::<1, false>,
        (2, false) => copy_lines::<2, false>,
        (4, false) => copy_lines::<4, false>,
        (_, false) => copy_lines::<8, false>,
        (2, true) => copy_lines::<2, true>,
        (4, true) => copy_lines::<4, true>,
        (_, true) => copy_lines::<8, true>,
    };
    in_blocks(&mut steps, offsets, scatters, &mut |step, offsets| line(source.bytes, target, step, offsets));
}

/// As [`copy`], on the thread pool. The target is only ever written in long runs, as mapped GPU memory needs.
pub fn copy_threaded(source: &View, target: &mut ViewMut) -> Result<()> {
    let (region, element) = (&target.layout.region, target.layout.element);
    let extents = Grid::slabs(region, BYTES_PER_TASK / element.size());
    let threads = threads::worth((region.size() * element.size()) as f64 * NANOSECONDS_PER_BYTE);
    let task = |mut slab: ViewMut| {
        if source.layout.has_long_runs() {
            copy(source, &mut slab);
        } else {
            let mut gathered = Image::new(&slab.layout.region, element)?;
            copy(source, &mut gathered.view_mut());
            copy(&gathered.view(), &mut slab);
        }
        Ok(())
    };
    target.for_each_tile(&extents, threads, task, |_| Ok(()))
}

/// An axis of a copy: its length and both strides, in bytes.
#[derive(Clone, Copy)]
struct Step {
    count: usize,
    from: isize,
    to: isize,
}

impl Step {
    fn advance(self, [from, to]: [usize; 2], by: usize) -> [usize; 2] {
        [from.wrapping_add_signed(by as isize * self.from), to.wrapping_add_signed(by as isize * self.to)]
    }
}

fn walk(steps: &[Step], offsets: [usize; 2], visit: &mut impl FnMut([usize; 2])) {
    match steps {
        [] => visit(offsets),
        [step, rest @ ..] => {
            (0..step.count).for_each(|index| walk(rest, step.advance(offsets, index), visit))
        }
    }
}

/// Halves the copy until a block fits the cache, then walks the block the way that the awkward array lies:
/// the target if it `scatters`, else the source.
fn in_blocks(
    steps: &mut [Step],
    offsets: [usize; 2],
    scatters: bool,
    line: &mut impl FnMut([Step; 2], [usize; 2]),
) {
    let longest = (0..steps.len()).max_by_key(|&axis| steps[axis].count).expect("an array has an axis");
    let step = steps[longest];
    if steps.iter().map(|step| step.count).product::<usize>() <= CACHED_ELEMENTS {
        let stride = |step: Step| if scatters { step.to } else { step.from }.unsigned_abs();
        let long_enough = (0..steps.len()).filter(|&axis| steps[axis].count >= step.count.min(16));
        let along = long_enough.min_by_key(|&axis| stride(steps[axis])).unwrap_or(longest);
        let own = steps[along];
        steps[along].count = 1;
        let closest = (0..steps.len())
            .min_by_key(|&axis| (steps[axis].count == 1, steps[axis].to.unsigned_abs()))
            .unwrap_or(along);
        let lines = steps[closest];
        steps[closest].count = 1;
        walk(steps, offsets, &mut |offsets| line([lines, own], offsets));
        steps[closest] = lines;
        steps[along] = own;
    } else {
        for Range { start, end } in [0..step.count / 2, step.count / 2..step.count] {
            steps[longest].count = end - start;
            in_blocks(steps, step.advance(offsets, start), scatters, line);
        }
    }
    steps[longest] = step;
}

/// Copies `lines.count` lines of `step.count` elements, a few lines at a time, so that their cache misses
/// overlap.
fn copy_lines<const SIZE: usize, const SWAP: bool>(
    source: &[u8],
    target: &mut ViewMut,
    [lines, step]: [Step; 2],
    offsets: [usize; 2],
) {
    const TOGETHER: usize = 8;
    let read = |at: usize| {
        let mut bytes: [u8; SIZE] = *source[at..].first_chunk().expect("the layout lies in its block");
        if SWAP {
            bytes.reverse();
        }
        bytes
    };
    let grouped = if lines.to == SIZE as isize { lines.count / TOGETHER * TOGETHER } else { 0 };
    for [from, to] in (0..grouped).step_by(TOGETHER).map(|line| lines.advance(offsets, line)) {
        let mut groups = target.rows::<u8>(to, step.to, step.count, TOGETHER * SIZE);
        for index in 0..step.count {
            let first = step.advance([from, to], index);
            let group: [_; TOGETHER] = std::array::from_fn(|line| read(lines.advance(first, line)[0]));
            groups.row(index).copy_from_slice(group.as_flattened());
        }
    }
    for [from, to] in (grouped..lines.count).map(|line| lines.advance(offsets, line)) {
        let mut elements = target.rows::<u8>(to, step.to, step.count, SIZE);
        for index in 0..step.count {
            elements.row(index).copy_from_slice(&read(step.advance([from, to], index)[0]));
        }
    }
}
