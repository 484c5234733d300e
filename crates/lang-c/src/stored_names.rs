//! The names under which a store knows the parts of a unit. None holds a position, so they outlast edits.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use casewright_engine::Aim;
use casewright_model::{DomainId, OperationId, Program, Root};
use casewright_store::{Names, Parameter, Reason};

use crate::analysis::Analysis;
use crate::contract::Form;
use crate::error::Result;
use crate::toolchain::{Toolchain, run};
use crate::write::follow;

const SET: &str = "set ";
const FILL: &str = "fill ";
const SCRIPT: &str = "script ";

/// The members that an operation of this name fills, each with its record.
fn filled(operation: &str) -> Vec<(String, String)> {
    let (members, record) =
        operation.strip_prefix(FILL).and_then(|rest| rest.split_once(" of ")).unwrap_or_default();
    members.split_terminator(", ").map(|member| (member.into(), record.into())).collect()
}

impl Names for Analysis {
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
                match self.interface.types.pointed_record(owner).filter(|_| *object) {
                    Some(record) => format!("{FILL}{} of {}", targets.join(", "), record.name),
                    None => format!("{SET}{}", targets.join(", ")),
                }
            }
            Form::Segment => String::new(),
        }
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
            // Numbers convert to each other, and a qualifier does not change what a call means.
            let kind = if types.is_number(ty) { "number".into() } else { types.declare(ty, "") };
            Parameter(parameter.name.clone(), kind.replace("const ", "").replace("volatile ", ""))
        });
        Some(parameters.collect())
    }

    fn observable(&self, operation: OperationId, observable: usize) -> String {
        let start = match self.program.operations[operation].observables[observable].root {
            Root::Left => "$left".into(),
            Root::Result => "$result".into(),
            Root::Parameter(index) => format!("${}", index + 1),
            Root::Address(_) => String::new(),
        };
        follow(&start, &self.interface.bindings[operation].watched[observable].path)
    }

    fn addresses(&self) -> &[String] {
        &self.interface.addresses
    }

    fn constant(&self, domain: DomainId, value: i128) -> Option<(String, i8)> {
        let typed = &self.interface.typed[domain];
        let spelling = self.spell_integer(typed.ty, typed.holder.as_ref(), value, true);
        let (name, plus) = spelling.split_once(' ').unwrap_or((&spelling, "0"));
        // The standard limits are spelt by name too, whether or not the unit includes them.
        let is_standard = matches!(name, "true" | "false") || name == crate::write::integer(value, true);
        let plus = plus.replace(' ', "").parse().ok()?;
        (self.is_constant(name) && !is_standard).then(|| (name.into(), plus))
    }
}

impl Analysis {
    pub(crate) fn is_constant(&self, name: &str) -> bool {
        self.tree.enumerators.contains(name)
            || self.macros.get(name).is_some_and(|rest| rest.starts_with(' '))
    }

    /// Today's value of each of these names that still stands for a constant.
    pub fn values_of(&self, toolchain: &Toolchain, names: BTreeSet<&str>) -> Result<BTreeMap<String, i64>> {
        let names: Vec<&str> = names.into_iter().filter(|name| self.is_constant(name)).collect();
        if names.is_empty() {
            return Ok(BTreeMap::new());
        }
        let definition = |name: &&str| format!("const long long cw_value_of_{name} = (long long)({name});\n");
        let path = self.work.join("constants.c");
        std::fs::write(&path, names.iter().map(definition).collect::<String>())?;
        let mut command = Command::new(&toolchain.clang);
        command.args(["-S", "-emit-llvm", "-o", "-"]).args(self.unit.original_flags(&self.prelude, &path)?);
        let output = run(command.arg("-include").arg(self.unit.path.canonicalize()?).arg(&path))?;
        if !output.success() && names.len() > 1 {
            let mut values = BTreeMap::new();
            for half in names.chunks(names.len().div_ceil(2)) {
                values.append(&mut self.values_of(toolchain, half.iter().copied().collect())?);
            }
            return Ok(values);
        }
        let read = |line: &str| {
            let (name, rest) = line.strip_prefix("@cw_value_of_")?.split_once(' ')?;
            Some((name.into(), rest.split_once(" i64 ")?.1.split(',').next()?.parse().ok()?))
        };
        Ok(output.stdout.lines().filter_map(read).collect())
    }

    pub fn reason_of(&self, aim: Aim) -> Reason {
        match aim {
            Aim::Goal(goal) => Reason {
                function: self.function_name(self.program.sites[goal.site() as usize].function).into(),
                name: self.site(goal.site()).goal_name(goal.holds()),
            },
            Aim::Kill(mutant) => {
                let mutant = &self.mutants[mutant as usize];
                Reason { function: mutant.function.clone(), name: mutant.name() }
            }
        }
    }
}
