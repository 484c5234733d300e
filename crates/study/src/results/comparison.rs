//! Compares every configuration with every other, by one measure on one subject.

use crate::measure::Observation;
use crate::stats::{self, Description, Rate, TestResult};

/// A value above any that is measured. It stands in for a censored one, to see which statistics depend on
/// that.
const BEYOND_ANY_VALUE: f64 = 1e100;

/// The figures of one configuration's trials.
pub struct Sample {
    /// The figures as they were measured. A trial without a figure is left out.
    pub values: Vec<f64>,
    /// The same figures, with the censored ones far above all others.
    unbounded: Vec<f64>,
    /// One number for each trial, as the statistical tests see it. Higher is better, and a trial that failed is
    /// worse than any other.
    merits: Vec<f64>,
    /// How many of the figures are censored.
    pub censored: usize,
}

/// The statistics of a sample, in two forms. Where they differ, the measured one is only a lower bound.
pub struct SampleDescription {
    pub measured: Description,
    /// The statistics as they would be if the censored trials had gone on for ever.
    pub unbounded: Description,
}

/// The statistical test that compares two samples.
#[derive(Clone, Copy)]
pub enum TestKind {
    /// Fisher's exact test, for samples of successes and failures.
    Fisher,
    MannWhitney,
}

/// The test of one configuration against another. Both are known by their indexes in the plan.
#[derive(Clone, Copy)]
pub struct PairTest {
    pub first: usize,
    pub second: usize,
    pub test: TestResult,
    /// The p-value after Holm's correction.
    pub adjusted: f64,
    /// Vargha and Delaney's A12: the chance that a trial of the first is better than one of the second.
    pub effect: f64,
    pub is_significant: bool,
}

/// The samples of all configurations for one measure on one subject, and the tests between them.
pub struct Comparison {
    /// One sample for each configuration.
    pub samples: Vec<Sample>,
    /// The tests of all pairs of configurations that have trials. They are one family for Holm's correction.
    pub pairs: Vec<PairTest>,
}

impl Sample {
    pub fn new(observations: impl Iterator<Item = Observation>, is_higher_better: bool) -> Self {
        let mut sample = Self { values: Vec::new(), unbounded: Vec::new(), merits: Vec::new(), censored: 0 };
        for observation in observations {
            match observation {
                Observation::Exact(value) => {
                    sample.values.push(value);
                    sample.unbounded.push(value);
                    sample.merits.push(if is_higher_better { value } else { -value });
                }
                Observation::Censored(value) => {
                    sample.values.push(value);
                    sample.unbounded.push(BEYOND_ANY_VALUE);
                    sample.merits.push(f64::NEG_INFINITY);
                    sample.censored += 1;
                }
                Observation::Missing => sample.merits.push(f64::NEG_INFINITY),
            }
        }
        sample
    }

    pub fn trials(&self) -> usize {
        self.merits.len()
    }

    pub fn mean(&self) -> Option<f64> {
        (!self.values.is_empty()).then(|| stats::mean(&self.values))
    }

    /// The success rate, for a sample of successes and failures.
    pub fn rate(&self) -> Rate {
        let successes = self.merits.iter().filter(|&&merit| merit > 0.0).count();
        Rate { successes: successes as u64, trials: self.trials() as u64 }
    }

    /// The descriptive statistics, unless the sample has no figures.
    pub fn describe(&self, alpha: f64) -> Option<SampleDescription> {
        Some(SampleDescription {
            measured: stats::describe(&self.values, alpha)?,
            unbounded: stats::describe(&self.unbounded, alpha)?,
        })
    }
}

impl PairTest {
    /// The same test, turned so that the configuration `first` comes first.
    pub fn seen_from(self, first: usize) -> Self {
        if self.first == first {
            self
        } else {
            Self { first, second: self.first, effect: 1.0 - self.effect, ..self }
        }
    }

