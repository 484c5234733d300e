//! The parts of the document that look across subjects.

use casewright_search::Strategy;

use super::document::{Block, Cell};
use super::figures;
use super::warnings::{least_repetitions, strictest_level};
use super::words::{self, capitalised, count, figure, p_value, typical, typical_name, with_unit};
use crate::Measure;
use crate::results::{GoalPair, Ranking, Results, SubjectResults};
use crate::stats::{mean, smallest_effect, spearman};

/// With more pairs than this, a table has only those of the leader.
pub const PAIRS_IN_A_TABLE: usize = 15;
/// A rank correlation takes so many subjects, and its p, which is an approximation, so many.
const SUBJECTS_FOR_A_TREND: usize = 3;
const SUBJECTS_FOR_A_TREND_TEST: usize = 10;

pub fn introduction(results: &Results) -> String {
    let plan = results.plan;
    let effect = smallest_effect(least_repetitions(results), strictest_level(results));
    let power =
        format!(" An A12 of {effect:.2} or more is found at least four times in five; less may go unseen.");
    format!(
        "{} on {}, {} each. One configuration beats another where p is below {} after Holm's correction for all pairs on that subject and measure. A12 is the chance that a trial of the one is better than a trial of the other.{}",
        count(plan.configurations.len(), "configuration"),
        count(plan.subjects.len(), "subject"),
        count(plan.repetitions as usize, "repetition"),
        plan.alpha,
        if effect <= 1.0 { power.as_str() } else { "" },
    )
}

/// The main measure, if all subjects have the same.
fn common_measure(results: &Results) -> Option<Measure> {
    let first = results.subjects.first()?.main;
    results.subjects.iter().all(|own| own.main == first).then_some(first)
}

/// One figure for a configuration over subjects. Only shares can be averaged across them.
fn overall(subjects: &[&SubjectResults], measure: Measure, configuration: usize) -> Option<String> {
    let mut samples = subjects.iter().map(|own| &own.contests[&measure].samples[configuration]);
    if subjects.len() == 1 {
        return typical(measure, samples.next()?);
    }
    let means: Vec<f64> = samples.map(|sample| sample.mean()).collect::<Option<_>>()?;
    Some(figure(measure, mean(&means)))
}

fn ranking_table(
    results: &Results,
    ranking: &Ranking,
    subjects: &[&SubjectResults],
    measure: Option<Measure>,
) -> Block {
    let shown = measure.filter(|measure| measure.is_percentage() || subjects.len() == 1);
    let row = |&configuration: &usize| {
        let place = ranking.place(configuration);
        let mut row =
            vec![Cell::text(results.name(configuration)).strong_if(place == Some(1)), Cell::optional(place)];
        row.push(Cell::optional(ranking.mean_rank(configuration).map(|rank| format!("{rank:.2}"))));
        row.extend(shown.map(|measure| Cell::optional(overall(subjects, measure, configuration))));
        row.extend(
            [ranking.wins[configuration].iter().sum(), ranking.losses(configuration)].map(Cell::figure),
        );
        row
    };
    let mut head = ["Configuration", "Place", "Mean rank"].map(String::from).to_vec();
    head.extend(
        shown.map(|measure| format!("{} {}", capitalised(typical_name(measure)), with_unit(measure))),
    );
    head.extend(["Wins", "Losses"].map(String::from));
    let test = ranking.friedman.test;
    let friedman = match ranking.ranked_subjects {
        0 | 1 => String::new(),
        subjects => format!(
            " Friedman's test over {subjects} subjects gives chi-squared {:.2} and p = {}.",
            test.statistic,
            p_value(test.p)
        ),
    };
    let caption = format!(
        "Ranking by {}. Wins and losses count the significant differences on each subject.{friedman}",
        measure.map_or("each subject's main measure", Measure::title)
    );
    Block::table(caption, head, ranking.order.iter().map(row))
}

/// Where a configuration loses, and to whom.
fn defeats(results: &Results, loser: usize) -> Block {
    let row = |own: &SubjectResults| {
        let (contest, wins) = (own.main_contest(), own.main_contest().victors_over(loser));
        let clearest = wins.first()?;
        let shown = |configuration: usize| Cell::optional(typical(own.main, &contest.samples[configuration]));
        Some(vec![
            Cell::text(&own.subject.name),
            Cell::names(&wins.iter().map(|win| results.name(win.first)).collect::<Vec<_>>()),
            shown(clearest.first),
            shown(loser),
            Cell::text(words::effect(clearest.effect)),
            Cell::figure(p_value(clearest.adjusted)),
        ])
    };
    let (name, rows) = (results.name(loser), results.subjects.iter().filter_map(row).collect::<Vec<_>>());
    if rows.is_empty() {
        return Block::Text(format!("No configuration significantly beats {name} on any subject."));
    }
    let caption = format!("Where {name} is beaten. The figures are those of the first that is named.");
    Block::table(caption, ["Subject", "Beaten by", "Its figure", name, "A12", "p (Holm)"], rows)
}

