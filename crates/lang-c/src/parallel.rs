//! Runs independent jobs side by side.

use std::sync::Mutex;

/// Syntax trees are walked by recursion, and real code nests deeply.
pub const STACK_BYTES: usize = 256 << 20;

/// The results of `work` on each item, in order, from at most `jobs` threads.
pub fn map<T: Sync, R: Send>(items: &[T], jobs: usize, work: impl Fn(usize, &T) -> R + Sync) -> Vec<R> {
    let queue = Mutex::new(items.iter().enumerate());
    let next = || queue.lock().ok()?.next();
    let drain =
        || std::iter::from_fn(next).map(|(index, item)| (index, work(index, item))).collect::<Vec<_>>();
    let mut results = std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, drain).ok();
        let helpers: Vec<_> = (1..jobs.min(items.len())).filter_map(spawn).collect();
        let mut results = drain();
        helpers.into_iter().for_each(|helper| {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
