//! Gives each kill to a test of the suite, which then gets the check that makes it.

use std::collections::BTreeMap;
use std::io;

use casewright_model::{Check, Ending, MutantId, Reading, Relaxations, SuiteTest};

use super::effect::{MutantEffect, MutantPairing, affordable_mutants, infected, is_private};
use crate::Space;
use crate::lane::MAX_FUEL;
use crate::runner::Runner;

/// A test with so many checks gets no further one.
const MAX_CHECKS: usize = 20;
/// The most bytes of text, such as a log of calls, that are checked after a step other than the last.
const MAX_TEXT_AFTER_A_SETUP: usize = 200;
/// How many tests are tried at once as the new owner of a kill.
const HEIRS_AT_ONCE: usize = 8;

/// The fuel for running one test of the suite on mutants, which only a slow test uses up.
const MUTANT_FUEL_PER_TEST: u64 = 60_000_000;
/// A suite of many slow tests would take minutes. So that fuel halves each time that the runner has spent so much.
const HALVING_FUEL: u64 = 2_000_000_000;

impl Runner<'_> {
    /// The fuel for running the next test of the suite on mutants.
    pub fn fuel_for_mutants(&self) -> u64 {
        MUTANT_FUEL_PER_TEST >> (self.spent / HALVING_FUEL).min(8)
    }
}

/// Which mutants the tests of a suite are relied on to kill.
pub struct Credits {
    /// For each mutant, the fewest relaxations with which the search killed it.
    pub best: Vec<Option<Relaxations>>,
    /// For each mutant, whether it needs no further test.
    pub is_credited: Vec<bool>,
    /// For each mutant, how many tests of the suite have run on it.
    pub runs: Vec<u32>,
    /// Whether no further test is to come, which might take a kill better.
    pub is_suite_complete: bool,
}

/// Whether a check is of a long text after a step that only prepares the test's last call. It would bury that call.
fn is_digression(test: &SuiteTest, check: &Check) -> bool {
    check.position + 1 < test.cleanup
        && matches!(&check.expected, Reading::Text(text) if text.len() > MAX_TEXT_AFTER_A_SETUP)
}

/// Gives a test the check that sees a mutant's effect, if it needs one. Gives whether the test then kills the mutant.
/// A test `is_for_it` if it was made for this mutant.
fn add_killing_check(test: &mut SuiteTest, effect: MutantEffect, is_for_it: bool) -> bool {
    let (MutantEffect::Differs(mut checks) | MutantEffect::DiffersInPrivate(mut checks)) = effect else {
        return effect == MutantEffect::Dies;
    };
    if test.origin.is_kept() {
        return checks.iter().any(|check| test.checks.iter().any(|own| own.includes(check)));
    }
    checks.retain(|check| check.position < test.cleanup);
    let subject = |check: &Check| (check.position, check.observable);
    for own in &mut test.checks {
        if let Some(check) = checks.iter().find(|check| subject(check) == subject(own)) {
            own.min_bytes = own.min_bytes.max(check.min_bytes);
            return true;
        }
    }
    checks.retain(|check| is_for_it || !is_digression(test, check));
    if checks.is_empty() || test.checks.len() >= MAX_CHECKS {
        return false;
    }
    test.checks.push(checks.swap_remove(0));
    test.checks.sort_by_key(subject);
    true
}

impl Credits {
    /// Whether a test may get a kill. One with relaxations does not stand in for one without.
    fn may_go_to(&self, test: &SuiteTest, mutant: MutantId) -> bool {
        self.best[mutant as usize].is_none_or(|best| test.relaxations.can_stand_in_for(best))
    }

    /// Whether a test may get a kill through a check of private state. It may not if the search saw the mutant from
    /// outside. Such checks gather in few tests: those that go behind the interface anyway, and those that are made
    /// for the mutant, which `is_target` says.
    fn may_kill_in_private(
        &self,
        space: &Space,
        test: &SuiteTest,
        mutant: MutantId,
        is_target: bool,
    ) -> bool {
        let is_inside_anyway = test.relaxations.reaches_inside()
            || test.checks.iter().any(|check| is_private(space, &test.test, check));
        match self.best[mutant as usize] {
            _ if test.origin.is_kept() => true,
            Some(best) => (is_target && !best.is_empty()) || (is_inside_anyway && best.reaches_inside()),
            None => is_inside_anyway || self.is_suite_complete,
        }
    }

