//! A private thread pool that helps the calling thread through a list of tasks.

use crate::error::{Error, Result, catch_panic};
use crate::process::PerProcess;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};
use std::time::{Duration, Instant};

static COUNT: AtomicUsize = AtomicUsize::new(1);
static POOL: PerProcess<Mutex<Option<Arc<ThreadPool>>>> = PerProcess::new();

/// How long the caller spins for the last helper, since waking from sleep takes about as long.
const SPIN: Duration = Duration::from_micros(300);

pub fn count() -> usize {
    COUNT.load(Relaxed)
}

pub fn set_count(count: usize) {
    COUNT.store(count.max(1), Relaxed);
}

/// How many threads, out of `available`, are worth waking for so much work.
pub fn worth(nanoseconds: f64, available: usize) -> usize {
    ((nanoseconds / 15_000.0) as usize).clamp(1, available)
}

fn pool() -> Result<Arc<ThreadPool>> {
    let helpers = count().max(2) - 1;
    let mut pool = POOL.get().lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(pool) = pool.as_ref().filter(|pool| pool.current_num_threads() == helpers) {
        return Ok(pool.clone());
    }
    let builder = ThreadPoolBuilder::new().num_threads(helpers).thread_name(|index| format!("gblur-{index}"));
    Ok(pool.insert(Arc::new(builder.build()?)).clone())
}

/// The next task of one thread's share, on a cache line of its own.
#[repr(align(128))]
struct Cursor(AtomicUsize);

/// Runs `task(0..tasks)` on up to `threads` threads, the caller among them, and stops at the first error.
/// The caller runs `between` after each of its tasks, with the fraction done.
pub fn for_each(
    tasks: usize,
    threads: usize,
    task: impl Fn(usize) -> Result<()> + Sync,
    mut between: impl FnMut(f64) -> Result<()>,
) -> Result<()> {
    let threads = threads.min(tasks);
    if threads <= 1 {
        return (0..tasks)
            .try_for_each(|index| task(index).and_then(|()| between(index as f64 / tasks as f64)));
    }
    // Each thread starts on a share of its own. Neighbouring tasks write the same fresh pages, and threads
    // that fault on one page together each pay for clearing it.
    let share_start = |share: usize| share * tasks / threads;
    let cursors: Vec<_> = (0..threads).map(|share| Cursor(share_start(share).into())).collect();
    let (done, stop, failure) = (AtomicUsize::new(0), AtomicBool::new(false), OnceLock::new());
    let work = |thread: usize, after: &mut dyn FnMut(f64) -> Result<()>| {
        let outcome = catch_panic(Error::Bug, || {
            for share in (thread..threads).chain(0..thread) {
                let claim = || cursors[share].0.fetch_add(1, Relaxed);
                for index in std::iter::repeat_with(claim).take_while(|&index| index < share_start(share + 1))
                {
                    if stop.load(Relaxed) {
                        return Ok(());
                    }
                    task(index)?;
                    after(done.fetch_add(1, Relaxed) as f64 / tasks as f64)?;
                }
            }
            Ok(())
        });
        if let Err(error) = outcome {
            stop.store(true, Relaxed);
            let _ = failure.set(error);
        }
    };
    with_helpers(threads, &|thread| work(thread, &mut |_| Ok(())), || work(0, &mut between))?;
    failure.into_inner().map_or(Ok(()), Err)
}

type Help<'a> = &'a (dyn Fn(usize) + Sync);

/// Holds the work on offer. Helpers read-lock it while they help; the caller empties it when it is done.
type Offer = Arc<RwLock<Option<Help<'static>>>>;

struct Withdraw(Offer);

impl Drop for Withdraw {
    fn drop(&mut self) {
        let start = Instant::now();
        while self.0.try_write().is_err() && start.elapsed() < SPIN {
            std::hint::spin_loop();
        }
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

/// Unlike a rayon scope, this does not wait for helpers that have not begun: they may be slow to wake, or
/// busy with another thread's long call.
fn with_helpers(threads: usize, help: Help, own_part: impl FnOnce()) -> Result<()> {
    let pool = pool()?;
    // SAFETY: `help` is only called under the read lock, and `Withdraw` removes it under the write lock
    // before this function returns or unwinds.
    let help = unsafe { std::mem::transmute::<Help<'_>, Help<'static>>(help) };
    let withdraw = Withdraw(Arc::new(RwLock::new(Some(help))));
    let offer = withdraw.0.clone();
    pool.spawn(move || join(offer, 1, threads));
    own_part();
    Ok(())
}

/// Each helper wakes the next few, which keeps the system calls off the caller's thread.
fn join(offer: Offer, thread: usize, threads: usize) {
    const FAN_OUT: usize = 4;
    if let Ok(Some(help)) = offer.try_read().as_deref() {
        for next in (FAN_OUT * (thread - 1) + 2..threads).take(FAN_OUT) {
            let offer = offer.clone();
            rayon::spawn(move || join(offer, next, threads));
        }
        help(thread);
    }
}
