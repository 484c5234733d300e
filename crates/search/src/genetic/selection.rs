//! The choice of parents from a population that is sorted best first.

use casewright_random::Rng;

use crate::settings::{Genetic, Selection};

/// How many times likelier than the median member the best is under rank selection (Whitley, 1989).
const RANK_BIAS: f64 = 1.7;
/// The largest difference in energy that the roulette tells apart. Without this limit, one member that misses
/// the goal's function would make the others look alike.
const WIDEST_WINDOW: f64 = 45.0;

/// Picks parents by their indexes in a population that is sorted best first.
pub struct Selector {
    settings: Genetic,
    count: usize,
    /// The running sum of the members' weights. Only roulette selection fills it.
    totals: Vec<f64>,
}

impl Selector {
    /// A selector among `count` members. `energy` gives a member's fitness as one number, in which less is
    /// better.
    pub fn new(settings: Genetic, count: usize, energy: impl Fn(usize) -> f64) -> Self {
        let mut totals = Vec::new();
        if settings.selection == Selection::Roulette && count > 0 {
            let best = energy(0);
            let mut total = 0.0;
            let window = (energy(count - 1) - best).min(WIDEST_WINDOW);
            // Even the worst keeps a slot, and equals get equal ones.
            let least = (window / count as f64).max(f64::MIN_POSITIVE);
            for index in 0..count {
                total += (window - (energy(index) - best)).max(0.0) + least;
                totals.push(total);
            }
        }
        Self { settings, count, totals }
    }

    /// A selector among members that have an order but no single fitness, as with several objectives.
    pub fn by_place(settings: Genetic, count: usize) -> Self {
        Self::new(settings, count, |index| index as f64 / count as f64)
    }

    pub fn pick(&self, rng: &mut Rng) -> usize {
        match self.settings.selection {
            Selection::Tournament => {
                (0..self.settings.tournament).map(|_| rng.below(self.count)).min().unwrap_or(0)
            }
            Selection::Roulette => rng.weighted(&self.totals),
            Selection::Rank => {
                let root = (RANK_BIAS.powi(2) - 4.0 * (RANK_BIAS - 1.0) * rng.fraction()).sqrt();
                let share = (RANK_BIAS - root) / (2.0 * (RANK_BIAS - 1.0));
                ((share * self.count as f64) as usize).min(self.count - 1)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How often each of four members is picked, in percent.
    fn shares(selection: Selection) -> [usize; 4] {
        let settings = Genetic { selection, tournament: 2, ..Genetic::default() };
        let selector = Selector::new(settings, 4, |index| [0.0, 3.0, 3.0, 4.0][index]);
        let mut rng = Rng::new(1, 0);
        let mut counts = [0; 4];
        for _ in 0..1_000_000 {
            counts[selector.pick(&mut rng)] += 1;
        }
        counts.map(|count| (count + 5000) / 10_000)
    }

    #[test]
    fn each_kind_of_selection_has_its_textbook_shares() {
        assert_eq!(shares(Selection::Tournament), [44, 31, 19, 6]);
        assert_eq!(shares(Selection::Rank), [38, 29, 21, 12]);
        assert_eq!(shares(Selection::Roulette), [50, 20, 20, 10]);
    }
}
