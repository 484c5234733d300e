//! Runs that maintain a suite: they accept changes, prune tests, or add the user's own inputs.

use casewright_pipeline::Effort;
use casewright_pipeline::generate::{GivenInput, StoredTests};
use casewright_testkit::{Code, Function};

use crate::examples::{clamp, hard, insertion_sort, share, sign};
use crate::project::{Kind, Project, missed};

/// A function with one condition, which gives whether that holds.
fn above(name: &'static str, condition: &'static str, limit: i64) -> Function {
    Function::new(name, move |call| Ok(call.holds(condition, call.int(0), limit)?.into()))
        .int("n")
        .condition(condition)
}

fn call(text: &str) -> Vec<GivenInput> {
    vec![GivenInput::read_call(text).unwrap()]
}

#[test]
fn accepting_searches_only_the_functions_that_have_changed() {
    let mut project = Project::of(Code::new([hard(), above("warm", "n > 20", 20)]));
    project.search.effort = Effort::Runs(16);
    project.generate().passed();
    project.edit(Code::new([hard(), above("warm", "n > 9000", 9000)]));
    project.search.effort = Effort::Runs(60_000);
    project.stored_tests = StoredTests::Accept;

    let unit = project.generate().passed();

    let open: Vec<_> = unit.goals.iter().filter(|goal| goal.test.is_none()).collect();
    assert!(!open.is_empty() && open.iter().all(|goal| goal.function == "hard"), "{:?}", missed(&unit));
    assert_eq!(project.generate().passed().runs, 0);
    project.stored_tests = StoredTests::Check;
    assert_eq!(missed(&project.generate().passed()), [""; 0]);
}

#[test]
fn accepting_searches_where_the_store_has_lost_tests() {
    let mut project = Project::of(Code::new([clamp(77), sign()]));
    project.generate().passed();
    let mut store: serde_json::Value = serde_json::from_str(&project.store()).unwrap();
    store["tests"].as_array_mut().unwrap().retain(|test| test["section"] != "sign");
    project.write("out/test_unit.cases.json", &store.to_string());
    project.stored_tests = StoredTests::Accept;

    assert_eq!(missed(&project.generate().passed()), [""; 0]);
}

#[test]
fn pruning_removes_what_adds_nothing_and_spares_given_inputs() {
    let mut project = Project::of(Code::new([clamp(77)]));
    project.given = call("clamp(4242)");
    let before = project.generate().passed().tests.len();
    project.given.clear();
    project.edit(Code::new([Function::new("clamp", |call| Ok(call.int(0))).int("level")]));
    project.stored_tests = StoredTests::Accept;
    project.prunes = true;

    let unit = project.generate().said(Kind::Warning, "pruned, because").passed();

    assert!(before > 2 && unit.tests.len() == 1 && missed(&unit).is_empty(), "{}", project.suite());
    assert!(project.test("test_clamp_on_added_input").concat().contains("4242"));
}

#[test]
fn a_sample_and_an_added_call_are_kept_whole_and_added_once() {
    let mut project = Project::of(Code::new([insertion_sort(), sign()]));
    project.given = call("sign(-31337)");
    project.given.push(GivenInput::Sample { file_name: "fruit.txt".into(), contents: b"bananas".to_vec() });
    project.generate().passed();
    let before = [project.suite(), project.store()];

    project.generate().passed();

    assert_eq!([project.suite(), project.store()], before);
    assert!(project.suite().contains("test_sort_on_sample_fruit_txt") && project.store().contains("bananas"));
    assert!(project.test("test_sign_on_added_input").concat().contains("-31337"));
}

#[test]
fn a_call_that_cannot_be_a_test_is_refused() {
    let mut project = Project::of(Code::new([share()]));
    for (text, why) in [
        ("shares(1, 2)", "did you mean `share`"),
        ("share(1)", "share(total, count)"),
        ("share(1, 21)", "`count` does not fit"),
        ("share(\"text\", _)", "`total` does not fit"),
        ("share(50, 7)", "division by zero"),
    ] {
        project.given = call(text);
        project.generate().refused(why);
    }
}

#[test]
fn tests_that_succeed_come_before_those_that_fail() {
    let project = Project::of(Code::new([sign().constructor()]));

    project.generate().passed();

    let suite = project.suite();
    let fails: Vec<bool> =
        suite.lines().filter(|line| line.starts_with("test ")).map(|line| line.contains("_fails")).collect();
    assert!(fails.is_sorted() && fails.contains(&true) && fails.contains(&false), "{suite}");
}

#[test]
fn a_suite_changes_its_mode_only_when_told_to() {
    let mut project = Project::of(Code::new([sign()]));
    project.is_public_only = true;
    project.generate().passed();
    project.is_public_only = false;
    project.generate().refused("was written with --public-only");

    project.stored_tests = StoredTests::Accept;
    project.generate().passed();

    assert!(!project.store().contains("public_only"));
}