/// The ranking, and who beats the leader and casewright's default.
pub fn lead(results: &Results) -> Vec<Block> {
    let (ranking, subjects) = (&results.ranking, results.subjects.iter().collect::<Vec<_>>());
    let default = results.plan.configurations.iter().position(|own| own.strategy == Strategy::default());
    let mut watched: Vec<usize> = ranking.order.iter().copied().take(1).chain(default).collect();
    watched.dedup();
    let table = ranking_table(results, ranking, &subjects, common_measure(results));
    [table].into_iter().chain(watched.into_iter().map(|loser| defeats(results, loser))).collect()
}

fn win_matrix(results: &Results) -> Block {
    let (order, wins) = (&results.ranking.order, &results.ranking.wins);
    let cell = |winner: usize, loser: usize| {
        let is_won = |own: &&SubjectResults| {
            own.main_contest()
                .pair(winner, loser)
                .and_then(|pair| pair.win())
                .is_some_and(|win| win.first == winner)
        };
        let names: Vec<&str> =
            results.subjects.iter().filter(is_won).map(|own| own.subject.name.as_str()).collect();
        match wins[winner][loser] {
            _ if winner == loser => Cell::figure(""),
            0 => Cell::figure("·"),
            subjects => Cell {
                shade: subjects as f64 / results.subjects.len() as f64,
                note: format!(
                    "{} beats {} on {}",
                    results.name(winner),
                    results.name(loser),
                    names.join(", ")
                ),
                ..Cell::figure(subjects)
            },
        }
    };
    let row = |(&winner, number): (&usize, usize)| {
        let title = Cell::text(format!("{number}. {}", results.name(winner)));
        [title].into_iter().chain(order.iter().map(|&loser| cell(winner, loser))).collect()
    };
    let head =
        ["Configuration".to_string()].into_iter().chain((1..=order.len()).map(|number| number.to_string()));
    let caption = "Who beats whom: the number of subjects on which the row significantly beats the column.";
    Block::table(caption, head, order.iter().zip(1..).map(row))
}

fn grid(results: &Results) -> Block {
    let order = &results.ranking.order;
    let row = |own: &SubjectResults| {
        let (contest, scores) = (own.main_contest(), own.main_contest().scores());
        let cell = |&configuration: &usize| {
            let victors: Vec<&str> =
                contest.victors_over(configuration).iter().map(|win| results.name(win.first)).collect();
            let is_best = |scores: &Vec<f64>| scores.iter().all(|&score| score <= scores[configuration]);
            let text = typical(own.main, &contest.samples[configuration]);
            let cell = match victors.is_empty() {
                true => Cell::optional(text),
                false => Cell {
                    shade: victors.len() as f64 / (order.len() - 1) as f64,
                    note: format!("{} is beaten by {}", results.name(configuration), victors.join(", ")),
                    ..Cell::optional(text.map(|text| text + "↓"))
                },
            };
            cell.strong_if(scores.as_ref().is_some_and(is_best) && !contest.is_flat())
        };
        let title = match common_measure(results) {
            Some(_) => own.subject.name.clone(),
            None => format!("{} ({})", own.subject.name, own.main.name()),
        };
        [Cell::text(title)].into_iter().chain(order.iter().map(cell)).collect()
    };
    let what = common_measure(results).map_or("The main measure".into(), |measure| {
        format!("{} {}", capitalised(typical_name(measure)), with_unit(measure))
    });
    let caption = format!(
        "{what} on each subject. The best is bold, and ↓ marks one that another significantly beats."
    );
    let head = ["Subject"].into_iter().chain(order.iter().map(|&configuration| results.name(configuration)));
    Block::table(caption, head, results.subjects.iter().map(row))
}

pub fn details(results: &Results) -> Vec<Block> {
    if results.subjects.len() == 1 {
        vec![win_matrix(results)]
    } else {
        vec![win_matrix(results), grid(results)]
    }
}

fn other_rankings(results: &Results) -> Vec<Block> {
    let table = |measure: Measure| {
        let subjects: Vec<_> =
            results.subjects.iter().filter(|own| own.contests.contains_key(&measure)).collect();
        let contests = || subjects.iter().map(|own| &own.contests[&measure]);
        let ranking = Ranking::new(results.plan.configurations.len(), contests());
        let title = format!("By {}", measure.title());
        let blocks = vec![ranking_table(results, &ranking, &subjects, Some(measure))];
        contests().any(|contest| !contest.is_flat()).then_some(Block::Section {
            title,
            is_folded: true,
            blocks,
        })
    };
    let is_other = |measure: &Measure| !measure.is_expense() && Some(*measure) != common_measure(results);
    Measure::ALL.into_iter().filter(is_other).filter_map(table).collect()
}

