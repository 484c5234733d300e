//! Result parameters: columns that show what the constraints make of the rest of a row.

use super::case::Case;
use crate::logic::{ConstraintHandler, Rule};
use crate::{Cell, Error, GivenRow, Level, Model, OPEN, Row};

/// The most rows that are tried for one result value. With several results, a row that the solver offers may
/// still leave one undecided.
const MOST_ATTEMPTS: usize = 50;

fn results(model: &Model) -> Vec<usize> {
    (0..model.parameters.len()).filter(|&column| model.parameters[column].is_result).collect()
}

fn inputs(model: &Model, row: &[Level]) -> impl Iterator<Item = Cell> {
    model.inputs().map(|column| (column, row[column]))
}

/// Whether the inputs of the valid `row` allow no other value for `result`.
fn is_decided(model: &Model, constraints: &mut ConstraintHandler, row: &[Level], result: usize) -> bool {
    constraints.forces(inputs(model, row), (result, row[result]))
}

/// Opens the results that their rows do not decide, except those that the user gave.
pub fn open_undecided(
    model: &Model,
    constraints: &mut ConstraintHandler,
    rows: &mut [Row],
    given: &[GivenRow],
) -> Result<(), Error> {
    for result in results(model) {
        for (place, row) in rows.iter_mut().enumerate() {
            let is_given = given.get(place).is_some_and(|row| row.levels[result] != OPEN);
            if !is_given && !is_decided(model, constraints, row, result) {
                row[result] = OPEN;
            }
        }
    }
    constraints.confirm()
}

/// A row for each result value that the constraints can decide on, but do for none of `rows`.
pub fn missing_rows(
    model: &Model,
    constraints: &mut ConstraintHandler,
    rows: &[Row],
) -> Result<Vec<Row>, Error> {
    let mut added: Vec<Row> = Vec::new();
    for result in results(model) {
        for level in 0..model.parameters[result].values.len() as Level {
            let mut showing = rows.iter().chain(&added).filter(|row| row[result] == level);
            if !showing.any(|row| is_decided(model, constraints, row, result)) {
                added.extend(deciding_row(model, constraints, (result, level))?);
            }
        }
    }
    constraints.confirm()?;
    Ok(added)
}

/// A valid row with `cell` that any other value in its place would make invalid.
fn deciding_row(
    model: &Model,
    constraints: &mut ConstraintHandler,
    cell @ (result, level): Cell,
) -> Result<Option<Row>, Error> {
    let mut sat = Case::Any.solver(model);
    let rules = model.constraints.iter().map(|constraint| &constraint.rule);
    let rules: Vec<&Rule> = rules.filter(|rule| rule.columns().contains(&result)).collect();
    let mut needs = vec![sat.is(cell)];
    for other in (0..model.parameters[result].values.len() as Level).filter(|&other| other != level) {
        let with_other = Rule::build(|circuit| {
            let include = |rule: &&Rule| {
                circuit.include(rule, |circuit, column, levels| {
                    if column == result {
                        circuit.constant(levels.contains(&other))
                    } else {
                        circuit.among(column, levels.iter().map(|&level| level.into()))
                    }
                })
            };
            let all = rules.iter().map(include).collect();
            circuit.all(all)
        });
        needs.push(!sat.literal(&with_other));
    }
    let mut row = vec![OPEN; model.parameters.len()];
    for _ in 0..MOST_ATTEMPTS {
        if !sat.solve(&needs) {
            break;
        }
        sat.read(&mut row);
        if is_decided(model, constraints, &row, result) {
            return Ok(Some(row));
        }
        let tried: Vec<_> = inputs(model, &row).map(|cell| sat.is(cell)).collect();
        needs.push(!sat.all(tried));
    }
    sat.confirm()?;
    Ok(None)
}
