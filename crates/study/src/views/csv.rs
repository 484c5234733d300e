//! The trials and the statistics, with all their digits.

use std::io;

use crate::results::{GoalPair, Results};
use crate::stats::wilson;
use crate::study::criterion_names;
use crate::{Budget, Measure};

type Row = Vec<String>;

fn write(head: &str, rows: impl IntoIterator<Item = Row>) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(head.split_whitespace())?;
    rows.into_iter().try_for_each(|row| writer.write_record(row))?;
    writer.into_inner().map_err(|error| error.into_error())
}

/// A spreadsheet would run a text that starts like a formula.
fn text(text: &str) -> String {
    format!("{}{text}", if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" })
}

fn optional(value: Option<impl ToString>) -> String {
    value.map_or(String::new(), |value| value.to_string())
}

/// With an exponent where it is small, as p-values are.
fn exact(value: f64) -> String {
    match value {
        _ if value.is_nan() => String::new(),
        _ if value.fract() == 0.0 && value.abs() < 1e15 => format!("{value:.0}"),
        _ => format!("{value:?}"),
    }
}

pub fn trials(results: &Results) -> io::Result<Vec<u8>> {
    let measures = Measure::ALL.map(Measure::name).join(" ");
    let head = format!(
        "subject configuration repetition seed command algorithm criteria budget_runs budget_seconds {measures} branches goals goals_reached mutants mutant_runs casewright build compiler key"
    );
    let rows = results.subjects.iter().flat_map(|own| {
        let cells = results.plan.configurations.iter().zip(&own.trials);
        let trials =
            cells.flat_map(|(configuration, trials)| trials.iter().map(move |trial| (configuration, trial)));
        trials.map(move |(configuration, trial)| {
            let (readings, origin) = (&trial.readings, &trial.origin);
            let mut row = vec![text(&trial.subject), text(&trial.configuration)];
            row.extend([
                trial.repetition.to_string(),
                trial.seed.to_string(),
                own.subject.job.command().into(),
            ]);
            row.push(configuration.strategy.algorithm.as_str().into());
            row.push(criterion_names(configuration.criteria_on(own.subject)).join(" "));
            row.extend(match trial.budget {
                Budget::Runs(runs) => [runs.to_string(), String::new()],
                Budget::Seconds(seconds) => [String::new(), exact(seconds)],
            });
            row.extend(Measure::ALL.map(|measure| {
                optional(
                    measure.of(readings).value().filter(|_| own.contests.contains_key(&measure)).map(exact),
                )
            }));
            let reached = readings.reached.iter().flatten().count();
            row.extend(
                [own.profile.branches, readings.reached.len(), reached].map(|count| count.to_string()),
            );
            row.extend([optional(readings.mutants), readings.mutant_runs.to_string()]);
            row.extend(
                [&origin.casewright, &origin.build, &origin.compiler, &trial.key].map(|own| text(own)),
            );
            row
        })
    });
    write(&head, rows)
}

pub fn summary(results: &Results) -> io::Result<Vec<u8>> {
    let (alpha, mut rows) = (results.plan.alpha, Vec::new());
    for (own, (measure, contest)) in
        results.subjects.iter().flat_map(|own| own.contests.iter().map(move |entry| (own, entry)))
    {
        for (configuration, sample) in contest.samples.iter().enumerate() {
            let Some([seen, _]) = sample.describe(alpha) else { continue };
            let interval = match measure {
                Measure::Success => Some(wilson(sample.rate(), alpha).map(|share| 100.0 * share)),
                _ => seen.mean_interval.filter(|_| sample.censored == 0),
            };
            let ends =
                |interval: Option<[f64; 2]>| interval.map_or(Default::default(), |ends| ends.map(exact));
            let mut row =
                vec![text(&own.subject.name), measure.name().into(), text(results.name(configuration))];
            row.extend([sample.trials().to_string(), sample.censored.to_string(), exact(seen.mean)]);
            row.extend(ends(interval).into_iter().chain([optional(seen.deviation.map(exact))]));
            row.extend(seen.quartiles.map(exact).into_iter().chain(ends(seen.median_interval)));
            rows.push(row);
        }
    }
    let head = "subject measure configuration trials censored mean mean_low mean_high deviation least lower_quartile median upper_quartile greatest median_low median_high";
    write(head, rows)
}

pub fn comparisons(results: &Results) -> io::Result<Vec<u8>> {
    let contests = results.subjects.iter().flat_map(|own| own.contests.iter().map(move |entry| (own, entry)));
    let rows = contests.flat_map(|(own, (&measure, contest))| {
        contest.pairs.iter().map(move |pair| {
            let mut row = vec![text(&own.subject.name), measure.name().into()];
            row.extend([pair.first, pair.second].map(|side| text(results.name(side))));
            row.push(if measure == Measure::Success { "fisher" } else { "mann-whitney" }.into());
            row.extend([pair.test.statistic, pair.effect, pair.test.p, pair.adjusted].map(exact));
            row.push(optional(pair.win().map(|win| text(results.name(win.first)))));
            row
        })
    });
    write("subject measure first second test statistic a12 p p_holm winner", rows)
}

pub fn goals(results: &Results) -> io::Result<Vec<u8>> {
    let mut rows = Vec::new();
    for own in &results.subjects {
        for (goal, result) in own.profile.goals.iter().zip(&own.goals) {
            for (configuration, sample) in result.evaluations.iter().enumerate() {
                let Some([seen, stretched]) = sample.describe(results.plan.alpha) else { continue };
                let victors = |wins: &[(u8, u8)]| {
                    let own = wins.iter().filter(|&&(_, loser)| usize::from(loser) == configuration);
                    text(&own.map(|&(winner, _)| results.name(winner.into())).collect::<Vec<_>>().join("; "))
                };
                let mut row = vec![
                    text(&own.subject.name),
                    text(&goal.function),
                    goal.line.to_string(),
                    text(&goal.name),
                ];
                row.push(text(results.name(configuration)));
                row.extend(
                    [sample.trials(), sample.trials() - sample.censored].map(|count| count.to_string()),
                );
                row.extend([seen.mean, seen.quartiles[2]].map(exact));
                row.push((stretched.quartiles[2] > seen.quartiles[2]).to_string());
                row.extend([victors(&result.surer), victors(&result.sooner)]);
                rows.push(row);
            }
        }
    }
    let head = "subject function line goal configuration trials reached mean_evaluations median_evaluations median_is_censored reached_more_often_by reached_sooner_by";
    write(head, rows)
}

pub fn goal_pairs(results: &Results) -> io::Result<Vec<u8>> {
    let rows = |subject: &str, pair: &GoalPair| {
        [("success", pair.success), ("evaluations", pair.evaluations)].map(|(measure, paired)| {
            let mut row = vec![text(subject), measure.into()];
            row.extend([pair.first, pair.second].map(|side| text(results.name(side))));
            row.extend([pair.goals, paired.goals_won[0], paired.goals_won[1]].map(|count| count.to_string()));
            row.extend([paired.test.statistic, paired.test.p, paired.adjusted].map(exact));
            row.push(optional(paired.winner.map(|winner| text(results.name(winner)))));
            row
        })
    };
    let each = results.subjects.iter().map(|own| (own.subject.name.as_str(), &own.goal_pairs));
    let all = [("", &results.goal_pairs)].into_iter().chain(each);
    let rows = all.flat_map(|(subject, pairs)| pairs.iter().flat_map(move |pair| rows(subject, pair)));
    write("subject measure first second goals won_by_first won_by_second statistic p p_holm winner", rows)
}
