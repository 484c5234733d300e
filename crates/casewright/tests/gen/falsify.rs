//! `falsify`, on single calls and on controllers.

use serde_json::Value;

use crate::support::{Folder, Run, items};

mod evidence;

const ACCOUNT: &str = "#include <assert.h>
#define LIMIT 5000
int balance;
void deposit(unsigned char amount) { if (balance < LIMIT) balance += amount; }
int withdraw(short amount) { if (amount > balance + (amount == 300)) return -1; balance -= amount; return 0; }
int half(int a) { assert(a * 3L != 370371); return a / 2; }
";

fn falsify(folder: &Folder, function: &str, more: &[&str]) -> Run {
    folder.search("falsify", &[&["unit.c", "--function", function], more].concat())
}

fn result(folder: &Folder) -> Value {
    folder.report()["units"][0]["falsification"].clone()
}

#[track_caller]
fn is_broken(run: Run) -> String {
    assert_eq!(run.status, Some(1), "{}\n{}", run.stdout, run.stderr);
    run.stdout
}

fn example(unit: &str) -> Folder {
    let examples = format!("{}/../../examples/falsify", env!("CARGO_MANIFEST_DIR"));
    let folder = Folder::with(&[]);
    for (name, copy) in [
        (unit, "unit.c"),
        ("boiler.h", "boiler.h"),
        ("boiler_plant.c", "plant.c"),
        ("casewright.toml", "casewright.toml"),
    ] {
        folder.write(copy, std::fs::read(format!("{examples}/{name}")).unwrap());
    }
    folder
}

#[test]
fn a_violation_behind_earlier_calls_becomes_a_failing_test() {
    let folder = Folder::with(&[("unit.c", ACCOUNT)]);
    let finds_it = |seed: &u32| {
        let options = [
            "--property",
            "result == 0 implies old(balance) >= amount",
            "--seed",
            &seed.to_string(),
            "--runs",
            "600000",
        ];
        let text = falsify(&folder, "withdraw", &options).stdout;
        text.contains("amount = 300") && text.contains("old(balance) = 299")
    };
    // The margin is zero at every withdrawal of the whole balance, so it gives no lead by itself.
    assert_eq!((1..=5).filter(finds_it).take(3).count(), 3);
    assert!(
        is_broken(folder.build_and_run(&["out/violation_withdraw.c"]))
            .contains("old_balance >= amount is false")
    );
    folder.write("unit.c", ACCOUNT.replace(" + (amount == 300)", ""));
    folder.build_and_run(&["out/violation_withdraw.c"]).ok();
}

#[test]
fn without_a_violation_the_smallest_margin_is_told() {
    let folder = Folder::with(&[("unit.c", "double f(unsigned char a) { return a == 93 ? 7.5 : a % 7; }")]);
    let run =
        falsify(&folder, "f", &["--property", "fabs(result) < 10 && (a > 255 implies result == 1)"]).ok();
    assert!(
        run.stdout.contains("This is no proof.") && run.stderr.contains("the premise `a > 255` never held"),
        "{}",
        run.stderr
    );
    falsify(&folder, "f", &["--property", "result < 10"]).ok();
    assert_eq!(result(&folder)["margin"], 2.5);
}

#[test]
fn assumptions_narrow_the_inputs_and_unmet_ones_are_no_success() {
    let folder = Folder::with(&[("unit.c", ACCOUNT)]);
    let with = |assumption| falsify(&folder, "half", &["--property", "result <= a", "--assume", assumption]);
    with("a >= 0").ok();
    assert!(is_broken(with("a * 7L == -86415")).contains("a = -12345"));
    with("a > 5 && a < 3").refused("meets the assumptions");
}

#[test]
fn the_units_assertions_can_be_the_properties() {
    let folder = Folder::with(&[("unit.c", ACCOUNT)]);
    assert!(
        is_broken(falsify(&folder, "half", &["--asserts"]))
            .starts_with("The assertion at unit.c:6 fails by a call of half.\n  a = 123457\n")
    );
    assert!(folder.build_and_run(&["out/violation_half.c"]).stderr.contains("Assertion"));
    falsify(&folder, "half", &["--asserts", "--", "-DNDEBUG"]).refused("no assertions");
}

#[test]
fn a_guard_protects_what_follows_it() {
    let folder = Folder::with(&[("unit.c", "int f(const int *p, int b) { return p && b ? *p == 41 : 0; }")]);
    let run =
        falsify(&folder, "f", &["--property", "p != NULL && b != 0 implies *p / 2 != 20 || 100 / b != 4"]);
    assert!(!run.stderr.contains("fault"), "{}", run.stderr);
    is_broken(run);
    is_broken(folder.build_and_run(&["out/violation_f.c"]));
}

#[test]
fn a_mistake_is_pointed_at_with_the_near_name() {
    let folder = Folder::with(&[("unit.c", ACCOUNT)]);
    let with = |property| falsify(&folder, "deposit", &["--property", property]);
    with("amount > 0 && balanse < LIMIT").refused(
        "there is no `balanse`; did you mean `balance`?\n  amount > 0 && balanse < LIMIT\n                ^",
    );
    with("balance < hallf(4)").refused("there is no function `hallf`; did you mean `half`?");
    with("balance->x").refused("is not a pointer\n  balance->x\n           ^");
    with("result > 0").refused("has no result");
    with("always balance > 0").refused("only for a property over --steps");
    falsify(&folder, "deposti", &["--asserts"]).refused("did you mean `deposit`?");
    falsify(&folder, "deposit", &["--asserts", "--steps", "9", "--init", "halve"])
        .refused("did you mean `half`?");
    folder.write("unit.c", "int f(float gain) { return gain > 2; }");
    falsify(&folder, "f", &["--property", "result", "--steps", "9"]).refused("`gain` needs a range");
}

