//! Whether a search that found no violation has put the claim to the test.

use casewright_engine::{Examined, Miss, SearchResult, Space};
use casewright_model::Outcome;
use casewright_subject::{Claim, ClaimFocus, Error, Result};

/// A search that found no violation.
pub struct Fruitless<'a> {
    pub function: &'a str,
    pub claim: &'a Claim,
    pub focus: &'a ClaimFocus,
    pub space: &'a Space,
    pub result: &'a SearchResult,
    pub examined: &'a Examined,
    /// Some call neither returned nor faulted.
    pub has_stopped_calls: bool,
}

impl Fruitless<'_> {
    /// Refuses a search that shows nothing. Gives the warnings for one that does.
    pub fn check(&self) -> Result<Vec<String>> {
        self.check_calls()?;
        self.check_inputs()?;
        let mut warnings = self.check_premises()?;
        warnings.extend(self.check_waits()?);
        warnings.extend(self.unjudged_runs());
        Ok(warnings)
    }

    /// Whether any run took an outcome, also one that then failed.
    fn was_taken(&self, outcome: Outcome) -> bool {
        self.result.reached(outcome) || self.result.miss(self.space, outcome) == Miss::OnlyWithFault
    }

    fn fault_names(&self) -> Vec<&'static str> {
        self.result.fault_kinds().into_iter().map(|kind| kind.name()).collect()
    }

    fn check_calls(&self) -> Result<()> {
        if let Some(assumed) = self.focus.evidence.assumed
            && !self.was_taken(assumed)
            && self.was_evaluated(assumed)
        {
            return Err(Error::input(format!(
                "no input that was tried meets the assumptions, in {} runs, so the property was never tested: `{}`",
                self.result.runs,
                self.claim.assumptions.join("`, `")
            )));
        }
        if !self.result.reached(self.focus.violation.opposite()) {
            let causes =
                [self.fault_names().as_slice(), &["a failed assertion", "a hang"]].concat().join(", or ");
            return Err(Error::input(format!(
                "no call of {} returned and was judged, so the property was never tested; each call, or the claim itself, ended in {causes}",
                self.function
            )));
        }
        Ok(())
    }

    fn was_evaluated(&self, outcome: Outcome) -> bool {
        matches!(self.result.miss(self.space, outcome), Miss::Near(_))
    }

    fn check_inputs(&self) -> Result<()> {
        let unvaried = &self.focus.unvaried_inputs;
        if unvaried.is_empty() {
            return Ok(());
        }
        let lines: String = unvaried.iter().map(|name| format!("\n\"{name}\" = [0.0, 1.0]")).collect();
        Err(Error::input(format!(
            "no violation was found, but `{}` stayed zero in every run; add this to casewright.toml, with your bounds:\n[functions.{}.signals]{lines}",
            unvaried.join("`, `"),
            self.function
        )))
    }

    /// A premise about the code's state may be out of reach because the code is right, which is why that only warns.
    fn check_premises(&self) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for premise in self.focus.evidence.premises.iter().filter(|own| !self.result.reached(own.holds)) {
            let text = format!("the premise `{}` never held", premise.text);
            if self.focus.selection == Some(premise.holds) {
                return Err(Error::input(format!(
                    "{text} in {} runs, so the property was never tested",
                    self.result.runs
                )));
            }
            warnings.push(format!("{text}, so what it implies was never tested"));
        }
        Ok(warnings)
    }

    fn check_waits(&self) -> Result<Vec<String>> {
        let evidence = &self.focus.evidence;
        let mut warnings = Vec::new();
        for wait in &evidence.waits {
            let is_vacuous = wait.premise.is_some_and(|premise| !self.result.reached(premise));
            if is_vacuous || self.result.reached(wait.decided) {
                continue;
            }
            if !self.result.reached(wait.decided.opposite()) {
                let advice =
                    if wait.is_open { "give it a window, such as [0,20]" } else { "it needs more steps" };
                return Err(Error::input(format!(
                    "every run ended while `{}` was still waiting, so it was never judged; {advice}",
                    wait.text
                )));
            }
            if !wait.is_open && warnings.is_empty() {
                warnings.push(format!(
                    "no run lasted to the end of the window of `{}`, so none could break it",
                    wait.text
                ));
            }
        }
        if evidence.overdue.is_some_and(|overdue| self.result.reached(overdue)) {
            warnings.push(
                "in some runs a wait without a window lasted for over half of the steps, and may never end; only a window, such as [0,20], makes that a violation".into(),
            );
        }
        if evidence.completed.is_some_and(|completed| !self.result.reached(completed)) {
            warnings
                .push(format!("no scenario lasted for all {} steps", self.claim.steps.unwrap_or_default()));
        }
        Ok(warnings)
    }

    fn unjudged_runs(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let faults = self.fault_names();
        if !faults.is_empty() {
            warnings.push(format!(
                "some runs could not be judged, because they ended in a fault ({}) in the claim itself, in a preparing call, or on an input that the contracts may not allow; `casewright gen` writes reproducers",
                faults.join(", ")
            ));
        }
        if self.examined.has_long_runs {
            warnings.push(
                "some runs were too long to judge; a `range` or an --assume bounds their inputs".into(),
            );
        }
        let failed = self
            .focus
            .assertions
            .iter()
            .filter(|assertion| !self.claim.asserts && self.was_taken(assertion.fails));
        let mut lines: Vec<String> = failed.map(|assertion| assertion.line.to_string()).collect();
        lines.dedup();
        if !lines.is_empty() {
            warnings.push(format!(
                "some runs were not judged, because they failed an assertion (line {}); --asserts makes that a violation",
                lines.join(", ")
            ));
        } else if self.has_stopped_calls {
            warnings.push(
                "some calls were not judged, because they never returned: they exit, halt, fail an assertion in a linked file, or do what a test may not".into(),
            );
        }
        warnings
    }
}
