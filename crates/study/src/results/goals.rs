//! The configurations on single goals, and over many goals as pairs.

use std::collections::BTreeMap;

use super::{Contest, Sample};
use crate::Trial;
use crate::measure::Observation;
use crate::stats::{self, Test};

pub struct GoalResult {
    /// For each configuration, the evaluations to reach it. The trials that did not are the censored ones.
    pub evaluations: Vec<Sample>,
    /// Each winner with its loser: by Fisher's test on reaching it, and by Mann-Whitney's on the evaluations.
    pub surer: Vec<(u8, u8)>,
    pub sooner: Vec<(u8, u8)>,
}

/// Wilcoxon's test over goals.
#[derive(Clone, Copy)]
pub struct Paired {
    pub test: Test,
    pub adjusted: f64,
    /// Set if the difference is significant.
    pub winner: Option<usize>,
    /// The goals on which the first, and the second, is significantly better.
    pub goals_won: [usize; 2],
}

pub struct GoalPair {
    pub first: usize,
    pub second: usize,
    pub goals: usize,
    /// On the differences in success rate.
    pub success: Paired,
    /// On how far each goal's A12 for evaluations is from a half.
    pub evaluations: Paired,
}

/// One difference for each goal.
#[derive(Default)]
struct Differences {
    values: Vec<f64>,
    goals_won: [usize; 2],
}

/// For each pair of configurations, the differences in success and in evaluations.
#[derive(Default)]
pub struct Pairing(BTreeMap<(usize, usize), [Differences; 2]>);

impl GoalResult {
    /// The share of all trials that reached it.
    pub fn ease(&self) -> f64 {
        let total = |count: fn(&Sample) -> usize| self.evaluations.iter().map(count).sum::<usize>() as f64;
        1.0 - total(|sample| sample.censored) / total(Sample::trials).max(1.0)
    }
}

/// `trials` are those of each configuration.
pub fn compare(trials: &[Vec<&Trial>], goal: usize, alpha: f64, pairing: &mut Pairing) -> GoalResult {
    let contest = |is_rate: bool| {
        let observe = |trial: &&Trial| match trial.readings.reached[goal] {
            run if is_rate => Observation::Exact(run.is_some().into()),
            run => Observation::runs_until(run, &trial.readings),
        };
        Contest::new(
            trials.iter().map(|own| Sample::new(own.iter().map(observe), is_rate)).collect(),
            is_rate,
            alpha,
        )
    };
    let contests = [contest(true), contest(false)];
    for (kind, contest) in contests.iter().enumerate() {
        for pair in &contest.pairs {
            let own = &mut pairing.0.entry((pair.first, pair.second)).or_default()[kind];
            // Through U, which is exact, so that differences of one size tie whatever their sign.
            let count = (trials[pair.first].len() * trials[pair.second].len()) as f64;
            own.values.push(((2.0 * pair.effect * count).round() - count) / count);
            pair.win().into_iter().for_each(|win| own.goals_won[usize::from(win.first != pair.first)] += 1);
        }
    }
    let [surer, sooner] = contests
        .each_ref()
        .map(|contest| contest.wins().map(|win| (win.first as u8, win.second as u8)).collect());
    let [_, Contest { samples: evaluations, .. }] = contests;
    GoalResult { evaluations, surer, sooner }
}

impl Pairing {
    pub fn absorb(&mut self, other: Self) {
        for (pair, differences) in other.0 {
            for (own, more) in self.0.entry(pair).or_default().iter_mut().zip(differences) {
                own.values.extend(more.values);
                own.goals_won = [0, 1].map(|side| own.goals_won[side] + more.goals_won[side]);
            }
        }
    }

    fn test_kind(&self, kind: usize, alpha: f64) -> Vec<Paired> {
        let all = || self.0.iter().map(|(&pair, both)| (pair, &both[kind]));
        let tests: Vec<(Test, bool)> = all().map(|(_, own)| stats::wilcoxon(&own.values)).collect();
        let adjusted = stats::holm(&Vec::from_iter(tests.iter().map(|(test, _)| test.p)));
        // With few goals that differ among many that do not, the normal approximation claims more than signs can show.
        let least_p = |own: &Differences| {
            2.0 * 0.5_f64.powi(own.values.iter().filter(|value| **value != 0.0).count() as i32)
        };
        let cautious = all().zip(&tests).map(|((_, own), (test, _))| test.p.max(least_p(own)));
        let cautious = stats::holm(&Vec::from_iter(cautious));
        let paired = |(index, ((first, second), own)): (usize, (_, &Differences))| {
            let (test, favours_first) = tests[index];
            let winner = (cautious[index] < alpha).then_some(if favours_first { first } else { second });
            Paired { test, adjusted: adjusted[index], winner, goals_won: own.goals_won }
        };
        all().enumerate().map(paired).collect()
    }

    pub fn test(&self, alpha: f64) -> Vec<GoalPair> {
        let tests = self.test_kind(0, alpha).into_iter().zip(self.test_kind(1, alpha));
        let pair = |((&(first, second), both), (success, evaluations)): ((_, &[Differences; 2]), _)| {
            GoalPair { first, second, goals: both[0].values.len(), success, evaluations }
        };
        self.0.iter().zip(tests).map(pair).collect()
    }
}
