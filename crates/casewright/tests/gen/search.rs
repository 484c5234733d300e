//! The repeatability of a search on C.

use crate::support::{Folder, Run, items};

const HARD: &str = "int hard(int a, int b, int c, double x) {
    if (a - b != 100003) return 0;
    if ((c & 0xFFF0) != 0xBEE0) return 1;
    if (b / 7 != 31337) return 2;
    return x / 3 > 41.5 && x / 3 < 41.5001 ? 4 : 3;
}";

#[test]
fn the_reported_seed_and_runs_repeat_a_timed_search() {
    let source = format!("{HARD}\nint never(unsigned char n) {{ int m = n; return m > 300 ? 1 : 0; }}");
    let folder = Folder::with(&[("unit.c", &source)]);
    folder.generate(&["unit.c", "--budget", "300ms", "--seed", "7", "-j", "2"]).ok();
    let timed = folder.read("out/test_unit.c");
    let report = folder.report();
    let missed = items(&report["units"][0]["goals"])
        .iter()
        .find(|goal| goal["text"] == "m > 300" && goal["test"].is_null());
    assert_eq!(missed.unwrap()["closest"], "the closest operands were 255 and 300");
    assert_eq!(report["format_version"], 1);

    let runs = report["units"][0]["runs"].to_string();
    folder.generate(&["unit.c", "--runs", &runs, "--seed", report["seed"].as_str().unwrap(), "-j", "2"]).ok();

    assert_eq!(folder.read("out/test_unit.c"), timed);
}

#[test]
fn the_oldest_and_a_recent_clang_give_the_same_suite() {
    let folder = Folder::with(&[("unit.c", include_str!("../../../../examples/charger.c"))]);
    let suites = ["14", "19"].map(|version| {
        Run::from(
            folder
                .gen_command(&["unit.c"])
                .env("CASEWRIGHT_CLANG", format!("clang-{version}"))
                .output()
                .unwrap(),
        )
        .ok();
        assert!(folder.report()["compiler"].as_str().unwrap().contains(&format!("version {version}")));
        folder.read("out/test_unit.c")
    });
    assert_eq!(suites[0], suites[1]);
}
