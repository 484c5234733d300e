//! A model seen as the columns of a problem.
//!
//! A column stands for one parameter or for a whole sub-model, and its levels are settings of
//! those members. The same translation serves to drop the values that a case rules out.

use std::cmp::Reverse;

use super::case::Case;
use super::requirements::Requirements;
use crate::engine::{CoveringProblem, SetFamily};
use crate::limits::{self, MAX_VALUES};
use crate::logic::{Checker, Circuit, ConstraintHandler, Rule, Wire};
use crate::{Cell, Error, Level, Model, OPEN, Row};

/// One column of a layout.
#[derive(Debug, Clone)]
pub struct LayoutColumn {
    /// The parameters that the column stands for.
    pub members: Vec<usize>,
    /// The levels of the column, each of which has a level for every member. They are sorted and distinct.
    pub settings: Vec<Row>,
}

impl LayoutColumn {
    pub fn of_parameter(model: &Model, parameter: usize) -> Self {
        let count = model.parameters[parameter].values.len() as Level;
        Self { members: vec![parameter], settings: (0..count).map(|level| vec![level]).collect() }
    }

    /// The settings of `members` that occur in `rows`.
    pub fn of_rows(members: &[usize], rows: &[Row]) -> Self {
        let mut column = Self { members: members.to_vec(), settings: Vec::new() };
        for row in rows {
            column.learn(row);
        }
        column
    }

    fn setting_in(&self, row: &[Level]) -> Row {
        self.members.iter().map(|&member| row[member]).collect()
    }

    /// Adds the setting that `row` has, if that is whole and new.
    pub fn learn(&mut self, row: &[Level]) {
        let setting = self.setting_in(row);
        if !setting.contains(&OPEN)
            && let Err(place) = self.settings.binary_search(&setting)
        {
            self.settings.insert(place, setting);
        }
    }

    /// The parameters' cells for one level of this column.
    pub fn cells(&self, level: Level) -> impl Iterator<Item = Cell> {
        self.members.iter().copied().zip(self.settings[usize::from(level)].iter().copied())
    }
}

/// Where a parameter's level is found in a layout.
#[derive(Clone, Copy)]
struct MemberPosition {
    column: usize,
    /// The index among the members of that column.
    member: usize,
}

/// The columns that stand for a model's parameters, and the sets of them to cover. Every parameter is a member of
/// at least one column.
#[derive(Debug, Clone)]
pub struct Layout {
    pub columns: Vec<LayoutColumn>,
    pub families: Vec<SetFamily>,
}

impl Layout {
    /// The layout with one column for each parameter.
    pub fn plain(model: &Model, families: Vec<SetFamily>) -> Self {
        Self {
            columns: (0..model.parameters.len())
                .map(|parameter| LayoutColumn::of_parameter(model, parameter))
                .collect(),
            families,
        }
    }

    fn levels(&self) -> Vec<usize> {
        self.columns.iter().map(|column| column.settings.len()).collect()
    }

    pub fn problem(&self, model: &Model, case: Case) -> Result<CoveringProblem, Error> {
        CoveringProblem::new(self.levels(), self.rules(model, case), self.families.clone(), &model.cutoff)
    }

