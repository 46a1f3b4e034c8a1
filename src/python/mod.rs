//! `gblur._native`, the only Rust that knows Python. The Python package has checked the arguments.

mod arguments;
mod arrays;
mod call;
mod canvas;
mod engine;
mod hooks;
mod plan;
mod resident;
mod results;
#[cfg(unix)]
mod supply;

use crate::array::copy_threaded;
use crate::cpu::level;
use crate::gpu::adapters::{self, Class};
use crate::threads;
use arrays::{Array, view, view_mut};
use numpy::PyUntypedArrayMethods;
use pyo3::prelude::*;

#[pyfunction]
fn set_num_threads(count: usize) {
    threads::set_count(count);
}

#[pyfunction]
fn get_num_threads() -> usize {
    threads::count()
}

/// The cores that this process may use, given its affinity and its container's quota.
#[pyfunction]
fn available_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

#[pyfunction]
fn simd_level() -> &'static str {
    level::name()
}

/// Each adapter's name, whether it is software, and why it is unusable.
#[pyfunction(name = "adapters")]
fn list_adapters(py: Python) -> PyResult<Vec<(String, bool, Option<String>)>> {
    let describe = |adapter: &adapters::Adapter| {
        (adapter.name.clone(), adapter.class == Class::Software, adapter.problem.clone())
    };
    call::detached(py, None, |_| Ok(adapters::all()?.iter().map(describe).collect()))
}

/// The number of the adapter that is CUDA's device number `card`.
#[pyfunction]
fn cuda_adapter(py: Python, card: usize) -> PyResult<usize> {
    call::detached(py, None, |_| Ok(crate::gpu::cuda::adapter_of(card)?.number))
}

/// Copies an array on all threads.
#[pyfunction]
fn threaded_copy(py: Python, source: Array, out: Array) -> PyResult<()> {
    let sources = [view(&source)?];
    let mut target = view_mut(&out, source.shape(), sources[0].layout.element, &sources)?;
    call::detached(py, None, |_| copy_threaded(&sources[0], &mut target))
}

extern "C" fn retire_gpu() {
    crate::gpu::prepare_to_exit();
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::call::DeviceError;
    #[pymodule_export]
    use super::canvas::PyCanvas;
    #[pymodule_export]
    use super::engine::last_engine;
    #[pymodule_export]
    use super::hooks::{
        cpu_work, force_route, force_schedule, force_simd, gpu_memory, gpu_submissions, limit_gpu,
        lose_device, prefer_gpu, simd_levels,
    };
    #[pymodule_export]
    use super::plan::PyPlan;
    #[pymodule_export]
    use super::resident::{PyDownload, PyResident};
    #[pymodule_export]
    use super::results::empty;
    #[pymodule_export]
    use super::{
        available_cores, cuda_adapter, get_num_threads, list_adapters, set_num_threads, simd_level,
        threaded_copy,
    };
    use pyo3::prelude::*;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const LARGEST_DISC: usize = crate::plan::Disc::LARGEST_RADIUS;

    #[pymodule_init]
    fn init(_module: &Bound<PyModule>) -> PyResult<()> {
        // SAFETY: the function runs after the interpreter has finished, and does not call into it.
        unsafe { pyo3::ffi::Py_AtExit(Some(super::retire_gpu)) };
        Ok(())
    }
}
