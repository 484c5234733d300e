//! A run into a folder that has tests already.

use casewright_model::{Criterion, Ending, FaultKind};
use casewright_pipeline::generate::StoredTests;
use casewright_pipeline::{Effort, Verdict};
use casewright_testkit::{Code, Function};

use crate::examples::{clamp, hard, sign, watchdog};
use crate::project::{Kind, Project, missed};

fn generated(code: Code) -> Project {
    let project = Project::of(code);
    project.generate().passed();
    project
}

/// The blocks of a suite that are tests.
fn tests_in(suite: &str) -> Vec<String> {
    let without_checksum: String =
        suite.split_inclusive('\n').filter(|line| !line.starts_with('#')).collect();
    without_checksum
        .split("\n\n")
        .skip(1)
        .map(|test| test.trim_end().to_string())
        .filter(|test| !test.is_empty())
        .collect()
}

/// What a second run says has changed, after `sign` has been given another ending for negative inputs.
fn differences_when_sign_ends_in(ending: fn(Ending) -> Ending) -> Vec<String> {
    let mut project = generated(Code::new([sign()]));
    let broken = Function::new("sign", move |call| match call.holds("n < 0", call.int(0), 0)? {
        true => Err(ending(call.fault(FaultKind::NullDereference))),
        false => Ok(1),
    });
    project.edit(Code::new([broken.int("n").condition("n < 0")]));
    project.generate().ended(Verdict::GateFailed).behaviour_changes.remove(0).differences
}

#[test]
fn a_second_run_changes_nothing_however_short_and_whatever_its_seed() {
    let mut project = generated(watchdog());
    let before = (project.suite(), project.store());
    for (seed, runs) in [(1, 20_000), (2, 20_000), (3, 1)] {
        project.search.seed = seed;
        project.search.effort = Effort::Runs(runs);
        let unit = project.generate().passed();
        assert_eq!((project.suite(), project.store()), before);
        assert_eq!((missed(&unit), unit.kept_tests), (vec![], unit.tests.len()));
    }
}

#[test]
fn a_longer_run_adds_to_a_shorter_one() {
    let mut project = Project::of(Code::new([hard()]));
    project.search.effort = Effort::Runs(16);
    assert!(!missed(&project.generate().passed()).is_empty());
    let earlier = tests_in(&project.suite());

    project.search.effort = Effort::Runs(60_000);

    assert_eq!(missed(&project.generate().passed()), [""; 0]);
    assert_eq!(tests_in(&project.suite())[..earlier.len()], earlier);
}

#[test]
fn a_new_function_gets_tests_in_its_place_and_the_others_stay() {
    let mut project = generated(Code::new([sign()]));
    let earlier = tests_in(&project.suite());

    project.edit(Code::new([clamp(77), sign()]));

    assert_eq!(missed(&project.generate().passed()), [""; 0]);
    assert!(tests_in(&project.suite()).ends_with(&earlier), "{}", project.suite());
}

#[test]
fn a_change_of_behaviour_fails_the_run_and_rewrites_nothing() {
    let mut project = generated(Code::new([clamp(77), sign()]));
    let before = (project.suite(), project.store());
    project.edit(Code::new([clamp(78), sign()]));

    let changes = project.generate().ended(Verdict::GateFailed).behaviour_changes;

    let [change] = &changes[..] else { panic!("{changes:?}") };
    assert_eq!((change.function.as_str(), change.accepted), ("clamp", false));
    assert_eq!(change.differences, ["result was 77, and is now 78"]);
    assert_eq!((project.suite(), project.store()), before);
}

#[test]
fn an_accepted_change_rewrites_only_its_own_check() {
    let mut project = generated(Code::new([clamp(77), sign()]));
    let expected = tests_in(&project.suite().replace("is 77", "is 78"));
    project.edit(Code::new([clamp(78), sign()]));
    project.stored_tests = StoredTests::Accept;

    assert!(project.generate().passed().behaviour_changes[0].accepted);

    assert_eq!(tests_in(&project.suite()), expected);
    project.stored_tests = StoredTests::Check;
    assert!(project.generate().passed().behaviour_changes.is_empty());
}

#[test]
fn a_fresh_run_looks_at_no_stored_test() {
    let mut project = generated(Code::new([clamp(77)]));
    project.edit(Code::new([clamp(78)]));
    project.stored_tests = StoredTests::Ignore;

    let unit = project.generate().passed();

    assert_eq!((unit.behaviour_changes.len(), unit.kept_tests), (0, 0));
    assert!(project.suite().contains("is 78"));
}

#[test]
fn a_new_fault_is_a_change_of_behaviour() {
    assert_eq!(differences_when_sign_ends_in(|fault| fault), ["it now ends in a fault: null dereference"]);
}

#[test]
fn a_new_assertion_is_a_change_of_behaviour() {
    let differences = differences_when_sign_ends_in(|_| Ending::Rejected([0; 2]));
    assert_eq!(differences, ["it now fails an assertion, or stops the program"]);
}

#[test]
fn the_tests_of_a_function_that_is_gone_go_with_a_note() {
    let mut project = generated(Code::new([clamp(77), sign()]));
    project.edit(Code::new([sign()]));

    let unit = project.generate().said(Kind::Warning, "dropped, because `clamp`").passed();

    assert!(!project.suite().contains("clamp") && unit.kept_tests == unit.tests.len());
}

#[test]
fn a_narrower_run_keeps_and_checks_the_other_tests() {
    let mut project = generated(Code::new([clamp(77), sign()]));
    let before = project.suite();
    project.options.functions = vec!["sign".into()];
    project.generate().passed();
    assert_eq!(project.suite(), before);

    project.edit(Code::new([clamp(78), sign()]));

    assert_eq!(project.generate().ended(Verdict::GateFailed).behaviour_changes[0].function, "clamp");
}

#[test]
fn tests_for_mutants_stay_when_mutants_are_no_longer_asked_for() {
    let mut project = generated(Code::new([clamp(77)]));
    let before = project.suite();
    project.criteria = vec![Criterion::Branch];
    project.generate().passed();
    assert_eq!(project.suite(), before);
}
