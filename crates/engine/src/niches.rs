//! For each way through the code, the test that came closest to the program's objective.
//!
//! One closest test for the whole program ends on the first plateau, such as a property that holds with equality.

use std::collections::BTreeMap;
use std::sync::Arc;

use casewright_model::{Hit, SiteId};
use casewright_search::Rng;

use crate::entry::{Entry, Kept, bucket};

#[derive(Default)]
pub struct Niches {
    /// By a site and how often, roughly, it went each way, and whether the objective was judged only once. Of several
    /// calls, an idle one that ends on the edge would hide how close the others came.
    places: BTreeMap<(SiteId, [usize; 2], bool), usize>,
    kept: Vec<Kept>,
}

impl Niches {
    /// `objective` is one of `hits`, and `rank` is that of the `entry`.
    pub fn offer(&mut self, objective: &Hit, hits: &[Hit], rank: u64, entry: &mut dyn FnMut() -> Arc<Entry>) {
        let is_single = objective.counts == [1, 0];
        for hit in hits {
            let counts = hit.counts.map(|count| usize::from(count > 0) + bucket(count));
            let place = *self.places.entry((hit.site, counts, is_single)).or_insert(self.kept.len());
            match self.kept.get_mut(place) {
                Some(kept) if (objective.distance, rank) >= (kept.hit.distance, kept.entry.rank) => {}
                Some(kept) => *kept = Kept { entry: entry(), hit: *objective },
                None => self.kept.push(Kept { entry: entry(), hit: *objective }),
            }
        }
    }

    /// The cheaper of two.
    pub fn pick(&self, rng: &mut Rng) -> Option<&Kept> {
        (0..2).filter_map(|_| rng.pick(&self.kept)).min_by_key(|kept| kept.entry.cost)
    }
}
