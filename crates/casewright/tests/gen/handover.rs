//! What is handed over builds and fails as it should: by its own build command, under CMake, and in each framework.

use crate::support::{Folder, Run, items, missed_goals};

const SUITE: &str = "out/test_unit.c";

#[test]
fn no_name_of_a_framework_captures_the_units_or_the_reverse() {
    let common = "static int state;\n#define line 2\nint level;\nint peek(void) { return state + line; }\n";
    for (framework, names) in [
        ("cmocka", ["skip", "stop", "print_message"]),
        ("cmocka", ["fail", "assert_int_equal", "mock"]),
        ("unity", ["setUp", "tearDown", "TEST_PASS"]),
        ("unity", ["resetTest", "TEST_ASSERT_EQUAL_INT64", "limit_time"]),
        ("gtest", ["ram", "test_ram", "run_unit_test"]),
    ] {
        let function =
            |(name, value): (&str, i32)| format!("void {name}(void) {{ state = 1; level = {value}; }}\n");
        let source =
            common.to_string() + &names.into_iter().zip([11, 12, 13]).map(function).collect::<String>();
        let folder = Folder::with(&[("unit.c", &source)]);
        let run = folder.brief(&["unit.c", "--framework", framework, "--", "-std=c99"]).ok();
        assert!(!run.stderr.contains("warning"), "{}", run.stderr);
        folder.run_as_told(SUITE).ok();
        // One build of GoogleTest's half takes seconds.
        for value in if framework == "gtest" { 12..13 } else { 11..14 } {
            folder.write("unit.c", source.replace(&value.to_string(), "7"));
            assert_ne!(folder.run_as_told(SUITE).status, Some(0), "{names:?} {value}");
        }
    }
}

#[test]
fn a_framework_that_is_not_installed_has_a_stand_in() {
    let folder = Folder::with(&[
        ("unit.c", "int n;\nfloat next(void) { return ++n == 2 ? 0.5f : 1; }"),
        ("broken/cmocka.h", "#error not installed"),
        ("broken/gtest/gtest.h", "#error not installed"),
    ]);
    for framework in ["unity", "cmocka", "gtest"] {
        let mut command = folder.brief_command(&["unit.c", "--framework", framework]);
        command.env_remove("UNITY").env("CPATH", folder.path("broken"));
        Run::from(command.output().unwrap()).ok().warns("verified with a stand-in");
        assert_eq!(missed_goals(&folder.report()["units"][0]), [""; 0]);
    }
}

#[test]
fn a_suite_for_unity_tells_ceedling_what_to_link_and_what_is_no_test() {
    let folder = Folder::with(&[
        ("unit.c", "void test_pin(void); int crc(int v);\nint f(int v) { test_pin(); return crc(v); }"),
        ("src/crc.c", "int crc(int v) { return v ^ 5; }"),
    ]);
    folder.brief(&["unit.c", "--link", "src/crc.c", "--framework", "unity"]).ok();
    folder.holds(SUITE, "\nTEST_SOURCE_FILE(\"crc.c\")\n");
    folder.holds(SUITE, "\nvoid (test_pin)(void)\n");
    folder.run_as_told(SUITE).ok();
}

#[test]
fn flags_and_names_stay_exact_in_the_build_command_and_under_cmake() {
    let names = ["a;b.c", "c:d.c", "e$(f).c", "g[h.c", "i$<j>.c", "plain.c"];
    let folder = Folder::with(&names.map(|name| (name, "const char *text(void) { return S; }")));
    let flag = r#"-DS="*/* $<1:x> $(y) ; [ # \\ '""#;
    folder.brief(&[&names[..], &["--", flag]].concat()).ok();
    for unit in items(&folder.report()["units"]) {
        assert_eq!(unit["tests"][0]["checks"], 1);
        folder.run_as_told(unit["test_file"].as_str().unwrap()).ok();
    }
    assert!(folder.ctest("out").contains("0 tests failed out of 6"));
    folder.write("a;b.c", "const char *text(void) { return \"other\"; }");
    folder.run("cmake", &["--build", "checks"]).ok();
    assert!(folder.run("ctest", &["--test-dir", "checks"]).stdout.contains("1 tests failed"));
}

