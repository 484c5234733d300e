//! The limit that a parameter has if all the project's callers give it constants.

use super::Limit;
use crate::infer::seeds::integer_in;
use crate::read::Code;
use crate::read::syntax::Function;

/// Fewer calls show only what one caller happens to need.
const MIN_CALLS: usize = 2;

pub(super) fn by_callers(code: &Code, function: &Function, index: usize) -> Option<Limit> {
    let calls = code.project_routines.iter().flat_map(|routine| &routine.calls);
    let arguments =
        calls.filter(|call| call.function == function.name).map(|call| call.arguments.get(index)?.as_ref());
    let values: Vec<i128> = arguments.map(|text| integer_in(code, text?)).collect::<Option<_>>()?;
    let range = [*values.iter().min()?, *values.iter().max()?];
    let evidence = "the project's callers give it only constants, and not this one".into();
    (values.len() >= MIN_CALLS).then_some(Limit { evidence, range: Some(range) })
}
