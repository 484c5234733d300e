//! Particle swarm optimisation with an inertia that falls (Shi and Eberhart, 1998).

use crate::aim::{Aim, Candidate, Optimiser, Scored};
use crate::gene::{Gene, have_same_keys};
use crate::problem::Fitness;
use crate::rng::Rng;
use crate::settings::Swarm;

pub struct Particle<C> {
    pub at: Scored<C>,
    genes: Vec<Gene>,
    /// One for each gene.
    velocity: Vec<f64>,
    /// Where it did best.
    memory: Vec<Gene>,
    pub best: Fitness,
}

/// What moves all particles in one iteration.
pub struct Pull {
    settings: Swarm,
    inertia: f64,
    /// Where the swarm did best.
    leader: Vec<Gene>,
}

impl Pull {
    /// None after the last iteration.
    pub fn at<C>(iteration: u32, settings: Swarm, particles: &[Particle<C>]) -> Option<Self> {
        let [first, last] = settings.inertia;
        let inertia =
            first + (last - first) * f64::from(iteration) / f64::from((settings.iterations - 1).max(1));
        let leader = particles.iter().min_by_key(|particle| particle.best)?.memory.clone();
        (iteration < settings.iterations).then_some(Self { settings, inertia, leader })
    }
}

impl<C: Candidate> Particle<C> {
    pub fn new(aim: &Aim<C>, at: Scored<C>) -> Self {
        let genes = aim.genes(&at.candidate);
        Self { velocity: vec![0.0; genes.len()], memory: genes.clone(), best: at.fitness, genes, at }
    }

    /// Where it goes next.
    pub fn fly(&mut self, aim: &Aim<C>, pull: &Pull, rng: &mut Rng) -> C {
        let mut has_moved = false;
        for (index, (gene, velocity)) in self.genes.iter_mut().zip(&mut self.velocity).enumerate() {
            let mut toward =
                |others| gene.twin(index, others).map_or(0.0, |twin| gene.gap_to(twin) * rng.fraction());
            let push =
                pull.settings.cognitive * toward(&self.memory) + pull.settings.social * toward(&pull.leader);
            let moved = gene.moved(pull.inertia * *velocity + push);
            // A bound absorbs what would have carried it beyond.
            *velocity = gene.gap_to(&moved);
            has_moved |= *velocity != 0.0;
            *gene = moved;
        }
        // A particle at rest would be run again and again, so it is nudged, as in van den Bergh's swarm (2002).
        let index = rng.below(self.genes.len());
        if let Some(gene) = self.genes.get_mut(index).filter(|_| !has_moved) {
            *gene = gene.stepped(gene.random_steps(rng)).unwrap_or(*gene);
        }
        aim.problem.with_genes(&self.at.candidate, &self.genes)
    }

    pub fn land(&mut self, aim: &Aim<C>, at: Scored<C>) {
        let count = self.genes.len();
        aim.read_genes(&at.candidate, &mut self.genes);
        // A new length has brought or taken genes, so the velocities are no longer theirs.
        if self.genes.len() != count {
            self.velocity = vec![0.0; self.genes.len()];
        }
        if at.fitness <= self.best {
            self.best = at.fitness;
            self.memory.clone_from(&self.genes);
        }
        self.at = at;
    }
}

pub struct ParticleSwarm<C> {
    settings: Swarm,
    particles: Vec<Particle<C>>,
    iteration: u32,
}

impl<C: Candidate> ParticleSwarm<C> {
    pub fn new(settings: Swarm) -> Self {
        Self { settings, particles: Vec::new(), iteration: 0 }
    }

    /// A swarm moves numbers only, so starts that are built unlike the best give way to scattered copies of it.
    fn gather(&mut self, aim: &Aim<C>, starts: &mut Vec<Scored<C>>, rng: &mut Rng, next: &mut Vec<C>) {
        starts.sort_by_key(Scored::rank);
        self.particles.extend(starts.drain(..).map(|start| Particle::new(aim, start)));
        let (model, genes) = (self.particles[0].at.candidate.clone(), self.particles[0].genes.clone());
        self.particles.retain(|particle| have_same_keys(&particle.genes, &genes));
        next.extend((self.particles.len()..self.settings.particles as usize).map(|_| {
            let scattered = genes.iter().map(|&gene| if rng.one_in(2) { gene.redrawn(rng) } else { gene });
            aim.problem.with_genes(&model, &Vec::from_iter(scattered))
        }));
    }
}

impl<C: Candidate> Optimiser<C> for ParticleSwarm<C> {
    fn step(&mut self, aim: &Aim<C>, results: &mut Vec<Scored<C>>, rng: &mut Rng, next: &mut Vec<C>) {
        if results.is_empty() {
            return aim.add_starts(self.settings.particles as usize, rng, next);
        }
        if self.particles.is_empty() {
            self.gather(aim, results, rng, next);
        } else if self.iteration == 0 {
            self.particles.extend(results.drain(..).map(|start| Particle::new(aim, start)));
        } else {
            self.particles
                .iter_mut()
                .zip(results.drain(..))
                .for_each(|(particle, at)| particle.land(aim, at));
        }
        if next.is_empty()
            && let Some(pull) = Pull::at(self.iteration, self.settings, &self.particles)
            && !pull.leader.is_empty()
        {
            next.extend(self.particles.iter_mut().map(|particle| particle.fly(aim, &pull, rng)));
            self.iteration += 1;
        }
    }
}
