//! Finds what a C file needs to compile on the host: its standard, and remedies for what only its own compiler reads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use casewright_subject::{Error, Result, words_of};

use crate::read::flags::OLD_HABITS;
use crate::read::includes::{files_named_in, is_system_file};
use crate::read::macros::Macros;
use crate::read::source::SourceFile;
use crate::read::syntax::{Kind, Tree};
use crate::read::toolchain::Toolchain;
use crate::read::tools::run;

/// For a file whose flags name no standard, in the order in which they are tried.
const STANDARDS: [&str; 2] = ["gnu17", "gnu2x"];
/// Compilers before clang 15 and gcc 13 read C23 without its `bool`, `true` and `false`.
const BOOLEANS: &str = "#include <stdbool.h>\n";
const ONLY_IN_CPP: [&str; 6] = ["class", "namespace", "template", "using", "operator", "new"];
const NEW_IN_C23: [&str; 6] = ["nullptr", "constexpr", "static_assert", "thread_local", "alignas", "alignof"];

/// Words of IAR's, Keil's, SDCC's, TI's and Microchip's compilers, with what they become on the host.
const VENDOR_KEYWORDS: [(&str, &str); 27] = [
    ("__no_init", ""),
    ("__ramfunc", ""),
    ("__root", ""),
    ("__interrupt", ""),
    ("__irq", ""),
    ("__fiq", ""),
    ("__task", ""),
    ("__monitor", ""),
    ("__noreturn", ""),
    ("__near", ""),
    ("__far", ""),
    ("__huge", ""),
    ("__flash", ""),
    ("__eeprom", ""),
    ("__xdata", ""),
    ("__idata", ""),
    ("__pdata", ""),
    ("__code", ""),
    ("__reentrant", ""),
    ("__persistent", ""),
    ("__packed", ""),
    ("__intrinsic", ""),
    ("__stackless", ""),
    ("__weak", " __attribute__((weak))"),
    ("__forceinline", " __inline__"),
    ("__bit", " unsigned char"),
    ("__at", "(address)"),
];

const WITHOUT_ASSEMBLY: &str = "\
/* The target's assembly does not run on the host, so each statement of it does nothing. */
static __inline__ void target_assembly(void) {}
#define target_assembly(...) target_assembly()
#define __asm__ (void)target_assembly
#define __asm (void)target_assembly
#define asm (void)target_assembly
#define volatile(...)
#define __volatile__(...)
";

/// Read before the target's macros are set, which would confuse the host's headers.
const HOST_HEADERS: [&str; 8] = ["assert", "limits", "math", "stddef", "stdint", "stdio", "stdlib", "string"];

pub struct Prepared {
    /// With every flag that it was found to need.
    pub file: SourceFile,
    pub tree: Tree,
    /// C text that has to come before the file.
    pub prelude: String,
    /// The file and the headers that it takes in, without the system's.
    pub project_files: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

/// One way to read a file.
#[derive(Clone)]
struct Attempt<'a> {
    toolchain: &'a Toolchain,
    stem: &'a Path,
    is_unit: bool,
    file: SourceFile,
    prelude: String,
    warnings: Vec<String>,
}

/// The tree, or the first error.
type TreeOrError = std::result::Result<Tree, String>;

/// The standard that a compiler with these macros has by default.
fn default_standard(macros: &Macros) -> &'static str {
    match macros.get("__STDC_VERSION__").map(|version| version.trim()) {
        Some("199901L") => "gnu99",
        Some("201112L") => "gnu11",
        Some(version) if version > "201710L" => "gnu2x",
        _ => "gnu17",
    }
}

