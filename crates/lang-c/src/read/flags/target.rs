//! The processor that a file's flags are for.

use std::path::Path;

/// Their names end in `-gcc` or `-clang`, and they compile for the host.
const HOST_WRAPPERS: [&str; 3] = ["musl", "afl", "hfuzz"];
/// The flags that name a processor to both gcc and clang.
const CPU_FLAGS: [&str; 7] = ["-mcpu=", "-march=", "-mabi=", "-mthumb", "-mmcu=", "-mfpu=", "-mfloat-abi="];

/// A processor other than the host.
#[derive(Debug, Clone, PartialEq)]
pub struct Target {
    pub triple: String,
    pub cpu_flags: Vec<String>,
    /// Whether its compiler is clang. On bare ARM, gcc has other defaults.
    pub uses_clang: bool,
}

/// The name of a compiler, without its folder.
pub fn file_name(compiler: &Path) -> &str {
    compiler.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

impl Target {
    /// From the compiler's name, the triple that was given and the flags for the processor. The host gives none.
    pub(crate) fn of(compiler: Option<&Path>, given: Option<String>, flags: &[String]) -> Option<Self> {
        let name = compiler.map_or("", file_name);
        let has = |start: &str| flags.iter().any(|flag| flag.starts_with(start));
        let uses_clang = given.is_some() || name.contains("clang");
        let prefix = name.split_once("-gcc").or(name.split_once("-clang")).map(|(prefix, _)| prefix);
        let named = prefix.filter(|prefix| !HOST_WRAPPERS.contains(prefix)).map(String::from);
        let mut triple = given.or(named).filter(|triple| !triple.starts_with("x86_64")).or_else(|| {
            let implied = [
                (has("-mcpu=cortex") || has("-mthumb") || has("-march=arm"), "arm-none-eabi"),
                (has("-march=rv"), "riscv32-unknown-elf"),
                (has("-mmcu=at"), "avr"),
                (has("-mlongcalls"), "xtensa"),
                (has("-m32"), "i386-linux-gnu"),
                (has("-mx32"), "x86_64-linux-gnux32"),
            ];
            implied.iter().find(|(applies, _)| *applies).map(|(_, triple)| triple.to_string())
        })?;
        // One gcc serves both widths of RISC-V, whatever its name says.
        if let Some((_, rest)) = triple.split_once('-').filter(|_| triple.starts_with("riscv")) {
            let is_wide = has("-march=rv64") || (triple.starts_with("riscv64") && !has("-march=rv32"));
            triple = format!("riscv{}-{rest}", if is_wide { 64 } else { 32 });
        }
        let names_cpu = |flag: &&String| {
            CPU_FLAGS.iter().any(|start| flag.starts_with(start)) && *flag != "-mthumb-interwork"
        };
        Some(Self { triple, cpu_flags: flags.iter().filter(names_cpu).cloned().collect(), uses_clang })
    }
}
