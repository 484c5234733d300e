//! Which sets of parameters a model wants combined, at a given strength.

use std::collections::BTreeSet;

use crate::engine::Block;
use crate::limits::{self, MAX_TUPLES};
use crate::model::check_strength;
use crate::{Error, Model, Strength};

pub struct Demands {
    pub strength: usize,
    /// What the strength counts: each sub-model's members, then each other parameter alone.
    pub units: Vec<Vec<usize>>,
    /// Over `units`: what the strength asks for.
    pub between_units: Block,
    /// Over `units`: sets that contain those of the relations and of parameters' own strengths.
    pub for_relations: Vec<Block>,
    /// One for each sub-model, over parameters.
    pub within_submodels: Vec<Block>,
    /// Over parameters: all that does not depend on the settings chosen for the sub-models.
    pub of_parameters: Vec<Block>,
}

impl Demands {
    pub fn new(model: &Model, asked: Option<Strength>) -> Result<Self, Error> {
        let mut units: Vec<Vec<usize>> = model.submodels.iter().map(|group| group.members.clone()).collect();
        let mut home = vec![None; model.parameters.len()];
        for (unit, members) in units.iter().enumerate().rev() {
            members.iter().for_each(|&member| home[member] = Some(unit));
        }
        let home: Vec<usize> = (home.into_iter().enumerate())
            .map(|(parameter, unit)| {
                unit.unwrap_or_else(|| {
                    units.push(vec![parameter]);
                    units.len() - 1
                })
            })
            .collect();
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
        let own =
            |parameter: usize| model.parameters[parameter].strength.filter(|_| asked != Some(Strength::Max));
        let reaching =
            |least: usize| model.inputs().filter(move |&input| own(input).unwrap_or(strength) >= least);
        let marks: BTreeSet<usize> =
            model.inputs().filter_map(own).filter(|&mark| mark != strength).collect();
        let mut extras: Vec<Block> =
            marks.into_iter().map(|mark| Block::of(reaching(mark).collect(), mark)).collect();
        extras.extend(
            model
                .relations
                .iter()
                .map(|group| Block::of(group.members.clone(), group.strength.unwrap_or(strength))),
        );

        let takes_part = |&unit: &usize| {
            unit < model.submodels.len() || own(units[unit][0]).is_none_or(|own| own >= strength)
        };
        let main = Block::of(inputs.into_iter().filter(takes_part).collect(), strength);
        let within_submodels: Vec<Block> = (model.submodels.iter())
            .map(|group| Block::of(group.members.clone(), group.strength.unwrap_or(strength)))
            .collect();
        let mut of_parameters = across(&main, &home, !model.submodels.is_empty())?;
        of_parameters.extend(within_submodels.iter().chain(&extras).cloned());
        let to_units = |block: Block| {
            let units: BTreeSet<usize> = block.pool.iter().map(|&parameter| home[parameter]).collect();
            Block::of(units.into_iter().collect(), block.choose)
        };
        let for_relations = extras.into_iter().map(to_units).collect();
        of_parameters.retain(|block| block.strength() > 0);
        Ok(Self { strength, units, between_units: main, for_relations, within_submodels, of_parameters })
    }
}

/// The sets that take one parameter from each of several units of `main`.
fn across(main: &Block, home: &[usize], has_submodels: bool) -> Result<Vec<Block>, Error> {
    let members =
        |&unit: &usize| (0..home.len()).filter(|&parameter| home[parameter] == unit).collect::<Vec<_>>();
    // A sub-model that lies wholly within earlier ones brings no parameter of its own.
    let units: Vec<Vec<usize>> =
        main.pool.iter().map(members).filter(|members| !members.is_empty()).collect();
    let choices = Block::of((0..units.len()).collect(), main.choose);
    if !has_submodels || choices.choose <= 1 {
        return Ok(vec![Block::of(units.concat(), choices.choose)]);
    }
    limits::require("sets of parameters", choices.count(|unit| units[unit].len()), MAX_TUPLES / 10)?;
    let mut blocks = Vec::new();
    Block::of((0..units.len() - 1).collect(), choices.choose - 1).for_each(|chosen| {
        let mut stems = vec![Vec::new()];
        for unit in chosen.iter().map(|&unit| &units[usize::from(unit)]) {
            stems = stems
                .iter()
                .flat_map(|stem| unit.iter().map(move |&member| [&stem[..], &[member]].concat()))
                .collect();
        }
        let later = units[usize::from(chosen[chosen.len() - 1]) + 1..].concat();
        blocks.extend(stems.into_iter().map(|required| Block { required, pool: later.clone(), choose: 1 }));
    });
    Ok(blocks)
}
