//! The verify loop: only what holds in every build is handed over.

use std::sync::atomic::{AtomicI64, Ordering};

use casewright_model::{Criterion, FaultKind};
use casewright_report::Status;
use casewright_testkit::{Build, Call, Code, Function};

use crate::project::{Kind, Project, missed};

/// A function that sets `stamp` where its input is above 9, and returns whether it is.
fn stamping(stamp: impl Fn(&Call) -> i64 + Send + Sync + 'static) -> Code {
    let note = Function::new("note", move |call| {
        let is_high = call.holds("n > 9", call.int(0), 9)?;
        if is_high {
            *call.variable("stamp") = stamp(call);
        }
        Ok(is_high.into())
    });
    Code::new([note.int("n").condition("n > 9")]).with_variables(&["stamp"])
}

/// A function that faults in one build, where its input is above 9.
fn faulting_in(build: Build) -> Project {
    let note = Function::new("note", move |call| match call.holds("n > 9", call.int(0), 9)? {
        true if call.build() == build => Err(call.fault(FaultKind::Crash)),
        is_high => Ok(is_high.into()),
    });
    let mut project = Project::of(Code::new([note.int("n").condition("n > 9")]));
    project.criteria = vec![Criterion::Branch];
    project
}

/// Whether the suite checks the stamp after a call that sets it. It has to check that call's result in any case.
fn checks_the_stamp(code: Code) -> bool {
    let project = Project::of(code);
    let unit = project.generate().passed();
    assert_eq!((missed(&unit), &unit.warnings), (vec![], &vec![]));
    let suite = project.suite();
    assert!(suite.contains("note(10)\nexpect result is 1\n"), "{suite}");
    suite.contains("expect result is 1\nexpect stamp")
}

#[test]
fn a_value_that_every_build_agrees_on_is_checked() {
    assert!(checks_the_stamp(stamping(|_| 7)));
}

#[test]
fn a_value_that_differs_in_a_written_test_is_not_checked() {
    assert!(!checks_the_stamp(stamping(|call| if call.build() == Build::Search { 7 } else { 8 })));
}

#[test]
fn a_value_that_follows_the_line_number_is_not_checked() {
    assert!(!checks_the_stamp(stamping(|call| if call.build() == Build::Shifted { 107 } else { 7 })));
}

#[test]
fn a_value_that_differs_from_run_to_run_is_not_checked() {
    let clock = AtomicI64::new(1000);
    assert!(!checks_the_stamp(stamping(move |_| clock.fetch_add(1, Ordering::Relaxed))));
}

#[test]
fn a_test_that_fails_once_it_is_written_is_left_out_and_covers_nothing() {
    let run = faulting_in(Build::Written).generate();

    let unit = run.said(Kind::Warning, "1 test was left out, because it did not pass in every build").passed();
    assert_eq!(missed(&unit), ["n > 9 is true"]);
    let goal = unit.goals.iter().find(|goal| goal.test.is_none()).unwrap();
    assert!(goal.closest.as_ref().unwrap().starts_with("the search reached it, but"));
}

#[test]
fn a_test_that_fails_only_in_the_file_that_is_handed_over_is_left_out() {
    let project = faulting_in(Build::Handover);
    project.generate().said(Kind::Warning, "1 test was left out").passed();
    assert!(project.suite().contains("note(0)") && !project.suite().contains("note(10)"));
    assert!(!project.store().contains("note(10)"));
}

#[test]
fn a_kill_goes_with_the_check_that_it_rested_on() {
    let note = Function::new("note", |call| {
        let is_high = call.holds("n > 9", call.int(0), 9)?;
        Ok(i64::from(is_high) + if call.build() == Build::Search { 0 } else { 100 })
    });
    let project = Project::of(Code::new([note.int("n").condition("n > 9")]));

    let mutants = project.generate().passed().mutants;

    assert_eq!(mutants.iter().map(|mutant| mutant.status).collect::<Vec<_>>(), [Status::Survived; 2]);
    assert!(!project.suite().contains("expect"));
}