impl SourceFile {
    /// `is_unit` asks for the places in the file as written too, which costs a second parse.
    pub fn prepare(&self, toolchain: &Toolchain, stem: &Path, is_unit: bool) -> Result<Prepared> {
        self.check()?;
        let mut file = self.clone();
        let asked = file.flags.ask_compiler(toolchain);
        let adoption = file.adopt_target(toolchain, asked.as_ref(), stem)?;
        let prelude = match adoption.definitions.as_str() {
            "" => String::new(),
            definitions => host_includes("") + definitions,
        };
        let warnings = [self.flags.warnings(), adoption.warnings].concat();
        let start = Attempt { toolchain, stem, is_unit, file, prelude, warnings };

        let own = self.flags.standard().or(asked.as_ref().map(default_standard)).unwrap_or(STANDARDS[0]);
        let mut first = start.under(own);
        let problem = match first.read_with_remedies()? {
            Ok(tree) => return Ok(first.finish(tree)),
            Err(problem) => problem,
        };
        if self.flags.standard().is_none() {
            for standard in STANDARDS.into_iter().filter(|standard| *standard != own) {
                let mut attempt = start.under(standard);
                if let Ok(tree) = attempt.read_with_remedies()? {
                    return Ok(attempt.finish(tree));
                }
            }
        }
        Err(first.explain(&problem)?)
    }
}

