//! The comment that says why a test exists: the goal that it reaches, or the mutant that it kills.

use casewright_model::{Aim, Catalog, Hit, Outcome, Relaxation, Role, SiteInfo, SuiteTest, side_name};

use super::Writer;
use super::literals::in_comment;
use crate::worker::mutation::Mutation;

const MAX_QUOTED_CHARS: usize = 90;

/// Code between backticks, cut short if it is long.
fn quoted(code: &str) -> String {
    match code.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((cut, _)) => format!("`{}...`", &code[..cut]),
        None => format!("`{code}`"),
    }
}

fn verdict(condition: &str, holds: bool) -> String {
    format!("{} {}", quoted(condition), if holds { "holds" } else { "is false" })
}

/// For a goal that is one evaluation of a decision, each condition that it evaluates and whether that holds.
pub fn evaluated_conditions(catalog: &Catalog, goal: Outcome) -> Option<Vec<(&str, bool)>> {
    catalog.decisions.iter().find_map(|decision| {
        let vector = decision.vectors.iter().find(|vector| vector.outcome == goal)?;
        let conditions = decision.conditions.iter().zip(&vector.values);
        Some(conditions.filter_map(|(text, value)| Some((text.as_str(), (*value)?))).collect())
    })
}

/// Whether a comparison of order would have turned out the other way if an operand differed by one.
fn is_on_boundary(site: &SiteInfo, hit: &Hit, holds: bool) -> bool {
    let is_order =
        site.comparison.as_ref().is_some_and(|comparison| comparison.operator.starts_with(['<', '>']));
    let [left, right] = hit.operands;
    let are_adjacent = left.wrapping_sub(right).wrapping_add(1) <= 2;
    is_order && !hit.float && !hit.took(!holds) && are_adjacent && hit.distance == 1
}

/// The sentence that says what happens when a goal is reached.
fn what_happens(catalog: &Catalog, goal: Outcome, hit: &Hit) -> String {
    let site = catalog.site(goal.site());
    let code = quoted(&site.text);
    let holds = goal.holds();
    match site.role {
        Role::Entry => format!("{} runs", site.text),
        Role::Success => format!("{} succeeds", site.text),
        Role::Statement => format!("{code} runs"),
        Role::Edge(side) => format!("In {code}, the left side is {}", side_name(side)),
        Role::Path(_) => format!("Takes the path {code}"),
        Role::Flow => format!("Carries {code}"),
        Role::Case | Role::Default => format!("{code} is {}", if holds { "taken" } else { "not taken" }),
        Role::Condition | Role::Vector | Role::Guide => what_is_decided(catalog, goal, hit),
    }
}

/// The same sentence, for a condition or a decision.
fn what_is_decided(catalog: &Catalog, goal: Outcome, hit: &Hit) -> String {
    let site = catalog.site(goal.site());
    let code = quoted(&site.text);
    let holds = goal.holds();
    match evaluated_conditions(catalog, goal) {
        Some(conditions) => conditions
            .iter()
            .map(|&(condition, holds)| verdict(condition, holds))
            .collect::<Vec<_>>()
            .join(", "),
        None if site.tests_pointer && site.comparison.is_none() => {
            format!("{code} is {}NULL", if holds { "not " } else { "" })
        }
        None if is_on_boundary(site, hit, holds) => verdict(&site.text, holds) + ", on the boundary",
        None => verdict(&site.text, holds),
    }
}

impl Writer<'_> {
    /// The text of a test's comment.
    pub(super) fn reason(&self, test: &SuiteTest) -> String {
        let catalog = &self.unit.catalog;
        let line_and_sentence = match test.aim {
            Aim::Goal(goal) => {
                format!("{}  {}", catalog.site(goal.site()).line, what_happens(catalog, goal, &test.hit))
            }
            Aim::Kill(mutant) if catalog.mutants[mutant as usize].is_reversal => {
                let Mutation { line, function, .. } = &self.unit.mutants[mutant as usize];
                format!("{line}  Fails if an earlier version of {function} comes back")
            }
            Aim::Kill(mutant) => {
                let Mutation { line, before, after, .. } = &self.unit.mutants[mutant as usize];
                let change = if after.is_empty() {
                    "is left out".into()
                } else {
                    format!("becomes {}", quoted(after))
                };
                format!("{line}  Fails if {} {change}", quoted(before))
            }
        };
        // A private call or a null pointer is plain to see. Any other relaxation of the contract is pointed out.
        let is_hidden =
            |relaxation: &Relaxation| !matches!(relaxation, Relaxation::PrivateCall | Relaxation::Null);
        let hidden = test.relaxations.iter().filter(is_hidden).last();
        let caveat = hidden.map_or(String::new(), |relaxation| format!(" It takes {}.", relaxation.need()));
        let header = if let Aim::Goal(goal) = test.aim { self.unit.header_with(goal) } else { None };
        in_comment(&format!("{}:{line_and_sentence}.{caveat}", header.unwrap_or(&self.file_name())))
    }
}
