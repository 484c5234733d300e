//! The C code by which a worker measures a property's margin (Fainekos and Pappas, 2009): how far a comparison is
//! from turning, the least of a conjunction's margins, and the greatest of a disjunction's.

use casewright_model::{Outcome, SiteId, Want};
use casewright_subject::{Error, Evidence, Premise, Result, UNEVALUATED, Wait};

use super::formula::{Formula, Term};
use super::scope::old_declarations;
use crate::worker::question::UnitBuilder;

/// The most rows in the table of a formula. properties.c has the same limit.
const MAX_NODES: usize = 32;

/// The C that a monitor's code needs before it.
pub const HELPERS: &str = include_str!("../../../../support/monitor.c");

/// The operator of a row in the table of a formula. properties.c has the same numbers.
#[derive(Clone, Copy, Default, PartialEq)]
enum RowKind {
    /// A part that is not temporal, whose margin is recorded at each step.
    #[default]
    Sampled = 0,
    Not = 1,
    And = 2,
    Or = 3,
    Always = 4,
    Eventually = 5,
    Implies = 6,
}

/// The C that a worker runs around one call, or around one step of a scenario.
pub struct MonitorCode {
    /// The expression that says whether the assumptions hold.
    pub assumed: String,
    /// The declarations of the variables that stand for each `old(x)`.
    pub olds: String,
    pub before: String,
    pub after: String,
    /// The statements before and after a scenario's init functions.
    pub before_inits: String,
    pub after_inits: String,
    /// The statement for the last step of a scenario.
    pub end: String,
}

/// One operator of a temporal formula, in the table that properties.c evaluates.
#[derive(Default)]
struct FormulaRow {
    kind: RowKind,
    /// The rows of its operands.
    operands: [i64; 2],
    /// Its window. One that was given none has the negated number of steps for its end.
    bounds: [i64; 2],
    /// The sign of the margin that a step after the last is taken to have.
    future: i64,
    premise_site: u32,
    decided_site: u32,
}

impl FormulaRow {
    fn to_c(&self) -> String {
        let Self { kind, operands: [left, right], bounds: [from, to], future, premise_site, decided_site } =
            self;
        let kind = *kind as u8;
        format!("{kind},{left},{right},{from},{to},{future},{premise_site},{decided_site},")
    }
}

/// Whether a formula has a wait without a window.
fn waits_openly(formula: &Formula, is_negated: bool) -> bool {
    let is_open = matches!(formula, Formula::Always(None, _) | Formula::Eventually(None, _));
    (is_open && formula.needs_whole_window(is_negated))
        || formula.signed_parts().into_iter().any(|(part, negates)| waits_openly(part, is_negated != negates))
}

/// Writes the code that monitors a claim, and adds the sites that this code reports to.
pub struct Monitor<'a, 'code> {
    builder: &'a mut UnitBuilder<'code>,
    /// The entry of the function that the claim is about, on which all the new sites depend.
    entry: Outcome,
    /// How many pointers a term may safely follow. A scenario's pointers lead to its own objects, so it is one there.
    safe_arrows: usize,
    pub violation: Outcome,
    pub failed_assertion: Outcome,
    pub calling: SiteId,
    pub evidence: Evidence,
    rows: Vec<FormulaRow>,
    /// The statements that record the margins of one step.
    samples: String,
}

impl<'a, 'code> Monitor<'a, 'code> {
    pub fn new(builder: &'a mut UnitBuilder<'code>, entry: Outcome, takes_time: bool) -> Self {
        let violation = Outcome::new(builder.add_site(entry, [Want::Nothing, Want::Goal]), true);
        let failed_assertion = Outcome::new(builder.add_site(entry, [Want::Nothing; 2]), true);
        let calling = builder.add_site(entry, [Want::Nothing; 2]);
        Self {
            builder,
            entry,
            safe_arrows: takes_time.into(),
            violation,
            failed_assertion,
            calling,
            evidence: Evidence::default(),
            rows: Vec::new(),
            samples: String::new(),
        }
    }

