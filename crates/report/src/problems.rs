//! Everything in a unit's results that someone should look at, as one list for all views.

use serde::Serialize;

use crate::format::{Finding, Mutant, Status, Unit};

/// The gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Failure,
    Change,
    Finding,
    Violation,
    Limit,
    WrongJustification,
    Hint,
    Survivor,
    MissedGoal,
}

pub struct Rule {
    pub id: &'static str,
    /// A heading for a list of them.
    pub title: &'static str,
    pub meaning: &'static str,
}

impl Kind {
    pub const ALL: [Self; 9] = [
        Self::Failure,
        Self::Change,
        Self::Finding,
        Self::Violation,
        Self::Limit,
        Self::WrongJustification,
        Self::Hint,
        Self::Survivor,
        Self::MissedGoal,
    ];

    /// Whether something is wrong, and not merely untested or doubtful.
    pub fn is_grave(self) -> bool {
        self < Self::Hint
    }

    pub fn rule(self) -> Rule {
        let (id, title, meaning) = match self {
            Self::Failure => ("failure", "Files that failed", "The file could not be worked on"),
            Self::Change => ("behaviour-change", "Changes of behaviour", "A stored test no longer holds"),
            Self::Finding => ("finding", "Findings", "A fault that an ordinary caller can reach"),
            Self::Violation => ("violation", "Broken properties", "A run breaks a safety property"),
            Self::Limit => ("limit", "Exceeded limits", "An input costs more than the limit"),
            Self::WrongJustification => (
                "wrong-justification",
                "Wrong justifications",
                "A justification in the settings does not hold",
            ),
            Self::Hint => ("hint", "Hints", "A fault that needs more than an ordinary caller does"),
            Self::Survivor => {
                ("surviving-mutant", "Surviving mutants", "No test notices a change to the code")
            }
            Self::MissedGoal => ("missed-goal", "Missed goals", "No test covers a goal"),
        };
        Rule { id, title, meaning }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Problem<'a> {
    pub kind: Kind,
    pub file: &'a str,
    /// From 1, or 0 where there is none. The column counts bytes.
    pub line: u32,
    pub column: u32,
    pub function: &'a str,
    /// It holds no position, so it outlasts edits elsewhere.
    pub name: String,
    pub detail: String,
}

impl Problem<'_> {
    pub fn place(&self) -> String {
        if self.line == 0 { self.file.into() } else { format!("{}:{}", self.file, self.line) }
    }

    pub fn message(&self) -> String {
        format!("{}: {}", self.name, self.detail)
    }
}

impl Mutant {
    /// What became of it, in words.
    pub fn fate(&self) -> String {
        match (self.status, self.justification.as_ref()) {
            (Status::Killed, _) => format!("killed by a {}", self.death.as_deref().unwrap_or("test")),
            (Status::Equivalent, _) => "proved equivalent".into(),
            (_, Some(reason)) => format!("justified: {reason}"),
            (Status::Survived, _) => "every test passes with this change".into(),
            (Status::NotReached, _) => "no test runs this code".into(),
            (Status::Undefined, _) => "it makes behaviour undefined, so no test is sure to fail".into(),
        }
    }
}

fn fault(finding: &Finding) -> Problem<'_> {
    let Finding { kind, file, line, function, reproducer, needs } = finding;
    let needs = if needs.is_empty() { String::new() } else { format!("needs {}; ", needs.join(", and ")) };
    Problem {
        kind: if needs.is_empty() { Kind::Finding } else { Kind::Hint },
        file,
        line: *line,
        column: 0,
        function,
        name: format!("{kind} in {function}"),
        detail: format!("{needs}reproduced by {reproducer}"),
    }
}

/// The gravest first, and each kind in the order of the report.
pub fn problems(unit: &Unit) -> Vec<Problem<'_>> {
    let mut all: Vec<Problem> = unit.findings.iter().map(fault).collect();
    let mut add = |kind, (line, column), function, name: &str, detail: &str| {
        all.push(Problem {
            kind,
            file: &unit.file,
            line,
            column,
            function,
            name: name.into(),
            detail: detail.into(),
        })
    };
    if let Some(error) = &unit.error {
        add(Kind::Failure, (0, 0), "", "no result", error);
    }
    for change in unit.behaviour_changes.iter().filter(|change| !change.accepted) {
        add(Kind::Change, (0, 0), &change.function, &change.test, &change.differences.join("; "));
    }
    for text in &unit.wrong_justifications {
        add(Kind::WrongJustification, (0, 0), "", "wrong justification", text);
    }
    if let Some(result) = &unit.falsification
        && let Some(violation) = &result.violation
    {
        let broken = result.property.as_deref().filter(|_| violation.assertion_line.is_none());
        let fault = violation.fault.as_ref();
        let broken = fault.map(|fault| fault.kind.as_str()).or(broken);
        let detail = format!(
            "broken by call {} of {}; reproduced by {}",
            violation.steps,
            result.function,
            unit.test_file.as_deref().unwrap_or_default()
        );
        let place = (violation.assertion_line.or(fault.and_then(|fault| fault.line)).unwrap_or(0), 0);
        add(Kind::Violation, place, &result.function, broken.unwrap_or("an assertion"), &detail);
    }
    if let Some(worst) = unit.worst.as_ref().filter(|worst| worst.exceeds_limit) {
        let hottest = worst.sizes.last().and_then(|at| at.inputs.first()?.hottest.first());
        let name = format!("{} of {}", worst.costs.join(", "), worst.function);
        let detail = format!(
            "over the limit of {}; reproduced by {}",
            worst.limit.unwrap_or_default(),
            unit.test_file.as_deref().unwrap_or_default()
        );
        add(Kind::Limit, (hottest.map_or(0, |hot| hot.line), 0), &worst.function, &name, &detail);
    }
    for mutant in unit.mutants.iter().filter(|mutant| mutant.counts() && mutant.status != Status::Killed) {
        // Where there are goals, those that were missed already tell which code does not run.
        if mutant.status != Status::NotReached || unit.goals.is_empty() {
            add(Kind::Survivor, (mutant.line, mutant.column), &mutant.function, &mutant.name, &mutant.fate());
        }
    }
    for goal in unit.goals.iter().filter(|goal| goal.test.is_none() && goal.justification.is_none()) {
        let closest = goal.closest.as_deref().unwrap_or("not reached");
        add(Kind::MissedGoal, (goal.line, goal.column), &goal.function, &goal.name, closest);
    }
    for decision in &unit.decisions {
        let open =
            decision.conditions.iter().filter(|own| own.proven_by.is_none() && own.justification.is_none());
        for condition in open {
            let place = (decision.line, decision.column);
            add(Kind::MissedGoal, place, &decision.function, &condition.name, "no pair of tests shows it");
        }
    }
    all.sort_by_key(|problem| problem.kind);
    all
}
