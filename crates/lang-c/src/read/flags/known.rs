//! What each compiler flag without a value of its own means for a test on the host.

use crate::read::names::is_among;

/// They change what code means, and gcc and clang both take them. Those that end in `*` are prefixes.
const KEPT: &str = "-ansi -trigraphs -pthread -funsigned-char -fno-unsigned-char -fsigned-char -fno-signed-char \
    -fshort-enums -fno-short-enums -fshort-wchar -fno-short-wchar -fwrapv -fno-wrapv -fno-strict-overflow \
    -fno-strict-aliasing -fcommon -fno-common -fgnu89-inline -fno-gnu89-inline -fms-extensions -fpack-struct* \
    -fno-builtin* -fno-delete-null-pointer-checks -fno-asm -funsigned-bitfields -fno-signed-bitfields \
    -fsingle-precision-constant -mms-bitfields -mno-ms-bitfields";

/// Instruction sets of x86-64, each of which `-mNAME` turns on and `-mno-NAME` off.
const HOST_FEATURES: &str = "sse* ssse3 avx* bmi* sha aes vaes pclmul vpclmulqdq popcnt fma f16c lzcnt movbe adx \
    crc32 cx16 gfni mmx rdrnd rdseed";

/// They choose warnings, optimisation, debugging aids, or how the program is laid out and linked.
const HARMLESS: &str = "-c -S -E -v -w -p -pg -s -H -MD -MMD -MP -MG -M -MM -pipe -W* -O* -g* -pedantic* --pedantic* \
    -save-temps* --coverage --param=* -static* -shared* -rdynamic -pie -no-pie -nostdlib -nostartfiles -nodefaultlibs \
    -Qunused-arguments -no-canonical-prefixes -emit-pch -m64 -mtune=* -momit-leaf-frame-pointer \
    -mno-omit-leaf-frame-pointer -mfpmath=sse -mcmodel=* -mno-red-zone";

/// The same for `-fNAME` and `-fno-NAME`.
const HARMLESS_FEATURES: &str = "pic PIC pie PIE plt lto* fat-lto-objects use-ld=* use-linker-plugin function-sections \
    data-sections stack-* omit-frame-pointer diagnostics-* color-diagnostics ansi-escape-codes message-length=* \
    max-errors=* error-limit=* caret-diagnostics show-* visibility* sanitize* profile-* test-coverage coverage-* \
    file-prefix-map=* debug-* macro-prefix-map=* unwind-tables asynchronous-unwind-tables exceptions rtti inline* \
    unroll-* tree-* ipa-* vectorize slp-vectorize cf-protection* strict-* jump-tables reorder-* defer-pop merge-* \
    align-* semantic-interposition analyzer* pch-* dump-* ident tls-model=* zero-* trivial-auto-var-init=* \
    optimize-sibling-calls var-tracking* callgraph-info* record-* random-seed=* eliminate-unused-* move-loop-invariants \
    shrink-wrap* conserve-stack toplevel-reorder hardened dollars-in-identifiers signed-bitfields trapv builtin \
    input-charset=UTF-8 input-charset=utf-8 exec-charset=UTF-8 exec-charset=utf-8 hosted gcse*";

/// They look harmless, and are not.
const DECEPTIVE: &str = "-Ofast -Wl,--wrap* -Wl,-wrap* -Wl,--defsym*";

/// They say that the code is built for a machine without the host's C library.
const FOR_A_TARGET: &str = "-m* --specs* -specs* -nostdinc -nostdlibinc -nobuiltininc -ffreestanding -EL -EB";

/// Each is a warning in old compilers and an error in new ones.
pub const OLD_HABITS: [&str; 8] = [
    "implicit-function-declaration",
    "implicit-int",
    "int-conversion",
    "incompatible-pointer-types",
    "incompatible-function-pointer-types",
    "return-type",
    "return-mismatch",
    "declaration-missing-parameter-type",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    Kept,
    /// It chooses instructions of x86-64, so it is kept if the code is for the host.
    HostFeature,
    Harmless,
    ForTarget,
    Unknown,
}

pub fn meaning_of(flag: &str) -> Meaning {
    let names = |option: &str, patterns: &str| {
        let name = flag.strip_prefix(option).map(|name| name.strip_prefix("no-").unwrap_or(name));
        name.is_some_and(|name| is_among(patterns, name))
    };
    if is_among(KEPT, flag) {
        Meaning::Kept
    } else if names("-m", HOST_FEATURES) || flag.starts_with("-march=") {
        Meaning::HostFeature
    } else if is_among(DECEPTIVE, flag) {
        Meaning::Unknown
    } else if is_among(HARMLESS, flag) || names("-f", HARMLESS_FEATURES) {
        Meaning::Harmless
    } else if is_among(FOR_A_TARGET, flag) {
        Meaning::ForTarget
    } else {
        Meaning::Unknown
    }
}

/// The old habits that a flag lets pass.
pub fn habits_allowed_by(flag: &str) -> Vec<&'static str> {
    let named = flag.strip_prefix("-Wno-error=").or(flag.strip_prefix("-Wno-"));
    OLD_HABITS.into_iter().filter(|habit| flag == "-fpermissive" || named == Some(habit)).collect()
}

/// The name of a standard that old and new compilers all know.
pub fn portable_standard(name: &str) -> &str {
    match name {
        "c23" | "c2y" | "iso9899:2024" => "c2x",
        "gnu23" | "gnu2y" => "gnu2x",
        "c18" | "iso9899:2018" => "c17",
        "gnu18" => "gnu17",
        _ => name,
    }
}
