//! A graph, with the plan and the schedule that each engine last made of it.

use crate::array::Dims;
use crate::cpu::{self, CpuCost};
use crate::error::Result;
use crate::gpu::{GpuCost, KeptRecording};
use crate::plan::schedule::{Forced, Schedule};
use crate::plan::{Graph, Plan, lower};
use crate::watch::Watch;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

/// Tests set it to run a plan in other pieces than the cheapest.
pub static FORCED_SCHEDULE: Mutex<Option<Forced>> = Mutex::new(None);

/// An engine, with all that its plans and schedules depend on.
#[derive(Clone, Copy, PartialEq)]
pub enum Engine {
    Cpu(CpuCost),
    Gpu(GpuCost),
}

pub struct Task {
    pub graph: Graph,
    /// For the CPU with a clean image and with a scattered one, and for a GPU.
    latest: [Latest<Engine>; 3],
}

impl Task {
    pub fn new(graph: Graph) -> Self {
        Self { graph, latest: [const { Latest::new() }; 3] }
    }

    pub fn prepared(&self, engine: Engine, watch: &mut Watch) -> Result<Arc<Prepared>> {
        let (slot, abilities) = match engine {
            Engine::Cpu(cost) => (usize::from(cost.scattered), cost.abilities()),
            Engine::Gpu(cost) => (2, cost.abilities()),
        };
        if let Some(prepared) = self.latest[slot].get(&engine) {
            return Ok(prepared);
        }
        Ok(self.latest[slot].keep(engine, Prepared::new(lower(&self.graph, abilities, watch)?, engine)))
    }
}

/// The last plan to be prepared, and what for. It never waits for its lock: after a fork the holder may not exist.
struct Latest<Key>(Mutex<Option<(Key, Arc<Prepared>)>>);

impl<Key: PartialEq> Latest<Key> {
    const fn new() -> Self {
        Self(Mutex::new(None))
    }

    fn get(&self, key: &Key) -> Option<Arc<Prepared>> {
        let latest = self.0.try_lock().ok()?;
        latest.as_ref().filter(|(kept, _)| kept == key).map(|(_, prepared)| prepared.clone())
    }

    fn keep(&self, key: Key, prepared: Prepared) -> Arc<Prepared> {
        let prepared = Arc::new(prepared);
        if let Ok(mut latest) = self.0.try_lock() {
            *latest = Some((key, prepared.clone()));
        }
        prepared
    }
}

pub struct Prepared {
    pub plan: Plan,
    pub kept_steps: cpu::KeptSteps,
    pub kept_recording: KeptRecording,
    engine: Engine,
    /// For a call that is over sooner than a search would be, with how many more runs will take it.
    by_rule: Option<Arc<Schedule>>,
    runs_by_rule: AtomicUsize,
    searched: OnceLock<Arc<Schedule>>,
    /// The latest order of axes that it was asked for.
    permuted: Latest<Dims<usize>>,
}

impl Prepared {
    fn new(plan: Plan, engine: Engine) -> Self {
        let runs = Schedule::runs_to_repay_search(&plan);
        let by_rule = match engine {
            Engine::Cpu(cost) if runs > 0 => Some(Arc::new(Schedule::by_rule(&plan, cost.threads))),
            _ => None,
        };
        Self {
            plan,
            kept_steps: Default::default(),
            kept_recording: Default::default(),
            engine,
            by_rule,
            runs_by_rule: runs.into(),
            searched: OnceLock::new(),
            permuted: Latest::new(),
        }
    }

    /// See [`Plan::permuted`]. It is for an image that is clean when seen in that order.
    pub fn permuted(&self, order: &Dims<usize>) -> Option<Arc<Self>> {
        let Engine::Cpu(cost) = self.engine else { return None };
        let engine = Engine::Cpu(CpuCost { scattered: false, ..cost });
        let prepare =
            || Some(self.permuted.keep(order.clone(), Self::new(self.plan.permuted(order)?, engine)));
        self.permuted.get(order).or_else(prepare)
    }

    /// Whether a run takes a few milliseconds at most.
    pub fn is_short(&self) -> bool {
        self.by_rule.is_some()
    }

    /// The schedule for one more run. A short plan is searched only once it has run often enough to repay that.
    pub fn next_schedule(&self, watch: &mut Watch) -> Result<Arc<Schedule>> {
        if let Some(forced) = FORCED_SCHEDULE.try_lock().ok().and_then(|forced| *forced) {
            return Ok(Arc::new(Schedule::forced(&self.plan, forced)));
        }
        let has_runs_left =
            || self.runs_by_rule.fetch_update(Relaxed, Relaxed, |runs| runs.checked_sub(1)).is_ok();
        match &self.by_rule {
            Some(schedule) if self.searched.get().is_none() && has_runs_left() => Ok(schedule.clone()),
            _ => self.searched(watch),
        }
    }

    pub fn searched(&self, watch: &mut Watch) -> Result<Arc<Schedule>> {
        if let Some(schedule) = self.searched.get() {
            return Ok(schedule.clone());
        }
        // Not inside the cell's lock, since a signal handler may run this same plan meanwhile.
        let schedule = match &self.engine {
            Engine::Cpu(cost) => Schedule::searched(&self.plan, cost, watch),
            Engine::Gpu(cost) => Schedule::searched(&self.plan, cost, watch),
        }?;
        Ok(self.searched.get_or_init(|| Arc::new(schedule)).clone())
    }
}
