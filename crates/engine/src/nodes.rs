//! Finding one value inside a step, by its number in [`Program::walk_step`]'s order.

use casewright_model::{DomainId, Program, Step, Value};
use casewright_search::Rng;

/// The value with this number in a step, and its domain.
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
    let mut index = 0;
    loop {
        let size = node_count(value.children().get(index)?);
        if *remaining < size {
            break;
        }
        *remaining -= size;
        index += 1;
    }
    let child_domain = program.child_domain(domain, value, index);
    descend(program, child_domain, &mut value.children_mut()[index], remaining)
}

/// How many nodes a value has, itself included.
pub fn node_count(value: &Value) -> usize {
    1 + value.children().iter().map(node_count).sum::<usize>()
}

/// A value within a step.
pub struct ValueNode<'a> {
    pub number: usize,
    pub value: &'a Value,
}

/// A random node among those that `suits` accepts.
pub fn pick_node<'a>(
    program: &Program,
    step: &'a Step,
    rng: &mut Rng,
    suits: impl Fn(DomainId, &Value) -> bool,
) -> Option<ValueNode<'a>> {
    let mut number = 0;
    let mut seen = 0;
    let mut chosen = None;
    program.walk_step(step, &mut |domain, value| {
        if suits(domain, value) {
            seen += 1;
            if rng.one_in(seen) {
                chosen = Some(ValueNode { number, value });
            }
        }
        number += 1;
    });
    chosen
}
