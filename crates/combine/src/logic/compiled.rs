//! A rule in the form that is fastest to evaluate, for one row or for sets of levels.

use super::level_set::LevelSet;
use super::pair_tables::{PairTable, pair_tables};
use super::rule::{LogicGate, Rule};
use crate::Level;

/// A gate of a compiled rule. The numbers in `Not`, `All` and `Any` are the indexes of earlier steps.
enum CompiledGate {
    Among(usize, LevelSet),
    /// A table that stands for all the gates that relate two wide columns.
    Pairs(PairTable),
    Not(usize),
    All(Vec<usize>),
    Any(Vec<usize>),
}

/// A rule as a list of steps, the last of which says whether the rule holds.
pub struct CompiledRule {
    steps: Vec<CompiledGate>,
    /// The columns that the rule reads, sorted.
    pub columns: Vec<usize>,
}

/// The levels of one column at which a step may hold, and those at which it may fail.
#[derive(Clone, Default)]
pub struct PossibleLevels {
    holds: LevelSet,
    fails: LevelSet,
}

impl CompiledRule {
    pub fn new(rule: &Rule, levels: &[usize]) -> Self {
        let gates = &rule.gates;
        let mut tables = pair_tables(gates, levels);
        let mut is_needed = vec![false; gates.len()];
        is_needed[gates.len() - 1] = true;
        for (wire, gate) in gates.iter().enumerate().rev() {
            if is_needed[wire] && !tables.contains_key(&wire) {
                for &input in gate.inputs() {
                    is_needed[input] = true;
                }
            }
        }
        let mut steps = Vec::new();
        let mut step_of = vec![0; gates.len()];
        for wire in (0..gates.len()).filter(|&wire| is_needed[wire]) {
            step_of[wire] = steps.len();
            let renumber = |inputs: &[usize]| inputs.iter().map(|&input| step_of[input]).collect();
            steps.push(match (tables.remove(&wire), &gates[wire]) {
                (Some(table), _) => CompiledGate::Pairs(table),
                (None, LogicGate::Among(column, among)) => {
                    CompiledGate::Among(*column, LevelSet::of(levels[*column], among.iter().copied()))
                }
                (None, LogicGate::Not(input)) => CompiledGate::Not(step_of[*input]),
                (None, LogicGate::All(inputs)) => CompiledGate::All(renumber(inputs)),
                (None, LogicGate::Any(inputs)) => CompiledGate::Any(renumber(inputs)),
            });
        }
        Self { steps, columns: rule.columns() }
    }

    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    pub fn holds(&self, row: &[Level]) -> bool {
        let mut values: Vec<bool> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            values.push(match step {
                CompiledGate::Among(column, among) => among.contains(row[*column]),
                CompiledGate::Pairs(PairTable { columns: [first, second], partners }) => {
                    partners[0][usize::from(row[*first])].contains(row[*second])
                }
                CompiledGate::Not(input) => !values[*input],
                CompiledGate::All(inputs) => inputs.iter().all(|&input| values[input]),
                CompiledGate::Any(inputs) => inputs.iter().any(|&input| values[input]),
            });
        }
        values[values.len() - 1]
    }

    /// The levels of `column` at which the rule may hold, while each column stays within its domain.
    ///
    /// Each step is judged by itself, so the set may have too many levels, but never too few. It is
    /// exact when the other columns have one level each. `buffer` is room to work in.
    pub fn possible_levels<'a>(
        &self,
        domains: &[LevelSet],
        column: usize,
        buffer: &'a mut Vec<PossibleLevels>,
    ) -> &'a LevelSet {
        if buffer.len() < self.steps.len() {
            buffer.resize(self.steps.len(), PossibleLevels::default());
        }
        let domain = &domains[column];
        for (index, step) in self.steps.iter().enumerate() {
            let (earlier, later) = buffer.split_at_mut(index);
            let possible = &mut later[0];
            possible.holds.copy_from(domain);
            possible.fails.copy_from(domain);
            match step {
                CompiledGate::Among(own, among) if *own == column => {
                    possible.holds.intersect(among);
                    possible.fails.subtract(among);
                }
                CompiledGate::Among(other, among) => {
                    possible.keep(domains[*other].meets(among), !domains[*other].is_subset(among));
                }
                CompiledGate::Pairs(table) if table.columns.contains(&column) => {
                    possible.of_own_table(table, domains, column);
                }
                CompiledGate::Pairs(table) => possible.of_other_table(table, domains),
                CompiledGate::Not(input) => {
                    possible.holds.copy_from(&earlier[*input].fails);
                    possible.fails.copy_from(&earlier[*input].holds);
                }
                CompiledGate::All(inputs) => {
                    possible.fails.clear();
                    for &input in inputs {
                        possible.holds.intersect(&earlier[input].holds);
                        possible.fails.unite(&earlier[input].fails);
                    }
                }
                CompiledGate::Any(inputs) => {
                    possible.holds.clear();
                    for &input in inputs {
                        possible.holds.unite(&earlier[input].holds);
                        possible.fails.intersect(&earlier[input].fails);
                    }
                }
            }
        }
        &buffer[self.steps.len() - 1].holds
    }
}

// Each of these methods starts from two copies of the column's domain.
impl PossibleLevels {
    /// Applies a step that does not read the column, and so may hold or fail at all of its levels or at none.
    fn keep(&mut self, may_hold: bool, may_fail: bool) {
        if !may_hold {
            self.holds.clear();
        }
        if !may_fail {
            self.fails.clear();
        }
    }

    /// Applies a table that relates `column` to another.
    fn of_own_table(&mut self, table: &PairTable, domains: &[LevelSet], column: usize) {
        let other = if table.columns[0] == column { 1 } else { 0 };
        // First the opposites: the levels that never hold, and those that never fail.
        for level in domains[table.columns[other]].iter() {
            let partners = &table.partners[other][usize::from(level)];
            self.holds.subtract(partners);
            self.fails.intersect(partners);
        }
        self.holds.invert_within(&domains[column]);
        self.fails.invert_within(&domains[column]);
    }

    /// Applies a table that relates two other columns.
    fn of_other_table(&mut self, table: &PairTable, domains: &[LevelSet]) {
        let sides = table.columns.map(|column| &domains[column]);
        let smaller = if sides[0].len() <= sides[1].len() { 0 } else { 1 };
        let larger = sides[1 - smaller];
        let partners = || sides[smaller].iter().map(|level| &table.partners[smaller][usize::from(level)]);
        let may_hold = partners().any(|partners| larger.meets(partners));
        let may_fail = partners().any(|partners| !larger.is_subset(partners));
        self.keep(may_hold, may_fail);
    }
}
