//! Reduces and enlarges through a texture filter.

use super::filter::Scale;
use super::graph::Graph;
use super::kernel::Kernel;
use super::{Filter, NodeId, Taps};
use std::sync::Arc;

const MOST_ANISOTROPIC_READS: usize = 16;

/// A node, and how far the passes that made it spread a point: a variance per blurred axis, in input pixels.
#[derive(Clone)]
pub struct Resized {
    pub node: NodeId,
    pub variance: Vec<f64>,
}

/// The weights of one output: `row(which blurred axis, its scale, output)`.
pub trait RowRecipe: Fn(usize, Scale, usize) -> Kernel + Clone + Send + Sync + 'static {}
impl<F: Fn(usize, Scale, usize) -> Kernel + Clone + Send + Sync + 'static> RowRecipe for F {}

impl Graph<'_> {
    /// Resamples the blurred axes to `lengths`.
    pub fn resample(&mut self, mut node: NodeId, lengths: &[usize], row: impl RowRecipe) -> NodeId {
        let old_lengths = self.lengths(node);
        let mut order: Vec<usize> = (0..lengths.len()).collect();
        // The last axis is the dearest to resample, so it gets its turn while the image is smallest.
        if lengths > &old_lengths[..] {
            order.reverse();
        }
        for which in order {
            let (scale, row) = (Scale::new(old_lengths[which], lengths[which]), row.clone());
            let taps = Taps::resampling(scale, move |output| row(which, scale, output), self.result_type());
            node = self.along(node, which, Arc::new(taps), lengths[which]);
        }
        node
    }

    /// Resamples, and keeps count of the spread.
    fn resize(&mut self, from: &Resized, lengths: &[usize], row: impl RowRecipe) -> Resized {
        let spread = |(which, old_len): (usize, usize)| {
            let (scale, pixel_size) =
                (Scale::new(old_len, lengths[which]), self.canvas.len(which) as f64 / old_len as f64);
            from.variance[which] + variance(scale, |output| row(which, scale, output)) * pixel_size.powi(2)
        };
        let variance = self.lengths(from.node).into_iter().enumerate().map(spread).collect();
        Resized { node: self.resample(from.node, lengths, row), variance }
    }

    /// One read per output pixel.
    pub fn blit(&mut self, from: &Resized, lengths: &[usize], filter: Filter) -> Resized {
        self.resize(from, lengths, move |_, scale, output| scale.read(filter, output, 0.0))
    }

    /// Makes the working image out of the loaded one.
    pub fn reduce(&mut self, loaded: NodeId, downsample: &[usize], filter: Filter) -> Resized {
        let from = Resized { node: loaded, variance: vec![0.0; downsample.len()] };
        let lengths: Vec<_> = (0..)
            .zip(downsample)
            .map(|(which, &divisor)| self.canvas.reduced_axis(which, divisor).1)
            .collect();
        match filter {
            Filter::Antialias => self.resize(&from, &lengths, |_, scale, output| scale.triangle(output)),
            Filter::Trilinear => self.read_pyramid(from, &lengths, downsample, |_| 1),
            Filter::Anisotropic => {
                let least = downsample.iter().copied().min().unwrap_or(1);
                let reads = |which: usize| downsample[which].div_ceil(least).min(MOST_ANISOTROPIC_READS);
                self.read_pyramid(from, &lengths, downsample, reads)
            }
            _ => self.blit(&from, &lengths, filter),
        }
    }

    /// Blends the two mip levels that suit `reads(which)` evenly spread linear reads per output pixel.
    fn read_pyramid(
        &mut self,
        mut level: Resized,
        lengths: &[usize],
        downsample: &[usize],
        reads: impl Fn(usize) -> usize,
    ) -> Resized {
        let footprint = |which: usize| self.canvas.len(which) as f64 / (lengths[which] * reads(which)) as f64;
        let mut depth = (0..lengths.len()).map(footprint).fold(1.0, f64::max).log2();
        let halve = |graph: &mut Self, level: &Resized| {
            let lengths = graph.lengths(level.node);
            let halved = lengths
                .iter()
                .zip(downsample)
                .map(|(&len, &divisor)| if divisor > 1 { (len / 2).max(1) } else { len });
            Some(halved.collect::<Vec<_>>())
                .filter(|halved| *halved != lengths)
                .map(|halved| graph.blit(level, &halved, Filter::Bilinear))
        };
        let read = |graph: &mut Self, level: &Resized| {
            let counts: Vec<usize> = (0..lengths.len()).map(&reads).collect();
            graph.resize(level, lengths, move |which, scale, output| {
                let (count, finer) = (counts[which], Scale { to: scale.to * counts[which], ..scale });
                Kernel::mix((0..count).map(|read| {
                    (finer.read(Filter::Bilinear, output * count + read, 0.0), 1.0 / count as f64)
                }))
            })
        };
        while depth >= 1.0
            && let Some(coarser) = halve(self, &level)
        {
            (level, depth) = (coarser, depth - 1.0);
        }
        let fine = read(self, &level);
        let Some(coarser) = (depth > 0.0).then(|| halve(self, &level)).flatten() else { return fine };
        let coarse = read(self, &coarser);
        let variance =
            fine.variance.iter().zip(&coarse.variance).map(|(fine, coarse)| fine + depth * (coarse - fine));
        Resized {
            node: self.blend(&[(fine.node, 1.0 - depth), (coarse.node, depth)]),
            variance: variance.collect(),
        }
    }
}

/// How far a table spreads a point about its mean, in source pixels squared, over an even sample of its rows.
fn variance(scale: Scale, row: impl Fn(usize) -> Kernel) -> f64 {
    const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;
    let (samples, mut moments) = (scale.to.min(128), [0.0; 2]);
    for sample in 0..samples {
        let scattered = ((sample as f64 * GOLDEN_RATIO).fract() * scale.to as f64) as usize;
        let output = if samples == scale.to { sample } else { scattered };
        let (pixel, fraction) = scale.centre(output);
        let own = row(output).moments(pixel as f64 + fraction);
        moments = [0, 1].map(|order| moments[order] + own[order] / samples as f64);
    }
    moments[1] - moments[0].powi(2)
}
