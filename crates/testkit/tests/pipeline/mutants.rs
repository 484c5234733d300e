//! The search for kills, and the fate of each mutant.

use casewright_model::{Criterion, FaultKind};
use casewright_report::{Mutant, Status};
use casewright_testkit::{Code, Function};

use crate::examples::{clamp, never};
use crate::project::Project;

fn mutant(function: Function, name: &str) -> Mutant {
    let unit = Project::of(Code::new([function])).generate().passed();
    unit.mutants.into_iter().find(|mutant| mutant.name == name).unwrap()
}

#[test]
fn the_edge_of_each_comparison_gets_a_test_with_every_seed() {
    for seed in 1..=10 {
        let mut project = Project::of(Code::new([clamp(77)]));
        project.search.seed = seed;
        let mutants = project.generate().passed().mutants;
        assert_eq!(mutants.iter().map(|mutant| mutant.status).collect::<Vec<_>>(), [Status::Killed; 4]);
        assert!(project.suite().contains("clamp(100)\n"), "seed {seed}");
    }
}

#[test]
fn a_mutant_that_changes_no_result_survives() {
    assert_eq!(mutant(clamp(100), "level > 100 -> level >= 100").status, Status::Survived);
}

#[test]
fn a_mutant_that_no_test_comes_to_is_not_reached() {
    assert_eq!(mutant(never().nested(true, "n == 301"), "n == 301 -> n != 301").status, Status::NotReached);
}

#[test]
fn a_mutant_that_never_ends_is_killed_by_the_time_limit() {
    let count_down = Function::new("count_down", |call| {
        let mut left = call.int(0);
        while call.holds("left > 0", left, 0)? {
            left = (left - 1).max(0);
        }
        Ok(0)
    });
    let mutant = mutant(count_down.int_within("left", 0..=5).condition("left > 0"), "left > 0 -> left >= 0");
    assert_eq!((mutant.status, mutant.death.as_deref()), (Status::Killed, Some("timeout")));
}

#[test]
fn a_mutant_that_lifts_a_guard_is_killed_by_its_crash() {
    let divide = Function::new("divide", |call| match call.holds("n > 0", call.int(0), 0)? {
        true => 60_i64.checked_div(call.int(0)).ok_or(call.fault(FaultKind::NullDereference)),
        false => Ok(0),
    });
    let mutant = mutant(divide.int("n").condition("n > 0"), "n > 0 -> n >= 0");
    assert_eq!((mutant.status, mutant.death.as_deref()), (Status::Killed, Some("crash")));
}

#[test]
fn a_mutant_has_a_diff_and_the_test_that_kills_it() {
    let project = Project::of(Code::new([clamp(77)]));
    let unit = project.generate().passed();
    let mutant = unit.mutants.iter().find(|mutant| mutant.name == "level < 0 -> level <= 0").unwrap();

    assert!(mutant.diff.contains("-level < 0\n+level <= 0"), "{}", mutant.diff);
    assert_eq!(project.test(mutant.test.as_ref().unwrap()), ["clamp(0)", "expect result is 0"]);
}

#[test]
fn without_the_criterion_there_are_no_mutants() {
    let mut project = Project::of(Code::new([clamp(77)]));
    project.criteria = vec![Criterion::Branch];
    let unit = project.generate().passed();
    assert_eq!((unit.mutants.len(), unit.mutant_runs), (0, 0));
}
