//! The order and the names of a suite's tests. Those of an earlier suite keep theirs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use casewright_model::{Origin, SuiteTest, TestText};

use super::body::Body;
use super::literals::in_comment;
use super::{Draft, Framework, SuiteText, Writer, WrittenTest};
use crate::error::Result;

impl Draft {
    fn of(wording: &TestText) -> Self {
        let mut lines: Vec<(String, Option<usize>)> = Vec::new();
        for line in &wording.body {
            match lines.last_mut() {
                Some((statement, _)) if line.starts_with([' ', '}']) => *statement += &format!("\n{line}"),
                _ => lines.push((line.clone(), None)),
            }
        }
        let TestText { name, section, comment, .. } = wording.clone();
        Self { section, comment, name, lines }
    }

    fn wording(self) -> TestText {
        let body =
            self.lines.iter().flat_map(|(statement, _)| statement.split('\n')).map(String::from).collect();
        TestText { name: self.name, section: self.section, comment: self.comment, body }
    }
}

impl Writer<'_> {
    fn draft(&self, test: &SuiteTest) -> Draft {
        if let Origin::Kept { text: wording, .. } = &test.origin {
            return Draft::of(wording);
        }
        let operation =
            &self.analysis.program.operations[test.test.steps[usize::from(test.hit.step)].operation];
        Draft {
            section: operation.name.clone(),
            comment: self.reason(test),
            name: self.test_name(test),
            lines: Body::write(self.analysis, &test.test, &test.checks, Some(test.cleanup)),
        }
    }

    /// The number of each section. A new one follows the one that it follows in the source.
    fn sections(&self, tests: &[SuiteTest], drafts: &[(usize, Draft)]) -> BTreeMap<String, usize> {
        let mut earlier: Vec<_> = drafts
            .iter()
            .filter_map(|(index, draft)| Some((tests[*index].origin.earlier_position()?, &draft.section)))
            .collect();
        earlier.sort();
        let mut seen = BTreeSet::new();
        let mut order: Vec<&String> =
            earlier.into_iter().map(|(_, section)| section).filter(|section| seen.insert(*section)).collect();
        let line = |section| {
            self.analysis.tree.functions.get(section).map(|function| (!function.is_own, function.line))
        };
        let in_source: BTreeSet<_> =
            drafts.iter().map(|(_, draft)| (line(&draft.section), &draft.section)).collect();
        let mut next = 0;
        for (_, section) in in_source {
            if seen.contains(section) {
                next = order.iter().position(|known| *known == section).unwrap_or(next);
            } else {
                order.insert(next, section);
            }
            next += 1;
        }
        order.into_iter().cloned().zip(0..).collect()
    }

    /// The drafts in the suite's order and under their final names, each with its test's index.
    fn arranged(&self, tests: &[SuiteTest]) -> Vec<(usize, Draft)> {
        let mut drafts: Vec<(usize, Draft)> = tests.iter().map(|test| self.draft(test)).enumerate().collect();
        let sections = self.sections(tests, &drafts);
        drafts.sort_by_cached_key(|(index, draft)| {
            (
                sections[&draft.section],
                tests[*index].origin.earlier_position().unwrap_or(usize::MAX),
                tests[*index].aim,
            )
        });
        let mut taken: BTreeSet<String> = self.analysis.tree.own_names.clone();
        let mut last_numbers: BTreeMap<String, usize> = BTreeMap::new();
        taken.extend(tests.iter().filter_map(|test| {
            if let Origin::Kept { text, .. } = &test.origin { Some(text.name.clone()) } else { None }
        }));
        for (_, draft) in drafts.iter_mut().filter(|(index, _)| !tests[*index].origin.is_kept()) {
            let stem = draft.name.clone();
            let number = last_numbers.entry(stem.clone()).or_insert(1);
            while taken.contains(&draft.name) {
                *number += 1;
                draft.name = format!("{stem}_{number}");
            }
            taken.insert(draft.name.clone());
        }
        drafts
    }

    /// The text of each test, in the suite's order, with the test's index.
    pub fn wordings(&self, tests: &[SuiteTest]) -> Vec<(usize, TestText)> {
        self.arranged(tests).into_iter().map(|(index, draft)| (index, draft.wording())).collect()
    }

    /// The suite as it goes to `path`, whose folder has to exist.
    pub fn suite(&self, tests: &[SuiteTest], framework: Framework, path: &Path) -> Result<SuiteText> {
        let header = format!(
            "/* Unit tests for {}, written by casewright.\n \
             * They pin what the code does today, which may not be what it should do: read them before you rely on them.\n \
             * A test's comment names the line as it was when that test was written.\n * {} */\n",
            in_comment(&self.file_name()),
            framework.build_line(self, path)
        );
        let (order, drafts): (Vec<usize>, Vec<Draft>) = self.arranged(tests).into_iter().unzip();
        let SuiteText { text, tests: written } = self.assemble(header, "", &drafts, framework, path)?;
        let mut tests = vec![WrittenTest::default(); written.len()];
        order.into_iter().zip(written).for_each(|(index, test)| tests[index] = test);
        Ok(SuiteText { text, tests })
    }

    /// A program of just these tests, with today's stubs and checks around them.
    pub(crate) fn earlier_suite(
        &self,
        wordings: &[&TestText],
        stubs_always_write: bool,
        path: &Path,
    ) -> SuiteText {
        let drafts: Vec<Draft> = wordings.iter().map(|wording| Draft::of(wording)).collect();
        self.assemble_with(String::new(), "", &drafts, Framework::Plain, path, stubs_always_write)
    }
}
