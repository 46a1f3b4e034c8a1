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

impl Graph<'_> {
    /// Resamples the blurred axes to `lengths`, with the weights `row(which, scale, output)`.
    pub fn resample(
        &mut self,
        from: &Resized,
        lengths: &[usize],
        row: impl Fn(usize, Scale, usize) -> Kernel + Clone + Send + Sync + 'static,
    ) -> Resized {
        let (mut resized, old_lengths) = (from.clone(), self.lengths(from.node));
        let mut order: Vec<usize> = (0..lengths.len()).collect();
        // The last axis is the dearest to resample, so it gets its turn while the image is smallest.
        if lengths > &old_lengths[..] {
            order.reverse();
        }
        for which in order {
            let (scale, row) = (Scale::new(old_lengths[which], lengths[which]), row.clone());
            let row = move |output| row(which, scale, output);
            let pixel_size = self.canvas.len(which) as f64 / old_lengths[which] as f64;
            resized.variance[which] += variance(scale, &row) * pixel_size.powi(2);
            let taps = Arc::new(Taps::resampling(scale, row, self.result_type()));
            resized.node = self.along(resized.node, which, taps, lengths[which]);
        }
        resized
    }

    /// One read per output pixel.
    pub fn blit(&mut self, from: &Resized, lengths: &[usize], filter: Filter) -> Resized {
        self.resample(from, lengths, move |_, scale, output| scale.read(filter, output, 0.0))
    }

    /// Makes the working image out of the loaded one.
    pub fn reduce(&mut self, loaded: NodeId, downsample: &[usize], filter: Filter) -> Resized {
        let from = Resized { node: loaded, variance: vec![0.0; downsample.len()] };
        let lengths: Vec<_> = (0..)
            .zip(downsample)
            .map(|(which, &divisor)| self.canvas.reduced_axis(which, divisor).1)
            .collect();
        match filter {
            Filter::Antialias => self.resample(&from, &lengths, |_, scale, output| scale.triangle(output)),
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
            graph.resample(level, lengths, move |which, scale, output| {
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
