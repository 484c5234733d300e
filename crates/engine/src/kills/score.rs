//! Scores any tests by the mutants that they kill, however they were found.

use std::io;

use casewright_model::{Ending, Executors, MutantExecutor, RunOptions, TestCase};

use super::effect::{MutantPairing, infected};
use crate::Space;
use crate::runner::Runner;

/// The largest batch. The first tests kill most mutants, so batches start with one test and double.
const MAX_BATCH: usize = 256;

/// For each mutant, the position of the first test that kills it. Every test is run on each living mutant that it
/// infects. `fuel` is enough for any of the tests.
pub fn first_killers<E: MutantExecutor>(
    space: &Space,
    executors: &mut Executors<E>,
    tests: &[TestCase],
    fuel: u32,
) -> io::Result<Vec<Option<usize>>> {
    let mut runner = Runner::with_mutants(space, executors);
    let mut killers = vec![None; space.program.mutants.len()];
    let mut start = 0;
    while start < tests.len() && killers.contains(&None) {
        let batch = &tests[start..tests.len().min(start + start.clamp(1, MAX_BATCH))];
        let baseline = runner.run_baseline(batch, fuel)?;
        // The worker for mutants has fewer sanitizers.
        let checked = runner.run(batch, RunOptions::with_fuel(fuel))?;
        let is_sound = |&test: &usize| {
            [&baseline, checked].iter().all(|traces| traces.traces[test].ending == Ending::Returned)
        };
        let pairings: Vec<MutantPairing> = (0..batch.len())
            .filter(is_sound)
            .flat_map(|test| {
                infected(baseline.hits_of(test)).map(move |mutant| MutantPairing { test, mutant })
            })
            .filter(|pairing| killers[pairing.mutant as usize].is_none())
            .collect();
        let effects = runner.mutant_effects(batch, &baseline, &pairings)?;
        for (&MutantPairing { test, mutant }, effect) in pairings.iter().zip(effects) {
            if effect.is_kill() {
                killers[mutant as usize].get_or_insert(start + test);
                runner.retire(mutant);
            }
        }
        start += batch.len();
    }
    Ok(killers)
}
