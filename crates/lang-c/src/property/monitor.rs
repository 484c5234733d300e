//! The C code by which a worker measures a property's margin (Fainekos and Pappas, 2009): how far a comparison is
//! from turning, the least of a conjunction's margins, and the greatest of a disjunction's.

use casewright_model::{Outcome, Want};

use super::formula::{Formula, Term, Window};
use crate::analysis::Analysis;
use crate::error::{Error, Result};

/// As in properties.c.
const MAX_NODES: usize = 32;
const SAMPLED: i64 = 0;
const NOT: i64 = 1;
const AND: i64 = 2;
const OR: i64 = 3;
const ALWAYS: i64 = 4;
const EVENTUALLY: i64 = 5;
const PREMISE: i64 = 6;

/// Added to a margin where the rest of a formula was not evaluated, so that it never hides a step where it was.
pub const UNEVALUATED: f64 = 1e12;

/// A pointer has no distance, so it stands as NaN.
pub const HELPERS: &str = "\
#define cw_number(x) __builtin_choose_expr(__builtin_classify_type(x) == 5, __builtin_nan(\"\"), (x))
static double cw_least(double a, double b) { return a < b ? a : b; }
";

/// C text for one call, or for one step of a scenario.
pub struct Code {
    /// An expression.
    pub assumed: String,
    pub before: String,
    pub after: String,
    /// For the start of a scenario.
    pub start: String,
}

pub struct Monitor<'a> {
    analysis: &'a mut Analysis,
    entry: Outcome,
    /// A scenario's pointers are to its own objects, and so safe to follow once.
    safe_arrows: usize,
    pub violation: Outcome,
    pub failed_assertion: Outcome,
    pub assumed: Option<Outcome>,
    pub premises: Vec<(String, Outcome)>,
    nodes: Vec<[i64; 6]>,
    samples: String,
}

impl<'a> Monitor<'a> {
    pub fn new(analysis: &'a mut Analysis, entry: Outcome, takes_time: bool) -> Self {
        let violation = Outcome::new(analysis.add_site(entry, [Want::Nothing, Want::Goal]), true);
        let failed_assertion = Outcome::new(analysis.add_site(entry, [Want::Nothing; 2]), true);
        let (premises, nodes, samples) = Default::default();
        Self {
            analysis,
            entry,
            safe_arrows: takes_time.into(),
            violation,
            failed_assertion,
            assumed: None,
            premises,
            nodes,
            samples,
        }
    }

    /// A site whose true outcome the search pursues as keenly as a goal.
    fn stepping_stone(&mut self) -> Outcome {
        Outcome::new(self.analysis.add_site(self.entry, [Want::Nothing, Want::Vector]), true)
    }

    fn premise(&mut self, formula: &Formula) -> u32 {
        let outcome = self.stepping_stone();
        self.premises.push((formula.text(), outcome));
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
        let site = self.analysis.add_site(self.entry, [Want::Vector; 2]);
        let (left, is_equality) = (&left.code, u8::from(matches!(operator, "==" | "!=")));
        match right {
            Some(Term { code: right, .. }) => {
                format!(
                    "cw_compare({site}, ({left}) {operator} ({right}), {is_equality}, cw_number({left}), cw_number({right}))"
                )
            }
            None => format!("cw_compare({site}, !!({left}), 1, !!({left}), 0)"),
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

    fn node(&mut self, kind: i64, operands: [i64; 2], [from, to]: [i64; 2], future: i64) -> i64 {
        self.nodes.push([kind, operands[0], operands[1], from, to, future]);
        self.nodes.len() as i64 - 1
    }

    /// Adds a formula to the table that the runtime evaluates. `sign` is negative under an odd number of negations.
    fn tabulate(&mut self, formula: &Formula, sign: i64, steps: u32) -> i64 {
        let bounds = |window: &Window| window.map_or([0, -i64::from(steps)], |window| window.map(i64::from));
        let (kind, operands, bounds) = match formula {
            Formula::Always(window, inner) => {
                (ALWAYS, [self.tabulate(inner, sign, steps), 0], bounds(window))
            }
            Formula::Eventually(window, inner) => {
                (EVENTUALLY, [self.tabulate(inner, sign, steps), 0], bounds(window))
            }
            Formula::Not(inner) if formula.is_temporal() => {
                (NOT, [self.tabulate(inner, -sign, steps), 0], [0; 2])
            }
            Formula::And(left, right) | Formula::Or(left, right) if formula.is_temporal() => {
                let kind = if matches!(formula, Formula::And(..)) { AND } else { OR };
                (kind, [self.tabulate(left, sign, steps), self.tabulate(right, sign, steps)], [0; 2])
            }
            Formula::Implies(left, right) if formula.is_temporal() => {
                let (site, holds) = (self.premise(left), self.tabulate(left, -sign, steps));
                let observed = self.node(PREMISE, [holds, 0], [site.into(), 0], 0);
                (OR, [self.node(NOT, [observed, 0], [0; 2], 0), self.tabulate(right, sign, steps)], [0; 2])
            }
            _ => {
                let margin = self.margin(formula);
                self.samples += &format!("cw_sample({}, {margin});\n", self.nodes.len());
                (SAMPLED, [0; 2], [0; 2])
            }
        };
        self.node(kind, operands, bounds, sign)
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
            self.assumed = Some(outcome);
            assumed = format!("(cw_observe({}, {}) > 0)", outcome.site(), self.margin(&all));
        }
        let (site, line_site) = (self.violation.site(), self.failed_assertion.site());
        let count_assertions =
            |count: bool| format!("cw_count_assertions({}, {site}, {line_site});", u8::from(count));
        let before =
            property.map(Formula::old_values).unwrap_or_default().concat() + &count_assertions(asserts);
        let mut after = count_assertions(false);
        match (property, steps) {
            (Some(property), Some(steps)) => {
                self.tabulate(property, 1, steps);
                after += &self.samples;
            }
            (Some(property), None) => after += &format!("cw_verdict({site}, {});", self.margin(property)),
            (None, _) => {}
        }
        if self.nodes.len() > MAX_NODES {
            return Err(Error::Input(format!(
                "the property has more than the limit of {MAX_NODES} parts over time"
            )));
        }
        let table: String = self.nodes.as_flattened().iter().map(|number| format!("{number},")).collect();
        let start = format!(
            "static const int cw_nodes[] = {{{table}0}};\ncw_start_scenario(cw_nodes, {}, {site});\n",
            self.nodes.len()
        );
        Ok(Code { assumed, before, after, start })
    }
}
