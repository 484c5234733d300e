//! Runs the suite as it is written on each mutant, built by the user's compiler without sanitizers.

use std::path::{Path, PathBuf};
use std::time::Duration;

use casewright_model::Death;
use casewright_subject::{Draft, Error, Kill, Result};
use rayon::prelude::*;

use super::{Build, Verifier};
use crate::read::Code;
use crate::read::cache::Key;
use crate::read::tools::{excerpt, run_for, run_or_fail};
use crate::worker::mutation::schemata;
use crate::write::Framework;

const JUDGE: &str = include_str!("../../support/judge.c");
const SWITCH: &[u8] = b"extern unsigned cw_active;\n#define cw_on(mutant) (cw_active == mutant)\n";
/// Each test has a limit of its own, so this is only the last resort.
const TIME_LIMIT: Duration = Duration::from_secs(3600);
const DEATHS: [Death; 3] = [Death::Check, Death::Crash, Death::Timeout];

/// Reads a line of the judge's output: a mutant, the place of its killer among its suspects, and how that failed.
fn read_kill(line: &str, suspects: &[Vec<usize>]) -> Option<(usize, Kill)> {
    let [mutant, place, death] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
    let mutant: usize = mutant.parse().ok()?;
    let test = *suspects.get(mutant)?.get(place.parse::<usize>().ok()?)?;
    Some((mutant, Kill { test, death: DEATHS.into_iter().find(|known| known.name() == death)? }))
}

impl Verifier<'_> {
    /// The program that runs these tests on mutants.
    pub(super) fn build_judge(&self, drafts: &[Draft]) -> Result<PathBuf> {
        let code = &self.unit.code;
        let Code { toolchain, work, .. } = code;
        let source = &work.join("judged.c");
        let suite = self.writer.suite(drafts, Framework::Plain, source);
        let inclusion = format!("#include \"{}\"\n", self.writer.include_path(work));
        let (before, after) = suite.text.split_once(&inclusion).unwrap_or_default();
        let mutated = schemata(code, &self.unit.mutants);
        if self.unit.headers.is_some() {
            self.write_with_changed_unit(&suite, source, &[SWITCH, &mutated].concat())?;
        } else {
            std::fs::write(source, [before.as_bytes(), SWITCH, &mutated, after.as_bytes()].concat())?;
        }
        let key = Key::new(&[JUDGE.as_bytes(), toolchain.cc.version.as_bytes()], ".o");
        let server = toolchain.cache.file(&key, work, |object| {
            std::fs::write(work.join("judge.c"), JUDGE)?;
            let mut command = toolchain.cc.command();
            command.args(["-c", "-std=gnu11", "-fPIE"]).arg(work.join("judge.c")).arg("-o").arg(object);
            run_or_fail(&mut command, "compiling the judge of mutants").map(drop)
        })?;
        let objects = [self.plain_objects()?, vec![server]].concat();
        let flags = [code.file.own_folder_flag(), "-Wl,--wrap=main,--wrap=fork,-z,now".into()];
        self.build_with(Build::Plain, &flags, source, &objects)?.map_err(|messages| {
            Error::Tool(format!("the suite does not build with its mutants:\n{}", excerpt(&messages)))
        })
    }

    /// For each mutant, the first of its suspects that fails on it.
    pub fn judge(&self, drafts: &[Draft], suspects: &[Vec<usize>]) -> Result<Vec<Option<Kill>>> {
        self.run_judge(&self.build_judge(drafts)?, drafts, suspects)
    }

    /// As [`Self::judge`], with a `program` that was built from these drafts.
    pub(super) fn run_judge(
        &self,
        program: &Path,
        drafts: &[Draft],
        suspects: &[Vec<usize>],
    ) -> Result<Vec<Option<Kill>>> {
        // A plan has a line for each mutant: its number, and the names of its suspects.
        let mut plans = vec![String::new(); rayon::current_num_threads()];
        let tried = suspects.iter().enumerate().filter(|(_, tests)| !tests.is_empty());
        for ((mutant, tests), job) in tried.zip((0..plans.len()).cycle()) {
            let names: String = tests.iter().map(|&test| format!(" {}", drafts[test].name)).collect();
            plans[job] += &format!("{mutant}{names}\n");
        }
        let follow = |(job, plan): (usize, &String)| {
            let path = program.with_extension(format!("plan{job}"));
            std::fs::write(&path, plan)?;
            run_for(self.command(program, Build::Plain, false).arg(path), TIME_LIMIT)
        };
        let mut kills = vec![None; suspects.len()];
        for output in plans.par_iter().enumerate().map(follow).collect::<Result<Vec<_>>>()? {
            if !output.success() {
                return Err(Error::Tool(format!("the judge of mutants stopped early: {}", output.stderr)));
            }
            for (mutant, kill) in output.stdout.lines().filter_map(|line| read_kill(line, suspects)) {
                kills[mutant] = Some(kill);
            }
        }
        Ok(kills)
    }
}
