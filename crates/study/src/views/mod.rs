//! The files that a study writes. One document is built, and then spelt as HTML, Markdown and LaTeX.

mod charts;
mod csv;
mod document;
mod figures;
mod html;
mod latex;
mod markdown;
mod overview;
mod record;
mod subject;
mod warnings;
mod words;

use std::io;

use crate::results::Results;
use crate::{Journal, Study};
use document::Block;

pub const RESULT_FILES: [&str; 9] = [
    "trials.csv",
    "summary.csv",
    "comparisons.csv",
    "goals.csv",
    "goal_pairs.csv",
    "study.json",
    "study.md",
    "study.tex",
    "study.html",
];

pub struct Outputs {
    /// Each with its name.
    pub files: Vec<(&'static str, Vec<u8>)>,
    /// The ranking, and who beats the leaders.
    pub summary: String,
    pub warnings: Vec<String>,
}

/// `name` is the title of a plan that gives none.
pub fn outputs(study: &Study, journal: &Journal, name: &str) -> io::Result<Outputs> {
    let (results, title) = (Results::new(study, journal), study.plan.title.as_deref().unwrap_or(name));
    let (warnings, lead) = (warnings::all(&results), overview::lead(&results));
    let summary = markdown::blocks(&lead, 2);
    let mut blocks = vec![Block::Text(overview::introduction(&results))];
    blocks.extend(warnings.iter().cloned().map(Block::Warning));
    blocks
        .push(Block::section("Ranking", [lead, overview::details(&results)].into_iter().flatten().collect()));
    blocks.push(Block::section(
        "Subjects",
        results.subjects.iter().map(|own| subject::section(&results, own)).collect(),
    ));
    blocks.extend(overview::further_sections(&results));
    blocks.push(record::section(&results));
    let contents = [
        csv::trials(&results)?,
        csv::summary(&results)?,
        csv::comparisons(&results)?,
        csv::goals(&results)?,
        csv::goal_pairs(&results)?,
        record::json(&results)?,
        markdown::page(title, &blocks).into_bytes(),
        latex::page(title, &blocks).into_bytes(),
        html::page(title, &blocks).into_bytes(),
    ];
    let files = RESULT_FILES.into_iter().zip(contents).collect();
    Ok(Outputs { files, summary, warnings })
}
