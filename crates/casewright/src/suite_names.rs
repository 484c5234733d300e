//! What each unit's suite is called.

use std::path::PathBuf;

use crate::exit::Failure;
use crate::session::Session;

/// Each file's stem, after as many of its folders as it takes to tell it from the others.
fn distinct_names(paths: &[PathBuf]) -> Vec<String> {
    let parts: Vec<Vec<String>> = (paths.iter())
        .map(|path| path.canonicalize().unwrap_or(path.clone()).with_extension(""))
        .map(|path| path.iter().skip(1).map(|part| part.to_string_lossy().into_owned()).collect())
        .collect();
    let tail =
        |index: usize, depth: usize| parts[index][parts[index].len().saturating_sub(depth)..].join("_");
    let mut names: Vec<String> = Vec::new();
    for index in 0..paths.len() {
        let is_unique = |&depth: &usize| {
            (0..paths.len()).all(|other| other == index || tail(other, depth) != tail(index, depth))
        };
        let name = match (1..=parts[index].len()).find(is_unique) {
            Some(1) => paths[index].file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            depth => tail(index, depth.unwrap_or(1)),
        };
        names.push(if names.contains(&name) { format!("{name}_{index}") } else { name });
    }
    names
}

impl Session {
    /// The suite of each source is `test_NAME.c`.
    pub fn name_suites(&self, sources: &[PathBuf]) -> Result<Vec<String>, Failure> {
        Ok(distinct_names(sources))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_of_one_name_are_told_apart_by_their_folders() {
        let paths = ["/p/net/util.c", "/p/disk/util.c", "/p/main.c"].map(PathBuf::from);
        assert_eq!(distinct_names(&paths), ["net_util", "disk_util", "main"]);
    }
}
