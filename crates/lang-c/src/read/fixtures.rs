//! The functions of a user's fixture file that tests may call.
//!
//! A fixture is linked with the unit. The unit's headers do not declare its functions, so they are added to its tree.

use std::collections::BTreeSet;

use super::syntax::{Function, Kind, Node, Signature, Tree, TypeId, TypeKind, Types};

/// The words of the types that need no header.
const TYPE_KEYWORDS: [&str; 10] =
    ["void", "_Bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double"];

/// The type of the unit that is spelt like one of the fixture. There is none for a name that the unit does not know.
fn import_type(unit: &mut Types, fixture: &Types, id: TypeId) -> Option<TypeId> {
    let ty = &fixture[id];
    let mut imported = ty.clone();
    match (&ty.name, &ty.kind) {
        (None, &TypeKind::Pointer(pointee)) => {
            imported.kind = TypeKind::Pointer(import_type(unit, fixture, pointee)?)
        }
        (None, _) => return None,
        (Some(name), _) if name.split(' ').all(|word| TYPE_KEYWORDS.contains(&word)) => {}
        (Some(_), _) => {
            let record_name = fixture.record(id).map(|record| &record.name);
            let is_same_record =
                |&known: &TypeId| unit.record(known).is_some_and(|record| Some(&record.name) == record_name);
            let all = || 0..unit.all.len();
            let known =
                all().find(|&known| unit[known].name == ty.name).or_else(|| all().find(is_same_record))?;
            imported = unit[known].clone();
            imported.is_const = ty.is_const;
            imported.is_volatile = ty.is_volatile;
        }
    }
    unit.all.push(imported);
    Some(unit.all.len() - 1)
}

fn import_signature(unit: &mut Types, fixture: &Types, signature: &Signature) -> Option<Signature> {
    let result = import_type(unit, fixture, signature.result)?;
    let parameters = signature.parameters.iter().map(|&ty| import_type(unit, fixture, ty));
    Some(Signature { result, parameters: parameters.collect::<Option<_>>()?, variadic: signature.variadic })
}

/// Adds the functions whose addresses some code takes. They are callbacks, which only the unit is meant to call.
fn add_callbacks<'a>(code: &'a Node, callbacks: &mut BTreeSet<&'a String>) {
    if let Kind::Function(name) = &code.kind {
        callbacks.insert(name);
    }
    for child in code.children.iter().skip(usize::from(code.callee().is_some())) {
        add_callbacks(child, callbacks);
    }
}

/// Declares in the unit those public functions of a fixture that are neither callbacks nor stand-ins for what the unit
/// declares, and gives their names. Adds a warning for each that the unit's types cannot spell.
pub fn import_functions(unit: &mut Tree, fixture: &Tree, warnings: &mut Vec<String>) -> Vec<String> {
    let mut callbacks = BTreeSet::new();
    for code in fixture.code() {
        add_callbacks(code, &mut callbacks);
    }
    let mut imported = Vec::new();
    for (name, function) in &fixture.functions {
        let is_offered = function.body.is_some() && !function.is_static && !function.is_inline_only;
        if !is_offered || callbacks.contains(name) || unit.functions.contains_key(name) {
            continue;
        }
        let Some(signature) = import_signature(&mut unit.types, &fixture.types, &function.signature) else {
            warnings.push(format!(
                "no test calls the fixture `{name}`, as it has a type that this file does not know"
            ));
            continue;
        };
        unit.functions.insert(name.clone(), Function { signature, body: None, ..function.clone() });
        unit.own_names.insert(name.clone());
        imported.push(name.clone());
    }
    imported
}

/// The declaration of a function of the tree, with the names of its parameters and without a semicolon.
pub fn prototype(tree: &Tree, function: &Function) -> String {
    let parameters = function.signature.parameters.iter().zip(&function.parameter_names);
    let parameters = parameters.map(|(&ty, name)| tree.types.declare(ty, name)).collect();
    tree.types.declare_function(&function.signature, &function.name, parameters)
}