    /// Adds a site that only records, and that the search does not pursue.
    fn recording_site(&mut self) -> Outcome {
        Outcome::new(self.builder.add_site(self.entry, [Want::Nothing; 2]), true)
    }

    /// Adds a site whose true outcome the search pursues as keenly as a goal.
    fn subgoal(&mut self) -> Outcome {
        Outcome::new(self.builder.add_site(self.entry, [Want::Nothing, Want::Vector]), true)
    }

    /// Adds the site that tells whether a premise ever held.
    fn premise(&mut self, formula: &Formula) -> u32 {
        let outcome = self.subgoal();
        self.evidence.premises.push(Premise { text: formula.text(), holds: outcome });
        outcome.site()
    }

    /// The margin of a conjunction, of which `left` is the margin of the left side.
    fn conjunction(&mut self, left: String, right: &Formula, negate_right: bool) -> String {
        let margin = format!("{}({})", if negate_right { "-" } else { "" }, self.margin(right));
        if right.terms().iter().any(|term| term.may_fault(self.safe_arrows)) {
            // As in C, the right side is evaluated only if the left one holds.
            format!(
                "({{double cw_left = {left}; cw_left < 0 ? cw_left - {UNEVALUATED:e} : cw_least(cw_left, {margin});}})"
            )
        } else {
            format!("cw_least({left}, {margin})")
        }
    }

    /// The margin of a comparison. Without a `right` side, the left one is compared with zero.
    fn comparison(&mut self, left: &Term, operator: &str, right: Option<&Term>) -> String {
        let site = self.builder.add_site(self.entry, [Want::Vector; 2]);
        let left = &left.code;
        let is_equality = u8::from(matches!(operator, "==" | "!="));
        match right {
            Some(Term { code: right, .. }) => {
                format!(
                    "cw_compare({site}, ({left}) {operator} ({right}), {is_equality}, cw_number({left}), cw_number({right}))"
                )
            }
            // A number that has to become zero is as far from that as it is large.
            None => format!("cw_compare({site}, !!({left}), 1, cw_number({left}), 0)"),
        }
    }

    /// The margin of a formula that is not temporal.
    fn margin(&mut self, formula: &Formula) -> String {
        match formula {
            Formula::Truth(term) => self.comparison(term, "!=", None),
            Formula::Comparison(left, operator, right) => self.comparison(left, operator, Some(right)),
            Formula::And(left, right) => {
                let left = self.margin(left);
                self.conjunction(left, right, false)
            }
            Formula::Or(left, right) => {
                let left = format!("-({})", self.margin(left));
                format!("-{}", self.conjunction(left, right, true))
            }
            Formula::Implies(left, right) => {
                let left = format!("cw_observe({}, {})", self.premise(left), self.margin(left));
                format!("-{}", self.conjunction(left, right, true))
            }
            Formula::Not(inner) | Formula::Always(_, inner) | Formula::Eventually(_, inner) => {
                format!("-({})", self.margin(inner))
            }
        }
    }

