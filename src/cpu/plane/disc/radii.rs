//! The radii down one strip, and the work that they call for.

use super::strip::{GROUP, halo_groups, load_group};
use crate::array::{Buffer, View};
use crate::cpu::plane::pictures::Pictures;
use crate::cpu::simd::lane::{Float, MOST_LANES, Vector, clip, lanes, splat, store};
use crate::error::Result;
use crate::plan::{Disc, Focus};
use fearless_simd::prelude::*;

pub struct Radii<W> {
    pub values: Buffer,
    /// The least and the greatest in each group of outputs.
    pub bounds: Vec<[W; 2]>,
    /// For each group of source rows: whether a disc of the largest radius reads it, and how many windows the
    /// others read.
    pub widest: Vec<bool>,
    pub windows: Vec<u32>,
}

impl<W: Float> Radii<W> {
    pub fn new(disc: &Disc, groups: usize, lanes: usize) -> Result<Self> {
        let source_groups = groups + halo_groups(disc.reach());
        Ok(Self {
            values: Buffer::new::<W>(groups * GROUP * lanes)?,
            bounds: vec![[W::of(disc.radius); 2]; groups],
            widest: vec![true; source_groups],
            windows: vec![0; source_groups],
        })
    }

    /// Finds the radii of the strip that starts `left` elements into the rows.
    #[inline(always)]
    pub fn fill<S: Simd>(
        &mut self,
        simd: S,
        disc: &Disc,
        pictures: &Pictures<W>,
        map: Option<(&View, usize)>,
        left: usize,
    ) {
        let lanes = lanes::<S, W>();
        let rows = pictures.rows.clone();
        let focus = disc.focus;
        let largest = W::of(disc.radius);
        let mut columns = [0; MOST_LANES];
        let mut xs = splat(simd, W::of(0.0));
        for lane in 0..lanes {
            columns[lane] = ((left + lane) / pictures.channels).min(pictures.columns.len() - 1);
            xs[lane] = W::of((pictures.columns.start + columns[lane]) as f64);
        }
        let top = rows.start / GROUP * GROUP;
        for (y, values) in (top..).zip(self.values.elements_mut().chunks_exact_mut(lanes)) {
            let y = y.clamp(rows.start, rows.end - 1);
            let mut radii = splat(simd, largest);
            if let Some((map, y_axis)) = map {
                let row =
                    map.layout.offset as isize / 4 + (y - rows.start) as isize * map.layout.stride(y_axis);
                let given = &map.elements::<f32>()[row as usize..];
                (0..lanes).for_each(|lane| radii[lane] = W::of(given[columns[lane]].into()));
            } else if let Some(focus) = focus {
                radii *= scales::<S, W>(&focus, W::of(y as isize as f64), xs);
            }
            store::<S, W, W>(radii.min(largest), values);
        }
        self.survey(simd, disc);
    }

    #[inline(always)]
    fn survey<S: Simd>(&mut self, simd: S, disc: &Disc) {
        let reach = disc.reach();
        let largest = W::of(disc.radius);
        self.widest.fill(false);
        self.windows.fill(0);
        for (group, bounds) in self.bounds.iter_mut().enumerate() {
            let [a, b, c, d] = load_group::<S, W>(simd, self.values.elements(), group * GROUP);
            let least = a.min(b).min(c.min(d)).reduce_min();
            let most = a.max(b).max(c.max(d)).reduce_max();
            let own_reach = Disc::reach_of(most.to_f64()).min(reach);
            let read = group + (reach - own_reach) / GROUP..=group + (reach + own_reach).div_ceil(GROUP);
            if most == largest {
                self.widest[read.clone()].fill(true);
            }
            if least < largest {
                self.windows[read].iter_mut().for_each(|count| *count = (*count).max(own_reach as u32 + 1));
            }
            *bounds = [least, most];
        }
    }
}

/// What `focus` makes of the radius at some `xs` of a row.
#[inline(always)]
fn scales<S: Simd, W: Float>(focus: &Focus, y: W, xs: Vector<S, W>) -> Vector<S, W> {
    let dy = y - W::of(focus.centre[0]);
    let dx = xs - W::of(focus.centre[1]);
    let a = dx * W::of(focus.matrix[0][1]) + W::of(focus.matrix[0][0]) * dy;
    let b = dx * W::of(focus.matrix[1][1]) + W::of(focus.matrix[1][0]) * dy;
    let t = clip::<S, W>(W::roots::<S>(a * a + b * b) - W::of(0.5), W::of(0.0), W::of(1.0));
    t * t * (splat(xs.token(), W::of(3.0)) - t - t)
}
