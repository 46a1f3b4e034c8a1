//! Gathers marked cells into boxes: few enough to be worth starting on, and tight enough to save work.

use super::bounds::{bounds, hull};
use super::cells::Cells;
use crate::array::{Dims, Region, Span, View};
use std::ops::Range;

/// What a box costs besides its own elements.
pub struct Costs {
    /// For each axis, the length that its halo is worth.
    pub halos: Dims<usize>,
    /// The elements that starting on it is worth.
    pub start: f64,
}

/// Together they hold each element of the image once.
#[derive(Default)]
pub struct Pieces {
    pub covered: Vec<Region>,
    pub bare: Vec<Region>,
    /// The elements that are covered.
    pub area: usize,
}

/// A box of cells.
type Block = Dims<Range<usize>>;

struct Cutter<'a> {
    shape: &'a [usize],
    extents: &'a [usize],
    costs: &'a Costs,
    pieces: Pieces,
}

impl Pieces {
    /// The `cells` are those of `map`.
    pub fn of(map: &View, cells: &Cells, shape: &[usize], costs: &Costs) -> Self {
        let all = shape.iter().zip(&cells.extents).map(|(len, &extent)| 0..len.div_ceil(extent)).collect();
        let mut cutter = Cutter { shape, extents: &cells.extents, costs, pieces: Self::default() };
        if cells.marked.is_empty() {
            cutter.pieces.bare.push(Region::whole(shape));
        } else {
            cutter.cover(all, &mut cells.marked.clone());
        }
        let mut pieces = cutter.pieces;
        for region in std::mem::take(&mut pieces.covered) {
            let covered = bounds(map, &region);
            pieces.add_margins(region, &covered);
            pieces.area += covered.size();
            pieces.covered.push(covered);
        }
        pieces
    }

    /// Lists what `space` has around `inner` as bare.
    fn add_margins(&mut self, mut space: Region, inner: &Region) {
        for (axis, &own) in inner.iter().enumerate() {
            let whole = space[axis].range();
            for margin in [whole.start..own.start, own.range().end..whole.end] {
                if !margin.is_empty() {
                    self.bare.push(space.with(axis, Span::of(&margin, own.axis_len)));
                }
            }
            space[axis] = own;
        }
    }
}

impl Cutter<'_> {
    /// Lists the pieces of `space`, which holds some `marked` cells, and returns what the covered ones cost.
    fn cover(&mut self, space: Block, marked: &mut [Dims<usize>]) -> f64 {
        let block: Block = (0..space.len()).map(|axis| hull(marked.iter().map(|cell| cell[axis]))).collect();
        let region = self.region(&block);
        self.pieces.add_margins(self.region(&space), &region);
        let lengths =
            region.iter().zip(&self.costs.halos).map(|(span, halo)| (span.len + halo).min(span.axis_len));
        let whole_cost = lengths.product::<usize>() as f64 + self.costs.start;

        let cell_count: usize = block.iter().map(Range::len).product();
        let unmarked = (cell_count - marked.len()) * self.extents.iter().product::<usize>();
        let listed = [self.pieces.covered.len(), self.pieces.bare.len()];
        if unmarked as f64 > self.costs.start {
            let (axis, cut) = self.cut(&block, marked);
            let before = partition(marked, |cell| cell[axis] < cut);
            let (early, late) = marked.split_at_mut(before);
            let [mut first, mut second] = [block.clone(), block];
            first[axis].end = cut;
            second[axis].start = cut;
            let cost = self.cover(first, early) + self.cover(second, late);
            if cost < whole_cost {
                return cost;
            }
        }
        self.pieces.covered.truncate(listed[0]);
        self.pieces.bare.truncate(listed[1]);
        self.pieces.covered.push(region);
        whole_cost
    }

    /// An axis and a place on it: at the gap nearest a middle if there is one, else in the middle of the
    /// longest side. Marked cells lie on both sides.
    fn cut(&self, block: &Block, marked: &[Dims<usize>]) -> (usize, usize) {
        let middle = |axis: usize| block[axis].start + block[axis].len() / 2;
        let mut axes: Dims<usize> = (0..block.len()).filter(|&axis| block[axis].len() > 1).collect();
        // Axes with no halo are the cheapest to cut.
        axes.sort_by_key(|&axis| {
            (self.costs.halos[axis] > 0, usize::MAX - block[axis].len() * self.extents[axis])
        });
        for &axis in &axes {
            let mut is_used = vec![false; block[axis].len()];
            marked.iter().for_each(|cell| is_used[cell[axis] - block[axis].start] = true);
            let gaps = block[axis].clone().filter(|place| !is_used[place - block[axis].start]);
            if let Some(gap) = gaps.min_by_key(|place| place.abs_diff(middle(axis))) {
                return (axis, gap);
            }
        }
        (axes[0], middle(axes[0]))
    }

    fn region(&self, block: &Block) -> Region {
        let span = |((cells, extent), &len): ((&Range<usize>, &usize), &usize)| {
            Span::of(&(cells.start * extent..len.min(cells.end * extent)), len)
        };
        block.iter().zip(self.extents).zip(self.shape).map(span).collect()
    }
}

/// Moves the cells that come `first` to the front, and returns how many they are.
fn partition(cells: &mut [Dims<usize>], first: impl Fn(&[usize]) -> bool) -> usize {
    let mut count = 0;
    for index in 0..cells.len() {
        if first(&cells[index]) {
            cells.swap(count, index);
            count += 1;
        }
    }
    count
}
