//! Functions that stand in for a tested function in a written test, to measure or to check each call of it.

use casewright_model::OperationId;

use super::Writer;
use super::literals::indented;
use crate::worker::question::property::scope_of_call;

impl Writer<'_> {
    /// A function called `name` that takes and returns what the operation does. It passes its arguments on to `callee`,
    /// between the statements `before` and `after`.
    pub(super) fn wrapper(
        &self,
        operation: OperationId,
        name: &str,
        callee: &str,
        before: Vec<String>,
        after: Vec<String>,
    ) -> String {
        let interface = &self.unit.interface;
        let scope = scope_of_call(&self.unit.program, interface, operation);
        let arguments: Vec<&str> = scope.variables.iter().map(|variable| variable.name.as_str()).collect();
        let parameters: Vec<&str> =
            scope.variables.iter().map(|variable| variable.declaration.as_str()).collect();
        let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        let declarator = format!("{name}({parameters})");
        let call = format!("{callee}({});", arguments.join(", "));

        let mut lines = before;
        let head = if let Some(ty) = interface.bindings[operation].result {
            // The scope has no `result` if a parameter has that name.
            let variable = if scope.result.is_some() { "result" } else { "returned" };
            lines.push(format!("{} = {call}", interface.types.declare(ty, variable)));
            lines.extend(after);
            lines.push(format!("return {variable};"));
            interface.types.declare(ty, &declarator)
        } else {
            lines.push(call);
            lines.extend(after);
            format!("void {declarator}")
        };
        format!("\nstatic {head}\n{{\n{}}}\n", indented(&lines))
    }
}
