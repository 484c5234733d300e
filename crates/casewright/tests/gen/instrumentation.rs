//! Seeded properties of the probes: they change no behaviour, and they count as llvm-cov does.

use casewright_search::Rng;
use serde_json::Value;

use crate::support::{Folder, items, missed_goals};

const INTEGERS: [&str; 14] = [
    "a",
    "u",
    "c",
    "w",
    "l",
    "b.low",
    "b.high",
    "(n++ & 3)",
    "(a = -(a & 7))",
    "-1",
    "3u",
    "sizeof(int)",
    "'a'",
    "(2 > 1)",
];
const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

fn integer(rng: &mut Rng, depth: u32) -> String {
    match rng.below(if depth == 0 { 1 } else { 6 }) {
        0..3 => (*rng.pick(&INTEGERS).unwrap()).into(),
        3 => format!("({} & {})", rng.pick(&INTEGERS[..7]).unwrap(), rng.pick(&INTEGERS[9..]).unwrap()),
        4 => format!(
            "({} ? {} : {})",
            condition(rng, depth - 1),
            integer(rng, depth - 1),
            integer(rng, depth - 1)
        ),
        _ => format!("!!({})", condition(rng, depth - 1)),
    }
}

fn condition(rng: &mut Rng, depth: u32) -> String {
    let comparison = rng.pick(&COMPARISONS).unwrap();
    match rng.below(if depth == 0 { 5 } else { 8 }) {
        // The other side has no side effect, as the two are not sequenced.
        0 | 1 => format!(
            "{} {comparison} {}",
            integer(rng, depth),
            rng.pick(&["u", "c", "w", "l", "b.low", "b.high", "-1", "3u"]).unwrap()
        ),
        2 => format!(
            "{} {comparison} {}",
            rng.pick(&["f", "d", "(f / d)", "(d - d)"]).unwrap(),
            rng.pick(&["f", "l", "0.1", "0.1f"]).unwrap()
        ),
        3 => format!("text + (u & 1) {comparison} text + (c & 1)"),
        4 => (*rng.pick(&["f", "b.high", "(w & 0x100000000)", "!l", "(c & 1 ? text : 0)"]).unwrap()).into(),
        5 => format!("!({})", condition(rng, depth - 1)),
        _ => format!(
            "({} {} {})",
            condition(rng, depth - 1),
            rng.pick(&["&&", "||"]).unwrap(),
            condition(rng, depth - 1)
        ),
    }
}

/// Each check holds a value from the instrumented build, and is run against plain builds.
/// So any difference shows as a test without its check.
#[test]
fn instrumented_and_plain_builds_agree() {
    for seed in 1..=3 {
        let mut rng = Rng::new(seed, 0);
        let function = |number| {
            format!(
                "long f{number}(int a, unsigned u, signed char c, unsigned long w, long l, float f, double d, struct bits b) {{
                    int n = 0; long r = 0; if ({}) r += 1; r += 2 * !({}); switch ({}) {{ case -1: r += 4; case 3 ... 97: r += 8; }}
                    return r * 1000 + n * 10 + (a & 7); }}\n",
                condition(&mut rng, 3),
                condition(&mut rng, 2),
                integer(&mut rng, 1)
            )
        };
        let functions: String = (0..25).map(function).collect();
        let source = format!(
            "struct bits {{ unsigned low : 3; int high : 5; }};\nstatic const char text[] = \"ab\";\n{functions}"
        );
        let folder = Folder::with(&[("unit.c", &source)]);

        let criteria =
            ["branch,mcdc", "statement,boundary,masking-mcdc", "branch,path,dataflow"][seed as usize - 1];
        let run = folder.generate(&["unit.c", "--criteria", criteria]).ok();

        let report = folder.report();
        let tests = items(&report["units"][0]["tests"]);
        assert!(tests.len() > 60, "seed {seed}: only {} tests", tests.len());
        assert!(!run.stderr.contains("left out"), "seed {seed}: {}", run.stderr);
        assert_eq!(tests.iter().find(|test| test["checks"] == 0), None, "seed {seed}:\n{source}");
    }
}

fn decision(rng: &mut Rng, depth: u32) -> String {
    match depth == 0 || rng.one_in(4) {
        true => format!(
            "{} {} {}",
            rng.pick(&["a", "b", "c"]).unwrap(),
            rng.pick(&COMPARISONS).unwrap(),
            rng.below(3)
        ),
        false => format!(
            "({} {} {})",
            decision(rng, depth - 1),
            rng.pick(&["&&", "||"]).unwrap(),
            decision(rng, depth - 1)
        ),
    }
}

#[test]
fn branch_and_mcdc_counts_equal_llvm_covs() {
    let mut rng = Rng::new(1, 0);
    let function = |number| {
        format!(
            "int f{number}(int a, int b, int c) {{\nif ({})\nreturn 1;\nswitch (a) {{ case 1: return 2; case 2: b++; }}\nreturn 0; }}\n",
            decision(&mut rng, 3)
        )
    };
    let folder = Folder::with(&[("unit.c", &(0..30).map(function).collect::<String>())]);
    folder.generate(&["unit.c"]).ok();
    folder
        .run(
            "clang-19",
            &[
                "-w",
                "-fprofile-instr-generate",
                "-fcoverage-mapping",
                "-fcoverage-mcdc",
                "out/test_unit.c",
                "-o",
                "suite",
            ],
        )
        .ok();
    folder.run(folder.path("suite"), &[]).ok();
    folder.run("llvm-profdata-19", &["merge", "default.profraw", "-o", "all.profdata"]).ok();
    let export = folder.run("llvm-cov-19", &["export", "suite", "-instr-profile=all.profdata"]).ok().stdout;
    let export: Value = serde_json::from_str(&export).unwrap();
    let theirs = items(&export["data"][0]["files"])
        .iter()
        .find(|file| file["filename"].as_str().unwrap().ends_with("/unit.c"))
        .unwrap();

    let report = folder.report();
    let unit = &report["units"][0];
    assert!(!missed_goals(unit).is_empty(), "some generated conditions should be infeasible");
    for (our_name, their_name) in [("covered", "covered"), ("total", "count")] {
        let ours: u64 = items(&unit["functions"])
            .iter()
            .map(|function| function["branches"][our_name].as_u64().unwrap())
            .sum();
        assert_eq!(ours, theirs["summary"]["branches"][their_name]);
    }
    let verdicts = |decision: &Value| {
        items(&decision["conditions"])
            .iter()
            .map(|condition| !condition["proven_by"].is_null())
            .collect::<Value>()
    };
    let their_verdicts: Vec<_> =
        items(&theirs["mcdc_records"]).iter().map(|record| items(record).last().unwrap().clone()).collect();
    assert_eq!(items(&unit["decisions"]).iter().map(verdicts).collect::<Vec<_>>(), their_verdicts);
}
