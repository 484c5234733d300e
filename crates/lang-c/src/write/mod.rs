//! Writing suites, reproducers and their build scripts as C and CMake text.

mod body;
mod cmake;
mod costly;
mod framework;
mod framework_names;
mod literals;
mod naming;
mod paths;
mod reading;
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

use casewright_model::{Finding, OperationId};
use casewright_subject::{CommentStyle, Confirmed, Draft, OutputFile, Result, Statement, words_of};

use crate::read::toolchain::run_or_fail;
use crate::worker::Unit;
use crate::worker::question::property::scope_of_call;
use body::Body;
pub(crate) use body::follow;
pub use cmake::fragment_path;
pub use framework::Framework;
pub(crate) use framework::gtest_name;
use literals::in_comment;
pub(crate) use literals::integer;
pub use paths::preludes;
pub use values::spell_integer;

const STRICT_STRINGS: &str = "
/* Without this, ASan lets a string lack its end as long as a comparison stops before that. */
const char *__asan_default_options(void) { return \"strict_string_checks=1\"; }
";

/// Writes the tests of one unit.
pub struct Writer<'a> {
    unit: &'a Unit,
    /// The folder for results, from which written build commands are seen.
    output: &'a Path,
    /// The unit's own names that the standard headers declare too.
    clashing: Vec<String>,
    /// The unit's macros that would break those headers, like one called `printf`.
    shadowing: Vec<String>,
    /// The other macros that the project defines.
    own_macros: BTreeSet<String>,
}

/// A file of tests.
#[derive(Debug, Clone, Default)]
pub struct SuiteText {
    pub text: String,
    pub tests: Vec<PlacedTest>,
}

impl SuiteText {
    /// The names of the tests, as they stand in the file.
    pub(crate) fn names_in_order(&self) -> Vec<&str> {
        self.tests.iter().map(|test| test.name.as_str()).collect()
    }
}

/// Where a test stands in its file.
#[derive(Debug, Clone, Default)]
pub struct PlacedTest {
    pub name: String,
    /// Where its function starts.
    pub line: usize,
    /// With its comment.
    pub lines: Range<usize>,
    /// The line of each check, with the check's index.
    pub check_lines: Vec<(usize, usize)>,
}

/// A C file for the folder of results.
pub fn c_file(path: &Path, text: String) -> OutputFile {
    OutputFile { path: path.into(), text, comment_style: CommentStyle::Block }
}

fn indented(lines: &[String]) -> String {
    lines
        .iter()
        .flat_map(|line| line.split('\n'))
        .map(|line| if line.is_empty() { "\n".into() } else { format!("    {line}\n") })
        .collect()
}

/// The macros that the unit, its headers and its flags leave defined.
fn macros_defined_by_project(unit: &Unit) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for text in unit.code.project_files.iter().filter_map(|path| std::fs::read(path).ok()) {
        for line in text.split(|&byte| byte == b'\n').filter(|line| line.trim_ascii_start().starts_with(b"#"))
        {
            if words_of(line).next() == Some("define") {
                names.extend(words_of(line).nth(1).map(String::from));
            }
        }
    }
    for definition in unit.code.file.flags.compile.iter().filter_map(|flag| flag.strip_prefix("-D")) {
        names.extend(words_of(definition.as_bytes()).next().map(String::from));
    }
    names.retain(|name| unit.code.macros.contains_key(name) && !name.starts_with("__"));
    names
}

impl<'a> Writer<'a> {
    pub fn new(unit: &'a Unit, output: &'a Path) -> Result<Self> {
        let probe = unit.code.work.join("headers.c");
        std::fs::write(
            &probe,
            support::HEADERS.iter().map(|header| format!("#include <{header}>\n")).collect::<String>(),
        )?;
        let text = run_or_fail(
            Command::new(&unit.code.toolchain.clang).args(["-E", "-P", "-dD", "-D_GNU_SOURCE"]).arg(&probe),
            "reading the standard headers",
        )?;
        let (directives, code): (Vec<&str>, Vec<&str>) = text.lines().partition(|line| line.starts_with('#'));
        let declared: BTreeSet<&str> = code.iter().flat_map(|line| words_of(line.as_bytes())).collect();
        let standard: BTreeSet<&str> =
            directives.iter().filter_map(|line| words_of(line.as_bytes()).nth(1)).collect();
        let shadows = |name: &&String| {
            declared.contains(name.as_str()) && !standard.contains(name.as_str()) && !name.starts_with("__")
        };
        let shadowing: Vec<String> = unit.code.macros.keys().filter(shadows).cloned().collect();
        let mut own_macros = macros_defined_by_project(unit);
        own_macros.retain(|name| !standard.contains(name.as_str()) && !shadowing.contains(name));
        let tree = &unit.code.tree;
        let is_own = |name: &&String| {
            let is_library = |function: &crate::read::syntax::Function| {
                function.body.is_none() && !unit.code.undefined.contains_key(&function.name)
            };
            let is_library_variable = tree.variables.get(*name).is_some_and(|variable| !variable.is_defined);
            !tree.functions.get(*name).is_some_and(is_library)
                && !is_library_variable
                && !unit.code.macros.contains_key(*name)
        };
        let clashing = tree
            .own_names
            .iter()
            .filter(|name| declared.contains(name.as_str()) && !tree.types.is_tag(name))
            .filter(is_own);
        Ok(Self { unit, output, clashing: clashing.cloned().collect(), shadowing, own_macros })
    }

