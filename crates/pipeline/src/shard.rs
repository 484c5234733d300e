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
    /// Whether the item at this place of a list is dealt to it. Every other round is dealt backwards, so that
    /// no part gets the largest of each round, nor always the same kind from a list that repeats a pattern.
    pub fn holds(self, index: usize) -> bool {
        let round = index / self.count;
        let seat = index % self.count;
        self.number == if round.is_multiple_of(2) { seat + 1 } else { self.count - seat }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_is_dealt_once_and_the_parts_differ_by_one_at_most() {
        for (count, items) in (1..8).flat_map(|count| (0..30).map(move |items| (count, items))) {
            let hand = |number| (0..items).filter(|&index| Shard { number, count }.holds(index)).collect();
            let hands: Vec<Vec<usize>> = (1..=count).map(hand).collect();
            let mut all = hands.concat();
            all.sort();
            assert_eq!(all, Vec::from_iter(0..items));
            assert!(hands.iter().all(|hand| (items / count..=items.div_ceil(count)).contains(&hand.len())));
        }
    }
}
