use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use casewright_study::{Budget, Journal, JournalError, Order, Readings};

use crate::support::{conduct, readings, study, study_of_code, written};

const PLAN: &str =
    "runs = 100\nrepetitions = 5\n[[subject]]\nfile = 'a.c'\n[[configuration]]\nalgorithm = 'guided'\n";

fn any(order: &Order) -> Option<Readings> {
    Some(readings(order, (order.seed % 9) as usize, 3))
}

#[test]
fn a_study_that_is_cut_off_at_any_byte_resumes_without_loss_or_repetition() {
    let study = study(PLAN);
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(conduct(&study, folder.path(), any).len(), 10);
    let path = folder.path().join("trials/all.jsonl");
    let expected = written(&study, folder.path());
    let whole = std::fs::read_to_string(&path).unwrap();
    let ends: Vec<usize> = whole.match_indices('\n').map(|(end, _)| end).collect();
    for length in (0..whole.len()).step_by(97).chain([ends[3] - 1, ends[3], ends[3] + 1, whole.len()]) {
        std::fs::write(&path, &whole[..length]).unwrap();
        let kept = ends.iter().filter(|&&end| end <= length).count();
        assert_eq!(conduct(&study, folder.path(), any).len(), 10 - kept, "at {length}");
        assert_eq!(std::fs::read_to_string(&path).unwrap().lines().count(), 10);
        assert_eq!(written(&study, folder.path()).file("trials.csv"), expected.file("trials.csv"));
    }
}

#[test]
fn an_interrupted_trial_is_not_stored_and_the_results_say_what_is_missing() {
    let study = study(PLAN);
    let folder = tempfile::tempdir().unwrap();
    let started = AtomicUsize::new(0);
    assert!(written(&study, folder.path()).0.warnings[0].contains("it has 0 of its 10 trials"));
    conduct(&study, folder.path(), |order| {
        let is_first = started.fetch_add(1, Ordering::Relaxed) == 0;
        if is_first { any(order) } else { None }
    });
    assert!(written(&study, folder.path()).0.warnings[0].contains("it has 1 of its 10 trials"));
    assert_eq!(conduct(&study, folder.path(), any).len(), 9);
}

#[test]
fn additions_keep_finished_trials_and_changes_never_do() {
    let change = |from: &str, to: &str| study(&PLAN.replace(from, to));
    let cases = [
        (change("= 5", "= 7"), 4),
        (change("= 5", "= 3\ntitle = 'new'\nalpha = 0.01\nrank_by = 'success'"), 0),
        (change("[[configuration]]", "[[configuration]]\nname = 'more'\n[[configuration]]"), 5),
        (change("[[subject]]", "[[subject]]\nfile = 'b.c'\n[[subject]]"), 10),
        (change("'a.c'", "'a.c'\nfolder = 'moved'"), 0),
        (change("= 100", "= 101"), 10),
        (change("= 5", "= 5\nseed = 2"), 10),
        (change("= 5", "= 5\nmeasures = ['suite_size']"), 10),
        (change("'a.c'", "'a.c'\nflags = ['-fwrapv']"), 10),
        (change("'a.c'", "'a.c'\nfunctions = ['f']"), 10),
        (change("'a.c'", "'a.c'\ncriteria = ['mcdc']"), 10),
        (change("'guided'", "'guided'\ncriteria = ['mcdc']"), 5),
        (change("'guided'", "'guided'\nruns = 7"), 5),
        (change("'guided'", "'random'\nname = 'guided'\n[[configuration]]\nalgorithm = 'random'"), 5),
        (study_of_code(PLAN, 1), 10),
    ];
    for (case, (changed, expected)) in cases.into_iter().enumerate() {
        let folder = tempfile::tempdir().unwrap();
        conduct(&study(PLAN), folder.path(), any);
        assert_eq!(conduct(&changed, folder.path(), any).len(), expected, "case {case}");
        assert_eq!(conduct(&study(PLAN), folder.path(), any), [], "case {case}, undone");
    }
}

#[test]
fn a_follower_gets_the_runs_that_its_leader_made() {
    let plan = PLAN.replace(
        "[[configuration]]",
        "[[configuration]]\nalgorithm = 'random'\nruns_of = 'guided'\n[[configuration]]",
    );
    let study = study(&plan);
    let folder = tempfile::tempdir().unwrap();
    conduct(&study, folder.path(), |order| {
        let runs = 10 * u64::from(order.place.repetition);
        assert_eq!(order.budget, Budget::Runs([runs, 100][order.place.configuration]));
        Some(Readings { runs, counted_runs: runs, ..any(order)? })
    });
    let written = written(&study, folder.path());
    assert_eq!(
        written.column("trials.csv", &[("algorithm", "random")], "budget_runs"),
        ["10", "20", "30", "40", "50"]
    );
    assert_eq!(BTreeSet::from_iter(written.column("trials.csv", &[], "seed")).len(), 10);
}

#[test]
fn a_damaged_a_newer_and_a_busy_file_are_refused_and_left_alone() {
    let study = study(PLAN);
    let folder = tempfile::tempdir().unwrap();
    conduct(&study, folder.path(), any);
    let path = folder.path().join("trials/all.jsonl");
    let whole = std::fs::read_to_string(&path).unwrap();
    let open = |text: String| {
        std::fs::write(&path, &text).unwrap();
        let journal = Journal::open(folder.path(), "all");
        assert_eq!(std::fs::read_to_string(&path).unwrap(), text);
        journal
    };
    assert!(matches!(
        open(whole.replacen('\n', "\n<<<<<<<\n", 1)),
        Err(JournalError::Damaged { line: 2, .. })
    ));
    assert!(matches!(
        open(whole.clone() + "{\"format_version\":2}\n"),
        Err(JournalError::Newer { version: 2, .. })
    ));
    let held = open(format!("\u{feff}{}", whole.replace('\n', "\r\n\r\n"))).unwrap();
    assert_eq!(held.trial_count(), 10);
    assert!(matches!(Journal::open(folder.path(), "all"), Err(JournalError::Busy(_))));
    assert_eq!(Journal::open(folder.path(), "1-of-2").unwrap().trial_count(), 10);
}
