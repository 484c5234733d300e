//! `--shard`: the parts of a job add up to the whole, and nothing else passes for them.

use serde_json::Value;

use crate::reports::casewright;
use crate::support::{Folder, items};

const FILES: [(&str, &str); 4] = [
    (
        "a/util.c",
        "int twice(short n) { return n > 700 ? 0 : n * 2; }\nint half(int n) { return n < 0 ? 0 : n / 2; }\n",
    ),
    ("b/util.c", "int share(int total, int count) { return total / count; }\n"),
    ("table.c", "const int table[] = {1, 2, 3};\n"),
    (
        "test.c",
        "#include \"a/util.c\"\n#include \"b/util.c\"\nint main(void) { return twice(4) != 8 || share(6, 2) != 3; }\n",
    ),
];

/// Without what depends on the clock.
fn timeless(json: &str) -> Value {
    let mut report: Value = serde_json::from_str(json).unwrap();
    for unit in report["units"].as_array_mut().unwrap() {
        unit.as_object_mut().unwrap().retain(|name, _| !name.ends_with("_seconds"));
        for moment in unit.get_mut("timeline").into_iter().flat_map(|all| all.as_array_mut().unwrap()) {
            moment["seconds"].take();
        }
    }
    report
}

/// Runs each part on a machine of its own, and the whole job on one more. Gives the parts' reports.
fn split(settings: &str, job: &[&str], count: usize, gathering: &Folder) -> Vec<Value> {
    let run = |more: &[&str]| {
        let machine = Folder::with(&FILES);
        machine.write("casewright.toml", settings);
        casewright(&machine, &[job, &["-o", "out", "-j", "1"], more].concat()).ok();
        machine.read("out/report.json")
    };
    let names: Vec<String> = (1..=count).rev().map(|number| number.to_string()).collect();
    let part = |name: &String| {
        let json = run(&["--shard", &format!("{name}/{count}")]);
        gathering.write(&format!("{name}/report.json"), &json);
        timeless(&json)
    };
    let parts = names.iter().map(part).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let merged = casewright(gathering, &[&["report", "--format", "json"], &names[..]].concat()).ok();
    // The reports hold the suites and the reproducers, so those are the same too.
    assert_eq!(timeless(&merged.stdout), timeless(&run(&[])));
    parts
}

#[test]
fn the_parts_of_gen_make_the_unsharded_result_and_only_they_do() {
    let folder = Folder::with(&FILES);
    let job = ["gen", "b/util.c", "table.c", "a/util.c", "--runs", "2000"];
    let parts = split("", &job, 4, &folder);
    assert_eq!(Vec::from_iter(parts.iter().map(|part| items(&part["units"]).len())), [0, 0, 1, 1]);

    let report = |arguments: &[&str]| casewright(&folder, &[&["report"], arguments].concat());
    report(&["1", "2", "4"]).refused("part 3 of 4 of the gen job is missing");
    report(&["1", "2", "3", "4", "./2"])
        .refused("part 2 of 4 is repeated, in 2/report.json and ./2/report.json");
    assert!(
        report(&["1", "--partial"]).ok().stderr.contains("parts 2, 3, 4 of 4 of the gen job are missing")
    );
    assert_eq!(report(&["1", "--partial", "--fail-under", "0"]).status, Some(1));
    assert_eq!(report(&["1", "2", "3", "4", "--fail-on-findings"]).status, Some(1));

    // The last part is empty, so it is quick to make again in other ways.
    let stranger = |more: &[&str], cause: &str| {
        casewright(&folder, &[&job[..], &["-o", "other", "--shard", "4/4"], more].concat()).ok();
        report(&["1", "2", "3", "other"])
            .refused(&format!("parts of different jobs; they differ in {cause}"));
    };
    stranger(&["-j", "1", "--seed", "2"], "--seed (`1` and `2`)");
    stranger(&["-j", "2"], "the effort (`--runs 2000 -j 1` and `--runs 2000 -j 2`)");
    stranger(&["-j", "1", "--", "-DX"], "the compiler flags");
    folder.write("b/util.c", "int share(void) { return 1; }\n");
    stranger(&["-j", "1"], "the sources");
}

#[test]
fn the_mutants_of_each_file_are_spread_over_the_parts_of_mutate() {
    let claim = |name| format!("[[justified]]\nfunction = \"twice\"\nmutant = \"{name}\"\nreason = \"no\"\n");
    let settings = ["gone", "n > 700 -> n >= 700", "n * 2 -> n * 3"].map(claim).concat();
    let job = ["mutate", "b/util.c", "a/util.c", "--build", "cc test.c -o test", "--test", "./test"];
    let parts = split(&settings, &job, 3, &Folder::with(&[]));
    let size = |part: &Value| items(&part["units"]).iter().map(|unit| items(&unit["mutants"]).len()).sum();
    let sizes: Vec<usize> = parts.iter().map(size).collect();
    assert!(
        sizes.iter().all(|size| *size >= 3 && sizes.iter().all(|other| size.abs_diff(*other) <= 1)),
        "{sizes:?}"
    );
}

#[test]
fn a_part_takes_no_gate_and_only_gen_and_mutate_have_parts() {
    let folder = Folder::with(&FILES);
    let job = ["mutate", "b/util.c", "-o", "out", "--build", "false", "--test", "false", "--shard"];
    casewright(&folder, &[&job[..], &["1/2", "--fail-under", "5"]].concat())
        .refused("give it to `casewright report`");
    casewright(&folder, &[&job[..], &["0/2"]].concat()).refused("K from 1 to N");
    folder
        .search("worst", &["b/util.c", "--function", "share", "--shard", "1/2"])
        .refused("only gen and mutate");
    // The file has one mutant, so this part builds nothing.
    casewright(&folder, &[&job[..], &["2/2"]].concat()).ok();
    assert_eq!((items(&folder.report()["units"]).len(), &folder.report()["part"]["number"]), (0, &2.into()));
}
