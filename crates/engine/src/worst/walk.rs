//! Simulated annealing, which leaves the local optima that the records keep.
//!
//! Its cycles take turns. One starts afresh and lengthens the longest runs of loops, which leads to lopsided inputs
//! such as a quicksort's worst, where the total gives no lead. The next starts from a record and follows its cost.

use std::sync::Arc;

use casewright_search::Rng;

use super::Question;
use super::records::{Records, Run};

/// The temperature at the start of a cycle, as a share of the figure that is followed. It falls to a tenth.
const STREAK_HEAT: f64 = 0.003;
const COST_HEAT: f64 = 0.0005;
/// The moves of each pair of cycles. The last pair repeats. A cycle that sets a record for its cost starts over.
const LENGTHS: [[u32; 2]; 3] = [[200, 200], [1500, 1500], [7000, 3000]];

/// How much of a kind of change's record of gains is left after one try of it.
const MEMORY: f64 = 0.9998;
/// Even a kind of change that gains nothing gets this share of what the best one gets.
const LEAST_SHARE: f64 = 0.08;

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Order,
    Values,
    /// Any of those that `gen` makes.
    Any,
}

#[derive(Default)]
pub struct Walk {
    /// None while it waits for a random start.
    pub at: Option<Arc<Run>>,
    cycle: usize,
    moves: u32,
    /// The best figure of this cycle.
    record: f64,
    /// For each kind of change, how often it gained of late.
    gains: [f64; 3],
}

impl Walk {
    /// Favours what has paid: a sort cares about order, and a hash table about values.
    pub fn choose_change(&self, rng: &mut Rng) -> Change {
        let best = self.gains.into_iter().fold(f64::MIN_POSITIVE, f64::max);
        let weights = self.gains.map(|gain| (gain / best).powi(2).max(LEAST_SHARE));
        match rng.fraction() * weights.iter().sum::<f64>() {
            ticket if ticket < weights[0] => Change::Order,
            ticket if ticket < weights[0] + weights[1] => Change::Values,
            _ => Change::Any,
        }
    }

    /// Moves to one of the variants of where it stands, or not at all.
    pub fn advance(
        &mut self,
        question: &Question,
        records: &Records,
        variants: &[(Change, Arc<Run>)],
        rng: &mut Rng,
    ) {
        let (pair, phase) = (self.cycle / 2, self.cycle % 2);
        let (cost, length) =
            (question.costs[pair % question.costs.len()], LENGTHS[pair.min(LENGTHS.len() - 1)][phase]);
        let follows_streaks = phase == 0 && cost.is_time() && !question.wants_cheapest;
        let figure = |run: &Run| if follows_streaks { run.streaks } else { question.merit(run, cost) as f64 };
        let here = self.at.as_deref().map_or(f64::NEG_INFINITY, figure);
        let heat = if follows_streaks { STREAK_HEAT } else { COST_HEAT }
            * 0.1f64.powf(f64::from(self.moves) / f64::from(length));
        for (change, run) in variants {
            self.gains[*change as usize] =
                self.gains[*change as usize] * MEMORY + f64::from(figure(run) > here);
        }
        let passes = |run: &&Arc<Run>| figure(run) - here >= here.abs() * heat * (1.0 - rng.fraction()).ln();
        // A gain if there is one, and else the first that passes.
        let chosen = variants
            .iter()
            .rev()
            .map(|(_, run)| run)
            .filter(passes)
            .max_by(|a, b| figure(a).max(here).total_cmp(&figure(b).max(here)));
        (self.at, self.moves) = (chosen.cloned().or(self.at.take()), self.moves + 1);
        let record = self.at.as_deref().map(figure).filter(|&figure| phase == 1 && figure > self.record);
        if let Some(record) = record {
            (self.record, self.moves) = (record, 0);
        }
        if self.moves == length {
            *self = Self {
                at: records.best(cost).filter(|_| phase == 0).cloned(),
                cycle: self.cycle + 1,
                moves: 0,
                record: f64::NEG_INFINITY,
                gains: self.gains,
            };
        }
    }
}
