//! A budget of time that buys about as much search on a busy machine as on an idle one.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use casewright_model::CostModel;

/// The share of its cores that a search gets on an idle machine. For the rest, lanes wait for each other.
const IDLE_SHARE: f64 = 0.75;
/// Code that blocks spends no processor time, so the clock has the last word at so many times the budget.
const MOST_STRETCH: u32 = 20;
/// The unit of the times in `/proc`, which Linux keeps the same everywhere.
const TICK: Duration = Duration::from_millis(10);

/// A process's parent, and the ticks that it and its ended children have run for.
fn read_stat(stat: &str) -> Option<(u32, u32)> {
    // The name before the fields may hold anything.
    let fields: Vec<&str> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    let ticks: Option<u32> = fields.get(11..15)?.iter().map(|field| field.parse::<u32>().ok()).sum();
    Some((fields[1].parse().ok()?, ticks?))
}

/// The processor time of casewright and of all that it has started. None without `/proc`.
fn processor_time() -> Option<Duration> {
    let mut processes = BTreeMap::new();
    for entry in std::fs::read_dir("/proc").ok()?.flatten() {
        let Ok(id) = entry.file_name().to_string_lossy().parse::<u32>() else { continue };
        let stat = std::fs::read_to_string(entry.path().join("stat")).unwrap_or_default();
        processes.extend(read_stat(&stat).map(|process| (id, process)));
    }
    let mut pending = vec![std::process::id()];
    let mut ticks = 0;
    while let Some(id) = pending.pop() {
        ticks += processes.remove(&id)?.1;
        pending.extend(processes.iter().filter(|(_, (parent, _))| *parent == id).map(|(child, _)| child));
    }
    Some(TICK * ticks)
}

/// Measures a search both by the clock and by the processor time that it gets.
pub struct Stopwatch {
    started: Instant,
    /// There is none where only the clock counts.
    used_before: Option<Duration>,
    cores: f64,
}

impl Stopwatch {
    /// For a search that runs so many lanes side by side.
    pub fn start(lanes: usize, cost_model: CostModel) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(lanes);
        let used_before = if cost_model.waits { None } else { processor_time() };
        Self { started: Instant::now(), used_before, cores: cores as f64 }
    }

    /// Whether the time has passed, and the search has had the processor time that an idle machine gives it by then.
    pub fn has_spent(&self, budget: Duration) -> bool {
        let elapsed = self.started.elapsed();
        if elapsed < budget || elapsed >= budget.saturating_mul(MOST_STRETCH) {
            return elapsed >= budget;
        }
        let Some((before, now)) = self.used_before.zip(processor_time()) else { return true };
        now.saturating_sub(before) >= budget.mul_f64(IDLE_SHARE * self.cores)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_with_brackets_does_not_shift_the_fields() {
        assert_eq!(read_stat("7 (a) 1 (b) R 42 7 7 0 -1 4194304 98 0 0 0 5 6 7 8 20 0 1"), Some((42, 26)));
    }

    #[test]
    fn time_without_work_does_not_spend_a_budget() {
        let budget = Duration::from_secs(1000);
        let after = |elapsed| Stopwatch { started: Instant::now() - elapsed, ..Stopwatch::start(1, CostModel::NATIVE) };
        assert!(!after(2 * budget).has_spent(budget));
        assert!(after(MOST_STRETCH * budget).has_spent(budget));
    }
}
