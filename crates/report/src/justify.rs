//! Matches the goals and mutants that people declare unreachable with a unit's results.

use std::collections::BTreeMap;

use crate::format::{Status, Unit};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    Goal,
    Mutant,
}

#[derive(Debug, Clone)]
pub struct Justification {
    pub function: String,
    pub claim: Claim,
    pub name: String,
    pub reason: String,
    /// Its file and line in the settings.
    pub place: String,
}

/// Something that can be justified.
struct Subject<'a> {
    function: &'a str,
    claim: Claim,
    name: &'a mut String,
    /// The test that shows a justification to be wrong.
    test: Option<&'a str>,
    justification: &'a mut Option<String>,
}

fn subjects(unit: &mut Unit) -> Vec<Subject<'_>> {
    let mut all = Vec::new();
    for goal in &mut unit.goals {
        all.push(Subject {
            function: &goal.function,
            claim: Claim::Goal,
            name: &mut goal.name,
            test: goal.test.as_deref(),
            justification: &mut goal.justification,
        });
    }
    for decision in &mut unit.decisions {
        for condition in &mut decision.conditions {
            let test = condition.proven_by.as_ref().map(|[_, test]| test.as_str());
            all.push(Subject {
                function: &decision.function,
                claim: Claim::Goal,
                name: &mut condition.name,
                test,
                justification: &mut condition.justification,
            });
        }
    }
    for mutant in &mut unit.mutants {
        let test = mutant.test.as_deref().filter(|_| mutant.status == Status::Killed);
        all.push(Subject {
            function: &mutant.function,
            claim: Claim::Mutant,
            name: &mut mutant.name,
            test,
            justification: &mut mutant.justification,
        });
    }
    all
}

fn without_spaces(name: &str) -> String {
    name.split_whitespace().collect()
}

/// Numbers the names that a function repeats, and attaches each justification that holds. One that names nothing
/// is wrong only if `was_measured` says that this run would have seen it.
pub fn justify(
    unit: &mut Unit,
    justifications: &[Justification],
    was_measured: impl Fn(&Justification) -> bool,
) {
    let (mut subjects, mut counts, mut wrong) = (subjects(unit), BTreeMap::new(), Vec::new());
    for subject in &mut subjects {
        let count =
            counts.entry((subject.function, subject.claim, without_spaces(subject.name))).or_insert(0);
        *count += 1;
        if *count > 1 {
            *subject.name += &format!(" #{count}");
        }
    }
    for justification @ Justification { function, claim, name, reason, place } in justifications {
        let is_meant = |subject: &&mut Subject| {
            subject.function == function
                && subject.claim == *claim
                && without_spaces(subject.name) == without_spaces(name)
        };
        match subjects.iter_mut().find(is_meant) {
            Some(Subject { test: Some(test), .. }) => {
                let verb = if *claim == Claim::Goal { "covers" } else { "kills" };
                wrong.push(format!("{place}: `{name}` in {function} is justified, but {test} {verb} it"));
            }
            Some(subject) => *subject.justification = Some(reason.clone()),
            None if was_measured(justification) => {
                wrong.push(format!("{place}: {function} has no `{name}` to justify"))
            }
            None => {}
        }
    }
    unit.wrong_justifications = wrong;
}
