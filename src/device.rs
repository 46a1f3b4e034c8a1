//! Picks the engine for a call: a pure function of the call, the machine and the thread setting.

use crate::array::Element;
use crate::cpu::CpuCost;
use crate::error::{Error, Result};
use crate::gpu::GpuCost;
use crate::gpu::adapters::{self, Adapter, Class};
use crate::plan::Plan;
use crate::plan::schedule::Schedule;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// Starting a GPU takes half a second, so it has to be clearly ahead, on a call of some length in
/// nanoseconds.
const GPU_MARGIN: f64 = 1.1;
const SHORTEST_GPU_CALL: f64 = 1e6;
const CACHED_SCHEDULES: usize = 8;

/// Makes `Auto` take any adapter, so that tests reach its way back to the CPU without a real GPU.
pub static PREFER_GPU: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, PartialEq)]
pub enum Request {
    Auto,
    Cpu,
    Gpu,
    /// An index into [`adapters::all`].
    Adapter(usize),
}

impl Request {
    /// The adapter that a request for a GPU means.
    pub fn adapter(self) -> Result<&'static Adapter> {
        let index = if let Self::Adapter(index) = self { index } else { 0 };
        adapters::all()?
            .get(index)
            .ok_or_else(|| Error::Device(format!("this machine has no adapter number {index}")))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Model {
    Cpu(CpuCost),
    Gpu(GpuCost),
}

/// A plan, with the schedules that it has needed so far.
pub struct ScheduledPlan {
    pub plan: Plan,
    schedules: Mutex<Vec<(Model, Arc<Schedule>)>>,
}

/// An adapter, or none for the CPU, and how the plan is cut up for it.
pub struct Choice {
    pub adapter: Option<&'static Adapter>,
    pub schedule: Arc<Schedule>,
}

impl ScheduledPlan {
    pub fn new(plan: Plan) -> Self {
        Self { plan, schedules: Mutex::default() }
    }

    fn schedule(&self, model: Model) -> Arc<Schedule> {
        // Never wait for the lock: after a fork its holder may not exist.
        let mut kept = self.schedules.try_lock().ok();
        if let Some((_, schedule)) =
            kept.iter().flat_map(|kept| kept.iter()).find(|(known, _)| *known == model)
        {
            return schedule.clone();
        }
        let schedule = Arc::new(match model {
            Model::Cpu(cost) => Schedule::new(&self.plan, &cost),
            Model::Gpu(cost) => Schedule::new(&self.plan, &cost),
        });
        if let Some(kept) = &mut kept {
            kept.truncate(CACHED_SCHEDULES - 1);
            kept.insert(0, (model, schedule.clone()));
        }
        schedule
    }

    /// `scattered` says that the image's strides defeat SIMD. That changes the tiles but never the engine, so
    /// a view and its copy give the same bits.
    pub fn choose(&self, request: Request, scattered: bool) -> Result<Choice> {
        let adapter = match request {
            Request::Cpu => None,
            Request::Auto => self.faster_adapter(),
            _ => Some(request.adapter()?),
        };
        adapter.map_or(Ok(()), |adapter| adapter.check_precision(self.plan.precision == Element::F64))?;
        let model = if adapter.is_some() {
            Model::Gpu(GpuCost::new(adapter, scattered))
        } else {
            Model::Cpu(CpuCost::new(scattered))
        };
        Ok(Choice { adapter, schedule: self.schedule(model) })
    }

    fn faster_adapter(&self) -> Option<&'static Adapter> {
        let can_run = |adapter: &&Adapter| {
            adapter.is_healthy() && adapter.check_precision(self.plan.precision == Element::F64).is_ok()
        };
        if PREFER_GPU.load(Relaxed) {
            return adapters::all().ok()?.iter().find(can_run);
        }
        let cpu_time = self.schedule(Model::Cpu(CpuCost::new(false))).time();
        let wins =
            |adapter| self.schedule(Model::Gpu(GpuCost::new(adapter, false))).time() * GPU_MARGIN < cpu_time;
        // Even listing the adapters is slow, so first ask whether any could win.
        if cpu_time < SHORTEST_GPU_CALL || !wins(None) {
            return None;
        }
        adapters::all()
            .ok()?
            .iter()
            .find(can_run)
            .filter(|adapter| adapter.class != Class::Software && wins(Some(adapter)))
    }
}
