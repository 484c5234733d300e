//! What becomes of one stored test: it is kept, written again, dropped, or shows a change of behaviour.

use casewright_model::{Ending, FaultKind};
use casewright_store::{Fitted, Misfit, StoredTest};

pub const NO_LONGER_COMPILES: &str = "the text no longer compiles";

/// A stored test as a test case of today's program.
pub struct Refitted {
    pub fitted: Fitted,
    /// How it ends in an executor.
    pub ending: Ending,
}

/// What a stored test's text does today. The text decides, as that is what the project runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TextResult {
    NotRun,
    Holds,
    /// With what its failed checks say. There is nothing if it crashed or ran out of time.
    Fails(Vec<String>),
    DoesNotCompile,
    /// It pins something that is no behaviour of the code. The reason follows "because".
    Outdated(&'static str),
}

/// A stored test, and all that was learnt about it.
pub struct Reviewed<'a> {
    pub stored: &'a StoredTest,
    pub fit: Result<Refitted, Misfit>,
    pub text_result: TextResult,
    /// A sentence for each constant that it names and whose value has changed.
    pub changed_constants: Vec<String>,
}

/// What is done with a stored test.
pub enum Disposition<'a> {
    Kept,
    /// With the reason.
    Rewritten(&'a str),
    /// With the reason.
    Dropped(&'a str),
    /// With a sentence for each difference.
    Changed(Vec<String>),
}

impl Reviewed<'_> {
    fn ending(&self) -> Option<Ending> {
        self.fit.as_ref().ok().map(|refitted| refitted.ending)
    }

    /// The text of a test that hangs would take its whole time limit in every build, only to say the same.
    pub fn is_worth_running(&self) -> bool {
        match self.ending() {
            Some(Ending::Fault(fault)) => fault.kind != FaultKind::Hang,
            Some(ending) => ending != Ending::Abandoned,
            None => !matches!(self.fit, Err(Misfit::Call(_))),
        }
    }

    /// An input that the user gave may be longer than any that a search makes.
    pub fn can_be_rewritten(&self) -> bool {
        let Ok(Refitted { fitted, ending: Ending::Returned }) = &self.fit else { return false };
        fitted.is_typical || self.stored.given.is_some()
    }

    /// A sentence on how it ends, unless it returns.
    fn how_it_stops(&self) -> Vec<String> {
        match self.ending() {
            None | Some(Ending::Returned) => vec![],
            Some(Ending::Rejected(_)) => vec!["it now fails an assertion, or stops the program".into()],
            Some(Ending::Abandoned) => {
                vec!["it can no longer run to its end within the limits of a test".into()]
            }
            Some(Ending::Fault(fault)) => vec![format!("it now ends in a fault: {}", fault.kind.name())],
        }
    }

    /// A text means something else once a constant in it has changed, so that it passes shows nothing.
    pub fn disposition(&self) -> Disposition<'_> {
        let constants = self.changed_constants.clone();
        match self.disposition_by_text() {
            Disposition::Changed(differences) => Disposition::Changed([constants, differences].concat()),
            by_text if constants.is_empty() || matches!(self.fit, Err(Misfit::Call(_))) => by_text,
            _ => Disposition::Changed(constants),
        }
    }

    fn disposition_by_text(&self) -> Disposition<'_> {
        if let TextResult::Fails(messages) = &self.text_result {
            let mut differences = [messages.clone(), self.how_it_stops()].concat();
            if differences.is_empty() {
                differences.push("it now crashes or runs out of time".into());
            }
            return Disposition::Changed(differences);
        }
        let ending = match &self.fit {
            Ok(refitted) => refitted.ending,
            Err(Misfit::Call(why) | Misfit::Input(why)) => return Disposition::Dropped(why),
        };
        let rewritten = |why| {
            if self.can_be_rewritten() { Disposition::Rewritten(why) } else { Disposition::Dropped(why) }
        };
        match (&self.text_result, ending) {
            (TextResult::NotRun | TextResult::Fails(_), _)
            | (_, Ending::Fault(_))
            | (TextResult::DoesNotCompile, Ending::Rejected(_)) => Disposition::Changed(self.how_it_stops()),
            (TextResult::Holds, Ending::Returned) => Disposition::Kept,
            (TextResult::Holds, _) => Disposition::Dropped("today's contracts do not allow the calls"),
            (TextResult::DoesNotCompile, _) => rewritten(NO_LONGER_COMPILES),
            (TextResult::Outdated(why), _) => rewritten(why),
        }
    }
}
