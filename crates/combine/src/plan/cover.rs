//! Covers one layout: a problem for each case, solved within one effort and merged.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Instant;

use super::case::Case;
use super::layout::Layout;
use super::{Algorithm, Observer};
use crate::engine::{Effort, Problem, order, weights};
use crate::limits::{self, MAX_ROWS};
use crate::logic::Oracle;
use crate::rng::Rng;
use crate::solution::{STANDARD_WORK, Solution, useful_work};
use crate::{Error, Model, OPEN, Row, cells_of};

pub struct Job<'a> {
    pub model: &'a Model,
    pub algorithm: Algorithm,
    pub effort: Effort,
    pub observer: &'a dyn Observer,
    pub rng: Rng,
}

pub struct Covered {
    /// Rows of parameters: the given ones, filled in, and then the new ones, best first.
    pub rows: Vec<Row>,
    pub lower_bound: Option<usize>,
}

/// One case, with a complete table.
struct Part {
    layout: Layout,
    problem: Problem,
    solution: Solution,
    /// The places of the problem's given rows among all the given rows.
    places: Vec<usize>,
}

impl Job<'_> {
    /// The layout has every setting that `given` has.
    pub fn cover(&mut self, layout: &Layout, mut given: Vec<Row>) -> Result<Covered, Error> {
        let model = self.model;
        let has_negatives = model.negatives().next().is_some();
        // An open cell could have put its row in another case, with a smaller total.
        let is_bound_sure = !has_negatives || given.iter().all(|row| !row.contains(&OPEN));
        if !is_bound_sure {
            settle_cases(model, &mut given)?;
        }
        let mut cases: BTreeMap<Case, Vec<usize>> = model
            .negatives()
            .map(Case::Negative)
            .chain([Case::Positive])
            .map(|case| (case, Vec::new()))
            .collect();
        for (place, row) in given.iter().enumerate() {
            cases.entry(Case::of_row(model, row)).or_default().push(place);
        }
        let mut parts = Vec::new();
        let mut least = 0;
        for (case, places) in cases {
            if let Some(part) = self.start(layout, case, &given, places)? {
                least += part.solution.lower_bound;
                limits::require("rows or more", least as f64, MAX_ROWS)?;
                parts.push(part);
            }
        }
        if let Effort::Until(end) = &mut self.effort {
            *end = end.checked_sub(model.cutoff.reserve()).unwrap_or_else(Instant::now);
        }
        self.improve(&mut parts);
        let kept = given.len();
        let mut rows = self.merge(parts, given);
        if has_negatives && !model.constraints.is_empty() {
            rows = self.add_tied_tuples(layout, rows, kept)?;
        }
        Ok(Covered { rows, lower_bound: is_bound_sure.then_some(least) })
    }

    /// Constraints can tie valid values to negative ones, so that no case has covered their tuples.
    /// Those tuples can share rows with the negative cases, which are then shrunk again as one.
    fn add_tied_tuples(
        &mut self,
        layout: &Layout,
        mut rows: Vec<Row>,
        kept: usize,
    ) -> Result<Vec<Row>, Error> {
        let before = rows.clone();
        let is_positive = |row: &Row| Case::of_row(self.model, row) == Case::Positive;
        rows[kept..].sort_by_key(|row| !is_positive(row));
        let fixed = kept + rows[kept..].partition_point(is_positive);
        let part = self.start(layout, Case::Any, &rows, (0..rows.len()).collect())?;
        let Some(mut part) = part.filter(|part| part.solution.rows.len() > rows.len()) else {
            return Ok(before);
        };
        rows.truncate(fixed);
        part.places.truncate(fixed);
        part.problem.given.truncate(fixed);
        part.solution = Solution::of(&part.problem, part.solution.rows);
        if !matches!(self.effort, Effort::Work(0)) {
            let effort =
                useful_work(&part.problem, self.effort.work().clamp(STANDARD_WORK / 16, STANDARD_WORK) / 2);
            part.solution.improve(&part.problem, effort, &mut self.rng, &|rows| self.observer.go_on(rows));
        }
        Ok(self.merge(vec![part], rows))
    }

    fn start(
        &mut self,
        layout: &Layout,
        case: Case,
        given: &[Row],
        places: Vec<usize>,
    ) -> Result<Option<Part>, Error> {
        if places.is_empty() && layout.blocks_of(case).is_empty() {
            return Ok(None);
        }
        let Some(layout) = layout.narrowed(self.model, case)? else { return Ok(None) };
        let mut problem = layout.problem(self.model, case)?;
        problem.given = places.iter().map(|&place| layout.project(&given[place])).collect();
        let solution = Solution::start(&problem, self.algorithm, &mut self.rng)?;
        Ok(Some(Part { layout, problem, solution, places }))
    }

    /// Shares the effort by size. What one part leaves of a budget goes to the larger ones after it.
    fn improve(&mut self, parts: &mut [Part]) {
        let mut total: usize = parts.iter().map(|part| part.solution.rows.len()).sum();
        let mut open: Vec<&mut Part> =
            parts.iter_mut().filter(|part| part.solution.can_improve(&part.problem)).collect();
        open.sort_by_key(|part| part.solution.rows.len());
        let all_open: usize = open.iter().map(|part| part.solution.rows.len()).sum();
        let mut still_open = all_open;
        for part in open {
            let size = part.solution.rows.len();
            let effort = match self.effort {
                Effort::Work(0) => return,
                Effort::Work(work) => useful_work(&part.problem, work * size as u64 / all_open as u64),
                Effort::Until(end) => {
                    let now = Instant::now();
                    Effort::Until(
                        now + end.saturating_duration_since(now).mul_f64(size as f64 / still_open as f64),
                    )
                }
            };
            let others = total - size;
            part.solution
                .improve(&part.problem, effort, &mut self.rng, &|rows| self.observer.go_on(others + rows));
            total = others + part.solution.rows.len();
            still_open -= size;
        }
    }

    /// The cases cover different tuples, so their rows can be ranked together by what each adds.
    fn merge(&mut self, parts: Vec<Part>, mut given: Vec<Row>) -> Vec<Row> {
        let model = self.model;
        let has_weights =
            model.parameters.iter().flat_map(|parameter| &parameter.values).any(|value| value.weight != 1);
        let mut ranked = Vec::new();
        for Part { layout, problem, solution, places } in parts {
            let mut rows = solution.rows;
            if has_weights && problem.is_searchable() {
                rows = weights::favour(&problem, &rows, &layout.weights(model), &mut self.rng);
            }
            places.iter().zip(&rows).for_each(|(&place, row)| given[place] = layout.expand(model, row));
            ranked.extend(
                order::by_gain(&problem, &rows)
                    .into_iter()
                    .map(|(row, gain)| (gain, layout.expand(model, &rows[row]))),
            );
        }
        ranked.sort_by_key(|&(gain, _)| Reverse(gain));
        given.extend(ranked.into_iter().map(|(_, row)| row));
        given
    }
}

/// Fills in the partial rows that look positive but can be completed only with a negative value.
fn settle_cases(model: &Model, rows: &mut [Row]) -> Result<(), Error> {
    let checker = Case::Positive.checker(model);
    let mut positive = Oracle::new(&checker);
    let mut any = Case::Any.solver(model);
    for row in rows {
        if Case::of_row(model, row) == Case::Positive
            && !positive.can_complete(row)
            && any.allows(cells_of(row))
        {
            any.read(row);
        }
    }
    positive.confirm()?;
    any.confirm()
}
