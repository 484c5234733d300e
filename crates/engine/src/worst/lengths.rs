//! How much of a buffer of unknown length a test really needs.

use std::io;

use casewright_model::{DomainId, Ending, Executor, RunOptions, TestCase, Value};

use super::lane::MAX_COUNTED_FUEL;
use crate::Space;
use crate::runner::Runner;

/// Cuts every buffer of the domain `buffer` within a value to at most `len` items.
fn cut(space: &Space, domain: DomainId, value: &mut Value, buffer: DomainId, len: u32) {
    if let Some(fresh) = space.fresh_of(domain)
        && domain == buffer
        && value.buffer_len().is_some_and(|own| own > len)
    {
        space.resize(fresh, value, len);
    }
    for index in 0..value.children().len() {
        let child = space.program.child_domain(domain, value, index);
        cut(space, child, &mut value.children_mut()[index], buffer, len);
    }
}

/// The least length of `buffer` with which a test still returns. None if it returns with no length.
pub fn needed_length(
    space: &Space,
    executor: &mut dyn Executor,
    test: &TestCase,
    buffer: DomainId,
) -> io::Result<Option<u32>> {
    let mut runner = Runner::new(space, executor);
    let mut returns_with = |len: u32| -> io::Result<bool> {
        let mut shorter = test.clone();
        for position in 0..shorter.steps.len() {
            let step = shorter.step_mut(position);
            let parameters = &space.operation(step.operation).parameters;
            for (parameter, argument) in parameters.iter().zip(&mut step.arguments) {
                cut(space, parameter.domain, argument, buffer, len);
            }
        }
        let traces = runner.run_one(&shorter, RunOptions::with_fuel(MAX_COUNTED_FUEL))?;
        Ok(traces.traces[0].ending == Ending::Returned)
    };
    let mut too_few = 0;
    let mut enough = space.fresh_of(buffer).map_or(1, |fresh| fresh.max_len);
    if !returns_with(enough)? {
        return Ok(None);
    }
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        if returns_with(middle)? {
            enough = middle;
        } else {
            too_few = middle;
        }
    }
    Ok(Some(enough))
}
