//! Runs the trials that are missing, side by side, and saves each as it ends.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::trial::FORMAT_VERSION;
use crate::{Journal, JournalError, Order, Provenance, Readings, Study, Trial, TrialSlot};

/// Why a thread stopped taking trials.
enum ThreadEnding {
    NoTrialsLeft,
    Interrupted,
}

impl Study {
    /// The places in the plan that have no trial yet, as far as they belong to this shard.
    ///
    /// `holds` tells whether the shard has the block of a given number, counted from 0. A shard gets whole
    /// blocks, so that every configuration runs as often on each machine.
    pub fn pending(&self, journal: &Journal, holds: impl Fn(usize) -> bool) -> Vec<TrialSlot> {
        let number = |place: &TrialSlot| {
            place.subject * self.plan.repetitions as usize + place.repetition as usize - 1
        };
        let places = self.blocks().flatten();
        places.filter(|place| holds(number(place)) && self.stored(*place, journal).is_none()).collect()
    }

    /// Groups the trials into chains, each of which one thread runs in order. A trial whose budget is the
    /// runs of another comes behind that one.
    fn chains(&self, pending: &[TrialSlot]) -> Vec<Vec<TrialSlot>> {
        let leader = |place: &TrialSlot| self.plan.configurations[place.configuration].runs_of;
        let head = |place: &TrialSlot| {
            (place.repetition, place.subject, leader(place).unwrap_or(place.configuration))
        };
        let mut places = pending.to_vec();
        places.sort_by_key(|place| (head(place), leader(place).is_some()));
        places.chunk_by(|a, b| head(a) == head(b)).map(<[TrialSlot]>::to_vec).collect()
    }

    /// The record of a trial that has just ended.
    fn trial(&self, order: Order, origin: &Provenance, readings: Readings) -> Trial {
        Trial {
            format_version: FORMAT_VERSION,
            key: order.key,
            subject: self.plan.subjects[order.place.subject].name.clone(),
            configuration: self.plan.configurations[order.place.configuration].name.clone(),
            repetition: order.place.repetition,
            seed: order.seed,
            budget: order.budget,
            ended: SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64),
            origin: origin.clone(),
            readings,
        }
    }

    /// Runs the `pending` trials on `origin.jobs` threads, and saves each in the journal.
    ///
    /// `perform` runs one trial, and returns none if it was interrupted. That, or an error, ends the study
    /// once the trials that are under way have ended. `report` is told how many trials are done.
    pub fn conduct<E: From<JournalError> + Send>(
        &self,
        journal: &mut Journal,
        pending: &[TrialSlot],
        origin: &Provenance,
        perform: impl Fn(&Order) -> Result<Option<Readings>, E> + Sync,
        report: impl Fn(usize) + Sync,
    ) -> Result<(), E> {
        let chains = self.chains(pending);
        let journal = Mutex::new(journal);
        let lock_journal = || journal.lock().unwrap_or_else(PoisonError::into_inner);
        let next_chain = AtomicUsize::new(0);
        let done = AtomicUsize::new(0);
        let is_over = AtomicBool::new(false);
        let work = || -> Result<ThreadEnding, E> {
            let chains_taken = std::iter::from_fn(|| chains.get(next_chain.fetch_add(1, Ordering::Relaxed)));
            for &place in chains_taken.flatten() {
                if is_over.load(Ordering::Relaxed) {
                    break;
                }
                let Some(order) = self.order(place, &lock_journal()) else { continue };
                // Its budget may only now have become known, and be the same as it once was.
                if self.stored(place, &lock_journal()).is_none() {
                    let Some(readings) = perform(&order)? else { return Ok(ThreadEnding::Interrupted) };
                    lock_journal().save(self.trial(order, origin, readings))?;
                }
                report(done.fetch_add(1, Ordering::Relaxed) + 1);
            }
            Ok(ThreadEnding::NoTrialsLeft)
        };
        // An interruption, an error or a panic in one thread keeps the others from starting more trials.
        let work_or_end_all = || {
            let ending = catch_unwind(AssertUnwindSafe(work));
            if !matches!(ending, Ok(Ok(ThreadEnding::NoTrialsLeft))) {
                is_over.store(true, Ordering::Relaxed);
            }
            ending.unwrap_or_else(|panic| resume_unwind(panic)).map(drop)
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> =
                (0..origin.jobs.min(chains.len())).map(|_| scope.spawn(work_or_end_all)).collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })
    }
}