    /// Finds what a new test infects, and credits it with every kill that no other test has.
    /// It is known to kill its `targets`.
    pub fn admit(
        &mut self,
        runner: &mut Runner,
        test: &mut SuiteTest,
        targets: &[MutantId],
    ) -> io::Result<()> {
        if runner.mutants.is_none() {
            return Ok(());
        }
        let baseline = runner.run_baseline(std::slice::from_ref(&test.test), MAX_FUEL)?;
        let trace = &baseline.traces[0];
        if trace.ending == Ending::Returned {
            test.reaches = baseline.hits.iter().map(|hit| hit.site).collect();
            test.infects = infected(&baseline.hits).collect();
            test.infects.sort();
        }
        let mut open = test.infects.clone();
        let is_known = |mutant| test.spares.contains(&mutant) || test.undefined.contains(&mutant);
        open.retain(|&mutant| !self.is_credited[mutant as usize] && !is_known(mutant));
        open.sort_by_key(|&mutant| {
            (!targets.contains(&mutant), self.runs[mutant as usize], self.best[mutant as usize].is_none())
        });
        open.truncate(targets.len() + affordable_mutants(runner.space, trace, runner.fuel_for_mutants()));
        let effects = runner.effects_on_one(&test.test, trace, &open)?;
        for (mutant, effect) in open.into_iter().zip(effects) {
            self.runs[mutant as usize] += 1;
            if effect == MutantEffect::Survives {
                test.spares.insert(mutant);
            } else if effect == MutantEffect::Undefined {
                test.undefined.insert(mutant);
            } else if self.may_go_to(test, mutant)
                && (effect.is_outward_kill()
                    || self.may_kill_in_private(runner.space, test, mutant, targets.contains(&mutant)))
                && add_killing_check(test, effect, targets.first() == Some(&mutant))
            {
                self.is_credited[mutant as usize] = true;
                test.kills.push(mutant);
            }
        }
        Ok(())
    }

    /// Moves all the kills of the test at `from` to the others, or else changes nothing. Gives whether it did.
    pub fn hand_over(
        &self,
        runner: &mut Runner,
        suite: &mut [SuiteTest],
        is_left_out: &[bool],
        from: usize,
    ) -> io::Result<bool> {
        let heirs = |mutant: MutantId| -> Vec<usize> {
            let can_inherit = |&index: &usize| {
                index != from
                    && !is_left_out[index]
                    && suite[index].infects.binary_search(&mutant).is_ok()
                    && self.may_go_to(&suite[index], mutant)
            };
            (0..suite.len()).rev().filter(can_inherit).collect()
        };
        let donor = &suite[from];
        let reads_private_state =
            donor.checks.iter().any(|check| is_private(runner.space, &donor.test, check));
        let can_take_over = |effect: &MutantEffect| {
            if reads_private_state { effect.is_kill() } else { effect.is_outward_kill() }
        };
        let mut kills = donor.kills.clone();
        kills.sort_by_cached_key(|&mutant| heirs(mutant).len());
        let mut changed: BTreeMap<usize, SuiteTest> = BTreeMap::new();
        let deadline = runner.spent + runner.fuel_for_mutants();
        'kills: for mutant in kills {
            for heirs in heirs(mutant).chunks(HEIRS_AT_ONCE) {
                if runner.spent > deadline {
                    break;
                }
                let tests: Vec<_> = heirs.iter().map(|&heir| suite[heir].test.clone()).collect();
                let pairings: Vec<_> = (0..tests.len()).map(|test| MutantPairing { test, mutant }).collect();
                let baseline = runner.run_baseline(&tests, MAX_FUEL)?;
                let effects = runner.mutant_effects(&tests, &baseline, &pairings)?;
                for (&heir, effect) in heirs.iter().zip(effects).filter(|(_, effect)| can_take_over(effect)) {
                    let mut test = changed.get(&heir).unwrap_or(&suite[heir]).clone();
                    if add_killing_check(&mut test, effect, false) {
                        test.kills.push(mutant);
                        changed.insert(heir, test);
                        continue 'kills;
                    }
                }
            }
            return Ok(false);
        }
        for (heir, test) in changed {
            suite[heir] = test;
        }
        Ok(true)
    }
}
