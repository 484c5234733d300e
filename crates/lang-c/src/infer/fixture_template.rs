//! The fixture that a user is offered to fill in, where no test got a set-up function to succeed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use casewright_model::{Operation, Program, Purpose};

use crate::read::Code;
use crate::read::names::identifier;
use crate::read::syntax::Function;

const TEMPLATE: &str = include_str!("../../support/fixture.c");

/// The header that a fixture has to include: the first that mentions the function.
fn header_of(code: &Code, function: &str) -> Option<String> {
    let is_header = |path: &&PathBuf| path.extension().is_some_and(|extension| extension == "h");
    let mentions = |path: &&PathBuf| {
        std::fs::read(path).is_ok_and(|text| casewright_subject::words_of(&text).any(|word| word == function))
    };
    let header: &Path = code.project_files.iter().filter(is_header).find(mentions)?;
    Some(header.file_name()?.to_string_lossy().into())
}

fn template(code: &Code, operation: &Operation, function: &Function) -> String {
    let types = &code.tree.types;
    let product = operation.products.iter().find(|product| !product.borrowed);
    let mut locals = String::new();
    let mut arguments = Vec::new();
    let mut made = None;
    for (index, (&ty, parameter)) in
        function.signature.parameters.iter().zip(&operation.parameters).enumerate()
    {
        let name = &parameter.name;
        let item = types.pointee(ty).filter(|&item| types[item].size > 0 && !types.is_number(item));
        locals += &format!("    static {};\n", types.declare(item.unwrap_or(ty), name));
        let argument = if item.is_some() { format!("&{name}") } else { name.clone() };
        if let Some(product) = product.filter(|product| product.parameter == Some(index)) {
            made = Some(if product.indirect {
                (item.unwrap_or(ty), name.clone())
            } else {
                (ty, argument.clone())
            });
        }
        arguments.push(argument);
    }
    let call = format!("{}({});", function.name, arguments.join(", "));
    let head = format!("fixture_{}(void)", identifier(&function.name));
    let (head, ending) = match (made, product) {
        (Some((ty, object)), _) => (types.declare(ty, &head), format!("{call}\n    return {object};")),
        (None, Some(_)) => (types.declare(function.signature.result, &head), format!("return {call}")),
        (None, None) => (format!("void {head}"), call),
    };
    let declarations = match header_of(code, &function.name) {
        Some(header) => format!("#include \"{header}\""),
        None => format!("/* Declare {} and its types here. */", function.name),
    };
    TEMPLATE
        .replace("$declarations", &declarations)
        .replace("$head", &head)
        .replace("$locals", &locals)
        .replace("$function", &function.name)
        .replace("$ending", &ending)
}

/// A fixture for each public function that other calls build on and that can fail, by the function's name.
pub fn fixture_templates(code: &Code, program: &Program) -> BTreeMap<String, String> {
    let mut templates = BTreeMap::new();
    for (id, operation) in program.operations.iter().enumerate() {
        let sets_up = operation.products.iter().any(|product| !product.borrowed)
            || program.operations.iter().any(|other| other.requires.contains(&id));
        if sets_up
            && operation.purpose == Purpose::Tested
            && operation.success_goal.is_some()
            && let Some(function) = code.tree.functions.get(&operation.name)
        {
            templates.insert(operation.name.clone(), template(code, operation, function));
        }
    }
    templates
}
