//! The last word on each mutant: the suite as written, built by the user's compiler without sanitizers, fails or not.

use std::path::{Path, PathBuf};
use std::time::Duration;

use casewright_model::{Death, MutantId, SuiteTest};

use super::{MutantInfo, Operator};
use crate::error::{Error, Result};
use crate::parallel;
use crate::toolchain::{excerpt, run_for, run_or_fail};
use crate::verify::{Build, Verifier};
use crate::write::{Framework, SuiteText};

const JUDGE: &str = include_str!("../../support/judge.c");
const SWITCH: &[u8] = b"extern unsigned cw_active;\n#define cw_on(mutant) (cw_active == mutant)\n";
/// Each test has a limit of its own, so this is only the last resort.
const TIME_LIMIT: Duration = Duration::from_secs(3600);
const DEATHS: [Death; 3] = [Death::Check, Death::Crash, Death::Timeout];

/// What a suite does to a mutant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Killed {
        test: usize,
        death: Death,
    },
    /// A test makes it do something undefined, so whether that test fails depends on the build.
    Undefined,
    Survived,
    NotReached,
}

/// For each mutant, the tests that may kill it, the likeliest first; and its fate if none does.
fn suspects(tests: &[SuiteTest], mutants: &[MutantInfo]) -> Vec<(Vec<usize>, Fate)> {
    let mut all = vec![(Vec::new(), Fate::NotReached); mutants.len()];
    for (index, test) in tests.iter().enumerate() {
        test.kills.iter().for_each(|&mutant| all[mutant as usize].0.push(index));
        test.reaches.iter().for_each(|&mutant| all[mutant as usize].1 = Fate::Survived);
    }
    for (index, test) in tests.iter().enumerate() {
        test.undefined.iter().for_each(|&mutant| all[mutant as usize].1 = Fate::Undefined);
        // Even a mutant that is another test's to kill: verification may have taken that test's check.
        let is_open = |mutant: &&MutantId| {
            !test.spares.contains(mutant) && !test.undefined.contains(mutant) && !test.kills.contains(mutant)
        };
        test.infects.iter().filter(is_open).for_each(|&mutant| all[mutant as usize].0.push(index));
    }
    // Without a statement a local may have no value, which a worker fills in and a plain build does not.
    for (index, test) in tests.iter().enumerate() {
        let deleted =
            test.spares.iter().filter(|&&mutant| mutants[mutant as usize].operator == Operator::Deletion);
        deleted.for_each(|&mutant| all[mutant as usize].0.push(index));
    }
    all
}

impl Verifier<'_> {
    fn build_judge(&self, suite: &SuiteText, source: &Path) -> Result<PathBuf> {
        let (toolchain, work) = (self.toolchain, &self.analysis.work);
        let inclusion = format!("#include \"{}\"\n", self.writer.include_path(work));
        let (before, after) = suite.text.split_once(&inclusion).unwrap_or_default();
        let unit = self.analysis.schemata();
        std::fs::write(source, [before.as_bytes(), SWITCH, &unit, after.as_bytes()].concat())?;
        let server =
            toolchain.cached(&[JUDGE.as_bytes(), toolchain.cc.version.as_bytes()], ".o", work, |object| {
                std::fs::write(work.join("judge.c"), JUDGE)?;
                let mut command = toolchain.cc.command();
                command.args(["-c", "-std=gnu11", "-fPIE"]).arg(work.join("judge.c")).arg("-o").arg(object);
                run_or_fail(&mut command, "compiling the judge of mutants").map(drop)
            })?;
        let objects = [self.plain_objects()?, vec![server]].concat();
        let flags = [self.analysis.unit.own_folder_flag(), "-Wl,--wrap=main,--wrap=fork,-z,now".into()];
        self.build_with(Build::Plain, &flags, source, &objects)?.map_err(|messages| {
            Error::Tool(format!("the suite does not build with its mutants:\n{}", excerpt(&messages)))
        })
    }

    /// The fate of each mutant under these verified tests.
    pub fn judge(&self, tests: &[SuiteTest]) -> Result<Vec<Fate>> {
        let suspects = suspects(tests, &self.analysis.mutants);
        let mut fates: Vec<Fate> = suspects.iter().map(|(_, fate)| *fate).collect();
        let tried: Vec<MutantId> =
            (0..).zip(&suspects).filter(|(_, own)| !own.0.is_empty()).map(|(id, _)| id).collect();
        if tried.is_empty() {
            return Ok(fates);
        }
        let source = self.analysis.work.join("judged.c");
        let suite = self.writer.suite(tests, Framework::Plain, &source)?;
        let program = self.build_judge(&suite, &source)?;
        let line = |&mutant: &MutantId| {
            let names =
                suspects[mutant as usize].0.iter().map(|&test| format!(" {}", suite.tests[test].name));
            format!("{mutant}{}\n", names.collect::<String>())
        };
        let plans: Vec<String> =
            (0..self.jobs).map(|job| tried.iter().skip(job).step_by(self.jobs).map(line).collect()).collect();
        let outputs = parallel::map(&plans, self.jobs, |job, plan| {
            let path = source.with_extension(format!("plan{job}"));
            std::fs::write(&path, plan)?;
            run_for(self.command(&program, Build::Plain, false).arg(path), TIME_LIMIT)
        });
        for output in outputs {
            let output = output?;
            let read = |line: &str| {
                let [mutant, place, death] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
                let mutant: usize = mutant.parse().ok()?;
                let test = *suspects.get(mutant)?.0.get(place.parse::<usize>().ok()?)?;
                let death = DEATHS.into_iter().find(|known| known.name() == death)?;
                let is_chance = tests[test].spares.contains(&(mutant as MutantId));
                Some((mutant, if is_chance { Fate::Undefined } else { Fate::Killed { test, death } }))
            };
            if !output.success() {
                return Err(Error::Tool(format!("the judge of mutants stopped early: {}", output.stderr)));
            }
            output.stdout.lines().filter_map(read).for_each(|(mutant, fate)| fates[mutant] = fate);
        }
        Ok(fates)
    }
}
