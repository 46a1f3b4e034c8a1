//! An image as Python describes it, with a method for each recipe.

use super::arguments::{ALPHAS, BORDERS, FILTERS, Kernel, MapForm, PerAxis, read_map, read_nodata};
use super::arrays::{Array, element};
use super::call::choose;
use super::plan::PyPlan;
use crate::array::Dims;
use crate::plan::recipes::{self, Blur, Kernels, Radius, Shape};
use crate::plan::{Alpha, Canvas, Pixels};
use numpy::PyArrayDescr;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[pyclass(frozen, name = "Canvas")]
pub struct PyCanvas(Canvas);

#[pymethods]
impl PyCanvas {
    #[new]
    #[pyo3(signature = (dtypes, axes, cval, alpha, linear_light, omit_nan, masked, preserve_nan = false, nodata = None))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keyword arguments")]
    fn new(
        dtypes: [Bound<PyArrayDescr>; 2],
        axes: Vec<(usize, String)>,
        cval: [f64; 2],
        alpha: &str,
        linear_light: bool,
        omit_nan: bool,
        masked: bool,
        preserve_nan: bool,
        nodata: Option<Array>,
    ) -> PyResult<Self> {
        let input = element(&dtypes[0])?;
        let output = element(&dtypes[1])?;
        let alpha = choose(alpha, ALPHAS)?;
        let nodata = nodata.map(|array| read_nodata(&array)).transpose()?;
        let pixels = Pixels {
            alpha,
            linear_light,
            omit_nan,
            preserve_nan,
            nodata,
            masked,
            ..Pixels::plain(input, output)
        };
        let axes = axes
            .into_iter()
            .map(|(axis, mode)| Ok((axis, choose(&mode, BORDERS)?)))
            .collect::<PyResult<_>>()?;
        Ok(Self(Canvas { shape: Dims::new(), pixels, axes, cval }))
    }

    /// A new canvas has no shape, and makes no plan before it has been given one.
    fn with_shape(&self, shape: PerAxis<usize>) -> Self {
        let mut canvas = Canvas { shape: shape.0, ..self.0.clone() };
        if canvas.pixels.alpha != Alpha::None {
            canvas.pixels.channels = canvas.shape[canvas.shape.len() - 1];
        }
        Self(canvas)
    }

    /// With other lengths along the blurred axes.
    fn with_lengths(&self, lengths: PerAxis<usize>) -> Self {
        let mut canvas = self.0.clone();
        for (&(axis, _), len) in self.0.axes.iter().zip(lengths.0) {
            canvas.shape[axis] = len;
        }
        Self(canvas)
    }

    /// `shares` is Python's `where`.
    fn with_maps(
        &self,
        weights: Option<MapForm>,
        border_weight: f64,
        shares: Option<MapForm>,
    ) -> PyResult<Self> {
        let mut canvas = self.0.clone();
        canvas.pixels.weights = weights.map(read_map).transpose()?;
        canvas.pixels.border_weight = border_weight;
        canvas.pixels.shares = shares.map(read_map).transpose()?;
        Ok(Self(canvas))
    }

    #[expect(clippy::too_many_arguments, reason = "they are those of Python's `blur`")]
    fn blur(
        &self,
        radius: PerAxis<Radius>,
        downsample: PerAxis<usize>,
        iterations: usize,
        kernel: Kernel,
        filter: &str,
        truncate: f64,
        lengths: Option<PerAxis<usize>>,
    ) -> PyResult<PyPlan> {
        let kernels = match kernel {
            Kernel::Named(name) => {
                let shape =
                    Shape::named(&name, truncate).ok_or_else(|| PyValueError::new_err(name.to_string()))?;
                Kernels::Sized(shape, &radius.0)
            }
            Kernel::Weights(weights) => Kernels::Sized(Shape::Spaced(weights), &radius.0),
            Kernel::Plane(true, factors) => Kernels::Factors(factors),
            Kernel::Plane(false, rows) => Kernels::Plane(rows),
        };
        let lengths = lengths.as_ref().map(|lengths| &lengths.0[..]);
        let filter = choose(filter, FILTERS)?;
        let blur = Blur { kernels, downsample: &downsample.0, iterations, filter, lengths };
        Ok(recipes::blur(self.0.clone(), &blur).into())
    }

    fn derivatives(&self, terms: Vec<Vec<(f64, usize, usize)>>, magnitude: bool) -> PyPlan {
        recipes::derivatives(self.0.clone(), &terms, magnitude).into()
    }

    fn separable(&self, terms: Vec<Vec<recipes::AxisTaps>>) -> PyPlan {
        recipes::separable(self.0.clone(), &terms).into()
    }

    fn stencil(&self, taps: Vec<([isize; 2], f64)>) -> PyPlan {
        recipes::stencil(self.0.clone(), taps).into()
    }

    fn uniform(&self, windows: Vec<(isize, usize)>) -> PyPlan {
        recipes::uniform(self.0.clone(), &windows).into()
    }

    fn kawase(&self, iterations: usize, downsample: Vec<usize>) -> PyPlan {
        recipes::kawase(self.0.clone(), iterations, &downsample).into()
    }

    fn dual(&self, levels: usize, offset: f64) -> PyPlan {
        recipes::dual(self.0.clone(), levels, offset).into()
    }

    fn bloom(&self, threshold: f64, intensity: f64, levels: usize) -> PyPlan {
        recipes::bloom(self.0.clone(), threshold, intensity, levels).into()
    }

    fn bokeh(&self, radius: f64, radius_map: bool) -> PyPlan {
        recipes::bokeh(self.0.clone(), radius, radius_map).into()
    }

    fn tilt_shift(&self, radius: f64, center: [f64; 2], width: f64, angle: f64) -> PyPlan {
        recipes::tilt_shift(self.0.clone(), radius, center, width, angle).into()
    }

    fn iris(&self, radius: f64, center: [f64; 2], size: f64) -> PyPlan {
        recipes::iris(self.0.clone(), radius, center, size).into()
    }

    fn directional(&self, length: f64, angle: f64) -> PyPlan {
        recipes::directional(self.0.clone(), length, angle).into()
    }

    fn radial(&self, strength: f64, center: [f64; 2]) -> PyPlan {
        recipes::radial(self.0.clone(), strength, center).into()
    }

    fn grainy(&self, radius: f64, samples: u32, seed: u32) -> PyPlan {
        recipes::grainy(self.0.clone(), radius, samples, seed).into()
    }
}
