//! Compares the configurations on each single goal, and then pair by pair over many goals.

use std::collections::BTreeMap;

use super::comparison::TestKind;
use super::{Comparison, Sample};
use crate::Trial;
use crate::measure::Observation;
use crate::stats::{self, TestResult, Wilcoxon};

/// A significant difference between two configurations on one goal. A study may keep millions of these, and
/// has about a hundred configurations at most, so their indexes are stored as bytes.
#[derive(Clone, Copy)]
pub struct GoalWin {
    winner: u8,
    loser: u8,
}

impl GoalWin {
    pub fn winner(self) -> usize {
        self.winner.into()
    }

    pub fn loser(self) -> usize {
        self.loser.into()
    }
}

/// How the configurations did on one goal.
pub struct GoalResult {
    /// For each configuration, the evaluations that its trials took to reach the goal. The trials that did not
    /// reach it are the censored ones.
    pub evaluations: Vec<Sample>,
    /// Which configuration reaches the goal more often than which, by Fisher's test.
    pub success_wins: Vec<GoalWin>,
    /// Which configuration reaches it in fewer evaluations than which, by Mann-Whitney's test.
    pub speed_wins: Vec<GoalWin>,
}

impl GoalResult {
    /// The share of all trials that reached the goal.
    pub fn ease(&self) -> f64 {
        let missed: usize = self.evaluations.iter().map(|sample| sample.censored).sum();
        let trials: usize = self.evaluations.iter().map(Sample::trials).sum();
        1.0 - missed as f64 / trials.max(1) as f64
    }
}

/// Wilcoxon's test of two configurations over many goals.
#[derive(Clone, Copy)]
pub struct PairedTest {
    pub test: TestResult,
    /// The p-value after Holm's correction.
    pub adjusted: f64,
    /// The better configuration, if the difference is significant.
    pub winner: Option<usize>,
    /// The number of goals on which the first configuration is significantly better.
    pub won_by_first: usize,
    /// The number of goals on which the second is.
    pub won_by_second: usize,
}

/// Two configurations, compared over many goals.
#[derive(Clone, Copy)]
pub struct GoalPair {
    pub first: usize,
    pub second: usize,
    pub goals: usize,
    /// The test on the differences in success rate.
    pub success: PairedTest,
    /// The test on how far each goal's A12 for evaluations is from a half.
    pub evaluations: PairedTest,
}

impl GoalPair {
    /// The same comparison with the two configurations exchanged.
    pub fn swapped(self) -> Self {
        let swap = |test: PairedTest| PairedTest {
            won_by_first: test.won_by_second,
            won_by_second: test.won_by_first,
            ..test
        };
        Self {
            first: self.second,
            second: self.first,
            goals: self.goals,
            success: swap(self.success),
            evaluations: swap(self.evaluations),
        }
    }
}

/// The differences between two configurations by one measure, with one value for each goal.
#[derive(Default)]
struct Differences {
    /// The differences, from -1 to 1. One is positive where the first configuration is better.
    values: Vec<f64>,
    won_by_first: usize,
    won_by_second: usize,
}

/// The differences by one measure for each pair of configurations. The keys are the indexes of the two.
#[derive(Default)]
struct DifferencesByPair(BTreeMap<(usize, usize), Differences>);

impl DifferencesByPair {
    /// Adds the differences on one goal.
    fn add(&mut self, comparison: &Comparison) {
        for pair in &comparison.pairs {
            let differences = self.0.entry((pair.first, pair.second)).or_default();
            // Going through U, which is exact, makes differences of one size tie whatever their sign.
            let count =
                (comparison.samples[pair.first].trials() * comparison.samples[pair.second].trials()) as f64;
            differences.values.push(((2.0 * pair.effect * count).round() - count) / count);
            match pair.win() {
                Some(win) if win.first == pair.first => differences.won_by_first += 1,
                Some(_) => differences.won_by_second += 1,
                None => {}
            }
        }
    }

