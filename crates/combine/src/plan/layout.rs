//! A model seen as the columns of a problem.
//!
//! A column stands for one parameter or for a whole sub-model, and its levels are settings of
//! those members. The same translation serves to drop the values that a case rules out.

use std::cmp::Reverse;

use super::case::Case;
use super::demands::Demands;
use crate::engine::{Block, Problem};
use crate::limits::{self, MAX_VALUES};
use crate::logic::{Checker, Circuit, Oracle, Rule, Wire};
use crate::{Cell, Error, Level, Model, OPEN, Row};

#[derive(Debug, Clone)]
pub struct Column {
    pub members: Vec<usize>,
    /// Each has a level for every member. Sorted and distinct.
    pub settings: Vec<Row>,
}

impl Column {
    pub fn of_parameter(model: &Model, parameter: usize) -> Self {
        let count = model.parameters[parameter].values.len() as Level;
        Self { members: vec![parameter], settings: (0..count).map(|level| vec![level]).collect() }
    }

    /// The settings of `members` that occur in `rows`.
    pub fn of_rows(members: &[usize], rows: &[Row]) -> Self {
        let mut column = Self { members: members.to_vec(), settings: Vec::new() };
        rows.iter().for_each(|row| column.learn(row));
        column
    }

    fn setting_in(&self, row: &[Level]) -> Row {
        self.members.iter().map(|&member| row[member]).collect()
    }

    /// Adds the setting that `row` has, if that is whole and new.
    pub fn learn(&mut self, row: &[Level]) {
        let setting = self.setting_in(row);
        if let (false, Err(place)) = (setting.contains(&OPEN), self.settings.binary_search(&setting)) {
            self.settings.insert(place, setting);
        }
    }

    /// The parameters' cells for one level of this column.
    pub fn cells(&self, level: Level) -> impl Iterator<Item = Cell> {
        self.members.iter().copied().zip(self.settings[usize::from(level)].iter().copied())
    }
}

/// Every parameter is a member of at least one column.
#[derive(Debug, Clone)]
pub struct Layout {
    pub columns: Vec<Column>,
    pub blocks: Vec<Block>,
}

impl Layout {
    /// One column for each parameter.
    pub fn plain(model: &Model, blocks: Vec<Block>) -> Self {
        Self {
            columns: (0..model.parameters.len())
                .map(|parameter| Column::of_parameter(model, parameter))
                .collect(),
            blocks,
        }
    }

    fn levels(&self) -> Vec<usize> {
        self.columns.iter().map(|column| column.settings.len()).collect()
    }

    pub fn problem(&self, model: &Model, case: Case) -> Result<Problem, Error> {
        Problem::new(self.levels(), self.rules(model, case), self.blocks.clone(), &model.cutoff)
    }

    /// The case's rules over these columns, and rules that make overlapping columns agree.
    fn rules(&self, model: &Model, case: Case) -> Vec<Rule> {
        let mut homes: Vec<Vec<(usize, usize)>> = vec![Vec::new(); model.parameters.len()];
        for (index, column) in self.columns.iter().enumerate() {
            column
                .members
                .iter()
                .enumerate()
                .for_each(|(position, &member)| homes[member].push((index, position)));
        }
        let among = |circuit: &mut Circuit, (index, position): (usize, usize), levels: &[Level]| -> Wire {
            let settings = &self.columns[index].settings;
            circuit.among(
                index,
                (0..settings.len())
                    .filter(|&setting| levels.binary_search(&settings[setting][position]).is_ok()),
            )
        };
        let translate = |rule: &Rule| {
            Rule::build(|circuit| {
                circuit
                    .include(rule, |circuit, parameter, levels| among(circuit, homes[parameter][0], levels))
            })
        };
        let mut rules: Vec<Rule> = case.rules(model).iter().map(translate).collect();
        for (parameter, homes) in model.parameters.iter().zip(&homes) {
            for pair in homes.windows(2) {
                rules.extend((0..parameter.values.len() as Level).map(|level| {
                    Rule::build(|circuit| {
                        let [first, second] = [pair[0], pair[1]].map(|home| among(circuit, home, &[level]));
                        circuit.implies(first, second)
                    })
                }));
            }
        }
        rules
    }

