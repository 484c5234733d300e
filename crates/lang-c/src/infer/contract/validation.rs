//! Checks that the contracts in the user's settings fit the functions that they speak of.

use casewright_subject::{Error, Result, suggestion};

use super::premises::Premises;
use crate::infer::settings::{Bound, Length, ParameterContract};
use crate::read::syntax::{Function, TypeId, Types};

/// Checks the contracts of the unit's own functions. The settings may also name functions of other units.
pub fn check_contracts(premises: &Premises) -> Result<()> {
    let tree = premises.tree;
    for (name, contract) in premises.contracts {
        let Some(function) = tree.functions.get(name).filter(|function| function.is_own) else { continue };
        for (parameter, said) in &contract.parameters {
            check_parameter(&tree.types, function, parameter, said)
                .map_err(|problem| Error::Input(format!("in the settings for `{name}`: {problem}")))?;
        }
    }
    Ok(())
}

fn check_parameter(
    types: &Types,
    function: &Function,
    parameter: &str,
    said: &ParameterContract,
) -> std::result::Result<(), String> {
    let ty = function.signature.parameters[position_of(function, parameter)?];
    if let Some(Length::Parameter(length)) = &said.length {
        position_of(function, length)?;
    }
    if said.range.as_ref().is_some_and(|range| !is_range_of(types, ty, range)) {
        return Err(format!(
            "the range of `{parameter}` needs a numeric parameter, and two bounds of its type with the least first"
        ));
    }
    let only_range = ParameterContract { range: said.range.clone(), ..ParameterContract::default() };
    if types.pointee(ty).is_none() && *said != only_range {
        return Err(format!("`{parameter}` is not a pointer, so it can only have a range"));
    }
    Ok(())
}

fn position_of(function: &Function, parameter: &str) -> std::result::Result<usize, String> {
    let names = &function.parameter_names;
    names.iter().position(|name| name == parameter).ok_or_else(|| {
        let hint = suggestion(parameter, names.iter().map(String::as_str));
        format!("it has no parameter `{parameter}`{hint}")
    })
}

fn is_range_of(types: &Types, ty: TypeId, [low, high]: &[Bound; 2]) -> bool {
    if types.signedness(ty).is_some() {
        low.as_int().zip(high.as_int()).is_some_and(|(low, high)| low <= high)
    } else {
        types.is_number(ty) && low.as_float().zip(high.as_float()).is_some_and(|(low, high)| low <= high)
    }
}
