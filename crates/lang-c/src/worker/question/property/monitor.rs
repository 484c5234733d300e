//! The C code by which a worker measures a property's margin (Fainekos and Pappas, 2009): how far a comparison is
//! from turning, the least of a conjunction's margins, and the greatest of a disjunction's.

use casewright_model::{Outcome, SiteId, Want};
use casewright_subject::{Error, Evidence, Premise, Result, UNEVALUATED, Wait};

use super::check::old_declarations;
use super::formula::{Formula, Term};
use crate::worker::question::UnitBuilder;

/// As in properties.c.
const MAX_NODES: usize = 32;
const SAMPLED: i64 = 0;
const NOT: i64 = 1;
const AND: i64 = 2;
const OR: i64 = 3;
const ALWAYS: i64 = 4;
const EVENTUALLY: i64 = 5;
const IMPLIES: i64 = 6;

/// A pointer has no distance, so it stands as NaN.
pub const HELPERS: &str = "\
#define cw_number(x) __builtin_choose_expr(__builtin_classify_type(x) == 5, __builtin_nan(\"\"), (x))
void cw_calling(unsigned site, int is_calling), cw_watch_overdue(unsigned site);
static double cw_least(double a, double b) { return a < b ? a : b; }
";

/// C text for one call, or for one step of a scenario.
pub struct Code {
    /// An expression.
    pub assumed: String,
    /// Declares the variables that stand for each `old(x)`.
    pub olds: String,
    pub before: String,
    pub after: String,
    /// For the start of a scenario, before and after its init functions.
    pub start: [String; 2],
    /// For the last step of a scenario.
    pub end: String,
}

/// A row of the table that the runtime evaluates. As in properties.c.
#[derive(Default)]
struct Node {
    kind: i64,
    operands: [i64; 2],
    bounds: [i64; 2],
    future: i64,
    premise_site: u32,
    decided_site: u32,
}

impl Node {
    fn row(&self) -> String {
        let Self { kind, operands: [left, right], bounds: [from, to], future, premise_site, decided_site } =
            self;
        format!("{kind},{left},{right},{from},{to},{future},{premise_site},{decided_site},")
    }
}

/// Whether a formula has a wait without a window.
fn waits_openly(formula: &Formula, is_negated: bool) -> bool {
    let is_open = matches!(formula, Formula::Always(None, _) | Formula::Eventually(None, _));
    (is_open && formula.needs_whole_window(is_negated))
        || formula.signed_parts().into_iter().any(|(part, negates)| waits_openly(part, is_negated != negates))
}

