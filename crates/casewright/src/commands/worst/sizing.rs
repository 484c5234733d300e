//! Bounds a function's inputs by `--size`.
//!
//! A buffer that no length or terminator describes may be an input like any other, or memory that the code needs a
//! fixed amount of. Short searches tell which: bounding the second kind makes paths fault that otherwise return.

use std::collections::BTreeSet;
use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;

use casewright_engine::{Harvest, Hooks, Miss, Progress, SearchSettings, Space, Strategy, search};
use casewright_lang_c::{Analysis, BuiltWorker};
use casewright_model::{DomainId, Fresh, PointerDomain, Program, Shape};

use crate::searching::start_workers;
use crate::session::Session;

const PROBE_RUNS: u64 = 3000;
/// Each takes a search of its own.
const MAX_PROBED: usize = 8;

pub struct Sizing {
    program: Arc<Program>,
    /// The buffers of guessed size that are bounded too.
    bounded: Vec<DomainId>,
    /// Some buffer needs more than the size.
    is_exceeded: bool,
}

fn buffer(program: &mut Program, domain: DomainId) -> Option<&mut Fresh> {
    match &mut program.domains[domain].shape {
        Shape::Pointer(PointerDomain { fresh, .. }) => fresh.as_mut(),
        _ => None,
    }
}

impl Sizing {
    /// Decides at the least size for all of them, so that their costs can be compared.
    pub fn new(
        session: &Session,
        analysis: &Analysis,
        built: &BuiltWorker,
        least_size: u32,
    ) -> io::Result<Self> {
        let mut sizing =
            Self { program: Arc::clone(&analysis.program), bounded: Vec::new(), is_exceeded: false };
        let mut program = sizing.program_at(least_size);
        let is_guessed = |&domain: &DomainId| {
            buffer(&mut program, domain)
                .is_some_and(|fresh| fresh.size_guessed && !fresh.output && fresh.max_len > least_size)
        };
        let guessed: Vec<DomainId> = (0..analysis.program.domains.len()).filter(is_guessed).collect();
        if guessed.is_empty() {
            return Ok(sizing);
        }
        let free = sizing.probe(built, least_size)?.1;
        // All at once, which mostly works, and else one by one.
        let singly = guessed.chunks(1).take(if guessed.len() > 1 { MAX_PROBED } else { 0 });
        for more in [guessed.as_slice()].into_iter().chain(singly) {
            let before = sizing.bounded.len();
            sizing.bounded.extend_from_slice(more);
            let (space, harvest) = sizing.probe(built, least_size)?;
            let now_faults = |outcome| {
                free.reached(outcome)
                    && !harvest.reached(outcome)
                    && harvest.miss(&space, outcome) == Miss::OnlyWithFault
            };
            if space.program.outcomes().any(now_faults) {
                sizing.bounded.truncate(before);
            } else if sizing.bounded.len() == guessed.len() {
                return Ok(sizing);
            }
        }
        sizing.is_exceeded = true;
        sizing.warning().into_iter().for_each(|warning| session.progress.warn(&warning));
        Ok(sizing)
    }

    pub fn warning(&self) -> Option<String> {
        self.is_exceeded.then(|| {
            "a buffer of unknown length is not bounded by the size, because the code needs more of it; a `length` contract says how much".into()
        })
    }

    fn probe(&self, built: &BuiltWorker, size: u32) -> io::Result<(Space, Harvest)> {
        let space = self.space(size);
        let settings = SearchSettings {
            strategy: Strategy::default(),
            seed: 1,
            max_runs: Some(PROBE_RUNS),
            may_dare: false,
            min_fuel: 0,
        };
        let report = &mut |now: Progress| {
            if now.is_covered { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let hooks = Hooks { report, prove: &mut |_| BTreeSet::new() };
        let harvest = search(&space, &mut [start_workers(&space.program, built)?], settings, &[], hooks)?;
        Ok((space, harvest))
    }

    fn program_at(&self, size: u32) -> Program {
        let mut program = self.program.as_ref().clone();
        program.bound_lengths(size);
        for &domain in &self.bounded {
            buffer(&mut program, domain)
                .into_iter()
                .for_each(|fresh| fresh.max_len = size.max(fresh.min_len));
        }
        program
    }

    pub fn space(&self, size: u32) -> Space {
        Space::new(Arc::new(self.program_at(size)))
    }
}
