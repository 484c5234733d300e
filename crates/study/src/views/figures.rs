//! Chooses what the charts show.

use super::charts::{self, Series, Svg};
use super::words::{capitalised, with_unit};
use crate::results::{Results, SubjectResults};
use crate::stats::mean;
use crate::{Job, Measure, Readings, Trial};

/// More lines than this cannot be told apart, so those further down the ranking are grey.
const COLOURS: usize = 7;
const CURVE_POINTS: u32 = 48;
/// A curve spans so many powers of ten at most.
const CURVE_DECADES: i32 = 7;

/// A configuration has one colour throughout.
fn series<T>(results: &Results, configuration: usize, data: T) -> Series<T> {
    let baseline = results.plan.baseline();
    let mut guided = results.ranking.order.iter().filter(|&&other| other != baseline);
    let class = match guided.position(|&other| other == configuration) {
        Some(place @ ..COLOURS) => format!("c{place}"),
        Some(_) => "other".into(),
        None => "baseline".into(),
    };
    Series { label: results.name(configuration).into(), class, data }
}

#[derive(Clone, Copy)]
enum Axis {
    Runs,
    Seconds,
}

impl Axis {
    fn position_of(self, readings: &Readings, run: u64) -> f64 {
        match self {
            Self::Runs => run as f64,
            Self::Seconds => readings.clock.seconds_at(run),
        }
    }

    fn runs_at(self, readings: &Readings, position: f64) -> u64 {
        match self {
            Self::Runs => position.round() as u64,
            Self::Seconds => readings.clock.runs_at(position),
        }
    }
}

/// The mean of a measure as the search goes on. A trial that has ended stays where it was.
fn curve(
    results: &Results,
    own: &SubjectResults,
    order: &[usize],
    measure: Measure,
    axis: Axis,
) -> Option<(String, Svg)> {
    let all = || own.trials.iter().flatten().map(|trial| &trial.readings);
    let end = all().map(|readings| axis.position_of(readings, readings.counted_runs)).reduce(f64::max)?;
    let start = all().map(|readings| axis.position_of(readings, 1)).reduce(f64::min)?;
    let start = start.max(end / 10_f64.powi(CURVE_DECADES));
    let point = |trials: &[&Trial], step: u32| {
        // The last point lies just past the end, so that rounding loses nothing of the last run.
        let position = start * (1.000_001 * end / start).powf(f64::from(step) / f64::from(CURVE_POINTS));
        let value = |trial: &&Trial| measure.after(&trial.readings, axis.runs_at(&trial.readings, position));
        let values: Vec<f64> = trials.iter().map(value).collect::<Option<_>>()?;
        (!values.is_empty()).then(|| (position, mean(&values)))
    };
    let line = |&configuration: &usize| {
        let points = (0..=CURVE_POINTS).filter_map(|step| point(&own.trials[configuration], step));
        series(results, configuration, points.collect())
    };
    let label = if matches!(axis, Axis::Runs) { "evaluations" } else { "seconds" };
    let svg =
        charts::lines(&order.iter().map(line).collect::<Vec<_>>(), label, measure.is_percentage(), false)?;
    Some((format!("Mean {} over {label}.", with_unit(measure)), svg))
}

/// Box plots of `measures`, and curves.
pub fn of_subject(
    results: &Results,
    own: &SubjectResults,
    order: &[usize],
    measures: &[Measure],
) -> Vec<(String, Svg)> {
    let boxes = |&measure: &Measure| {
        let samples = &own.contests[&measure].samples;
        let rows: Vec<_> = order.iter().map(|&index| series(results, index, &samples[index])).collect();
        let is_censored = samples.iter().any(|sample| sample.censored > 0);
        let remark = if is_censored {
            " A trial without success stands where it ended, and is counted on the right."
        } else {
            ""
        };
        let svg = charts::boxes(&rows, measure.is_percentage())?;
        Some((format!("{}.{remark}", capitalised(&with_unit(measure))), svg))
    };
    let moving = match own.subject.job {
        Job::Gen(_) => Measure::Coverage,
        Job::Worst(_) => Measure::Cost,
        Job::Falsify(_) => Measure::Success,
    };
    let curves = [moving, Measure::Mutation].into_iter().filter(|measure| own.contests.contains_key(measure));
    let curves = curves.flat_map(|measure| {
        [Axis::Runs, Axis::Seconds].map(|axis| curve(results, own, order, measure, axis))
    });
    curves
        .flatten()
        .chain(measures.iter().filter(|&&measure| measure != Measure::Success).filter_map(boxes))
        .collect()
}

/// `points` are each configuration's sizes and means.
pub fn against_size(
    results: &Results,
    measure: Measure,
    points: Vec<Vec<(f64, f64)>>,
) -> Option<(String, Svg)> {
    let lines: Vec<_> =
        results.ranking.order.iter().map(|&own| series(results, own, points[own].clone())).collect();
    let svg = charts::lines(&lines, "branches of the subject", measure.is_percentage(), true)?;
    Some((format!("Mean {} against size.", with_unit(measure)), svg))
}
