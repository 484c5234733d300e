//! Fast tests of whole rows against the rules, for the inner loops.

use std::collections::BTreeMap;

use super::compiled::Compiled;
use super::rule::Rule;
use crate::{Cutoff, Level};

/// Rules over at most this many combinations become look-up tables.
const LARGEST_TABLE: usize = 4096;

/// All the rules over one set of columns.
pub(super) struct Test {
    pub columns: Vec<usize>,
    pub rules: Vec<Rule>,
    /// Parallel to `rules`.
    pub compiled: Vec<Compiled>,
    /// The verdict for each combination; the last column varies fastest.
    verdicts: Option<Vec<bool>>,
}

pub struct Checker {
    levels: Vec<usize>,
    tests: Vec<Test>,
    tests_of_column: Vec<Vec<usize>>,
    /// For the oracles that are made from this checker.
    cutoff: Cutoff,
}

impl Checker {
    pub fn new(levels: &[usize], rules: Vec<Rule>, cutoff: &Cutoff) -> Self {
        let mut by_columns: BTreeMap<Vec<usize>, Vec<Rule>> = BTreeMap::new();
        for rule in rules {
            by_columns.entry(rule.columns()).or_default().push(rule);
        }
        let mut tests = Vec::new();
        let mut tests_of_column = vec![Vec::new(); levels.len()];
        for (mut columns, rules) in by_columns {
            // A rule that reads no column is still tested whenever a row is, through the first one.
            if columns.is_empty() {
                columns.push(0);
            }
            let compiled: Vec<Compiled> = rules.iter().map(|rule| Compiled::new(rule, levels)).collect();
            let verdicts = tabulate(levels, &columns, &compiled);
            if verdicts.as_ref().is_none_or(|verdicts| verdicts.contains(&false)) {
                columns.iter().for_each(|&column| tests_of_column[column].push(tests.len()));
                tests.push(Test { columns, rules, compiled, verdicts });
            }
        }
        Self { levels: levels.to_vec(), tests, tests_of_column, cutoff: cutoff.clone() }
    }

    pub(super) fn cutoff(&self) -> &Cutoff {
        &self.cutoff
    }

    pub fn levels(&self) -> &[usize] {
        &self.levels
    }

    /// Whether every row is valid.
    pub fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    pub fn constrains(&self, column: usize) -> bool {
        !self.tests_of_column[column].is_empty()
    }

    /// The rules that rule something out, in groups with the columns that they read.
    pub(super) fn groups(&self) -> &[Test] {
        &self.tests
    }

    fn passes(&self, test: &Test, row: &[Level]) -> bool {
        match &test.verdicts {
            Some(verdicts) => {
                let digit = |index, &column: &usize| index * self.levels[column] + usize::from(row[column]);
                verdicts[test.columns.iter().fold(0, digit)]
            }
            None => test.compiled.iter().all(|rule| rule.holds(row)),
        }
    }

    /// Whether the whole `row` obeys every rule.
    pub fn holds(&self, row: &[Level]) -> bool {
        self.tests.iter().all(|test| self.passes(test, row))
    }

    /// Whether `row` breaks a rule that reads `column`, and otherwise only cells that `decided` has.
    pub(super) fn fails_for_good(&self, row: &[Level], column: usize, decided: &[Level]) -> bool {
        self.tests_of_column[column].iter().map(|&test| &self.tests[test]).any(|test| {
            let is_decided =
                test.columns.iter().all(|&other| other == column || decided[other] == row[other]);
            is_decided && !self.passes(test, row)
        })
    }

    /// Whether `row` obeys the rules that read `column`.
    pub fn holds_at(&self, row: &[Level], column: usize) -> bool {
        self.tests_of_column[column].iter().all(|&test| self.passes(&self.tests[test], row))
    }

    /// Roughly the number of operations in `holds_at`.
    pub fn cost_at(&self, column: usize) -> usize {
        let cost = |test: &Test| match test.verdicts {
            Some(_) => test.columns.len(),
            None => test.compiled.iter().map(|rule| 3 * rule.step_count()).sum(),
        };
        self.tests_of_column[column].iter().map(|&test| cost(&self.tests[test])).sum()
    }
}

fn tabulate(levels: &[usize], columns: &[usize], rules: &[Compiled]) -> Option<Vec<bool>> {
    let size = columns.iter().fold(1, |size: usize, &column| size.saturating_mul(levels[column]));
    let mut row = vec![0; levels.len()];
    let verdict = |mut index: usize| {
        for &column in columns.iter().rev() {
            row[column] = (index % levels[column]) as Level;
            index /= levels[column];
        }
        rules.iter().all(|rule| rule.holds(&row))
    };
    (size <= LARGEST_TABLE).then(|| (0..size).map(verdict).collect())
}