    /// The case's rules over these columns, and rules that make overlapping columns agree.
    fn rules(&self, model: &Model, case: Case) -> Vec<Rule> {
        let mut positions: Vec<Vec<MemberPosition>> = vec![Vec::new(); model.parameters.len()];
        for (column, LayoutColumn { members, .. }) in self.columns.iter().enumerate() {
            for (member, &parameter) in members.iter().enumerate() {
                positions[parameter].push(MemberPosition { column, member });
            }
        }
        // The condition that the parameter at a position has one of `levels`.
        let among = |circuit: &mut Circuit, position: MemberPosition, levels: &[Level]| -> Wire {
            let settings = &self.columns[position.column].settings;
            let has_level =
                |&setting: &usize| levels.binary_search(&settings[setting][position.member]).is_ok();
            circuit.among(position.column, (0..settings.len()).filter(has_level))
        };
        let translate = |rule: &Rule| {
            Rule::build(|circuit| {
                circuit.include(rule, |circuit, parameter, levels| {
                    among(circuit, positions[parameter][0], levels)
                })
            })
        };
        let mut rules: Vec<Rule> = case.rules(model).iter().map(translate).collect();
        for (parameter, positions) in model.parameters.iter().zip(&positions) {
            for pair in positions.array_windows() {
                rules.extend((0..parameter.values.len() as Level).map(|level| {
                    Rule::build(|circuit| {
                        let [first, second] = pair.map(|position| among(circuit, position, &[level]));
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
        let mut constraints = ConstraintHandler::new(&checker);
        if constraints.any_row().is_none() {
            constraints.confirm()?;
            return Ok(None);
        }
        let mut columns = self.columns.clone();
        for (column, live) in columns.iter_mut().zip(constraints.live_levels()) {
            let mut live = live.into_iter();
            column.settings.retain(|_| live.next() == Some(true));
        }
        constraints.confirm()?;
        let mut order: Vec<usize> = (0..columns.len()).collect();
        order.sort_by_key(|&index| Reverse(columns[index].settings.len()));
        let mut place = vec![0; order.len()];
        for (new, &old) in order.iter().enumerate() {
            place[old] = new;
        }

        let varying = |old: &[usize]| {
            old.iter().filter(|&&old| columns[old].settings.len() > 1).map(|&old| place[old]).collect()
        };
        let narrow = |family: SetFamily| {
            let narrowed = SetFamily {
                required: varying(&family.required),
                ..SetFamily::of(varying(&family.pool), family.choose)
            };
            // A set of constant columns still needs one row.
            let any = family.required.iter().chain(&family.pool).take(1);
            if narrowed.strength() > 0 {
                narrowed
            } else {
                SetFamily::of(any.map(|&old| place[old]).collect(), 1)
            }
        };
        let families = self.families_of(case).into_iter().map(narrow).collect();
        Ok(Some(Self { columns: order.iter().map(|&old| columns[old].clone()).collect(), families }))
    }

    /// The sets that the rows of a case have to cover. Those of a negative value cover only the sets that
    /// have it.
    pub fn families_of(&self, case: Case) -> Vec<SetFamily> {
        let Case::Negative((parameter, _)) = case else { return self.families.clone() };
        let homes = (0..self.columns.len()).filter(|&index| self.columns[index].members.contains(&parameter));
        homes.flat_map(|home| self.families.iter().filter_map(move |family| family.having(home))).collect()
    }

    /// A row of parameters as a row of columns. A setting that a column lacks becomes an open cell.
    pub fn project(&self, row: &[Level]) -> Row {
        let level = |column: &LayoutColumn| match column.members[..] {
            [only] => column.settings.binary_search_by_key(&row[only], |setting| setting[0]),
            _ => column.settings.binary_search(&column.setting_in(row)),
        };
        self.columns.iter().map(|column| level(column).map_or(OPEN, |level| level as Level)).collect()
    }

    /// A whole row of columns as a row of parameters.
    pub fn expand(&self, model: &Model, row: &[Level]) -> Row {
        let mut expanded = vec![OPEN; model.parameters.len()];
        for (column, &level) in self.columns.iter().zip(row) {
            for (parameter, level) in column.cells(level) {
                expanded[parameter] = level;
            }
        }
        expanded
    }

    /// For each column, the weight of each setting.
    pub fn weights(&self, model: &Model) -> Vec<Vec<usize>> {
        let of_column = |column: &LayoutColumn| {
            let weight = |level| column.cells(level).map(|cell| model.value(cell).weight).sum();
            (0..column.settings.len() as Level).map(weight).collect()
        };
        self.columns.iter().map(of_column).collect()
    }
}

/// The layout with one column for each unit. `groups` has the columns of the sub-models.
pub fn compound_layout(
    model: &Model,
    requirements: &Requirements,
    mut groups: Vec<LayoutColumn>,
) -> Result<Layout, Error> {
    let most = groups.iter().map(|group| group.settings.len()).max().unwrap_or(0);
    limits::require("settings of one sub-model", most as f64, MAX_VALUES as u64)?;
    let others = &requirements.units[groups.len()..];
    groups.extend(others.iter().map(|unit| LayoutColumn::of_parameter(model, unit[0])));
    let families = requirements.for_relations.iter().chain([&requirements.between_units]);
    Ok(Layout {
        columns: groups,
        families: families.filter(|family| family.strength() > 0).cloned().collect(),
    })
}
