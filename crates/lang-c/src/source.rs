//! Gets one C file through the preprocessor and the parser, with whatever it needs to compile on the host.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{Error, Result};
use crate::flags::{Flags, Target};
use crate::limits::MAX_SOURCE_BYTES;
use crate::screening::{preprocess, try_parser};
use crate::syntax::{Kind, Original, Tree, parse};
use crate::toolchain::{Toolchain, run, run_or_fail};

const CPP_EXTENSIONS: [&str; 9] = ["cc", "cpp", "cxx", "c++", "C", "hpp", "hh", "hxx", "mm"];

/// Old code relies on these, and newer clangs made them errors.
pub const LENIENT: [&str; 6] = [
    "-w",
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=int-conversion",
    "-Wno-error=incompatible-function-pointer-types",
    "-fbracket-depth=4096",
];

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

#[derive(Debug, Clone, PartialEq)]
pub struct SourceFile {
    pub path: PathBuf,
    pub flags: Flags,
}

pub struct Prepared {
    pub tree: Tree,
    /// C text that has to come before the file.
    pub prelude: String,
    pub warnings: Vec<String>,
}

pub fn words_of(text: &[u8]) -> impl Iterator<Item = &str> {
    let words = text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    words.filter(|word| !word.is_empty()).filter_map(|word| std::str::from_utf8(word).ok())
}

/// Each macro's name, with the rest of its definition.
fn read_macros(listing: &str) -> BTreeMap<String, String> {
    let definitions = listing.lines().filter_map(|line| line.strip_prefix("#define "));
    definitions
        .map(|line| line.split_at(line.find([' ', '(']).unwrap_or(line.len())))
        .map(|(a, b)| (a.into(), b.into()))
        .collect()
}

