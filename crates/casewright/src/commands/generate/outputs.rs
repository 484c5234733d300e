//! The files that `gen` leaves in its folder.

use std::path::{Path, PathBuf};

use casewright_lang_c::{Confirmed, Framework, SuiteText, Writer, cmake_target, is_plain_for_cmake};
use casewright_model::{Finding, SuiteTest};
use casewright_report as report;

use super::Run;
use crate::exit::Failure;
use crate::owned_files;
use crate::session::Job;

const CMAKE_LIST: &str = r#"# Runs every suite in this folder under CTest. Use it with add_subdirectory(), or build it by itself.
cmake_minimum_required(VERSION 3.12)
project(casewright_suites C)
enable_testing()
# CTest finds these tests from the top of the build only if every folder above enables testing too.
get_directory_property(above PARENT_DIRECTORY)
while(above AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.19)
    cmake_language(DEFER DIRECTORY "${above}" CALL enable_testing)
    get_directory_property(above DIRECTORY "${above}" PARENT_DIRECTORY)
endwhile()
file(GLOB suites CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/test_*.cmake")
foreach(suite IN LISTS suites)
    include("${suite}")
endforeach()
"#;

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

impl Run {
    pub(super) fn suite_path(&self, name: &str) -> PathBuf {
        self.session.sources.output.join(format!("test_{name}.c"))
    }

    /// CMake finds the fragments as a list, which cannot hold every name.
    fn fragment_path(&self, name: &str) -> PathBuf {
        let name = if is_plain_for_cmake(name) { name.into() } else { cmake_target(name) };
        self.suite_path(&name).with_extension("cmake")
    }

    /// The reproducers of a suite that nobody has edited.
    fn reproducers_of(&self, name: &str) -> Vec<PathBuf> {
        let folder = self.session.sources.output.join("findings");
        let prefix = format!("{name}.");
        let is_ours = |path: &PathBuf| {
            let rest = path.file_name().and_then(|name| name.to_str()?.strip_prefix(&prefix));
            rest.is_some_and(|rest| rest.matches('.').count() == 1) && owned_files::is_untouched(path)
        };
        files_in(&folder).chain(files_in(&folder.join("hints"))).filter(is_ours).collect()
    }

    /// Removes what a renamed file had under its former name, now that its tests are under the new one.
    pub(super) fn remove_former_suite(&self, job: &Job) -> Result<(), Failure> {
        let Some(former) = &job.former_name else { return Ok(()) };
        let suite = self.suite_path(former);
        let companions = [suite.with_extension("gtest.cc"), self.fragment_path(former), suite.clone()];
        for path in companions.into_iter().chain(self.reproducers_of(former)) {
            owned_files::remove(&path)?;
        }
        std::fs::remove_file(self.store_path(former))?;
        let new = self.suite_path(&job.name);
        self.session.warn(format!(
            "{} has become {}, as its source was renamed",
            suite.display(),
            new.display()
        ));
        Ok(())
    }

    /// A file beside the suite that the user has edited is theirs now, and is no reason to fail.
    fn write_companion(&self, path: &Path, text: &str) -> Result<(), Failure> {
        match owned_files::check_replaceable(path, self.arguments.searching.force) {
            Ok(()) => owned_files::write(path, text, true),
            Err(_) => {
                self.session
                    .progress
                    .warn(&format!("{} has been edited, so it is left as it is", path.display()));
                Ok(())
            }
        }
    }

    pub(super) fn write_suite(
        &self,
        job: &Job,
        writer: &Writer,
        tests: &[SuiteTest],
    ) -> Result<SuiteText, Failure> {
        let path = self.suite_path(&job.name);
        let suite = writer.suite(tests, self.framework, &path)?;
        owned_files::write(&path, &suite.text, self.arguments.searching.force)?;
        let fragment = self.fragment_path(&job.name);
        self.write_companion(&fragment, &writer.cmake_fragment(&path, self.framework))?;
        if fragment != path.with_extension("cmake") {
            owned_files::remove(&path.with_extension("cmake"))?;
        }
        let registration = path.with_extension("gtest.cc");
        match self.framework {
            Framework::Gtest => self.write_companion(&registration, &writer.gtest_registration(&suite))?,
            _ => owned_files::remove(&registration)?,
        }
        Ok(suite)
    }

    pub(super) fn write_cmake_list(&self) -> Result<(), Failure> {
        let path = self.session.sources.output.join("CMakeLists.txt");
        // Even --force does not take a project's own list.
        if path.exists() && !owned_files::is_untouched(&path) {
            Ok(())
        } else {
            owned_files::write(&path, CMAKE_LIST, false)
        }
    }

    /// Writes the reproducers, and removes the unit's earlier ones that nobody has edited.
    pub(super) fn write_findings(
        &self,
        job: &Job,
        writer: &Writer,
        findings: &[Confirmed],
    ) -> Result<Vec<report::Finding>, Failure> {
        let findings_folder = self.session.sources.output.join("findings");
        let hints_folder = findings_folder.join("hints");
        std::fs::create_dir_all(&findings_folder)?;
        let prefix = format!("{}.", job.name);
        let mut stale = self.reproducers_of(&job.name);

        let mut written = Vec::new();
        for confirmed in findings {
            let Finding { kind, location: place, relaxations, .. } = &confirmed.finding;
            let folder = if relaxations.is_empty() { &findings_folder } else { &hints_folder };
            std::fs::create_dir_all(folder)?;
            let path = folder.join(format!(
                "{prefix}{}-{}-{}.c",
                place.function.replace(['.', '?'], ""),
                place.line,
                kind.name().replace(' ', "-")
            ));
            self.write_companion(&path, &writer.reproducer(confirmed, &path)?)?;
            stale.retain(|old| *old != path);
            written.push(report::Finding {
                kind: kind.name().into(),
                file: place.file.display().to_string(),
                line: place.line,
                function: place.function.clone(),
                reproducer: path.display().to_string(),
                needs: relaxations.iter().map(|relaxation| relaxation.need().into()).collect(),
            });
        }
        stale.iter().try_for_each(std::fs::remove_file)?;
        Ok(written)
    }
}
