//! A test's name: the function, what it does and when, as in `test_charger_step_returns_done_when_level_is_full`.

use std::cmp::Ordering;

use casewright_model::{Aim, Comparison, Outcome, Reading, Role, Root, Segment, SiteInfo, SuiteTest, Target};

use super::Writer;
use super::constants::spell_integer;
use super::reasons::evaluated_conditions;
use crate::read::names::identifier;
use crate::worker::mutation::Operator;

/// The most words that one side of a comparison adds to a name.
const MAX_WORDS_OF_A_SIDE: usize = 5;

/// The word for each character literal that cannot stand in a name.
const PUNCTUATION: [(&str, &str); 42] = [
    (" ", "space"),
    ("\\t", "tab"),
    ("\\n", "lf"),
    ("\\r", "cr"),
    ("\\015", "cr"),
    ("\\012", "lf"),
    ("\\0", "nul"),
    ("\\\\", "backslash"),
    ("\\'", "apostrophe"),
    ("\"", "quote"),
    ("\\\"", "quote"),
    (",", "comma"),
    (".", "dot"),
    (":", "colon"),
    (";", "semicolon"),
    ("-", "minus"),
    ("+", "plus"),
    ("*", "star"),
    ("/", "slash"),
    ("=", "equals"),
    ("?", "question"),
    ("|", "bar"),
    ("^", "caret"),
    ("$", "dollar"),
    ("#", "hash"),
    ("%", "percent"),
    ("_", "underscore"),
    ("!", "bang"),
    ("\\f", "form_feed"),
    ("\\v", "vertical_tab"),
    ("@", "at"),
    ("&", "ampersand"),
    ("~", "tilde"),
    ("`", "backtick"),
    ("<", "open_angle"),
    (">", "close_angle"),
    ("[", "open_bracket"),
    ("]", "close_bracket"),
    ("{", "open_brace"),
    ("}", "close_brace"),
    ("(", "open_paren"),
    (")", "close_paren"),
];

/// The names and literals that carry an expression's meaning, each once.
fn terms(expression: &str) -> Vec<String> {
    let literal = expression.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    if let Some((_, name)) = PUNCTUATION.iter().find(|(mark, _)| Some(*mark) == literal) {
        return vec![(*name).into()];
    }
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut kept = Vec::new();
    if expression.starts_with('-') {
        kept.push("minus".to_string());
    }
    let mut rest = expression;
    let mut previous = "";
    while let Some(start) = rest.find(is_word) {
        let (word, after) =
            rest[start..].split_at(rest[start..].find(|c| !is_word(c)).unwrap_or(rest.len() - start));
        let is_number = word.starts_with(|c: char| c.is_ascii_digit());
        let is_owner_of_member =
            after.trim_start_matches(')').starts_with("->") || (after.starts_with('.') && !is_number);
        let is_tag = |word: &str| matches!(word, "enum" | "struct" | "union");
        let says_nothing = word.ends_with("_t")
            || is_tag(word)
            || is_tag(previous)
            || word.ends_with("likely")
            || matches!(
                word,
                "int" | "unsigned" | "char" | "long" | "const" | "void" | "double" | "float" | "sizeof"
            );
        if !is_owner_of_member && !says_nothing {
            kept.push(if is_number {
                word.trim_end_matches(['u', 'U', 'l', 'L']).to_lowercase()
            } else if word.contains('_') {
                word.to_lowercase()
            } else {
                identifier(word)
            });
        }
        rest = after;
        previous = word;
        // A call is known by its function, and a comparison of strings by its literal.
        if after.trim_start().starts_with('(') && word != "return" && !says_nothing {
            if word.contains("cmp")
                && let Some(literal) = after.split('"').nth(1)
            {
                kept.push(identifier(literal));
            }
            break;
        }
    }
    kept.dedup();
    kept
}

/// The first words of some terms, joined into a part of a name.
fn shortened(terms: &[String]) -> String {
    let words = terms.iter().flat_map(|term| term.split('_')).filter(|word| !word.is_empty());
    words.take(MAX_WORDS_OF_A_SIDE).collect::<Vec<_>>().join("_")
}

/// An expression as a part of a name: `dev->regs.status & READY` gives `status_ready`.
fn words(expression: &str) -> String {
    shortened(&terms(expression))
}

