//! The search for goals, and what is said of those that it misses.

use std::time::Duration;

use casewright_model::{Ending, FaultKind};
use casewright_pipeline::Effort;
use casewright_testkit::{Code, Function};

use crate::examples::{clamp, hard, never, sign, watchdog};
use crate::project::{Kind, Project, missed};

fn closest(project: &Project, goal: &str) -> String {
    let unit = project.generate().passed();
    unit.goals.into_iter().find(|own| own.name == goal).unwrap().closest.unwrap()
}

#[test]
fn a_suite_covers_every_branch_and_the_stages_are_told() {
    let project = Project::of(Code::new([clamp(101), sign()]));

    let run = project.generate();

    let unit = run.passed();
    assert_eq!((missed(&unit), unit.goals.len()), (vec![], 8));
    let stages = ["reading", "building", "searching", "reducing", "verifying", "judging mutants"];
    assert_eq!(run.texts(Kind::Stage), stages);
    let suite = project.suite();
    for test in &unit.tests {
        assert_eq!(suite.lines().nth(test.line - 1).unwrap(), format!("test {}", test.name));
    }
}

#[test]
fn the_search_stops_when_nothing_is_left() {
    let mut project = Project::of(Code::new([sign()]));
    project.search.effort = Effort::Runs(1_000_000_000);
    assert!(project.generate().passed().runs < 1_000_000);
}

#[test]
fn a_seed_and_a_number_of_runs_give_one_suite() {
    let suite = |jobs, seed| {
        let mut project = Project::of(Code::new([hard(), never()]));
        project.options.jobs = jobs;
        project.search.seed = seed;
        project.generate().passed();
        project.suite()
    };
    for seed in 1..=3 {
        assert_eq!(suite(1, seed), suite(1, seed));
        assert_eq!(suite(2, seed), suite(2, seed));
    }
}

#[test]
fn the_reported_runs_repeat_a_timed_search() {
    let [mut timed, mut counted] = [(); 2].map(|()| Project::of(Code::new([hard(), never()])));
    timed.options.jobs = 2;
    counted.options.jobs = 2;
    timed.search.effort = Effort::Time(Duration::from_millis(50));

    counted.search.effort = Effort::Runs(timed.generate().passed().runs);
    counted.generate().passed();

    assert_eq!(counted.suite(), timed.suite());
}

#[test]
fn a_branch_behind_earlier_calls_is_reached_with_every_seed() {
    for seed in 1..=10 {
        let mut project = Project::of(watchdog());
        project.search.seed = seed;
        assert_eq!(missed(&project.generate().passed()), [""; 0], "seed {seed}");
    }
}

#[test]
fn a_missed_goal_shows_the_closest_operands() {
    let project = Project::of(Code::new([never()]));
    assert_eq!(closest(&project, "n > 300 is true"), "the closest operands were 255 and 300");
}

#[test]
fn a_missed_goal_names_the_condition_that_blocks_it() {
    let project = Project::of(Code::new([never().nested(true, "n == 301")]));
    assert_eq!(closest(&project, "n == 301 is true"), "blocked at line 2, which was never true");
}

#[test]
fn a_goal_that_only_failing_runs_reach_says_how_they_fail() {
    let ends_in = |ending: fn(Ending) -> Ending| {
        let body = Function::new("check", move |call| match call.holds("n == 9", call.int(0), 9)? {
            true => Err(ending(call.fault(FaultKind::OutOfBounds))),
            false => Ok(0),
        });
        closest(&Project::of(Code::new([body.int("n").condition("n == 9")])), "n == 9 is true")
    };
    assert_eq!(ends_in(|fault| fault), "reached only by runs that then end in a fault: out-of-bounds access");
    assert_eq!(ends_in(|_| Ending::Rejected([0; 2])), "reached only by runs that then stop");
}

#[test]
fn a_function_that_is_not_there_gets_the_nearest_name() {
    let mut project = Project::of(Code::new([clamp(101)]));
    project.options.functions = vec!["clamb".into()];
    project.generate().refused("matches `clamb`; did you mean `clamp`?");
}

#[test]
fn a_criterion_that_the_language_lacks_is_refused() {
    let mut project = Project::of(Code::new([sign()]));
    project.criteria = vec![casewright_model::Criterion::Path];
    project.generate().refused("no goals for the criterion path");
}
