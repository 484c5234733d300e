//! Runs several tabu searches side by side, in rounds.
//!
//! A round is a fixed amount of work, and the searches meet only between rounds. The result
//! therefore depends on the number of rounds, never on which thread was faster.

use std::time::Instant;

use rayon::prelude::*;

use super::problem::Problem;
use super::tabu::{Tabu, Temper};
use crate::Row;
use crate::rng::Rng;

/// The work of one search in one round: about 10 ms.
const ROUND: u64 = 10_000_000;
/// The number of searches at a fixed effort, where it must not depend on the machine.
const FIXED_LANES: usize = Temper::ALL.len();

#[derive(Debug, Clone, Copy)]
pub enum Effort {
    /// This many operations for each search.
    Work(u64),
    Until(Instant),
}

impl Effort {
    /// The operations that it allows from now on, roughly.
    pub fn work(self) -> u64 {
        match self {
            Self::Work(work) => work,
            Self::Until(end) => {
                end.saturating_duration_since(Instant::now()).as_nanos().try_into().unwrap_or(u64::MAX)
            }
        }
    }
}

/// `go_on` hears the size of the best table after each round, and may end the search.
pub fn shrink(
    problem: &Problem,
    mut starts: Vec<Vec<Row>>,
    least: usize,
    effort: Effort,
    rng: &mut Rng,
    go_on: &dyn Fn(usize) -> bool,
) -> Vec<Row> {
    let (lane_count, round) = match effort {
        Effort::Work(work) => (FIXED_LANES, ROUND.min(work / 8 + 1)),
        Effort::Until(_) => (rayon::current_num_threads().max(FIXED_LANES), ROUND),
    };
    let began = Instant::now();
    starts.sort_by_key(Vec::len);
    let smallest = starts[0].len();
    if smallest <= least || effort.work() == 0 || !go_on(smallest) {
        return starts.swap_remove(0);
    }
    starts.retain(|rows| rows.len() <= smallest + smallest / 8);
    let seeded: Vec<(Vec<Row>, Rng)> = starts.into_iter().map(|rows| (rows, rng.fork())).collect();
    let mut lanes: Vec<Tabu> =
        seeded.into_par_iter().map(|(rows, rng)| Tabu::new(problem, rows, Temper::ALL[0], rng)).collect();
    // The smallest start does not always shrink best, so different ones get a trial first.
    let mut on_trial = lanes.len() > 1;
    let mut is_spread = false;
    let mut done = 0;
    loop {
        lanes.sort_by_key(|lane| lane.best().len());
        let size = lanes[0].best().len();
        let spent = match effort {
            Effort::Work(work) => done as f64 / (work * FIXED_LANES as u64) as f64,
            Effort::Until(end) => began.elapsed().div_duration_f64(end.saturating_duration_since(began)),
        };
        if !go_on(size) || size <= least || spent >= 1.0 {
            return lanes[0].best().to_vec();
        }
        on_trial &= spent < 0.25;
        if !on_trial && (!is_spread || lanes.iter().any(|lane| lane.best().len() > size)) {
            let leader = lanes.swap_remove(0);
            lanes = (0..lane_count)
                .map(|lane| leader.fork(Temper::ALL[lane % Temper::ALL.len()], rng.fork()))
                .collect();
            is_spread = true;
        }
        lanes.par_iter_mut().for_each(|lane| lane.run(round, least));
        done += round * lanes.len() as u64;
    }
}