impl Attempt<'_> {
    fn under(&self, standard: &str) -> Self {
        let mut attempt = self.clone();
        attempt.file.flags.set_standard(standard);
        attempt
    }

    fn finish(self, tree: Tree) -> Prepared {
        let mut project_files = files_named_in(&tree.text);
        let prelude = self.stem.with_extension("prelude.h");
        project_files.retain(|path| *path != prelude && !is_system_file(path, &self.toolchain.own_folders));
        Prepared { file: self.file, tree, prelude: self.prelude, project_files, warnings: self.warnings }
    }

    /// Also lets pass the old habits that the file has, so that newer compilers build its suite.
    fn read(&mut self) -> Result<TreeOrError> {
        let (reading, messages) =
            self.file.read_and_warn(self.toolchain, &self.prelude, self.stem, self.is_unit)?;
        if reading.is_ok() {
            let mut habits: Vec<&str> =
                OLD_HABITS.into_iter().filter(|habit| messages.contains(&format!("[-W{habit}]"))).collect();
            // Compilers differ in the names of these. `return-type` also has cases that are no error anywhere.
            habits.retain(|habit| *habit != "return-type");
            if ["should return a value", "should not return a value"]
                .iter()
                .any(|text| messages.contains(text))
            {
                habits.extend(["return-type", "return-mismatch"]);
            }
            if habits.contains(&"incompatible-function-pointer-types") {
                habits.push("incompatible-pointer-types");
            }
            for habit in habits {
                self.file.flags.allow(habit);
            }
        }
        Ok(reading)
    }

    fn read_with_remedies(&mut self) -> Result<TreeOrError> {
        let mut reading = self.read()?;
        if let Err(message) = &reading
            && self.drop_refused_flags(message)
        {
            reading = self.read()?;
        }
        if reading.is_err() && self.define_missing_keywords() {
            reading = self.read()?;
        }
        let has_foreign_assembly = match &reading {
            Ok(tree) => {
                holds_instructions(tree) && (self.file.flags.target.is_some() || !self.assembles()?)
            }
            Err(message) => message.contains("asm"),
        };
        if has_foreign_assembly {
            self.prelude += &host_includes(&self.prelude);
            self.prelude += WITHOUT_ASSEMBLY;
            self.warnings
                .push("inline assembly for the target is left out, so its effects are not tested".into());
            reading = self.read()?;
        }
        Ok(reading)
    }

    /// Leaves out the processors and instruction sets that are newer than this clang. Gives whether there were any.
    fn drop_refused_flags(&mut self, errors: &str) -> bool {
        let is_refused = |flag: &String| {
            let value = flag.strip_prefix("-march=").unwrap_or(flag);
            flag.starts_with("-m") && errors.contains(&format!("'{value}'"))
        };
        let refused: Vec<String> = self.file.flags.compile.extract_if(.., |flag| is_refused(flag)).collect();
        if !refused.is_empty() {
            self.warnings.push(format!("this clang does not know {}, which is left out", refused.join(" ")));
        }
        !refused.is_empty()
    }

    /// Gives whether the file uses any.
    fn define_missing_keywords(&mut self) -> bool {
        let text = std::fs::read(self.stem.with_extension("i")).unwrap_or_default();
        let words: BTreeSet<&str> = words_of(&text).collect();
        let length = self.prelude.len();
        if self.is_c23() && ["bool", "true", "false"].iter().any(|word| words.contains(word)) {
            self.prelude += BOOLEANS;
        }
        let used: Vec<_> = VENDOR_KEYWORDS.iter().filter(|(word, _)| words.contains(word)).collect();
        if !used.is_empty() {
            self.prelude += "/* Keywords of the target's compiler. */\n";
            self.prelude.extend(used.iter().map(|(word, meaning)| format!("#define {word}{meaning}\n")));
            let names: Vec<_> = used.iter().map(|(word, _)| *word).collect();
            self.warnings.push(format!("vendor keywords are defined away: {}", names.join(", ")));
        }
        self.prelude.len() > length
    }

    fn is_c23(&self) -> bool {
        self.file.flags.standard().is_some_and(|standard| standard.ends_with("2x"))
    }

    /// Whether the host's assembler takes the file's inline assembly, which no parser looks into.
    fn assembles(&self) -> Result<bool> {
        let mut command = Command::new(&self.toolchain.clang);
        command.args(self.file.original_flags(&self.prelude, self.stem)?).arg(&self.file.path);
        let output = run(command.args(["-c", "-o"]).arg(self.stem.with_extension("assembled.o")))?;
        Ok(output.success() || !output.stderr.contains("<inline asm>"))
    }

    /// The compiler's own message, on the file as the user knows it.
    fn explain(&self, problem: &str) -> Result<Error> {
        let name = self.file.path.display();
        let flags = self.file.original_flags(&self.prelude, self.stem)?;
        let compile = |language: &[&str]| {
            let mut command = Command::new(&self.toolchain.clang);
            run(command
                .args(["-fsyntax-only", "-ferror-limit=5"])
                .args(&flags)
                .args(language)
                .arg(&self.file.path))
        };
        let output = compile(&[])?;
        if output.success() {
            return Ok(Error::Input(format!("cannot read {name}: {problem}")));
        }
        let text = std::fs::read(&self.file.path)?;
        let has_any = |words: &[&str]| words_of(&text).any(|word| words.contains(&word));
        let may_be_c23 = (self.is_c23() || has_any(&NEW_IN_C23)) && !has_any(&ONLY_IN_CPP);
        if !may_be_c23 && compile(&["-x", "c++", "-std=gnu++17"])?.success() {
            return Ok(Error::Input(format!("{name} is C++, and casewright reads only C")));
        }
        let advice = match may_be_c23 {
            true => "; if it is C23, CASEWRIGHT_CLANG can name a newer clang",
            false => "",
        };
        Ok(Error::Input(format!(
            "{name} does not compile (compiler flags go after `--`, or come from the build folder with -p{advice}):\n{}",
            output.stderr.trim_end()
        )))
    }
}

fn host_includes(prelude: &str) -> String {
    let lines = HOST_HEADERS.iter().map(|header| format!("#include <{header}.h>\n"));
    lines.filter(|line| !prelude.contains(line)).collect()
}

/// Whether any assembly statement is more than an empty compiler barrier.
fn holds_instructions(tree: &Tree) -> bool {
    let is_barrier = |text: String| text.split_once('"').is_some_and(|(_, rest)| rest.starts_with('"'));
    let mut bodies = tree.functions.values().filter_map(|function| function.body.as_ref());
    bodies.any(|body| body.any(&|node| node.kind == Kind::Asm && !is_barrier(tree.expanded(node))))
}
