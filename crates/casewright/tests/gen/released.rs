//! What a release stored opens whole. The files of `tests/released` are never written again.

use crate::reports::released;
use crate::studies::rows;
use crate::support::{CASEWRIGHT, Folder, Run, items};

#[test]
fn every_test_of_a_store_of_version_1_is_kept() {
    let folder = released();
    let stored: serde_json::Value =
        serde_json::from_str(&folder.read("store/test_charger.cases.json")).unwrap();
    folder.run("cp", &["-r", "store", "out"]).ok();
    folder.search("gen", &["examples/charger.c", "--runs", "1"]).ok();
    assert_eq!(
        [items(&stored["tests"]).len() as u64, folder.report()["units"][0]["kept_tests"].as_u64().unwrap()],
        [6; 2]
    );
}

#[test]
fn every_trial_of_a_study_of_version_1_is_used() {
    let folder = released();
    folder.run(CASEWRIGHT, &["study", "study/plan.toml", "-o", "study", "--no-trials"]).ok();
    assert_eq!(rows(&folder, "study/trials.csv").len(), 6);
}

/// `gen` on the released project, with its own settings.
fn generate_again(folder: &Folder) -> Run {
    let arguments = ["gen", "pump.c", "-o", "tests", "--runs", "1", "-j", "1", "--criteria", "branch"];
    folder.command(CASEWRIGHT, &arguments).current_dir(folder.path("project")).output().unwrap().into()
}

#[test]
fn a_project_of_version_1_keeps_its_settings_its_tests_and_its_finding() {
    let folder = released();
    let page = folder.run(CASEWRIGHT, &["report", "project/tests", "--format", "json"]).ok().stdout;
    assert_eq!(page, folder.read("project/tests/report.json"));

    // Two of its tests pin what is no behaviour of the code.
    let run = generate_again(&folder).ok().warns("pinned a line number").warns("what a stub wrote unasked");

    assert!(!run.stderr.contains("dropped") && !run.stderr.contains("matches no"), "{}", run.stderr);
    let report: serde_json::Value = serde_json::from_str(&folder.read("project/tests/report.json")).unwrap();
    let unit = &report["units"][0];
    assert_eq!(
        (items(&unit["tests"]).len(), &unit["kept_tests"], items(&unit["findings"]).len()),
        (11, &9.into(), 1)
    );
    folder.holds("project/tests/test_pump.cases.json", "\"store_version\": 2");
    folder.holds("project/tests/test_pump.c", "Build: cc -DBOARD=2 ");
    assert!(!generate_again(&folder).ok().stderr.contains("warning"));
}

#[test]
fn a_store_of_version_1_shows_a_change_behind_a_rename() {
    let folder = released();
    folder.edit("project/pump.c", "timer", "stopwatch");
    folder.edit("project/pump.c", "? 10 :", "? 11 :");
    generate_again(&folder).fails_gate("expected 10, got 11");
}
