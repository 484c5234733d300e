//! Runs the trials that are missing, side by side, and saves each as it ends.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::trial::FORMAT_VERSION;
use crate::{Journal, JournalError, Order, Origin, Place, Readings, Study, Trial};

impl Study {
    /// The places without a trial, in the shard that `holds` some of the numbers from 0 on. A shard gets whole
    /// blocks, so that every configuration runs as often on each machine.
    pub fn pending(&self, journal: &Journal, holds: impl Fn(usize) -> bool) -> Vec<Place> {
        let number =
            |place: &Place| place.subject * self.plan.repetitions as usize + place.repetition as usize - 1;
        let places = self.blocks().flatten();
        places.filter(|place| holds(number(place)) && self.stored(*place, journal).is_none()).collect()
    }

    /// Puts each trial behind the one whose runs it is to match.
    fn chains(&self, pending: &[Place]) -> Vec<Vec<Place>> {
        let leader = |place: &Place| self.plan.configurations[place.configuration].runs_of;
        let head =
            |place: &Place| (place.repetition, place.subject, leader(place).unwrap_or(place.configuration));
        let mut places = pending.to_vec();
        places.sort_by_key(|place| (head(place), leader(place).is_some()));
        places.chunk_by(|a, b| head(a) == head(b)).map(<[Place]>::to_vec).collect()
    }

    fn trial(&self, order: Order, origin: &Origin, readings: Readings) -> Trial {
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

    /// `perform` gives none for a trial that was interrupted. That, or an error, ends the study once the trials
    /// that are under way have ended. `report` is told how many have been saved.
    pub fn conduct<E: From<JournalError> + Send>(
        &self,
        journal: &mut Journal,
        pending: &[Place],
        origin: &Origin,
        perform: impl Fn(&Order) -> Result<Option<Readings>, E> + Sync,
        report: impl Fn(usize) + Sync,
    ) -> Result<(), E> {
        let (chains, journal) = (self.chains(pending), Mutex::new(journal));
        let (next, done, is_over) = (AtomicUsize::new(0), AtomicUsize::new(0), AtomicBool::new(false));
        let journal = || journal.lock().unwrap_or_else(PoisonError::into_inner);
        let work = || -> Result<bool, E> {
            let own = std::iter::from_fn(|| chains.get(next.fetch_add(1, Ordering::Relaxed))).flatten();
            for &place in own.take_while(|_| !is_over.load(Ordering::Relaxed)) {
                let Some(order) = self.order(place, &journal()) else { continue };
                // Its budget may only now have become known, and be the same as it once was.
                if self.stored(place, &journal()).is_none() {
                    let Some(readings) = perform(&order)? else { return Ok(false) };
                    journal().save(self.trial(order, origin, readings))?;
                }
                report(done.fetch_add(1, Ordering::Relaxed) + 1);
            }
            Ok(true)
        };
        let work_or_end_all = || {
            let ending = catch_unwind(AssertUnwindSafe(work));
            is_over.fetch_or(!matches!(ending, Ok(Ok(true))), Ordering::Relaxed);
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
