//! What one search showed, as it is stored.

use serde::{Deserialize, Serialize};

use crate::Budget;

pub const FORMAT_VERSION: u32 = 1;
/// A clock keeps a time for each growth of the runs by this share.
const CLOCK_RESOLUTION: u64 = 16;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Trial {
    pub format_version: u32,
    /// A digest of all that decides its result: the code, the settings, the budget and the seed.
    pub key: String,
    pub subject: String,
    pub configuration: String,
    /// From 1.
    pub repetition: u32,
    pub seed: u64,
    pub budget: Budget,
    /// When it ended, in milliseconds since 1970.
    pub ended: u64,
    pub origin: Origin,
    pub readings: Readings,
}

/// What ran a trial.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Origin {
    pub casewright: String,
    /// Tells apart executables of one version.
    pub build: String,
    pub compiler: String,
    pub processor: String,
    /// The trials that ran side by side.
    pub jobs: usize,
}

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
    /// Each gain in the cost or the margin, with the runs by which it was made.
    pub gains: Vec<(u64, f64)>,
    /// The conditions that are proven, and all.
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

/// `points` rise in both coordinates, from an unspoken (0, 0). Past the last, its height holds.
fn interpolate(points: impl Iterator<Item = (f64, f64)>, at: f64) -> f64 {
    let (mut left, mut low) = (0.0, 0.0);
    for (right, high) in points {
        if at < right {
            return low + (high - low) * (at - left) / (right - left);
        }
        (left, low) = (right, high);
    }
    low
}

impl Clock {
    pub fn note(&mut self, runs: u64, seconds: f64) {
        if let [.., (before, _), (last, _)] = self.0[..]
            && last < before + before / CLOCK_RESOLUTION
        {
            self.0.pop();
        }
        self.0.push((runs, seconds));
    }

    pub fn seconds_at(&self, run: u64) -> f64 {
        interpolate(self.0.iter().map(|&(runs, seconds)| (runs as f64, seconds)), run as f64)
    }

    pub fn runs_at(&self, seconds: f64) -> u64 {
        interpolate(self.0.iter().map(|&(runs, seconds)| (seconds, runs as f64)), seconds) as u64
    }
}

impl Origin {
    pub fn is_same_build(&self, other: &Self) -> bool {
        (&self.build, &self.compiler) == (&other.build, &other.compiler)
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
        [(100, 1.0), (300, 2.0)].into_iter().for_each(|(runs, seconds)| clock.note(runs, seconds));
        assert_eq!([50, 200, 900].map(|run| clock.seconds_at(run)), [0.5, 1.5, 2.0]);
        assert_eq!([0.5, 1.5, 9.0].map(|seconds| clock.runs_at(seconds)), [50, 200, 300]);

        (3..=100_000).for_each(|epoch| clock.note(epoch * 200, epoch as f64));
        assert!(clock.0.len() < 200, "{}", clock.0.len());
        assert_eq!(clock.runs_at(1e9), 20_000_000);
    }
}
