//! Whether reproducers fail when they are built from the untouched source, and by which command.

use std::time::Duration;

use casewright_engine::Finding;
use casewright_model::FaultKind;

use super::builds::SANITIZERS_OF_CC;
use super::{Build, Verifier};
use crate::error::Result;
use crate::locate::Place;
use crate::parallel;
use crate::toolchain::{excerpt, run_for};

/// A reproducer of a hang has to outlast this much processor time, in an unoptimised build.
const HANG_TIME: Duration = Duration::from_millis(700);
const FAULT_TIME: Duration = Duration::from_secs(10);

pub struct Confirmed {
    pub finding: Finding<Place>,
    /// The compiler and the flags under which its reproducer was seen to fail.
    pub compiler: String,
}

/// For each finding whether its reproducer fails, or why the reproducers do not build.
type Showing = std::result::Result<Vec<bool>, String>;

impl Verifier<'_> {
    fn show(&self, findings: &[Finding<Place>], build: Build) -> Result<Showing> {
        if findings.is_empty() {
            return Ok(Ok(Vec::new()));
        }
        let source = self.analysis.work.join(format!("reproducers{}.c", build as u8));
        let written = self.writer.reproducers(findings, &source)?;
        std::fs::write(&source, &written.text)?;
        let objects = match build {
            Build::SanitizedByCc => self.objects_with(&[&SANITIZERS_OF_CC[..], &["-fPIE"]].concat())?,
            _ => self.plain_objects()?,
        };
        let program = match self.build_with(build, &[], &source, &objects)? {
            Ok(program) => program,
            Err(messages) => return Ok(Err(messages)),
        };
        let mut shown = Vec::new();
        for (finding, test) in findings.iter().zip(&written.tests) {
            let mut command = self.command(&program, build, finding.kind == FaultKind::Leak);
            command.arg(&test.name);
            shown.push(if finding.kind == FaultKind::Hang {
                run_for(&mut command, HANG_TIME)?.status.is_none()
            } else {
                let output = run_for(&mut command, FAULT_TIME)?;
                !output.success()
                    && ["Sanitizer", "runtime error"].iter().any(|word| output.stderr.contains(word))
            });
        }
        Ok(Ok(shown))
    }

    /// Keeps the findings whose reproducers fail. Each names the user's compiler if that shows it, and else clang.
    pub fn confirm(
        &self,
        findings: Vec<Finding<Place>>,
        warn: &mut dyn FnMut(String),
    ) -> Result<Vec<Confirmed>> {
        let (hangs, faults): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(|finding| finding.kind == FaultKind::Hang);
        let trials = [(&faults, Build::Sanitized), (&faults, Build::SanitizedByCc), (&hangs, Build::Plain)];
        let showings = parallel::map(&trials, self.jobs, |_, (findings, build)| self.show(findings, *build));
        let mut shown = Vec::new();
        for ((findings, build), showing) in trials.into_iter().zip(showings) {
            shown.push(showing?.unwrap_or_else(|messages| {
                // The user's compiler may have come without its sanitizers.
                if build != Build::SanitizedByCc {
                    let messages = excerpt(&messages);
                    warn(format!(
                        "some faults are not reported, because their reproducers do not build:\n{messages}"
                    ));
                }
                vec![false; findings.len()]
            }));
        }

        let by_cc = format!("cc {}", SANITIZERS_OF_CC.join(" "));
        let clang = self.toolchain.clang_compiler().name();
        let by_clang =
            format!("{clang} -g {} -ftrivial-auto-var-init=pattern", self.analysis.sanitizers().join(" "));
        let mut all = Vec::new();
        for (index, finding) in faults.into_iter().enumerate().filter(|(index, _)| shown[0][*index]) {
            all.push(Confirmed {
                finding,
                compiler: if shown[1][index] { &by_cc } else { &by_clang }.clone(),
            });
        }
        for (finding, _) in hangs.into_iter().zip(&shown[2]).filter(|(_, is_shown)| **is_shown) {
            all.push(Confirmed { finding, compiler: "cc".into() });
        }
        all.sort_by_key(|Confirmed { finding, .. }| {
            (!finding.liberties.is_empty(), finding.place.clone(), finding.kind)
        });
        Ok(all)
    }
}
