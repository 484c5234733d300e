//! Units that misbehave on purpose: in workers, while their suites are verified, and as mutants.

use crate::support::{Folder, generate_with, items, missed_goals};
use crate::watching::strays;

/// `syscall` goes past the stubs that the library's own functions get.
const HEADERS: &str = "#define _GNU_SOURCE\n#include <fcntl.h>\n#include <signal.h>\n#include <stdio.h>\n#include <sys/mman.h>\n\
    #include <sys/syscall.h>\n#include <unistd.h>\n";

/// Statements that would each do harm, to the files in `victim` among others.
fn harms(victim: &Folder) -> Vec<String> {
    let [old, new] = ["precious", "new"].map(|name| victim.path(name));
    vec![
        format!("syscall(SYS_open, {new:?}, O_WRONLY | O_CREAT, 0600);"),
        format!("syscall(SYS_truncate, {old:?}, 0);"),
        format!("syscall(SYS_unlink, {old:?});"),
        format!("syscall(SYS_chmod, {old:?}, 0);"),
        "if (syscall(SYS_fork) == 0) { syscall(SYS_setsid); syscall(SYS_nanosleep, (long[]){30, 0}, 0); syscall(SYS_exit, 0); }".into(),
    ]
}

fn assert_unharmed(victim: &Folder) {
    assert_eq!(victim.read("precious"), "data");
    assert!(!victim.path("precious").metadata().unwrap().permissions().readonly());
    assert!(!victim.path("new").exists());
}

/// A function that does the Nth of these things if `n` is N, from 1 on.
fn each_on_request(statements: &[String]) -> String {
    let cases: String = (1..)
        .zip(statements)
        .map(|(n, statement)| format!("    if (n == {n}) {{ {statement} return {n}; }}\n"))
        .collect();
    format!("int act(int n)\n{{\n{cases}    return n == 123456 ? -1 : 0;\n}}\n")
}

fn missed_requests(unit: &serde_json::Value) -> Vec<String> {
    missed_goals(unit).into_iter().filter(|goal| goal.starts_with("n ")).collect()
}

fn requests(numbers: std::ops::RangeInclusive<usize>) -> Vec<String> {
    numbers.map(|n| format!("n == {n} is true")).collect()
}

#[test]
fn workers_outlast_what_a_unit_does_and_no_test_repeats_it() {
    let victim = Folder::with(&[("precious", "data")]);
    let mut deeds = harms(&victim);
    deeds.extend(
        [
            "for (long fd = 0; fd < 1024; fd++) syscall(SYS_close, fd);",
            // The descriptor by which a worker talks to casewright.
            "char byte; syscall(SYS_read, 200, &byte, 1);",
            "syscall(SYS_write, 200, \"x\", 1);",
            "for (;;) puts(\"flood\");",
        ]
        .map(String::from),
    );
    let source = format!("{HEADERS}{}", each_on_request(&deeds));
    let generated = generate_with(&[("unit.c", &source)], &["--runs", "3000", "--criteria", "branch"], &[]);

    assert_eq!(missed_requests(&generated.unit), requests(1..=deeds.len()));
    assert_unharmed(&victim);
    assert_eq!(strays(&generated.says("act(123456)").folder), [""; 0]);
}

#[test]
fn a_unit_that_blocks_signals_and_spins_without_fuel_is_a_hang() {
    let spin = "sigset_t all; sigfillset(&all); sigprocmask(SIG_BLOCK, &all, NULL); __asm__ volatile(\"1: jmp 1b\");";
    let source =
        format!("{HEADERS}int act(int n)\n{{\n    if (n == 987654) {{ {spin} }}\n    return 0;\n}}\n");
    let generated = generate_with(&[("unit.c", &source)], &["--runs", "300", "--criteria", "branch"], &[]);

    assert_eq!(strays(&generated.finds(&["10: hang"]).folder), [""; 0]);
}

