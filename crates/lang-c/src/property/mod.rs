//! Safety properties: reading them, and making a worker measure how near a run comes to breaking one.

mod check;
mod formula;
mod monitor;
mod parse;
mod participants;
mod scenario;
mod segment;
mod tokens;

use std::sync::Arc;

use casewright_model::{Outcome, Want};

pub use formula::Formula;
pub use scenario::{Scenario, Stepping};
pub use segment::{SHAPES, SIGNALS};

use crate::analysis::Analysis;
use crate::error::{Error, Result};
use crate::toolchain::Toolchain;
use monitor::Monitor;
pub use monitor::UNEVALUATED;
pub use parse::parse;

/// What the user claims about a function.
pub struct Claims<'a> {
    pub function: &'a str,
    pub property: Option<&'a str>,
    pub assumptions: &'a [String],
    /// The unit's own assertions are properties too.
    pub asserts: bool,
    pub stepping: Option<Stepping<'a>>,
}

/// Claims that have been read, with the sites at which a worker reports on them.
pub struct Watch {
    pub(crate) function: String,
    pub(crate) property: Option<Formula>,
    pub(crate) scenario: Option<Scenario>,
    /// The distance to it is the bits of the margin.
    pub violation: Outcome,
    /// Its first operand is the assertion's line.
    pub failed_assertion: Outcome,
    /// All assumptions hold.
    pub assumed: Option<Outcome>,
    /// Each with the outcome by which it holds.
    pub premises: Vec<(String, Outcome)>,
    pub entry: Outcome,
}

impl Analysis {
    /// Makes breaking the claims the search's one goal. The unit's branches become guides.
    pub fn watch(&mut self, toolchain: &Toolchain, claims: &Claims) -> Result<Watch> {
        let takes_time = claims.stepping.is_some();
        let property = claims.property.map(|text| parse(text, takes_time)).transpose()?;
        let assumptions =
            claims.assumptions.iter().map(|text| parse(text, false)).collect::<Result<Vec<_>>>()?;
        self.own_function(claims.function)?;
        let texts: Vec<&str> =
            claims.property.into_iter().chain(claims.assumptions.iter().map(String::as_str)).collect();
        let scenario = claims
            .stepping
            .as_ref()
            .map(|stepping| self.plan_scenario(toolchain, claims.function, stepping, &texts))
            .transpose()?;
        let subject = scenario.is_none().then(|| self.focus(claims.function)).transpose()?;
        let scope = match (&scenario, subject) {
            (Some(scenario), _) => scenario.scope(),
            (_, subject) => self.scope_of_call(subject.map_or(0, |subject| subject.operation)),
        };
        let formulas = property
            .iter()
            .map(|formula| (formula, true))
            .chain(assumptions.iter().map(|formula| (formula, false)));
        for ((formula, follows_call), text) in formulas.zip(&texts) {
            self.check_terms(toolchain, text, formula, &scope, follows_call)?;
        }

        let mut has_assertions = false;
        for (site, info) in
            Arc::make_mut(&mut self.program).sites.iter_mut().zip(&self.instrumented.site_infos)
        {
            for (want, fails) in site.wants.iter_mut().zip(info.fails_assertion) {
                has_assertions |= fails;
                *want = match *want {
                    _ if fails && claims.asserts => Want::Vector,
                    Want::Nothing | Want::Fault => Want::Nothing,
                    _ => Want::Guide,
                };
            }
        }
        let fails_outright = |code: &crate::syntax::Node| {
            code.any(&|node| crate::syntax::assertion::failing_side(node).is_some())
        };
        if claims.asserts && !has_assertions && !self.tree.code().any(fails_outright) {
            return Err(Error::Input(format!(
                "{} has no assertions for --asserts; is NDEBUG defined?",
                self.unit.path.display()
            )));
        }

        let entry = self.entry_of(claims.function);
        let mut monitor = Monitor::new(self, entry, takes_time);
        let code = monitor.code(
            property.as_ref(),
            &assumptions,
            claims.asserts,
            scenario.as_ref().map(|scenario| scenario.steps),
        )?;
        let Monitor { violation, failed_assertion, assumed, premises, .. } = monitor;
        Arc::make_mut(&mut self.program).objective = Some(violation);
        self.declarations = format!("{}{}", self.library_names(), monitor::HELPERS);
        match (&scenario, subject) {
            (Some(scenario), _) => self.run_only(scenario, &code),
            (_, subject) => {
                let result =
                    if scope.result.is_some() { "__typeof__(cw_result) result = cw_result;" } else { "" };
                let binding = &mut self.interface.bindings[subject.map_or(0, |subject| subject.operation)];
                binding.around = [
                    format!("if (!{}) return;\n{}", code.assumed, code.before),
                    format!("{result}{}", code.after),
                ];
            }
        }
        Ok(Watch {
            function: claims.function.into(),
            property,
            scenario,
            violation,
            failed_assertion,
            assumed,
            premises,
            entry,
        })
    }
}
