//! Gives each kill to a test of the suite, which then gets the check that makes it.

use std::io;

use casewright_model::{Check, Ending, MutantId, Relaxations, SuiteTest};

use super::verdict::{Verdict, affordable, infected};
use crate::lane::MAX_FUEL;
use crate::runner::Runner;

/// A test with more checks than this gets no further one.
const MAX_CHECKS: usize = 20;

/// For the trials of one test, which only a slow test uses up.
pub const TRIAL_FUEL: u64 = 60_000_000;

pub struct Credits {
    /// For each mutant, the fewest relaxations with which the search killed it.
    pub best: Vec<Option<Relaxations>>,
    pub is_credited: Vec<bool>,
    /// For each mutant, how many tests of the suite have run on it.
    pub trials: Vec<u32>,
}

/// Whether the test kills the mutant, once it has a check for that.
fn arm(test: &mut SuiteTest, verdict: Verdict) -> bool {
    let Verdict::Differs(mut checks) = verdict else { return verdict == Verdict::Dies };
    if test.origin.is_kept() {
        return checks.iter().any(|check| test.checks.iter().any(|own| own.includes(check)));
    }
    checks.retain(|check| check.position < test.cleanup);
    let place = |check: &Check| (check.position, check.observable);
    for own in &mut test.checks {
        if let Some(check) = checks.iter().find(|check| place(check) == place(own)) {
            own.min_bytes = own.min_bytes.max(check.min_bytes);
            return true;
        }
    }
    let Some(check) = checks.into_iter().next().filter(|_| test.checks.len() < MAX_CHECKS) else {
        return false;
    };
    test.checks.push(check);
    test.checks.sort_by_key(place);
    true
}

impl Credits {
    fn may_go_to(&self, test: &SuiteTest, mutant: MutantId) -> bool {
        test.relaxations.is_empty() || self.best[mutant as usize].is_none_or(|best| !best.is_empty())
    }

    /// Finds what a new test infects, and credits it with every kill that no other test has.
    /// It is known to kill its `prey`.
    pub fn admit(&mut self, runner: &mut Runner, test: &mut SuiteTest, prey: &[MutantId]) -> io::Result<()> {
        if runner.mutants.is_none() {
            return Ok(());
        }
        let sensed = runner.sense(std::slice::from_ref(&test.test), MAX_FUEL)?;
        if sensed.traces[0].ending == Ending::Returned {
            test.reaches = sensed.hits.iter().map(|hit| hit.site).collect();
            test.infects = infected(&sensed.hits).collect();
            test.infects.sort();
        }
        let mut open = test.infects.clone();
        let is_known = |mutant| test.spares.contains(&mutant) || test.undefined.contains(&mutant);
        open.retain(|&mutant| !self.is_credited[mutant as usize] && !is_known(mutant));
        open.sort_by_key(|&mutant| {
            (!prey.contains(&mutant), self.trials[mutant as usize], self.best[mutant as usize].is_none())
        });
        open.truncate(prey.len() + affordable(&sensed.traces[0], TRIAL_FUEL));
        let pairs: Vec<_> = open.iter().map(|&mutant| (0, mutant)).collect();
        let verdicts = runner.examine(std::slice::from_ref(&test.test), &sensed, &pairs)?;
        for (&mutant, verdict) in open.iter().zip(verdicts) {
            self.trials[mutant as usize] += 1;
            test.spares.extend((verdict == Verdict::Survives).then_some(mutant));
            test.undefined.extend((verdict == Verdict::Undefined).then_some(mutant));
            if self.may_go_to(test, mutant) && arm(test, verdict) {
                self.is_credited[mutant as usize] = true;
                test.kills.push(mutant);
            }
        }
        Ok(())
    }

    /// Moves all of one test's kills to the others, or else changes nothing. `gone` marks tests that are left out.
    pub fn hand_over(
        &self,
        runner: &mut Runner,
        suite: &mut [SuiteTest],
        gone: &[bool],
        from: usize,
    ) -> io::Result<bool> {
        let heirs = |mutant: MutantId| {
            let can_inherit = move |(index, test): &(usize, &SuiteTest)| {
                *index != from
                    && !gone[*index]
                    && test.infects.binary_search(&mutant).is_ok()
                    && self.may_go_to(test, mutant)
            };
            suite.iter().enumerate().rev().filter(can_inherit).map(|(index, _)| index)
        };
        let mut kills = suite[from].kills.clone();
        kills.sort_by_cached_key(|&mutant| heirs(mutant).count());
        let mut changed: Vec<(usize, SuiteTest)> = Vec::new();
        let deadline = runner.spent + TRIAL_FUEL;
        for mutant in kills {
            let mut inherited = None;
            for chunk in heirs(mutant).collect::<Vec<_>>().chunks(8) {
                if runner.spent > deadline {
                    break;
                }
                let tests: Vec<_> = chunk.iter().map(|&heir| suite[heir].test.clone()).collect();
                let sensed = runner.sense(&tests, MAX_FUEL)?;
                let verdicts = runner.examine(
                    &tests,
                    &sensed,
                    &(0..tests.len()).map(|index| (index, mutant)).collect::<Vec<_>>(),
                )?;
                inherited = chunk.iter().zip(verdicts).filter(|(_, verdict)| verdict.is_kill()).find_map(
                    |(&heir, verdict)| {
                        let latest = changed.iter().rev().find(|(index, _)| *index == heir);
                        let mut test = latest.map_or(&suite[heir], |(_, test)| test).clone();
                        test.kills.push(mutant);
                        arm(&mut test, verdict).then_some((heir, test))
                    },
                );
                if inherited.is_some() {
                    break;
                }
            }
            let Some(change) = inherited else { return Ok(false) };
            changed.push(change);
        }
        changed.into_iter().for_each(|(heir, test)| suite[heir] = test);
        Ok(true)
    }
}
