//! Programs that show a finding: a test without checks, which ends in the fault.

use std::path::Path;

use casewright_model::Finding;
use casewright_subject::{Confirmed, Draft};

use super::Writer;
use super::assemble::{FileParts, bare_draft};
use super::body::Body;
use super::literals::in_comment;
use super::runner::REPRODUCER_TEST;
use super::suite_text::SuiteText;
use super::template::{FAILING_TESTS, section};

impl Writer<'_> {
    /// A program with one test for each finding, named by its number.
    pub(crate) fn reproducers(&self, findings: &[Finding], path: &Path) -> SuiteText {
        let draft = |(number, finding)| self.reproduction(finding, format!("reproduce_{number}"));
        let drafts: Vec<Draft> = findings.iter().enumerate().map(draft).collect();
        self.assemble(FileParts { helpers: self.sanitizer_options(), ..FileParts::plain(&drafts) }, path)
    }

    /// The program that shows one finding, as it goes to `path`.
    pub fn reproducer(&self, confirmed: &Confirmed, path: &Path) -> String {
        let Finding { kind, location, relaxations, .. } = &confirmed.finding;
        let file = in_comment(&location.file.file_name().unwrap_or_default().to_string_lossy());
        let mut header = format!(
            "/* {file}:{}: {} in {}, found by casewright.\n",
            location.line,
            kind.name(),
            location.function
        );
        if !relaxations.is_empty() {
            let needs: Vec<_> = relaxations.iter().map(|relaxation| relaxation.need()).collect();
            header += &format!(" * This is only a hint: it needs {}.\n", needs.join(", and "));
        }
        header += &format!(" * {} */\n", self.build_line(&confirmed.command, path, &[]));
        let drafts = [self.reproduction(&confirmed.finding, REPRODUCER_TEST.into())];
        self.assemble(
            FileParts { header, helpers: self.sanitizer_options(), ..FileParts::plain(&drafts) },
            path,
        )
        .text
    }

    fn reproduction(&self, finding: &Finding, name: String) -> Draft {
        bare_draft(name, Body::reproducer(self.unit, &finding.test).write())
    }

    /// The code that a reproducer needs for ASan to be as strict with strings as a worker is.
    fn sanitizer_options(&self) -> String {
        let mut called = self.unit.code.facts.effects.values().flat_map(|effects| &effects.functions);
        let compares_strings = called.any(|name| name.starts_with("str") && name.ends_with("cmp"));
        if compares_strings {
            format!("\n{}", section(FAILING_TESTS, "strict_strings"))
        } else {
            String::new()
        }
    }
}
