//! The closing table of a unit, for a terminal.

use crate::format::{EXISTING_SUITE, Mutant, Status, Tally, Unit};
use crate::problems::{Kind, Problem, problems};
use crate::scores::{Column, columns, percent};

const MAX_TEXT_CHARS: usize = 100;
/// The lines of one list. The report has the rest.
const MAX_LISTED: usize = 40;

fn ratio(tally: Tally) -> String {
    if tally.total == 0 { "-".into() } else { format!("{}/{}", tally.covered, tally.total) }
}

/// Source text that cannot move the cursor.
pub fn shown(text: &str) -> String {
    let mut chars = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = chars.by_ref().take(MAX_TEXT_CHARS).collect();
    if chars.next().is_some() { start + "..." } else { start }
}

fn table(unit: &Unit) -> String {
    if unit.functions.is_empty() {
        return String::new();
    }
    let width = unit.functions.iter().map(|function| function.name.chars().count()).max().unwrap_or(0).max(8);
    let columns = columns(unit);
    let row = |name: &str, cell: &dyn Fn(&Column) -> String, tests: &str| {
        let cells: String = columns
            .iter()
            .map(|column| format!("  {:>1$}", cell(column), column.score.title.len().max(9)))
            .collect();
        let tests = if unit.test_file.is_some() { tests } else { "" };
        format!("  {name:width$}{cells}  {tests:>5}").trim_end().to_string() + "\n"
    };
    let mut text = row("function", &|column| column.score.title.clone(), "tests");
    for (index, function) in unit.functions.iter().enumerate() {
        text += &row(&function.name, &|column| ratio(column.tallies[index]), &function.tests.to_string());
    }
    text += &row("total", &|column| ratio(column.score.tally), &unit.tests.len().to_string());
    if !columns.is_empty() {
        text += &row("", &|column| percent(column.score.tally), "");
    }
    text
}

/// "Title: 3 of this, 2 of that.", without the parts that are zero.
fn counts(title: &str, parts: &[(usize, &str)]) -> String {
    let parts: Vec<String> =
        parts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
    if parts.is_empty() { String::new() } else { format!("  {title}: {}.\n", parts.join(", ")) }
}

fn one_or_many<'a>(count: usize, one: &'a str, many: &'a str) -> (usize, &'a str) {
    (count, if count == 1 { one } else { many })
}

fn notes(unit: &Unit) -> String {
    let mutants = |test: &dyn Fn(&Mutant) -> bool| unit.mutants.iter().filter(|mutant| test(mutant)).count();
    let killed_by = |death: &str| mutants(&|mutant| mutant.death.as_deref() == Some(death));
    let left = |status: Status| mutants(&|mutant| mutant.status == status && mutant.counts());
    let conditions = unit
        .decisions
        .iter()
        .flat_map(|decision| &decision.conditions)
        .map(|condition| &condition.justification);
    let justified = unit.goals.iter().map(|goal| &goal.justification).chain(conditions).flatten().count();
    let is_existing =
        |test: &Option<String>| unit.test_file.is_some() && test.as_deref() == Some(EXISTING_SUITE);
    [
        counts(
            "Killed",
            &[
                (killed_by("check"), "by a check"),
                (killed_by("crash"), "by a crash"),
                (killed_by("timeout"), "by a timeout"),
            ],
        ),
        counts(
            "Not killed",
            &[
                (left(Status::Survived), "survived"),
                (left(Status::NotReached), "not reached"),
                (left(Status::Undefined), "only made undefined"),
            ],
        ),
        counts(
            "From the existing suite",
            &[
                one_or_many(
                    unit.goals.iter().filter(|goal| is_existing(&goal.test)).count(),
                    "goal",
                    "goals",
                ),
                one_or_many(mutants(&|mutant| is_existing(&mutant.test)), "kill", "kills"),
            ],
        ),
        counts(
            "Not counted",
            &[
                one_or_many(
                    unit.functions.iter().map(|function| function.assertion_outcomes).sum(),
                    "outcome that fails an assertion",
                    "outcomes that fail an assertion",
                ),
                one_or_many(
                    mutants(&|mutant| mutant.status == Status::Equivalent),
                    "mutant proved equivalent",
                    "mutants proved equivalent",
                ),
                one_or_many(
                    mutants(&|mutant| mutant.status != Status::Equivalent && !mutant.counts()),
                    "justified mutant",
                    "justified mutants",
                ),
            ],
        ),
        counts("Counted as missed", &[one_or_many(justified, "justified goal", "justified goals")]),
    ]
    .concat()
}

fn missed_goals(unit: &Unit) -> Vec<String> {
    let line = |Problem { file, line, column, name, detail, .. }| {
        format!("{file}:{line}:{column}  `{}`: {detail}", shown(&name))
    };
    problems(unit).into_iter().filter(|problem| problem.kind == Kind::MissedGoal).map(line).collect()
}

fn survivors(unit: &Unit) -> Vec<String> {
    let line = |mutant: &Mutant| {
        let note = if mutant.status == Status::Undefined { " (undefined)" } else { "" };
        format!("{}:{}:{}  `{}`{note}", unit.file, mutant.line, mutant.column, shown(&mutant.name))
    };
    unit.mutants
        .iter()
        .filter(|mutant| mutant.counts() && matches!(mutant.status, Status::Survived | Status::Undefined))
        .map(line)
        .collect()
}

pub fn summary(unit: &Unit) -> String {
    let mut text = format!("{}\n{}{}", unit.file, table(unit), notes(unit));
    let mut section = |title: &str, lines: Vec<String>| {
        if !lines.is_empty() {
            text += &format!("\n{title}\n");
            text.extend(lines.iter().take(MAX_LISTED).map(|line| format!("  {line}\n")));
        }
        if lines.len() > MAX_LISTED {
            text += &format!("  and {} more in report.json\n", lines.len() - MAX_LISTED);
        }
    };
    section("Not reached", missed_goals(unit));
    section("Surviving mutants", survivors(unit));
    section("Wrong justifications", unit.wrong_justifications.clone());
    for (title, are_hints) in
        [("Findings", false), ("Hints (faults that need more than an ordinary caller does)", true)]
    {
        let chosen =
            unit.findings.iter().filter(|finding| finding.needs.is_empty() != are_hints).map(|finding| {
                let needs = if are_hints {
                    format!("; needs {}", finding.needs.join(", and "))
                } else {
                    String::new()
                };
                format!(
                    "{}:{}  {} in {}{needs}\n    {}",
                    finding.file, finding.line, finding.kind, finding.function, finding.reproducer
                )
            });
        section(title, chosen.collect());
    }
    let is_accepted = unit.behaviour_changes.iter().all(|change| change.accepted);
    let changes = unit.behaviour_changes.iter().map(|change| {
        let lines =
            change.differences.iter().map(|line| format!("\n    {}", line.replace(char::is_control, " ")));
        change.test.clone() + &lines.collect::<String>()
    });
    section(
        if is_accepted { "Accepted changes of behaviour" } else { "Changes of behaviour" },
        changes.collect(),
    );
    if !is_accepted {
        text += "\nThe suite is left as it is. Mend the code, or run again with --accept.\n";
    }
    if let Some(file) = &unit.test_file {
        let (count, Unit { runs, search_seconds, .. }) = (unit.tests.len(), unit);
        let tests = if count == 1 { "test" } else { "tests" };
        text += &format!("\nWrote {count} {tests} to {file}, after {runs} runs in {search_seconds:.1} s.\n");
    }
    if unit.kept_tests > 0 {
        text += &format!("Of these, {} came from the store unchanged.\n", unit.kept_tests);
    }
    text
}
