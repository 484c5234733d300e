//! Writes test suites and reproducers as C.

mod body;
mod costly;
mod framework;
mod literals;
mod naming;
mod runner;
mod scenario;
mod support;
pub mod trace;
mod values;
mod violation;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use casewright_engine::{Finding, SuiteTest};
use casewright_model::{FaultKind, OperationId};

pub use costly::CostlyTest;
pub use framework::Framework;

use crate::analysis::Analysis;
use crate::build::Place;
use crate::error::Result;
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

/// `to` as seen from the folder `from`. Both are absolute and free of links.
fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    from.components()
        .skip(shared)
        .flat_map(|_| Path::new("..").components())
        .chain(to.components().skip(shared))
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
            .filter(|name| {
                declared.contains(name.as_str())
                    && !tree.types.records.iter().any(|r| r.name.ends_with(&format!(" {name}")))
            })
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

    /// The unit's path for an `#include` in `folder`, which has to exist.
    pub(crate) fn include_path(&self, folder: &Path) -> Result<String> {
        Ok(relative(&folder.canonicalize()?, &self.analysis.unit.path.canonicalize()?)
            .to_string_lossy()
            .into_owned())
    }

    /// The command that builds `file`, from the folder that casewright was run in.
    pub fn build_command(&self, compiler: &str, file: &Path, libraries: &[&str]) -> String {
        let (flags, links) = (&self.analysis.unit.flags, &self.analysis.links);
        let paths = [file]
            .into_iter()
            .chain(links.iter().map(|linked| linked.file.path.as_path()))
            .map(|path| path.to_string_lossy().into_owned());
        let words = flags.compile.iter().cloned().chain(paths).chain(flags.link.iter().cloned());
        let is_plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "-_=./+,:@".contains(c));
        let quoted = words.map(|word| {
            if is_plain(&word) { word } else { shlex::try_quote(&word).unwrap_or_default().into_owned() }
        });
        [compiler.to_string()]
            .into_iter()
            .chain(quoted)
            .chain(libraries.iter().map(|word| word.to_string()))
            .chain(["-lm".into()])
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// The suite as it goes to `path`, whose folder has to exist.
    pub fn suite(&self, tests: &[SuiteTest], framework: Framework, path: &Path) -> Result<SuiteText> {
        let mut drafts: Vec<(usize, Draft)> =
            tests.iter().map(|test| self.draft(test, framework)).enumerate().collect();
        let place = |index: usize| {
            let (test, program) = (&tests[index], &self.analysis.program);
            let subject = &program.operations[test.test.steps[usize::from(test.hit.step)].operation];
            (
                self.analysis
                    .tree
                    .functions
                    .get(&subject.name)
                    .map(|function| (!function.is_own, function.line)),
                subject.name.clone(),
                test.aim,
            )
        };
        drafts.sort_by_cached_key(|(index, _)| place(*index));
        let mut taken: BTreeSet<String> = self.analysis.tree.own_names.clone();
        for (_, draft) in &mut drafts {
            let numbered = (2..).map(|number| format!("{}_{number}", draft.name));
            draft.name = [draft.name.clone()]
                .into_iter()
                .chain(numbered)
                .find(|name| !taken.contains(name))
                .unwrap_or_default();
            taken.insert(draft.name.clone());
        }
        let header = format!(
            "/* Unit tests for {}, written by casewright.\n * They pin what the code does today, which may not be what it should do: read them before you rely on them.\n * Build: {} */\n",
            in_comment(&self.file_name()),
            in_comment(&framework.build_line(self, path))
        );
        let (order, drafts): (Vec<usize>, Vec<Draft>) = drafts.into_iter().unzip();
        let SuiteText { text, tests: written } = self.assemble(header, "", &drafts, framework, path)?;
        let mut tests = vec![WrittenTest::default(); written.len()];
        order.into_iter().zip(written).for_each(|(index, test)| tests[index] = test);
        Ok(SuiteText { text, tests })
    }

    fn draft(&self, test: &SuiteTest, framework: Framework) -> Draft {
        let operation =
            &self.analysis.program.operations[test.test.steps[usize::from(test.hit.step)].operation];
        Draft {
            section: operation.name.clone(),
            comment: self.reason(test),
            name: self.test_name(test),
            lines: Body::write(self.analysis, framework, &test.test, &test.checks, Some(test.cleanup)),
        }
    }

    /// A program with one test for each finding, named by its number.
    pub fn reproducers(&self, findings: &[Finding<Place>], path: &Path) -> Result<SuiteText> {
        let draft = |(number, finding): (usize, &Finding<Place>)| Draft {
            section: String::new(),
            comment: String::new(),
            name: if findings.len() == 1 { "reproduce".into() } else { format!("reproduce_{number}") },
            lines: Body::write(self.analysis, Framework::Plain, &finding.test, &[], None),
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
            header += &format!(" * Build: {} */\n", in_comment(&self.build_command(compiler, path, &[])));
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
        let bodies: String =
            drafts.iter().flat_map(|draft| &draft.lines).map(|(line, _)| format!("{line}\n")).collect();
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
                head += &format!("/* {} */\n\n", draft.section);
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
                for part in code.split('\n') {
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
