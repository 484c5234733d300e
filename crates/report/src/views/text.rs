//! What the commands said on the terminal, with the totals of all.

use crate::merge::Merged;
use crate::problems::{Kind, problems};
use crate::scores::scores;

pub fn write(merged: &Merged) -> String {
    let mut sections = Vec::new();
    for unit in merged.units() {
        let untold = problems(unit).into_iter().filter(|problem| problem.kind == Kind::Failure);
        let lines: String = untold.map(|problem| format!("  {}\n", problem.message())).collect();
        sections.push(crate::summary(unit) + &lines);
    }
    let totals: String = scores(merged.units()).iter().map(|score| format!("  {score}\n")).collect();
    sections.extend((!totals.is_empty()).then(|| format!("In all\n{totals}")));
    sections.join("\n")
}
