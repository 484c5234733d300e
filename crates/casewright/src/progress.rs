//! Progress on stderr: one live line on a terminal, and plain lines elsewhere.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::messages;

const PLAIN_INTERVAL_SECONDS: u64 = 5;

pub struct Progress {
    bar: ProgressBar,
    /// In seconds since the start.
    last_plain_line: AtomicU64,
}

impl Progress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {prefix}: {wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = if messages::is_quiet() { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
        let bar = bar.with_style(style);
        bar.enable_steady_tick(Duration::from_millis(120));
        Self { bar, last_plain_line: AtomicU64::new(0) }
    }

    /// Names what the following lines are about.
    pub fn begin(&self, subject: String) {
        self.bar.set_prefix(subject);
    }

    pub fn stage(&self, message: &str) {
        if self.bar.is_hidden() {
            messages::note(format_args!("{}: {message}", self.bar.prefix()));
            self.last_plain_line.store(self.bar.elapsed().as_secs(), Ordering::Relaxed);
        }
        self.bar.set_message(message.to_string());
    }

    /// For news that comes many times a second.
    pub fn update(&self, message: &str) {
        if !self.bar.is_hidden()
            || self.bar.elapsed().as_secs()
                >= self.last_plain_line.load(Ordering::Relaxed) + PLAIN_INTERVAL_SECONDS
        {
            self.stage(message);
        }
    }

    /// Runs something that prints, with the live line out of its way.
    pub fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }

    pub fn warn(&self, message: &str) {
        // The bar is locked while it is set aside.
        let subject = self.bar.prefix();
        self.aside(|| messages::warning(format_args!("{subject}: {message}")));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
