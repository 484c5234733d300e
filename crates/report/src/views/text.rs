//! What the commands said on the terminal, with the totals of all.

use crate::diagnostics::{DiagnosticKind, diagnostics};
use crate::merge::Merged;
use crate::scores::scores;

pub fn write(merged: &Merged) -> String {
    let mut sections = Vec::new();
    for unit in merged.units() {
        let untold =
            diagnostics(unit).into_iter().filter(|diagnostic| diagnostic.kind == DiagnosticKind::Failure);
        let lines: String = untold.map(|diagnostic| format!("  {}\n", diagnostic.message())).collect();
        sections.push(crate::summary(unit) + &lines);
    }
    let totals: String = scores(merged.units()).iter().map(|score| format!("  {score}\n")).collect();
    if !totals.is_empty() {
        sections.push(format!("In all\n{totals}"));
    }
    sections.join("\n")
}
