//! The store beside a suite, and the files that users may have changed.

use casewright_pipeline::generate::StoredTests;
use casewright_pipeline::{Effort, Verdict};
use casewright_testkit::{Code, Function};

use crate::examples::{clamp, insertion_sort, sign, watchdog};
use crate::project::{Kind, Project};

const STORE: &str = "out/test_unit.cases.json";

fn generated() -> Project {
    let project = Project::of(Code::new([clamp(77)]));
    project.generate().passed();
    project
}

#[test]
fn a_suite_is_made_again_from_its_store_alone() {
    let open = Function::new("open", |_| Ok(1)).constructor();
    let send = Function::new("send", |call| Ok(call.holds("size > 8", call.int(1), 8)?.into()));
    let mut code = watchdog();
    code.functions.extend([insertion_sort(), open, send.object("handle").int("size").condition("size > 8")]);
    let mut project = Project::of(code);
    project.generate().passed();
    let suite = project.suite();
    std::fs::remove_file(project.path("out/test_unit.kit")).unwrap();
    project.search.effort = Effort::Runs(1);

    project.generate().passed();

    assert_eq!(project.suite(), suite);
}

#[test]
fn a_damaged_store_is_refused_and_left_alone() {
    let project = generated();
    let cut = project.store()[..100].to_string();
    project.write(STORE, &cut);

    project.generate().refused("It is left as it is. Restore it from version control");

    assert_eq!(project.store(), cut);
}

#[test]
fn a_store_of_a_later_release_is_refused() {
    let project = generated();
    let mut store: serde_json::Value = serde_json::from_str(&project.store()).unwrap();
    store["store_version"] = 1000.into();
    project.write(STORE, &store.to_string());
    project.generate().refused("Use a newer casewright");
}

#[test]
fn a_store_in_another_layout_is_left_as_it_is() {
    let project = generated();
    let compact = serde_json::from_str::<serde_json::Value>(&project.store()).unwrap().to_string();
    project.write(STORE, &compact);

    let unit = project.generate().passed();

    assert_eq!((project.store(), unit.kept_tests), (compact, unit.tests.len()));
}

#[test]
fn a_suite_without_a_store_has_its_say_before_it_is_replaced() {
    let mut project = generated();
    let suite = project.suite();
    std::fs::remove_file(project.path(STORE)).unwrap();
    project.edit(Code::new([clamp(78)]));

    let changes = project.generate().ended(Verdict::GateFailed).behaviour_changes;

    assert_eq!((changes[0].function.as_str(), project.suite()), ("clamp", suite));
}

#[test]
fn a_suite_that_has_no_store_and_cannot_run_is_replaced_only_on_request() {
    let mut project = generated();
    std::fs::remove_file(project.path(STORE)).unwrap();
    project.edit(Code::new([sign()]));
    project.generate().refused("has no store, and cannot show whether the behaviour has changed");

    project.stored_tests = StoredTests::Ignore;

    project.generate().passed();
    assert!(project.suite().contains("sign("));
}

#[test]
fn an_edited_suite_is_overwritten_only_by_force() {
    let mut project = generated();
    let suite = project.suite();
    let edited = suite.replace("clamp(101)", "clamp(500)");
    project.write("out/test_unit.kit", &edited);
    project.generate().refused("--force");
    assert_eq!(project.suite(), edited);

    project.search.force = true;

    project.generate().passed();
    assert_eq!(project.suite(), suite);
}

#[test]
fn a_suite_follows_its_renamed_source() {
    let mut project = generated();
    project.remove("unit.kit");
    project.put("limits.kit", Code::new([clamp(77)]));

    let unit = project.generate().said(Kind::Warning, "as its source was renamed").passed();

    assert_eq!(unit.kept_tests, unit.tests.len());
    assert!(project.path("out/test_limits.cases.json").exists() && !project.path(STORE).exists());
}

#[test]
fn a_suite_whose_source_is_gone_is_reported_and_stays() {
    let mut project = generated();
    let suite = project.suite();
    project.remove("unit.kit");
    project.put("other.kit", Code::new([sign()]));

    project.generate().said(Kind::Warning, "is not checked: the file that it tests is gone").passed();

    assert_eq!(project.suite(), suite);
}
