//! Builds and runs a suite's own text in its own framework, as its user will.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use casewright_exec::Captured;
use casewright_subject::{FileOutcome, Result};

use super::builds::Built;
use super::runs::{BuiltSuite, Failures, Patience, ending_of, has_timed_out, lines_named};
use super::{Build, Verifier};
use crate::read::tools::{excerpt, run};
use crate::write::{Framework, SuiteText, gtest_name};

const UNITY_STAND_IN: &str = include_str!("../../support/stand_ins/unity.h");
const CMOCKA_STAND_IN: &str = include_str!("../../support/stand_ins/cmocka.h");
const GTEST_STAND_IN: &str = include_str!("../../support/stand_ins/gtest.c");
const UNITY_PROBE: &str = "#include \"unity.h\"\nvoid setUp(void) {}\nvoid tearDown(void) {}\n\
    int main(void) { UNITY_BEGIN(); return UNITY_END(); }\n";
const CMOCKA_PROBE: &str = "#include <setjmp.h>\n#include <stdarg.h>\n#include <stddef.h>\n#include <stdint.h>\n\
    #include <cmocka.h>\nint main(void) { fail(); }\n";
const GTEST_LIBRARIES: [&str; 4] = ["-lgtest", "-lgtest_main", "-lstdc++", "-pthread"];

/// What a suite is built with to have its framework.
pub struct Kit {
    pub framework: Framework,
    /// The real one is not installed.
    pub is_stand_in: bool,
    flags: Vec<String>,
    /// Sources and libraries.
    inputs: Vec<PathBuf>,
}

impl Framework {
    /// What users are told if it is not installed. The plain one is part of each suite.
    pub fn absence(self) -> Option<String> {
        let cure = match self {
            Self::Unity => "set UNITY to its folder",
            Self::Cmocka => "install libcmocka-dev",
            Self::Gtest => "install libgtest-dev and g++",
            Self::Plain => return None,
        };
        Some(format!(
            "{} was not found, so the suite is verified with a stand-in for it; {cure}",
            self.as_str()
        ))
    }

    /// The test that a line of output gives a verdict on, and whether it passed.
    fn verdict_in(self, line: &str) -> Option<(&str, bool)> {
        let marks = match self {
            Self::Plain => ["ok   ", "FAIL "],
            Self::Unity => [":PASS", ":FAIL"],
            Self::Cmocka | Self::Gtest => ["[       OK ] ", "[  FAILED  ] "],
        };
        let (at, mark) = marks.into_iter().filter_map(|mark| Some((line.find(mark)?, mark))).min()?;
        let name = match self {
            Self::Unity => line[..at].rsplit(':').next()?,
            Self::Plain | Self::Cmocka | Self::Gtest => line[at + mark.len()..].split(' ').next()?,
        };
        Some((name, mark == marks[0]))
    }
}

/// The tests that failed in a run of a whole suite, each with how.
fn failed_tests(framework: Framework, suite: &SuiteText, output: &Captured) -> Vec<(usize, String)> {
    let mut verdicts = BTreeMap::new();
    for (name, has_passed) in output.stdout.lines().filter_map(|line| framework.verdict_in(line)) {
        // GoogleTest puts the name of the suite first.
        *verdicts.entry(name.rsplit('.').next().unwrap_or(name)).or_insert(true) &= has_passed;
    }
    let verdict = |index: &usize| {
        let name = suite.tests[*index].name.as_str();
        let registered = (framework == Framework::Gtest).then(|| gtest_name(name));
        registered.and_then(|name| verdicts.get(name)).or(verdicts.get(name)).copied()
    };
    let mut order: Vec<usize> = (0..suite.tests.len()).collect();
    order.sort_by_key(|&index| suite.tests[index].lines.start);
    let failed =
        order.iter().filter(|index| verdict(index) == Some(false)).map(|&index| (index, "failed".into()));
    // The first test without a verdict ended the program.
    let last = order.iter().find(|index| verdict(index).is_none()).map(|&index| (index, ending_of(output)));
    failed.chain(last).collect()
}

