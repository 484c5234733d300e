//! What speaks against the input of a fault being legal. A fault is a finding only where nothing does.

use casewright_model::{Cause, FaultKind, Finding, Objection, Purpose, Shape, Step, Value};

use crate::infer::limits::{limits_of, why_internal};
use crate::read::syntax::{Function, Node};
use crate::worker::Unit;

const MADE_UP: &str = "no call has made the object";

fn is_memory_fault(kind: FaultKind) -> bool {
    use FaultKind::*;
    matches!(kind, OutOfBounds | UseAfterFree | BadFree | NullDereference | WildPointer | Misaligned | Crash)
}

fn general(evidence: &str) -> Objection {
    Objection { cause: None, evidence: evidence.into() }
}

impl Unit {
    fn function_called_by(&self, step: &Step) -> Option<&Function> {
        self.code.tree.functions.get(&self.program.operations[step.operation].name)
    }

    /// The evidence that a number is not allowed.
    fn objection_to(&self, finding: &Finding, cause: &Cause) -> Option<String> {
        let function = self.function_called_by(&finding.test.steps[cause.position]);
        if let Some(function) =
            function.filter(|function| !cause.is_inner && cause.parameter < function.parameter_names.len())
        {
            let limits = limits_of(&self.code, function, cause.parameter);
            if let Some(limit) = limits.into_iter().find(|limit| limit.may_forbid(cause.value)) {
                return Some(limit.evidence);
            }
        }
        let holder = self.interface.typed[cause.domain].holder.as_ref();
        let uses = holder.map(|holder| self.code.facts.of(holder));
        let is_checked =
            uses.is_some_and(|uses| uses.compared || (uses.tested_for_zero && cause.value == Some(0)));
        let types = &self.code.tree.types;
        let parameters = function.iter().flat_map(|function| &function.signature.parameters);
        let sizes_array = parameters.clone().any(|&ty| types.item_of_variable_rows(ty).is_some());
        let evidence = match finding.kind {
            FaultKind::OtherUndefined if sizes_array && cause.value.is_some_and(|value| value <= 0) => {
                "it is the size of an array parameter"
            }
            FaultKind::WildPointer | FaultKind::Misaligned => "it becomes an address",
            kind if is_memory_fault(kind) && cause.is_inner => "its members have to agree with each other",
            kind if is_memory_fault(kind) && !is_checked => {
                "the code takes it for an index or a size without any check"
            }
            _ if cause.is_inner && self.passes_made_up_object(&finding.test.steps[cause.position]) => MADE_UP,
            _ => return None,
        };
        Some(evidence.into())
    }

    /// Whether a step passes an object that no call made, and whose pointers only the code's own rules can make valid.
    fn passes_made_up_object(&self, step: &Step) -> bool {
        let program = &self.program;
        let operation = &program.operations[step.operation];
        let mut is_made_up = false;
        for (index, (parameter, argument)) in operation.parameters.iter().zip(&step.arguments).enumerate() {
            let is_product = operation.products.iter().any(|product| product.parameter == Some(index));
            program.walk(parameter.domain, argument, &mut |domain, value| {
                let typed = &self.interface.typed[domain];
                let types = &self.interface.types;
                let is_cast = typed
                    .holder
                    .as_ref()
                    .is_some_and(|holder| !self.code.facts.of(holder).cast_to.is_empty());
                is_made_up |= match (program.shape(domain), types.record(typed.ty)) {
                    (Shape::Pointer(_), _) => {
                        matches!(value, Value::Bytes { .. }) && is_cast && types.is_void_pointer(typed.ty)
                    }
                    (_, Some(_)) => !is_product && types.leads_to_objects(typed.ty),
                    _ => false,
                };
            });
        }
        is_made_up && operation.purpose != Purpose::Setup
    }

    fn passes_buffer(&self, step: &Step) -> bool {
        let mut has_buffer = false;
        self.program.walk_step(step, &mut |_, value| has_buffer |= value.buffer_len().is_some());
        has_buffer
    }

    /// Whether a function that a call can run has a loop on something `volatile`, which an interrupt would change.
    fn may_wait_for_interrupt(&self, step: &Step) -> bool {
        let tree = &self.code.tree;
        let is_volatile = |node: &Node| tree.types[node.ty].is_volatile;
        let waits = |node: &Node| {
            node.is_loop() && node.condition().is_some_and(|condition| condition.any(&is_volatile))
        };
        let closure = self.interface.closures[step.operation].iter();
        closure.filter_map(|name| tree.functions.get(name)?.body.as_ref()).any(|body| body.any(&waits))
    }

    pub(super) fn objection(&self, finding: &Finding) -> Option<Objection> {
        let steps = &finding.test.steps;
        let last = steps.last()?;
        let about_a_number = finding.causes.iter().enumerate().find_map(|(index, cause)| {
            Some(Objection { cause: Some(index), evidence: self.objection_to(finding, cause)? })
        });
        let has_outside_data =
            steps.iter().any(|step| self.program.operations[step.operation].is_outside_data);
        let is_data_to_blame = has_outside_data && about_a_number.is_none();
        let internal = || {
            let mut own = steps.iter().filter_map(|step| self.function_called_by(step));
            own.find_map(|function| why_internal(&self.code, function)).filter(|_| !is_data_to_blame)
        };
        if let Some(evidence) = internal() {
            return Some(general(evidence));
        }
        if about_a_number.is_some() {
            about_a_number
        } else if finding.kind == FaultKind::Hang && self.may_wait_for_interrupt(last) {
            Some(general("the loop waits for an interrupt or a device"))
        } else if !is_memory_fault(finding.kind) || is_data_to_blame {
            None
        } else if steps.iter().any(|step| self.passes_made_up_object(step)) {
            Some(general(MADE_UP))
        } else if finding.kind == FaultKind::OutOfBounds
            && !finding.is_call_usable
            && self.passes_buffer(last)
        {
            Some(general(
                "no call with the inferred lengths returns, so a buffer has to be longer than those",
            ))
        } else {
            None
        }
    }
}