#[test]
fn a_unit_that_writes_over_the_shared_memory_spoils_no_other_test() {
    // Only shared memory that is writable takes MADV_REMOVE, which also clears the page.
    let source = |fill: u8| {
        format!(
            "{HEADERS}__attribute__((no_sanitize(\"address\", \"undefined\"))) void scribble(void)
            {{
                static char *const none = MAP_FAILED;
                char *near = mmap(NULL, 1 << 27, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *at = near;
                if (near == none || munmap(near, 1 << 27))
                    return;
                while (at < near + (1l << 30) && madvise(at, 4096, MADV_REMOVE))
                    at += 1 << 22;
                if (at >= near + (1l << 30))
                    return;
                while (!madvise(at - 4096, 4096, MADV_REMOVE))
                    at -= 4096;
                for (int i = 0; i < 1 << 14; i++)
                    at[i] = (char){fill};
            }}"
        )
    };
    let unit = "void scribble(void);\nint act(int n)\n{\n    if (n == 77) { scribble(); return 1; }\n    return n == 123456 ? -1 : n < 0 ? -2 : 0;\n}\n";
    for fill in [0, 0xA5] {
        let files = [("unit.c", unit), ("scribble.c", &source(fill))];
        let arguments = ["--link", "scribble.c", "--runs", "1500", "--criteria", "branch"];
        let generated =
            generate_with(&files, &arguments, &["scribble.c"]).says("CHECK_INT(-1, act(123456))").finds(&[]);
        assert_eq!(missed_requests(&generated.unit), requests(77..=77));
    }
}

/// Workers are built by clang, and suites are verified with gcc too.
fn only_under_gcc(statement: &str) -> String {
    format!("\n#ifndef __clang__\n{statement}\n#endif\n")
}

#[test]
fn a_test_that_misbehaves_only_outside_the_worker_is_left_out() {
    let victim = Folder::with(&[("precious", "data")]);
    let mut deeds = harms(&victim);
    deeds.push("for (;;) printf(\"%60000s\", \"\");".into());
    let hidden: Vec<String> = deeds.iter().map(|deed| only_under_gcc(deed)).collect();
    let folder = Folder::with(&[("unit.c", &format!("{HEADERS}{}", each_on_request(&hidden)))]);

    let stderr = folder.generate(&["unit.c", "--runs", "3000", "--criteria", "branch"]).ok().stderr;

    assert!(stderr.contains(&format!("{} tests were left out", deeds.len())), "{stderr}");
    for part in ["for one, test_act_returns_", " ended with ", " under cc with optimisation\n"] {
        assert!(stderr.contains(part), "{stderr}");
    }
    assert_eq!(missed_requests(&folder.report()["units"][0]), requests(1..=deeds.len()));
    assert_eq!(strays(&folder), [""; 0]);
    folder.build_and_run(&["out/test_unit.c"]).ok();
    assert_unharmed(&victim);
}

#[test]
fn a_mutant_that_would_do_harm_is_stopped_and_not_counted_as_killed() {
    let victim = Folder::with(&[("precious", "data")]);
    let deeds = harms(&victim);
    // Only the mutant with `||` gets inside.
    let function = |(number, deed): (usize, &String)| {
        format!(
            "int act{number}(int n)\n{{\n    if (n < 0 && n > 0) {{{}return 1; }}\n    return 0;\n}}\n",
            only_under_gcc(deed)
        )
    };
    let control = "int harmless(int n)\n{\n    if (n < 0 && n > 0) return 1;\n    return 0;\n}\n";
    let source = format!("{HEADERS}{control}{}", deeds.iter().enumerate().map(function).collect::<String>());
    let generated = generate_with(&[("unit.c", &source)], &["--runs", "3000"], &[]);

    let widened = items(&generated.unit["mutants"]).iter().filter(|mutant| mutant["replacement"] == "||");
    let kills: Vec<bool> = widened.map(|mutant| mutant["status"] == "killed").collect();
    assert_eq!(kills, [vec![true], vec![false; deeds.len()]].concat());
    assert_unharmed(&victim);
    assert_eq!(strays(&generated.folder), [""; 0]);
}
