//! The part of the document about one subject.

use super::document::{Block, Cell};
use super::figures;
use super::overview::{PAIRS_IN_A_TABLE, goal_pair_table};
use super::words::{self, bounded, capitalised, count, figure, p_value, typical, with_unit};
use crate::results::{Contest, GoalResult, Pair, Results, Sample, SubjectResults};
use crate::stats::wilson;
use crate::{Job, Measure};

/// With more subjects, each starts out folded.
const OPEN_SUBJECTS: usize = 3;
const GOALS_IN_A_TABLE: usize = 12;

/// The configurations, with the best on this subject first.
fn order(results: &Results, own: &SubjectResults) -> Vec<usize> {
    let mut order = results.ranking.order.clone();
    if let Some(scores) = own.main_contest().scores() {
        order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    }
    order
}

fn mean_with_interval(measure: Measure, sample: &Sample, alpha: f64) -> Option<String> {
    let [seen, stretched] = sample.describe(alpha)?;
    let interval = match measure {
        Measure::Success => Some(wilson(sample.rate(), alpha).map(|share| 100.0 * share)),
        _ => seen.mean_interval.filter(|_| sample.censored == 0 && seen.deviation != Some(0.0)),
    };
    let most = if measure.is_percentage() { 100.0 } else { f64::MAX };
    let interval = interval.map(|ends| ends.map(|end| figure(measure, end.clamp(0.0, most))));
    let interval = interval.map(|[low, high]| format!(" [{low}, {high}]"));
    Some(bounded(measure, seen.mean, stretched.mean) + &interval.unwrap_or_default())
}

/// The deviation, the median with its interval, and the extremes.
fn spread(measure: Measure, sample: &Sample, alpha: f64) -> Option<[String; 4]> {
    let [seen, stretched] = sample.describe(alpha)?;
    let quartile = |index: usize| bounded(measure, seen.quartiles[index], stretched.quartiles[index]);
    let interval =
        seen.median_interval.zip(stretched.median_interval).filter(|_| seen.deviation != Some(0.0));
    let interval = interval.map(|([low, high], [_, far])| {
        format!(
            " [{}, {}]",
            figure(measure, low),
            if far > high { "∞".into() } else { figure(measure, high) }
        )
    });
    let deviation = seen.deviation.filter(|_| sample.censored == 0).map_or("–".into(), words::number);
    Some([deviation, quartile(2) + &interval.unwrap_or_default(), quartile(0), quartile(4)])
}

fn comparison(pair: Option<Pair>) -> [Cell; 2] {
    let is_significant = pair.is_some_and(|pair| pair.is_significant);
    [
        Cell::text(pair.map_or(String::new(), |pair| words::effect(pair.effect))),
        Cell::figure(pair.map_or(String::new(), |pair| p_value(pair.adjusted))).strong_if(is_significant),
    ]
}

fn measure_table(results: &Results, order: &[usize], measure: Measure, contest: &Contest) -> Block {
    let (alpha, baseline, is_rate) =
        (results.plan.alpha, results.plan.baseline(), measure == Measure::Success);
    let row = |&configuration: &usize| {
        let sample = &contest.samples[configuration];
        let trials = match sample.values.len() {
            measured if measured < sample.trials() => format!("{measured} of {}", sample.trials()),
            all => all.to_string(),
        };
        let mut row = vec![Cell::text(results.name(configuration)), Cell::figure(trials)];
        row.push(Cell::optional(mean_with_interval(measure, sample, alpha)));
        if !is_rate {
            row.extend(spread(measure, sample, alpha).unwrap_or_default().map(Cell::figure));
        }
        row.extend(comparison(contest.pair(configuration, baseline)));
        let victors = contest.victors_over(configuration);
        row.push(Cell::names(&victors.iter().map(|win| results.name(win.first)).collect::<Vec<_>>()));
        row
    };
    let against = format!("A12 over {}", results.name(baseline));
    let figures: &[&str] = if is_rate { &["Rate"] } else { &["Mean", "SD", "Median", "Least", "Greatest"] };
    let head = [&["Configuration", "Trials"], figures, &[&against, "p (Holm)", "Beaten by"]].concat();
    let is_censored = contest.samples.iter().any(|sample| sample.censored > 0);
    let caption = format!(
        "{}, with {}% intervals and {} test.{}",
        capitalised(&with_unit(measure)),
        (1e6 * (1.0 - alpha)).round() / 1e4,
        if is_rate { "Fisher's" } else { "Mann-Whitney's" },
        if is_censored {
            " A trial without success is censored where it ended, which makes the figures after ≥ lower bounds. In the test it is worse than any success."
        } else {
            ""
        }
    );
    Block::table(caption, head, order.iter().map(row))
}

fn pair_table(results: &Results, order: &[usize], own: &SubjectResults) -> Block {
    let pairs = order.iter().enumerate().flat_map(|(position, &first)| {
        order[position + 1..].iter().filter_map(move |&second| own.main_contest().pair(first, second))
    });
    let row = |pair: Pair| {
        let [effect, adjusted] = comparison(Some(pair));
        let [first, second] = [pair.first, pair.second].map(|side| Cell::text(results.name(side)));
        let winner = Cell::text(pair.win().map_or("", |win| results.name(win.first)));
        vec![first, second, effect, Cell::figure(p_value(pair.test.p)), adjusted, winner]
    };
    let caption = format!("All pairs, by {}.", own.main.title());
    Block::table(caption, ["First", "Second", "A12", "p", "p (Holm)", "Winner"], pairs.map(row))
}