    /// Adds a formula to the table that the runtime evaluates, and gives its index.
    fn tabulate(&mut self, formula: &Formula, is_negated: bool, steps: u32) -> i64 {
        let mut row = FormulaRow {
            kind: RowKind::Sampled,
            future: if is_negated { -1 } else { 1 },
            ..FormulaRow::default()
        };
        if formula.is_temporal() {
            for (index, (part, negates)) in formula.signed_parts().into_iter().enumerate() {
                row.operands[index] = self.tabulate(part, is_negated != negates, steps);
            }
            row.kind = match formula {
                Formula::Always(..) => RowKind::Always,
                Formula::Eventually(..) => RowKind::Eventually,
                Formula::Implies(..) => RowKind::Implies,
                Formula::And(..) => RowKind::And,
                Formula::Or(..) => RowKind::Or,
                _ => RowKind::Not,
            };
        } else {
            let margin = self.margin(formula);
            self.samples += &format!("cw_sample({}, {margin});\n", self.rows.len());
        }
        let mut premise = None;
        match formula {
            Formula::Always(window, _) | Formula::Eventually(window, _) => {
                row.bounds = window.map_or([0, -i64::from(steps)], |window| window.map(i64::from));
            }
            Formula::Implies(left, _) if row.kind == RowKind::Implies => {
                row.premise_site = self.premise(left);
                premise = Some(Outcome::new(row.premise_site, true));
            }
            _ => {}
        }
        if [RowKind::Always, RowKind::Eventually, RowKind::Implies].contains(&row.kind) {
            let decided = self.recording_site();
            row.decided_site = decided.site();
            let is_open = waits_openly(formula, is_negated);
            self.evidence.waits.push(Wait { text: formula.text(), decided, premise, is_open });
        }
        self.rows.push(row);
        self.rows.len() as i64 - 1
    }

    /// The statements for the start and for the last step of a scenario.
    fn scenario_code(&mut self, property: Option<&Formula>) -> (String, String) {
        let table: String = self.rows.iter().map(FormulaRow::to_c).collect();
        let mut start = format!(
            "static const int cw_nodes[] = {{{table}0}};\ncw_start_scenario(cw_nodes, {}, {});\n",
            self.rows.len(),
            self.violation.site()
        );
        if property.is_some_and(|property| waits_openly(property, false)) {
            let overdue = self.recording_site();
            self.evidence.overdue = Some(overdue);
            start += &format!("cw_watch_overdue({});\n", overdue.site());
        }
        let completed = self.recording_site();
        self.evidence.completed = Some(completed);
        (start, format!("cw_observe({}, 1);", completed.site()))
    }

    /// The expression that says whether all the assumptions hold.
    fn assumed(&mut self, assumptions: &[Formula]) -> String {
        let all = assumptions.iter().cloned().reduce(|left, right| Formula::And(left.into(), right.into()));
        let Some(all) = all else { return "1".into() };
        let outcome = self.subgoal();
        self.evidence.assumed = Some(outcome);
        format!("(cw_observe({}, {}) > 0)", outcome.site(), self.margin(&all))
    }

    /// The code that monitors a property, and with `asserts` also the unit's assertions. `steps` is given for a scenario.
    pub fn code(
        &mut self,
        property: Option<&Formula>,
        assumptions: &[Formula],
        asserts: bool,
        steps: Option<u32>,
    ) -> Result<MonitorCode> {
        let assumed = self.assumed(assumptions);
        let site = self.violation.site();
        let line_site = self.failed_assertion.site();
        let calling = self.calling;
        let call_starts = format!("cw_calling({calling}, 1);");
        let call_ends = format!("cw_calling({calling}, 0);");
        let before =
            format!("cw_count_assertions({}, {site}, {line_site}); {call_starts}", u8::from(asserts));
        let mut after = format!("cw_count_assertions(0, {site}, {line_site}); {call_ends}");
        match (property, steps) {
            (Some(property), Some(steps)) => {
                self.tabulate(property, false, steps);
                after += &self.samples;
            }
            (Some(property), None) => after += &format!("cw_verdict({site}, {});", self.margin(property)),
            (None, _) => after += &format!("cw_verdict({site}, {UNEVALUATED:e});"),
        }
        if self.rows.len() > MAX_NODES {
            return Err(Error::Input(format!(
                "the property has more than the limit of {MAX_NODES} parts over time"
            )));
        }
        let (start, end) = if steps.is_some() { self.scenario_code(property) } else { Default::default() };
        let olds = old_declarations(self.builder.code, property).concat();
        Ok(MonitorCode {
            assumed,
            olds,
            before,
            after,
            before_inits: start + &call_starts,
            after_inits: call_ends,
            end,
        })
    }
}
