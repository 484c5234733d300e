//! `mutate`, and `gen --build --test`, on a project's own suite.

use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::{Folder, Run, items, names};

const UNIT: &str = "#include \"unit.h\"
int grade(int score)
{
    if (score >= 90 && score <= 100)
        return 4;
    return 0;
}
int unused(int a) { return a == 12345; }
";
const TEST: &str = "#include \"unit.h\"\nint main(void) { return grade(95) != 4 || grade(10) != 0; }\n";
const BUILD: &str =
    "gcc -std=c89 -pedantic -Wall -Wextra -Wshadow -Wconversion -Werror unit.c test.c -o tests";

fn project() -> Folder {
    Folder::with(&[
        ("unit.c", UNIT),
        ("unit.h", "int grade(int score);\nint unused(int a);\n"),
        ("test.c", TEST),
    ])
}

fn arguments<'a>(build: &'a str, test: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&["mutate", "unit.c", "-o", "out", "-j", "2", "--build", build, "--test", test], more].concat()
}

fn mutate(folder: &Folder, build: &str, test: &str, more: &[&str]) -> Run {
    folder.run(env!("CARGO_BIN_EXE_casewright"), &arguments(build, test, more))
}

fn with_status(folder: &Folder, status: &str) -> Vec<String> {
    names(&folder.report()["units"][0]["mutants"], |mutant| mutant["status"] == status)
        .into_iter()
        .map(String::from)
        .collect()
}

fn listing(folder: &Folder) -> String {
    folder
        .run("find", &[".", "-path", "./out", "-prune", "-o", "-type", "f", "-printf", "%p %s %T@\n"])
        .ok()
        .stdout
}

#[test]
fn a_suite_is_scored_in_a_copy_with_one_build() {
    let folder = project();
    let outside = Folder::with(&[]);
    let before = listing(&folder);
    let build = format!("echo >> {}; {BUILD}", outside.path("builds").display());
    let run = mutate(&folder, &build, "./tests", &["--fail-under", "45"]).ok();
    assert!(run.stdout.ends_with("The suite kills 5 of 11 mutants: 45.4%.\n"), "{}", run.stdout);
    assert_eq!(
        with_status(&folder, "survived"),
        [
            "score >= 90 -> score > 90",
            "score >= 90 -> score >= 91",
            "score <= 100 -> score < 100",
            "score <= 100 -> score <= 101"
        ]
    );
    assert_eq!(with_status(&folder, "not_reached").len(), 2);
    assert_eq!((outside.read("builds"), listing(&folder)), ("\n".into(), before));
    assert_eq!(mutate(&folder, BUILD, "./tests", &["--fail-under", "46"]).status, Some(1));
}

#[test]
fn a_configured_cmake_build_does_not_reach_back_into_the_project() {
    let folder = project();
    folder.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.12)\nproject(p C)\nenable_testing()\nadd_library(unit SHARED unit.c)
        add_executable(tests test.c)\ntarget_link_libraries(tests unit)\nadd_test(NAME all COMMAND tests)",
    );
    folder
        .run("sh", &["-c", "cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON && cmake --build build"])
        .ok();
    let before = listing(&folder);
    mutate(&folder, "cmake --build build", "ctest --test-dir build", &["-p", "build"]).ok();
    assert_eq!((with_status(&folder, "killed").len(), listing(&folder)), (5, before));
}

#[test]
fn a_test_that_includes_the_unit_is_built_again() {
    let folder = project();
    folder.write("test.c", TEST.replace("unit.h", "unit.c"));
    folder.write("Makefile", "tests: test.c\n\tclang test.c -o tests\n");
    folder.run("make", &[]).ok();
    mutate(&folder, "make", "./tests", &[]).ok();
    assert_eq!(with_status(&folder, "killed").len(), 5);
}

#[test]
fn a_suite_that_cannot_be_scored_gets_the_cause() {
    let folder = project();
    let outside = Folder::with(&[]);
    mutate(&folder, "gcc missing.c", "./tests", &[]).refused("the build command fails, in an unchanged copy");
    mutate(&folder, BUILD, "echo 3 failed; false", &[])
        .refused("fails without any mutant, so it cannot be scored:\n3 failed");
    mutate(&folder, BUILD, "true", &[]).refused("never runs unit.c");
    let flaky = format!("./tests && echo >> {0} && [ $(wc -l < {0}) != 3 ]", outside.path("runs").display());
    folder
        .run(
            env!("CARGO_BIN_EXE_casewright"),
            &["mutate", "unit.c", "-j", "1", "--build", BUILD, "--test", &flaky],
        )
        .refused("flaky");
    folder.generate(&["unit.c", "--build", BUILD, "--test", "true"]).refused("never runs unit.c");
    assert!(!folder.path("out").exists());
}

