//! Merged results, as people and other tools read them.

mod cobertura;
mod html;
mod junit;
mod lcov;
mod lines;
mod markdown;
mod sarif;
mod stryker;
mod text;
mod xml;

use crate::format::Report;
use crate::merge::Merged;

const TOOL: &str = "casewright";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Html,
    Lcov,
    Cobertura,
    Junit,
    Sarif,
    Stryker,
    Markdown,
    Json,
}

impl Format {
    pub const ALL: [Self; 9] = [
        Self::Text,
        Self::Html,
        Self::Lcov,
        Self::Cobertura,
        Self::Junit,
        Self::Sarif,
        Self::Stryker,
        Self::Markdown,
        Self::Json,
    ];

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Text => ("text", "report.txt"),
            Self::Html => ("html", "report.html"),
            Self::Lcov => ("lcov", "lcov.info"),
            Self::Cobertura => ("cobertura", "cobertura.xml"),
            Self::Junit => ("junit", "junit.xml"),
            Self::Sarif => ("sarif", "report.sarif"),
            Self::Stryker => ("stryker", "mutation-report.json"),
            Self::Markdown => ("markdown", "report.md"),
            Self::Json => ("json", "report.json"),
        }
    }

    pub fn as_str(self) -> &'static str {
        self.names().0
    }

    pub fn file_name(self) -> &'static str {
        self.names().1
    }

    /// What this format has to leave out of these results.
    pub fn omission(self, merged: &Merged) -> Option<String> {
        if self == Self::Sarif { sarif::omission(merged) } else { None }
    }

    /// The error says why these results cannot be put in this format.
    pub fn write(self, merged: &Merged) -> Result<String, String> {
        let refuse = |lack: &str| Err(format!("--format {} {lack}", self.as_str()));
        match self {
            Self::Lcov | Self::Cobertura if merged.jobs.iter().all(|job| job.command != "gen") => {
                refuse("holds coverage, which only gen measures")
            }
            Self::Stryker if !merged.measures("mutation") => {
                refuse("holds mutants, and these results are neither of mutate nor of gen with mutation")
            }
            Self::Json => match merged.jobs.iter().cloned().partition::<Vec<_>, _>(|job| !job.is_other_run) {
                (mut own, other_runs) if own.len() == 1 => {
                    Report { other_runs, ..own.remove(0) }.to_json().map_err(|error| error.to_string())
                }
                (own, _) => refuse(&format!("holds one job, and these are {}", own.len())),
            },
            Self::Text => Ok(text::write(merged)),
            Self::Html => html::write(merged).map_err(|error| error.to_string()),
            Self::Lcov => Ok(lcov::write(merged)),
            Self::Cobertura => cobertura::write(merged).map_err(|error| error.to_string()),
            Self::Junit => junit::write(merged).map_err(|error| error.to_string()),
            Self::Sarif => Ok(format!("{:#}\n", sarif::write(merged))),
            Self::Stryker => stryker::write(merged).map(|json| format!("{json}\n")),
            Self::Markdown => Ok(markdown::write(merged)),
        }
    }
}

/// The release that found the results.
fn version(merged: &Merged) -> &str {
    merged.jobs.first().map_or("", |job| &job.casewright_version)
}

/// For formats in which a line break would start a new record.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
