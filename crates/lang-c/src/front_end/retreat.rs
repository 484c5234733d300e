//! What is left out of a unit after it has failed, so that trouble with a part does not cost the whole suite.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use casewright_subject::Error;

/// After so many files, one after the other, all are left out at once.
const MAX_SINGLE_FILES: usize = 4;

/// The parts that one unit goes without.
#[derive(Debug, Clone, Default)]
pub(super) struct Retreat {
    /// The project's files that are not linked, although the unit needs them.
    pub unlinked: BTreeSet<PathBuf>,
    /// Tests neither make up the results of linked functions nor set linked variables.
    pub keeps_linked_code_real: bool,
}

impl Retreat {
    /// Gives up the next part, and says so. `found` are the linked files that the user did not name.
    pub fn go_further(&mut self, found: &[&Path], error: &Error) -> Option<String> {
        let message = error.to_string();
        let cause = message.lines().take(2).collect::<Vec<_>>().join(" ");
        let linked: Vec<&Path> =
            found.iter().copied().filter(|path| !self.unlinked.contains(*path)).collect();
        let named = linked.iter().find(|path| message.contains(&*path.to_string_lossy()));
        if let Some(path) = named.filter(|_| self.unlinked.len() < MAX_SINGLE_FILES) {
            self.unlinked.insert(path.into());
            return Some(format!(
                "{} is not linked, and stubs stand in for it, because: {cause}",
                path.display()
            ));
        }
        if linked.is_empty() || error.is_full_disk() || !(named.is_some() || matches!(error, Error::Tool(_)))
        {
            return None;
        }
        if !self.keeps_linked_code_real && named.is_none() {
            self.keeps_linked_code_real = true;
            return Some(format!("no test makes up a result of a linked file, because: {cause}"));
        }
        self.unlinked.extend(linked.into_iter().map(PathBuf::from));
        Some(format!(
            "the project's other files are not linked, and stubs stand in for them, because: {cause}"
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_smallest_part_goes_first_and_the_users_mistake_costs_none() {
        let found = ["src/a.c", "src/b.c"].map(Path::new);
        let mut retreat = Retreat::default();
        assert_eq!(retreat.go_further(&found, &Error::input("no such operator")), None);

        retreat.go_further(&found, &Error::input("cannot link src/b.c")).unwrap();
        assert_eq!(retreat.unlinked, ["src/b.c".into()].into());

        let crash = Error::Tool("the worker did not start".into());
        let sizes = [(); 3].map(|()| retreat.go_further(&found, &crash).map(|_| retreat.unlinked.len()));
        assert_eq!(sizes, [Some(1), Some(2), None]);
    }
}
