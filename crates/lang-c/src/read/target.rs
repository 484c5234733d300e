//! What a test on the host can take over from the processor that the code is really for.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use casewright_subject::{Result, words_of};

use crate::read::flags::{Flags, TargetProcessor, file_name};
use crate::read::includes::is_system_file;
use crate::read::macros::{Macros, read_macros};
use crate::read::source::SourceFile;
use crate::read::toolchain::Toolchain;
use crate::read::tools::run;

/// The prefixes of the macros by which code knows its processor. Only these are taken over, because others would
/// call for headers that the host lacks.
const PROCESSOR_MACROS: &str = "__arm __thumb __THUMB __ARM_ARCH __ARM_FP __ARM_PCS __ARM_EABI __ARMEL __VFP_FP __SOFTFP \
    __aarch64 __riscv __AVR __MSP430 __XTENSA __xtensa __mips __MIPS __powerpc __PPC";
/// Types, each with the macro for its size.
const SIZES: [(&str, &str); 5] = [
    ("int", "__SIZEOF_INT__"),
    ("long", "__SIZEOF_LONG__"),
    ("a pointer", "__SIZEOF_POINTER__"),
    ("double", "__SIZEOF_DOUBLE__"),
    ("wchar_t", "__SIZEOF_WCHAR_T__"),
];
/// What Xtensa's gcc predefines, for clangs that do not know the processor.
const XTENSA: &str = "#define __XTENSA__ 1\n#define __xtensa__ 1\n#define __CHAR_UNSIGNED__ 1\n\
    #define __SIZEOF_INT__ 4\n#define __SIZEOF_LONG__ 4\n#define __SIZEOF_POINTER__ 4\n";

impl TargetProcessor {
    /// What its compiler would predefine, as far as clang can tell.
    fn likely_macros(&self, toolchain: &Toolchain) -> Option<Macros> {
        let is_bare_arm = ["arm", "thumb"].iter().any(|start| self.triple.starts_with(start))
            && self.triple.contains("eabi")
            && !self.triple.contains("linux");
        let mut flags = vec![format!("--target={}", self.triple)];
        if is_bare_arm && !self.uses_clang {
            flags.extend(["-fshort-enums".into(), "-mfloat-abi=soft".into()]);
        }
        // Older clangs refuse RISC-V's newer extensions, such as `_zicsr`.
        let basic = self.cpu_flags.iter().map(|flag| flag.split('_').next().unwrap_or(flag).to_string());
        let mut attempts = [self.cpu_flags.clone(), basic.collect(), Vec::new()].into_iter();
        let known =
            attempts.find_map(|cpu| toolchain.predefined(&toolchain.clang, &[flags.clone(), cpu].concat()));
        known.or_else(|| self.triple.starts_with("xtensa").then(|| read_macros(XTENSA)))
    }
}

impl Flags {
    /// What the project's own compiler predefines, if that is a gcc or a clang that is installed here.
    pub(crate) fn ask_compiler(&self, toolchain: &Toolchain) -> Option<Macros> {
        let compiler = self.compiler.as_deref().filter(|compiler| takes_gcc_flags(compiler))?;
        let mut flags: Vec<String> =
            self.dropped.iter().filter(|flag| flag.starts_with("-m")).cloned().collect();
        if let Some(target) = self.target.as_ref().filter(|target| target.uses_clang) {
            flags.push(format!("--target={}", target.triple));
        }
        toolchain.predefined(compiler, &flags)
    }
}

fn takes_gcc_flags(compiler: &Path) -> bool {
    let name = file_name(compiler);
    ["gcc", "clang"].iter().any(|family| name.contains(family)) || name == "cc" || name.ends_with("-cc")
}

/// How the target's numbers differ from the host's.
fn differences(theirs: &Macros, ours: &Macros) -> Vec<String> {
    let mut found = Vec::new();
    for (what, name) in SIZES {
        if let Some(there) = theirs.get(name)
            && let Some(here) = ours.get(name)
            && there != here
        {
            found.push(format!("{what} has{there} bytes there and{here} here"));
        }
    }
    if theirs.get("__BYTE_ORDER__").is_some_and(|order| order.contains("BIG")) {
        found.push("it is big-endian and the host is not".into());
    }
    found
}

/// What a source takes over from its target.
#[derive(Default)]
pub struct Adoption {
    /// Definitions of the processor's macros that the code asks for.
    pub definitions: String,
    pub warnings: Vec<String>,
}

impl Adoption {
    /// Defines those of the `needed` macros that name the processor, and warns of the others.
    fn add_macros(&mut self, target: &str, needed: &Macros) {
        let mut missed = Vec::new();
        for (name, value) in needed {
            if PROCESSOR_MACROS.split_whitespace().any(|start| name.starts_with(start)) {
                self.definitions += &format!("#define {name}{value}\n");
            } else if name != "__CHAR_UNSIGNED__" {
                missed.push(name.as_str());
            }
        }
        if !self.definitions.is_empty() {
            self.definitions.insert_str(0, &format!("/* As on {target}. */\n"));
        }
        if !missed.is_empty() {
            self.warnings
                .push(format!("these macros of {target} are not defined here: {}", missed.join(", ")));
        }
    }
}

