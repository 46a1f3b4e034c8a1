//! Runs and explains a task, which Python knows as a plan.

use super::arrays::{Array, view, view_mut};
use super::call::detached;
use super::engine::record_engine;
use super::resident::PyResident;
use super::results::new_result;
use crate::array::View;
use crate::cover::{check_shares, paste, patches, run_covered};
use crate::device::{Request, choose};
use crate::gpu::cuda;
use crate::plan::Graph;
use crate::run::{Sources, run};
use crate::task::{Prepared, Task};
use numpy::PyArrayDescr;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[pyclass(frozen, name = "Plan")]
pub struct PyPlan(pub Task);

impl From<Graph> for PyPlan {
    fn from(graph: Graph) -> Self {
        Self(Task::new(graph))
    }
}

fn views<'a>(arrays: &'a [Array]) -> PyResult<Vec<View<'a>>> {
    arrays.iter().map(view).collect()
}

fn image_and_others<'a, 'py>(arrays: &'a [Array<'py>]) -> PyResult<(&'a Array<'py>, &'a [Array<'py>])> {
    arrays.split_first().ok_or_else(|| PyValueError::new_err("there is no image"))
}

impl PyPlan {
    fn fill(
        &self,
        py: Python,
        image: &Array,
        others: &[Array],
        out: &Array,
        device: Request,
        progress: Option<&Py<PyAny>>,
    ) -> PyResult<()> {
        let graph = &self.0.graph;
        let pixels = &graph.canvas.pixels;
        let sources = Sources { image: Some(view(image)?), others: views(others)? };
        let inputs = sources.image.iter().chain(&sources.others);
        let mut target = view_mut(out, &graph.result_shape(), pixels.output, inputs)?;
        let run = if pixels.shares.is_some() { run_covered } else { run };
        detached(py, progress, |watch| run(&self.0, device, &sources, &mut target, watch)).map(record_engine)
    }
}

#[pymethods]
impl PyPlan {
    /// `arrays` are the image, then its mask, its weights, its radius map and its shares where the plan has them.
    #[pyo3(signature = (arrays, out, device, progress = None))]
    fn run(
        &self,
        py: Python,
        arrays: Vec<Array>,
        out: Array,
        device: Request,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<()> {
        let (image, others) = image_and_others(&arrays)?;
        self.fill(py, image, others, &out, device, progress.as_ref())
    }

    /// As `run` with the image as `out`, for a plan with shares. Only the covered pieces take memory.
    #[pyo3(signature = (arrays, device, progress = None))]
    fn run_in_place(
        &self,
        py: Python,
        arrays: Vec<Array>,
        device: Request,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<()> {
        let canvas = &self.0.graph.canvas;
        let (image, others) = image_and_others(&arrays)?;
        let (patches, on_gpu) = {
            let sources = Sources { image: Some(view(image)?), others: views(others)? };
            detached(py, progress.as_ref(), |watch| patches(&self.0, device, &sources, watch))?
        };
        record_engine(on_gpu);
        let mut target = view_mut(image, &canvas.shape, canvas.pixels.output, &[])?;
        detached(py, None, |_| paste(&patches, &mut target))
    }

    /// Runs on an image alone, into a new array.
    fn apply<'py>(
        &self,
        image: Array<'py>,
        dtype: Bound<'py, PyArrayDescr>,
        device: Request,
    ) -> PyResult<Array<'py>> {
        let out = new_result(&self.0.graph.result_shape(), &dtype)?;
        self.fill(image.py(), &image, &[], &out, device, None).map(|()| out)
    }

    fn run_resident(
        &self,
        py: Python,
        image: &PyResident,
        channel_strides: [usize; 2],
        others: Vec<Array>,
    ) -> PyResult<PyResident> {
        let canvas = &self.0.graph.canvas;
        if image.0.element != canvas.pixels.input || image.0.size != canvas.shape.iter().product::<usize>() {
            return Err(PyValueError::new_err("the plan was made for another array"));
        }
        let sources = Sources { image: None, others: views(&others)? };
        let result = detached(py, None, |watch| {
            check_shares(&self.0, &sources)?;
            let choice = choose(&self.0, Request::Adapter(image.0.adapter_number()), false, watch)?;
            let Prepared { plan, kept_recording, .. } = &*choice.prepared;
            image.0.run(plan, kept_recording, channel_strides, &sources.by_node(plan)?, watch)
        })?;
        record_engine(true);
        Ok(PyResident(result))
    }

    /// `image` and `result` are the addresses of dense arrays of the plan's shapes and types, on CUDA's device
    /// number `card`.
    fn run_cuda(
        &self,
        py: Python,
        card: usize,
        stream: usize,
        image: u64,
        result: u64,
        others: Vec<Array>,
    ) -> PyResult<()> {
        let sources = Sources { image: None, others: views(&others)? };
        detached(py, None, |watch| {
            check_shares(&self.0, &sources)?;
            let choice = choose(&self.0, Request::Adapter(cuda::adapter_of(card)?.number), false, watch)?;
            let Prepared { plan, kept_recording, .. } = &*choice.prepared;
            let arrays = cuda::Arrays { card, stream, image, result };
            cuda::run(&arrays, plan, kept_recording, &sources.by_node(plan)?, watch)
        })?;
        record_engine(true);
        Ok(())
    }

    /// The plan that carries a gradient back through this one, which is a blur of plain floats.
    fn transposed(&self, py: Python) -> PyResult<Self> {
        detached(py, None, |watch| self.0.graph.transposed(watch)).map(Self::from)
    }

    /// The number of the adapter that `device` comes to for this plan, or `None` for the CPU.
    fn adapter(&self, py: Python, device: Request) -> PyResult<Option<usize>> {
        detached(py, None, |watch| {
            Ok(choose(&self.0, device, false, watch)?.adapter.map(|adapter| adapter.number))
        })
    }

    /// A line for each pass that `device` would run.
    fn passes(&self, py: Python, device: Request) -> PyResult<Vec<String>> {
        detached(py, None, |watch| Ok(choose(&self.0, device, false, watch)?.prepared.plan.describe()))
    }

    /// About how much memory the plan's weights take.
    #[getter]
    fn table_bytes(&self) -> usize {
        self.0.graph.table_bytes()
    }

    /// For each blurred axis, the halo and the alignment of chunks, if it can be cut.
    fn chunking(&self) -> Vec<Option<(usize, usize)>> {
        let graph = &self.0.graph;
        let of_axis = |which| graph.chunking(which).map(|chunking| (chunking.halo, chunking.alignment));
        (0..graph.canvas.axes.len()).map(of_axis).collect()
    }

    fn sigma(&self, py: Python) -> PyResult<Vec<f64>> {
        let graph = &self.0.graph;
        detached(py, None, |_| Ok((0..graph.canvas.axes.len()).map(|which| graph.sigma(which)).collect()))
    }
}
