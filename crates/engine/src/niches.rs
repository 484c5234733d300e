//! For each way through the code, the test that came closest to the program's objective.
//!
//! One closest test for the whole program ends on the first plateau, such as a property that holds with equality.

use std::collections::BTreeMap;

use casewright_model::{Hit, SiteId};
use casewright_search::Rng;

use crate::kept::{FinishedRun, Lead, bucket};

/// One way through the code. A run belongs to one niche for each of its hits.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Niche {
    site: SiteId,
    /// Roughly how often the site went each way.
    counts: [usize; 2],
    /// Whether the objective was judged only once. Of several calls, an idle one that ends on the edge would hide how
    /// close the others came.
    is_judged_once: bool,
}

/// The closest test in each niche.
#[derive(Default)]
pub struct Niches {
    indices: BTreeMap<Niche, usize>,
    leads: Vec<Lead>,
}

impl Niches {
    /// Keeps a run in each of its niches where it is the best. `objective` is one of its `hits`.
    pub fn offer(&mut self, run: &mut FinishedRun, objective: &Hit, hits: &[Hit]) {
        let is_judged_once = objective.counts == [1, 0];
        for hit in hits {
            let counts = hit.counts.map(|count| usize::from(count > 0) + bucket(count));
            let niche = Niche { site: hit.site, counts, is_judged_once };
            let index = *self.indices.entry(niche).or_insert(self.leads.len());
            match self.leads.get_mut(index) {
                Some(lead) if (objective.distance, run.rank) >= (lead.hit.distance, lead.kept.rank) => {}
                Some(lead) => *lead = run.keep_for(*objective),
                None => self.leads.push(run.keep_for(*objective)),
            }
        }
    }

    /// The cheaper of two tests that are drawn at random.
    pub fn pick(&self, rng: &mut Rng) -> Option<&Lead> {
        (0..2).filter_map(|_| rng.pick(&self.leads)).min_by_key(|lead| lead.kept.cost)
    }
}