    /// The test with the winner first, if the difference is significant.
    pub fn win(&self) -> Option<Self> {
        let better = if self.effect > 0.5 { self.first } else { self.second };
        self.is_significant.then(|| self.seen_from(better))
    }
}

impl Comparison {
    /// Tests every pair of samples. Together the tests have the significance level `alpha`.
    pub fn new(samples: Vec<Sample>, kind: TestKind, alpha: f64) -> Self {
        let present: Vec<usize> = (0..samples.len()).filter(|&index| samples[index].trials() > 0).collect();
        let mut pairs = Vec::new();
        for (position, &first) in present.iter().enumerate() {
            for &second in &present[position + 1..] {
                let a = &samples[first];
                let b = &samples[second];
                let test = match kind {
                    TestKind::Fisher => stats::fisher(a.rate(), b.rate()),
                    TestKind::MannWhitney => stats::mann_whitney(&a.merits, &b.merits),
                };
                let effect = stats::vargha_delaney(&a.merits, &b.merits);
                pairs.push(PairTest { first, second, test, adjusted: 1.0, effect, is_significant: false });
            }
        }
        let family: Vec<f64> = pairs.iter().map(|pair| pair.test.p).collect();
        for (pair, adjusted) in pairs.iter_mut().zip(stats::holm(&family)) {
            let [first, second] = [pair.first, pair.second].map(|index| samples[index].trials());
            pair.adjusted = adjusted;
            pair.is_significant =
                adjusted < alpha && stats::can_reject(first, second, alpha / family.len() as f64);
        }
        Self { samples, pairs }
    }

    /// The test of `first` against `second`, if both have trials.
    pub fn pair(&self, first: usize, second: usize) -> Option<PairTest> {
        let wanted = (first.min(second), first.max(second));
        let position = self.pairs.binary_search_by_key(&wanted, |pair| (pair.first, pair.second)).ok()?;
        Some(self.pairs[position].seen_from(first))
    }

    /// The significant differences, each with its winner first.
    pub fn wins(&self) -> impl Iterator<Item = PairTest> {
        self.pairs.iter().filter_map(PairTest::win)
    }

    /// The wins of other configurations over `loser`, the clearest first.
    pub fn wins_over(&self, loser: usize) -> Vec<PairTest> {
        let mut wins: Vec<PairTest> = self.wins().filter(|win| win.second == loser).collect();
        wins.sort_by(|a, b| b.effect.total_cmp(&a.effect));
        wins
    }

    /// Whether every trial gave one and the same figure, or failed.
    pub fn is_flat(&self) -> bool {
        let mut merits = self.samples.iter().flat_map(|sample| &sample.merits);
        merits.next().is_none_or(|first| merits.all(|merit| merit == first))
    }

    /// A score for each configuration, in which higher is better, or none if one has no trials.
    ///
    /// The score is the mean merit. Where some trials failed no mean is known, and the score is then the mean
    /// rank of the configuration's trials among all trials.
    pub fn scores(&self) -> Option<Vec<f64>> {
        let all: Vec<f64> = self.samples.iter().flat_map(|sample| sample.merits.iter().copied()).collect();
        let all = if all.contains(&f64::NEG_INFINITY) { stats::midranks(&all).ranks } else { all };
        let mut rest = all.as_slice();
        let mut scores = Vec::new();
        for sample in &self.samples {
            let (merits, later) = rest.split_at(sample.trials());
            if merits.is_empty() {
                return None;
            }
            scores.push(without_rounding_noise(stats::mean(merits)));
            rest = later;
        }
        Some(scores)
    }
}

/// Rounds away the last twelve bits of a number. Equal totals of different parts must tie, however each sum was
/// rounded on the way.
fn without_rounding_noise(value: f64) -> f64 {
    const NOISE: u64 = (1 << 12) - 1;
    f64::from_bits((value.to_bits() + NOISE.div_ceil(2)) & !NOISE)
}