    /// What is left to search in `case`: its possible settings, the widest columns first, and its
    /// sets without the columns that cannot vary. None if the case has no valid row.
    pub fn narrowed(&self, model: &Model, case: Case) -> Result<Option<Self>, Error> {
        if self.columns.iter().any(|column| column.settings.is_empty()) {
            return Ok(None);
        }
        let checker = Checker::new(&self.levels(), self.rules(model, case), &model.cutoff);
        let mut oracle = Oracle::new(&checker);
        if oracle.any_row().is_none() {
            oracle.confirm()?;
            return Ok(None);
        }
        let mut columns = self.columns.clone();
        for (column, live) in columns.iter_mut().zip(oracle.live_levels()) {
            let mut live = live.into_iter();
            column.settings.retain(|_| live.next() == Some(true));
        }
        oracle.confirm()?;
        let mut order: Vec<usize> = (0..columns.len()).collect();
        order.sort_by_key(|&index| Reverse(columns[index].settings.len()));
        let mut place = vec![0; order.len()];
        order.iter().enumerate().for_each(|(new, &old)| place[old] = new);

        let varying = |old: &[usize]| {
            old.iter().filter(|&&old| columns[old].settings.len() > 1).map(|&old| place[old]).collect()
        };
        let narrow = |block: Block| {
            let narrowed =
                Block { required: varying(&block.required), ..Block::of(varying(&block.pool), block.choose) };
            // A set of constant columns still needs one row.
            let any = block.required.iter().chain(&block.pool).take(1);
            if narrowed.strength() > 0 {
                narrowed
            } else {
                Block::of(any.map(|&old| place[old]).collect(), 1)
            }
        };
        let blocks = self.blocks_of(case).into_iter().map(narrow).collect();
        Ok(Some(Self { columns: order.iter().map(|&old| columns[old].clone()).collect(), blocks }))
    }

    /// The rows of a negative value cover only the sets that have it.
    pub fn blocks_of(&self, case: Case) -> Vec<Block> {
        let Case::Negative((parameter, _)) = case else { return self.blocks.clone() };
        let homes = (0..self.columns.len()).filter(|&index| self.columns[index].members.contains(&parameter));
        homes.flat_map(|home| self.blocks.iter().filter_map(move |block| block.having(home))).collect()
    }

    /// A row of parameters as a row of columns. A setting that a column lacks becomes an open cell.
    pub fn project(&self, row: &[Level]) -> Row {
        let level = |column: &Column| match column.members[..] {
            [only] => column.settings.binary_search_by_key(&row[only], |setting| setting[0]),
            _ => column.settings.binary_search(&column.setting_in(row)),
        };
        self.columns.iter().map(|column| level(column).map_or(OPEN, |level| level as Level)).collect()
    }

    /// A whole row of columns as a row of parameters.
    pub fn expand(&self, model: &Model, row: &[Level]) -> Row {
        let mut expanded = vec![OPEN; model.parameters.len()];
        for (column, &level) in self.columns.iter().zip(row) {
            column.cells(level).for_each(|(parameter, level)| expanded[parameter] = level);
        }
        expanded
    }

    /// For each column, the weight of each setting.
    pub fn weights(&self, model: &Model) -> Vec<Vec<usize>> {
        let of_column = |column: &Column| {
            let weight = |level| column.cells(level).map(|cell| model.value(cell).weight).sum();
            (0..column.settings.len() as Level).map(weight).collect()
        };
        self.columns.iter().map(of_column).collect()
    }
}

/// One column for each unit; `groups` has those of the sub-models.
pub fn compound_layout(model: &Model, demands: &Demands, mut groups: Vec<Column>) -> Result<Layout, Error> {
    let most = groups.iter().map(|group| group.settings.len()).max().unwrap_or(0);
    limits::require("settings of one sub-model", most as f64, MAX_VALUES as u64)?;
    let others = &demands.units[groups.len()..];
    groups.extend(others.iter().map(|unit| Column::of_parameter(model, unit[0])));
    let blocks = demands.for_relations.iter().chain([&demands.between_units]);
    Ok(Layout { columns: groups, blocks: blocks.filter(|block| block.strength() > 0).cloned().collect() })
}
