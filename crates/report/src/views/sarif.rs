//! SARIF 2.1.0, for code scanning: a result for each problem.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{TOOL, version};
use crate::format::Unit;
use crate::merge::Merged;
use crate::problems::{Kind, Problem, problems};
use crate::source::Source;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const NOT_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

fn level(kind: Kind) -> &'static str {
    match kind {
        Kind::Survivor | Kind::WrongJustification => "warning",
        Kind::Hint | Kind::MissedGoal => "note",
        _ => "error",
    }
}

/// In a message, braces are placeholders (3.11.5) and `[a](b)` is a link (3.11.6).
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}

fn location(problem: &Problem, source: Option<&Source>) -> Value {
    let path = utf8_percent_encode(problem.file.trim_start_matches("./"), NOT_IN_PATHS);
    let artifact = match problem.file.starts_with('/') {
        true => json!({ "uri": format!("file://{path}") }),
        false => json!({ "uri": path.to_string(), "uriBaseId": "%SRCROOT%" }),
    };
    // Code scanning shows no result without a line.
    let mut region = json!({ "startLine": problem.line.max(1) });
    if let Some(column) = source.and_then(|source| source.column(problem.line, problem.column)) {
        region["startColumn"] = column.into();
    }
    let mut location = json!({ "physicalLocation": { "artifactLocation": artifact, "region": region } });
    if !problem.function.is_empty() {
        location["logicalLocations"] = json!([{ "name": problem.function, "kind": "function" }]);
    }
    location
}

fn results(unit: &Unit) -> Vec<(Kind, Value)> {
    let source = unit.source().map(Source::new);
    let result = |problem: Problem| {
        let result = json!({
            "ruleId": problem.kind.rule().id,
            "level": level(problem.kind),
            "message": message(&problem.message()),
            "locations": [location(&problem, source.as_ref())],
            "partialFingerprints": { "name/v1": format!("{}: {}", problem.function, problem.name) },
        });
        (problem.kind, result)
    };
    problems(unit).into_iter().map(result).collect()
}

pub fn write(merged: &Merged) -> Value {
    let rules = Kind::ALL.map(|kind| {
        let rule = kind.rule();
        json!({
            "id": rule.id,
            "shortDescription": message(rule.meaning),
            "defaultConfiguration": { "level": level(kind) },
        })
    });
    let mut results: Vec<(Kind, Value)> = merged.units().flat_map(results).collect();
    results.sort_by_key(|(kind, _)| *kind);
    let gaps: Vec<Value> =
        merged.gaps.iter().map(|gap| json!({ "level": "error", "message": message(gap) })).collect();
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": TOOL, "version": version(merged), "rules": rules } },
            "invocations": [{ "executionSuccessful": gaps.is_empty(), "toolExecutionNotifications": gaps }],
            "columnKind": "utf16CodeUnits",
            "results": Vec::from_iter(results.into_iter().map(|(_, result)| result)),
        }],
    })
}
