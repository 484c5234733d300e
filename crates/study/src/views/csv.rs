//! The CSV files: the trials and the statistics, with all their digits.

use std::io;

use casewright_text::{all_digits, starts_like_formula};

use crate::results::{GoalPair, GoalWin, SampleDescription, StudyResults, SubjectResults};
use crate::stats::wilson;
use crate::study::criterion_names;
use crate::{Budget, Configuration, Measure, Trial};

type CsvRow = Vec<String>;

/// A whole file. `head` has the names of its columns, with spaces between them.
fn write(head: &str, rows: Vec<CsvRow>) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(head.split_whitespace())?;
    for row in rows {
        writer.write_record(row)?;
    }
    writer.into_inner().map_err(|error| error.into_error())
}

/// A cell for a text of the user's. An apostrophe keeps a spreadsheet from running it as a formula.
fn text(text: &str) -> String {
    if starts_like_formula(text.trim_start()) { format!("'{text}") } else { text.into() }
}

/// A cell for a value that may be missing.
fn optional(value: Option<impl ToString>) -> String {
    value.map_or(String::new(), |value| value.to_string())
}

/// A cell for a number. A small one, such as a p-value, gets an exponent.
fn exact(value: f64) -> String {
    // Spreadsheets keep 15 digits of a whole number.
    if value.is_nan() { String::new() } else { all_digits(value, 1e15) }
}

/// The two cells for the ends of an interval that may be missing.
fn interval_cells(interval: Option<[f64; 2]>) -> [String; 2] {
    interval.map(|ends| ends.map(exact)).unwrap_or_default()
}

fn trial_row(subject: &SubjectResults, configuration: &Configuration, trial: &Trial) -> CsvRow {
    let Trial { readings, origin, .. } = trial;
    let mut row = vec![
        text(&trial.subject),
        text(&trial.configuration),
        trial.repetition.to_string(),
        trial.seed.to_string(),
        subject.definition.job.command().into(),
        configuration.strategy.algorithm.as_str().into(),
        criterion_names(configuration.criteria_on(subject.definition)).join(" "),
    ];
    row.extend(match trial.budget {
        Budget::Runs(runs) => [runs.to_string(), String::new()],
        Budget::Seconds(seconds) => [String::new(), exact(seconds)],
    });
    for measure in Measure::ALL {
        let is_taken = subject.comparisons.contains_key(&measure);
        row.push(if is_taken { optional(measure.of(readings).value().map(exact)) } else { String::new() });
    }
    row.extend([
        subject.profile.branches.to_string(),
        readings.reached.len().to_string(),
        readings.reached.iter().flatten().count().to_string(),
        optional(readings.mutants),
        readings.mutant_runs.to_string(),
        text(&origin.casewright),
        text(&origin.build),
        text(&origin.compiler),
        text(&trial.key),
    ]);
    row
}

/// `trials.csv`, with a row for each trial.
pub fn trials(results: &StudyResults) -> io::Result<Vec<u8>> {
    let mut rows = Vec::new();
    for subject in &results.subjects {
        for (configuration, trials) in results.plan.configurations.iter().zip(&subject.trials) {
            rows.extend(trials.iter().map(|trial| trial_row(subject, configuration, trial)));
        }
    }
    let measures = Measure::ALL.map(Measure::name).join(" ");
    let head = format!(
        "subject configuration repetition seed command algorithm criteria budget_runs budget_seconds {measures} \
         branches goals goals_reached mutants mutant_runs casewright build compiler key"
    );
    write(&head, rows)
}

/// `summary.csv`, with the descriptive statistics for each subject, measure and configuration.
pub fn summary(results: &StudyResults) -> io::Result<Vec<u8>> {
    let alpha = results.plan.alpha;
    let mut rows = Vec::new();
    for subject in &results.subjects {
        for (&measure, comparison) in &subject.comparisons {
            for (configuration, sample) in comparison.samples.iter().enumerate() {
                let Some(SampleDescription { measured, .. }) = sample.describe(alpha) else { continue };
                let mean_interval = match measure {
                    Measure::Success => Some(wilson(sample.rate(), alpha).map(|share| 100.0 * share)),
                    _ if sample.censored > 0 => None,
                    _ => measured.mean_interval,
                };
                let mut row = vec![
                    text(&subject.definition.name),
                    measure.name().into(),
                    text(results.name(configuration)),
                    sample.trials().to_string(),
                    sample.censored.to_string(),
                    exact(measured.mean),
                ];
                row.extend(interval_cells(mean_interval));
                row.push(optional(measured.deviation.map(exact)));
                row.extend(measured.five_numbers().map(exact));
                row.extend(interval_cells(measured.median_interval));
                rows.push(row);
            }
        }
    }
    let head = "subject measure configuration trials censored mean mean_low mean_high deviation \
                least lower_quartile median upper_quartile greatest median_low median_high";
    write(head, rows)
}

