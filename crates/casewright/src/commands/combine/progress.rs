//! Shows a search's progress, and ends it on Ctrl-C.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use casewright_combine::Observer;
use indicatif::{ProgressBar, ProgressStyle};

use crate::messages;

/// The least time between two lines of progress in a log.
const LOG_INTERVAL: Duration = Duration::from_secs(2);

pub struct Progress<'a> {
    began: Instant,
    /// Only a search with a budget is long enough to show.
    bar: Option<ProgressBar>,
    /// The time and the size of the last line in a log.
    logged: Cell<Option<(Instant, usize)>>,
    interrupted: &'a AtomicBool,
    /// Raised once there is a table to hand over.
    has_table: &'a AtomicBool,
}

impl<'a> Progress<'a> {
    pub fn new(budget: Option<Duration>, interrupted: &'a AtomicBool, has_table: &'a AtomicBool) -> Self {
        let bar = budget.filter(|_| !messages::is_quiet()).map(|budget| {
            let style =
                ProgressStyle::with_template("{bar:30} {elapsed} {msg}").expect("the template is valid");
            ProgressBar::new(budget.as_millis() as u64).with_style(style)
        });
        Self { began: Instant::now(), bar, logged: Cell::new(None), interrupted, has_table }
    }

    pub fn clear(self) {
        if let Some(bar) = self.bar {
            bar.finish_and_clear();
        }
    }
}

impl Observer for Progress<'_> {
    fn go_on(&self, rows: usize) -> bool {
        self.has_table.store(true, Ordering::Relaxed);
        match &self.bar {
            Some(bar) if !bar.is_hidden() => {
                bar.set_position(self.began.elapsed().as_millis() as u64);
                bar.set_message(format!("{rows} rows so far; Ctrl-C prints them"));
            }
            Some(_)
                if self
                    .logged
                    .get()
                    .is_none_or(|(time, size)| rows < size && time.elapsed() >= LOG_INTERVAL) =>
            {
                messages::note(format_args!("{rows} rows after {:.1} s", self.began.elapsed().as_secs_f64()));
                self.logged.set(Some((Instant::now(), rows)));
            }
            _ => {}
        }
        !self.interrupted.load(Ordering::Relaxed)
    }
}
