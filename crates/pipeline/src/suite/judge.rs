//! The last word on each mutant: the suite as it is written fails on it, or does not.

use casewright_model::{Catalog, MutantId, SuiteTest};
use casewright_subject::{Harness, Kill, Result};

use super::Arrangement;
use crate::mutants::Fate;

/// For each mutant, the tests that may kill it, the likeliest first.
fn suspects(catalog: &Catalog, tests: &[SuiteTest]) -> Vec<Vec<usize>> {
    let mut suspects = vec![Vec::new(); catalog.mutants.len()];
    for (index, test) in tests.iter().enumerate() {
        for &mutant in &test.kills {
            suspects[mutant as usize].push(index);
        }
    }
    for (index, test) in tests.iter().enumerate() {
        // Even a mutant that is another test's to kill: verification may have taken that test's check.
        let is_open = |mutant: &&MutantId| {
            !test.spares.contains(mutant) && !test.undefined.contains(mutant) && !test.kills.contains(mutant)
        };
        for &mutant in test.infects.iter().filter(is_open) {
            suspects[mutant as usize].push(index);
        }
    }
    for (index, test) in tests.iter().enumerate() {
        for &mutant in test.spares.iter().filter(|&&mutant| catalog.mutants[mutant as usize].may_leave_unset)
        {
            suspects[mutant as usize].push(index);
        }
    }
    suspects
}

/// The fate of each mutant if no test kills it.
fn fates_without_kills(catalog: &Catalog, tests: &[SuiteTest]) -> Vec<Fate> {
    let mut fates = vec![Fate::NotReached; catalog.mutants.len()];
    for &mutant in tests.iter().flat_map(|test| &test.reaches) {
        fates[mutant as usize] = Fate::Survived;
    }
    for &mutant in tests.iter().flat_map(|test| &test.undefined) {
        fates[mutant as usize] = Fate::Undefined;
    }
    fates
}

/// The fate of each mutant under these verified tests.
pub fn judge_mutants(
    catalog: &Catalog,
    harness: &dyn Harness,
    tests: &[SuiteTest],
    arrangement: &Arrangement,
) -> Result<Vec<Fate>> {
    let mut fates = fates_without_kills(catalog, tests);
    let draft_of = arrangement.by_test(0..tests.len());
    let mut suspects = suspects(catalog, tests);
    for test in suspects.iter_mut().flatten() {
        *test = draft_of[*test];
    }
    if suspects.iter().all(Vec::is_empty) {
        return Ok(fates);
    }
    for (kill, mutant) in harness.judge_mutants(&arrangement.drafts, &suspects)?.into_iter().zip(0..) {
        let Some(Kill { test: draft, death }) = kill else { continue };
        // An executor saw no difference there, so the kill rests on what memory happened to hold.
        let is_chance = tests[arrangement.tests[draft]].spares.contains(&mutant);
        let test = arrangement.drafts[draft].name.clone();
        fates[mutant as usize] = if is_chance { Fate::Undefined } else { Fate::Killed { test, death } };
    }
    Ok(fates)
}
