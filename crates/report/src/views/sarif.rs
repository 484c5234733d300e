//! SARIF 2.1.0, for code scanning: a result for each diagnostic.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{TOOL, version};
use crate::diagnostics::{Diagnostic, DiagnosticKind, diagnostics};
use crate::format::Unit;
use crate::merge::Merged;
use crate::source::SourceText;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const NOT_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// The most results of one run. GitHub refuses a run with more.
const MAX_RESULTS: usize = 25_000;

/// What to do about a diagnostic.
fn advice(kind: DiagnosticKind) -> &'static str {
    match kind {
        DiagnosticKind::Failure => "Mend the cause that the message names, and run casewright again.",
        DiagnosticKind::Change => "Mend the code. If the change is meant, run casewright gen with --accept.",
        DiagnosticKind::Finding => {
            "Build and run the reproducer. Mend the code, or state the contract that rules its input out."
        }
        DiagnosticKind::Violation | DiagnosticKind::Limit => {
            "Build and run the test that the message names. It shows the input."
        }
        DiagnosticKind::WrongJustification => "Correct or remove the entry in casewright.toml.",
        DiagnosticKind::Precondition => {
            "State the contract in casewright.toml, or make the code check its input."
        }
        DiagnosticKind::Hint => "Read the reproducer, and decide whether a real caller can do the same.",
        DiagnosticKind::Survivor => {
            "Add a test that fails with this change, or justify the mutant in casewright.toml."
        }
        DiagnosticKind::MissedGoal => {
            "Search for longer, add a test, or justify the goal in casewright.toml."
        }
    }
}

fn level(kind: DiagnosticKind) -> &'static str {
    match kind {
        DiagnosticKind::Survivor | DiagnosticKind::WrongJustification => "warning",
        DiagnosticKind::Precondition | DiagnosticKind::Hint | DiagnosticKind::MissedGoal => "note",
        _ => "error",
    }
}

/// A message that shows `text` as it is. In SARIF, braces are placeholders (3.11.5) and `[a](b)` is a link
/// (3.11.6).
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}

fn location(diagnostic: &Diagnostic, source: Option<&SourceText>) -> Value {
    let path = utf8_percent_encode(diagnostic.file.trim_start_matches("./"), NOT_IN_PATHS);
    let artifact = if diagnostic.file.starts_with('/') {
        json!({ "uri": format!("file://{path}") })
    } else {
        json!({ "uri": path.to_string(), "uriBaseId": "%SRCROOT%" })
    };
    // Code scanning asks for all four. A diagnostic reaches to the end of its line.
    let line = diagnostic.line.max(1);
    let start = source.and_then(|source| source.column(diagnostic.line, diagnostic.column)).unwrap_or(1);
    let end = source.and_then(|source| source.end_column(line)).unwrap_or(0).max(start + 1);
    let region = json!({ "startLine": line, "startColumn": start, "endLine": line, "endColumn": end });
    let mut location = json!({ "physicalLocation": { "artifactLocation": artifact, "region": region } });
    if !diagnostic.function.is_empty() {
        location["logicalLocations"] = json!([{ "name": diagnostic.function, "kind": "function" }]);
    }
    location
}

/// The results of a unit, each with its kind to sort it by.
fn results(unit: &Unit) -> Vec<(DiagnosticKind, Value)> {
    let source = unit.source().map(SourceText::new);
    let result = |diagnostic: Diagnostic| {
        let result = json!({
            "ruleId": diagnostic.kind.description().id,
            "level": level(diagnostic.kind),
            "message": message(&diagnostic.message()),
            "locations": [location(&diagnostic, source.as_ref())],
            "partialFingerprints": { "name/v1": format!("{}: {}", diagnostic.function, diagnostic.name) },
        });
        (diagnostic.kind, result)
    };
    diagnostics(unit).into_iter().map(result).collect()
}

/// What has to be said if the diagnostics are too many.
pub fn omission(merged: &Merged) -> Option<String> {
    let count: usize = merged.units().map(|unit| diagnostics(unit).len()).sum();
    (count > MAX_RESULTS).then(|| {
        format!("SARIF holds only the gravest {MAX_RESULTS} of {count} results, as GitHub takes no more")
    })
}

pub fn write(merged: &Merged) -> Value {
    let rules = DiagnosticKind::ALL.map(|kind| {
        let description = kind.description();
        json!({
            "id": description.id,
            "shortDescription": message(description.meaning),
            "fullDescription": message(&format!("{}. {}", description.meaning, advice(kind))),
            "help": message(advice(kind)),
            "defaultConfiguration": { "level": level(kind) },
        })
    });
    let mut results: Vec<(DiagnosticKind, Value)> = merged.units().flat_map(results).collect();
    results.sort_by_key(|(kind, _)| *kind);
    let mut notifications: Vec<Value> =
        merged.gaps.iter().map(|gap| json!({ "level": "error", "message": message(gap) })).collect();
    if let Some(text) = omission(merged) {
        notifications.push(json!({ "level": "warning", "message": message(&text) }));
    }
    results.truncate(MAX_RESULTS);
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": TOOL, "version": version(merged), "rules": rules } },
            "invocations": [{ "executionSuccessful": merged.gaps.is_empty(), "toolExecutionNotifications": notifications }],
            "columnKind": "utf16CodeUnits",
            "results": Vec::from_iter(results.into_iter().map(|(_, result)| result)),
        }],
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::Report;

    #[test]
    fn a_run_has_what_github_requires_and_no_more_results_than_it_takes() {
        let wrong = Unit {
            file: "a.c".into(),
            wrong_justifications: vec!["x".into(); MAX_RESULTS],
            ..Unit::default()
        };
        let failed = Unit { file: "b.c".into(), error: Some("broken".into()), ..Unit::default() };
        let report = Report { units: vec![wrong, failed], ..Report::default() };

        let run = &write(&Merged::new(vec![("r".into(), report)], false).unwrap())["runs"][0];

        assert_eq!(run["results"].as_array().unwrap().len(), MAX_RESULTS);
        assert_eq!(run["results"][0]["ruleId"], "failure");
        assert!(run["invocations"].to_string().contains("25000 of 25001"));
        let region = &run["results"][0]["locations"][0]["physicalLocation"]["region"];
        assert_eq!(*region, json!({ "startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 2 }));
        for description in run["tool"]["driver"]["rules"].as_array().unwrap() {
            assert!(
                description["fullDescription"]["text"].is_string() && description["help"]["text"].is_string()
            );
        }
    }
}