impl Verifier<'_> {
    /// Whether a program of this text builds with the kit.
    fn can_build(&self, text: &str, kit: &Kit) -> Result<bool> {
        let source = self.unit.code.work.join("framework.c");
        std::fs::write(&source, text)?;
        Ok(self.build_with(Build::Plain, &kit.flags, &source, &kit.inputs)?.is_ok())
    }

    fn real_kit(&self, framework: Framework) -> Result<Option<Kit>> {
        let kit =
            |flags: Vec<String>, inputs: Vec<PathBuf>| Kit { framework, is_stand_in: false, flags, inputs };
        let (probe, candidates) = match framework {
            Framework::Plain => return Ok(Some(kit(Vec::new(), Vec::new()))),
            Framework::Gtest => {
                let kit = kit(Vec::new(), GTEST_LIBRARIES.map(PathBuf::from).to_vec());
                let has_header = self.compile_cpp("#include <gtest/gtest.h>\n", &["-E"])?.is_ok();
                return Ok(
                    (has_header && self.can_build("int main(void) { return 0; }\n", &kit)?).then_some(kit)
                );
            }
            Framework::Cmocka => (CMOCKA_PROBE, vec![kit(Vec::new(), vec!["-lcmocka".into()])]),
            Framework::Unity => {
                let named = std::env::var_os("UNITY").map(|root| Path::new(&root).join("src"));
                let folders = named
                    .into_iter()
                    .chain(self.unit.code.file.flags.header_folders().into_iter().map(PathBuf::from));
                let mut candidates: Vec<Kit> = (folders.filter(|folder| folder.join("unity.c").is_file()))
                    .map(|folder| kit(vec![format!("-I{}", folder.display())], vec![folder.join("unity.c")]))
                    .collect();
                let installed = ["-I/usr/include/unity", "-I/usr/local/include/unity"].map(String::from);
                candidates.push(kit(installed.to_vec(), vec!["-lunity".into()]));
                (UNITY_PROBE, candidates)
            }
        };
        for kit in candidates {
            if self.can_build(probe, &kit)? {
                return Ok(Some(kit));
            }
        }
        Ok(None)
    }

    /// The real framework where it is installed, and else a stand-in.
    pub fn kit_for(&self, framework: Framework) -> Result<Kit> {
        if let Some(kit) = self.real_kit(framework)? {
            return Ok(kit);
        }
        let folder = self.unit.code.work.join("stand-ins");
        std::fs::create_dir_all(&folder)?;
        std::fs::write(folder.join("unity.h"), UNITY_STAND_IN)?;
        std::fs::write(folder.join("cmocka.h"), CMOCKA_STAND_IN)?;
        let main = folder.join("gtest.c");
        std::fs::write(&main, GTEST_STAND_IN.replace("RUN_ONE", &self.writer.gtest_entry()))?;
        let inputs = Vec::from_iter((framework == Framework::Gtest).then_some(main));
        Ok(Kit { framework, is_stand_in: true, flags: vec![format!("-I{}", folder.display())], inputs })
    }

    /// The output, or the compiler's messages.
    fn compile_cpp(&self, text: &str, flags: &[&str]) -> Result<Built> {
        let source = self.unit.code.work.join("registration.cc");
        let output = self.unit.code.work.join("registration.o");
        std::fs::write(&source, text)?;
        let mut command = Command::new(&self.unit.code.compiler.path);
        command.args(self.writer.gtest_folders().iter().map(|folder| format!("-I{}", folder.display())));
        let result = run(command.args(flags).arg("-fPIE").arg(&source).arg("-o").arg(&output))?;
        Ok(if result.success() { Ok(output) } else { Err(result.stderr) })
    }

    fn build_with_kit(
        &self,
        build: Build,
        source: &Path,
        suite: &SuiteText,
        kit: &Kit,
        flags: &[String],
    ) -> Result<Built> {
        let mut inputs = self.plain_objects()?;
        if kit.framework == Framework::Gtest && !kit.is_stand_in {
            match self.compile_cpp(&self.writer.gtest_registration(suite), &["-c"])? {
                Ok(object) => inputs.push(object),
                Err(messages) => return Ok(Err(messages)),
            }
        }
        inputs.extend_from_slice(&kit.inputs);
        self.build_with(build, &[flags, &kit.flags].concat(), source, &inputs)
    }

    /// Runs a whole suite as its user would. A timeout is believed only when it repeats.
    fn run_whole(&self, program: &BuiltSuite, kit: &Kit) -> Result<Captured> {
        let names_tests = kit.framework == Framework::Gtest && kit.is_stand_in;
        let arguments = if names_tests { program.suite.names_in_order() } else { Vec::new() };
        let output = program.run(&arguments)?;
        if has_timed_out(&output) { program.run(&arguments) } else { Ok(output) }
    }

    /// What fails in a text that is to go to `path`.
    pub(super) fn run_handover(&self, suite: &SuiteText, kit: &Kit, path: &Path) -> Result<Failures> {
        // The text names the unit from its own folder. Here, deep in empty folders, that name leads nowhere, and so
        // the compiler goes on to that folder.
        let folder = path.with_file_name("").join(".");
        let included = PathBuf::from(self.writer.include_path(&folder));
        let climbs = included.components().filter(|part| *part == Component::ParentDir).count();
        let place = (0..=climbs).fold(self.unit.code.work.clone(), |place, _| place.join(".handed-over"));
        std::fs::create_dir_all(&place)?;
        let source = &place.join(".suite.c");
        std::fs::write(source, &suite.text)?;

        let build = Build::HandedOver;
        let path = match self.build_with_kit(
            build,
            source,
            suite,
            kit,
            &[format!("-iquote{}", folder.display())],
        )? {
            Ok(path) => path,
            Err(messages) => return self.unbuilt(&messages, source, suite, build),
        };
        let program =
            BuiltSuite { verifier: self, path: &path, build, source, suite, patience: Patience::Long };
        let output = self.run_whole(&program, kit)?;
        let mut failures = Failures::default();
        let failed = failed_tests(kit.framework, suite, &output);
        if kit.framework == Framework::Plain && !failed.is_empty() {
            // Its runner can go on after a crash, and says which check failed.
            program.run_all(&mut failures)?;
        }
        if failures.is_empty() {
            failed.iter().for_each(|(index, how)| failures.add_test(suite, *index, how, build));
        }
        if failures.is_empty() && !output.success() {
            return Err(program.fails_by_itself(&output));
        }
        Ok(failures)
    }

    /// Runs a suite that lies at `path` on today's code.
    pub fn run_written_suite(&self, path: &Path) -> Result<FileOutcome> {
        let (suite, framework) = SuiteText::read(String::from_utf8_lossy(&std::fs::read(path)?).into_owned());
        let kit = self.kit_for(framework)?;
        let build = Build::Plain;
        let built = match self.build_with_kit(build, path, &suite, &kit, &[])? {
            Ok(built) => built,
            Err(messages) => {
                return Ok(FileOutcome::Unusable(format!("no longer builds:\n{}", excerpt(&messages))));
            }
        };
        let program = BuiltSuite {
            verifier: self,
            path: &built,
            build,
            source: path,
            suite: &suite,
            patience: Patience::Long,
        };
        let output = self.run_whole(&program, &kit)?;
        let failed = failed_tests(framework, &suite, &output);
        if failed.is_empty() && !output.success() {
            return Ok(FileOutcome::Unusable(format!("{} outside its tests", ending_of(&output))));
        }
        let messages = lines_named(output.stdout.lines().chain(output.stderr.lines()), path);
        let describe = |(index, how): (usize, String)| {
            let test = &suite.tests[index];
            let said: Vec<String> =
                messages.range(test.lines.clone()).map(|(_, text)| text.clone()).collect();
            (test.name.clone(), if said.is_empty() { vec![format!("it {how}")] } else { said })
        };
        Ok(FileOutcome::Ran(failed.into_iter().map(describe).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_frameworks_verdicts_are_read() {
        for (framework, line, verdict) in [
            (Framework::Plain, "FAIL test_a", Some(("test_a", false))),
            (Framework::Unity, "t.c:12:test_a:PASS", Some(("test_a", true))),
            (Framework::Unity, "t.c:12:test_a:FAIL: Expected ':PASS'", Some(("test_a", false))),
            (Framework::Cmocka, "[       OK ] test_a", Some(("test_a", true))),
            (Framework::Gtest, "[  FAILED  ] u_tests.a (0 ms)", Some(("u_tests.a", false))),
            (Framework::Gtest, "[ RUN      ] u_tests.a", None),
        ] {
            assert_eq!(framework.verdict_in(line), verdict);
        }
    }
}
