//! Whether reproducers fail when they are built from the untouched source, and by which command.

use std::time::Duration;

use casewright_model::{FaultKind, Finding};
use casewright_subject::{Confirmed, Result};

use super::builds::SANITIZERS_OF_CC;
use super::{Build, Verifier};
use crate::read::tools::{excerpt, run_for};
use crate::worker::build::sanitizers;

/// A reproducer of a hang has to outlast this much processor time, in an unoptimised build.
const HANG_TIME: Duration = Duration::from_millis(700);
const FAULT_TIME: Duration = Duration::from_secs(10);

/// One way to build reproducers.
struct ReproducerBuild {
    build: Build,
    flags: Vec<String>,
    /// As a reproducer's build command has it.
    compiler: String,
}

/// For each finding whether its reproducer fails, or why the reproducers do not build.
type Showing = std::result::Result<Vec<bool>, String>;

impl Verifier<'_> {
    fn show(&self, findings: &[Finding], way: &ReproducerBuild) -> Result<Showing> {
        let build = way.build;
        if findings.is_empty() {
            return Ok(Ok(Vec::new()));
        }
        let source = self.unit.code.work.join(format!("reproducers{}.c", build as u8));
        let written = self.writer.reproducers(findings, &source);
        std::fs::write(&source, &written.text)?;
        let objects = match build {
            Build::SanitizedByCc => self.objects_with(&[&SANITIZERS_OF_CC[..], &["-fPIE"]].concat())?,
            _ => self.plain_objects()?,
        };
        let program = match self.build_with(build, &way.flags, &source, &objects)? {
            Ok(program) => program,
            Err(messages) => return Ok(Err(messages)),
        };
        let mut shown = Vec::new();
        for (finding, test) in findings.iter().zip(&written.tests) {
            let mut command = self.command(&program, build, finding.kind == FaultKind::Leak);
            command.arg(&test.name);
            shown.push(if finding.kind == FaultKind::Hang {
                run_for(&mut command, HANG_TIME)?.status.is_none()
            } else if finding.kind == FaultKind::FailedAssertion {
                // Each handler has its own words, and some have none.
                let output = run_for(&mut command, FAULT_TIME)?;
                output.status.is_some() && !output.success()
            } else {
                let output = run_for(&mut command, FAULT_TIME)?;
                !output.success()
                    && ["ERROR: AddressSanitizer", "ERROR: LeakSanitizer", "runtime error"]
                        .iter()
                        .any(|word| output.stderr.contains(word))
            });
        }
        Ok(Ok(shown))
    }

    /// Keeps the findings whose reproducers fail. Each names the user's compiler if that shows it, and else clang.
    pub fn confirm(&self, findings: Vec<Finding>, warn: &mut dyn FnMut(String)) -> Result<Vec<Confirmed>> {
        let clang = self.unit.code.toolchain.clang_compiler().name();
        let by_clang =
            format!("{clang} -g {} -ftrivial-auto-var-init=pattern", sanitizers(&self.unit.code,).join(" "));
        let by_cc = format!("cc {}", SANITIZERS_OF_CC.join(" "));
        let (hangs, faults): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(|finding| finding.kind == FaultKind::Hang);
        // With optimisation a call whose result is not used may go, and without it the stack has another layout.
        let ways_for_faults = [
            ReproducerBuild { build: Build::SanitizedByCc, flags: Vec::new(), compiler: by_cc },
            ReproducerBuild { build: Build::Sanitized, flags: Vec::new(), compiler: by_clang.clone() },
            ReproducerBuild {
                build: Build::Sanitized,
                flags: vec!["-O0".into()],
                compiler: by_clang.replace("-O1", "-O0"),
            },
        ];
        let way_for_hangs =
            [ReproducerBuild { build: Build::Plain, flags: Vec::new(), compiler: "cc".into() }];

        let mut all = Vec::new();
        for (mut open, ways) in [(faults, &ways_for_faults[..]), (hangs, &way_for_hangs)] {
            for way in ways {
                let shown = match self.show(&open, way)? {
                    Ok(shown) => shown,
                    // The user's compiler may have come without its sanitizers.
                    Err(_) if way.build == Build::SanitizedByCc => continue,
                    Err(messages) => {
                        warn(format!(
                            "some faults are not reported, because their reproducers do not build:\n{}",
                            excerpt(&messages)
                        ));
                        break;
                    }
                };
                for (finding, is_shown) in std::mem::take(&mut open).into_iter().zip(shown) {
                    if is_shown {
                        all.push(Confirmed { finding, command: way.compiler.clone() });
                    } else {
                        open.push(finding);
                    }
                }
            }
        }
        all.sort_by_key(|Confirmed { finding, .. }| {
            (!finding.relaxations.is_empty(), finding.location.clone(), finding.kind)
        });
        Ok(all)
    }
}
