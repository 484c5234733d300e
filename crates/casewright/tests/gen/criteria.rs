//! Each criterion's goals, on functions that are small enough to list them.

use serde_json::Value;

use crate::support::{Folder, Generated, generate_with, items, names};

fn generate(source: &str, criteria: &str) -> Generated {
    generate_with(&[("unit.c", source)], &["--criteria", criteria], &[])
}

/// The goals of a criterion that have a test, and those that have none, each in alphabetical order.
fn goals<'a>(generated: &'a Generated, criterion: &str) -> [Vec<&'a str>; 2] {
    [false, true].map(|is_missed| {
        let mut names = names(&generated.unit["goals"], |goal| {
            goal["criterion"] == criterion && goal["test"].is_null() == is_missed
        });
        names.sort();
        names
    })
}

#[test]
fn statements_need_fewer_tests_than_branches() {
    let source = "#define TWICE(x) do { x++; x++; } while (0)
        int f(int a) { int r = 0; if (a == 4711) TWICE(r); return r; r--; }";
    let generated = generate(source, "statement");
    assert_eq!(
        goals(&generated, "statement"),
        [vec!["statement TWICE(r)", "statement if (a == 4711)", "statement return r"], vec!["statement r--"]]
    );
    assert_eq!(goals(&generated, "branch"), [[""; 0]; 2]);
    assert_eq!(items(&generated.unit["tests"]).len(), 1);
}

#[test]
fn comparisons_are_tested_on_and_next_to_their_edges() {
    let source = "int f(int a) { return a > 5000; }\nint g(unsigned char b) { return b >= 255; }\nint h(float x) { return x < 2; }";
    let generated = generate(source, "boundary").covers_all();
    assert_eq!(goals(&generated, "boundary")[0].len(), 8, "no byte is above 255");
    let calls =
        ["f(4999)", "f(5000)", "f(5001)", "g(254)", "g(255)", "h(1.9999999f)", "h(2.0f)", "h(2.0000002f)"];
    calls.iter().fold(generated, |generated, call| generated.says(call));
}

#[test]
fn loops_are_taken_zero_times_once_and_more() {
    let source =
        "int f(unsigned char n, int k) { int i; for (i = 0; i < n; i++) if (i == k) break; return i; }";
    assert_eq!(
        goals(&generate(source, "path").covers_all(), "path")[0],
        [
            "path !(i < n)",
            "path i < n, !(i == k), !(i < n)",
            "path i < n, !(i == k), i < n, more turns, !(i < n)",
            "path i < n, !(i == k), i < n, more turns, i == k",
            "path i < n, i == k",
        ]
    );
}

#[test]
fn paths_lead_through_switches_and_gotos_and_some_are_infeasible() {
    let source = "int f(unsigned char a) {
        again: switch (a) { case 9: a = 1; goto again; case 1: return 1; }
        return a > 9 ? 2 : 3; }
        int g(void) { return 1; }";
    let generated = generate(source, "path");
    let [covered, missed] = goals(&generated, "path");
    assert_eq!(
        covered,
        [
            "path !(a > 9)",
            "path a > 9",
            "path case 1",
            "path case 9, more turns, case 1",
            "path straight through"
        ]
    );
    assert_eq!(missed, ["path case 9, more turns, !(a > 9)", "path case 9, more turns, a > 9"]);
}

#[test]
fn the_cap_on_paths_is_told() {
    let tests: String = (0..30).map(|bit| format!("if (a >> {bit} & 1) r++;\n")).collect();
    let generated = generate(&format!("int f(unsigned a) {{ int r = 0; {tests} return r; }}"), "path");
    assert!(generated.stderr.contains("f has more paths than the cap of 64"), "{}", generated.stderr);
    assert_eq!(goals(&generated, "path").concat().len(), 64);
}

#[test]
fn each_definition_is_carried_to_each_use_that_it_can_reach() {
    let source = "int f(short a) { int x = 1, y = 0; if (a > 7) x = 2; if (a > 9) { int x = 5; y += x; y += 3; } if (a == 99) return x; return y; }";
    let generated = generate(source, "dataflow");
    let [covered, missed] = goals(&generated, "dataflow");
    assert_eq!(
        covered,
        [
            "flow of a from the call to a == 99",
            "flow of a from the call to a > 7",
            "flow of a from the call to a > 9",
            "flow of x from x = 2 to return x",
            "flow of x from x = 5 to y += x",
            "flow of y from y += 3 to return y",
            "flow of y from y += x to y += 3",
            "flow of y from y = 0 to return y",
            "flow of y from y = 0 to y += x",
        ]
    );
    assert_eq!(missed, ["flow of x from x = 1 to return x"]);
}

#[test]
fn masking_proves_a_condition_that_the_strict_rule_cannot() {
    let source = "int f(_Bool a, _Bool b, _Bool c) { return (a && b) || (!a && c); }";
    let proven = |criteria| {
        let decision = generate(source, criteria).unit["decisions"][0].clone();
        let is_proven = |condition: &Value| !condition["proven_by"].is_null();
        (
            decision["masking"] == true,
            items(&decision["conditions"]).iter().map(is_proven).collect::<Vec<_>>(),
        )
    };
    assert_eq!(proven("mcdc"), (false, vec![true, true, false, true]));
    assert_eq!(proven("masking-mcdc"), (true, vec![true; 4]));
    Folder::with(&[("unit.c", source)])
        .generate(&["unit.c", "--criteria", "mcdc,masking-mcdc"])
        .refused("one rule");
}

#[test]
fn the_partner_of_a_vector_is_found_behind_a_magic_number() {
    // Each condition's outcomes are easy in one context; the pair needs `c` in the other.
    let source = "int f(int a, int b, int c) { return (a > 0 || b * 3L == 370371) && c - (long)b == 77777; }";
    for seed in 1..=5 {
        let generated =
            generate_with(&[("unit.c", source)], &["--criteria", "mcdc", "--seed", &seed.to_string()], &[]);
        assert_eq!(generated.unit["functions"][0]["mcdc"]["covered"], 3, "seed {seed}");
    }
}

#[test]
fn all_criteria_work_together_on_gnu_c() {
    let source = include_str!("../cases/gnu_and_c11.c");
    let generated = generate(source, "statement,branch,mcdc,boundary,path,dataflow,mutation");
    for criterion in ["statement", "branch", "boundary", "path", "dataflow"] {
        assert!(!goals(&generated, criterion)[0].is_empty(), "{criterion}");
    }
}
