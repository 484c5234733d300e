//! Tells whether two analyses are of the same code, wherever its files lie.

use std::collections::BTreeSet;

use casewright_subject::Result;
use sha2::{Digest, Sha256};

use crate::read::Code;

/// Adds the lines of preprocessed text that come from outside system headers, without the names of their files.
fn add_own_lines(hash: &mut Sha256, text: &[u8]) {
    let (text, mut files, mut is_system) = (String::from_utf8_lossy(text), BTreeSet::new(), false);
    for line in text.lines() {
        // A line marker is `# 12 "file" 1 3`, in which 3 stands for a system header. The project
        // may have such headers of its own, through `-isystem`.
        if let (true, Some(open), Some(close)) = (line.starts_with("# "), line.find('"'), line.rfind('"')) {
            is_system = line[close..].contains(" 3") && line[open..].starts_with("\"/usr/");
            files.extend((!is_system).then(|| &line[open..=close]));
        } else if !is_system && !line.trim().is_empty() {
            let quoted = files.iter().filter(|_| line.contains('"'));
            hash.update(
                quoted.fold(line.trim().to_string(), |line, file| line.replace(file, "__FILE__")) + "\n",
            );
        }
    }
}

/// A digest of the unit, the linked files and their headers, as the preprocessor leaves them.
pub fn fingerprint(code: &Code) -> Result<[u8; 32]> {
    let mut hash = Sha256::new();
    add_own_lines(&mut hash, &code.tree.text);
    for link in &code.links {
        add_own_lines(&mut hash, &std::fs::read(link.stem.with_extension("i"))?);
    }
    Ok(hash.finalize().into())
}
