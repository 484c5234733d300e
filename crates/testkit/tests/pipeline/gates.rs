//! Gates, parts of a job, and runs of several files.

use casewright_pipeline::{Shard, Verdict};
use casewright_testkit::Code;

use crate::examples::{clamp, never, sign, watchdog};
use crate::project::{Kind, Project};

fn three_files() -> Project {
    let mut project = Project::of(Code::new([clamp(77)]));
    project.put("sign.kit", Code::new([sign()]));
    project.put("watchdog.kit", watchdog());
    project
}

#[test]
fn a_bar_passes_at_the_score_and_fails_above_it() {
    let mut project = Project::of(Code::new([never(), sign()]));
    project.gate.bars = vec!["branch=75".parse().unwrap()];
    project.generate().passed();

    project.gate.bars = vec!["branch=76".parse().unwrap()];

    project.generate().said(Kind::Error, "75").ended(Verdict::GateFailed);
}

#[test]
fn a_bar_for_what_is_not_measured_is_refused_before_any_work() {
    let mut project = Project::of(Code::new([sign()]));
    project.gate.bars = vec!["path=50".parse().unwrap()];

    let run = project.generate();

    run.refused("path");
    assert!(run.messages.is_empty() && !project.path("out").exists());
}

#[test]
fn an_interrupted_run_passes_no_gate() {
    let mut project = Project::of(Code::new([never(), sign()]));
    project.gate.bars = vec!["branch=1".parse().unwrap()];
    project.interrupts = |message| message.kind == Kind::Update;
    project.generate().ended(Verdict::GateFailed);
}

#[test]
fn an_interruption_keeps_the_files_that_are_done_and_says_that_others_are_not() {
    let mut project = three_files();
    project.interrupts = |message| message.text.starts_with("[2/3]");

    let run = project.generate();

    run.said(Kind::Warning, "what was found so far is written").ended(Verdict::Interrupted);
    assert!(project.path("out/test_sign.kit").exists() && !project.path("out/test_watchdog.kit").exists());
}

#[test]
fn a_run_that_fails_marks_the_last_report() {
    let project = Project::of(Code::new([sign()]));
    assert_eq!(project.generate().report.unwrap().failure, None);
    project.write("out/test_unit.cases.json", "{");
    assert!(project.generate().report.unwrap().failure.unwrap().contains("the store"));
}

#[test]
fn one_broken_file_does_not_stop_the_rest() {
    let project = three_files();
    std::fs::create_dir(project.path("out")).unwrap();
    project.write("out/test_sign.cases.json", "{");

    let run = project.generate();

    run.refused("1 of 3 files got no suite");
    let has_suite: Vec<bool> = run.report.unwrap().units.iter().map(|unit| unit.test_file.is_some()).collect();
    assert_eq!(has_suite, [false, true, true]);
}

#[test]
fn the_parts_of_a_job_make_the_suites_of_the_whole() {
    let suites = |project: &Project| {
        ["sign", "unit", "watchdog"].map(|name| std::fs::read_to_string(project.path(&format!("out/test_{name}.kit"))).ok())
    };
    let whole = three_files();
    whole.generate().passed();
    let mut parts = three_files();

    parts.options.shard = Some(Shard { number: 1, count: 2 });
    parts.generate().passed();
    assert!(suites(&parts).contains(&None));
    parts.options.shard = Some(Shard { number: 2, count: 2 });
    parts.generate().passed();

    assert_eq!(suites(&parts), suites(&whole));
}

#[test]
fn a_part_takes_no_gate() {
    let mut project = three_files();
    project.options.shard = Some(Shard { number: 1, count: 2 });
    project.gate.bars = vec!["50".parse().unwrap()];
    project.generate().refused("is about the whole job");
}
