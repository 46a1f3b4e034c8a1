//! A private rayon pool whose threads join whatever work is on offer.
//!
//! Unlike a rayon scope, a caller never waits for helpers that have not begun: they may be slow to wake, or
//! busy with another thread's long call.

use crate::process::PerProcess;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

/// How long a thread stays awake for what is to come. Waking it again would take about as long.
const LINGER: Duration = Duration::from_micros(150);
/// Each helper wakes a few more, which keeps the system calls off the caller's thread.
const FAN_OUT: usize = 3;

static POOL: PerProcess<Mutex<Option<Arc<Pool>>>> = PerProcess::new();

type Help<'a> = &'a (dyn Fn(usize) + Sync);

#[derive(Default)]
struct Offer {
    /// Helpers hold the read lock while they help; the caller empties it when it is done.
    help: RwLock<Option<Help<'static>>>,
    seats: usize,
    taken: AtomicUsize,
}

struct Pool {
    threads: ThreadPool,
    latest: RwLock<Arc<Offer>>,
    offers_made: AtomicUsize,
    /// Helpers that will look at the latest offer without being woken.
    awake: AtomicUsize,
}

impl Pool {
    /// `None` where the system allows no more threads.
    fn get() -> Option<Arc<Self>> {
        let helpers = super::count().max(2) - 1;
        let mut pool = POOL.get().lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pool) = pool.as_ref().filter(|pool| pool.threads.current_num_threads() == helpers) {
            return Some(pool.clone());
        }
        let threads = ThreadPoolBuilder::new()
            .num_threads(helpers)
            .thread_name(|index| format!("gblur-{index}"))
            .build()
            .ok()?;
        let fresh = Self { threads, latest: RwLock::default(), offers_made: 0.into(), awake: 0.into() };
        Some(pool.insert(Arc::new(fresh)).clone())
    }

    /// Wakes up to `count` helpers, as far as fewer than `wanted` are awake.
    fn wake(self: &Arc<Self>, count: usize, wanted: usize) {
        let claim =
            || self.awake.fetch_update(SeqCst, SeqCst, |awake| (awake < wanted).then_some(awake + 1)).is_ok();
        for _ in (0..count).take_while(|_| claim()) {
            let pool = self.clone();
            self.threads.spawn(move || pool.serve());
        }
    }

    fn serve(self: Arc<Self>) {
        loop {
            let seen = self.offers_made.load(SeqCst);
            let offer = self.latest.read().unwrap_or_else(PoisonError::into_inner).clone();
            let seat = offer.taken.fetch_add(1, SeqCst);
            if seat < offer.seats
                && let Ok(Some(help)) = offer.help.try_read().as_deref()
            {
                self.wake(FAN_OUT, offer.seats);
                help(seat + 1);
            }
            if !linger(|| self.offers_made.load(SeqCst) != seen) {
                self.awake.fetch_sub(1, SeqCst);
                return;
            }
        }
    }
}

/// Whether `happened` became true within [`LINGER`].
fn linger(happened: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !happened() {
        if start.elapsed() > LINGER {
            return false;
        }
        std::thread::yield_now();
    }
    true
}

struct Withdraw(Arc<Offer>);

impl Drop for Withdraw {
    fn drop(&mut self) {
        linger(|| self.0.help.try_write().is_ok());
        *self.0.help.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

/// Runs `own_part`, while any of the helpers numbered `1..threads` may run `help`.
pub fn with_helpers(threads: usize, help: Help, own_part: impl FnOnce()) {
    let Some(pool) = Pool::get() else { return own_part() };
    // SAFETY: `help` is only called under the read lock, and `Withdraw` removes it under the write lock
    // before this function returns or unwinds.
    let help = unsafe { std::mem::transmute::<Help<'_>, Help<'static>>(help) };
    let seats = pool.threads.current_num_threads().min(threads - 1);
    let withdraw = Withdraw(Arc::new(Offer { help: RwLock::new(Some(help)), seats, taken: 0.into() }));
    *pool.latest.write().unwrap_or_else(PoisonError::into_inner) = withdraw.0.clone();
    pool.offers_made.fetch_add(1, SeqCst);
    pool.wake(1, seats);
    own_part();
}