fn expense_table(results: &Results, order: &[usize], own: &SubjectResults) -> Block {
    let expenses = || own.contests.iter().filter(|(measure, _)| measure.is_expense());
    let row = |&configuration: &usize| {
        let cells = expenses().map(|(&measure, contest)| {
            Cell::optional(mean_with_interval(measure, &contest.samples[configuration], results.plan.alpha))
        });
        [Cell::text(results.name(configuration))].into_iter().chain(cells).collect()
    };
    let head =
        ["Configuration"].into_iter().chain(expenses().map(|(measure, _)| measure.title())).map(capitalised);
    Block::table("What a whole trial spent, on average.", head, order.iter().map(row))
}

fn hardest_goals(results: &Results, order: &[usize], own: &SubjectResults) -> Option<Block> {
    let effort = |goal: &GoalResult| goal.evaluations.iter().filter_map(Sample::mean).sum::<f64>();
    let mut goals: Vec<_> =
        own.profile.goals.iter().zip(&own.goals).filter(|(_, goal)| goal.ease() > 0.0).collect();
    let unreached = own.goals.len() - goals.len();
    goals.sort_by(|(_, a), (_, b)| a.ease().total_cmp(&b.ease()).then(effort(b).total_cmp(&effort(a))));
    goals.truncate(GOALS_IN_A_TABLE);
    let row = |(goal, result): &(&crate::Goal, &GoalResult)| {
        let cell = |&configuration: &usize| {
            let sample = &result.evaluations[configuration];
            let missed = sample.censored as f64 / sample.trials().max(1) as f64;
            let is_beaten = result.sooner.iter().any(|&(_, loser)| usize::from(loser) == configuration);
            let mark = if is_beaten { "↓" } else { "" };
            let reached = 100 * (sample.trials() - sample.censored) / sample.trials().max(1);
            let text =
                typical(Measure::Evaluations, sample).map(|median| format!("{reached}%, {median}{mark}"));
            Cell { shade: missed, ..Cell::optional(text) }
        };
        let title = Cell::text(format!("{}:{} {}", goal.function, goal.line, goal.name));
        [title].into_iter().chain(order.iter().map(cell)).collect()
    };
    let caption = format!(
        "The hardest goals: the share of trials that reached each, and the median evaluations, censored at the budget. ↓ marks one that another significantly beats in evaluations.{} goals.csv has them all.",
        if unreached > 0 {
            format!(" No trial reached {}.", count(unreached, "other goal"))
        } else {
            String::new()
        }
    );
    let head = ["Goal"].into_iter().chain(order.iter().map(|&configuration| results.name(configuration)));
    (!goals.is_empty()).then(|| Block::table(caption, head, goals.iter().map(row)))
}

fn introduction(own: &SubjectResults) -> String {
    let task = match &own.subject.job {
        Job::Gen(_) => "A trial succeeds by covering them all".into(),
        Job::Falsify(job) => format!("A trial succeeds by breaking a property of {}", job.function),
        Job::Worst(job) => format!(
            "A trial looks for the call of {} that costs {} in {} at size {}{}",
            job.function,
            if job.best { "least" } else { "most" },
            job.cost[0].as_str(),
            job.size,
            job.limit.map_or(String::new(), |limit| format!(", and succeeds above {limit}"))
        ),
    };
    let budget = own.subject.budget.map_or(String::new(), |budget| format!(" The budget is {budget}."));
    format!("{}: {} branches. {task}.{budget}", own.subject.code.file.display(), own.profile.branches)
}

/// One sentence in place of a table of equal figures.
fn flat(measure: Measure, contest: &Contest) -> Option<String> {
    let sample = contest.samples.iter().find(|sample| sample.trials() > 0)?;
    Some(match (measure, sample.mean()) {
        (Measure::Success, mean) => {
            format!("{} trial succeeded.", if mean == Some(0.0) { "No" } else { "Every" })
        }
        (_, Some(mean)) if sample.censored == 0 => {
            format!("{}: {} in every trial.", capitalised(&with_unit(measure)), figure(measure, mean))
        }
        _ => return None,
    })
}

pub fn section(results: &Results, own: &SubjectResults) -> Block {
    let (order, mut text) = (order(results, own), introduction(own));
    let others = own.contests.keys().copied().filter(|&measure| measure != own.main && !measure.is_expense());
    let (flat_ones, measures): (Vec<Measure>, Vec<Measure>) =
        [own.main].into_iter().chain(others).partition(|measure| own.contests[measure].is_flat());
    for measure in flat_ones {
        text.extend(flat(measure, &own.contests[&measure]).map(|sentence| format!(" {sentence}")));
    }
    let mut blocks =
        vec![Block::Text(text), Block::Figures(figures::of_subject(results, own, &order, &measures))];
    for &measure in &measures {
        blocks.push(measure_table(results, &order, measure, &own.contests[&measure]));
        if measure == own.main && (2..=PAIRS_IN_A_TABLE).contains(&own.main_contest().pairs.len()) {
            blocks.push(pair_table(results, &order, own));
        }
    }
    blocks.push(expense_table(results, &order, own));
    if own.goals.len() > 1 && !own.goal_pairs.is_empty() {
        blocks.extend(hardest_goals(results, &order, own));
        blocks.push(goal_pair_table(results, &own.goal_pairs));
    }
    Block::Section {
        title: own.subject.name.clone(),
        is_folded: results.subjects.len() > OPEN_SUBJECTS,
        blocks,
    }
}
