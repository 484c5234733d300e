//! A summary for a pull request, in GitHub's Markdown.
//!
//! Text from the user's files that could be markup, a link or a mention stands in a code span.

use super::{TOOL, one_line};
use crate::diagnostics::{Diagnostic, DiagnosticKind, diagnostics};
use crate::format::{Tally, Unit};
use crate::merge::Merged;
use crate::scores::{Score, percent, scores};

/// The most bytes of one list. GitHub refuses a comment of more than 65,536 characters, and there are at most
/// 12 lists.
const MAX_LIST_BYTES: usize = 5000;
const MAX_CODE_CHARS: usize = 300;

/// A text as a code span, whose fence is longer than any run of backticks within it.
fn code(text: &str) -> String {
    let mut kept: String = one_line(text).chars().take(MAX_CODE_CHARS).collect();
    kept += if text.chars().count() > MAX_CODE_CHARS { "..." } else { "" };
    let longest = kept.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let room = if longest > 0 || kept.is_empty() { " " } else { "" };
    format!("{fence}{room}{kept}{room}{fence}")
}

/// A text as it is if it has only words, and otherwise as a code span.
fn prose(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || " ,;-".contains(c));
    if is_plain && text.len() <= MAX_CODE_CHARS { text.into() } else { code(text) }
}

/// As many of the lines as fit in one list, followed by the number of the others.
fn limited(lines: Vec<String>) -> String {
    let mut kept = Vec::new();
    let mut bytes = 0;
    for line in &lines {
        bytes += line.len() + 1;
        if bytes > MAX_LIST_BYTES {
            break;
        }
        kept.push(line.as_str());
    }
    let mut text = kept.join("\n");
    if kept.len() < lines.len() {
        text += &format!("\n\nAnd {} more, in the HTML report.", lines.len() - kept.len());
    }
    text
}

/// The table of scores, with a row for each file and a column for each of the `totals`.
fn table(units: &[&Unit], totals: &[Score]) -> String {
    let has_tests = units.iter().any(|unit| !unit.tests.is_empty());
    let row = |name: String, mut cells: Vec<String>, tests: String| {
        cells.insert(0, name);
        if has_tests {
            cells.push(tests);
        }
        format!("| {} |", cells.join(" | "))
    };
    let figures = |name: String, units: &[&Unit]| {
        let own = scores(units.iter().copied());
        let cell = |total: &Score| match own.iter().find(|score| score.criterion == total.criterion) {
            Some(&Score { tally, .. }) => format!("{} ({}/{})", percent(tally), tally.covered, tally.total),
            None => "-".into(),
        };
        let tests: usize = units.iter().map(|unit| unit.tests.len()).sum();
        row(name, totals.iter().map(cell).collect(), tests.to_string())
    };
    let title = |score: &Score| score.title.replace(|c: char| !c.is_alphanumeric() && c != '/', " ");
    let mut rows = vec![
        row("file".into(), totals.iter().map(title).collect(), "tests".into()),
        row("---".into(), vec!["--:".into(); totals.len()], "--:".into()),
    ];
    if units.len() > 1 {
        rows.push(figures(format!("**all {} files**", units.len()), units));
    }
    // If the list has to be cut, the files that miss most stay.
    let mut units = units.to_vec();
    units.sort_by_cached_key(|&unit| {
        let all: Tally = scores([unit]).iter().map(|score| score.tally).sum();
        std::cmp::Reverse(all.total - all.covered)
    });
    rows.extend(units.iter().map(|&unit| figures(code(unit.path()).replace('|', "\\|"), &[unit])));
    limited(rows)
}

/// A list item with the result of `worst` or `falsify`. A violation gets none, because it is listed as a
/// diagnostic.
fn answer(unit: &Unit) -> Option<String> {
    let subject = format!("- {} in {}", code(unit.asked_function()?), code(&unit.file));
    if let Some(result) = &unit.falsification {
        let claim = result.property.as_deref().map_or("every assertion".into(), code);
        let held = if result.interrupted {
            format!("{subject}: the search was interrupted, so there is no verdict on {claim}")
        } else {
            format!("{subject}: {claim} held in {} runs, which is no proof", unit.runs)
        };
        return result.violation.is_none().then_some(held);
    }
    let worst = unit.worst.as_ref()?;
    let at = worst.sizes.last()?;
    let cost = |cost: &String| {
        let (value, is_unfinished) = worst.extreme(at, cost)?;
        let over = if is_unfinished { "over " } else { "" };
        let growth = worst.growth.get(cost).map_or(String::new(), |growth| format!(", {growth}"));
        Some(code(&format!("{cost}: {over}{value}{growth}")))
    };
    let costs: Vec<String> = worst.costs.iter().filter_map(cost).collect();
    let word = if worst.best { "best" } else { "worst" };
    Some(format!("{subject}: the {word} observed at size {} is {}", at.size, costs.join(" and ")))
}

/// The list of the diagnostics of one kind, if there are any. Those that are not grave are folded away.
fn list(kind: DiagnosticKind, diagnostics: &[Diagnostic]) -> Option<String> {
    let item = |diagnostic: &Diagnostic| {
        format!("- {} {}: {}", code(&diagnostic.place()), code(&diagnostic.name), prose(&diagnostic.detail))
    };
    let items: Vec<String> =
        diagnostics.iter().filter(|diagnostic| diagnostic.kind == kind).map(item).collect();
    let title = format!("{} ({})", kind.description().title, items.len());
    (!items.is_empty()).then(|| {
        if kind.is_grave() {
            format!("### {title}\n\n{}", limited(items))
        } else {
            format!("<details><summary>{title}</summary>\n\n{}\n\n</details>", limited(items))
        }
    })
}

pub fn write(merged: &Merged) -> String {
    let mut sections = vec![format!("## {TOOL}")];
    if !merged.gaps.is_empty() {
        let gaps = merged.gaps.iter().map(|gap| format!("- {}", code(gap))).collect();
        sections.push(format!("**These results are not whole.**\n\n{}", limited(gaps)));
    }
    let scored: Vec<&Unit> = merged.units().filter(|unit| !unit.functions.is_empty()).collect();
    if !scored.is_empty() {
        sections.push(table(&scored, &scores(merged.units())));
    }
    let answers: Vec<String> = merged.units().filter_map(answer).collect();
    if !answers.is_empty() {
        sections.push(format!("### Costs and properties\n\n{}", limited(answers)));
    }
    let diagnostics: Vec<Diagnostic> = merged.units().flat_map(diagnostics).collect();
    sections.extend(DiagnosticKind::ALL.into_iter().filter_map(|kind| list(kind, &diagnostics)));
    if sections.len() == 1 {
        sections.push("There was nothing to measure.".into());
    }
    sections.join("\n\n") + "\n"
}
