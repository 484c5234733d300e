//! Simulated annealing, which leaves the local optima that the records keep.
//!
//! Its cycles take turns. One starts afresh and lengthens the longest runs of loops, which leads to lopsided inputs
//! such as a quicksort's worst, where the total gives no lead. The next starts from a record and follows its cost.

use std::sync::Arc;

use casewright_search::Rng;

use super::CostQuestion;
use super::records::{MeasuredRun, Records};

/// The temperature at the start of a cycle, as a share of the figure that is followed. It falls to a tenth.
const STREAK_HEAT: f64 = 0.003;
const COST_HEAT: f64 = 0.0005;
/// The moves of each pair of cycles. The last pair repeats. A cycle that sets a record for its cost starts over.
const LENGTHS: [[u32; 2]; 3] = [[200, 200], [1500, 1500], [7000, 3000]];

/// How much of a kind of change's record of gains is left after one try of it.
const MEMORY: f64 = 0.9998;
/// Even a kind of change that gains nothing gets this share of what the best one gets.
const LEAST_SHARE: f64 = 0.08;

/// What a step of the walk changes.
#[derive(Clone, Copy, PartialEq)]
pub enum ChangeKind {
    /// The order of an array.
    Order,
    /// The values in an array.
    Values,
    /// Any of the changes that `gen` makes.
    Any,
}

/// The state of the annealing.
#[derive(Default)]
pub struct Walk {
    /// The run where it stands, or none while it waits for a random start.
    pub at: Option<Arc<MeasuredRun>>,
    cycle: usize,
    moves: u32,
    /// The best figure of this cycle.
    record: f64,
    /// For each kind of change, how often it gained of late.
    gains: [f64; 3],
}

impl Walk {
    /// Chooses the next kind of change, and favours what has paid. A sort cares about order, and a hash table
    /// about values.
    pub fn choose_change(&self, rng: &mut Rng) -> ChangeKind {
        let best = self.gains.into_iter().fold(f64::MIN_POSITIVE, f64::max);
        let weights = self.gains.map(|gain| (gain / best).powi(2).max(LEAST_SHARE));
        match rng.fraction() * weights.iter().sum::<f64>() {
            ticket if ticket < weights[0] => ChangeKind::Order,
            ticket if ticket < weights[0] + weights[1] => ChangeKind::Values,
            _ => ChangeKind::Any,
        }
    }

    /// Moves to one of the variants of where it stands, or not at all.
    pub fn advance(
        &mut self,
        question: &CostQuestion,
        records: &Records,
        variants: &[(ChangeKind, Arc<MeasuredRun>)],
        rng: &mut Rng,
    ) {
        let pair = self.cycle / 2;
        let starts_afresh = self.cycle.is_multiple_of(2);
        let cost = question.costs[pair % question.costs.len()];
        let length = LENGTHS[pair.min(LENGTHS.len() - 1)][self.cycle % 2];
        let follows_streaks = starts_afresh && cost.is_time() && !question.wants_cheapest;
        let figure =
            |run: &MeasuredRun| if follows_streaks { run.streaks } else { question.merit(run, cost) as f64 };
        let here = self.at.as_deref().map_or(f64::NEG_INFINITY, figure);
        let heat = if follows_streaks { STREAK_HEAT } else { COST_HEAT }
            * 0.1f64.powf(f64::from(self.moves) / f64::from(length));
        for (change, run) in variants {
            self.gains[*change as usize] =
                self.gains[*change as usize] * MEMORY + f64::from(figure(run) > here);
        }
        let passes =
            |run: &&Arc<MeasuredRun>| figure(run) - here >= here.abs() * heat * (1.0 - rng.fraction()).ln();
        // The walk takes a gain if there is one, and else the first variant that passes.
        let chosen = variants
            .iter()
            .rev()
            .map(|(_, run)| run)
            .filter(passes)
            .max_by(|a, b| figure(a).max(here).total_cmp(&figure(b).max(here)));
        if let Some(chosen) = chosen {
            self.at = Some(Arc::clone(chosen));
        }
        self.moves += 1;
        if !starts_afresh
            && let Some(reached) = self.at.as_deref().map(figure)
            && reached > self.record
        {
            self.record = reached;
            self.moves = 0;
        }
        if self.moves == length {
            *self = Self {
                at: if starts_afresh { records.best(cost).cloned() } else { None },
                cycle: self.cycle + 1,
                moves: 0,
                record: f64::NEG_INFINITY,
                gains: self.gains,
            };
        }
    }
}
