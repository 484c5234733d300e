//! `worst` varies every input, and keeps to a limit only what it has measured.

use super::{cost, interrupted, result, worst};
use crate::support::Folder;

#[test]
fn a_global_that_only_gets_a_default_is_an_input() {
    let source = "struct { unsigned char pending; int sum; unsigned char weights[4]; } job;
        extern unsigned char retries;
        unsigned char depth; static unsigned char ticks;
        void job_reset(void) { job.pending = 1; job.sum = 0; job.weights[0] = 1; depth = 0; }
        void push(void) { if (depth < 4) depth++; }
        __attribute__((unused)) static void on_timer(void) { ticks = ticks < 6 ? ticks + 1 : 6; }
        void drain(void) { while (job.pending) { job.pending--; job.sum++; } }
        void weigh(void) { for (int i = 0; i < job.weights[2]; i++) job.sum++; }
        void retry(void) { for (int i = 0; i < retries; i++) job.sum++; }
        void unwind(void) { for (int i = 0; i < depth + ticks; i++) job.sum++; }";
    let folder = Folder::with(&[("unit.c", source), ("other.c", "unsigned char retries = 2;")]);
    for (function, steps) in [("drain", 766), ("weigh", 511), ("retry", 511), ("unwind", 21)] {
        worst(&folder, function, &["--link", "other.c", "--runs", "10000"]).ok();
        assert_eq!(cost(&folder, "steps"), steps, "{function}");
        folder.build_and_run(&[&format!("out/worst_{function}.c"), "other.c"]).ok();
    }
}

#[test]
fn so_is_a_public_member_or_a_text() {
    let folder = Folder::with(&[
        ("unit.h", "typedef struct { unsigned char turns; int sum; } filter;"),
        (
            "unit.c",
            "#include \"unit.h\"
            const char *label;
            void label_init(void) { label = \"on\"; }
            int width(void) { int n = 0; while (label[n]) n++; return n; }
            void filter_init(filter *f) { f->turns = 2; f->sum = 0; }
            void filter_run(filter *f) { for (int i = 0; i < f->turns; i++) f->sum ^= i; }",
        ),
    ]);
    for (function, steps) in [("filter_run", 511), ("width", 18)] {
        worst(&folder, function, &["--size", "8", "--runs", "5000"]).ok();
        assert_eq!(cost(&folder, "steps"), steps, "{function}");
    }
}

#[test]
fn a_buffer_gets_the_fixed_length_that_the_code_needs() {
    let source =
        "int changes(const int a[]) { int n = 0; for (int i = 1; i < N; i++) n += a[i] != a[0]; return n; }
        static int own[N]; int own_changes(void) { return changes(own); }
        void clear(int out[]) { for (int i = 0; i < N; i++) out[i] = 0; }";
    let folder = Folder::with(&[("unit.c", source)]);
    for items in [90, 700] {
        let flag = format!("-DN={items}");
        let run = worst(&folder, "changes", &["--runs", "500", "--", &flag]).ok();
        assert!(run.stderr.contains(&format!("needs {items} items")), "{}", run.stderr);
        assert_eq!(cost(&folder, "steps"), 2 * items);
    }
    worst(&folder, "clear", &["--runs", "500", "--", "-DN=700"]).ok();
}

#[test]
fn a_large_size_reaches_a_buffer_of_unknown_length_but_no_script() {
    let source = "int ready(void);
        int span(const short *items) { int n = 0; while (items[n] != 0) n++; return n; }
        int poll_all(void) { int n = 0; for (int i = 0; i < 20; i++) if (ready() == i) n++; return n; }";
    let folder = Folder::with(&[("unit.c", source)]);
    worst(&folder, "span", &["--size", "400", "--runs", "10000"]).ok();
    assert!((700..=800).contains(&cost(&folder, "steps")), "{}", result(&folder));
    worst(&folder, "poll_all", &["--runs", "5000"]).ok();
    folder.build_and_run(&["out/worst_poll_all.c"]).ok();
}

#[test]
fn a_call_that_never_returns_counts_against_the_limit() {
    let source = "#include <stdlib.h>
        int deep(unsigned n) { volatile int own = 1; return n ? deep(n - 1) & own : 0; }
        void grab(unsigned n) { char *volatile block = malloc(n); free(block); }
        int late(int a) { volatile int i = 0; while (a == 5 && i < 900) i++; return 9 / (i - 900); }";
    let folder = Folder::with(&[("unit.c", source)]);
    for (function, cost, limit, cause) in [
        ("deep", "stack", "100000000", "stack overflow"),
        ("grab", "heap", "100000000", "too much memory"),
        ("late", "steps", "100", "division by zero"),
    ] {
        let run = worst(&folder, function, &["--cost", cost, "--limit", limit, "--runs", "1000"]);
        assert!(run.status == Some(1) && run.stdout.contains(cause), "{}{}", run.stdout, run.stderr);
    }
}

#[test]
fn the_stack_of_a_library_counts_too() {
    let source = "#include <stdio.h>
        static int __attribute__((noinline)) own(int a) { volatile char room[64]; room[0] = a; return room[0]; }
        int f(unsigned char a) { if (a == 7) return own(a); if (a == 9) return printf(\"%d\", a) > 0; return 0; }";
    let folder = Folder::with(&[("unit.c", source)]);
    worst(&folder, "f", &["--cost", "stack", "--runs", "3000"]).ok();
    assert_eq!(result(&folder)["sizes"][0]["inputs"][0]["code"], "f(9);");
}

#[test]
fn code_that_no_run_reached_is_named() {
    let folder = Folder::with(&[(
        "unit.c",
        "static int mode;\nint f(int a) {\nif (mode)\nreturn a / 3;\nreturn 0; }",
    )]);
    let run = worst(&folder, "f", &["--limit", "9", "--runs", "500"]).ok();
    assert!(run.stderr.contains("no run came to line 4,"), "{}", run.stderr);
}

#[test]
fn an_interrupted_search_gives_no_verdict() {
    let folder = Folder::with(&[("unit.c", "int f(int a) { return a & 1; }")]);
    let run = interrupted(&folder, &["worst", "--limit", "100"]);
    assert_eq!(run.status, Some(130), "{}", run.stdout);
    assert!(!run.stdout.contains("No input was seen"), "{}", run.stdout);
}
