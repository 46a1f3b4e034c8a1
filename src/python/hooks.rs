//! Private hooks for the tests and the benchmark.

use super::call::{choose, detached};
use crate::cpu::level;
use crate::device::{PREFER_GPU, Request};
use crate::gpu::limits;
use pyo3::prelude::*;
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

thread_local! {
    static RAN_ON_GPU: Cell<bool> = const { Cell::new(false) };
}

pub fn record_engine(on_gpu: bool) {
    RAN_ON_GPU.set(on_gpu);
}

/// The engine that finished this thread's last call.
#[pyfunction]
pub fn last_engine() -> &'static str {
    if RAN_ON_GPU.get() { "gpu" } else { "cpu" }
}

#[pyfunction]
pub fn simd_levels() -> Vec<&'static str> {
    level::available().map(|(name, ..)| name).collect()
}

#[pyfunction]
pub fn force_simd(name: Option<&str>) -> PyResult<()> {
    let levels: Vec<_> = simd_levels().into_iter().zip(0..).collect();
    name.map_or(Ok(0), |name| choose(name, &levels)).map(level::force)
}

#[pyfunction]
pub fn limit_gpu(binding_bytes: Option<usize>, memory_bytes: Option<usize>) {
    limits::lower(binding_bytes, memory_bytes);
}

#[pyfunction]
pub fn prefer_gpu(prefer: bool) {
    PREFER_GPU.store(prefer, Relaxed);
}

#[pyfunction]
pub fn lose_device(py: Python) -> PyResult<()> {
    detached(py, None, |_| Request::Gpu.adapter()?.gpu()?.destroy())
}

#[pyfunction]
pub fn gpu_memory(py: Python) -> PyResult<usize> {
    detached(py, None, |_| Ok(Request::Gpu.adapter()?.gpu()?.allocated_bytes()))
}
