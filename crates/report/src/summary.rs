//! The closing table of a unit, for a terminal.

use crate::{Function, Tally, Unit};

const MAX_TEXT_CHARS: usize = 70;

fn ratio(tally: Tally) -> String {
    if tally.total == 0 { "-".into() } else { format!("{}/{}", tally.covered, tally.total) }
}

/// Rounded down, so that 100% means all.
fn percent(tally: Tally) -> String {
    (tally.covered * 1000)
        .checked_div(tally.total)
        .map_or(String::new(), |share| format!("{}.{}%", share / 10, share % 10))
}

/// Source text that cannot move the cursor.
fn shown(text: &str) -> String {
    let mut chars = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = chars.by_ref().take(MAX_TEXT_CHARS).collect();
    if chars.next().is_some() { start + "..." } else { start }
}

pub fn summary(unit: &Unit) -> String {
    let width = unit.functions.iter().map(|function| function.name.chars().count()).max().unwrap_or(0).max(8);
    let row = |name: &str, branches: &str, mcdc: &str, tests: &str| {
        format!("  {name:width$}  {branches:>9}  {mcdc:>7}  {tests:>5}").trim_end().to_string() + "\n"
    };
    let total = |part: fn(&Function) -> Tally| unit.functions.iter().map(part).sum::<Tally>();
    let (branches, mcdc) = (total(|function| function.branches), total(|function| function.mcdc));

    let mut text = format!("{}\n{}", unit.file, row("function", "branches", "MC/DC", "tests"));
    for function in &unit.functions {
        text += &row(
            &function.name,
            &ratio(function.branches),
            &ratio(function.mcdc),
            &function.tests.to_string(),
        );
    }
    text += &row("total", &ratio(branches), &ratio(mcdc), &unit.tests.len().to_string());
    if branches.total > 0 {
        text += &row("", &percent(branches), &percent(mcdc), "");
    }
    let assertions: usize = unit.functions.iter().map(|function| function.assertion_outcomes).sum();
    if assertions > 0 {
        text += &format!("  Not counted: {assertions} more outcomes, which fail an assertion.\n");
    }

    let mut section = |title: &str, lines: Vec<String>| {
        if !lines.is_empty() {
            text += &format!("\n{title}\n");
            text.extend(lines.iter().map(|line| format!("  {line}\n")));
        }
    };
    let missed = unit.goals.iter().filter(|goal| goal.test.is_none()).map(|goal| {
        let wanted =
            if goal.criterion == "function" { "is called".into() } else { format!("is {}", goal.outcome) };
        format!(
            "{}:{}:{}  `{}` {wanted}: {}",
            unit.file,
            goal.line,
            goal.column,
            shown(&goal.text),
            goal.closest.as_deref().unwrap_or("not reached")
        )
    });
    section("Not reached", missed.collect());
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
    if let Some(file) = &unit.test_file {
        text += &format!(
            "\nWrote {} tests to {file}, after {} runs in {:.1} s.\n",
            unit.tests.len(),
            unit.runs,
            unit.search_seconds
        );
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nearly_all_is_not_shown_as_all() {
        assert_eq!(percent(Tally { covered: 9999, total: 10_000 }), "99.9%");
    }
}