/// A constant without the prefix that it shares with the tested function: `CHARGER_DONE` is just `done` in a test
/// of `charger_step`, and so is `CHG_STEP_DONE`.
fn without_prefix(constant: &str, function: &str) -> String {
    let own = identifier(function);
    let all: Vec<String> = terms(constant).join("_").split('_').map(String::from).collect();
    let is_shared = |word: &String| own.split('_').any(|own| own == word);
    let is_named = !constant.contains(|c: char| c.is_lowercase() || c == ' ');
    let first = all.iter().take(2).position(is_shared).filter(|&first| first == 0 || is_named);
    let prefix =
        first.map_or(0, |first| first + all[first..].iter().take_while(|word| is_shared(word)).count());
    shortened(if prefix < all.len() { &all[prefix..] } else { &all })
}

/// An outcome of a condition as a part of a name, such as `level_is_below_limit`.
fn circumstance(site: &SiteInfo, holds: bool, function: &str) -> String {
    let Some(Comparison { left, operator, right }) = &site.comparison else {
        let state = match (site.tests_pointer, holds) {
            (false, false) => "is_zero",
            (false, true) => "is_nonzero",
            (true, false) => "is_null",
            (true, true) => "is_not_null",
        };
        return format!("{}_{state}", words(&site.text));
    };
    let relation = match (*operator, holds) {
        _ if let Role::Edge(side) = site.role => match side {
            Ordering::Less => "is_just_below",
            Ordering::Equal => "equals",
            Ordering::Greater => "is_just_above",
        },
        _ if site.role == Role::Default => {
            return format!("{}_{}", words(left), if holds { "has_no_case" } else { "has_a_case" });
        }
        ("==", true) | ("!=", false) => "is",
        ("==", false) | ("!=", true) => "is_not",
        ("<", true) | (">=", false) => "is_below",
        ("<=", true) | (">", false) => "is_at_most",
        (">", true) | ("<=", false) => "exceeds",
        _ => "reaches",
    };
    let is_constant =
        |side: &str| !side.contains(char::is_lowercase) || side.starts_with(|c: char| c.is_ascii_digit());
    let is_reversed =
        matches!(*operator, "==" | "!=") && is_constant(left) && !matches!(site.role, Role::Edge(_));
    let (subject, value) = if is_reversed { (right, left) } else { (left, right) };
    // One member of two objects is told apart by its owners.
    if words(subject) == words(value) {
        let [subject, value] = [subject, value].map(|side| words(&side.replace("->", " ").replace('.', " ")));
        return format!("{subject}_{relation}_{value}");
    }
    let value = if !is_constant(value) {
        words(value)
    } else if site.tests_pointer {
        "null".into()
    } else {
        without_prefix(value, function)
    };
    format!("{}_{relation}_{value}", words(subject))
}

/// The part of a name that says what a test for a mutant holds in place. The test's comment quotes all the code, so
/// the first name in it will do here.
fn pinned(operator: Operator, code: &str) -> String {
    let (what, link) = match operator {
        Operator::Relational => ("at_edge", "_of"),
        Operator::Deletion => ("needs", ""),
        Operator::Arithmetic => ("pins_arithmetic", "_on"),
        Operator::Logical | Operator::Negation => ("pins_condition", "_on"),
        Operator::Bitwise => ("pins_bits", "_of"),
        Operator::Assignment => ("pins_update", "_of"),
        Operator::Constant | Operator::Table => ("pins_constant", "_beside"),
        Operator::Unary | Operator::Absolute => ("pins_sign", "_of"),
        Operator::Variable => ("pins_use", "_of"),
        Operator::Return => return "pins_result".into(),
        Operator::Narrowing => ("pins_width", "_of"),
    };
    let is_name = |term: &String| term != "minus" && !term.starts_with(|first: char| first.is_ascii_digit());
    let name = terms(code).into_iter().find(is_name);
    name.map_or(what.into(), |name| format!("{what}{link}_{}", shortened(&[name])))
}

