//! The SAT solver, in terms of columns, levels and rules. Nothing else knows which solver it is.

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};

use super::rule::{LogicGate, Rule};
use crate::cutoff::EASY_STEPS;
use crate::{Cell, Cutoff, Error, Level};

pub type Literal = Lit;

/// The steps that one conflict counts as. It takes longer the more variables there are.
fn conflict_steps(variable_count: u32) -> u64 {
    200 + u64::from(variable_count) / 40
}

/// Stops the solver within a question. Only conflicts can be counted while it runs.
struct CutoffWatch {
    cutoff: Cutoff,
    /// The steps that the present question has taken.
    steps: u64,
    conflict_steps: u64,
    must_stop: bool,
}

impl Callbacks for CutoffWatch {
    fn on_new_clause(&mut self, _clause: &[Lit], kind: ClauseKind) {
        if matches!(kind, ClauseKind::Learnt) {
            self.steps += self.conflict_steps;
            if self.steps > EASY_STEPS && !self.cutoff.spend(self.conflict_steps) {
                self.must_stop = true;
            }
        }
    }

    fn stop(&self) -> bool {
        self.must_stop
    }
}

/// An incremental SAT solver over some columns.
///
/// Once it has given up at the cutoff, it answers every question with no. So whoever takes a no for a proof
/// must call [`Self::confirm`] before using the result.
pub struct Sat {
    solver: Solver<CutoffWatch>,
    has_given_up: bool,
    /// The columns, in rising order.
    columns: Vec<usize>,
    /// For each of `columns`, one literal for each level. Exactly one of those is true.
    choices: Vec<Vec<Literal>>,
}

impl Sat {
    /// A solver for the sorted `columns` of a model with these `levels`.
    pub fn new(levels: &[usize], columns: Vec<usize>, cutoff: &Cutoff) -> Self {
        let watch = CutoffWatch { cutoff: cutoff.clone(), steps: 0, conflict_steps: 0, must_stop: false };
        let solver = Solver::new(SolverOpts::default(), watch);
        let mut sat = Self { solver, has_given_up: false, columns, choices: Vec::new() };
        for index in 0..sat.columns.len() {
            let choice = sat.choice_of(levels[sat.columns[index]]);
            sat.choices.push(choice);
        }
        sat
    }

    /// A solver for whole rows that obey `rules`.
    pub fn with_rules(levels: &[usize], rules: &[Rule], cutoff: &Cutoff) -> Self {
        let mut sat = Self::new(levels, (0..levels.len()).collect(), cutoff);
        for rule in rules {
            sat.require(rule);
        }
        sat
    }

    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    fn fresh(&mut self) -> Literal {
        Lit::new(self.solver.new_var_default(), true)
    }

    fn clause(&mut self, mut literals: Vec<Literal>) {
        self.solver.add_clause_reuse(&mut literals);
    }

    /// New literals for `count` levels, with the clauses that make exactly one of them true.
    fn choice_of(&mut self, count: usize) -> Vec<Literal> {
        if count == 2 {
            let first = self.fresh();
            return vec![first, !first];
        }
        let choice: Vec<Literal> = (0..count).map(|_| self.fresh()).collect();
        self.clause(choice.clone());
        // Every few levels one literal takes over for the earlier ones, which keeps the clauses linear.
        let mut earlier: Vec<Literal> = Vec::new();
        for &literal in &choice {
            if earlier.len() == 8 {
                earlier = vec![self.any(earlier)];
            }
            for &other in &earlier {
                self.clause(vec![!literal, !other]);
            }
            earlier.push(literal);
        }
        choice
    }

    fn choice(&self, column: usize) -> &[Literal] {
        &self.choices[self.columns.binary_search(&column).expect("the column belongs to this solver")]
    }

    /// The literal that is true when a row has a cell.
    pub fn is(&self, (column, level): Cell) -> Literal {
        self.choice(column)[usize::from(level)]
    }

    /// A literal that is true exactly when one of `inputs` is.
    pub fn any(&mut self, mut inputs: Vec<Literal>) -> Literal {
        if let [only] = inputs[..] {
            return only;
        }
        let output = self.fresh();
        for &input in &inputs {
            self.clause(vec![output, !input]);
        }
        inputs.push(!output);
        self.clause(inputs);
        output
    }

