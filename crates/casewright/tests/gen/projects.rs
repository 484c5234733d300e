//! Whole projects, through their compilation databases.

use crate::support::{Folder, Run, items, missed_goals};

const SOURCES: [(&str, &str); 5] = [
    ("include/api.h", "int twice(int n); int clamp(int n);"),
    ("net/util.c", "#include \"api.h\"\nint twice(int n) { return clamp(n) > LIMIT ? 0 : clamp(n) * 2; }"),
    ("disk/util.c", "#include \"api.h\"\nint clamp(int n) { return n < 0 ? 0 : n; }"),
    ("main.c", "#include \"api.h\"\nint main(void) { return twice(0); }"),
    ("CMakeLists.txt", "cmake_minimum_required(VERSION 3.12)\nproject(p C)\nadd_library(one net/util.c disk/util.c)\nadd_library(two disk/util.c)
        add_executable(app main.c)\ntarget_link_libraries(app one)\ninclude_directories(include)\nadd_compile_definitions(LIMIT=50)"),
];

#[test]
fn a_cmake_project_gets_suites_that_pass_under_ctest() {
    let folder = Folder::with(&SOURCES);
    folder.run("cmake", &["-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]).ok();

    folder.generate(&["-p", "build"]).ok();

    assert!(items(&folder.report()["units"]).iter().all(|unit| missed_goals(unit).is_empty()));
    assert!(!folder.read("out/test_net_util.c").contains("clamp_stub"));
    folder.run("cmake", &["-S", "out", "-B", "checks"]).ok();
    folder.run("cmake", &["--build", "checks"]).ok();
    assert!(folder.run("ctest", &["--test-dir", "checks"]).ok().stdout.contains("0 tests failed out of 3"));
}

#[test]
fn a_first_run_keeps_its_runtime_apart_from_the_unit_and_its_headers() {
    let folder = Folder::with(&[
        ("state.h", "#define IDLE 7"),
        ("protocol.h", "#define PING 9"),
        (
            "unit.c",
            "#include \"state.h\"\n#include \"protocol.h\"\nint next(int n) { return n == PING ? IDLE : 0; }",
        ),
    ]);
    let mut first_run = folder.gen_command(&["unit.c", "-j", "2"]);
    Run::from(first_run.env("XDG_CACHE_HOME", folder.path("empty")).output().unwrap()).ok();
    let unit = &folder.report()["units"][0];
    assert_eq!(missed_goals(unit), [""; 0]);
    assert!(items(&unit["mutants"]).iter().any(|mutant| mutant["status"] == "killed"));
}

#[test]
fn a_database_from_bear_works() {
    let folder = Folder::with(&SOURCES);
    folder.run("bear", &["--", "cc", "-Iinclude", "-DLIMIT=50", "-c", "net/util.c"]).ok();
    folder.generate(&["-p", "."]).ok();
    assert!(folder.read("out/test_util.c").contains("clamp_stub"));
}

#[test]
fn one_broken_file_does_not_stop_the_rest() {
    let folder = Folder::with(&SOURCES);
    folder.write("broken.c", "int f( {");
    folder.write("flags.rsp", "-Iinclude \"-DLIMIT=(5 + 5)\"\r\n");
    let entry = |file: &str| serde_json::json!({"directory": folder.path(""), "file": file, "arguments": ["cc", "@flags.rsp", "-c", file]});
    folder.write(
        "compile_commands.json",
        serde_json::json!([entry("broken.c"), entry("net/util.c"), entry("net/util.c")]).to_string(),
    );

    folder.generate(&["-p", "."]).refused("1 of 2 files got no suite");

    assert!(folder.report()["units"][0]["error"].as_str().unwrap().contains("does not compile"));
    assert!(folder.read("out/test_util.c").contains("LIMIT + 1"));
}