impl Writer<'_> {
    /// The part of a name that says what the call is seen to do: return something, or else set something.
    fn effect(&self, test: &SuiteTest) -> Option<String> {
        let position = usize::from(test.hit.step);
        let id = test.test.steps[position].operation;
        let operation = &self.unit.program.operations[id];
        let binding = &self.unit.interface.bindings[id];
        let check = test.checks.iter().find(|check| check.position == position)?;
        let path = &operation.observables[check.observable].path;
        let watched = &binding.watched[check.observable];
        if let Some(effect) = super::call_log::effect_in_log(path, &check.expected) {
            return Some(effect);
        }
        let root = path.root;
        Some(match (root, &check.expected) {
            (Root::Exit, _) => "does_not_return".into(),
            (Root::Result, Reading::Int(value)) if path.segments.is_empty() => {
                let spelling = spell_integer(self.unit, watched.ty, watched.holder.as_ref(), *value, false);
                format!("returns_{}", without_prefix(&spelling, &operation.name))
            }
            (Root::Result, Reading::Pointer(Target::Null)) if path.segments.is_empty() => {
                "returns_null".into()
            }
            (Root::Result, _) => return None,
            _ => {
                let named = path.segments.iter().rev().find_map(|segment| match segment {
                    Segment::Named(name) | Segment::Member(name) => Some(name),
                    Segment::Item(_) => None,
                });
                let parameter = if let Root::Parameter(index) = root {
                    Some(&operation.parameters[index].name)
                } else {
                    None
                };
                let name = named.or(parameter)?;
                name.strip_suffix("_stub.calls")
                    .map_or(format!("sets_{}", words(name)), |stub| format!("calls_{}", words(stub)))
            }
        })
    }

    pub(super) fn test_name(&self, test: &SuiteTest) -> String {
        let operation = &self.unit.program.operations[test.test.steps[usize::from(test.hit.step)].operation];
        let when = match test.aim {
            Aim::Goal(goal) => self.when(goal, &operation.name),
            Aim::Kill(mutant) => {
                let mutant = &self.unit.mutants[mutant as usize];
                Some(pinned(mutant.operator, &mutant.before))
            }
        };
        let parts = [Some("test".to_string()), Some(operation.name.clone()), self.effect(test), when];
        let name = parts.into_iter().flatten().collect::<Vec<_>>().join("_");
        name.split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join("_")
    }

    /// The part of a name that says which goal a test of the function `subject` reaches.
    fn when(&self, goal: Outcome, subject: &str) -> Option<String> {
        let site = self.unit.catalog.site(goal.site());
        match site.role {
            Role::Entry if site.text == subject => None,
            Role::Success => Some("on_success".into()),
            Role::Entry => Some(format!("through_{}", words(&site.text))),
            Role::Statement => Some(format!("reaching_{}", words(&site.text))),
            Role::Path(number) => Some(format!("on_path_{number}")),
            Role::Flow => Some(format!("with_{}", words(&site.text))),
            Role::Vector => evaluated_conditions(&self.unit.catalog, goal)?.pop().map(|(text, holds)| {
                format!("when_{}_{}", words(text), if holds { "holds" } else { "fails" })
            }),
            Role::Condition | Role::Case | Role::Default | Role::Edge(_) | Role::Guide => {
                Some(format!("when_{}", circumstance(site, goal.holds(), subject)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mutant_is_named_by_its_kind_and_its_first_name() {
        assert_eq!(pinned(Operator::Constant, "eraJd2cal (dj, 1.5)"), "pins_constant_beside_era_jd2cal");
        assert_eq!(pinned(Operator::Arithmetic, "2 * p->width + 1"), "pins_arithmetic_on_width");
        assert_eq!(pinned(Operator::Constant, "-1"), "pins_constant");
    }

    #[test]
    fn a_constant_loses_the_prefix_of_its_library() {
        let constants = ["CHARGER_DONE", "CHG_STEP_ERROR_NULL", "CHARGER_STEP", "FULL_MV", "-1"];
        let names = constants.map(|constant| without_prefix(constant, "charger_step"));
        assert_eq!(names, ["done", "error_null", "charger_step", "full_mv", "minus_1"]);
    }

    #[test]
    fn an_expression_is_named_by_its_telling_words() {
        let expressions =
            ["dev->regs.status & READY", "(size_t)count", "'\\n'", "-1", "strcmp(a, b)", "0xA5u"];
        assert_eq!(expressions.map(words), ["status_ready", "count", "lf", "minus_1", "strcmp", "0xa5"]);
        assert_eq!(["(enum code) p->code", "sizeof(t) / sizeof(t)", "'@'"].map(words), ["code", "t", "at"]);
    }
}
