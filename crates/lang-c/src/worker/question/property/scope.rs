//! The variables that a property can name besides the unit's own: parameters, the result, and old values.

use casewright_model::{Field, OperationId, Program};

use super::formula::Formula;
use crate::infer::contract::Interface;
use crate::read::Code;
use crate::read::syntax::TypeId;

/// A variable of a test or of a thunk.
#[derive(Clone)]
pub struct LocalVariable {
    pub name: String,
    /// Its C declaration, without the semicolon.
    pub declaration: String,
}

/// What a property can name besides the unit's own names.
pub struct PropertyScope {
    /// Declarations at file scope.
    pub externals: String,
    pub variables: Vec<LocalVariable>,
    /// The declaration of `result`. There is none if the function returns nothing, or a parameter has that name.
    pub result: Option<String>,
}

/// The scope of a property about single calls of an operation.
pub fn scope_of_call(program: &Program, interface: &Interface, operation: OperationId) -> PropertyScope {
    let types = &interface.types;
    let parameters = &program.operations[operation].parameters;
    let declare = |Field { name, domain }: &Field| LocalVariable {
        name: name.clone(),
        declaration: types.declare(interface.typed[*domain].ty, name),
    };
    let is_result_hidden = parameters.iter().any(|parameter| parameter.name == "result");
    let result = if is_result_hidden { None } else { interface.bindings[operation].result };
    PropertyScope {
        externals: String::new(),
        variables: parameters.iter().map(declare).collect(),
        result: result.map(|ty| types.declare(ty, "result")),
    }
}

/// The type of the global or the members that an expression ends in, each with whether it is a bit-field.
pub fn types_at_end(code: &Code, expression: &str) -> Vec<(TypeId, bool)> {
    let Some((_, name)) = expression.rsplit_once(['.', '>']) else {
        return Vec::from_iter(code.tree.variables.get(expression).map(|variable| (variable.ty, false)));
    };
    let members = code.tree.types.records.iter().flat_map(|record| &record.members);
    let namesakes = members.filter(|member| member.name == name.trim());
    namesakes.map(|member| (member.ty, member.bit_width.is_some())).collect()
}

/// Declares the variables that stand for each `old(x)` of a property.
pub fn old_declarations(code: &Code, property: Option<&Formula>) -> Vec<String> {
    let mut declarations = Vec::new();
    for (name, value) in property.map(Formula::olds).unwrap_or_default() {
        // A bit-field has no type of its own to ask for.
        let is_bit_field = types_at_end(code, value).iter().any(|&(_, is_bit_field)| is_bit_field);
        let typical = if is_bit_field { format!("({value}) + 0") } else { value.clone() };
        declarations.push(format!("__typeof__({typical}) {name} = {value};"));
    }
    declarations
}