impl SourceFile {
    fn check(&self) -> Result<()> {
        let name = self.path.display();
        let refuse = |why: String| Err(Error::Input(why));
        let metadata = std::fs::metadata(&self.path)
            .map_err(|error| Error::Input(format!("cannot read {name}: {error}")))?;
        match self.path.extension().and_then(|extension| extension.to_str()) {
            _ if !metadata.is_file() => refuse(format!("{name} is not a file")),
            Some(extension) if CPP_EXTENSIONS.contains(&extension) => {
                refuse(format!("{name} is C++, and casewright reads only C"))
            }
            _ if metadata.len() > MAX_SOURCE_BYTES => {
                refuse(format!("{name} is larger than the limit of {} MB", MAX_SOURCE_BYTES >> 20))
            }
            _ if self.path.to_str().is_none_or(|path| path.contains(['"', '\n', '\\'])) => {
                refuse(format!("{name} has a path that an #include line cannot hold; rename it"))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn own_folder_flag(&self) -> String {
        format!("-iquote{}", Path::new(".").join(&self.path).with_file_name("").display())
    }

    /// A changed copy of the file, which still finds the headers beside the original.
    pub(crate) fn copy_at(&self, path: PathBuf) -> Self {
        let mut flags = self.flags.clone();
        flags.compile.insert(0, self.own_folder_flag());
        Self { path, flags }
    }

    /// The flags for the file as written. `stem` names its temporary files.
    pub fn original_flags(&self, prelude: &str, stem: &Path) -> Result<Vec<OsString>> {
        let mut flags: Vec<OsString> = LENIENT.iter().map(OsString::from).collect();
        if !prelude.is_empty() {
            let path = stem.with_extension("prelude.h");
            std::fs::write(&path, prelude)?;
            flags.extend(["-include".into(), path.into()]);
        }
        flags.extend(self.flags.compile.iter().map(OsString::from).chain(["-x".into(), "c".into()]));
        Ok(flags)
    }

    pub fn preprocessed_flags(&self) -> Vec<OsString> {
        LENIENT.iter().map(OsString::from).chain(self.flags.after_preprocessing()).collect()
    }

    /// The macros that are defined at the end of the file.
    pub fn macros(
        &self,
        toolchain: &Toolchain,
        prelude: &str,
        stem: &Path,
    ) -> Result<BTreeMap<String, String>> {
        let mut command = Command::new(&toolchain.clang);
        command.args(["-E", "-dM"]).args(self.original_flags(prelude, stem)?).arg(&self.path);
        Ok(read_macros(&run_or_fail(&mut command, "listing macros")?))
    }

    /// `is_unit` asks for the places in the file as written too, which costs a second parse.
    pub fn prepare(&self, toolchain: &Toolchain, stem: &Path, is_unit: bool) -> Result<Prepared> {
        self.check()?;
        let mut warnings = Vec::new();
        if !self.flags.dropped.is_empty() {
            warnings.push(format!("flags for the target are left out: {}", self.flags.dropped.join(" ")));
        }
        let mut prelude = match &self.flags.target {
            Some(target) => self.target_prelude(toolchain, target, stem, &mut warnings)?,
            None => String::new(),
        };
        let mut attempt = self.read(toolchain, &prelude, stem, is_unit)?;
        if attempt.is_err() {
            let text = std::fs::read(stem.with_extension("i")).unwrap_or_default();
            let words: BTreeSet<&str> = words_of(&text).collect();
            let used: Vec<_> = VENDOR_KEYWORDS.iter().filter(|(word, _)| words.contains(word)).collect();
            if !used.is_empty() {
                prelude += "/* Keywords of the target's compiler. */\n";
                prelude.extend(used.iter().map(|(word, meaning)| format!("#define {word}{meaning}\n")));
                let names: Vec<_> = used.iter().map(|(word, _)| *word).collect();
                warnings.push(format!("vendor keywords are defined away: {}", names.join(", ")));
                attempt = self.read(toolchain, &prelude, stem, is_unit)?;
            }
        }
        let has_assembly = match &attempt {
            Ok(tree) => self.flags.target.is_some() && holds_instructions(tree),
            Err(message) => message.contains("asm"),
        };
        if has_assembly {
            prelude += &host_includes(&prelude);
            prelude += WITHOUT_ASSEMBLY;
            warnings.push("inline assembly for the target is left out, so its effects are not tested".into());
            attempt = self.read(toolchain, &prelude, stem, is_unit)?;
        }
        match attempt {
            Ok(tree) => Ok(Prepared { tree, prelude, warnings }),
            Err(message) => Err(self.explain(toolchain, &prelude, stem, &message)?),
        }
    }

    pub(crate) fn read(
        &self,
        toolchain: &Toolchain,
        prelude: &str,
        stem: &Path,
        is_unit: bool,
    ) -> Result<std::result::Result<Tree, String>> {
        let (mut flags, preprocessed) = (self.original_flags(prelude, stem)?, stem.with_extension("i"));
        if let Err(errors) = preprocess(toolchain, &self.path, &flags, &preprocessed)? {
            return Ok(Err(errors));
        }
        flags.extend(["-resource-dir".into(), toolchain.resource_dir.clone().into()]);
        let original = is_unit.then_some(Original { path: &self.path, flags: &flags });
        let plain_flags =
            [self.preprocessed_flags(), vec!["-undef".into(), "-x".into(), "c".into()]].concat();
        // libclang tells the errors again, in the form that callers look into.
        let _ = try_parser(toolchain, &self.path, &plain_flags, &preprocessed)?;
        Ok(parse(&preprocessed, &plain_flags, original))
    }

    /// The compiler's own message, on the file as the user knows it.
    fn explain(&self, toolchain: &Toolchain, prelude: &str, stem: &Path, problem: &str) -> Result<Error> {
        let name = self.path.display();
        let compile = |language: &str| -> Result<_> {
            let flags = self.original_flags(prelude, stem)?;
            run(Command::new(&toolchain.clang)
                .args(["-fsyntax-only", "-ferror-limit=5"])
                .args(flags)
                .args(["-x", language])
                .arg(&self.path))
        };
        let output = compile("c")?;
        Ok(Error::Input(match output.success() {
            true => format!("cannot read {name}: {problem}"),
            false if compile("c++")?.success() => format!("{name} is C++, and casewright reads only C"),
            false => format!(
                "{name} does not compile (compiler flags go after `--`, or come from the build folder with -p):\n{}",
                output.stderr.trim_end()
            ),
        }))
    }

    /// Defines the macros by which code recognises its processor, where the code asks for them.
    fn target_prelude(
        &self,
        toolchain: &Toolchain,
        target: &Target,
        stem: &Path,
        warnings: &mut Vec<String>,
    ) -> Result<String> {
        let list = |flags: &[String]| {
            run(Command::new(&toolchain.clang).args(["-E", "-dM", "-x", "c", "/dev/null"]).args(flags))
        };
        let theirs = read_macros(
            &list(&[vec![format!("--target={}", target.triple)], target.cpu_flags.clone()].concat())?.stdout,
        );
        let ours = read_macros(&list(&[])?.stdout);
        let widths =
            [("int", "__SIZEOF_INT__"), ("long", "__SIZEOF_LONG__"), ("a pointer", "__SIZEOF_POINTER__")];
        let differences: Vec<String> = (widths.iter())
            .filter_map(|(what, name)| Some((what, theirs.get(*name)?, ours.get(*name)?)))
            .filter(|(_, theirs, ours)| theirs != ours)
            .map(|(what, theirs, ours)| format!("{what} has{theirs} bytes there and{ours} here"))
            .collect();
        if !differences.is_empty() {
            warnings.push(format!(
                "tests run on the host, not on {}: {}",
                target.triple,
                differences.join(", ")
            ));
        }
        if self.flags.compile.iter().any(|flag| flag == "-funsigned-char") {
            warnings.push("plain char is unsigned on the target and signed on the host, so build the tests with -funsigned-char".into());
        }

        let mut command = Command::new(&toolchain.clang);
        let rule =
            run(command.args(["-MM", "-MG"]).args(self.original_flags("", stem)?).arg(&self.path))?.stdout;
        let files = shlex::split(&rule.replace("\\\n", " ")).unwrap_or_default();
        let texts: Vec<Vec<u8>> = files.iter().skip(1).filter_map(|file| std::fs::read(file).ok()).collect();
        let mentioned: BTreeSet<&str> = texts.iter().flat_map(|text| words_of(text)).collect();
        let names_processor = |name: &str| {
            ["__arm", "__thumb", "__ARM_ARCH", "__riscv", "__AVR", "__MSP430", "__aarch64"]
                .iter()
                .any(|start| name.starts_with(start))
        };
        let definitions: String = (theirs.iter())
            .filter(|(name, _)| names_processor(name) && mentioned.contains(name.as_str()))
            .map(|(name, value)| format!("#define {name}{value}\n"))
            .collect();
        Ok(if definitions.is_empty() {
            definitions
        } else {
            format!("{}/* As on {}. */\n{definitions}", host_includes(""), target.triple)
        })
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
