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

/// A format in which `casewright report` can write results.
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

    /// The name that `--format` takes.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Html => "html",
            Self::Lcov => "lcov",
            Self::Cobertura => "cobertura",
            Self::Junit => "junit",
            Self::Sarif => "sarif",
            Self::Stryker => "stryker",
            Self::Markdown => "markdown",
            Self::Json => "json",
        }
    }

    /// The name of the file, where only a folder is given for it.
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Text => "report.txt",
            Self::Html => "report.html",
            Self::Lcov => "lcov.info",
            Self::Cobertura => "cobertura.xml",
            Self::Junit => "junit.xml",
            Self::Sarif => "report.sarif",
            Self::Stryker => "mutation-report.json",
            Self::Markdown => "report.md",
            Self::Json => "report.json",
        }
    }

    /// What this format has to leave out of these results.
    pub fn omission(self, merged: &Merged) -> Option<String> {
        if self == Self::Sarif { sarif::omission(merged) } else { None }
    }

    /// Writes the results in this format. The error says why they cannot be put in it.
    pub fn write(self, merged: &Merged) -> Result<String, String> {
        let refuse = |lack: &str| Err(format!("--format {} {lack}", self.as_str()));
        match self {
            Self::Lcov | Self::Cobertura if merged.jobs.iter().all(|job| job.command != "gen") => {
                refuse("holds coverage, which only gen measures")
            }
            Self::Stryker if !merged.measures("mutation") => {
                refuse("holds mutants, and these results are neither of mutate nor of gen with mutation")
            }
            Self::Json => {
                let (other_runs, mut jobs): (Vec<_>, Vec<_>) =
                    merged.jobs.iter().cloned().partition(|job| job.is_other_run);
                if jobs.len() != 1 {
                    return refuse(&format!("holds one job, and these are {}", jobs.len()));
                }
                Report { other_runs, ..jobs.remove(0) }.to_json().map_err(|error| error.to_string())
            }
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

/// A text without line breaks or other control characters, for formats in which they would start a new
/// record.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
