//! The files of `support/` from which written tests take their C.
//!
//! Such a file is a list of sections, each of which starts at a line `//: HEADING`. A section can have two kinds of
//! gap: a line `//> name` stands for any number of lines, and a word `$NAME` for a part of one line.

/// The helpers of reproducers and of the tests for broken properties.
pub const FAILING_TESTS: &str = include_str!("../../support/failing_tests.c");

/// A part of a support file.
pub struct Section<'a> {
    pub heading: &'a str,
    pub code: &'a str,
}

/// The sections of a file, in their order.
pub fn sections(file: &str) -> Vec<Section<'_>> {
    let texts = file.split("\n//: ").skip(1);
    texts.filter_map(|text| text.split_once('\n')).map(|(heading, code)| Section { heading, code }).collect()
}

/// The code of the section with this heading.
pub fn section<'a>(file: &'a str, heading: &str) -> &'a str {
    let found = sections(file).into_iter().find(|section| section.heading == heading);
    found.unwrap_or_else(|| panic!("a support file lacks the section `{heading}`")).code
}

/// `code` with these lines in place of each line `//> gap`, indented as that was.
pub fn fill_lines(code: &str, gap: &str, lines: &[String]) -> String {
    let marker = format!("//> {gap}\n");
    let mut text = String::new();
    for line in code.split_inclusive('\n') {
        match line.strip_suffix(&marker) {
            Some(indent) => text.extend(lines.iter().map(|line| format!("{indent}{line}\n"))),
            None => text += line,
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_takes_its_lines_at_its_own_depth_or_vanishes() {
        let code = section("/* About. */\n\n//: first\n{\n  //> body\n}\n\n//: second\nother\n", "first");
        assert_eq!(fill_lines(code, "body", &["a;".into(), "b;".into()]), "{\n  a;\n  b;\n}\n");
        assert_eq!(fill_lines(code, "body", &[]), "{\n}\n");
    }
}
