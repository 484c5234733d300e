//! A summary for a pull request, in GitHub's Markdown.
//!
//! Text from the user's files that could be markup, a link or a mention stands in a code span.

use super::{TOOL, one_line};
use crate::format::{Tally, Unit};
use crate::merge::Merged;
use crate::problems::{Kind, Problem, problems};
use crate::scores::{Score, percent, scores};

/// GitHub refuses a comment of more than 65,536 characters. Each list gets this much, and there are at most 12.
const MAX_LIST_BYTES: usize = 5000;
const MAX_CODE_CHARS: usize = 300;

fn code(text: &str) -> String {
    let mut kept: String = one_line(text).chars().take(MAX_CODE_CHARS).collect();
    kept += if text.chars().count() > MAX_CODE_CHARS { "..." } else { "" };
    let longest = kept.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, room) = ("`".repeat(longest + 1), if longest > 0 || kept.is_empty() { " " } else { "" });
    format!("{fence}{room}{kept}{room}{fence}")
}

/// Mere words need no code span.
fn prose(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || " ,;-".contains(c));
    if is_plain && text.len() <= MAX_CODE_CHARS { text.into() } else { code(text) }
}

fn limited(lines: Vec<String>) -> String {
    let mut room = MAX_LIST_BYTES;
    let kept =
        lines.iter().take_while(|line| room.checked_sub(line.len() + 1).map(|left| room = left).is_some());
    let kept: Vec<&str> = kept.map(String::as_str).collect();
    let rest = lines.len() - kept.len();
    kept.join("\n")
        + &if rest > 0 { format!("\n\nAnd {rest} more, in the HTML report.") } else { String::new() }
}

fn table(units: &[&Unit], totals: &[Score]) -> String {
    let has_tests = units.iter().any(|unit| !unit.tests.is_empty());
    let row = |name: String, cells: Vec<String>, tests: String| {
        let cells = [vec![name], cells, Vec::from_iter(has_tests.then_some(tests))].concat();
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
    rows.extend((units.len() > 1).then(|| figures(format!("**all {} files**", units.len()), units)));
    // If the list has to be cut, the files that miss most stay.
    let mut units = units.to_vec();
    units.sort_by_cached_key(|&unit| {
        let all: Tally = scores([unit]).iter().map(|score| score.tally).sum();
        std::cmp::Reverse(all.total - all.covered)
    });
    rows.extend(units.iter().map(|&unit| figures(code(unit.path()).replace('|', "\\|"), &[unit])));
    limited(rows)
}

fn answer(unit: &Unit) -> Option<String> {
    let subject = format!("- {} in {}", code(unit.asked_function()?), code(&unit.file));
    if let Some(result) = &unit.falsification {
        let claim = result.property.as_deref().map_or("every assertion".into(), code);
        let held = match result.interrupted {
            true => format!("{subject}: the search was interrupted, so there is no verdict on {claim}"),
            false => format!("{subject}: {claim} held in {} runs, which is no proof", unit.runs),
        };
        return result.violation.is_none().then_some(held);
    }
    let worst = unit.worst.as_ref()?;
    let at = worst.sizes.last()?;
    let cost = |cost: &String| {
        let (figure, is_cut_off) = worst.extreme(at, cost)?;
        let growth = worst.growth.get(cost).map_or(String::new(), |growth| format!(", {growth}"));
        Some(code(&format!("{cost}: {}{figure}{growth}", if is_cut_off { "over " } else { "" })))
    };
    let costs: Vec<String> = worst.costs.iter().filter_map(cost).collect();
    let word = if worst.best { "best" } else { "worst" };
    Some(format!("{subject}: the {word} observed at size {} is {}", at.size, costs.join(" and ")))
}

fn list(kind: Kind, problems: &[Problem]) -> Option<String> {
    let item = |problem: &Problem| {
        format!("- {} {}: {}", code(&problem.place()), code(&problem.name), prose(&problem.detail))
    };
    let items: Vec<String> = problems.iter().filter(|problem| problem.kind == kind).map(item).collect();
    let title = format!("{} ({})", kind.rule().title, items.len());
    (!items.is_empty()).then(|| match kind.is_grave() {
        true => format!("### {title}\n\n{}", limited(items)),
        false => format!("<details><summary>{title}</summary>\n\n{}\n\n</details>", limited(items)),
    })
}

pub fn write(merged: &Merged) -> String {
    let mut sections = vec![format!("## {TOOL}")];
    if !merged.gaps.is_empty() {
        let gaps = merged.gaps.iter().map(|gap| format!("- {}", code(gap))).collect();
        sections.push(format!("**These results are not whole.**\n\n{}", limited(gaps)));
    }
    let scored: Vec<&Unit> = merged.units().filter(|unit| !unit.functions.is_empty()).collect();
    sections.extend((!scored.is_empty()).then(|| table(&scored, &scores(merged.units()))));
    let answers: Vec<String> = merged.units().filter_map(answer).collect();
    sections
        .extend((!answers.is_empty()).then(|| format!("### Costs and properties\n\n{}", limited(answers))));
    let problems: Vec<Problem> = merged.units().flat_map(problems).collect();
    sections.extend(Kind::ALL.into_iter().filter_map(|kind| list(kind, &problems)));
    if sections.len() == 1 {
        sections.push("There was nothing to measure.".into());
    }
    sections.join("\n\n") + "\n"
}
