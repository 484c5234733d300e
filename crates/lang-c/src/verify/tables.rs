//! Chooses the looping test for each constant table, by the mutants that it kills.

use casewright_subject::{Draft, Result, TableTest};

use super::runs::{BuiltSuite, Failures, Patience};
use super::{Build, Verifier};
use crate::worker::mutation::Table;
use crate::write::{Framework, TableLoop};

/// A test that one table could get.
struct Candidate<'a> {
    table: &'a Table,
    draft: Draft,
}

/// A test under a name that no other candidate has.
fn numbered(draft: Draft, number: usize) -> Draft {
    Draft { name: format!("{}_{number}", draft.name), ..draft }
}

impl Verifier<'_> {
    /// The checksum of each loop, or none for a loop that leaves what the code can take and so ends in a fault.
    ///
    /// A checksum is read from the failure of a check that expects zero. That it is zero indeed shows nothing.
    fn checksums(&self, loops: &[(&Table, TableLoop)]) -> Result<Vec<Option<u64>>> {
        let drafts: Vec<Draft> =
            loops.iter().enumerate().map(|(number, (_, test))| numbered(test.expecting(0), number)).collect();
        let source = &self.unit.code.work.join("tables.c");
        let suite = &self.writer.suite(&drafts, Framework::Plain, source);
        std::fs::write(source, &suite.text)?;
        let build = Build::Sanitized;
        let Ok(path) = &self.build_plainly(build, &[], source)? else { return Ok(vec![None; loops.len()]) };
        let mut failures = Failures::default();
        BuiltSuite { verifier: self, path, build, source, suite, patience: Patience::Short }
            .run_all(&mut failures)?;
        let checksums = suite.tests.iter().map(|test| {
            let (_, message) = failures.messages.range(test.lines.clone()).next()?;
            message.rsplit(' ').next()?.parse().ok()
        });
        Ok(checksums.collect())
    }

    /// For each of these tables, the first test that kills the most of its mutants. Loops over a public function
    /// come first, because they outlast a change to the table's form. `is_public_only` allows no others.
    pub fn table_tests(&self, tables: &[&Table], is_public_only: bool) -> Result<Vec<TableTest>> {
        let mut loops = Vec::new();
        for &table in tables {
            let direct = if is_public_only { None } else { self.writer.loop_over_entries(table) };
            loops.extend(
                self.writer.loops_over_calls(table).into_iter().chain(direct).map(|test| (table, test)),
            );
        }
        if loops.is_empty() {
            return Ok(Vec::new());
        }
        let mut candidates = Vec::new();
        for ((table, test), checksum) in loops.iter().zip(self.checksums(&loops)?) {
            candidates.extend(checksum.map(|checksum| Candidate { table, draft: test.expecting(checksum) }));
        }
        let drafts: Vec<Draft> =
            candidates.iter().enumerate().map(|(number, own)| numbered(own.draft.clone(), number)).collect();
        let judge = self.build_judge(&drafts)?;

        let mut chosen = Vec::new();
        for &table in tables {
            let is_own: Vec<bool> = self.unit.mutants.iter().map(|mutant| mutant.is_of(table)).collect();
            let mutants = is_own.iter().filter(|is_own| **is_own).count();
            let mut best = None;
            let mut most_kills = 0;
            for (index, candidate) in candidates.iter().enumerate() {
                if !std::ptr::eq(candidate.table, table) || most_kills == mutants {
                    continue;
                }
                let suspects: Vec<_> =
                    is_own.iter().map(|is_own| Vec::from_iter(is_own.then_some(index))).collect();
                let kills = self.run_judge(&judge, &drafts, &suspects)?.iter().flatten().count();
                if kills > most_kills {
                    most_kills = kills;
                    best = Some(candidate);
                }
            }
            chosen.extend(best.map(|best| TableTest { table: table.full_name(), draft: best.draft.clone() }));
        }
        Ok(chosen)
    }
}
