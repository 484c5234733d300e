//! No verdict depends on the machine's load, on the date, or on a line number.

use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{CASEWRIGHT, Folder, items, names};
use crate::watching::wait_until;

const SUITE: &str = "out/test_unit.c";

#[test]
fn a_line_is_pinned_nowhere_that_it_flows() {
    let folder = Folder::with(&[
        ("log.h", "void log_at(int line, int code);\n#define LOG(code) log_at(__LINE__, code)\nstatic inline int here(void) { return __LINE__; }\n"),
        ("helper.c", "int where(void) { return __LINE__; }\n"),
        (
            "unit.c",
            "#include \"log.h\"\nint where(void);\nenum { FIRST = __LINE__ };\nint set(int rpm) { if (rpm > 30) { LOG(7); return -1; } return 0; }
            int distance(void) { return __LINE__ - FIRST; }\nint parity(void) { return __LINE__ & 1; }
            int in_header(void) { return here(); }\nint in_linked(void) { return where(); }\n",
        ),
    ]);
    let generate = || folder.brief(&["unit.c", "--link", "helper.c"]).ok();
    generate();
    folder.holds(SUITE, "CHECK_CALLS(\"log_at(_, 7)\");");
    let before = folder.read(SUITE);

    for file in ["unit.c", "log.h", "helper.c"] {
        folder.write(
            file,
            format!(
                "/* A new comment. */\n{}",
                folder.read(file).replace("int distance", "\n\nint distance")
            ),
        );
    }

    folder.run_as_told(SUITE).ok();
    generate();
    assert_eq!(folder.read(SUITE), before);
}

#[test]
fn a_date_is_pinned_nowhere_that_it_flows() {
    let source = "const char *built(void) { return \"v1 \" __DATE__; }\nint is_february(void) { return __DATE__[0] == 'F'; }
        int century(void) { return __DATE__[7]; }\nint decade(void) { return __DATE__[9]; }\nint hour(void) { return __TIME__[0]; }";
    let folder = Folder::with(&[("unit.c", source)]);
    folder.brief(&["unit.c"]).ok();
    folder.holds(SUITE, "CHECK(built() != NULL);");
    folder.holds(SUITE, "CHECK_INT(50, century());");
    // Noon on a day in February 2033, and a night in July 2041.
    for epoch in ["1991131200", "2256336000"] {
        folder.run("sh", &["-c", "SOURCE_DATE_EPOCH=$0 gcc out/test_unit.c && ./a.out", epoch]).ok();
    }
}

#[test]
fn a_written_test_outlasts_a_pause_longer_than_its_limit() {
    // With the macro it stops itself, as a machine that is busy or asleep would.
    let source = "long syscall(long, ...);\nint f(void) {\n#ifdef PAUSES\nsyscall(62, syscall(39), 19);\n#endif\nreturn 3; }";
    let folder = Folder::with(&[("unit.c", source)]);
    folder.brief(&["unit.c"]).ok();
    folder.run("gcc", &["-DPAUSES", SUITE]).ok();
    let mut child = folder.command(folder.path("a.out"), &[]).spawn().unwrap();
    // The suite runs its test in a process of its own.
    let children = format!("/proc/{0}/task/{0}/children", child.id());
    let test = || std::fs::read_to_string(&children).unwrap().trim().parse::<i32>().ok();
    let state = || std::fs::read_to_string(format!("/proc/{}/stat", test()?)).ok();
    wait_until("the test has stopped", || state().is_some_and(|state| state.contains(") T ")));

    std::thread::sleep(Duration::from_millis(2200));
    kill_process(Pid::from_raw(test().unwrap()).unwrap(), Signal::CONT).unwrap();

    assert!(child.wait().unwrap().success());
}

#[test]
fn one_slow_run_kills_no_mutant() {
    let counter = Folder::with(&[("runs", "")]);
    let folder = Folder::with(&[
        ("unit.c", "int f(int x) { return x * 2 + 3 - x / 5; }"),
        ("test.c", "int f(int x); int main(void) { f(5); return 0; }"),
    ]);
    let test =
        format!("echo >> {0}; [ $(wc -l < {0}) != 9 ] || sleep 60; ./a.out", counter.path("runs").display());
    folder
        .run(
            CASEWRIGHT,
            &["mutate", "unit.c", "-j", "1", "-o", "out", "--build", "cc unit.c test.c", "--test", &test],
        )
        .ok();
    let mutants = &folder.report()["units"][0]["mutants"];
    assert!(counter.read("runs").len() > 9 && !items(mutants).is_empty());
    assert_eq!(names(mutants, |mutant| mutant["status"] == "killed"), [""; 0]);
}
