//! The corpus: tests that showed something new, whose variants explore where no distance leads.

use std::cell::Cell;
use std::hint::select_unpredictable;
use std::sync::Arc;

use casewright_model::{Outcome, TestCase};
use casewright_search::Rng;

use crate::kept::{BUCKETS, KeptTest, Lead};
use crate::vary::Donors;

/// The most entries for new edges in code outside the unit.
const MAX_FOREIGN_ENTRIES: usize = 1024;
/// How many entries compete to be the next parent.
const TOURNAMENT_SIZE: usize = 6;
/// An entry that relaxes a contract gets so many times less effort.
const RELAXED_DISCOUNT: u32 = 4;

/// A test that was the first, or is the simplest, to take an outcome some number of times.
struct CorpusEntry {
    lead: Lead,
    /// The fuel spent on its variants.
    effort: Cell<u64>,
    // The rest follows from `lead`. It is read for each entry in each tournament.
    cost: u64,
    discount: u32,
    /// The outcomes that its hit took. If that is only one, it stands here twice.
    outcomes: [Outcome; 2],
}

impl CorpusEntry {
    fn new(lead: Lead, effort: u64) -> Self {
        let hit = lead.hit;
        Self {
            effort: Cell::new(effort),
            cost: lead.kept.cost,
            discount: if lead.kept.relaxations().is_empty() { 1 } else { RELAXED_DISCOUNT },
            outcomes: [!hit.took(false), hit.took(true)].map(|holds| Outcome::new(hit.site, holds)),
            lead,
        }
    }
}

/// One lane's corpus. It has at most one entry for each outcome and bucket of hit counts.
pub struct Corpus {
    entries: Vec<CorpusEntry>,
    /// For each outcome and bucket, the index of its entry.
    indices: Vec<[Option<u32>; BUCKETS]>,
    foreign_entries: usize,
    /// For each outcome, how many runs have taken it.
    pub times_taken: Vec<u64>,
}

impl Corpus {
    pub fn new(outcomes: usize) -> Self {
        Self {
            entries: Vec::new(),
            indices: vec![[None; BUCKETS]; outcomes],
            foreign_entries: 0,
            times_taken: vec![0; outcomes],
        }
    }

    /// The test that stands for an outcome and a bucket.
    pub fn test_for(&self, outcome: Outcome, bucket: usize) -> Option<&KeptTest> {
        let index = self.indices[outcome.index()][bucket]?;
        Some(&self.entries[index as usize].lead.kept)
    }

    /// The entry for the fewest times that an outcome is taken.
    pub fn lead_for(&self, outcome: Outcome) -> Option<&Lead> {
        let index = self.indices[outcome.index()].iter().flatten().next()?;
        Some(&self.entries[*index as usize].lead)
    }

    /// Makes a test stand for an outcome and a bucket. It takes over the effort of the one that it replaces.
    pub fn set(&mut self, outcome: Outcome, bucket: usize, lead: Lead) {
        let index = &mut self.indices[outcome.index()][bucket];
        if let Some(index) = *index {
            let entry = &mut self.entries[index as usize];
            *entry = CorpusEntry::new(lead, entry.effort.get());
        } else {
            *index = Some(self.entries.len() as u32);
            self.entries.push(CorpusEntry::new(lead, 0));
        }
    }

    pub fn has_room_for_foreign(&self) -> bool {
        self.foreign_entries < MAX_FOREIGN_ENTRIES
    }

    /// Adds a test that ran new code outside the unit.
    pub fn add_foreign(&mut self, lead: Lead) {
        self.foreign_entries += 1;
        self.entries.push(CorpusEntry::new(lead, 0));
    }

    /// The effort that an entry has had, weighted by how common its outcome is. The coming run counts too, or each new
    /// slow entry would get its turn at once.
    fn staleness(&self, entry: &CorpusEntry) -> u64 {
        let [first, second] = entry.outcomes.map(|outcome| self.times_taken[outcome.index()]);
        let commonness = first.min(second).max(2).ilog2().pow(2);
        (entry.effort.get() + entry.cost) * u64::from(commonness * entry.discount)
    }

    /// The next test to make a variant of: the least stale of a few. Its coming `variants` count as effort on it.
    pub fn choose_parent(&self, variants: u64, rng: &mut Rng) -> Option<&Lead> {
        let mut winner = 0;
        let mut least = u64::MAX;
        for _ in 0..TOURNAMENT_SIZE {
            let index = rng.below(self.entries.len());
            let staleness = self.entries.get(index).map_or(u64::MAX, |entry| self.staleness(entry));
            winner = select_unpredictable(staleness < least, index, winner);
            least = least.min(staleness);
        }
        let entry = self.entries.get(winner)?;
        entry.effort.update(|effort| effort + variants * entry.cost);
        Some(&entry.lead)
    }

    /// The test of each entry, in the order in which the entries were made.
    pub fn tests(&self) -> impl ExactSizeIterator<Item = &Arc<KeptTest>> {
        self.entries.iter().map(|entry| &entry.lead.kept)
    }
}

impl Donors for Corpus {
    fn donor(&self, rng: &mut Rng) -> Option<&TestCase> {
        let drawn = (0..2).filter_map(|_| rng.pick(&self.entries)).map(|entry| &entry.lead.kept);
        Some(&drawn.min_by_key(|kept| kept.relaxations())?.test)
    }
}
