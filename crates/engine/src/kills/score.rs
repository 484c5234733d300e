//! Scores any tests by the mutants that they kill, however they were found.

use std::io;

use casewright_model::{Ending, Executors, MutantExecutor, RunOptions, TestCase};

use super::verdict::infected;
use crate::Space;
use crate::runner::Runner;

/// The first tests kill most mutants, so batches start with one test and double up to this.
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
    let (mut killers, mut start) = (vec![None; space.program.mutants.len()], 0);
    while start < tests.len() && killers.contains(&None) {
        let batch = &tests[start..tests.len().min(start + start.clamp(1, MAX_BATCH))];
        let sensed = runner.sense(batch, fuel)?;
        // The worker for mutants has fewer sanitizers.
        let checked = runner.run(batch, RunOptions::with_fuel(fuel))?;
        let is_sound = |&test: &usize| {
            [&sensed, checked].iter().all(|traces| traces.traces[test].ending == Ending::Returned)
        };
        let pairs: Vec<_> = (0..batch.len())
            .filter(is_sound)
            .flat_map(|test| infected(sensed.hits_of(test)).map(move |mutant| (test, mutant)))
            .filter(|&(_, mutant)| killers[mutant as usize].is_none())
            .collect();
        for (&(test, mutant), verdict) in pairs.iter().zip(runner.examine(batch, &sensed, &pairs)?) {
            if verdict.is_kill() {
                killers[mutant as usize].get_or_insert(start + test);
                runner.mutants.iter_mut().for_each(|executor| executor.retire(mutant));
            }
        }
        start += batch.len();
    }
    Ok(killers)
}
