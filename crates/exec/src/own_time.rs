//! The time that a program takes by its own doing, whatever else the machine is busy with.
//!
//! That is its processor time, and the time in which all of it sleeps. To wait for a core or for the disk, or to be
//! stopped, does not count.

use std::fs;
use std::time::{Duration, Instant};

use rustix::param::clock_ticks_per_second;

/// The most that one look adds to the time asleep, as casewright itself may have been stopped since the last.
const MAX_STEP: Duration = Duration::from_millis(200);
/// The fields of `/proc/PID/stat`, counted from after the name, that hold the user and system time of the process and
/// of the children that it waited for.
const TIME_FIELDS: std::ops::Range<usize> = 11..15;

/// What the kernel says of a process and its descendants at one moment.
#[derive(Default)]
struct Activity {
    ticks: u64,
    is_awake: bool,
}

/// The fields of a `stat` file, from the state on. There are none once the process is gone.
fn stat_fields(path: &str) -> Vec<String> {
    let text = fs::read(path).unwrap_or_default();
    let after_name = text.rsplit(|&byte| byte == b')').next().unwrap_or_default();
    String::from_utf8_lossy(after_name).split_whitespace().map(String::from).collect()
}

fn activity_of(root: u32) -> Activity {
    let mut activity = Activity::default();
    let mut pending = vec![root.to_string()];
    while let Some(process) = pending.pop() {
        let fields = stat_fields(&format!("/proc/{process}/stat"));
        let times = fields.get(TIME_FIELDS).unwrap_or_default();
        activity.ticks += times.iter().filter_map(|ticks| ticks.parse::<u64>().ok()).sum::<u64>();
        for thread in fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten() {
            let thread = thread.path().display().to_string();
            let fields = stat_fields(&format!("{thread}/stat"));
            activity.is_awake |= fields.first().is_some_and(|state| state != "S" && state != "Z");
            let children = fs::read_to_string(format!("{thread}/children")).unwrap_or_default();
            pending.extend(children.split_whitespace().map(String::from));
        }
    }
    activity
}

/// Measures the own time of one process and its descendants.
///
/// Look at it often, and a last time before the process is waited for.
pub struct OwnTimeClock {
    process: u32,
    last_look: Instant,
    ticks: u64,
    /// The part of that time in which all of them slept.
    pub asleep: Duration,
}

impl OwnTimeClock {
    pub fn new(process: u32) -> Self {
        Self { process, last_look: Instant::now(), ticks: 0, asleep: Duration::ZERO }
    }

    /// The process's own time so far.
    pub fn look(&mut self) -> Duration {
        let activity = activity_of(self.process);
        if !activity.is_awake && activity.ticks <= self.ticks {
            self.asleep += self.last_look.elapsed().min(MAX_STEP);
        }
        self.last_look = Instant::now();
        self.ticks = self.ticks.max(activity.ticks);
        self.asleep + Duration::from_millis(self.ticks * 1000 / clock_ticks_per_second())
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

    use super::*;

    #[test]
    fn a_sleeping_program_takes_time_and_a_stopped_one_does_not() {
        let mut child = Command::new("sleep").arg("600").spawn().unwrap();
        let mut clock = OwnTimeClock::new(child.id());
        while clock.asleep.is_zero() {
            clock.look();
        }

        kill_process(Pid::from_child(&child), Signal::STOP).unwrap();
        waitpid(Some(Pid::from_child(&child)), WaitOptions::UNTRACED).unwrap();
        let before = clock.look();
        std::thread::sleep(Duration::from_millis(20));
        let after = clock.look();
        child.kill().unwrap();
        child.wait().unwrap();

        assert_eq!(after, before);
    }
}
