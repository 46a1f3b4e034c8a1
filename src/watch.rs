//! Lets the caller look in on a long call, to show progress or to stop it.

use crate::error::Result;
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_millis(40);

pub struct Watch<'a> {
    look: &'a mut dyn FnMut(f64) -> Result<()>,
    last_look: Instant,
    done: f64,
    current: f64,
}

impl<'a> Watch<'a> {
    /// `look` is given the fraction done, and ends the call by returning an error.
    pub fn new(look: &'a mut dyn FnMut(f64) -> Result<()>) -> Self {
        Self { look, last_look: Instant::now(), done: 0.0, current: 0.0 }
    }

    /// For work that is brief, or that holds a lock.
    pub fn deaf() -> Self {
        // The closure has no size, so nothing is leaked.
        Self::new(Box::leak(Box::new(|_| Ok(()))))
    }

    /// Moves on to the next part of the call, which is `share` of the whole.
    pub fn begin(&mut self, share: f64) {
        self.done += std::mem::replace(&mut self.current, share);
    }

    /// Forgets the progress so far, for a call that starts again on another engine.
    pub fn restart(&mut self) {
        self.done = 0.0;
        self.current = 0.0;
    }

    /// Reports that `fraction` of the current part is done. Hold no lock: `look` may call gblur again.
    pub fn check(&mut self, fraction: f64) -> Result<()> {
        if self.last_look.elapsed() >= INTERVAL {
            (self.look)(self.done + self.current * fraction)?;
            self.last_look = Instant::now();
        }
        Ok(())
    }
}
