//! AETG (Cohen and others, 1997): grows the table one row at a time.
//!
//! Each row is the best of several candidates, filled greedily in a random order of columns. Unlike
//! the paper's, a candidate starts from a tuple known to be missing, so every row makes progress.

use std::cmp::Reverse;

use super::draft::Draft;
use super::problem::Problem;
use super::walk::{all_rows, find_missing, meets, narrow};
use crate::rng::Rng;
use crate::{Cell, Error, Level, OPEN, Row};

/// The paper's number of candidates, which large problems cannot afford.
const MOST_CANDIDATES: f64 = 50.0;
/// The number of tuples up to which all the candidates are tried.
const AFFORDABLE_TUPLES: f64 = 20_000.0;

pub fn build(problem: &Problem, rng: &mut Rng) -> Result<Vec<Row>, Error> {
    let candidates =
        (MOST_CANDIDATES * AFFORDABLE_TUPLES / problem.tuple_count()).clamp(1.0, MOST_CANDIDATES);
    let mut draft = Draft::new(problem)?;
    for row in 0..draft.table.len() {
        let given = draft.table.row(row).to_vec();
        let (_, cells) = fill(problem, &mut draft, given, rng);
        draft.try_set(row, &cells);
    }
    for fan in problem.sets.fans() {
        let mut missing = Vec::new();
        find_missing(&draft.table, &problem.levels, fan, &mut draft.oracle, |tuple| {
            missing.push(tuple.to_vec())
        });
        rng.shuffle(&mut missing);
        for tuple in missing {
            if draft.covers(&tuple) {
                continue;
            }
            draft.oracle.confirm()?;
            let mut start = vec![OPEN; problem.width()];
            tuple.iter().for_each(|&(column, level)| start[column] = level);
            let rows = (0..candidates as usize).map(|_| fill(problem, &mut draft, start.clone(), rng));
            let (_, cells) = rows.max_by_key(|&(gain, _)| gain).expect("there is at least one candidate");
            draft.add(&cells);
        }
    }
    draft.finish(rng)
}

/// Fills the open cells of a valid partial row. Gives the number of new tuples and all the cells.
fn fill(problem: &Problem, draft: &mut Draft, mut row: Row, rng: &mut Rng) -> (usize, Vec<Cell>) {
    let mut cells: Vec<Cell> = crate::cells_of(&row).collect();
    let mut witness = draft.valid_row.clone();
    draft.oracle.admit(&mut witness, &row, &cells);
    let mut columns: Vec<usize> = (0..row.len()).filter(|&column| row[column] == OPEN).collect();
    rng.shuffle(&mut columns);
    let mut total = 0;
    for column in columns {
        let mut ranked: Vec<(usize, usize)> =
            gains(problem, draft, &row, column).into_iter().enumerate().collect();
        rng.shuffle(&mut ranked);
        ranked.sort_by_key(|&(_, gain)| Reverse(gain));
        let admitted = |&(level, _): &(usize, usize)| {
            draft.oracle.admit(&mut witness, &row, &[(column, level as Level)])
        };
        // The witness's level is always admitted, unless the solver has given up.
        let Some((level, gain)) = ranked.into_iter().find(admitted) else { break };
        row[column] = level as Level;
        cells.push((column, level as Level));
        total += gain;
    }
    (total, cells)
}

/// For each level of `column`, the new tuples that it would make with the cells set so far.
fn gains(problem: &Problem, draft: &Draft, row: &[Level], column: usize) -> Vec<usize> {
    let table = &draft.table;
    let sets = problem.around(column);
    let cell = |&column: &u16| (usize::from(column), row[usize::from(column)]);
    let (everyone, mut rows, mut fewer) = (all_rows(table), Vec::new(), Vec::new());
    let gain = |level: Level| {
        narrow(table, &everyone, (column, level), &mut rows);
        let holders = rows.clone();
        let mut gain = usize::from(sets.has_empty_set() && holders.is_empty());
        for fan in sets.fans().filter(|fan| fan.stem.iter().all(|column| cell(column).1 != OPEN)) {
            rows.clone_from(&holders);
            for column in fan.stem {
                narrow(table, &rows, cell(column), &mut fewer);
                std::mem::swap(&mut rows, &mut fewer);
            }
            gain +=
                fan.tips.iter().map(cell).filter(|&tip| tip.1 != OPEN && !meets(table, &rows, tip)).count();
        }
        gain
    };
    (0..problem.levels[column] as Level).map(gain).collect()
}
