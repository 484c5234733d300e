//! What sites and decisions stand for, in the words of the source.

use casewright_model::{Criterion, Outcome};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Entry,
    Condition,
    Case,
    Default,
    /// One evaluation of a decision.
    Vector,
    Statement,
    /// A comparison's left side is just below its right one, equal to it, or just above it.
    Edge(std::cmp::Ordering),
    /// A whole path through a function, with its number there.
    Path(usize),
    /// A use reads what one definition wrote.
    Flow,
    /// It only steers the search.
    Guide,
}

/// A site as people know it.
#[derive(Debug, Clone)]
pub struct SiteInfo {
    pub role: Role,
    pub line: u32,
    pub column: u32,
    pub text: String,
    /// For a comparison: its left side, operator and right side.
    pub comparison: Option<(String, &'static str, String)>,
    pub tests_pointer: bool,
    pub unsigned: bool,
    /// For each outcome, whether it leads straight to a failed assertion.
    pub fails_assertion: [bool; 2],
    pub label: Option<Label>,
}

/// What coverage by line needs to know of a `case` or a `default`.
#[derive(Debug, Clone, Copy)]
pub struct Label {
    pub switch_line: u32,
    /// Whether the code before it can run on into it.
    pub is_fallen_into: bool,
}

impl Role {
    pub fn criterion(self) -> Criterion {
        match self {
            Self::Vector => Criterion::Mcdc,
            Self::Statement => Criterion::Statement,
            Self::Edge(_) => Criterion::Boundary,
            Self::Path(_) => Criterion::Path,
            Self::Flow => Criterion::Dataflow,
            _ => Criterion::Branch,
        }
    }
}

impl SiteInfo {
    /// What has to happen for one of its outcomes. It holds no position, so it outlasts edits elsewhere.
    pub fn goal_name(&self, holds: bool) -> String {
        match self.role {
            Role::Entry => format!("{} is called", self.text),
            Role::Case | Role::Default => {
                format!("{} is {}taken", self.text, if holds { "" } else { "not " })
            }
            Role::Statement => format!("statement {}", self.text),
            Role::Edge(side) => format!("edge of {}: {}", self.text, side_name(side)),
            Role::Path(_) => format!("path {}", self.text),
            Role::Flow => format!("flow of {}", self.text),
            _ => format!("{} is {holds}", self.text),
        }
    }
}

#[derive(Debug, Clone)]
pub struct DecisionInfo {
    pub function: u32,
    pub line: u32,
    pub column: u32,
    pub text: String,
    pub conditions: Vec<String>,
    pub masking: bool,
    pub vectors: Vec<Vector>,
}

#[derive(Debug, Clone)]
pub struct Vector {
    pub outcome: Outcome,
    /// None for a condition that was not evaluated.
    pub values: Vec<Option<bool>>,
    pub result: bool,
}

pub fn side_name(side: std::cmp::Ordering) -> &'static str {
    ["just below", "equal", "just above"][(side as i8 + 1) as usize]
}
