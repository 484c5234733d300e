//! Expressions and constants as words of a test's name.

use crate::read::names::identifier;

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
    if kept.is_empty() && expression.contains("sizeof") {
        kept.push(identifier(expression).trim_end_matches("_t").into());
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
pub fn words(expression: &str) -> String {
    shortened(&terms(expression))
}

/// A constant without the prefix that it shares with the tested function: `CHARGER_DONE` is just `done` in a test
/// of `charger_step`, and so is `CHG_STEP_DONE`.
pub fn without_prefix(constant: &str, function: &str) -> String {
    let own = identifier(function);
    let all: Vec<String> = terms(constant).join("_").split('_').map(String::from).collect();
    let is_shared = |word: &String| own.split('_').any(|own| own == word);
    let is_named = !constant.contains(|c: char| c.is_lowercase() || c == ' ');
    let first = all.iter().take(2).position(is_shared).filter(|&first| first == 0 || is_named);
    let prefix =
        first.map_or(0, |first| first + all[first..].iter().take_while(|word| is_shared(word)).count());
    shortened(if prefix < all.len() { &all[prefix..] } else { &all })
}

#[cfg(test)]
mod tests {
    use super::*;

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
        assert_eq!(words("sizeof(frame_t)"), "sizeof_frame");
        assert_eq!(["(enum code) p->code", "sizeof(t) / sizeof(t)", "'@'"].map(words), ["code", "t", "at"]);
    }
}
