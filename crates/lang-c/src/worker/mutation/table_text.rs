//! Finds the definition of a table in the file as written, where the syntax tree has no places for it.

use std::ops::Range;

use super::text::{ScannedSource, is_word_byte};

/// Where the parts of a table's definition are.
#[derive(Debug)]
pub struct TableText {
    /// The word `const`.
    pub qualifier: Range<usize>,
    /// From the opening brace to the closing one.
    pub initialiser: Range<usize>,
    /// Each value, without its designator.
    pub entries: Vec<Range<usize>>,
    /// The offset after the semicolon.
    pub end: usize,
}

/// The offsets at which `word` stands as a whole word.
fn places_of<'a>(code: &'a [u8], word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_joined = |byte: Option<&u8>| byte.copied().is_some_and(is_word_byte);
    memchr::memmem::find_iter(code, word)
        .filter(move |&at| !is_joined(code[..at].last()) && !is_joined(code.get(at + word.len())))
}

/// The first offset from `from` on that holds no space.
fn skip_spaces(code: &[u8], from: usize) -> usize {
    code.len() - code[from..].trim_ascii_start().len()
}

/// The entries of the initialiser that opens at `start`, and its end. One that holds a directive cannot be copied.
fn read_initialiser(code: &[u8], start: usize) -> Option<(Vec<Range<usize>>, usize)> {
    let mut entries = Vec::new();
    let mut braces = 0;
    let mut brackets = 0;
    let mut entry_start = start;
    for (at, &byte) in code.iter().enumerate().skip(start) {
        match byte {
            b'#' => return None,
            b'(' | b'[' => brackets += 1,
            b')' | b']' => brackets -= 1,
            _ if brackets > 0 => {}
            b'=' => entry_start = at + 1,
            b'{' => {
                braces += 1;
                entry_start = at + 1;
            }
            b',' | b'}' => {
                let entry = skip_spaces(code, entry_start)..code[..at].trim_ascii_end().len();
                if !entry.is_empty() {
                    entries.push(entry);
                }
                entry_start = at + 1;
                braces -= i32::from(byte == b'}');
                if braces == 0 {
                    return Some((entries, at + 1));
                }
            }
            _ => {}
        }
    }
    None
}

/// The definition whose name ends at `after_name`, if it has the form `const ... NAME[...] ... = {...};`.
fn read_definition(code: &[u8], after_name: usize) -> Option<TableText> {
    let equals = after_name + code[after_name..].iter().position(|byte| b"=;{,".contains(byte))?;
    let start = skip_spaces(code, equals + 1);
    if code[skip_spaces(code, after_name)] != b'[' || code[equals] != b'=' || code.get(start) != Some(&b'{') {
        return None;
    }
    let (entries, end) = read_initialiser(code, start)?;
    let semicolon = skip_spaces(code, end);

    // The members of a struct that is defined on the spot lie between the name and its `const`.
    let mut head_end = after_name;
    let qualifier = loop {
        let head_start =
            code[..head_end].iter().rposition(|byte| b";{}".contains(byte)).map_or(0, |at| at + 1);
        if let Some(at) = places_of(&code[head_start..head_end], "const").last() {
            break head_start + at;
        }
        if head_end != after_name || code[..head_start].last() != Some(&b'}') {
            return None;
        }
        head_end = code[..head_start].iter().rposition(|&byte| byte == b'{')?;
    };
    (code.get(semicolon) == Some(&b';')).then(|| TableText {
        qualifier: qualifier..qualifier + "const".len(),
        initialiser: start..end,
        entries,
        end: semicolon + 1,
    })
}

/// The definition of the table `name` at a place that `is_in_scope`. Gives none if there are several, as under
/// `#if` and `#else`.
pub fn definition_of(
    source: &ScannedSource,
    name: &str,
    is_in_scope: impl Fn(usize) -> bool,
) -> Option<TableText> {
    let code = source.code(0..source.source.len());
    let places = places_of(code, name).filter(|&at| is_in_scope(at));
    let mut definitions = places.filter_map(|at| read_definition(code, at + name.len()));
    let first = definitions.next()?;
    definitions.next().is_none().then_some(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entries(source: &str) -> Option<Vec<&str>> {
        let text = definition_of(&ScannedSource::new(source.as_bytes()), "t", |_| true)?;
        Some(text.entries.into_iter().map(|entry| &source[entry]).collect())
    }

    #[test]
    fn entries_are_read_without_braces_designators_and_comments() {
        let source = "static const struct { int a, b; } t[] = { {1, F(2, 3)}, /* , */ [4] = {.b = ','}, };";
        assert_eq!(entries(source).unwrap(), ["1", "F(2, 3)", "','"]);
    }

    #[test]
    fn a_table_that_cannot_be_copied_or_told_apart_is_passed_over() {
        for source in [
            "const int t[] = {1,\n#if A\n2\n#endif\n};",
            "#if A\nconst int t[] = {1};\n#else\nconst int t[] = {2};\n#endif",
            "const int t[] = {1}, u[] = {2};",
            "const int t[] = {1",
        ] {
            assert_eq!(entries(source), None, "{source}");
        }
    }
}
