//! `falsify`.

use casewright_pipeline::{Effort, Verdict};
use casewright_testkit::{Code, Function};

use crate::examples::{clamp, share, watchdog};
use crate::project::{Kind, Project};

#[test]
fn the_margin_leads_to_a_violation_that_no_branch_points_at() {
    let peak = Function::new("peak", |call| Ok(1000 - (call.int(0) - 7_654_321).abs())).int("n");
    for seed in 1..=10 {
        let mut project = Project::of(Code::new([peak.clone()]));
        (project.search.seed, project.search.effort) = (seed, Effort::Runs(20_000));

        project.falsify("peak", "result < 1000").ended(Verdict::GateFailed);

        assert!(project.read("out/violation_peak.kit").contains("\npeak(7654321)\n"), "seed {seed}");
    }
}

#[test]
fn a_violation_behind_earlier_calls_comes_with_its_trace() {
    let mut project = Project::of(watchdog());

    let unit = project.falsify("tick", "ticks <= 8").ended(Verdict::GateFailed);

    let violation = unit.falsification.unwrap().violation.unwrap();
    assert_eq!(violation.values, [("ticks".into(), "9".into())]);
    assert!(project.read(&violation.trace).starts_with("call,ticks"));
}

#[test]
fn without_a_violation_the_smallest_margin_is_told() {
    let mut project = Project::of(Code::new([clamp(77)]));

    let falsification = project.falsify("clamp", "result < 130").passed().falsification.unwrap();

    assert_eq!(falsification.margin, Some(30.0));
    assert!(!project.path("out/violation_clamp.kit").exists());
}

#[test]
fn a_call_that_faults_keeps_no_property() {
    let unit = Project::of(Code::new([share()])).falsify("share", "result < 9000000000").ended(Verdict::GateFailed);
    let fault = unit.falsification.unwrap().violation.unwrap().fault.unwrap();
    assert_eq!((fault.kind.as_str(), fault.line), ("division by zero", Some(2)));
}

#[test]
fn an_interrupted_search_calls_nothing_safe() {
    let mut project = Project::of(Code::new([clamp(77)]));
    project.interrupts = |message| message.kind == Kind::Update;
    project.falsify("clamp", "result < 130").ended(Verdict::Interrupted);
}