#[test]
fn the_boiler_is_falsified_where_random_search_fails_and_its_mended_version_is_not() {
    let folder = example("boiler.c");
    let property = "level < 350 implies eventually[0,20] level > 400";
    let common = [
        "--link",
        "plant.c",
        "--init",
        "boiler_init",
        "--plant",
        "plant_step",
        "--steps",
        "400",
        "--property",
        property,
    ];
    let with = |more: &[&str]| falsify(&folder, "boiler_step", &[&common, more].concat());
    with(&["--algorithm", "random", "--runs", "20000"]).ok();
    with(&["--runs", "20000", "--", "-DMENDED"]).ok();
    for seed in 1..=4 {
        is_broken(with(&["--seed", &seed.to_string()]));
    }
    is_broken(folder.build_and_run(&["out/violation_boiler_step.c", "plant.c"]));
    folder.build_and_run(&["-DMENDED", "out/violation_boiler_step.c", "plant.c"]).ok();

    let steps = result(&folder)["violation"]["steps"].as_u64().unwrap();
    let trace = folder.read("out/violation_boiler_step.csv");
    assert!((150..220).contains(&steps), "{steps}");
    assert_eq!((trace.lines().next(), trace.lines().count() as u64), (Some("step,load,level"), steps + 1));
    let levels: Vec<f64> =
        trace.lines().rev().take(21).map(|row| row.rsplit(',').next().unwrap().parse().unwrap()).collect();
    assert!(levels[20] < 350.0 && levels.iter().all(|&level| level <= 400.0), "{levels:?}");
    assert!(folder.read("out/violation_boiler_step.svg").contains("level &lt; 350"));
}

#[test]
fn operators_of_time_judge_only_what_was_run() {
    let folder = Folder::with(&[(
        "unit.c",
        "static int on; int tick(_Bool pressed) { on = pressed ? on + 1 : 0; return on; }",
    )]);
    let steps = |property| {
        let status =
            falsify(&folder, "tick", &["--steps", "30", "--runs", "5000", "--property", property]).status;
        (status, result(&folder)["violation"]["steps"].as_u64())
    };
    assert_eq!(steps("result < 12"), (Some(1), Some(12)));
    assert_eq!(steps("result < 31"), (Some(0), None));
    assert_eq!(steps("pressed implies eventually[1,4] !pressed"), (Some(1), Some(5)));
    assert_eq!(steps("eventually result == 3"), (Some(1), Some(30)));
    assert_eq!(steps("always[0,2](pressed) implies eventually[2,2] result >= 3"), (Some(0), None));
    assert_eq!(steps("!eventually[5,6] result == old(on) + 1"), (Some(1), Some(6)));
}

#[test]
fn members_stubs_and_init_parameters_are_inputs_too() {
    let source = "#include <stdlib.h>
        typedef struct { int heat, gain; } oven;
        struct input { float wanted; };
        int read_door(void);
        oven *oven_new(unsigned char gain) { oven *o = calloc(1, sizeof *o); o->gain = gain; return o; }
        void oven_step(oven *o, const struct input *in) { if (read_door() == 2 && in->wanted > 0.5f && o->gain == 7) o->heat++; }";
    let settings = "[functions.oven_step.signals]\n\"in->wanted\" = [0.0, 1.0]\nread_door = [0, 3]";
    let folder = Folder::with(&[("unit.c", source), ("casewright.toml", settings)]);
    let text = is_broken(falsify(
        &folder,
        "oven_step",
        &["--steps", "100", "--init", "oven_new", "--property", "o->heat < 20"],
    ));
    assert!(text.contains("at step 20.") && text.contains("read_door = 2"), "{text}");
    is_broken(folder.build_and_run(&["out/violation_oven_step.c"]));
}

#[test]
fn unmet_assumptions_are_named_even_if_other_calls_fault() {
    let unit = "int level;\nvoid scale(int by) { level = 100 / by; }\nint share(int n) { return level / n; }";
    let folder = Folder::with(&[("unit.c", unit)]);
    let with = |assumption| {
        falsify(&folder, "share", &["--property", "result < 101", "--assume", assumption, "--runs", "3000"])
    };
    with("n > 5 && n < 3")
        .refused("meets the assumptions, in 3000 runs, so the property was never tested: `n > 5 && n < 3`");
    assert!(is_broken(with("n == 0")).contains("division by zero at unit.c:3"));
    with("n > 0").ok();
    with("100 / (n - n) > 0").refused("no call of share returned and was judged");
}

#[test]
fn the_timeline_follows_the_least_margin() {
    let folder =
        Folder::with(&[("unit.c", "double cap(double x) { return x > 7.5 ? 7.5 : x > 0 ? x : 0; }")]);
    let last = |property: &str| {
        falsify(&folder, "cap", &["--property", property, "--runs", "2000"]);
        items(&folder.report()["units"][0]["timeline"]).last().unwrap()["best"].as_f64()
    };
    assert_eq!([last("result < 10"), last("result < 7")], [Some(2.5), Some(0.0)]);
}

#[test]
fn the_counters_of_a_scenario_hide_no_name_of_the_unit() {
    let source = "int segment;\nvoid tick(unsigned char elapsed) { if (elapsed == 200) segment++; }";
    let folder = Folder::with(&[("unit.c", source)]);
    let text = is_broken(falsify(&folder, "tick", &["--steps", "50", "--property", "segment < 5"]));
    assert!(text.contains("at step 5."), "{text}");
    is_broken(folder.build_and_run(&["out/violation_tick.c"]));
}
