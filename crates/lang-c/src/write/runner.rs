//! The end of a test file: what runs the tests, in each framework. Its C stands in `support/runners.c`.

use super::Writer;
use super::assemble::FileParts;
use super::framework::Framework;
use super::template::{fill_lines, section};

const RUNNERS: &str = include_str!("../../support/runners.c");

/// The limit of one test, in seconds of processor time. Tests take milliseconds, so only a hang gets this far.
const TIME_LIMIT: u32 = 2;

/// The name of a reproducer's only test, which needs no table of tests. `support/runners.c` calls it by this name.
pub const REPRODUCER_TEST: &str = "reproduce";

/// The sections of `support/runners.c` that make up a runner. One that `forks` gives each test a process of its own.
fn sections_of_runner(framework: Framework, tests: &[&str], forks: bool) -> Vec<&'static str> {
    let run_test = if forks { "forking_run_test" } else { "run_test" };
    match framework {
        Framework::Plain | Framework::Gtest if tests == [REPRODUCER_TEST] => {
            vec![run_test, "reproducer_main"]
        }
        Framework::Plain => vec![run_test, "test_table", "plain_main"],
        Framework::Gtest => vec![run_test, "test_table", "gtest_entry"],
        Framework::Unity if forks => vec!["forking_unity_hooks", "unity_main"],
        Framework::Unity => vec!["unity_hooks", "unity_main"],
        Framework::Cmocka if forks => vec!["cmocka_setup", "forking_cmocka_main"],
        Framework::Cmocka => vec!["cmocka_setup", "cmocka_main"],
    }
}

/// The line by which a runner lists a test.
fn listing(framework: Framework, test: &str) -> String {
    match framework {
        Framework::Plain | Framework::Gtest => format!("NAMED({test}),"),
        Framework::Unity => format!("RUN_TEST({test});"),
        Framework::Cmocka => format!("cmocka_unit_test_setup({test}, prepare_test),"),
    }
}

impl Writer<'_> {
    /// The code that runs the tests of a file. `stub_resets` are the statements that clear the stubs.
    pub(super) fn runner(&self, parts: &FileParts, stub_resets: Vec<String>) -> String {
        let framework = parts.framework;
        let tests: Vec<&str> = parts.drafts.iter().map(|draft| draft.name.as_str()).collect();
        let forks = self.unit.has_state() || parts.outlasts_crashes;
        let sections = sections_of_runner(framework, &tests, forks);
        let mut text: String = sections.iter().map(|name| format!("\n{}", section(RUNNERS, name))).collect();
        text = self.portable(text, parts);
        if framework == Framework::Gtest {
            text = text.replace("RUN_ONE", &self.gtest_entry());
        }

        // A new process starts with fresh stubs.
        let mut preparation = if forks { Vec::new() } else { stub_resets };
        for page in &self.unit.interface.register_pages {
            preparation.push(format!("map_registers(0x{page:X});"));
        }
        if self.unit.code.side_effects.reads_environment {
            preparation.push("clear_environment();".into());
        }
        if self.unit.code.side_effects.needs_time_zone {
            preparation.push("use_utc();".into());
        }
        preparation.push(format!("limit_time({TIME_LIMIT});"));
        text = fill_lines(&text, "prepare", &preparation);

        // This call has to come after the code has registered its handlers, in each process that ends.
        let mut skipping = Vec::new();
        if self.unit.code.side_effects.has_exit_handlers {
            skipping.push("skip_exit_handlers();".into());
        }
        text = fill_lines(&text, "skip_exit_handlers", &skipping);

        let listings: Vec<String> = tests.iter().map(|test| listing(framework, test)).collect();
        fill_lines(&text, "tests", &listings)
    }
}
