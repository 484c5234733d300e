//! What the verb in a stub's name says about the way in which data moves. Only whole words count.

use crate::read::names::{identifier, is_among};

/// What a function does with the memory that it is handed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Receives,
    Writes,
    Erases,
}

const VERBS: [(Verb, &str); 3] = [
    (Verb::Receives, "read rd receive recv rx get fetch load peek pop take dequeue"),
    (Verb::Writes, "write wr prog program store set send tx transmit put"),
    (Verb::Erases, "erase"),
];

fn verb_of_word(word: &str) -> Option<Verb> {
    let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
    VERBS.iter().find(|(_, words)| is_among(words, word)).map(|(verb, _)| *verb)
}

impl Verb {
    /// The verb of a name. One such as `spi_write_read`, whose verbs disagree, has none.
    pub fn of(name: &str) -> Option<Self> {
        let words = identifier(name);
        let mut verbs = words.split('_').filter_map(verb_of_word);
        let first = verbs.next()?;
        verbs.all(|verb| verb == first).then_some(first)
    }
}

/// Whether a name says that a function reads from a device or a peer. A mere `get` may be of the program's own data.
pub fn reads_outside_data(name: &str) -> bool {
    identifier(name).split('_').any(|word| is_among("read rd receive recv rx", word))
}

/// A name without its verbs, which `flash_read` and `flash_erase` have in common.
pub fn subject_of(name: &str) -> String {
    identifier(name).split('_').filter(|word| verb_of_word(word).is_none()).collect::<Vec<_>>().join("_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_are_verbs() {
        let names = ["xQueueReceive", "thread_reset", "spi_write_read", "nor_prog"];
        assert_eq!(names.map(Verb::of), [Some(Verb::Receives), None, None, Some(Verb::Writes)]);
        assert_eq!(subject_of("Bus_ReadMulti"), subject_of("Bus_WriteMulti"));
    }
}
