//! Sets apart the faults whose inputs may not be legal, and tells each reason once.

use casewright_model::{Finding, Objection};
use casewright_report::Precondition;
use casewright_subject::Subject;

/// A bound as TOML can hold it.
fn bound(value: i128) -> String {
    if i64::try_from(value).is_ok() { value.to_string() } else { format!("\"{value}\"") }
}

/// The faults that one objection is about.
struct Group {
    told: Precondition,
    /// The range that was safe in all the functions, if the cause is a parameter itself.
    safe: Option<[i128; 2]>,
}

impl Group {
    fn of(subject: &dyn Subject, finding: &Finding, objection: Objection) -> Self {
        let cause = objection.cause.map(|index| &finding.causes[index]);
        let steps = &finding.test.steps;
        let step = &steps[cause.map_or(steps.len() - 1, |cause| cause.position)];
        let operation = &subject.program().operations[step.operation];
        // A set-up has no name, and its fault is told for the function that it shows in.
        let function = if operation.name.is_empty() { &finding.location.function } else { &operation.name };
        let told = Precondition {
            functions: vec![function.clone()],
            parameter: cause.map(|cause| operation.parameters[cause.parameter].name.clone()),
            evidence: objection.evidence,
            kind: finding.kind.name().into(),
            file: finding.location.file.display().to_string(),
            line: finding.location.line,
            safe: None,
            contract: None,
        };
        Self {
            told,
            safe: cause
                .filter(|cause| !cause.is_inner && !operation.name.is_empty())
                .and_then(|cause| cause.safe),
        }
    }

    fn absorb(&mut self, other: Self) {
        let both =
            self.safe.zip(other.safe).map(|([low, high], [least, most])| [low.max(least), high.min(most)]);
        self.safe = both.filter(|[low, high]| low <= high);
        for function in other.told.functions {
            if !self.told.functions.contains(&function) {
                self.told.functions.push(function);
            }
        }
    }

    fn finish(self) -> Precondition {
        let Self { mut told, safe } = self;
        if let (Some([low, high]), Some(parameter)) = (safe, &told.parameter) {
            let range = format!("{parameter} = {{ range = [{}, {}] }}", bound(low), bound(high));
            let tables =
                told.functions.iter().map(|function| format!("[functions.{function}.parameters]\n{range}\n"));
            told.contract = Some(tables.collect());
            told.safe = Some([low, high].map(|end| end.to_string()));
        }
        told
    }
}

/// Takes from `findings` those that the front end objects to, and gives them as preconditions.
pub fn set_apart(subject: &dyn Subject, findings: &mut Vec<Finding>) -> Vec<Precondition> {
    let mut groups: Vec<Group> = Vec::new();
    findings.retain(|finding| {
        let objection = finding.relaxations.is_empty().then(|| subject.objection(finding)).flatten();
        let Some(objection) = objection else { return true };
        let group = Group::of(subject, finding, objection);
        let is_same = |known: &&mut Group| {
            known.told.parameter == group.told.parameter && known.told.evidence == group.told.evidence
        };
        match groups.iter_mut().find(is_same) {
            Some(known) => known.absorb(group),
            None => groups.push(group),
        }
        false
    });
    groups.into_iter().map(Group::finish).collect()
}
