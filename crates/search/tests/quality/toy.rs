//! Vectors of integers, with chains of nested conditions as goals.

use std::cell::Cell;

use casewright_search::{Fitness, Gene, Goal, Number, Problem, Rng, Scores, Standing, Strategy};

type Distance = Box<dyn Fn(&[i64]) -> i64>;

pub type Point = Vec<i64>;

pub struct Condition {
    pub inside: Option<Goal>,
    pub distance: Distance,
}

pub fn condition(inside: Option<Goal>, distance: impl Fn(&[i64]) -> i64 + 'static) -> Condition {
    Condition { inside, distance: Box::new(distance) }
}

pub struct Toy {
    dimensions: usize,
    /// Each number is below it.
    bound: i64,
    conditions: Vec<Condition>,
    goals: Vec<Goal>,
    leads: Vec<Goal>,
    closest: Vec<Option<(Point, Fitness)>>,
    effort: Vec<Cell<u64>>,
    pub history: Vec<Point>,
}

struct Batch<'a>(&'a Toy, &'a [Point]);

impl Scores for Batch<'_> {
    fn fitness(&self, index: usize, goal: Goal) -> Fitness {
        self.0.fitness(&self.1[index], goal)
    }

    fn bulk(&self, _: usize) -> u32 {
        0
    }
}

impl Toy {
    pub fn new(dimensions: usize, bound: i64, conditions: Vec<Condition>) -> Self {
        let count = conditions.len();
        let (closest, effort) = (vec![None; count], vec![Cell::new(0); count]);
        let goals = (0..count as Goal).collect();
        Self { dimensions, bound, conditions, goals, leads: Vec::new(), closest, effort, history: Vec::new() }
    }

    fn fitness(&self, point: &[i64], goal: Goal) -> Fitness {
        let Condition { inside, distance } = &self.conditions[goal as usize];
        match inside.map(|outer| self.fitness(point, outer)) {
            Some(outer) if outer != Fitness::REACHED => Fitness { approach: outer.approach + 1, ..outer },
            _ => Fitness { approach: 0, distance: distance(point).unsigned_abs() },
        }
    }

    pub fn has_reached(&self, goal: Goal) -> bool {
        self.standing(goal) == Standing::Idle
    }

    /// Gives the runs that it took to reach `wanted`, if that was within `budget`.
    pub fn search(&mut self, strategy: &Strategy, seed: u64, wanted: Goal, budget: usize) -> Option<usize> {
        let (mut algorithm, mut rng) = (strategy.start::<Self>(seed), Rng::new(seed, 0));
        while self.history.len() < budget && !self.has_reached(wanted) {
            // Sizes vary, and cut generations in two, as they do at the end of an epoch.
            let (count, mut batch) = ((1 + rng.below(100)).min(budget - self.history.len()), Vec::new());
            algorithm.ask(self, &mut rng, count, &mut batch);
            assert!(batch.len() <= count);
            if batch.is_empty() {
                break;
            }
            let start = self.history.len();
            batch.iter().for_each(|point| self.judge(point));
            algorithm.tell(self, &mut batch, &Batch(self, &self.history[start..]));
        }
        assert!(algorithm.iterations() > 0);
        self.has_reached(wanted).then_some(self.history.len())
    }

    fn judge(&mut self, point: &Point) {
        assert!(point.iter().all(|number| (0..self.bound).contains(number)), "{point:?} is out of bounds");
        self.history.push(point.clone());
        for goal in 0..self.goals.len() {
            let fitness = self.fitness(point, goal as Goal);
            if fitness.approach == 0 && self.closest[goal].as_ref().is_none_or(|(_, best)| fitness < *best) {
                self.closest[goal] = Some((point.clone(), fitness));
                self.leads = self
                    .goals
                    .iter()
                    .copied()
                    .filter(|&goal| self.standing(goal) == Standing::Open)
                    .collect();
            }
        }
    }
}

impl Problem for Toy {
    type Candidate = Point;

    fn goals(&self) -> &[Goal] {
        &self.goals
    }

    fn standing(&self, goal: Goal) -> Standing {
        match self.closest[goal as usize] {
            Some((_, Fitness::REACHED)) => Standing::Idle,
            Some(_) => Standing::Open,
            None => Standing::Remote,
        }
    }

    fn random(&self, _: Option<Goal>, rng: &mut Rng) -> Point {
        (0..self.dimensions).map(|_| rng.below(self.bound as usize) as i64).collect()
    }

    /// It gives no lead of its own, so that any success is the algorithm's.
    fn mutated(&self, parent: &Point, _: Option<Goal>, rng: &mut Rng) -> Point {
        let mut child = parent.clone();
        child[rng.below(self.dimensions)] = rng.below(self.bound as usize) as i64;
        child
    }

    fn spliced(&self, _: &Point, _: &Point, _: &mut Rng) -> Point {
        unreachable!("all points have the same genes")
    }

    fn read_genes(&self, point: &Point, _: Option<Goal>, genes: &mut Vec<Gene>) {
        genes.clear();
        genes.extend(point.iter().zip(0..).map(|(&value, key)| Gene {
            key,
            address: key,
            number: Number::Whole { value: value.into(), min: 0, max: (self.bound - 1).into() },
        }));
    }

    fn with_genes(&self, point: &Point, genes: &[Gene]) -> Point {
        assert!(genes.is_sorted_by_key(|gene| gene.address));
        let mut point = point.clone();
        for gene in genes {
            let Number::Whole { value, .. } = gene.number else { panic!("a gene changed its kind") };
            point[gene.address as usize] = value as i64;
        }
        point
    }

    fn tables(&self) -> Vec<Vec<usize>> {
        vec![vec![self.bound as usize; self.dimensions]]
    }

    fn row(&self, _: usize, row: &[usize], _: &mut Rng) -> Point {
        row.iter().map(|&level| level as i64).collect()
    }

    fn closest(&self, goal: Goal) -> Option<(Point, Fitness)> {
        self.closest[goal as usize].clone().filter(|_| !self.has_reached(goal))
    }

    fn leads(&self) -> &[Goal] {
        &self.leads
    }

    fn staleness(&self, goal: Goal) -> u64 {
        self.effort[goal as usize].get()
    }

    fn work_on(&self, goal: Goal) -> bool {
        self.effort[goal as usize].update(|effort| effort + 1);
        self.standing(goal) == Standing::Open
    }

    fn approach(&self, goal: Goal, rng: &mut Rng) -> Point {
        self.work_on(goal);
        self.closest(goal).map_or(self.random(None, rng), |(point, _)| self.mutated(&point, None, rng))
    }

    fn explore(&self, rng: &mut Rng) -> Point {
        self.random(None, rng)
    }
}
