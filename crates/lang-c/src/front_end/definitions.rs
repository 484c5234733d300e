//! Recognises the definition of a function in C text that has not been parsed.

/// Whether C text has the name, a list of parameters and then a body.
pub fn defines(text: &str, function: &str) -> bool {
    text.match_indices(function).any(|(at, _)| {
        let is_whole = !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
        let rest = text[at + function.len()..].trim_start();
        let mut depth = 0;
        let end = rest.find(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0
        });
        is_whole
            && rest.starts_with('(')
            && end.is_some_and(|end| rest[end + 1..].trim_start().starts_with('{'))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_or_a_prototype_is_no_definition() {
        let text =
            "int called(int);\nint own(int (*f)(int))\n{ if (called(1)) { return 1; } return disown(2); }";
        assert_eq!(["own", "called", "disown"].map(|name| defines(text, name)), [true, false, false]);
    }
}
