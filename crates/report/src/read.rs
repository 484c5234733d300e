//! Reads a `report.json` that this or an earlier release wrote.

use serde::Deserialize;

use crate::format::{FORMAT_VERSION, Report};

/// The one field that a report of any format version has.
#[derive(Deserialize)]
struct VersionField {
    format_version: u64,
}

/// Something in a report that no run writes, and that the views could not add up.
fn contradiction(report: &Report) -> Option<String> {
    if let Some(part) = report.part.as_ref().filter(|part| !(1..=part.count).contains(&part.number)) {
        return Some(format!("there is no part {} of {}", part.number, part.count));
    }
    if let Some(inner) = report.other_runs.iter().find_map(contradiction) {
        return Some(inner);
    }
    report.units.iter().flat_map(|unit| &unit.functions).find_map(|function| {
        let mut tallies =
            [&function.branches, &function.mcdc].into_iter().chain(function.other_criteria.values());
        let wrong =
            tallies.find(|tally| tally.covered > tally.total || u32::try_from(tally.total).is_err())?;
        Some(format!("{} covers {} of {} goals", function.name, wrong.covered, wrong.total))
    })
}

impl Report {
    /// Reads and checks a report. The error is worded to follow the file's name.
    pub fn from_json(bytes: &[u8]) -> Result<Self, String> {
        let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
        if has_errors {
            return Err("is not UTF-8 text".into());
        }
        // A newer file may have other fields, and its version is the better explanation.
        let VersionField { format_version } = serde_json::from_str(&text)
            .map_err(|error| format!("is damaged, or is not a report of casewright's: {error}"))?;
        if format_version != u64::from(FORMAT_VERSION) {
            return Err(format!(
                "has format version {format_version}, and this casewright reads version {FORMAT_VERSION}; use the one that wrote it"
            ));
        }
        let report = serde_json::from_str(&text).map_err(|error| format!("is damaged: {error}"))?;
        match contradiction(&report) {
            Some(what) => Err(format!("is damaged: {what}")),
            None => Ok(report),
        }
    }
}
