//! Follows members, globals and parameters that have a new name since a store was written.

use std::collections::BTreeMap;

/// The old name of everything that was renamed, by its new name.
#[derive(Debug, Default)]
pub struct Renames(BTreeMap<String, String>);

impl Renames {
    /// The renames between two sets of groups of names.
    ///
    /// Where as many names of a group went as came, they are taken to have been renamed, in their order.
    pub fn between(before: &BTreeMap<String, Vec<String>>, now: &BTreeMap<String, Vec<String>>) -> Self {
        let mut renames = BTreeMap::new();
        for (group, old) in before {
            let Some(new) = now.get(group) else { continue };
            let gone: Vec<&String> = old.iter().filter(|name| !new.contains(name)).collect();
            let added: Vec<&String> = new.iter().filter(|name| !old.contains(name)).collect();
            if gone.len() == added.len() {
                renames.extend(added.into_iter().cloned().zip(gone.into_iter().cloned()));
            } else {
                // Others were added or removed too, so only a name in the very same place is its heir.
                let pairs =
                    new.iter().zip(old).filter(|(new, old)| added.contains(new) && gone.contains(old));
                renames.extend(pairs.map(|(new, old)| (new.clone(), old.clone())));
            }
        }
        Self(renames)
    }

    /// A text with the old names in place of the new ones, as the store would have it.
    pub fn undo(&self, text: &str) -> String {
        let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
        let undo_one = |piece: &str| {
            let word = piece.trim_end_matches(is_separator);
            self.0.get(word).map_or(piece.to_string(), |old| format!("{old}{}", &piece[word.len()..]))
        };
        text.split_inclusive(is_separator).map(undo_one).collect()
    }

    /// The stored entry for a name of today, which may be under the old name.
    pub fn find<'a, T>(&self, entries: &'a BTreeMap<String, T>, name: &str) -> Option<&'a T> {
        entries.get(name).or_else(|| entries.get(&self.undo(name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_followed_only_where_it_took_anothers_place() {
        let group =
            |names: &str| BTreeMap::from([("s".to_string(), names.split(' ').map(String::from).collect())]);
        for (now, undone) in [
            ("a count b", "p->ticks"),
            ("count a b", "p->ticks"),
            ("a count b c", "p->ticks"),
            ("a ticks count b", "p->count"),
        ] {
            assert_eq!(Renames::between(&group("a ticks b"), &group(now)).undo("p->count"), undone, "{now}");
        }
    }
}
