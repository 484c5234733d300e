//! Mutants and what became of them, as the report has them.

use std::collections::BTreeSet;

use casewright_lang_c::{Analysis, Fate, MutantInfo, SuiteText, Toolchain};
use casewright_model::{Death, MutantId};
use casewright_report::{Mutant, Status};

use crate::exit::Failure;

/// With the test that kills it, and how.
pub type Verdict = (Status, Option<(String, Death)>);

pub fn verdict(fate: Fate, suite: &SuiteText) -> Verdict {
    match fate {
        Fate::Killed { test, death } => (Status::Killed, Some((suite.tests[test].name.clone(), death))),
        Fate::Undefined => (Status::Undefined, None),
        Fate::Survived => (Status::Survived, None),
        Fate::NotReached => (Status::NotReached, None),
    }
}

pub fn describe(analysis: &Analysis, verdict_of: impl Fn(usize) -> Verdict) -> Vec<Mutant> {
    let describe = |(index, mutant): (usize, &MutantInfo)| {
        let ((range, replacement), (status, kill)) = (mutant.change(analysis.source()), verdict_of(index));
        Mutant {
            number: index + 1,
            function: mutant.function.clone(),
            operator: mutant.operator.as_str().into(),
            line: mutant.line,
            column: mutant.column,
            name: mutant.name(),
            bytes: [range.start, range.end],
            replacement: String::from_utf8_lossy(&replacement).into_owned(),
            diff: mutant.diff(analysis.source()),
            status,
            death: kill.as_ref().map(|(_, death)| death.name().into()),
            test: kill.map(|(test, _)| test),
            justification: None,
        }
    };
    analysis.mutants.iter().enumerate().map(describe).collect()
}

/// Marks the survivors that are `known` to be equivalent, and those that can be proved to be.
pub fn set_aside_equivalent(
    analysis: &Analysis,
    toolchain: &Toolchain,
    mutants: &mut [Mutant],
    known: &BTreeSet<MutantId>,
    jobs: usize,
) -> Result<(), Failure> {
    let survivors =
        (0..).zip(mutants.iter()).filter(|(_, mutant)| mutant.status == Status::Survived).map(|(id, _)| id);
    let (known, open): (Vec<MutantId>, Vec<MutantId>) = survivors.partition(|id| known.contains(id));
    for id in analysis.prove_equivalent(toolchain, &open, jobs)?.into_iter().chain(known) {
        mutants[id as usize].status = Status::Equivalent;
    }
    Ok(())
}
