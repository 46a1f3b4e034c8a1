//! Private hooks for the tests and the benchmark.

use super::arrays::{Array, view};
use super::call::{choose, detached};
use super::plan::PyPlan;
use crate::array::Grid;
use crate::cpu::{CpuCost, FORCED_ROUTE, Rate, Route, level};
use crate::device::{PREFER_GPU, Request};
use crate::gpu::limits;
use crate::plan::Tile;
use crate::plan::schedule::Forced;
use crate::task::{Engine, FORCED_SCHEDULE};
use pyo3::prelude::*;
use std::sync::atomic::Ordering::Relaxed;

#[pyfunction]
pub fn simd_levels() -> Vec<&'static str> {
    level::available().map(|(name, _)| name).collect()
}

#[pyfunction]
pub fn force_simd(name: Option<&str>) -> PyResult<()> {
    let levels: Vec<_> = simd_levels().into_iter().zip(0..).collect();
    name.map_or(Ok(0), |name| choose(name, &levels)).map(level::force)
}

/// Has each pass along an axis take the named route, wherever it can.
#[pyfunction]
pub fn force_route(name: Option<&str>) -> PyResult<()> {
    let routes: Vec<_> = Route::NAMES.iter().map(|&(name, _)| name).zip(0..).collect();
    FORCED_ROUTE.store(name.map_or(Ok(usize::MAX), |name| choose(name, &routes))?, Relaxed);
    Ok(())
}

/// Takes whether to keep every pass or none, and the most elements in a tile.
#[pyfunction]
pub fn force_schedule(schedule: Option<(bool, usize)>) {
    let forced = schedule.map(|(keeps_every_pass, tile_elements)| Forced { keeps_every_pass, tile_elements });
    *FORCED_SCHEDULE.lock().expect("nothing panics while it is locked") = forced;
}

/// For each of the CPU's rates: its name, its nanoseconds, and how much of it a plan does on `image`. From then
/// on, the plan runs with the schedule that was counted.
#[pyfunction]
pub fn cpu_work(py: Python, plan: &PyPlan, image: Array) -> PyResult<Vec<(String, f64, f64)>> {
    let scattered = !view(&image)?.layout.is_clean();
    detached(py, None, |watch| {
        let cost = CpuCost::current(scattered);
        let prepared = plan.0.prepared(Engine::Cpu(cost), watch)?;
        let schedule = prepared.searched(watch)?;
        let mut counts = vec![0.0; Rate::ALL.len()];
        for stage in &schedule.stages {
            let whole = prepared.plan.whole(stage.root);
            let grid = Grid { region: &whole, extents: &stage.extents };
            for region in grid.tiles() {
                let tile = Tile::new(&prepared.plan, stage.root, region, &schedule.kept);
                cost.computing(&prepared.plan, &tile, &mut counts);
                cost.moving(&prepared.plan, &tile, grid.count() as f64, &mut counts);
            }
        }
        let describe = |(rate, count): (&Rate, f64)| (format!("{rate:?}"), rate.nanoseconds(), count);
        Ok(Rate::ALL.iter().zip(counts).map(describe).collect())
    })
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
pub fn gpu_submissions(py: Python) -> PyResult<u64> {
    detached(py, None, |_| Ok(Request::Gpu.adapter()?.gpu()?.submissions()))
}

#[pyfunction]
pub fn gpu_memory(py: Python) -> PyResult<usize> {
    detached(py, None, |_| Ok(Request::Gpu.adapter()?.gpu()?.allocated_bytes()))
}
