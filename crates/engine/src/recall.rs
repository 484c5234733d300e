//! Runs the tests of an earlier suite again, to learn what they cover and kill in today's code.

use std::collections::BTreeMap;
use std::io;

use casewright_model::{
    Aim, Check, Ending, Executor, Executors, MutantExecutor, MutantId, Origin, Outcome, Root, RunOptions,
    SuiteTest, TestCase, Want,
};

use crate::Space;
use crate::checks::is_steady;
use crate::kills::Credits;
use crate::lane::MAX_FUEL;
use crate::runner::Runner;
use crate::suite_test::{observe_twice, observed_test};

/// The fuel for an earlier test. No test that a search keeps comes near this.
const FUEL: u32 = 3 * MAX_FUEL;

/// A test of an earlier suite, fitted to today's program.
pub struct Recollection {
    pub test: TestCase,
    /// The steps from this position on only free what the test made.
    pub cleanup: usize,
    /// Its checks, whose expected values are read anew.
    pub checks: Vec<Check>,
    /// What it may have been written for.
    pub aims: Vec<Aim>,
    pub origin: Origin,
}

/// How a test ends today. One that is not allowed is rejected without a run.
pub fn ending_of(space: &Space, executor: &mut dyn Executor, test: &TestCase) -> io::Result<Ending> {
    if !space.is_allowed(test) {
        return Ok(Ending::Rejected([0; 2]));
    }
    Ok(Runner::new(space, executor).run_one(test, RunOptions::with_fuel(FUEL))?.traces[0].ending)
}

/// Gives the tests that return and reach the unit, each with its outcomes and kills.
pub fn recall<E: MutantExecutor>(
    space: &Space,
    executors: &mut Executors<E>,
    recollections: Vec<Recollection>,
) -> io::Result<Vec<SuiteTest>> {
    let mut runner = Runner::with_mutants(space, executors);
    let mut seen = Vec::new();
    let mut takers = BTreeMap::<Outcome, usize>::new();
    for recollection in recollections {
        let Some(runs) = observe_twice(&mut runner, &recollection.test, RunOptions::with_fuel(FUEL))? else {
            continue;
        };
        for outcome in runs[0].outcomes_of(0) {
            *takers.entry(outcome).or_default() += 1;
        }
        seen.push((recollection, runs));
    }

    let count = space.program.mutants.len();
    let mut credits = Credits {
        best: vec![None; count],
        is_credited: vec![false; count],
        runs: vec![0; count],
        is_suite_complete: true,
    };
    let mut suite = Vec::new();
    // A test that is written again should gain a check only for a kill that no kept test makes.
    seen.sort_by_key(|(recollection, _)| !recollection.origin.is_kept());
    for (Recollection { test, cleanup, mut checks, aims, origin }, runs) in seen {
        checks.retain_mut(|check| {
            let observable =
                &space.operation(test.steps[check.position].operation).observables[check.observable];
            let readings =
                runs.each_ref().map(|run| &run.traces[0].readings[check.position].after[check.observable]);
            check.expected = readings[0].clone();
            is_steady(space, &test, observable, readings)
        });
        // For want of its own aim, it is known by the rarest goal that it takes, and then by the narrowest.
        let margin =
            |goal: Outcome| runs[0].hits.iter().find(|hit| hit.site == goal.site()).map(|hit| hit.distance);
        let taken = runs[0].outcomes_of(0).filter(|&goal| runs[1].outcomes_of(0).any(|other| other == goal));
        let goal = taken.min_by_key(|&goal| {
            let is_foreign = !aims.contains(&Aim::Goal(goal));
            (is_foreign, space.program.want(goal) != Want::Goal, takers[&goal], margin(goal), goal)
        });
        let Some(goal) = goal else { continue };
        let mut test = observed_test(space, test, Aim::Goal(goal), cleanup, &runs);
        // Its old checks will do for a new text, unless other calls than before fail to return.
        let departures = |checks: &[Check]| -> Vec<usize> {
            let is_departure = |check: &&Check| {
                let operation = space.operation(test.test.steps[check.position].operation);
                operation.observables[check.observable].path.root == Root::Exit
            };
            checks.iter().filter(is_departure).map(|check| check.position).collect()
        };
        if origin.is_kept() || (!checks.is_empty() && departures(&checks) == departures(&test.checks)) {
            test.checks = checks;
        }
        test.origin = origin;

        // Its own kills come first, even if an earlier test has them.
        let targets: Vec<MutantId> = aims
            .iter()
            .filter_map(|aim| if let Aim::Kill(mutant) = aim { Some(*mutant) } else { None })
            .collect();
        let were_credited: Vec<MutantId> =
            targets.iter().copied().filter(|&mutant| credits.is_credited[mutant as usize]).collect();
        for &mutant in &were_credited {
            credits.is_credited[mutant as usize] = false;
        }
        credits.admit(&mut runner, &mut test, &targets)?;
        for &mutant in &were_credited {
            credits.is_credited[mutant as usize] = true;
        }
        if let Some(&mutant) = targets.iter().find(|mutant| test.kills.contains(mutant)) {
            test.aim = Aim::Kill(mutant);
            test.hit.step = cleanup as u8 - 1;
        }
        suite.push(test);
    }
    Ok(suite)
}