pub fn goal_pair_table(results: &Results, pairs: &[GoalPair]) -> Block {
    let leader = results.ranking.order[0];
    let is_all = pairs.len() <= PAIRS_IN_A_TABLE;
    let position = |configuration: usize| results.ranking.order.iter().position(|&own| own == configuration);
    let mut shown: Vec<_> =
        pairs.iter().filter(|pair| is_all || [pair.first, pair.second].contains(&leader)).collect();
    shown.sort_by_key(|pair| {
        let [first, second] = [pair.first, pair.second].map(position);
        (first.min(second), first.max(second))
    });
    let row = |pair: &GoalPair| {
        let sides = if position(pair.first) < position(pair.second) { [0, 1] } else { [1, 0] };
        let mut row = Vec::from(sides.map(|side| Cell::text(results.name([pair.first, pair.second][side]))));
        for paired in [pair.success, pair.evaluations] {
            let [won, lost] = sides.map(|side| paired.goals_won[side]);
            row.push(Cell::figure(format!("{won} / {} / {lost}", pair.goals - won - lost)));
            row.push(Cell::figure(p_value(paired.adjusted)).strong_if(paired.winner.is_some()));
            row.push(Cell::text(paired.winner.map_or("", |winner| results.name(winner))));
        }
        row
    };
    let caption = format!(
        "Goal by goal{}. The counts are the goals that the first wins, draws and loses: by Fisher's test on reaching each, and by Mann-Whitney's on the evaluations that it took. Each p is Wilcoxon's over all the goals, which are not independent, so take it as a guide.",
        if is_all { "" } else { ", the leader against each other; goal_pairs.csv has all pairs" }
    );
    let head = [
        "First",
        "Second",
        "Reaches more often",
        "p (Holm)",
        "Surer",
        "Reaches sooner",
        "p (Holm)",
        "Faster",
    ];
    Block::table(caption, head, shown.into_iter().map(row))
}

/// How the measures go with the size of the subject.
fn against_size(results: &Results) -> Vec<Block> {
    let (mut charts, mut columns) = (Vec::new(), Vec::new());
    for measure in
        Measure::ALL.into_iter().filter(|measure| !matches!(measure, Measure::Cost | Measure::Margin))
    {
        let mut subjects: Vec<_> =
            results.subjects.iter().filter(|own| own.contests.contains_key(&measure)).collect();
        subjects.sort_by_key(|own| own.profile.branches);
        let points = |configuration: usize| -> Vec<(f64, f64)> {
            let point = |own: &&SubjectResults| {
                Some((own.profile.branches as f64, own.contests[&measure].samples[configuration].mean()?))
            };
            subjects.iter().filter_map(point).collect()
        };
        let all: Vec<_> = (0..results.plan.configurations.len()).map(points).collect();
        let trend = |points: &Vec<(f64, f64)>| {
            let (sizes, means): (Vec<f64>, Vec<f64>) = points.iter().copied().unzip();
            let test = spearman(&sizes, &means)?;
            let p = (sizes.len() >= SUBJECTS_FOR_A_TREND_TEST).then(|| format!(" ({})", p_value(test.p)));
            Some(format!("{:.2}{}", test.statistic, p.unwrap_or_default()))
        };
        let trends: Vec<_> = all.iter().map(trend).collect();
        let is_telling = subjects.iter().any(|own| !own.contests[&measure].is_flat());
        if subjects.len() >= SUBJECTS_FOR_A_TREND && is_telling && trends.iter().any(Option::is_some) {
            charts.extend(figures::against_size(results, measure, all));
            columns.push((measure, trends));
        }
    }
    if columns.is_empty() {
        return Vec::new();
    }
    let row = |&configuration: &usize| {
        let cells = columns.iter().map(|(_, trends)| Cell::optional(trends[configuration].as_ref()));
        [Cell::text(results.name(configuration))].into_iter().chain(cells).collect()
    };
    let head = ["Configuration"]
        .into_iter()
        .chain(columns.iter().map(|(measure, _)| measure.title()))
        .map(capitalised);
    let caption = "Spearman's correlation of each mean with the number of a subject's branches, and from ten subjects on its uncorrected p. A trial without success counts with what it spent.";
    vec![Block::table(caption, head, results.ranking.order.iter().map(row)), Block::Figures(charts)]
}

pub fn further_sections(results: &Results) -> Vec<Block> {
    let has_goals = results.subjects.iter().filter(|own| !own.goals.is_empty()).count() > 1;
    let goals =
        (has_goals && !results.goal_pairs.is_empty()).then(|| goal_pair_table(results, &results.goal_pairs));
    let sections = [
        ("Other measures", other_rankings(results)),
        ("All goals", Vec::from_iter(goals)),
        ("Against subject size", against_size(results)),
    ];
    sections
        .into_iter()
        .filter(|(_, blocks)| !blocks.is_empty())
        .map(|(title, blocks)| Block::section(title, blocks))
        .collect()
}
