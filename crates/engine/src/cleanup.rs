//! Ends a test with the calls that free what it made.

use std::io;
use std::sync::Arc;

use casewright_model::{Ending, Field, MAX_STEPS, RunOptions, Step, TestCase, Value};

use crate::runner::Runner;

/// Appends each destructor that frees something without a fault. Trying them is how ownership is learnt.
pub fn free_objects(runner: &mut Runner, test: &mut TestCase, options: RunOptions) -> io::Result<()> {
    let space = runner.space;
    let mut live = runner.run_one(test, options)?.traces[0].live_blocks;
    while live > 0 && test.steps.len() < MAX_STEPS {
        let objects = space.objects_after(&test.steps);
        let mut candidates = Vec::new();
        for (reference, product) in objects.iter().rev().filter(|(_, product)| !product.borrowed) {
            for &operation in space.consumers.get(product.kind).into_iter().flatten() {
                let destructor = space.operation(operation);
                if !destructor.is_destructor {
                    continue;
                }
                let Some(released) = destructor.releases else { continue };
                let argument = |(index, parameter): (usize, &Field)| {
                    let kinds = space.kinds_of(parameter.domain);
                    let context = objects.iter().find(|(_, other)| kinds.contains(&other.kind));
                    match context {
                        _ if index == released => Value::Object(*reference),
                        Some((context, _)) => Value::Object(*context),
                        None => space.simplest(parameter.domain),
                    }
                };
                let arguments = destructor.parameters.iter().enumerate().map(argument).collect();
                let step = Step { id: test.ids().trailing_ones() as u8, operation, arguments, repeat: 1 };
                candidates.push(TestCase { steps: [&test.steps[..], &[Arc::new(step)]].concat() });
            }
        }
        candidates.retain(|candidate| space.first_dangling(candidate).is_none());
        let traces = &runner.run(&candidates, options)?.traces;
        // What frees the most comes first: that is the owner of the others.
        let best = (traces.iter().enumerate())
            .filter(|(_, trace)| trace.ending == Ending::Returned && trace.live_blocks < live)
            .min_by_key(|(_, trace)| trace.live_blocks);
        let Some((index, trace)) = best else { break };
        *test = candidates.swap_remove(index);
        live = trace.live_blocks;
    }
    Ok(())
}
