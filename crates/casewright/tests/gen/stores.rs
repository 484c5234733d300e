//! A store follows its source, and no edit lets a change of behaviour pass.

use crate::support::{Folder, items};

const SUITE: &str = "out/test_unit.c";
const STORE: &str = "out/test_unit.cases.json";
const SCALE: &str = "int scale(int x) { return x > 5 ? x - 5 : 0; }\n";

fn started_with(source: &str) -> Folder {
    let folder = Folder::with(&[("unit.c", source)]);
    folder.brief(&["unit.c"]).ok();
    folder
}

#[test]
fn a_second_file_of_one_name_takes_nothing_from_the_first() {
    let folder = Folder::with(&[("a/util.c", SCALE), ("b/util.c", SCALE)]);
    folder.brief(&["a/util.c"]).ok();
    folder.edit("a/util.c", "x - 5", "x - 4");

    folder.brief(&["b/util.c", "a/util.c"]).fails_gate("Changes of behaviour");

    folder.holds("out/test_util.c", "../a/util.c");
    folder.holds("out/test_b_util.c", "../b/util.c");
}

#[test]
fn a_suite_follows_a_renamed_source_and_one_without_a_source_is_reported() {
    let folder = started_with(SCALE);
    std::fs::rename(folder.path("unit.c"), folder.path("scale.c")).unwrap();
    folder.edit("scale.c", "x - 5", "x - 4");
    folder.brief(&["scale.c"]).fails_gate("Changes of behaviour");
    folder.edit("scale.c", "x - 4", "x - 5");

    folder.brief(&["scale.c"]).ok().warns("has become out/test_scale.c");

    assert_eq!(folder.report()["units"][0]["kept_tests"], 2);
    assert_eq!(folder.run("sh", &["-c", "ls out/test_unit*"]).stdout, "");

    std::fs::remove_file(folder.path("scale.c")).unwrap();
    folder.write("caller.c", "int scale(int x);\nint twice(int x) { return scale(x) ? 1 : 0; }");
    folder.brief(&["caller.c"]).ok().warns("out/test_scale.c is not checked");
    assert!(folder.ctest("out").contains("0 tests failed out of 1"));
}

#[test]
fn a_suite_without_a_store_is_run_before_it_is_replaced() {
    for framework in ["plain", "unity", "cmocka"] {
        let folder = Folder::with(&[("unit.c", SCALE)]);
        let generate = |more: &[&str]| folder.brief(&[&["unit.c", "--framework", framework], more].concat());
        generate(&[]).ok();
        std::fs::remove_file(folder.path(STORE)).unwrap();
        let suite = folder.read(SUITE);

        folder.edit("unit.c", ": 0", ": -2");
        generate(&[]).fails_gate("test_scale_returns_0");
        folder.edit("unit.c", "scale", "shrink");
        generate(&[]).refused("has no store");
        assert_eq!(folder.read(SUITE), suite);

        generate(&["--accept"]).ok();
        folder.holds(SUITE, "(-2, shrink(");
    }
}

#[test]
fn a_rename_alone_is_no_change_and_hides_none() {
    let source = "typedef struct { int id, ticks, limit; } timer;\nint boost;\n#define WARM 40
        int level(timer *t) { t->limit = 7; return t->ticks >= 3 ? (boost == WARM ? 30 : 20) : 10; }";
    let renamed = source
        .replace("ticks", "count")
        .replace("limit", "most")
        .replace("boost", "turbo")
        .replace("WARM", "HOT");
    let folder = started_with(source);
    let before = folder.read(STORE);
    for (old, new, words) in [
        (": 20", ": 21", "expected 20, got 21"),
        ("= 7", "= 8", "expected 7, got 8"),
        (">= 3", ">= 2", "by more than its names"),
    ] {
        folder.write("unit.c", renamed.replace(old, new));
        let run = folder.brief(&["unit.c"]);
        assert_eq!(folder.read(STORE), before, "{new}");
        run.fails_gate(words);
    }
    folder.write("unit.c", renamed);
    folder.brief(&["unit.c"]).ok().warns("written again");
    folder.run_as_told(SUITE).ok();
}

#[test]
fn a_new_name_for_a_type_keeps_the_tests() {
    let folder = started_with(
        "#include <stddef.h>\nint half(size_t whole, size_t *out) { *out = whole / 2; return whole % 2 ? 0 : 1; }",
    );
    let suite = folder.read(SUITE);
    folder.edit("unit.c", "size_t", "span");
    folder.edit("unit.c", "int half", "typedef unsigned long span; int half");

    folder.brief(&["unit.c"]).ok();
    assert_eq!(folder.read(SUITE), suite);

    folder.edit("unit.c", "span *out", "char *out");
    folder.brief(&["unit.c"]).ok().warns("has other parameters");
}

#[test]
fn an_accepted_test_that_now_faults_becomes_a_finding() {
    let folder = started_with("int share(int n) { return n == 771234 ? 1 : 0; }");
    // A search of one run would not find it.
    folder.write("unit.c", "int share(int n) { return 100 / (n - 771000 - 234) > 200; }");
    let call = ["unit.c", "--runs", "1", "--criteria", "branch", "--accept", "--fail-on-findings"];
    folder.search("gen", &call).fails_gate("division by zero in share");
}

#[test]
fn a_changed_string_is_shown_whole() {
    let folder = started_with(r#"const char *reply(void) { return "OK\r\n\"Length\": 2\x01"; }"#);
    folder.edit("unit.c", ": 2", ": 3");
    folder
        .brief(&["unit.c"])
        .fails_gate(r#"expected "OK\r\n\"Length\": 2\x01", got "OK\r\n\"Length\": 3\x01""#);
}

#[test]
fn a_store_outlasts_a_tool_that_takes_numbers_for_doubles() {
    let folder =
        started_with("int is_key(unsigned long long v) { return v == 18446744073709551557u ? 1 : 0; }");
    let script = "const fs = require('fs'), [, file] = process.argv; fs.writeFileSync(file, JSON.stringify(JSON.parse(fs.readFileSync(file))))";
    folder.run("node", &["-e", script, STORE]).ok();
    let rewritten = folder.read(STORE);

    folder.brief(&["unit.c"]).ok();

    let unit = &folder.report()["units"][0];
    assert_eq!((&unit["kept_tests"], items(&unit["tests"]).len()), (&2.into(), 2));
    assert_eq!(folder.read(STORE), rewritten);
}
