//! The calls and the constants in a project's other code, which show how a unit is meant to be used.
//!
//! They are read off the text, so that no compiler runs, and an example counts even if it does not build.

use std::path::Path;

/// A larger file is generated or amalgamated, and shows no use that a person wrote.
const MAX_FILE_BYTES: u64 = 1 << 20;
/// A longer argument is not taken for a constant.
const MAX_CONSTANT_TOKENS: usize = 12;

/// One function's body, or one example in a comment.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Routine {
    pub calls: Vec<Call>,
    pub settings: Vec<Setting>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    pub function: String,
    /// The text of each argument, if it looks like a constant.
    pub arguments: Vec<Option<String>>,
}

/// A constant that a member is given, by an assignment or an initialiser.
#[derive(Debug, Clone, PartialEq)]
pub struct Setting {
    pub member: String,
    pub value: String,
}

/// The tokens of C text, and apart from them its comments. Lines for the preprocessor are left out.
fn tokens_of(text: &str) -> (Vec<&str>, Vec<&str>) {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    let mut comments = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let through = |end: &str| rest[2..].find(end).map_or(rest.len(), |at| at + 2 + end.len());
        let len = match first {
            '/' if rest.starts_with("/*") => through("*/"),
            '/' if rest.starts_with("//") => through("\n"),
            '#' => unescaped_end(rest, b'\n'),
            '"' | '\'' => unescaped_end(rest, first as u8),
            _ if is_in_word(first) => rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()),
            _ if rest.starts_with("->") || rest.starts_with("==") => 2,
            _ => first.len_utf8(),
        };
        let (token, after) = rest.split_at(len);
        match first {
            '/' if len > 1 => comments.push(&token[2..]),
            '#' => {}
            _ => tokens.push(token),
        }
        rest = after.trim_start();
    }
    (tokens, comments)
}

/// The length of a text through the first `end`, or the end of a line, that no backslash escapes.
fn unescaped_end(text: &str, end: u8) -> usize {
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        if byte == b'\\' {
            bytes.next();
        } else if byte == end || byte == b'\n' {
            return at + 1;
        }
    }
    text.len()
}

/// The tokens up to the comma, semicolon or closing bracket that ends an expression.
fn expression<'a>(tokens: &'a [&'a str]) -> &'a [&'a str] {
    let mut depth = 0;
    let end = tokens.iter().position(|&token| {
        depth += i32::from(matches!(token, "(" | "[" | "{")) - i32::from(matches!(token, ")" | "]" | "}"));
        depth < 0 || token == ";" || (depth == 0 && token == ",")
    });
    &tokens[..end.unwrap_or(tokens.len())]
}

/// The text of an expression that names nothing in lower case, as a variable would be.
fn constant(tokens: &[&str]) -> Option<String> {
    let is_variable = |token: &&str| token.starts_with(|first: char| first.is_ascii_lowercase());
    ((1..=MAX_CONSTANT_TOKENS).contains(&tokens.len()) && !tokens.iter().any(is_variable))
        .then(|| tokens.concat())
}

fn routine_of(tokens: &[&str]) -> Routine {
    let mut routine = Routine::default();
    for at in 0..tokens.len() {
        match &tokens[at..] {
            ["." | "->", member, "=", rest @ ..] => {
                let setting = |value| Setting { member: member.to_string(), value };
                routine.settings.extend(constant(expression(rest)).map(setting));
            }
            [name, "(", rest @ ..] if name.starts_with(|first: char| first.is_ascii_alphabetic()) => {
                let mut arguments = Vec::new();
                let mut rest = rest;
                while rest.first().is_some_and(|&token| token != ")") {
                    let argument = expression(rest);
                    arguments.push(constant(argument));
                    rest = rest[argument.len()..].strip_prefix(&[","]).unwrap_or_default();
                }
                routine.calls.push(Call { function: name.to_string(), arguments });
            }
            _ => {}
        }
    }
    routine
}

/// What stands within each pair of outermost braces, and in each comment that holds a statement.
fn routines_of(text: &str) -> Vec<Routine> {
    let (tokens, comments) = tokens_of(text);
    let mut routines = Vec::new();
    let mut depth = 0usize;
    let mut start = 0;
    for (at, &token) in tokens.iter().enumerate() {
        match (token, depth) {
            ("{", 0) => start = at,
            ("}", 1) => routines.push(routine_of(&tokens[start..=at])),
            _ => {}
        }
        depth = (depth + usize::from(token == "{")).saturating_sub(usize::from(token == "}"));
    }
    let examples = comments.into_iter().filter(|comment| comment.contains(");"));
    routines.extend(examples.map(|example| routine_of(&tokens_of(example).0)));
    routines.retain(|routine| *routine != Routine::default());
    routines
}

/// The routines of a file. One that cannot be read has none.
pub fn routines_in(path: &Path) -> Vec<Routine> {
    if !std::fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() <= MAX_FILE_BYTES) {
        return Vec::new();
    }
    routines_of(&String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelt(routine: &Routine) -> String {
        let call = |call: &Call| {
            let arguments: Vec<&str> =
                call.arguments.iter().map(|text| text.as_deref().unwrap_or("?")).collect();
            format!("{}({}) ", call.function, arguments.join(","))
        };
        let settings =
            routine.settings.iter().map(|setting| format!("{}={} ", setting.member, setting.value));
        routine.calls.iter().map(call).chain(settings).collect()
    }

    #[test]
    fn bodies_and_examples_give_their_calls_and_constants() {
        let text = "#define OPEN \\\n {\n int begin(int); /* Use it so: begin(8); end(); */
            void demo(void) { struct c c = {.size = 4 }; c.mode = n; open_at(&c, \"a)\", READ | 2); }";

        let routines: Vec<String> = routines_of(text).iter().map(spelt).collect();

        assert_eq!(routines, ["open_at(?,\"a)\",READ|2) size=4 ", "begin(8) end() "]);
    }

    #[test]
    fn text_that_breaks_off_anywhere_is_read() {
        let text = "é/* f(); */ } { g('\\é', \"x\\\"\", ((1; .a = // h();\n }";
        for (end, _) in text.char_indices() {
            assert!(routines_of(&text[..end]).len() <= 3);
        }
    }
}
