//! Hill climbing by steepest ascent, over a sample of the neighbourhood.

use super::walker::Walker;
use crate::aim::{Aim, Candidate, Optimiser, Scored};
use crate::rng::Rng;
use crate::settings::Local;

pub struct HillClimbing<C> {
    settings: Local,
    walker: Walker<C>,
    fruitless: u32,
}

impl<C> HillClimbing<C> {
    pub fn new(settings: Local, walker: Walker<C>) -> Self {
        Self { settings, walker, fruitless: 0 }
    }
}

impl<C: Candidate> Optimiser<C> for HillClimbing<C> {
    fn step(&mut self, aim: &Aim<C>, results: &mut Vec<Scored<C>>, rng: &mut Rng, next: &mut Vec<C>) {
        self.fruitless += results.len() as u32;
        if let Some((index, best)) = results.drain(..).enumerate().min_by_key(|(_, result)| result.rank())
            && best.fitness < self.walker.at.fitness
        {
            self.walker.go_to(aim, best, self.walker.moves[index]);
            self.fruitless = 0;
        }
        if self.fruitless < self.settings.tries {
            self.walker.sample(aim, self.settings.neighbours, rng, next);
        }
    }
}
