//! Positions in a unit's source, and whether a text is the one that was measured.

use crate::format::{Function, Mutant, Unit};

/// A line and a column, both from 1. The column counts UTF-16 units, as editors, SARIF and browsers do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EditorPosition {
    pub line: usize,
    pub column: usize,
}

/// The text of a source file, indexed by its lines.
pub struct SourceText<'a> {
    text: &'a str,
    /// The offset at which each line starts.
    starts: Vec<usize>,
}

impl<'a> SourceText<'a> {
    pub fn new(text: &'a str) -> Self {
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { text, starts }
    }

    fn start(&self, line: usize) -> Option<usize> {
        self.starts.get(line.checked_sub(1)?).copied()
    }

    /// The text of a line, without its ending.
    fn line(&self, line: usize) -> Option<&'a str> {
        self.text[self.start(line)?..].lines().next()
    }

    /// The position of the byte at `offset`, if a character starts there.
    pub fn position(&self, offset: usize) -> Option<EditorPosition> {
        let line = self.starts.partition_point(|&start| start <= offset);
        let before = self.text.get(self.start(line)?..offset)?;
        Some(EditorPosition { line, column: column_after(before) })
    }

    /// The column just after a line.
    pub fn end_column(&self, line: u32) -> Option<usize> {
        self.line(line as usize).map(column_after)
    }

    /// Converts a column that counts bytes, as those of a report do, to an editor's.
    pub fn column(&self, line: u32, column: u32) -> Option<usize> {
        let offset = self.start(line as usize)? + (column as usize).checked_sub(1)?;
        let position = self.position(offset)?;
        (position.line == line as usize).then_some(position.column)
    }

    /// Whether a mutant's hunk applies to the text, and the bytes that it changes lie within that hunk. The
    /// result is none for a hunk or an offset that makes no sense here.
    fn takes(&self, mutant: &Mutant) -> Option<bool> {
        let first: usize = mutant.diff.strip_prefix("@@ -")?.split(',').next()?.parse().ok()?;
        // The hunk and the text each have their own sign for bytes that are not UTF-8.
        let plain = |line: &str| line.replace(|c: char| !c.is_ascii() || c == '?', "");
        let old: Vec<&str> = mutant.diff.lines().filter_map(|line| line.strip_prefix([' ', '-'])).collect();
        let lines = first..first.checked_add(old.len())?;
        let is_same = |(line, old): (usize, &str)| self.line(line).map(plain) == Some(plain(old));
        let changed = self.position(mutant.bytes[0])?.line;
        let expected = first + mutant.diff.lines().skip(1).take_while(|line| line.starts_with(' ')).count();
        Some(changed == expected && lines.zip(old).all(is_same))
    }
}

/// An editor's column just after the start of a line. It shows no byte-order mark.
fn column_after(start_of_line: &str) -> usize {
    start_of_line.trim_start_matches('\u{feff}').encode_utf16().count() + 1
}

impl Unit {
    /// Whether `text` agrees with all that the report quotes of its source. The first release kept no source.
    pub fn fits_source(&self, text: &str) -> bool {
        let source = SourceText::new(text);
        // A function's line is where its definition starts, which may be some lines before its name.
        let is_named_near_its_line = |function: &Function| {
            let mut lines = (0..3).filter_map(|down| source.line(function.line as usize + down));
            lines.any(|line| line.contains(&function.name))
        };
        let starts_code = |line: u32, column: u32| {
            let rest =
                source.line(line as usize).and_then(|text| text.get((column as usize).checked_sub(1)?..));
            rest.is_some_and(|rest| rest.starts_with(|c: char| !c.is_whitespace()))
        };
        // The hunks of mutants are the better evidence, where there are any.
        let functions_fit = if self.mutants.is_empty() {
            self.functions.iter().all(is_named_near_its_line)
        } else {
            self.mutants.iter().all(|mutant| source.takes(mutant) == Some(true))
        };
        let inputs = self.worst.iter().flat_map(|worst| &worst.sizes).flat_map(|at| &at.inputs);
        let mut hot_lines = inputs.flat_map(|input| &input.hottest);
        functions_fit
            && self.goals.iter().all(|goal| starts_code(goal.line, goal.column))
            && self.decisions.iter().all(|decision| starts_code(decision.line, decision.column))
            && hot_lines.all(|hot| source.line(hot.line as usize).map(str::trim) == Some(&hot.text))
            && self.asked_function().is_none_or(|function| text.contains(function))
    }

    /// Whether `text` has each of its tests where the report says.
    pub fn fits_suite(&self, text: &str) -> bool {
        let source = SourceText::new(text);
        self.tests.iter().all(|test| source.line(test.line).is_some_and(|line| line.contains(&test.name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::text_of;

    #[test]
    fn columns_count_utf16_units_whatever_the_file_holds() {
        let bytes = [b"\xEF\xBB\xBFa\r\n/* \xE9 ".as_slice(), "\u{e9} \u{1f600} */ x".as_bytes()].concat();
        let text = text_of(&bytes);
        let source = SourceText::new(&text);
        assert_eq!(source.position(3), Some(EditorPosition { line: 1, column: 1 }));
        assert_eq!(source.position(bytes.len() - 1), Some(EditorPosition { line: 2, column: 14 }));
        assert_eq!(source.column(2, 17), Some(14));
        assert_eq!(source.column(1, 40), None);
    }
}