#[test]
fn a_project_takes_in_its_suites_and_they_build_in_any_checkout() {
    let list = "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_library(crc crc/crc.c)
        target_include_directories(crc PRIVATE crc/private)\ntarget_compile_options(crc PRIVATE -DSEED=5)
        add_library(unit unit.c)\ntarget_include_directories(unit PRIVATE /usr/include/arpa absent)\n";
    let folder = Folder::with(&[
        ("CMakeLists.txt", list),
        ("crc/crc.c", "#include \"table.h\"\nunsigned crc(unsigned v) { return v * STEP + SEED; }"),
        ("crc/private/table.h", "#define STEP 3"),
        (
            "unit.c",
            "#include <tftp.h>\nunsigned crc(unsigned v);\nint ok(unsigned v) { return crc(v) == 11 ? RRQ : WRQ; }",
        ),
    ]);
    let generate = || {
        folder.run("cmake", &["-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]).ok();
        folder.brief(&["-p", "build"]).ok();
    };
    generate();
    folder.write("CMakeLists.txt", format!("{list}add_subdirectory(out)\n"));
    generate();
    assert_eq!(items(&folder.report()["units"]).len(), 2);

    let checkout = Folder::with(&[]);
    folder.run("cp", &["-r", ".", checkout.path("").to_str().unwrap()]).ok();
    checkout.brief(&["-p", "build"]).refused("copied or moved from another checkout");
    drop(folder);
    checkout.run_as_told(SUITE).ok();
    assert!(checkout.ctest(".").contains("0 tests failed out of 2"));
}

#[test]
fn a_linked_file_gets_what_it_needs_to_compile_on_the_host() {
    let folder = Folder::with(&[
        ("unit.c", "int fast(int n);\nint f(int n) { return fast(n); }"),
        ("fast.c", "__ramfunc int fast(int n) { return n & 3; }"),
    ]);
    folder.brief(&["unit.c", "--link", "fast.c"]).ok().warns("in fast.c, vendor keywords");
    folder.run_as_told(SUITE).ok();
    assert!(folder.ctest("out").contains("0 tests failed out of 1"));
}

#[test]
fn every_reproducer_fails_under_its_own_build_command() {
    let source = "#include <string.h>\nint to_fixed(double volts) { return (int)(volts * 1000.0); }
        int is_red(void) { char tag[4]; memcpy(tag, \"red\", 3); return strcmp(tag, \"red\") == 0; }";
    let folder = Folder::with(&[("unit.c", source)]);
    folder.brief(&["unit.c"]).ok();
    let report = folder.report();
    let findings = items(&report["units"][0]["findings"]);
    assert_eq!(findings.len(), 2);
    for finding in findings {
        assert_ne!(folder.run_as_told(finding["reproducer"].as_str().unwrap()).status, Some(0), "{finding}");
    }
}

#[test]
fn a_stub_writes_only_where_a_test_needs_it() {
    let source = "int push(unsigned char *values); int fetch(unsigned char *value);
        int on_write(unsigned char frame[4]) { return frame[2] == 6 ? push(&frame[2]) : -1; }
        int is_ready(void) { unsigned char status; fetch(&status); return status == 9 ? 1 : 0; }";
    let folder = Folder::with(&[("unit.c", source)]);
    folder.generate(&["unit.c", "--runs", "5000"]).ok();
    let suite = folder.read(SUITE);
    assert!(!suite.contains("sets_values") && suite.contains("ANSWER(fetch_stub.sets_value, 9);"), "{suite}");
    assert_eq!(missed_goals(&folder.report()["units"][0]), [""; 0]);
}

#[test]
fn a_stubbed_sigaction_leaves_scripted_registers_working() {
    let source = "#include <signal.h>\n#define STATUS (*(volatile unsigned *)0x40001000)
        int polls(void) { struct sigaction a = {0}; int n = 0; sigaction(SIGINT, &a, 0); while (!STATUS && n < 5) n++; return n == 2 ? 1 : 0; }";
    let folder = Folder::with(&[("unit.c", source)]);
    folder.generate(&["unit.c", "--criteria", "branch"]).ok();
    folder.holds(SUITE, "READS(STATUS");
    assert_eq!(missed_goals(&folder.report()["units"][0]), [""; 0]);
}
