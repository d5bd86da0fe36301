//! Works through a list on several threads.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use kenaz_driver::Error;

/// The results are in the order of the items. By default there is a thread for each core.
pub(crate) fn map<T: Sync, R: Send>(
    items: &[T],
    threads: Option<NonZeroUsize>,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let threads = threads.or(thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let next = AtomicUsize::new(0);
    let claim_and_work = || {
        let at = next.fetch_add(1, Ordering::Relaxed);
        Some((at, work(items.get(at)?)))
    };
    let mut results: Vec<(usize, R)> = thread::scope(|scope| {
        let start = |_| scope.spawn(|| std::iter::from_fn(claim_and_work).collect::<Vec<_>>());
        let workers: Vec<_> = (0..threads.min(items.len())).map(start).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("the work is guarded")).collect()
    });
    results.sort_by_key(|&(at, _)| at);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Keeps a bug that one program meets in the compiler from ending the work on the others.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::Internal("see the message on standard error".into())))
}