impl SourceFile {
    /// Gives the file its target's `char`, enums and macros.
    ///
    /// `asked` are the macros that the project's own compiler predefines, if that could be asked.
    pub(crate) fn adopt_target(
        &mut self,
        toolchain: &Toolchain,
        asked: Option<&Macros>,
        stem: &Path,
    ) -> Result<Adoption> {
        let mut adoption = Adoption::default();
        let compiler = self.flags.compiler.clone().unwrap_or_default();
        let target = self.flags.target.clone();
        let name = target.as_ref().map_or(file_name(&compiler), |target| &target.triple);
        let theirs = match (asked, &target) {
            (Some(macros), None) if macros.contains_key("__x86_64__") => return Ok(adoption),
            (None, None) if name.is_empty() || takes_gcc_flags(&compiler) => return Ok(adoption),
            (Some(macros), _) => Some(macros.clone()),
            (None, target) => target.as_ref().and_then(|target| target.likely_macros(toolchain)),
        };
        let Some(theirs) = theirs else {
            adoption.warnings.push(format!(
                "nothing is known of {name}: the sizes of its types, the sign of its char and its macros are taken to be the host's"
            ));
            return Ok(adoption);
        };
        if asked.is_none() && self.flags.compiler.is_some() {
            adoption.warnings.push(format!(
                "{} cannot be asked here, so its types and macros are taken to be the usual ones for {name}",
                file_name(&compiler)
            ));
        }
        let ours = toolchain.predefined(&toolchain.clang, &[]).unwrap_or_default();
        let differences = differences(&theirs, &ours);
        if !differences.is_empty() && self.flags.cross_build.is_none() {
            adoption
                .warnings
                .push(format!("tests run on the host, not on {name}: {}", differences.join(", ")));
        }
        self.adopt_types(&theirs, &mut adoption);
        let mentioned = self.words_in_project(toolchain, stem)?;
        let mut needed = theirs;
        needed.retain(|name, _| !ours.contains_key(name) && mentioned.contains(name));
        adoption.add_macros(name, &needed);
        Ok(adoption)
    }

    /// Adds the flags that give `char` and enums the sign and size that the target's macros tell of.
    fn adopt_types(&mut self, theirs: &Macros, adoption: &mut Adoption) {
        let has_short_enums = theirs.get("__ARM_SIZEOF_MINIMAL_ENUM").is_some_and(|size| size.trim() == "1");
        let is_char_unsigned = theirs.contains_key("__CHAR_UNSIGNED__");
        for (applies, flag) in [(has_short_enums, "-fshort-enums"), (is_char_unsigned, "-funsigned-char")] {
            if applies && !self.flags.has(flag) {
                // It goes first, so that flags which the user gave win.
                self.flags.compile.insert(0, flag.into());
            }
        }
        if is_char_unsigned && !self.flags.has("-fsigned-char") {
            adoption.warnings.push(
                "plain char is unsigned on the target and signed on the host, so build the tests with -funsigned-char".into(),
            );
        }
    }

    /// The words of the file and of its project's headers, even if it does not compile yet.
    fn words_in_project(&self, toolchain: &Toolchain, stem: &Path) -> Result<BTreeSet<String>> {
        let mut command = Command::new(&toolchain.clang);
        command.args(["-M", "-MG"]).args(self.original_flags("", stem)?);
        let rule = run(command.arg(&self.path))?.stdout;
        let files = shlex::split(&rule.replace("\\\n", " ")).unwrap_or_default();
        let own =
            files.iter().skip(1).filter(|file| !is_system_file(Path::new(file), &toolchain.own_folders));
        let texts: Vec<Vec<u8>> = own.filter_map(|file| std::fs::read(file).ok()).collect();
        Ok(texts.iter().flat_map(|text| words_of(text)).map(String::from).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flags_say_more_than_the_compilers_name() {
        for (compiler, flags, triple) in [
            ("riscv64-zephyr-elf-gcc", "-march=rv32imac", Some("riscv32-zephyr-elf")),
            ("riscv-none-elf-gcc", "", Some("riscv32-none-elf")),
            ("riscv-none-elf-gcc", "-march=rv64gc", Some("riscv64-none-elf")),
            ("gcc", "-m32", Some("i386-linux-gnu")),
            ("x86_64-linux-gnu-gcc-12", "-m32", Some("i386-linux-gnu")),
            ("x86_64-linux-gnu-gcc-12", "-march=native", None),
        ] {
            let target = TargetProcessor::of(Some(Path::new(compiler)), None, &[flags.to_string()]);
            assert_eq!(target.map(|target| target.triple).as_deref(), triple, "{compiler} {flags}");
        }
    }
}
