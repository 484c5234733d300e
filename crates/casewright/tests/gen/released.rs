//! What a release stored opens whole. The files of `tests/released` are never written again.

use crate::reports::released;
use crate::studies::rows;
use crate::support::items;

const CASEWRIGHT: &str = env!("CARGO_BIN_EXE_casewright");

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