#[test]
fn a_mutant_that_hangs_or_spoils_the_copy_harms_no_other() {
    let folder = project();
    folder.write("unit.c", UNIT.replace("return 0;", "while (score < 20) score++; return 0;"));
    mutate(&folder, BUILD, "./tests", &[]).ok();
    let killed = with_status(&folder, "killed");
    let report = folder.report();
    assert!(
        names(&report["units"][0]["mutants"], |mutant| mutant["death"] == "timeout")
            .contains(&"score++ -> (deleted)")
    );
    mutate(&folder, BUILD, "mkdir lock && ./tests && rmdir lock", &[]).ok();
    assert_eq!(with_status(&folder, "killed"), killed);
}

#[test]
fn in_diff_keeps_to_the_changed_lines() {
    let folder = project();
    mutate(&folder, BUILD, "./tests", &["--in-diff", "HEAD"]).refused("git says");
    folder
        .run(
            "sh",
            &[
                "-c",
                "git init -q && git add . && git -c user.name=t -c user.email=t@example.org commit -qm first",
            ],
        )
        .ok();
    assert_eq!(
        mutate(&folder, "false", "false", &["--in-diff", "HEAD"]).ok().stdout,
        "No mutant is on a changed line.\n"
    );
    folder.write("unit.c", UNIT.replace("return 4;", "return  4;"));
    mutate(&folder, BUILD, "./tests", &["--in-diff", "HEAD"]).ok();
    assert_eq!(names(&folder.report()["units"][0]["mutants"], |_| true), ["return 4 -> return 5"]);
}

#[test]
fn kill_9_leaves_the_project_as_it_was_and_nothing_behind() {
    let folder = project();
    let outside = Folder::with(&[("tmp/.keep", "")]);
    let before = listing(&folder);
    let test =
        format!("./tests; echo $$ > {0}.new; mv {0}.new {0}; sleep 100", outside.path("pid").display());
    let allowed = outside.path("").display().to_string();
    let arguments = arguments(BUILD, &test, &["--allow-write", &allowed]);
    let mut command = folder.command(env!("CARGO_BIN_EXE_casewright"), &arguments);
    let mut child = command.env("TMPDIR", outside.path("tmp")).stderr(Stdio::null()).spawn().unwrap();
    let wait_until = |holds: &dyn Fn() -> bool| {
        let started = Instant::now();
        while !holds() {
            assert!(started.elapsed() < Duration::from_secs(60));
            std::thread::sleep(Duration::from_millis(20));
        }
    };
    wait_until(&|| outside.path("pid").exists());
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until(&|| std::fs::read_link(format!("/proc/{}/exe", outside.read("pid").trim())).is_err());
    wait_until(&|| std::fs::read_dir(outside.path("tmp")).unwrap().count() == 1);
    assert_eq!(listing(&folder), before);
}

#[test]
fn gen_writes_tests_only_for_what_the_existing_suite_misses() {
    let folder = project();
    let every = "statement,branch,mcdc,boundary,path,dataflow";
    folder.generate(&["unit.c", "--criteria", every, "--build", BUILD, "--test", "./tests"]).ok();
    let report = folder.report();
    let mut ours = names(&report["units"][0]["goals"], |goal| {
        goal["function"] == "grade" && goal["test"] != "(existing suite)"
    });
    ours.retain(|name| !name.starts_with("edge of"));
    assert_eq!(ours, ["score <= 100 is false", "path score >= 90, !(score <= 100)"]);

    folder.generate(&["unit.c", "--function", "grade", "--build", BUILD, "--test", "./tests"]).ok();
    let report = folder.report();
    let suite = folder.read("out/test_unit.c");
    assert_eq!(items(&report["units"][0]["tests"]).len(), 3, "{suite}");
    assert!(["grade(90)", "grade(100)", "grade(101)"].iter().all(|call| suite.contains(call)), "{suite}");
    assert_eq!(with_status(&folder, "killed").len(), 9);

    // With the written suite as the existing one, nothing is left.
    let (build, again) =
        ("gcc kept/test_unit.c -o tests", ["unit.c", "--function", "grade", "--test", "./tests", "--build"]);
    folder.write(
        "kept/test_unit.c",
        suite.replace("return failed != 0", "return grade(10) != 0 || failed != 0"),
    );
    folder.generate(&[&again[..], &[build]].concat()).ok();
    assert_eq!(items(&folder.report()["units"][0]["tests"]).len(), 0);
    folder.run("gcc", &["-Wall", "-Werror", "out/test_unit.c", "-o", "empty"]).ok();
}
