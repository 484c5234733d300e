//! JUnit's XML: a suite for each file, and a case for each thing that passed or failed.

use super::TOOL;
use super::xml::Element;
use crate::format::{Mutant, Status, Unit};
use crate::merge::Merged;
use crate::problems::{Kind, Problem, problems};

fn case(file: &str, name: &str) -> Element {
    Element::new("testcase").with("name", name).with("classname", file)
}

fn counted(element: Element) -> Element {
    let counts =
        [("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")];
    let counts = counts.map(|(attribute, name)| (attribute, element.count(name)));
    counts.into_iter().fold(element, |element, (attribute, count)| element.with(attribute, count))
}

fn failed(problem: &Problem) -> Element {
    let outcome = match problem.kind {
        Kind::Hint => Element::new("skipped"),
        Kind::Failure => Element::new("error"),
        kind => Element::new("failure").with("type", kind.rule().id),
    };
    let outcome = outcome.with("message", &problem.detail).saying(&format!(
        "{}: {}",
        problem.place(),
        problem.message()
    ));
    // Viewers fold cases of one name into one.
    let name = match problem.kind {
        Kind::Finding | Kind::Hint => format!("{}, line {}", problem.name, problem.line),
        Kind::WrongJustification => problem.detail.clone(),
        _ => problem.name.clone(),
    };
    case(problem.file, &name).holding([outcome])
}

fn mutant_case(file: &str, mutant: &Mutant) -> Element {
    let outcome = match mutant.status {
        Status::Killed => None,
        _ if !mutant.counts() => Some(Element::new("skipped")),
        _ => Some(Element::new("failure").with("type", Kind::Survivor.rule().id).saying(&mutant.diff)),
    };
    case(file, &format!("{}: {}", mutant.function, mutant.name))
        .holding(outcome.map(|outcome| outcome.with("message", mutant.fate())))
}

fn suite(command: &str, unit: &Unit) -> Element {
    let problems = problems(unit);
    let mut cases: Vec<Element> =
        problems.iter().filter(|problem| problem.kind <= Kind::Hint).map(failed).collect();
    if let Some(function) = unit.asked_function().filter(|_| cases.is_empty()) {
        let property = unit.falsification.as_ref().and_then(|result| result.property.as_deref());
        let said = Element::new("system-out").saying(&crate::summary(unit));
        cases.push(case(&unit.file, property.unwrap_or(function)).holding([said]));
    }
    cases.extend(unit.tests.iter().map(|test| case(&unit.file, &test.name)));
    // In gen's results a survivor is a gap of the search, and no fault of anyone's suite.
    if command == "mutate" {
        cases.extend(unit.mutants.iter().map(|mutant| mutant_case(&unit.file, mutant)));
    }
    let suite = Element::new("testsuite").with("name", format!("{command} {}", unit.file));
    counted(suite.with("time", format!("{:.3}", unit.total_seconds)).holding(cases))
}

pub fn write(merged: &Merged) -> std::io::Result<String> {
    let suites = merged.jobs.iter().flat_map(|job| job.units.iter().map(|unit| suite(&job.command, unit)));
    let unfinished = merged.jobs.iter().any(|job| job.interrupted).then(|| {
        let error = Element::new("error").with("message", merged.gaps.join("; "));
        let case = case(TOOL, "the job is finished").holding([error]);
        counted(Element::new("testsuite").with("name", TOOL).holding([case]))
    });
    counted(Element::new("testsuites").with("name", TOOL).holding(suites.chain(unfinished))).document()
}
