//! What each operation can come to do, indexed by the thing done, so that no question walks all operations.

use std::collections::BTreeSet;

use casewright_model::OperationId;
use rustc_hash::FxHashMap;

use crate::read::facts::{Facts, Holder};

/// Of all the functions that one operation can run.
#[derive(Default)]
pub struct Summary<'a> {
    pub written_globals: BTreeSet<&'a String>,
    pub has_loop: bool,
    pub has_static_locals: bool,
}

/// Each list of operations is in ascending order.
#[derive(Default)]
pub struct Reach<'a> {
    pub summaries: Vec<Summary<'a>>,
    pub indirect_callers: Vec<OperationId>,
    readers: FxHashMap<&'a Holder, Vec<OperationId>>,
    runners: FxHashMap<String, Vec<OperationId>>,
}

fn add_once(list: &mut Vec<OperationId>, id: OperationId) {
    list.extend((list.last() != Some(&id)).then_some(id));
}

impl<'a> Reach<'a> {
    /// Adds the next operation, which can run these functions.
    pub fn add(&mut self, facts: &'a Facts, closure: &[String]) {
        let (id, mut summary) = (self.summaries.len(), Summary::default());
        for function in closure {
            self.runners.entry(function.clone()).or_default().push(id);
            let Some(effects) = facts.effects.get(function) else { continue };
            effects.reads.iter().for_each(|holder| add_once(self.readers.entry(holder).or_default(), id));
            summary.written_globals.extend(effects.writes.iter().filter_map(Holder::global));
            summary.has_loop |= effects.has_loop;
            summary.has_static_locals |= effects.has_static_locals;
            if effects.calls_indirectly {
                add_once(&mut self.indirect_callers, id);
            }
        }
        self.summaries.push(summary);
    }

    pub fn readers(&self, holder: &Holder) -> Vec<OperationId> {
        self.readers.get(holder).cloned().unwrap_or_default()
    }

    /// The operations that can run any of these functions.
    pub fn runners<'n>(&self, functions: impl IntoIterator<Item = &'n String>) -> Vec<OperationId> {
        let all = functions.into_iter().filter_map(|function| self.runners.get(function)).flatten();
        all.copied().collect::<BTreeSet<_>>().into_iter().collect()
    }
}
