//! `--shard K/N`: one of several even parts of a job, the same on every machine.

use std::str::FromStr;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    /// From 1 to `count`.
    pub number: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(k, n)| k.parse().ok().zip(n.parse().ok()));
        numbers
            .filter(|(number, count)| (1..=*count).contains(number))
            .map(|(number, count)| Self { number, count })
            .ok_or("expected K/N with K from 1 to N, such as 2/8")
    }
}

impl Shard {
    /// Whether the item at this place of a list is dealt to it.
    pub fn holds(self, index: usize) -> bool {
        index % self.count + 1 == self.number
    }
}
