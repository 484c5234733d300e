//! Suites over a project's life: their names, their groups, and what edits of the code do to them.

use crate::support::{Folder, items, missed_goals};

const SUITE: &str = "out/test_unit.c";

const LAMP_HEADER: &str = "#include <stddef.h>
#define LAMP_MAX 100
int lamp_set(int level);
int lamp_is_used(void);
int lamp_share(int parts);
char *lamp_label(const char *text, size_t len);
";
const LAMP: &str = r#"#include <stdlib.h>
#include <string.h>
#include "lamp.h"
#include "bus.h"
#define HIDDEN_ERROR (-4)
extern int board_ready;
static int hidden_count(void) { static int count; return ++count; }
int lamp_set(int level) { if (level > LAMP_MAX) return HIDDEN_ERROR; return board_ready ? bus_write(level) : 1; }
int lamp_is_used(void) { if (hidden_count() > 1) return 1; return 0; }
int lamp_share(int parts) { return LAMP_MAX / parts; }
char *lamp_label(const char *text, size_t len)
{
    char *copy = calloc(len + 1, 1);
    if (copy)
        memcpy(copy, text, len);
    return copy;
}
"#;

const GAUGE: &str = r#"#include <ctype.h>
#define RESET_COMMAND 41
typedef struct { unsigned mark; int weight; } box;
static int peak;
void bus_send(int byte);
void box_init(box *b) { b->mark = 0xA1u; b->weight = 1; }
int box_weight(const box *b) { return b->mark == 0xA1u && b->weight > 0 ? b->weight : -1; }
void gauge_note(int level) { if (level > 5) peak = level; }
int gauge_digit(const char *s) { if (isdigit((unsigned char)*s)) return 1; return 0; }
void gauge_read(int *state, int scale) { if (scale == 3) *state = 12; }
static void send(int byte) { bus_send(byte); }
void gauge_reset(void) { send(RESET_COMMAND); }
void gauge_speed(int speed) { if (speed == 41) send(speed); }
int gauge_cell(const int *cell) { if (!cell) return -1; return *cell; }
int gauge_share(int total, int parts) { return total / parts; }
"#;

#[test]
fn a_public_suite_links_its_unit_and_outlasts_private_renames() {
    let folder = Folder::with(&[
        ("unit.c", LAMP),
        ("lamp.h", LAMP_HEADER),
        ("bus.h", "int bus_write(int value);\n"),
        ("real.txt", "a \"real\" sample\n"),
        ("casewright.toml", "samples = [\"real.txt\"]"),
        ("bare.c", "int bare(int n) { return n; }\n"),
    ]);
    let arguments = ["unit.c", "--public-only", "--runs", "4000", "--add", "lamp_set(LAMP_MAX)"];
    folder.search("gen", &arguments).ok();

    let suite = folder.read(SUITE);
    let unit = &folder.report()["units"][0];
    assert_eq!(missed_goals(unit), [""; 0]);
    assert!(items(&unit["mutants"]).iter().any(|mutant| mutant["status"] == "killed"));
    assert!(!suite.contains("#include \"../unit.c\"") && !suite.contains("HIDDEN_ERROR,"), "{suite}");
    for text in [
        "#include \"../lamp.h\"",
        "calloc_stub.fails_on_call",
        r#""a \"real\" sample\n""#,
        "lamp_set(LAMP_MAX)",
    ] {
        folder.holds(SUITE, text);
    }
    assert!(
        folder
            .run_as_told("out/findings/unit.lamp_share-division-by-zero.c")
            .stderr
            .contains("division by zero")
    );

    folder.edit("unit.c", "hidden_count", "next_use");
    folder.edit("unit.c", "HIDDEN_ERROR", "TOO_BRIGHT");
    folder.run_as_told(SUITE).ok();
    assert!(folder.ctest("out").contains("100% tests passed"));
    folder.brief(&["unit.c"]).refused("was written with --public-only");
    folder.brief(&["bare.c", "--public-only"]).refused("--public-only needs a header");
}

#[test]
fn names_and_groups_stay_true_through_edits() {
    let folder = Folder::with(&[("unit.c", GAUGE)]);
    folder.brief(&["unit.c"]).ok();

    let suite = folder.read(SUITE);
    let (_, tests) = suite.split_once("\n/* unit.c:").unwrap();
    let (public, private) = tests.split_once("/* Tests of private parts").unwrap();
    assert!(!public.contains("peak") && !public.contains(".mark =") && private.contains("peak"), "{suite}");
    for text in
        ["when_isdigit_is_nonzero", "sets_state_to_12_when_scale_is_3", "int the_state", "gauge_speed(41)"]
    {
        folder.holds(SUITE, text);
    }
    assert_eq!(suite.matches("static void test_gauge_read_sets").count(), 1, "{suite}");

    folder.edit("unit.c", "if (!cell) return -1; ", "");
    let crashed = folder.run_as_told(SUITE).stdout;
    assert!(crashed.contains("FAIL test_gauge_cell") && crashed.ends_with(" 1 failed\n"), "{crashed}");

    folder.write("unit.c", format!("/* A new first line. */\n{GAUGE}"));
    for removed in ["unsigned mark; ", "b->mark = 0xA1u; ", "b->mark == 0xA1u && "] {
        folder.edit("unit.c", removed, "");
    }
    folder.brief(&["unit.c", "--accept"]).ok();

    let accepted = folder.read(SUITE);
    let untouched = |suite: &str| {
        let (_, rest) = suite.split_once("/* gauge_digit */").unwrap();
        rest.split_once("/* Tests of private parts").unwrap().0.to_string()
    };
    assert!(!accepted.contains("mark"), "{accepted}");
    assert_eq!(untouched(&accepted), untouched(&suite));
    folder.holds("out/findings/unit.gauge_share-division-by-zero.c", "unit.c:16");
}

#[test]
fn a_rerun_adds_a_test_that_fails_if_a_fix_is_undone() {
    let buggy = "int is_leap(unsigned year) { return year % 4 == 0; }\nint one(void) { return 1; }";
    let fixed = buggy.replace("year % 4 == 0", "(0x1111111111111101ull >> year % 64) & 1");
    let folder = Folder::with(&[("unit.c", buggy)]);
    let arguments = ["unit.c", "--runs", "8000", "--operators", "negation", "--accept"];
    folder.search("gen", &arguments).ok();

    folder.write("unit.c", &fixed);
    folder.search("gen", &arguments).ok();

    folder.holds(SUITE, "Fails if an earlier version of is_leap comes back");
    assert!(!folder.read("out/report.json").contains("reversal"));
    let suite = folder.read(SUITE);
    folder.search("gen", &arguments).ok();
    assert_eq!(folder.read(SUITE), suite);
    folder.write("unit.c", buggy);
    assert_eq!(folder.run_as_told(SUITE).status, Some(1));
}

#[test]
fn a_harmless_change_to_an_early_function_is_judged_beside_a_later_one() {
    let before =
        "unsigned twice(unsigned n) { return n * 2; }\nint least(int a, int b) { return a < b ? a : b; }";
    let folder = Folder::with(&[("unit.c", before)]);
    let arguments = ["unit.c", "--runs", "30000"];
    folder.search("gen", &arguments).ok();

    folder.write("unit.c", before.replace("n * 2", "n + n").replace("a < b ? a : b", "a > b ? b : a"));
    folder.search("gen", &arguments).ok();

    folder.run_as_told(SUITE).ok();
}