    /// A literal that is true exactly when all of `inputs` are.
    pub fn all(&mut self, inputs: impl IntoIterator<Item = Literal>) -> Literal {
        !self.any(inputs.into_iter().map(|input| !input).collect())
    }

    /// Encodes gates as clauses (Tseitin, 1968), and returns the literal of each.
    fn encode(&mut self, gates: &[LogicGate]) -> Vec<Literal> {
        let mut wires: Vec<Literal> = Vec::with_capacity(gates.len());
        for gate in gates {
            wires.push(match gate {
                LogicGate::Among(column, levels) => self.among(*column, levels),
                LogicGate::Not(input) => !wires[*input],
                LogicGate::All(inputs) => self.all(inputs.iter().map(|&input| wires[input])),
                LogicGate::Any(inputs) => self.any(inputs.iter().map(|&input| wires[input]).collect()),
            });
        }
        wires
    }

    fn among(&mut self, column: usize, levels: &[Level]) -> Literal {
        let choice = self.choice(column);
        if levels.len() * 2 <= choice.len() {
            return self.any(levels.iter().map(|&level| choice[usize::from(level)]).collect());
        }
        let others = (0..choice.len()).filter(|&level| levels.binary_search(&(level as Level)).is_err());
        !self.any(others.map(|level| choice[level]).collect())
    }

    /// A literal that is true exactly when `rule` holds.
    pub fn literal(&mut self, rule: &Rule) -> Literal {
        self.encode(&rule.gates)[rule.gates.len() - 1]
    }

    /// Makes a rule hold in every later answer.
    pub fn require(&mut self, rule: &Rule) {
        let clause = match rule.gates.split_last() {
            Some((LogicGate::Any(inputs), earlier)) => {
                let wires = self.encode(earlier);
                inputs.iter().map(|&input| wires[input]).collect()
            }
            _ => vec![self.literal(rule)],
        };
        self.clause(clause);
    }

    /// Whether there is a row in which all the `assumptions` are true.
    pub fn solve(&mut self, assumptions: &[Literal]) -> bool {
        if self.solver.cb().must_stop {
            self.has_given_up = true;
            return false;
        }
        self.solver.cb_mut().steps = 0;
        self.solver.cb_mut().conflict_steps = conflict_steps(self.solver.num_vars());
        let before = self.solver.num_propagations();
        let answer = self.solver.solve_limited(assumptions);
        let steps = self.solver.num_propagations() - before;
        let watch = self.solver.cb_mut();
        if steps > EASY_STEPS && !watch.cutoff.spend(steps) {
            watch.must_stop = true;
        }
        self.has_given_up = answer == lbool::UNDEF;
        answer == lbool::TRUE
    }

    pub fn has_given_up(&self) -> bool {
        self.has_given_up
    }

    /// Fails unless every no so far was a proof.
    pub fn confirm(&self) -> Result<(), Error> {
        if self.has_given_up { Err(Error::OutOfTime) } else { Ok(()) }
    }

    pub fn allows(&mut self, cells: impl IntoIterator<Item = Cell>) -> bool {
        let assumptions: Vec<Literal> = cells.into_iter().map(|cell| self.is(cell)).collect();
        self.solve(&assumptions)
    }

    /// Writes the solver's columns of the row that was last found into `row`.
    pub fn read(&self, row: &mut [Level]) {
        for (&column, choice) in self.columns.iter().zip(&self.choices) {
            let level = choice.iter().position(|&literal| self.solver.value_lit(literal) == lbool::TRUE);
            row[column] = level.expect("a solution chooses a level") as Level;
        }
    }

    /// Whether `assumption` is among the causes of the last failure.
    pub fn blames(&self, assumption: Literal) -> bool {
        !self.has_given_up && self.solver.unsat_core_contains_lit(!assumption)
    }

    /// Solves with all of `needs`, giving up the last blamed of `wishes` until that succeeds.
    pub fn solve_wishing(&mut self, needs: &[Literal], wishes: &[Literal]) -> bool {
        let mut assumptions = [needs, wishes].concat();
        while !self.solve(&assumptions) {
            match assumptions[needs.len()..].iter().rposition(|&wish| self.blames(wish)) {
                Some(wish) => assumptions.remove(needs.len() + wish),
                None => return false,
            };
        }
        true
    }
}
