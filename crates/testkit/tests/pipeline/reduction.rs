//! The tests that a search's results are reduced to, and their checks.

use casewright_model::Criterion;
use casewright_testkit::{Code, Function};

use crate::examples::{clamp, watchdog};
use crate::project::{Project, test_for};

/// The lines of the test for a goal, for each of several seeds.
fn tests_for(code: &Code, goal: &str) -> Vec<Vec<String>> {
    let lines = |seed| {
        let mut project = Project::of(code.clone());
        project.criteria = vec![Criterion::Branch];
        project.search.seed = seed;
        project.test(test_for(&project.generate().passed(), goal))
    };
    (1..=5).map(lines).collect()
}

/// Handles, of which only those with a key of 42 open.
fn handles() -> Code {
    let open = Function::new("open", |call| Ok(call.holds("key == 42", call.int(0), 42)?.into()));
    let send = Function::new("send", |call| Ok(call.holds("size > 8", call.int(1), 8)?.into()));
    Code::new([
        open.int("key").condition("key == 42").constructor(),
        send.object("handle").int("size").condition("size > 8"),
        Function::new("close", |_| Ok(0)).object("handle").destructor(),
    ])
}

#[test]
fn a_number_is_reduced_to_the_edge_of_its_condition() {
    for lines in tests_for(&Code::new([clamp(77)]), "level > 100 is true") {
        assert_eq!(lines, ["clamp(101)", "expect result is 77"]);
    }
}

#[test]
fn inputs_that_do_not_matter_become_zero() {
    let pick = Function::new("pick", |call| Ok(call.holds("b == 5000", call.int(1), 5000)?.into()));
    for lines in
        tests_for(&Code::new([pick.int("a").int("b").int("c").condition("b == 5000")]), "b == 5000 is true")
    {
        assert_eq!(lines[0], "pick(0, 5000, 0)");
    }
}

#[test]
fn a_buffer_keeps_only_the_bytes_that_matter() {
    let parse = Function::new("parse", |call| {
        let third = call.bytes(0).get(2).map_or(-1, |&byte| byte.into());
        Ok(call.holds("third == 200", third, 200)?.into())
    });
    for lines in
        tests_for(&Code::new([parse.bytes("text", 32).condition("third == 200")]), "third == 200 is true")
    {
        assert_eq!(lines[0], "parse(x0000c8)");
    }
}

#[test]
fn a_sequence_keeps_only_the_calls_that_matter() {
    for lines in tests_for(&watchdog(), "ticks > 5 is true") {
        assert!(!lines.iter().any(|line| line.contains("reset")), "{lines:?}");
        assert_eq!(lines[lines.len() - 2..], ["expect result is 1", "expect ticks is 6"]);
    }
}

#[test]
fn an_object_comes_from_a_constructor_that_succeeded_and_is_freed() {
    for lines in tests_for(&handles(), "size > 8 is true") {
        let calls: Vec<&String> = lines.iter().filter(|line| !line.starts_with("expect")).collect();
        assert_eq!(calls, ["open(42)", "send(#1, 9)", "close(#1)"]);
    }
}

#[test]
fn the_writer_is_told_which_steps_failed() {
    let mut project = Project::of(handles());
    project.criteria = vec![Criterion::Branch];

    let unit = project.generate().passed();

    assert_eq!(test_for(&unit, "key == 42 is false"), "test_open_fails");
    assert_eq!(unit.tests.iter().filter(|test| test.name.contains("fails")).count(), 1);
}

#[test]
fn a_value_that_comes_back_is_checked_against_its_input() {
    let set = Function::new("set", |call| {
        *call.variable("level") = call.int(0);
        Ok(0)
    });
    let get = Function::new("get", |call| {
        let level = *call.variable("level");
        Ok(if call.holds("level > 50", level, 50)? { level } else { 0 })
    });
    let code = Code::new([set.int("value"), get.condition("level > 50")]).with_variables(&["level"]);
    for lines in tests_for(&code, "level > 50 is true") {
        assert_eq!(
            lines,
            ["set(51)", "expect result is 0", "get()", "expect result is argument 1 of step 1"]
        );
    }
}

#[test]
fn no_test_is_kept_that_another_makes_needless() {
    let mut project = Project::of(Code::new([clamp(77)]));
    project.criteria = vec![Criterion::Branch];
    assert_eq!(project.generate().passed().tests.len(), 3);
}
