//! A subject whose every run takes 10 ms, as a call of a web service may. The runs are counted, not timed, so that a
//! busy machine changes no verdict.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use casewright_pipeline::{Effort, Verdict};
use casewright_testkit::{Build, Code, Function};

use crate::examples::{clamp, insertion_sort, never};
use crate::project::{Kind, Project, Run, missed};

const RUN_TIME: Duration = Duration::from_millis(10);
const BUDGET: Duration = Duration::from_secs(1);
/// The runs that fit in the budget, and half as many again for the last batch and for the work between batches.
const MOST_RUNS: u64 = 150;

fn slow(functions: impl Into<Vec<Function>>, effort: Effort) -> Project {
    let mut project = Project::of(Code { run_time: RUN_TIME, ..Code::new(functions) });
    project.search.effort = effort;
    project
}

fn runs_of(run: &Run) -> u64 {
    run.report.as_ref().unwrap().units[0].runs
}

#[test]
fn gen_keeps_to_its_budget_and_still_covers_the_code() {
    let run = slow([clamp(77), never()], Effort::Time(BUDGET)).generate();
    assert!(runs_of(&run) <= MOST_RUNS, "{} runs", runs_of(&run));

    let unit = slow([clamp(77), never()], Effort::Runs(100)).generate().passed();
    assert_eq!((missed(&unit), unit.runs), (vec!["n > 300 is true"], 100));
}

#[test]
fn falsify_keeps_to_its_budget() {
    let run = slow([clamp(77)], Effort::Time(BUDGET)).falsify("clamp", "result < 130");
    assert!(run.passed().runs <= MOST_RUNS, "{} runs", runs_of(&run));
}

#[test]
fn worst_keeps_to_its_budget() {
    let run = slow([insertion_sort()], Effort::Time(BUDGET)).worst("sort", &[8], None);
    assert!(run.passed().runs <= MOST_RUNS, "{} runs", runs_of(&run));
}

#[test]
fn progress_is_told_several_times_for_each_second_of_runs() {
    let run = slow([never()], Effort::Runs(200)).generate();
    let updates = run.texts(Kind::Update);
    assert!(updates.len() >= 8 && updates.last().unwrap().starts_with("2/3 goals"), "{updates:#?}");
}

#[test]
fn ctrl_c_ends_the_search_at_once_and_what_was_found_is_written() {
    let mut project = slow([clamp(77), never()], Effort::Time(Duration::from_secs(3600)));
    project.interrupts = |message| message.kind == Kind::Update;

    let run = project.generate();

    run.said(Kind::Warning, "interrupted; what was found so far is written").ended(Verdict::Passed);
    assert!(runs_of(&run) <= 30, "{} runs", runs_of(&run));
    assert!(project.suite().contains("expect result"));
}

#[test]
fn the_work_after_the_search_takes_seconds_and_not_minutes() {
    let calls = Arc::new(AtomicU64::new(0));
    let counter = Arc::clone(&calls);
    let counted = Function::new("counted", move |call| {
        counter.fetch_add((call.build() == Build::Search).into(), Ordering::Relaxed);
        Ok(call.holds("a > b", call.int(0), call.int(1))?.into())
    });

    slow([counted.int("a").int("b").condition("a > b")], Effort::Runs(50)).generate().passed();

    assert!(calls.load(Ordering::Relaxed) < 500, "{calls:?} calls");
}

#[test]
fn a_subject_that_allows_one_lane_never_runs_twice_at_once() {
    let [running, most] = [(); 2].map(|()| Arc::new(AtomicU64::new(0)));
    let seen = Arc::clone(&most);
    let shared = Function::new("shared", move |call| {
        seen.fetch_max(running.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        std::thread::sleep(Duration::from_micros(200));
        running.fetch_sub(1, Ordering::SeqCst);
        Ok(call.holds("n > 300", call.int(0), 300)?.into())
    });
    let code = Code::new([shared.int_within("n", 0..=255).condition("n > 300")]);
    let mut project = Project::of(Code { max_lanes: 1, ..code });
    project.options.jobs = 4;
    project.search.effort = Effort::Runs(300);

    project.generate().passed();

    assert_eq!(most.load(Ordering::SeqCst), 1);
}
