//! Which functions an edit of some lines touches.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::analysis::Analysis;
use crate::source::words_of;

impl Analysis {
    /// Those that hold one of the lines, or that name a macro which one of them defines. An empty range is a deletion
    /// after its line.
    pub fn functions_touched_by(&self, changed: &[Range<usize>]) -> BTreeSet<String> {
        let source = self.source();
        let lines: Vec<&[u8]> = source.split(|&byte| byte == b'\n').collect();
        let is_changed = |lines: Range<usize>| {
            changed.iter().any(|change| match change.is_empty() {
                true => (lines.start..lines.end - 1).contains(&change.start),
                false => change.start < lines.end && lines.start < change.end,
            })
        };
        let mut macros = BTreeSet::new();
        for (index, line) in lines.iter().enumerate().filter(|(_, line)| line.trim_ascii().starts_with(b"#"))
        {
            let continued =
                lines[index..].iter().take_while(|line| line.trim_ascii().ends_with(b"\\")).count();
            if words_of(line).next() == Some("define") && is_changed(index + 1..index + 2 + continued) {
                macros.extend(words_of(line).nth(1));
            }
        }
        let touched = self.tree.own_functions().into_iter().filter(|function| {
            function.body.as_ref().is_some_and(|body| {
                let text = source.get(body.origin.range.clone()).unwrap_or_default();
                let last = body.origin.line as usize + text.iter().filter(|&&byte| byte == b'\n').count();
                is_changed(function.line as usize..last + 1)
                    || words_of(text).any(|word| macros.contains(word))
            })
        });
        touched.map(|function| function.name.clone()).collect()
    }
}
