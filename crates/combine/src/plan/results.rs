//! Result parameters: columns that show what the constraints make of the rest of a row.

use super::case::Case;
use crate::logic::{Literal, Rule, Sat};
use crate::{Cell, GivenRow, Level, Model, OPEN, Row};

/// With several results, a row that the solver offers may still leave one undecided.
const MOST_ATTEMPTS: usize = 50;

fn results(model: &Model) -> Vec<usize> {
    (0..model.parameters.len()).filter(|&column| model.parameters[column].is_result).collect()
}

fn solver(model: &Model) -> Sat {
    Sat::with_rules(&model.levels(), &Case::Any.rules(model))
}

fn inputs(model: &Model, sat: &Sat, row: &[Level]) -> Vec<Literal> {
    model.inputs().map(|column| sat.is((column, row[column]))).collect()
}

/// Whether the inputs of the valid `row` allow no other value for `result`.
fn is_decided(model: &Model, sat: &mut Sat, row: &[Level], result: usize) -> bool {
    let mut assumptions = inputs(model, sat, row);
    assumptions.push(!sat.is((result, row[result])));
    !sat.solve(&assumptions)
}

/// Opens the results that their rows do not decide, except those that the user gave.
pub fn open_undecided(model: &Model, rows: &mut [Row], given: &[GivenRow]) {
    for result in results(model) {
        let mut sat = solver(model);
        for (place, row) in rows.iter_mut().enumerate() {
            let is_given = given.get(place).is_some_and(|row| row.levels[result] != OPEN);
            if !is_given && !is_decided(model, &mut sat, row, result) {
                row[result] = OPEN;
            }
        }
    }
}

/// A row for each result value that the constraints can decide on, but do for none of `rows`.
pub fn missing_rows(model: &Model, rows: &[Row]) -> Vec<Row> {
    let mut added: Vec<Row> = Vec::new();
    for result in results(model) {
        let mut sat = solver(model);
        for level in 0..model.parameters[result].values.len() as Level {
            let mut showing = rows.iter().chain(&added).filter(|row| row[result] == level);
            if !showing.any(|row| is_decided(model, &mut sat, row, result)) {
                added.extend(deciding_row(model, (result, level)));
            }
        }
    }
    added
}

/// A valid row with `cell` that any other value in its place would make invalid.
fn deciding_row(model: &Model, cell @ (result, level): Cell) -> Option<Row> {
    let mut sat = solver(model);
    let rules = model.constraints.iter().map(|constraint| &constraint.rule);
    let rules: Vec<&Rule> = rules.filter(|rule| rule.columns().contains(&result)).collect();
    let mut needs = vec![sat.is(cell)];
    for other in (0..model.parameters[result].values.len() as Level).filter(|&other| other != level) {
        let with_other = Rule::build(|circuit| {
            let include = |rule: &&Rule| {
                circuit.include(rule, |circuit, column, levels| match column == result {
                    true => circuit.constant(levels.contains(&other)),
                    false => circuit.among(column, levels.iter().map(|&level| level.into())),
                })
            };
            let all = rules.iter().map(include).collect();
            circuit.all(all)
        });
        needs.push(!sat.literal(&with_other));
    }
    let mut row = vec![OPEN; model.parameters.len()];
    for _ in 0..MOST_ATTEMPTS {
        sat.solve(&needs).then(|| sat.read(&mut row))?;
        if is_decided(model, &mut sat, &row, result) {
            return Some(row);
        }
        let tried = inputs(model, &sat, &row);
        needs.push(!sat.all(tried));
    }
    None
}
