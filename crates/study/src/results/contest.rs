//! All configurations against each other, by one measure on one subject.

use crate::measure::Observation;
use crate::stats::{self, Description, Test};

/// Stands for a censored value, to see which statistics depend on it.
const FAR_BEYOND: f64 = 1e100;

/// One configuration's trials.
pub struct Sample {
    /// As they were measured.
    pub values: Vec<f64>,
    /// The same, with the censored ones far above all others.
    stretched: Vec<f64>,
    /// One for each trial, for the tests: higher is better, and a trial that failed is worse than any other.
    merits: Vec<f64>,
    pub censored: usize,
}

#[derive(Clone, Copy)]
pub struct Pair {
    pub first: usize,
    pub second: usize,
    pub test: Test,
    /// The p-value after Holm's correction.
    pub adjusted: f64,
    /// A12: the chance that a trial of the first is better than one of the second.
    pub effect: f64,
    pub is_significant: bool,
}

pub struct Contest {
    /// One for each configuration.
    pub samples: Vec<Sample>,
    /// Of all that have trials. They are one family for Holm's correction.
    pub pairs: Vec<Pair>,
}

impl Sample {
    pub fn new(observations: impl Iterator<Item = Observation>, is_higher_better: bool) -> Self {
        let mut sample = Self { values: Vec::new(), stretched: Vec::new(), merits: Vec::new(), censored: 0 };
        for observation in observations {
            let is_censored = matches!(observation, Observation::Censored(_));
            sample.values.extend(observation.value());
            sample.stretched.extend(if is_censored { Some(FAR_BEYOND) } else { observation.value() });
            sample.censored += usize::from(is_censored);
            sample.merits.push(match observation {
                Observation::Exact(value) if is_higher_better => value,
                Observation::Exact(value) => -value,
                _ => f64::NEG_INFINITY,
            });
        }
        sample
    }

    pub fn trials(&self) -> usize {
        self.merits.len()
    }

    pub fn mean(&self) -> Option<f64> {
        (!self.values.is_empty()).then(|| stats::mean(&self.values))
    }

    /// Of a sample of successes and failures.
    pub fn rate(&self) -> (u64, u64) {
        (self.merits.iter().filter(|&&merit| merit > 0.0).count() as u64, self.trials() as u64)
    }

    /// The statistics as measured, and as they would be if censored trials had gone on for ever. Where the two
    /// differ, the first is only a lower bound.
    pub fn describe(&self, alpha: f64) -> Option<[Description; 2]> {
        Some([stats::describe(&self.values, alpha)?, stats::describe(&self.stretched, alpha)?])
    }
}

impl Pair {
    /// The pair as `first` sees it.
    pub fn from(self, first: usize) -> Self {
        match self.first == first {
            true => self,
            false => Self { first, second: self.first, effect: 1.0 - self.effect, ..self },
        }
    }

    /// The pair with the winner first, if there is one.
    pub fn win(&self) -> Option<Self> {
        self.is_significant.then(|| self.from(if self.effect > 0.5 { self.first } else { self.second }))
    }
}

impl Contest {
    /// Rates get Fisher's test, and all else Mann-Whitney's.
    pub fn new(samples: Vec<Sample>, is_rate: bool, alpha: f64) -> Self {
        let present: Vec<usize> = (0..samples.len()).filter(|&index| samples[index].trials() > 0).collect();
        let mut pairs = Vec::new();
        for (position, &first) in present.iter().enumerate() {
            for &second in &present[position + 1..] {
                let (a, b) = (&samples[first], &samples[second]);
                let test = match is_rate {
                    true => stats::fisher(a.rate(), b.rate()),
                    false => stats::mann_whitney(&a.merits, &b.merits),
                };
                let effect = stats::vargha_delaney(&a.merits, &b.merits);
                pairs.push(Pair { first, second, test, adjusted: 1.0, effect, is_significant: false });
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

    pub fn pair(&self, first: usize, second: usize) -> Option<Pair> {
        let wanted = (first.min(second), first.max(second));
        let position = self.pairs.binary_search_by_key(&wanted, |pair| (pair.first, pair.second)).ok()?;
        Some(self.pairs[position].from(first))
    }

    pub fn wins(&self) -> impl Iterator<Item = Pair> {
        self.pairs.iter().filter_map(Pair::win)
    }

    /// Those that beat a configuration, by how clearly they do.
    pub fn victors_over(&self, loser: usize) -> Vec<Pair> {
        let mut wins: Vec<Pair> = self.wins().filter(|win| win.second == loser).collect();
        wins.sort_by(|a, b| b.effect.total_cmp(&a.effect));
        wins
    }

    /// Whether every trial gave one and the same figure, or failed.
    pub fn is_flat(&self) -> bool {
        let mut merits = self.samples.iter().flat_map(|sample| &sample.merits);
        merits.next().is_none_or(|first| merits.all(|merit| merit == first))
    }

    /// How good each configuration is, if all have trials. That is its mean, but where some trials failed and no
    /// mean is known, the mean rank of its trials among all.
    pub fn scores(&self) -> Option<Vec<f64>> {
        let all: Vec<f64> = self.samples.iter().flat_map(|sample| sample.merits.iter().copied()).collect();
        let all = if all.contains(&f64::NEG_INFINITY) { stats::midranks(&all).0 } else { all };
        let mut rest = all.as_slice();
        let score = |sample: &Sample| {
            let mean = rest.split_off(..sample.trials()).filter(|own| !own.is_empty()).map(stats::mean)?;
            // Equal totals of different parts must tie, however each was rounded.
            Some(f64::from_bits((mean.to_bits() + 0x800) & !0xFFF))
        };
        self.samples.iter().map(score).collect()
    }
}
