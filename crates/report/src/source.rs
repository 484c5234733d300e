//! Places in a unit's source, and whether a text is the one that was measured.

use crate::format::{Mutant, Unit};

/// A line and a column from 1. The column counts UTF-16 units, as editors, SARIF and browsers do.
pub type Position = (usize, usize);

pub struct Source<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { text, starts }
    }

    fn start(&self, line: usize) -> Option<usize> {
        self.starts.get(line.checked_sub(1)?).copied()
    }

    /// Without its ending.
    fn line(&self, line: usize) -> Option<&'a str> {
        self.text[self.start(line)?..].lines().next()
    }

    pub fn position(&self, offset: usize) -> Option<Position> {
        let line = self.starts.partition_point(|&start| start <= offset);
        let before = self.text.get(self.start(line)?..offset)?;
        Some((line, before.trim_start_matches('\u{feff}').encode_utf16().count() + 1))
    }

    /// The column just after a line.
    pub fn end_column(&self, line: u32) -> Option<usize> {
        Some(self.line(line as usize)?.trim_start_matches('\u{feff}').encode_utf16().count() + 1)
    }

    /// For a column that counts bytes, as those of a report do.
    pub fn column(&self, line: u32, column: u32) -> Option<usize> {
        let offset = self.start(line as usize)? + (column as usize).checked_sub(1)?;
        self.position(offset).filter(|position| position.0 == line as usize).map(|position| position.1)
    }

    /// Whether a mutant's hunk applies, and the bytes that it changes lie within it.
    fn takes(&self, mutant: &Mutant) -> Option<bool> {
        let first: usize = mutant.diff.strip_prefix("@@ -")?.split(',').next()?.parse().ok()?;
        // The hunk and the text each have their own sign for bytes that are not UTF-8.
        let plain = |line: &str| line.replace(|c: char| !c.is_ascii() || c == '?', "");
        let old: Vec<&str> = mutant.diff.lines().filter_map(|line| line.strip_prefix([' ', '-'])).collect();
        let lines = first..first.checked_add(old.len())?;
        let is_same = |(line, old): (usize, &str)| self.line(line).map(plain) == Some(plain(old));
        let changed = self.position(mutant.bytes[0])?.0;
        let expected = first + mutant.diff.lines().skip(1).take_while(|line| line.starts_with(' ')).count();
        Some(changed == expected && lines.zip(old).all(is_same))
    }
}

impl Unit {
    /// Whether `text` agrees with all that the report quotes of its source. The first release kept no source.
    pub fn fits_source(&self, text: &str) -> bool {
        let source = Source::new(text);
        // A function's line is where its definition starts, which may be some lines before its name.
        let names = |line: u32, name: &str| {
            (0..3).any(|down| source.line(line as usize + down).is_some_and(|text| text.contains(name)))
        };
        let mut decisions = self.decisions.iter().map(|decision| (decision.line, decision.column));
        let mut goals = self.goals.iter().map(|goal| (goal.line, goal.column));
        let starts_code = |(line, column): (u32, u32)| {
            let rest =
                source.line(line as usize).and_then(|text| text.get((column as usize).checked_sub(1)?..));
            rest.is_some_and(|rest| rest.starts_with(|c: char| !c.is_whitespace()))
        };
        let inputs = self.worst.iter().flat_map(|worst| &worst.sizes).flat_map(|at| &at.inputs);
        self.mutants.iter().all(|mutant| source.takes(mutant) == Some(true))
            && (!self.mutants.is_empty()
                || self.functions.iter().all(|function| names(function.line, &function.name)))
            && goals.all(starts_code)
            && decisions.all(starts_code)
            && inputs
                .flat_map(|input| &input.hottest)
                .all(|hot| source.line(hot.line as usize).map(str::trim) == Some(&hot.text))
            && self.asked_function().is_none_or(|function| text.contains(function))
    }

    /// Whether `text` has each of its tests where the report says.
    pub fn fits_suite(&self, text: &str) -> bool {
        let source = Source::new(text);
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
        let source = Source::new(&text);
        assert_eq!(source.position(3), Some((1, 1)));
        assert_eq!(source.position(bytes.len() - 1), Some((2, 14)));
        assert_eq!((source.column(2, 17), source.column(1, 40)), (Some(14), None));
    }
}
