//! Makes a suite build on a target too, which may have no operating system. Its C stands in `support/portable.c`.

use super::Writer;
use super::assemble::FileParts;
use super::framework::Framework;
use super::runner::REPRODUCER_TEST;
use super::template::sections;

const PORTABLE: &str = include_str!("../../support/portable.c");
/// The files whose parts may need the host.
const HOSTED: [&str; 2] = [include_str!("../../support/pieces.c"), include_str!("../../support/runners.c")];
/// The headers that only those parts need, and that a small C library may lack.
const LINUX_HEADERS: [&str; 5] = ["signal.h", "sys/syscall.h", "sys/time.h", "sys/wait.h", "unistd.h"];
/// Linux has only the second call on most 32-bit processors.
const MMAP_FALLBACK: &str = "#ifndef SYS_mmap\n#define SYS_mmap SYS_mmap2\n#endif\n";

/// `text` with each part that needs the host under a condition, beside what stands in for it elsewhere.
fn with_alternatives(mut text: String) -> String {
    let hosted: Vec<_> = HOSTED.into_iter().flat_map(sections).collect();
    for alternative in sections(PORTABLE) {
        let Some((name, condition)) = alternative.heading.split_once(' ') else { continue };
        let otherwise =
            if alternative.code.is_empty() { String::new() } else { format!("#else\n{}", alternative.code) };
        for part in hosted.iter().filter(|part| part.heading.split(' ').any(|word| word == name)) {
            text = text.replace(part.code, &format!("#ifdef {condition}\n{}{otherwise}#endif\n", part.code));
        }
    }
    text
}

/// `text` with the `#include` lines for Linux's headers under a condition.
fn with_conditional_headers(text: &str) -> String {
    let needs_linux =
        |line: &str| LINUX_HEADERS.iter().any(|header| line == format!("#include <{header}>\n"));
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let mut result = String::new();
    for group in lines.chunk_by(|a, b| needs_linux(a) == needs_linux(b)) {
        let code = group.concat();
        if needs_linux(group[0]) {
            let fallback = if code.contains("sys/syscall.h") { MMAP_FALLBACK } else { "" };
            result += &format!("#ifdef __linux__\n{code}{fallback}#endif\n");
        } else {
            result += &code;
        }
    }
    result
}

impl Writer<'_> {
    /// The headers, helpers or runner of a file with these `parts`, in a form that also builds on the target.
    ///
    /// Only a plain suite that is verified on a target needs that form. Any other file keeps its `text`.
    pub(super) fn portable(&self, text: String, parts: &FileParts) -> String {
        let has_target = self.unit.code.file.flags.cross_build.is_some();
        let is_reproducer = matches!(parts.drafts, [only] if only.name == REPRODUCER_TEST);
        if has_target && parts.framework == Framework::Plain && !is_reproducer {
            with_conditional_headers(&with_alternatives(text))
        } else {
            text
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_alternative_stands_in_for_a_part_that_exists() {
        let text = with_alternatives(HOSTED.concat());
        for alternative in sections(PORTABLE) {
            assert!(text.contains(&format!("{}#endif\n", alternative.code)), "{}", alternative.heading);
        }
    }
}