    /// A function that takes and gives what an operation does. `body` is given what follows the name of the real one in
    /// its call, and what goes before it.
    fn wrapper(
        &self,
        operation: OperationId,
        name: &str,
        body: impl Fn(&str, &str) -> Vec<String>,
    ) -> String {
        let (unit, types) = (self.unit, &self.unit.interface.types);
        let (scope, result) = (
            scope_of_call(&unit.program, &unit.interface, operation),
            unit.interface.bindings[operation].result,
        );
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
        self.unit.code.file.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// A program with one test for each finding, named by its number.
    pub(crate) fn reproducers(&self, findings: &[Finding], path: &Path) -> SuiteText {
        let draft = |(number, finding)| self.reproduction(finding, format!("reproduce_{number}"));
        let drafts: Vec<Draft> = findings.iter().enumerate().map(draft).collect();
        self.assemble(String::new(), self.sanitizer_options(), &drafts, Framework::Plain, path)
    }

    /// What a reproducer needs for ASan to be as strict with strings as a worker is.
    fn sanitizer_options(&self) -> &'static str {
        let mut called = self.unit.code.facts.effects.values().flat_map(|effects| &effects.functions);
        let compares_strings = called.any(|name| name.starts_with("str") && name.ends_with("cmp"));
        if compares_strings { STRICT_STRINGS } else { "" }
    }

    fn reproduction(&self, finding: &Finding, name: String) -> Draft {
        let statements = Body::write(self.unit, &finding.test, &[], None);
        Draft { section: String::new(), comment: String::new(), name, statements }
    }

    /// The program that shows one finding, as it goes to `path`.
    pub fn reproducer(&self, confirmed: &Confirmed, path: &Path) -> String {
        let Finding { kind, location: place, relaxations, .. } = &confirmed.finding;
        let file = in_comment(&place.file.file_name().unwrap_or_default().to_string_lossy());
        let mut header = format!(
            "/* {file}:{}: {} in {}, found by casewright.\n",
            place.line,
            kind.name(),
            place.function
        );
        if !relaxations.is_empty() {
            let needs: Vec<_> = relaxations.iter().map(|relaxation| relaxation.need()).collect();
            header += &format!(" * This is only a hint: it needs {}.\n", needs.join(", and "));
        }
        header += &format!(" * {} */\n", self.build_line(&confirmed.command, path, &[]));
        let draft = self.reproduction(&confirmed.finding, "reproduce".into());
        self.assemble(header, self.sanitizer_options(), &[draft], Framework::Plain, path).text
    }

    /// `helpers` go before the tests.
    fn assemble(
        &self,
        header: String,
        helpers: &str,
        drafts: &[Draft],
        framework: Framework,
        path: &Path,
    ) -> SuiteText {
        self.assemble_with(header, helpers, drafts, framework, path, false)
    }

    fn assemble_with(
        &self,
        header: String,
        helpers: &str,
        drafts: &[Draft],
        framework: Framework,
        path: &Path,
        stubs_always_write: bool,
    ) -> SuiteText {
        let checks = self.checks_for(framework);
        let statements = drafts.iter().flat_map(|draft| &draft.statements);
        let bodies: String = statements.map(|statement| checks.translate(&statement.code) + "\n").collect();
        let bodies = bodies + helpers;
        let names: Vec<&str> = drafts.iter().map(|draft| draft.name.as_str()).collect();
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let (before, after) =
            self.surroundings(&self.include_path(folder), &bodies, &names, framework, stubs_always_write);
        let mut text = header + &before + helpers;
        let mut line = text.matches('\n').count() + 1;
        let mut tests = Vec::new();
        let mut section = "";
        for draft in drafts {
            let mut head = String::from("\n");
            if std::mem::replace(&mut section, &draft.section) != draft.section {
                head += &format!("/* {} */\n\n", in_comment(&draft.section));
            }
            if !draft.comment.is_empty() {
                head += &format!("/* {} */\n", draft.comment);
            }
            let start = line + head.matches('\n').count();
            head += &framework.open_test(self, &draft.name);
            let mut test = PlacedTest {
                name: draft.name.clone(),
                line: start,
                lines: line..line,
                check_lines: Vec::new(),
            };
            line += head.matches('\n').count();
            text += &head;
            for Statement { code, check } in &draft.statements {
                for part in checks.translate(code).split('\n') {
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
        SuiteText { text: text + &after, tests }
    }
}
