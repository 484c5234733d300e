//! Shows a search's progress, and ends it on Ctrl-C.

use std::cell::{Cell, OnceCell};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use casewright_combine::Observer;
use indicatif::{ProgressBar, ProgressStyle};

use crate::{interrupt, messages};

/// The least time between two lines of progress in a log.
const LOG_INTERVAL: Duration = Duration::from_secs(2);

pub struct Progress {
    began: Instant,
    /// Only a search with a budget is long enough to show.
    bar: Option<ProgressBar>,
    /// The time and the size of the last line in a log.
    logged: Cell<Option<(Instant, usize)>>,
    /// Set once there is a table to hand over. Until then Ctrl-C ends the program as usual.
    interrupted: OnceCell<Option<&'static AtomicBool>>,
}

impl Progress {
    pub fn new(budget: Option<Duration>) -> Self {
        let bar = budget.filter(|_| !messages::is_quiet()).map(|budget| {
            let style =
                ProgressStyle::with_template("{bar:30} {elapsed} {msg}").expect("the template is valid");
            ProgressBar::new(budget.as_millis() as u64).with_style(style)
        });
        Self { began: Instant::now(), bar, logged: Cell::new(None), interrupted: OnceCell::new() }
    }

    /// Clears the bar, and tells whether Ctrl-C ended the search.
    pub fn finish(self) -> bool {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
        self.interrupted.into_inner().flatten().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }
}

impl Observer for Progress {
    fn go_on(&self, rows: usize) -> bool {
        let watch =
            || interrupt::watch().inspect_err(|error| messages::warning(format_args!("{error:#}"))).ok();
        let interrupted = self.interrupted.get_or_init(watch);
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
        !interrupted.is_some_and(|flag| flag.load(Ordering::Relaxed))
    }
}
