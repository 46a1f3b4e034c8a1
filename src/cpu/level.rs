//! Which instruction set the loops run with.

use fearless_simd::Level;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// An index into [`available`]; tests and benchmarks set it.
static FORCED: AtomicUsize = AtomicUsize::new(0);

/// The levels this machine has, best first: each one's name, vector size in bytes, and token.
pub fn available() -> impl Iterator<Item = (&'static str, usize, Level)> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = {
        use fearless_simd::Simd;
        [
            ("avx512", 64, best.as_avx512().map(Simd::level)),
            ("avx2", 32, best.as_avx2().map(Simd::level)),
            ("sse4.2", 16, best.as_sse4_2().map(Simd::level)),
            ("sse2", 16, best.as_sse2().map(Simd::level)),
        ]
    };
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [(if cfg!(target_arch = "aarch64") { "neon" } else { "portable" }, 16, Some(best))];
    levels.into_iter().filter_map(|(name, bytes, level)| Some((name, bytes, level?)))
}

pub fn force(index: usize) {
    FORCED.store(index, Relaxed);
}

fn chosen() -> (&'static str, usize, Level) {
    available().nth(FORCED.load(Relaxed)).expect("only an available level is forced")
}

pub fn name() -> &'static str {
    chosen().0
}

pub fn vector_bytes() -> usize {
    chosen().1
}

pub fn current() -> Level {
    chosen().2
}
