//! Writes test suites and reproducers as C.

mod body;
mod cmake;
mod costly;
mod framework;
mod literals;
mod naming;
mod paths;
mod runner;
mod scenario;
mod suite;
mod support;
pub mod trace;
mod values;
mod violation;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use casewright_engine::Finding;
use casewright_model::{FaultKind, OperationId};

pub(crate) use body::follow;
pub use costly::CostlyTest;
pub use framework::Framework;
pub(crate) use literals::integer;

use crate::analysis::Analysis;
use crate::error::Result;
use crate::locate::Place;
use crate::source::words_of;
use crate::toolchain::{Toolchain, run_or_fail};
use body::Body;
use literals::in_comment;

pub struct Writer<'a> {
    analysis: &'a Analysis,
    /// The unit's own names that the standard headers declare too.
    clashing: Vec<String>,
    /// The unit's macros that would break those headers, like one called `printf`.
    shadowing: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct SuiteText {
    pub text: String,
    /// In the order of the tests that were given.
    pub tests: Vec<WrittenTest>,
}

#[derive(Debug, Clone, Default)]
pub struct WrittenTest {
    pub name: String,
    /// Where its function starts.
    pub line: usize,
    /// With its comment.
    pub lines: Range<usize>,
    /// The line of each check, with the check's index.
    pub check_lines: Vec<(usize, usize)>,
}

/// A test function's text, before it has a place in a file.
struct Draft {
    section: String,
    comment: String,
    name: String,
    lines: Vec<(String, Option<usize>)>,
}

fn indented(lines: &[String]) -> String {
    lines
        .iter()
        .flat_map(|line| line.split('\n'))
        .map(|line| if line.is_empty() { "\n".into() } else { format!("    {line}\n") })
        .collect()
}

impl<'a> Writer<'a> {
    pub fn new(toolchain: &Toolchain, analysis: &'a Analysis) -> Result<Self> {
        let probe = analysis.work.join("headers.c");
        std::fs::write(
            &probe,
            support::HEADERS.iter().map(|header| format!("#include <{header}>\n")).collect::<String>(),
        )?;
        let text = run_or_fail(
            Command::new(&toolchain.clang).args(["-E", "-P", "-dD", "-D_GNU_SOURCE"]).arg(&probe),
            "reading the standard headers",
        )?;
        let (directives, code): (Vec<&str>, Vec<&str>) = text.lines().partition(|line| line.starts_with('#'));
        let declared: BTreeSet<&str> = code.iter().flat_map(|line| words_of(line.as_bytes())).collect();
        let standard: BTreeSet<&str> =
            directives.iter().filter_map(|line| words_of(line.as_bytes()).nth(1)).collect();
        let shadows = |name: &&String| {
            declared.contains(name.as_str()) && !standard.contains(name.as_str()) && !name.starts_with("__")
        };
        let shadowing = analysis.macros.keys().filter(shadows).cloned().collect();
        let tree = &analysis.tree;
        let is_own = |name: &&String| {
            let is_library = |function: &crate::syntax::Function| {
                function.body.is_none() && !analysis.undefined.contains_key(&function.name)
            };
            let is_library_variable = tree.variables.get(*name).is_some_and(|variable| !variable.is_defined);
            !tree.functions.get(*name).is_some_and(is_library)
                && !is_library_variable
                && !analysis.macros.contains_key(*name)
        };
        let clashing = tree
            .own_names
            .iter()
            .filter(|name| declared.contains(name.as_str()) && !tree.types.is_tag(name))
            .filter(is_own);
        Ok(Self { analysis, clashing: clashing.cloned().collect(), shadowing })
    }

