//! The names under which a store knows the parts of a unit. None holds a position, so they outlast edits.

use std::collections::BTreeMap;

use casewright_model::{Check, DomainId, OperationId, Program, Reading, Root};
use casewright_store::{Names, Parameter, spell_reading};

use crate::infer::contract::Form;
use crate::read::meaning::meaning_of;
use crate::read::syntax::{TypeId, TypeKind, Types};
use crate::worker::Unit;
use crate::worker::mutation::written_body;
use crate::write::{follow, spell_integer};

const SET: &str = "set ";
const FILL: &str = "fill ";
const SCRIPT: &str = "script ";
const NUMBER: &str = "number";
const GLOBALS: &str = "(globals)";

/// A type without its typedefs and qualifiers, which do not change what a call means.
fn shape_of(types: &Types, ty: TypeId) -> String {
    let bits = types[ty].size * 8;
    match &types[ty].kind {
        TypeKind::Pointer(item) | TypeKind::Array(item, _) => format!("{} *", shape_of(types, *item)),
        TypeKind::Record(index) => types.records[*index].name.clone(),
        TypeKind::Function(_) => "(function)".into(),
        TypeKind::Void => "(void)".into(),
        TypeKind::Float => format!("(float of {bits} bits)"),
        _ => format!("(integer of {bits} bits)"),
    }
}

/// The members that an operation of this name fills, each with its record.
fn filled(operation: &str) -> Vec<(String, String)> {
    let (members, record) =
        operation.strip_prefix(FILL).and_then(|rest| rest.split_once(" of ")).unwrap_or_default();
    members.split_terminator(", ").map(|member| (member.into(), record.into())).collect()
}

impl Names for Unit {
    fn program(&self) -> &Program {
        &self.program
    }

    fn operation(&self, operation: OperationId) -> String {
        match &self.interface.bindings[operation].form {
            Form::Call(text) | Form::Statement(text) => text.clone(),
            Form::Answer(answers) => format!("{SCRIPT}{answers}"),
            Form::Reads(register) => format!("{SCRIPT}{}", register.written),
            Form::Assign { lvalues, object } => {
                let targets: Vec<&str> = lvalues.iter().map(|lvalue| lvalue.written.as_str()).collect();
                let owner = self.interface.typed[self.program.operations[operation].parameters[0].domain].ty;
                match self.interface.types.pointed_record(owner) {
                    Some(record) if *object => format!("{FILL}{} of {}", targets.join(", "), record.name),
                    _ => format!("{SET}{}", targets.join(", ")),
                }
            }
            Form::Segment => String::new(),
        }
    }

    fn code_of(&self, function: &str) -> Option<String> {
        meaning_of(&self.code, function)
    }

    fn body_of(&self, function: &str) -> Option<String> {
        let tree = &self.code.tree;
        // A checkout with other line ends gives the same store.
        written_body(tree, tree.functions.get(function)?).map(|body| body.replace("\r\n", "\n"))
    }

    fn is_optional(&self, operation: &str) -> bool {
        // A buffer and its length are filled together, and an edit may only have paired members differently.
        let is_regrouped = |member| {
            (0..self.program.operations.len()).any(|other| filled(&self.operation(other)).contains(&member))
        };
        [SET, SCRIPT, FILL].iter().any(|verb| operation.starts_with(verb))
            && !filled(operation).into_iter().any(is_regrouped)
    }

    fn signature(&self, operation: OperationId) -> Option<Vec<Parameter>> {
        let Form::Call(_) = self.interface.bindings[operation].form else { return None };
        let types = &self.interface.types;
        let parameters = self.program.operations[operation].parameters.iter().map(|parameter| {
            let ty = self.interface.typed[parameter.domain].ty;
            let ty = types.pointee(ty).filter(|_| self.program.is_by_value(parameter.domain)).unwrap_or(ty);
            // Numbers convert to each other.
            Parameter(
                parameter.name.clone(),
                if types.is_number(ty) { NUMBER.into() } else { shape_of(types, ty) },
            )
        });
        Some(parameters.collect())
    }

    fn is_same_type(&self, stored: &str, today: &str) -> bool {
        // A struct that no longer has its name may have been renamed, and version 1 has the names of typedefs.
        // Then the test's text decides.
        let base = stored.trim_end_matches([' ', '*']);
        let is_known =
            base.starts_with('(') || self.interface.types.records.iter().any(|record| record.name == base);
        stored == today || (!is_known && stored != NUMBER && today != NUMBER)
    }

    fn members(&self) -> BTreeMap<String, Vec<String>> {
        let mut groups = BTreeMap::new();
        // The name of a struct without a tag or a typedef holds its line.
        for record in self
            .code
            .tree
            .types
            .records
            .iter()
            .filter(|record| !record.in_system_header && !record.name.contains('('))
        {
            groups.insert(
                record.name.clone(),
                record.members.iter().map(|member| member.name.clone()).collect(),
            );
        }
        for stub in &self.interface.stubs {
            let outputs = stub.outputs.iter().map(|output| stub.output_member(output));
            groups.insert(stub.state(), stub.parameter_names.iter().cloned().chain(outputs).collect());
        }
        let globals = self.code.tree.variables.iter().filter(|(_, variable)| !variable.in_system_header);
        groups.insert(GLOBALS.into(), globals.map(|(name, _)| name.clone()).collect());
        groups
    }

    fn observable(&self, operation: OperationId, observable: usize) -> String {
        let start = match self.program.operations[operation].observables[observable].path.root {
            Root::Exit => "$left".into(),
            Root::Result => "$result".into(),
            Root::Parameter(index) => format!("${}", index + 1),
            Root::State => String::new(),
        };
        follow(&start, &self.program.operations[operation].observables[observable].path.segments)
    }

    /// An enumerator is given as `NAME = VALUE`.
    fn result(&self, operation: OperationId, check: &Check) -> String {
        let ty = self.interface.bindings[operation].watched[check.observable].ty;
        if let (Reading::Int(value), TypeKind::Enum { enumerators, .. }) =
            (&check.expected, &self.interface.types[ty].kind)
            && let Some((name, _)) = enumerators.iter().find(|(_, known)| known == value)
        {
            return format!("{name} = {value}");
        }
        spell_reading(&check.expected)
    }

    fn has_incidental_value(&self, constant: &str) -> bool {
        self.code.tree.numbered_enumerators.contains(constant)
    }

    /// A stub goes with the last call of it, which is a change of behaviour for a test that counted calls.
    fn lost_effect(&self, observable: &str, expected: &str) -> Option<String> {
        let stub = observable.strip_suffix("_stub.calls")?;
        let mut called = self.code.facts.effects.values().flat_map(|effects| &effects.functions);
        let is_lost = expected != "0" && !stub.contains("_callback") && !called.any(|name| name == stub);
        is_lost.then(|| format!("{observable}: expected {expected}, but `{stub}` is no longer called"))
    }

    fn addresses(&self) -> &[String] {
        &self.interface.addresses
    }

    fn constant(&self, domain: DomainId, value: i128) -> Option<(String, i8)> {
        let typed = &self.interface.typed[domain];
        let spelling = spell_integer(self, typed.ty, typed.holder.as_ref(), value, true);
        let (name, plus) = spelling.split_once(' ').unwrap_or((&spelling, "0"));
        // The standard limits are spelt by name too, whether or not the unit includes them.
        let is_standard = matches!(name, "true" | "false") || name == crate::write::integer(value, true);
        let plus = plus.replace(' ', "").parse().ok()?;
        (self.code.is_constant(name) && !is_standard).then(|| (name.into(), plus))
    }
}
