//! A rule in the form that is fastest to evaluate, for one row or for sets of levels.

use super::level_set::LevelSet;
use super::pair_tables::{PairTable, pair_tables};
use super::rule::{Gate, Rule};
use crate::Level;

/// As a gate, but for the tables. The numbers in `Not`, `All` and `Any` are those of earlier steps.
enum Step {
    Among(usize, LevelSet),
    Pairs(PairTable),
    Not(usize),
    All(Vec<usize>),
    Any(Vec<usize>),
}

/// The last step is the verdict.
pub struct Compiled {
    steps: Vec<Step>,
    /// The columns that the rule reads, sorted.
    pub columns: Vec<usize>,
}

/// The levels of one column at which a step may hold, and those at which it may fail.
#[derive(Clone, Default)]
pub struct Outcome {
    holds: LevelSet,
    fails: LevelSet,
}

impl Compiled {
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
                (Some(table), _) => Step::Pairs(table),
                (None, Gate::Among(column, among)) => {
                    Step::Among(*column, LevelSet::of(levels[*column], among.iter().copied()))
                }
                (None, Gate::Not(input)) => Step::Not(step_of[*input]),
                (None, Gate::All(inputs)) => Step::All(renumber(inputs)),
                (None, Gate::Any(inputs)) => Step::Any(renumber(inputs)),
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
                Step::Among(column, among) => among.contains(row[*column]),
                Step::Pairs(PairTable { columns: [first, second], partners }) => {
                    partners[0][usize::from(row[*first])].contains(row[*second])
                }
                Step::Not(input) => !values[*input],
                Step::All(inputs) => inputs.iter().all(|&input| values[input]),
                Step::Any(inputs) => inputs.iter().any(|&input| values[input]),
            });
        }
        values[values.len() - 1]
    }

    /// The levels of `column` at which the rule may hold, while each column stays within its domain.
    ///
    /// Each step is judged by itself, so the set may have too many levels, but never too few. It is
    /// exact when the other columns have one level each. `outcomes` is room to work in.
    pub fn possible_levels<'a>(
        &self,
        domains: &[LevelSet],
        column: usize,
        outcomes: &'a mut Vec<Outcome>,
    ) -> &'a LevelSet {
        if outcomes.len() < self.steps.len() {
            outcomes.resize(self.steps.len(), Outcome::default());
        }
        let domain = &domains[column];
        for (index, step) in self.steps.iter().enumerate() {
            let (earlier, later) = outcomes.split_at_mut(index);
            let outcome = &mut later[0];
            outcome.holds.copy_from(domain);
            outcome.fails.copy_from(domain);
            match step {
                Step::Among(own, among) if *own == column => {
                    outcome.holds.intersect(among);
                    outcome.fails.subtract(among);
                }
                Step::Among(other, among) => {
                    outcome.keep(domains[*other].meets(among), !domains[*other].is_subset(among));
                }
                Step::Pairs(table) if table.columns.contains(&column) => {
                    outcome.of_own_table(table, domains, column);
                }
                Step::Pairs(table) => outcome.of_other_table(table, domains),
                Step::Not(input) => {
                    outcome.holds.copy_from(&earlier[*input].fails);
                    outcome.fails.copy_from(&earlier[*input].holds);
                }
                Step::All(inputs) => {
                    outcome.fails.clear();
                    for &input in inputs {
                        outcome.holds.intersect(&earlier[input].holds);
                        outcome.fails.unite(&earlier[input].fails);
                    }
                }
                Step::Any(inputs) => {
                    outcome.holds.clear();
                    for &input in inputs {
                        outcome.holds.unite(&earlier[input].holds);
                        outcome.fails.intersect(&earlier[input].fails);
                    }
                }
            }
        }
        &outcomes[self.steps.len() - 1].holds
    }
}

/// Each of these starts from two copies of the column's domain.
impl Outcome {
    /// For a step that does not read the column.
    fn keep(&mut self, may_hold: bool, may_fail: bool) {
        if !may_hold {
            self.holds.clear();
        }
        if !may_fail {
            self.fails.clear();
        }
    }

    /// For a table that relates `column` to another.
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

    /// For a table that relates two other columns.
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