/// `comparisons.csv`, with the test of each pair of configurations for each subject and measure.
pub fn comparisons(results: &StudyResults) -> io::Result<Vec<u8>> {
    let mut rows = Vec::new();
    for subject in &results.subjects {
        for (&measure, comparison) in &subject.comparisons {
            let test_name = if measure == Measure::Success { "fisher" } else { "mann-whitney" };
            for pair in &comparison.pairs {
                rows.push(vec![
                    text(&subject.definition.name),
                    measure.name().into(),
                    text(results.name(pair.first)),
                    text(results.name(pair.second)),
                    test_name.into(),
                    exact(pair.test.statistic),
                    exact(pair.effect),
                    exact(pair.test.p),
                    exact(pair.adjusted),
                    optional(pair.win().map(|win| text(results.name(win.first)))),
                ]);
            }
        }
    }
    write("subject measure first second test statistic a12 p p_holm winner", rows)
}

/// A cell with the names of the configurations that beat `loser` in some of the `wins`.
fn winners_over(results: &StudyResults, wins: &[GoalWin], loser: usize) -> String {
    let defeats = wins.iter().filter(|win| win.loser() == loser);
    let names: Vec<&str> = defeats.map(|win| results.name(win.winner())).collect();
    text(&names.join("; "))
}

/// `goals.csv`, with a row for each goal and configuration.
pub fn goals(results: &StudyResults) -> io::Result<Vec<u8>> {
    let mut rows = Vec::new();
    for subject in &results.subjects {
        for (goal, result) in subject.profile.goals.iter().zip(&subject.goals) {
            for (configuration, sample) in result.evaluations.iter().enumerate() {
                let Some(description) = sample.describe(results.plan.alpha) else { continue };
                let SampleDescription { measured, unbounded } = description;
                rows.push(vec![
                    text(&subject.definition.name),
                    text(&goal.function),
                    goal.line.to_string(),
                    text(&goal.name),
                    text(results.name(configuration)),
                    sample.trials().to_string(),
                    (sample.trials() - sample.censored).to_string(),
                    exact(measured.mean),
                    exact(measured.median),
                    (unbounded.median > measured.median).to_string(),
                    winners_over(results, &result.success_wins, configuration),
                    winners_over(results, &result.speed_wins, configuration),
                ]);
            }
        }
    }
    let head = "subject function line goal configuration trials reached mean_evaluations median_evaluations \
                median_is_censored reached_more_often_by reached_sooner_by";
    write(head, rows)
}

fn goal_pair_rows(results: &StudyResults, subject_name: &str, pairs: &[GoalPair]) -> Vec<CsvRow> {
    let mut rows = Vec::new();
    for pair in pairs {
        for (measure, paired) in [("success", pair.success), ("evaluations", pair.evaluations)] {
            rows.push(vec![
                text(subject_name),
                measure.into(),
                text(results.name(pair.first)),
                text(results.name(pair.second)),
                pair.goals.to_string(),
                paired.won_by_first.to_string(),
                paired.won_by_second.to_string(),
                exact(paired.test.statistic),
                exact(paired.test.p),
                exact(paired.adjusted),
                optional(paired.winner.map(|winner| text(results.name(winner)))),
            ]);
        }
    }
    rows
}

/// `goal_pairs.csv`, with the tests over many goals. Those over the goals of all subjects come first, and have
/// no subject.
pub fn goal_pairs(results: &StudyResults) -> io::Result<Vec<u8>> {
    let mut rows = goal_pair_rows(results, "", &results.goal_pairs);
    for subject in &results.subjects {
        rows.extend(goal_pair_rows(results, &subject.definition.name, &subject.goal_pairs));
    }
    write("subject measure first second goals won_by_first won_by_second statistic p p_holm winner", rows)
}
