//! Shows a search's progress, and ends it on Ctrl-C.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use casewright_combine::Observer;
use indicatif::{ProgressBar, ProgressStyle};

use crate::messages;

/// The least time between two lines of progress in a log.
const LOG_INTERVAL: Duration = Duration::from_secs(2);

/// A line of progress that was written to a log.
#[derive(Clone, Copy)]
struct LoggedLine {
    time: Instant,
    rows: usize,
}

/// Shows how far a table has shrunk: as a bar on a terminal, and as lines in a log.
pub struct ShrinkProgress<'a> {
    began: Instant,
    /// The bar. Only a search with a budget is long enough to get one.
    bar: Option<ProgressBar>,
    last_logged: Cell<Option<LoggedLine>>,
    interrupted: &'a AtomicBool,
    /// A flag that is raised once there is a table to hand over.
    has_table: &'a AtomicBool,
}

impl<'a> ShrinkProgress<'a> {
    pub fn new(budget: Option<Duration>, interrupted: &'a AtomicBool, has_table: &'a AtomicBool) -> Self {
        let mut bar = None;
        if let Some(budget) = budget
            && !messages::is_quiet()
        {
            let style =
                ProgressStyle::with_template("{bar:30} {elapsed} {msg}").expect("the template is valid");
            bar = Some(ProgressBar::new(budget.as_millis() as u64).with_style(style));
        }
        Self { began: Instant::now(), bar, last_logged: Cell::new(None), interrupted, has_table }
    }

    /// Writes a line to the log, if the table has shrunk since the last line and that was not just now.
    fn log(&self, rows: usize) {
        if self.last_logged.get().is_none_or(|last| rows < last.rows && last.time.elapsed() >= LOG_INTERVAL) {
            messages::note(format_args!("{rows} rows after {:.1} s", self.began.elapsed().as_secs_f64()));
            self.last_logged.set(Some(LoggedLine { time: Instant::now(), rows }));
        }
    }

    pub fn clear(self) {
        if let Some(bar) = self.bar {
            bar.finish_and_clear();
        }
    }
}

impl Observer for ShrinkProgress<'_> {
    fn go_on(&self, rows: usize) -> bool {
        self.has_table.store(true, Ordering::Relaxed);
        match &self.bar {
            Some(bar) if !bar.is_hidden() => {
                bar.set_position(self.began.elapsed().as_millis() as u64);
                bar.set_message(format!("{rows} rows so far; Ctrl-C prints them"));
            }
            Some(_) => self.log(rows),
            None => {}
        }
        !self.interrupted.load(Ordering::Relaxed)
    }
}
