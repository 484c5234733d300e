//! `worst`.

use casewright_pipeline::Verdict;
use casewright_testkit::{Code, Function};

use crate::examples::insertion_sort;
use crate::project::{Kind, Project};

/// The entry, and one comparison for each pair of items.
fn most_steps(size: u64) -> u64 {
    1 + size * (size - 1) / 2
}

#[test]
fn the_true_maximum_is_found_with_every_seed() {
    for seed in 1..=5 {
        let mut project = Project::of(Code::new([insertion_sort()]));
        project.search.seed = seed;

        let worst = project.worst("sort", &[12], None).passed().worst.unwrap();

        let input = &worst.sizes[0].inputs[0];
        assert_eq!(input.costs["steps"], most_steps(12), "seed {seed}");
        assert_eq!(input.hottest[0].text, "before > item");
        assert!(project.read("out/worst_sort.kit").contains(&input.code));
    }
}

#[test]
fn growth_is_fitted_over_the_sizes() {
    let mut project = Project::of(Code::new([insertion_sort()]));

    let worst = project.worst("sort", &[4, 8, 16, 32], None).passed().worst.unwrap();

    assert_eq!(worst.growth["steps"], "quadratic");
    assert!(project.read("out/worst_sort.svg").contains("quadratic"));
}

#[test]
fn the_limit_is_a_gate() {
    let mut project = Project::of(Code::new([insertion_sort()]));
    project.worst("sort", &[6], Some(most_steps(6))).passed();
    project.worst("sort", &[6], Some(most_steps(6) - 1)).ended(Verdict::GateFailed);
}

#[test]
fn a_limit_warns_of_code_that_no_run_came_to() {
    let mut project = Project::of(Code::new([insertion_sort().condition("unused > 0")]));
    project.worst("sort", &[4], Some(100)).said(Kind::Warning, "no run came to line 3").passed();
}

#[test]
fn an_interrupted_search_does_not_pass_a_limit() {
    let mut project = Project::of(Code::new([insertion_sort()]));
    project.interrupts = |message| message.text.contains("steps is");
    project.worst("sort", &[6], Some(1000)).ended(Verdict::Interrupted);
}

#[test]
fn a_function_that_never_returns_gets_that_as_the_cause() {
    let stop = Function::new("stop", |_| Err(casewright_model::Ending::Rejected([0; 2]))).int("n");
    Project::of(Code::new([stop])).worst("stop", &[4], None).refused("no call of stop returned");
}
