//! The files that `gen` leaves in its folder.

use std::path::{Path, PathBuf};

use casewright_engine::{Finding, SuiteTest};
use casewright_lang_c::{Framework, Place, SuiteText, Writer};
use casewright_report as report;

use super::Run;
use crate::exit::Failure;
use crate::owned_files;
use crate::session::Job;

const CMAKE_LIST: &str = r#"# Runs every suite in this folder under CTest. Use it with add_subdirectory(), or build it by itself.
cmake_minimum_required(VERSION 3.12)
project(casewright_suites C)
enable_testing()
file(GLOB suites CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/test_*.cmake")
foreach(suite IN LISTS suites)
    include("${suite}")
endforeach()
"#;

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

impl Run {
    pub(super) fn suite_path(&self, job: &Job) -> PathBuf {
        self.session.sources.output.join(format!("test_{}.c", job.name))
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
        let path = self.suite_path(job);
        let suite = writer.suite(tests, self.framework, &path)?;
        owned_files::write(&path, &suite.text, self.arguments.searching.force)?;
        let fragment = writer.cmake_fragment(
            &format!("test_{}", job.name),
            self.framework,
            &self.session.sources.output,
        )?;
        self.write_companion(&path.with_extension("cmake"), &fragment)?;
        if self.framework == Framework::Gtest {
            let mut in_order: Vec<_> = suite.tests.iter().collect();
            in_order.sort_by_key(|test| test.lines.start);
            let names: Vec<&str> = in_order.iter().map(|test| test.name.as_str()).collect();
            self.write_companion(&path.with_extension("gtest.cc"), &writer.gtest_registration(&names))?;
        }
        Ok(suite)
    }

    pub(super) fn write_cmake_list(&self) -> Result<(), Failure> {
        let path = self.session.sources.output.join("CMakeLists.txt");
        // Even --force does not take a project's own list.
        if path.exists() { Ok(()) } else { owned_files::write(&path, CMAKE_LIST, false) }
    }

    /// Writes the reproducers, and removes the unit's earlier ones that nobody has edited.
    pub(super) fn write_findings(
        &self,
        job: &Job,
        writer: &Writer,
        findings: &[Finding<Place>],
    ) -> Result<Vec<report::Finding>, Failure> {
        let findings_folder = self.session.sources.output.join("findings");
        let hints_folder = findings_folder.join("hints");
        std::fs::create_dir_all(&findings_folder)?;
        let prefix = format!("{}.", job.name);
        let is_ours = |path: &PathBuf| {
            let rest = path.file_name().and_then(|name| name.to_str()?.strip_prefix(&prefix));
            rest.is_some_and(|rest| rest.matches('.').count() == 1) && owned_files::is_untouched(path)
        };
        let mut stale: Vec<PathBuf> =
            files_in(&findings_folder).chain(files_in(&hints_folder)).filter(is_ours).collect();

        let mut written = Vec::new();
        for finding in findings {
            let Finding { kind, place, liberties, .. } = finding;
            let folder = if liberties.is_empty() { &findings_folder } else { &hints_folder };
            std::fs::create_dir_all(folder)?;
            let path = folder.join(format!(
                "{prefix}{}-{}-{}.c",
                place.function.replace(['.', '?'], ""),
                place.line,
                kind.name().replace(' ', "-")
            ));
            self.write_companion(&path, &writer.reproducers(std::slice::from_ref(finding), &path)?.text)?;
            stale.retain(|old| *old != path);
            written.push(report::Finding {
                kind: kind.name().into(),
                file: place.file.display().to_string(),
                line: place.line,
                function: place.function.clone(),
                reproducer: path.display().to_string(),
                needs: liberties.iter().map(|liberty| liberty.need().into()).collect(),
            });
        }
        stale.iter().try_for_each(std::fs::remove_file)?;
        Ok(written)
    }
}