    fn absorb(&mut self, other: Self) {
        for (pair, more) in other.0 {
            let differences = self.0.entry(pair).or_default();
            differences.values.extend(more.values);
            differences.won_by_first += more.won_by_first;
            differences.won_by_second += more.won_by_second;
        }
    }

    /// Wilcoxon's test for each pair, in the order of the keys.
    fn test(&self, alpha: f64) -> Vec<PairedTest> {
        let tests: Vec<Wilcoxon> =
            self.0.values().map(|differences| stats::wilcoxon(&differences.values)).collect();
        let p_values: Vec<f64> = tests.iter().map(|wilcoxon| wilcoxon.test.p).collect();
        let adjusted = stats::holm(&p_values);

        // With few goals that differ among many that do not, the normal approximation claims more than their
        // signs can show. So a winner also needs the least p-value of an exact test to be significant.
        let cautious_p = |(differences, p): (&Differences, &f64)| {
            let differing = differences.values.iter().filter(|&&value| value != 0.0).count();
            p.max(2.0 * 0.5_f64.powi(differing as i32))
        };
        let cautious = stats::holm(&Vec::from_iter(self.0.values().zip(&p_values).map(cautious_p)));

        let mut paired = Vec::new();
        for (index, (&(first, second), differences)) in self.0.iter().enumerate() {
            let better = if tests[index].favours_positive { first } else { second };
            paired.push(PairedTest {
                test: tests[index].test,
                adjusted: adjusted[index],
                winner: (cautious[index] < alpha).then_some(better),
                won_by_first: differences.won_by_first,
                won_by_second: differences.won_by_second,
            });
        }
        paired
    }
}

/// Collects the differences between configurations goal by goal, to test them over all those goals at the end.
#[derive(Default)]
pub struct GoalDifferences {
    success: DifferencesByPair,
    evaluations: DifferencesByPair,
}

fn goal_wins(comparison: &Comparison) -> Vec<GoalWin> {
    comparison.wins().map(|win| GoalWin { winner: win.first as u8, loser: win.second as u8 }).collect()
}

impl GoalDifferences {
    /// Compares the configurations on one goal, and keeps their differences. `trials` has the trials of each
    /// configuration.
    pub fn compare(&mut self, trials: &[Vec<&Trial>], goal: usize, alpha: f64) -> GoalResult {
        let success_sample = |trials: &Vec<&Trial>| {
            let reached = trials.iter().map(|trial| trial.readings.reached[goal].is_some());
            Sample::new(reached.map(|is_reached| Observation::Exact(is_reached.into())), true)
        };
        let evaluations_sample = |trials: &Vec<&Trial>| {
            let runs =
                |trial: &&Trial| Observation::runs_until(trial.readings.reached[goal], &trial.readings);
            Sample::new(trials.iter().map(runs), false)
        };
        let success = Comparison::new(trials.iter().map(success_sample).collect(), TestKind::Fisher, alpha);
        let evaluations =
            Comparison::new(trials.iter().map(evaluations_sample).collect(), TestKind::MannWhitney, alpha);
        self.success.add(&success);
        self.evaluations.add(&evaluations);
        GoalResult {
            success_wins: goal_wins(&success),
            speed_wins: goal_wins(&evaluations),
            evaluations: evaluations.samples,
        }
    }

    /// Adds the differences on the goals of another subject.
    pub fn absorb(&mut self, other: Self) {
        self.success.absorb(other.success);
        self.evaluations.absorb(other.evaluations);
    }

    /// Tests each pair of configurations over all the goals so far.
    pub fn test(&self, alpha: f64) -> Vec<GoalPair> {
        let success = self.success.test(alpha);
        let evaluations = self.evaluations.test(alpha);
        let mut pairs = Vec::new();
        for (index, (&(first, second), differences)) in self.success.0.iter().enumerate() {
            let goals = differences.values.len();
            pairs.push(GoalPair {
                first,
                second,
                goals,
                success: success[index],
                evaluations: evaluations[index],
            });
        }
        pairs
    }
}
