//! Finding one value inside a step, by its number in [`Program::walk_step`]'s order.

use casewright_model::{DomainId, Program, Step, Value};
use casewright_search::Rng;

pub fn node_mut<'a>(
    program: &Program,
    step: &'a mut Step,
    mut number: usize,
) -> Option<(DomainId, &'a mut Value)> {
    let parameters = &program.operations[step.operation].parameters;
    let mut arguments = parameters.iter().zip(&mut step.arguments);
    arguments.find_map(|(parameter, argument)| descend(program, parameter.domain, argument, &mut number))
}

fn descend<'a>(
    program: &Program,
    domain: DomainId,
    value: &'a mut Value,
    remaining: &mut usize,
) -> Option<(DomainId, &'a mut Value)> {
    if *remaining == 0 {
        return Some((domain, value));
    }
    *remaining -= 1;
    let index = value.children().iter().position(|child| {
        let size = node_count(child);
        let inside = *remaining < size;
        *remaining -= if inside { 0 } else { size };
        inside
    })?;
    let child_domain = program.child_domain(domain, value, index);
    descend(program, child_domain, &mut value.children_mut()[index], remaining)
}

pub fn node_count(value: &Value) -> usize {
    1 + value.children().iter().map(node_count).sum::<usize>()
}

/// The number of a random node among those that `suits` accepts.
pub fn pick_node(
    program: &Program,
    step: &Step,
    rng: &mut Rng,
    suits: impl Fn(DomainId, &Value) -> bool,
) -> Option<usize> {
    let (mut number, mut seen, mut chosen) = (0, 0, None);
    program.walk_step(step, &mut |domain, value| {
        if suits(domain, value) {
            seen += 1;
            if rng.one_in(seen) {
                chosen = Some(number);
            }
        }
        number += 1;
    });
    chosen
}
