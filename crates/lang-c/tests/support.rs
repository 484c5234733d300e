//! The C that goes into written tests, judges and projects' own builds raises no warning.

use std::path::Path;
use std::process::Command;

const PIECES: &str = include_str!("../support/pieces.c");
const HEADERS: &str = "math setjmp signal stdio stdlib string sys/syscall sys/time sys/wait unistd";

#[track_caller]
fn compiles(text: &str, flags: &[&str]) {
    let work = tempfile::tempdir().unwrap();
    std::fs::write(work.path().join("support.c"), text).unwrap();
    for compiler in ["gcc", "clang"] {
        // A user of each function is left out here.
        let strict = ["-c", "-O2", "-Wall", "-Wextra", "-Werror", "-Wno-unused-function", "support.c"];
        let output = Command::new(compiler).args(strict).args(flags).current_dir(&work).output().unwrap();
        assert!(output.status.success(), "{compiler}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

fn after_headers(text: &str) -> String {
    HEADERS.split(' ').map(|header| format!("#include <{header}.h>\n")).collect::<String>() + text
}

#[test]
fn the_pieces_of_a_suite_compile_without_a_warning_in_each_framework() {
    let float_checks = "void checks(void) { CHECK_DOUBLE(1.0, 2.0); }\n";
    for (framework, header) in [
        ("plain", ""),
        ("unity", include_str!("../support/stand_ins/unity.h")),
        ("cmocka", include_str!("../support/stand_ins/cmocka.h")),
    ] {
        let is_own = |piece: &&str| piece.starts_with("any ") || piece.starts_with(&format!("{framework} "));
        let pieces = PIECES.split("\n//: ").filter(is_own).map(|piece| piece.split_once('\n').unwrap().1);
        let user = "\nvoid leave(void) { LEAVE(); }\n";
        compiles(&after_headers(&[header, &pieces.collect::<String>(), user, float_checks].concat()), &[]);
    }
    compiles(include_str!("../support/stand_ins/gtest.c"), &[]);
}

/// The sections of a support file that have these headings, in that order.
fn sections(file: &str, headings: &[&str]) -> String {
    let code_of =
        |heading| file.split("\n//: ").find_map(|section| section.strip_prefix(heading)?.strip_prefix('\n'));
    headings.iter().map(|&heading| code_of(heading).unwrap()).collect()
}

#[test]
fn each_runner_compiles_without_a_warning() {
    let runners = include_str!("../support/runners.c");
    let helpers = sections(PIECES, &["any limit_time", "any child_passed"]);
    let plain = "int failed_checks;\nvoid reproduce(void);\n";
    let unity = include_str!("../support/stand_ins/unity.h");
    let cmocka = include_str!("../support/stand_ins/cmocka.h").to_string() + "void test(void **);\n";
    let cmocka_test = "cmocka_unit_test_setup(test, prepare_test),";
    for (header, listing, headings) in [
        (plain, "", &["run_test", "reproducer_main"][..]),
        (plain, "NAMED(reproduce),", &["forking_run_test", "test_table", "plain_main", "gtest_entry"]),
        (unity, "", &["unity_hooks"]),
        (unity, "RUN_TEST(setUp);", &["forking_unity_hooks", "unity_main"]),
        (&cmocka, cmocka_test, &["cmocka_setup", "cmocka_main"]),
        (&cmocka, cmocka_test, &["cmocka_setup", "forking_cmocka_main"]),
    ] {
        let runner = sections(runners, headings).replace("//> tests", listing);
        compiles(&after_headers(&[header, &helpers, &runner].concat()), &[]);
    }
}

#[test]
fn the_helpers_of_failing_tests_compile_without_a_warning() {
    let mut text = include_str!("../support/failing_tests.c").replace("$NAME", "always");
    for gap in ["$FIRST", "$LAST", "$DECIDES", "$IF_DECIDED", "$OTHERWISE"] {
        text = text.replace(gap, "now");
    }
    compiles(&after_headers(&(text + "void show(double value) { CW_SHOW(value); }\n")), &[]);
}

#[test]
fn what_goes_into_a_worker_compiles_without_a_warning() {
    let files = [
        include_str!("../support/stand_ins/library.h"),
        include_str!("../support/answers.h"),
        include_str!("../support/devices.h"),
        "void preload(void) { PRELOAD(read, 1, 2); }\n",
        include_str!("../support/monitor.c"),
        include_str!("../support/sensing.h"),
    ];
    compiles(&files.concat(), &[]);
}

#[test]
fn the_helpers_of_stubs_compile_without_a_warning() {
    let files = [
        "#define CW_LINKAGE static\nint failed_checks;\n",
        &sections(PIECES, &["any temporary_stream_of"]),
        include_str!("../support/standard_input.h"),
        include_str!("../support/devices.h"),
        include_str!("../runtime/call_log.c"),
        include_str!("../runtime/device_memory.c"),
        "void check(void) { PRELOAD(read, 1, 2); RECORD_CALLS(); CHECK_CALLS(\"f()\"); CHECK_NO_CALLS(); }\n",
    ];
    compiles(&after_headers(&files.concat()), &[]);
}

#[test]
fn the_checks_for_a_target_compile_without_a_warning() {
    let checks = sections(include_str!("../support/portable.c"), &["CHECK_INT __linux__"]);
    compiles(&after_headers(&format!("int failed_checks;\n{checks}")), &[]);
}

#[test]
fn the_template_of_a_fixture_compiles_without_a_warning() {
    let mut text = include_str!("../support/fixture.c").to_string();
    for (gap, filling) in [
        ("$declarations", "void start(int speed);"),
        ("$head", "void fixture_start(void)"),
        ("$locals", "static int speed;"),
        ("$ending", "start(speed);"),
    ] {
        text = text.replace(gap, filling);
    }
    compiles(&text, &[]);
}

#[test]
fn every_support_file_is_compiled_here() {
    let mut folders = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("support")];
    while let Some(folder) = folders.pop() {
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let inclusion = format!("/{}\")", path.file_name().unwrap().display());
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "c" || extension == "h") {
                assert!(include_str!("support.rs").contains(&inclusion), "{path:?}");
            }
        }
    }
}

#[test]
fn the_judge_compiles_without_a_warning() {
    compiles(include_str!("../support/judge.c"), &["-std=gnu11"]);
}

#[test]
fn the_helpers_of_worst_and_falsify_compile_without_a_warning() {
    let user = "void measured(void) { CW_BEFORE(); CW_AFTER(); }\n";
    compiles(&after_headers(&[include_str!("../support/measuring.c"), user].concat()), &[]);
    compiles(&after_headers(include_str!("../support/signals.c")), &[]);
}

#[test]
fn the_headers_that_count_instructions_compile_without_a_warning() {
    let user = "static const unsigned cw_routes_5[4];\nvoid counted(void) { cw_open(5); cw_pass(5); }\n";
    compiles(&[include_str!("../support/routes.h"), user].concat(), &["-DCW_IS_LINKED"]);
    compiles(include_str!("../support/markers.h"), &[]);
}

#[test]
fn what_goes_into_a_projects_build_is_clean_c89() {
    let text = [include_str!("../support/recorder.c"), include_str!("../support/coverage.c")].concat();
    compiles(&text, &["-std=c89", "-DCW_MARKS=8", "-DCW_SITES=0"]);
}