    /// A function that takes and gives what an operation does. `body` is given what follows the name of the real one in
    /// its call, and what goes before it.
    fn wrapper(
        &self,
        operation: OperationId,
        name: &str,
        body: impl Fn(&str, &str) -> Vec<String>,
    ) -> String {
        let (analysis, types) = (self.analysis, &self.analysis.interface.types);
        let (scope, result) =
            (analysis.scope_of_call(operation), analysis.interface.bindings[operation].result);
        let (names, declarations): (Vec<_>, Vec<_>) = scope.variables.into_iter().unzip();
        let head =
            format!("{name}({})", if names.is_empty() { "void".into() } else { declarations.join(", ") });
        let own = if scope.result.is_some() { "result" } else { "returned" };
        let arguments = format!("({});", names.join(", "));
        let mut lines =
            body(&arguments, &result.map_or(String::new(), |ty| format!("{} = ", types.declare(ty, own))));
        lines.extend(result.map(|_| format!("return {own};")));
        let head = result.map_or(format!("void {head}"), |ty| types.declare(ty, &head));
        format!("\nstatic {head}\n{{\n{}}}\n", indented(&lines))
    }

    fn file_name(&self) -> String {
        self.analysis.unit.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// A program with one test for each finding, named by its number.
    pub fn reproducers(&self, findings: &[Finding<Place>], path: &Path) -> Result<SuiteText> {
        let draft = |(number, finding): (usize, &Finding<Place>)| Draft {
            section: String::new(),
            comment: String::new(),
            name: if findings.len() == 1 { "reproduce".into() } else { format!("reproduce_{number}") },
            lines: Body::write(self.analysis, &finding.test, &[], None),
        };
        let mut header = String::new();
        if let [Finding { kind, place, liberties, .. }] = findings {
            let file = in_comment(&place.file.file_name().unwrap_or_default().to_string_lossy());
            header = format!(
                "/* {file}:{}: {} in {}, found by casewright.\n",
                place.line,
                kind.name(),
                place.function
            );
            if !liberties.is_empty() {
                let needs: Vec<_> = liberties.iter().map(|liberty| liberty.need()).collect();
                header += &format!(" * This is only a hint: it needs {}.\n", needs.join(", and "));
            }
            let compiler = if *kind == FaultKind::Hang {
                "cc"
            } else {
                "cc -g -fsanitize=address,undefined -fno-sanitize-recover=all"
            };
            header += &format!(" * {} */\n", self.build_line(compiler, path, &[]));
        }
        let drafts: Vec<Draft> = findings.iter().enumerate().map(draft).collect();
        self.assemble(header, "", &drafts, Framework::Plain, path)
    }

    /// `helpers` go before the tests.
    fn assemble(
        &self,
        header: String,
        helpers: &str,
        drafts: &[Draft],
        framework: Framework,
        path: &Path,
    ) -> Result<SuiteText> {
        let statements = drafts.iter().flat_map(|draft| &draft.lines);
        let bodies: String = statements.map(|(code, _)| framework.translate(code) + "\n").collect();
        let bodies = bodies + helpers;
        let names: Vec<&str> = drafts.iter().map(|draft| draft.name.as_str()).collect();
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let (before, after) = self.surroundings(&self.include_path(folder)?, &bodies, &names, framework);
        let mut text = header + &before + helpers;
        let mut line = text.matches('\n').count() + 1;
        let (mut tests, mut section) = (Vec::new(), "");
        for draft in drafts {
            let mut head = String::from("\n");
            if std::mem::replace(&mut section, &draft.section) != draft.section {
                head += &format!("/* {} */\n\n", in_comment(&draft.section));
            }
            if !draft.comment.is_empty() {
                head += &format!("/* {} */\n", draft.comment);
            }
            let start = line + head.matches('\n').count();
            head += &framework.open_test(&draft.name);
            let mut test = WrittenTest {
                name: draft.name.clone(),
                line: start,
                lines: line..line,
                check_lines: Vec::new(),
            };
            line += head.matches('\n').count();
            text += &head;
            for (code, check) in &draft.lines {
                for part in framework.translate(code).split('\n') {
                    test.check_lines.extend(check.map(|check| (line, check)));
                    text += &if part.is_empty() { "\n".into() } else { format!("    {part}\n") };
                    line += 1;
                }
            }
            text += "}\n";
            line += 1;
            test.lines.end = line;
            tests.push(test);
        }
        Ok(SuiteText { text: text + &after, tests })
    }
}
