//! Each statistic against the answers that `scripts/record_scipy.py` recorded.

use casewright_study::stats::{self, Rate, TestResult};
use serde::Deserialize;
use serde::de::DeserializeOwned;

#[derive(Deserialize)]
struct Case {
    statistic: String,
    given: serde_json::Value,
    answer: Vec<Option<f64>>,
}

/// Holds `compute` against at least so many cases. Where SciPy has no figure, it must have none either.
#[track_caller]
fn check<T: DeserializeOwned>(
    statistic: &str,
    cases: usize,
    compute: impl Fn(T, &[Option<f64>]) -> Vec<f64>,
) {
    let all = include_str!("scipy.jsonl").lines().map(|line| serde_json::from_str::<Case>(line).unwrap());
    let own: Vec<Case> = all.filter(|case| case.statistic == statistic).collect();
    assert!(own.len() >= cases, "only {} cases", own.len());
    for Case { given, answer, .. } in own {
        let ours = compute(serde_json::from_value(given.clone()).unwrap(), &answer);
        // NumPy's rounding gives a constant sample a deviation, and a perfect correlation a p above zero.
        let noise = if matches!(statistic, "describe" | "spearman") { 1e-15 } else { 1e-300 };
        let agrees = |(ours, theirs): (&f64, &Option<f64>)| {
            theirs.map_or(!ours.is_finite(), |theirs| (ours - theirs).abs() <= 1e-8 * theirs.abs() + noise)
        };
        assert!(
            ours.len() == answer.len() && ours.iter().zip(&answer).all(agrees),
            "{given}\n{ours:?}\n{answer:?}"
        );
    }
}

/// Where nothing differs, SciPy has no p for some tests and 1 for others. Here it is always 1.
fn figures(test: TestResult, answer: &[Option<f64>]) -> Vec<f64> {
    if answer[1].is_some() {
        return vec![test.statistic, test.p];
    }
    assert_eq!(test.p, 1.0);
    vec![answer[0].map_or(f64::NAN, |_| test.statistic), f64::NAN]
}

#[test]
fn descriptions_and_their_intervals() {
    check("describe", 35, |(values, alpha): (Vec<f64>, f64), _| {
        let own = stats::describe(&values, alpha).unwrap();
        let [mean, median] =
            [own.mean_interval, own.median_interval].map(|ends| ends.unwrap_or([f64::NAN; 2]));
        [&[own.mean, own.deviation.unwrap_or(f64::NAN)][..], &mean, &own.five_numbers(), &median].concat()
    });
}

#[test]
fn mann_whitney_and_vargha_delaney() {
    check("mann_whitney", 120, |(first, second): (Vec<f64>, Vec<f64>), answer| {
        [figures(stats::mann_whitney(&first, &second), answer), vec![stats::vargha_delaney(&first, &second)]]
            .concat()
    });
}

#[test]
fn wilcoxon() {
    check("wilcoxon", 60, |differences: Vec<f64>, answer| {
        figures(stats::wilcoxon(&differences).test, answer)
    });
    assert_eq!(
        [[3.0, 4.0, -1.0], [1.0, 1.0, -9.0], [1.0, -2.0, -3.0]]
            .map(|own| stats::wilcoxon(&own).favours_positive),
        [true, false, false]
    );
}

#[test]
fn friedman() {
    check("friedman", 30, |blocks: Vec<Vec<f64>>, answer| {
        let own = stats::friedman(&blocks);
        [figures(own.test, answer), own.mean_ranks].concat()
    });
}

#[test]
fn spearman() {
    check("spearman", 15, |(first, second): (Vec<f64>, Vec<f64>), _| {
        stats::spearman(&first, &second).map_or(vec![f64::NAN; 2], |test| vec![test.statistic, test.p])
    });
}

#[test]
fn fisher_and_wilson() {
    let rate = |(successes, trials)| Rate { successes, trials };
    check("fisher", 90, |(first, second), answer| figures(stats::fisher(rate(first), rate(second)), answer));
    check("wilson", 20, |counts, _| stats::wilson(rate(counts), 0.05).into());
}

#[test]
fn holm() {
    check("holm", 6, |family: Vec<f64>, _| stats::holm(&family));
}

#[test]
fn the_promised_power_is_what_simulation_gives() {
    use casewright_search::Rng;

    let repetitions = stats::repetitions_needed(0.71, 0.05);
    let mut rng = Rng::new(1, 0);
    // Two uniform distributions that lie so far apart have an A12 of 0.71.
    let shift = 1.0 - (2.0 * 0.29_f64).sqrt();
    let is_found = |_: &u32| {
        let [first, second] =
            [shift, 0.0].map(|low| Vec::from_iter((0..repetitions).map(|_| low + rng.fraction())));
        stats::mann_whitney(&first, &second).p < 0.05
    };
    let found = (0..1000).filter(is_found).count();
    assert_eq!(repetitions, 30);
    assert!((780..870).contains(&found), "{found}");
}
