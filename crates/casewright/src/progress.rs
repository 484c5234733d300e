//! Progress on stderr: one live line on a terminal, and plain lines elsewhere.

use std::cell::Cell;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

const PLAIN_INTERVAL: Duration = Duration::from_secs(5);

pub struct Progress {
    bar: ProgressBar,
    last_plain_line: Cell<Instant>,
}

impl Progress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {prefix}: {wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = ProgressBar::new_spinner().with_style(style);
        bar.enable_steady_tick(Duration::from_millis(120));
        Self { bar, last_plain_line: Cell::new(Instant::now()) }
    }

    /// Names what the following lines are about.
    pub fn begin(&self, subject: String) {
        self.bar.set_prefix(subject);
    }

    pub fn stage(&self, message: &str) {
        if self.bar.is_hidden() {
            eprintln!("{}: {message}", self.bar.prefix());
            self.last_plain_line.set(Instant::now());
        }
        self.bar.set_message(message.to_string());
    }

    /// For news that comes many times a second.
    pub fn update(&self, message: &str) {
        if !self.bar.is_hidden() || self.last_plain_line.get().elapsed() >= PLAIN_INTERVAL {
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
        self.aside(|| eprintln!("warning: {subject}: {message}"));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
