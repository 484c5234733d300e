//! What one search showed, as it is stored.

use serde::{Deserialize, Serialize};

use crate::Budget;

pub const FORMAT_VERSION: u32 = 1;
/// A clock keeps a moment each time that the runs have grown by one part in this many.
const CLOCK_RESOLUTION: u64 = 16;

/// One search of one configuration on one subject. It is one line of the journal.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Trial {
    pub format_version: u32,
    /// A digest of all that decides its result: the code, the settings, the budget and the seed.
    pub key: String,
    pub subject: String,
    pub configuration: String,
    /// The number of the repetition, from 1.
    pub repetition: u32,
    pub seed: u64,
    pub budget: Budget,
    /// When it ended, in milliseconds since 1970.
    pub ended: u64,
    pub origin: Provenance,
    pub readings: Readings,
}

/// What ran a trial.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Provenance {
    pub casewright: String,
    /// Tells apart executables of one version.
    pub build: String,
    pub compiler: String,
    pub processor: String,
    /// The number of trials that ran side by side.
    pub jobs: usize,
}

/// What was measured in a trial.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Readings {
    pub runs: u64,
    /// The runs that fell within the budget. What later ones found does not count.
    pub counted_runs: u64,
    pub iterations: u64,
    pub seconds: f64,
    /// Runs with a mutant on that the search itself made.
    pub mutant_runs: u64,
    pub clock: Clock,
    /// For each of the subject's goals, the run that first reached it.
    pub reached: Vec<Option<u64>>,
    /// Each gain in the cost or the margin, as the runs by which it was made and the new value.
    pub gains: Vec<(u64, f64)>,
    /// The number of conditions that MC/DC has proven, and the number of all conditions.
    pub conditions: Option<(usize, usize)>,
    /// The mutants that a score counts.
    pub mutants: Option<usize>,
    /// For each mutant that was killed, the run that first did.
    pub kills: Option<Vec<u64>>,
    pub suite_size: Option<usize>,
    pub suite_kills: Option<usize>,
}

/// Runs and seconds at some moments of a search. In between, it is taken to have run at an even pace.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Clock(Vec<(u64, f64)>);

/// The height at `at` of a line through `points`, which rise in both coordinates. The line starts at (0, 0),
/// and stays level after the last point.
fn interpolate(points: impl Iterator<Item = (f64, f64)>, at: f64) -> f64 {
    let mut left = 0.0;
    let mut low = 0.0;
    for (right, high) in points {
        if at < right {
            return low + (high - low) * (at - left) / (right - left);
        }
        left = right;
        low = high;
    }
    low
}

impl Clock {
    /// Records a moment. It replaces the one before it if the runs have grown little, so that a clock stays
    /// short.
    pub fn note(&mut self, runs: u64, seconds: f64) {
        if let [.., (before, _), (last, _)] = self.0[..]
            && last < before + before / CLOCK_RESOLUTION
        {
            self.0.pop();
        }
        self.0.push((runs, seconds));
    }

    /// The time by which a run was made.
    pub fn seconds_at(&self, run: u64) -> f64 {
        interpolate(self.0.iter().map(|&(runs, seconds)| (runs as f64, seconds)), run as f64)
    }

    /// The runs that were made by a time.
    pub fn runs_at(&self, seconds: f64) -> u64 {
        interpolate(self.0.iter().map(|&(runs, seconds)| (seconds, runs as f64)), seconds) as u64
    }
}

impl Provenance {
    /// Whether both trials ran the same executable with the same compiler.
    pub fn is_same_build(&self, other: &Self) -> bool {
        self.build == other.build && self.compiler == other.compiler
    }
}

impl Readings {
    /// The run by which every goal was reached.
    pub fn success(&self) -> Option<u64> {
        self.reached.iter().copied().collect::<Option<Vec<u64>>>()?.into_iter().max()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_reads_between_its_moments_and_stays_short() {
        let mut clock = Clock::default();
        clock.note(100, 1.0);
        clock.note(300, 2.0);
        assert_eq!([50, 200, 900].map(|run| clock.seconds_at(run)), [0.5, 1.5, 2.0]);
        assert_eq!([0.5, 1.5, 9.0].map(|seconds| clock.runs_at(seconds)), [50, 200, 300]);

        for epoch in 3..=100_000 {
            clock.note(epoch * 200, epoch as f64);
        }
        assert!(clock.0.len() < 200, "{}", clock.0.len());
        assert_eq!(clock.runs_at(1e9), 20_000_000);
    }
}
