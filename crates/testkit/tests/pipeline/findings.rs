//! Faults, and their reproducers.

use casewright_model::FaultKind;
use casewright_pipeline::{Effort, Verdict};
use casewright_testkit::{Build, Code, Function};

use crate::examples::share;
use crate::project::Project;

#[test]
fn a_fault_is_found_once_with_its_simplest_reproducer() {
    let project = Project::of(Code::new([share()]));

    let findings = project.generate().passed().findings;

    let [finding] = &findings[..] else { panic!("{findings:?}") };
    assert_eq!((finding.kind.as_str(), finding.function.as_str(), finding.line), ("division by zero", "share", 2));
    assert!(project.read(&finding.reproducer).contains("\nshare(11, 7)\n"));
}

#[test]
fn a_fault_that_only_an_executor_shows_is_no_finding() {
    let touch = Function::new("touch", |call| match call.holds("n == 3", call.int(0), 3)? {
        true if call.build() == Build::Search => Err(call.fault(FaultKind::WildPointer)),
        _ => Ok(0),
    });
    let unit = Project::of(Code::new([touch.int("n").condition("n == 3")])).generate().passed();
    assert!(unit.findings.is_empty(), "{:?}", unit.findings);
}

#[test]
fn a_finding_outlasts_a_run_that_is_too_short_to_find_it() {
    let mut project = Project::of(Code::new([share()]));
    project.generate().passed();
    project.search.effort = Effort::Runs(1);
    assert_eq!(project.generate().passed().findings.len(), 1);
}

#[test]
fn findings_can_gate_and_a_reproducer_goes_when_its_fault_does() {
    let mut project = Project::of(Code::new([share()]));
    project.gate.fail_on_findings = true;
    let reproducer = project.generate().ended(Verdict::GateFailed).findings.remove(0).reproducer;
    assert!(project.path(&reproducer).exists());

    let mended = Function::new("share", |call| match call.holds("total > 10", call.int(0), 10)? {
        true => Ok(call.int(0).checked_div(call.int(1) - 7).unwrap_or(0)),
        false => Ok(0),
    });
    project.edit(Code::new([mended.int("total").int_within("count", 0..=20).condition("total > 10")]));

    assert!(project.generate().passed().findings.is_empty());
    assert!(!project.path(&reproducer).exists());
}
