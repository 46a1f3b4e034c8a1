//! The ways a call can fail once its arguments are accepted.

use std::panic::{AssertUnwindSafe, catch_unwind};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Device(String),
    #[error("could not allocate {0} bytes of working memory")]
    Memory(usize),
    #[error("could not start threads ({0}); gblur.set_num_threads(1) needs none")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error("interrupted")]
    Interrupted,
    #[error("internal error in gblur, please report it: {0}")]
    Bug(String),
}

pub type Result<T> = std::result::Result<T, Error>;

/// Runs `work`, turning a panic into the error that `kind` makes of its message.
pub fn catch_panic<T>(kind: impl FnOnce(String) -> Error, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        Err(kind(text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("panic").into()))
    })
}