pub struct Monitor<'a, 'code> {
    builder: &'a mut UnitBuilder<'code>,
    entry: Outcome,
    /// A scenario's pointers are to its own objects, and so safe to follow once.
    safe_arrows: usize,
    pub violation: Outcome,
    pub failed_assertion: Outcome,
    pub calling: SiteId,
    pub evidence: Evidence,
    nodes: Vec<Node>,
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
            nodes: Vec::new(),
            samples: String::new(),
        }
    }

    /// A site that only records, and that the search does not pursue.
    fn witness(&mut self) -> Outcome {
        Outcome::new(self.builder.add_site(self.entry, [Want::Nothing; 2]), true)
    }

    /// A site whose true outcome the search pursues as keenly as a goal.
    fn stepping_stone(&mut self) -> Outcome {
        Outcome::new(self.builder.add_site(self.entry, [Want::Nothing, Want::Vector]), true)
    }

    fn premise(&mut self, formula: &Formula) -> u32 {
        let outcome = self.stepping_stone();
        self.evidence.premises.push(Premise { text: formula.text(), holds: outcome });
        outcome.site()
    }

    fn both(&mut self, left: String, right: &Formula, negate_right: bool) -> String {
        let margin = format!("{}({})", if negate_right { "-" } else { "" }, self.margin(right));
        match right.terms().iter().any(|term| term.is_risky || term.arrows > self.safe_arrows) {
            true => format!(
                "({{double cw_left = {left}; cw_left < 0 ? cw_left - {UNEVALUATED:e} : cw_least(cw_left, {margin});}})"
            ),
            false => format!("cw_least({left}, {margin})"),
        }
    }

    fn comparison(&mut self, left: &Term, operator: &str, right: Option<&Term>) -> String {
        let site = self.builder.add_site(self.entry, [Want::Vector; 2]);
        let (left, is_equality) = (&left.code, u8::from(matches!(operator, "==" | "!=")));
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

    /// An expression for a formula that is not temporal.
    fn margin(&mut self, formula: &Formula) -> String {
        match formula {
            Formula::Truth(term) => self.comparison(term, "!=", None),
            Formula::Comparison(left, operator, right) => self.comparison(left, operator, Some(right)),
            Formula::And(left, right) => {
                let left = self.margin(left);
                self.both(left, right, false)
            }
            Formula::Or(left, right) => {
                let left = format!("-({})", self.margin(left));
                format!("-{}", self.both(left, right, true))
            }
            Formula::Implies(left, right) => {
                let left = format!("cw_observe({}, {})", self.premise(left), self.margin(left));
                format!("-{}", self.both(left, right, true))
            }
            Formula::Not(inner) | Formula::Always(_, inner) | Formula::Eventually(_, inner) => {
                format!("-({})", self.margin(inner))
            }
        }
    }

    /// Adds a formula to the table that the runtime evaluates, and gives its index.
    fn tabulate(&mut self, formula: &Formula, is_negated: bool, steps: u32) -> i64 {
        let mut node = Node { kind: SAMPLED, future: if is_negated { -1 } else { 1 }, ..Node::default() };
        if formula.is_temporal() {
            for (index, (part, negates)) in formula.signed_parts().into_iter().enumerate() {
                node.operands[index] = self.tabulate(part, is_negated != negates, steps);
            }
            node.kind = match formula {
                Formula::Always(..) => ALWAYS,
                Formula::Eventually(..) => EVENTUALLY,
                Formula::Implies(..) => IMPLIES,
                Formula::And(..) => AND,
                Formula::Or(..) => OR,
                _ => NOT,
            };
        } else {
            let margin = self.margin(formula);
            self.samples += &format!("cw_sample({}, {margin});\n", self.nodes.len());
        }
        let mut premise = None;
        match formula {
            Formula::Always(window, _) | Formula::Eventually(window, _) => {
                node.bounds = window.map_or([0, -i64::from(steps)], |window| window.map(i64::from));
            }
            Formula::Implies(left, _) if node.kind == IMPLIES => {
                node.premise_site = self.premise(left);
                premise = Some(Outcome::new(node.premise_site, true));
            }
            _ => {}
        }
        if [ALWAYS, EVENTUALLY, IMPLIES].contains(&node.kind) {
            let decided = self.witness();
            node.decided_site = decided.site();
            let is_open = waits_openly(formula, is_negated);
            self.evidence.waits.push(Wait { text: formula.text(), decided, premise, is_open });
        }
        self.nodes.push(node);
        self.nodes.len() as i64 - 1
    }

    /// The statements for the start and for the last step of a scenario.
    fn scenario_code(&mut self, property: Option<&Formula>) -> (String, String) {
        let table: String = self.nodes.iter().map(Node::row).collect();
        let mut start = format!(
            "static const int cw_nodes[] = {{{table}0}};\ncw_start_scenario(cw_nodes, {}, {});\n",
            self.nodes.len(),
            self.violation.site()
        );
        if property.is_some_and(|property| waits_openly(property, false)) {
            let overdue = self.witness();
            self.evidence.overdue = Some(overdue);
            start += &format!("cw_watch_overdue({});\n", overdue.site());
        }
        let completed = self.witness();
        self.evidence.completed = Some(completed);
        (start, format!("cw_observe({}, 1);", completed.site()))
    }

    /// `steps` is given for a scenario.
    pub fn code(
        &mut self,
        property: Option<&Formula>,
        assumptions: &[Formula],
        asserts: bool,
        steps: Option<u32>,
    ) -> Result<Code> {
        let mut assumed = String::from("1");
        if let Some(all) =
            assumptions.iter().cloned().reduce(|left, right| Formula::And(left.into(), right.into()))
        {
            let outcome = self.stepping_stone();
            self.evidence.assumed = Some(outcome);
            assumed = format!("(cw_observe({}, {}) > 0)", outcome.site(), self.margin(&all));
        }
        let (site, line_site) = (self.violation.site(), self.failed_assertion.site());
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
        if self.nodes.len() > MAX_NODES {
            return Err(Error::Input(format!(
                "the property has more than the limit of {MAX_NODES} parts over time"
            )));
        }
        let (start, end) = if steps.is_some() { self.scenario_code(property) } else { Default::default() };
        let olds = old_declarations(self.builder.code, property).concat();
        Ok(Code { assumed, olds, before, after, start: [start + &call_starts, call_ends], end })
    }
}
