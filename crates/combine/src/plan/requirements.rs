//! Which sets of parameters a model wants combined, at a given strength.

use std::collections::BTreeSet;

use crate::engine::SetFamily;
use crate::limits::{self, MAX_TUPLES};
use crate::model::check_strength;
use crate::{Error, Model, Strength};

/// The sets that a table has to cover. Some are sets of parameters, and some are sets of *units*.
pub struct Requirements {
    pub strength: usize,
    /// The units, which are what the strength counts: the members of each sub-model, and then each other
    /// parameter alone.
    pub units: Vec<Vec<usize>>,
    /// The sets of units that the strength asks for.
    pub between_units: SetFamily,
    /// Sets of units that contain those of the relations, and those of parameters with a strength of their
    /// own.
    pub for_relations: Vec<SetFamily>,
    /// The sets of parameters within each sub-model.
    pub within_submodels: Vec<SetFamily>,
    /// All the sets of parameters that do not depend on the settings that are chosen for the sub-models.
    pub of_parameters: Vec<SetFamily>,
}

impl Requirements {
    pub fn new(model: &Model, asked: Option<Strength>) -> Result<Self, Error> {
        let mut units: Vec<Vec<usize>> = model.submodels.iter().map(|group| group.members.clone()).collect();
        // The unit of each parameter. One that is in several sub-models belongs to the first.
        let mut unit_of = Vec::new();
        for parameter in 0..model.parameters.len() {
            match model.submodels.iter().position(|group| group.members.binary_search(&parameter).is_ok()) {
                Some(submodel) => unit_of.push(submodel),
                None => {
                    unit_of.push(units.len());
                    units.push(vec![parameter]);
                }
            }
        }
        let inputs: Vec<usize> =
            (0..units.len()).filter(|&unit| !model.parameters[units[unit][0]].is_result).collect();
        if inputs.is_empty() {
            return Err(Error::Input("the model has no parameters to combine".into()));
        }
        let things =
            if model.submodels.is_empty() { "parameters" } else { "sub-models and other parameters" };
        let strength = match asked.or(model.strength.map(Strength::Of)) {
            Some(Strength::Of(strength)) => {
                check_strength(strength, inputs.len(), things).map_err(Error::Input)?
            }
            Some(Strength::Max) => inputs.len(),
            None => inputs.len().min(2),
        };

        // A parameter with a strength of its own joins the sets of that size and of smaller ones.
        let own_strength = |parameter: usize| {
            if asked == Some(Strength::Max) { None } else { model.parameters[parameter].strength }
        };
        let reaching = |least: usize| {
            model.inputs().filter(move |&input| own_strength(input).unwrap_or(strength) >= least)
        };
        let other_strengths: BTreeSet<usize> =
            model.inputs().filter_map(own_strength).filter(|&own| own != strength).collect();
        let mut extras: Vec<SetFamily> =
            other_strengths.into_iter().map(|own| SetFamily::of(reaching(own).collect(), own)).collect();
        extras.extend(
            model
                .relations
                .iter()
                .map(|group| SetFamily::of(group.members.clone(), group.strength.unwrap_or(strength))),
        );

        let takes_part = |&unit: &usize| {
            unit < model.submodels.len() || own_strength(units[unit][0]).is_none_or(|own| own >= strength)
        };
        let main = SetFamily::of(inputs.into_iter().filter(takes_part).collect(), strength);
        let within_submodels: Vec<SetFamily> = (model.submodels.iter())
            .map(|group| SetFamily::of(group.members.clone(), group.strength.unwrap_or(strength)))
            .collect();
        let mut of_parameters = across(&main, &unit_of, !model.submodels.is_empty())?;
        of_parameters.extend(within_submodels.iter().chain(&extras).cloned());
        let to_units = |family: SetFamily| {
            let units: BTreeSet<usize> = family.pool.iter().map(|&parameter| unit_of[parameter]).collect();
            SetFamily::of(units.into_iter().collect(), family.choose)
        };
        let for_relations = extras.into_iter().map(to_units).collect();
        of_parameters.retain(|family| family.strength() > 0);
        Ok(Self { strength, units, between_units: main, for_relations, within_submodels, of_parameters })
    }
}

/// The sets that take one parameter from each of several units of `main`.
fn across(main: &SetFamily, unit_of: &[usize], has_submodels: bool) -> Result<Vec<SetFamily>, Error> {
    let members = |&unit: &usize| {
        (0..unit_of.len()).filter(|&parameter| unit_of[parameter] == unit).collect::<Vec<_>>()
    };
    // A sub-model that lies wholly within earlier ones brings no parameter of its own.
    let units: Vec<Vec<usize>> =
        main.pool.iter().map(members).filter(|members| !members.is_empty()).collect();
    let choices = SetFamily::of((0..units.len()).collect(), main.choose);
    if !has_submodels || choices.choose <= 1 {
        return Ok(vec![SetFamily::of(units.concat(), choices.choose)]);
    }
    limits::require("sets of parameters", choices.count(|unit| units[unit].len()), MAX_TUPLES / 10)?;
    let mut families = Vec::new();
    SetFamily::of((0..units.len() - 1).collect(), choices.choose - 1).for_each(|chosen| {
        let mut prefixes = vec![Vec::new()];
        for unit in chosen.iter().map(|&unit| &units[usize::from(unit)]) {
            prefixes = prefixes
                .iter()
                .flat_map(|prefix| unit.iter().map(move |&member| [&prefix[..], &[member]].concat()))
                .collect();
        }
        let later = units[usize::from(chosen[chosen.len() - 1]) + 1..].concat();
        families.extend(prefixes.into_iter().map(|required| SetFamily {
            required,
            pool: later.clone(),
            choose: 1,
        }));
    });
    Ok(families)
}
