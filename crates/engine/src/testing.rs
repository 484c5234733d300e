//! Test generation as a search problem. Its goals are outcomes, or while it hunts, mutants.

use casewright_model::{Hit, OperationId, Outcome, Relaxation, TestCase, Want};
use casewright_search::{Fitness, FitnessFunction, Gene, Goal, Problem, Rng, Standing};

use crate::archive::{Archive, Class};
use crate::entry::Kept;
use crate::kills::Hunt;
use crate::scope::Scope;
use crate::vary::{Donors, Focus, NoDonors, Varier};
use crate::{SearchSettings, Space};

pub struct Testing<'a> {
    pub space: &'a Space,
    pub archive: Archive,
    pub hunt: Hunt,
    pub is_hunting: bool,
    pub seen_words: Vec<Vec<u8>>,
    /// Whether the ordinary search has stalled, so that relaxations may be tried.
    pub bold: bool,
    /// Whether new values may come from what earlier runs showed.
    pub learns: bool,
    reduces_domain: bool,
    /// The outcomes or mutants that were not idle at the start of the epoch.
    goals: Vec<Goal>,
    /// The calls that have a table of boundary values.
    tabled: Vec<OperationId>,
}

impl<'a> Testing<'a> {
    pub fn new(space: &'a Space, settings: &SearchSettings) -> Self {
        let strategy = &settings.strategy;
        let may_call = |&id: &OperationId| match space.operation(id).relaxation {
            None => true,
            Some(relaxation) => settings.may_relax && relaxation == Relaxation::PrivateCall,
        };
        Self {
            space,
            archive: Archive::new(space),
            hunt: Hunt::new(space, strategy.fitness == FitnessFunction::Coverage),
            is_hunting: false,
            seen_words: Vec::new(),
            bold: false,
            learns: strategy.learns(),
            reduces_domain: strategy.domain_reduction,
            goals: Vec::new(),
            tabled: space.subjects.iter().copied().filter(may_call).collect(),
        }
    }

    pub fn start_epoch(&mut self, hunts: bool) {
        self.is_hunting = hunts;
        let program = &self.space.program;
        let count = if hunts { program.mutants.len() } else { program.sites.len() * 2 };
        self.goals = (0..count as Goal).filter(|&goal| self.standing(goal) != Standing::Idle).collect();
    }

    fn varier(&'a self, toward: Option<Goal>, rng: &'a mut Rng) -> Varier<'a> {
        let bold = self.bold && rng.one_in(4);
        let donors: &dyn Donors = if self.learns { &self.archive } else { &NoDonors };
        let scope = self.scope(toward);
        Varier { seen_words: &self.seen_words, bold, scope, ..Varier::ordinary(self.space, rng, donors) }
    }

    /// Anything may carry a mutant's difference to a check, so only outcomes have a scope.
    fn scope(&self, toward: Option<Goal>) -> Option<Scope> {
        toward
            .filter(|_| self.reduces_domain && !self.is_hunting)
            .map(|goal| self.space.scope(Outcome(goal).site()))
    }

    fn function_of(&self, goal: Goal) -> u32 {
        match self.is_hunting {
            true => self.space.program.mutants[goal as usize].function,
            false => self.space.program.sites[Outcome(goal).site() as usize].function,
        }
    }

    fn variant(
        &self,
        parent: &TestCase,
        hit: &Hit,
        missed: bool,
        toward: Option<Goal>,
        rng: &mut Rng,
    ) -> TestCase {
        let function = self.space.program.sites[hit.site as usize].function;
        self.varier(toward, rng).variant(parent, Focus { hit: *hit, function, missed })
    }

    fn pursue(&self, mutant: Goal, rng: &mut Rng) -> TestCase {
        let Some(Kept { entry, hit }) = self.hunt.lead(mutant, rng) else { return self.explore(rng) };
        let focus = Focus { hit: *hit, function: self.function_of(mutant), missed: !hit.took(true) };
        self.varier(None, rng).variant(&entry.test, focus)
    }

    pub fn closest_that_returned(&self, goal: Goal) -> Option<&Kept> {
        self.archive.closest[goal as usize][..Class::Failed as usize]
            .iter()
            .flatten()
            .min_by_key(|kept| kept.hit.distance)
    }

    fn closest_kept(&self, goal: Goal) -> Option<&Kept> {
        if self.is_hunting { self.hunt.closest(goal) } else { self.closest_that_returned(goal) }
    }

    /// Whether a criterion still lacks the outcome.
    fn is_major(&self, goal: Goal) -> bool {
        matches!(self.space.program.want(Outcome(goal)), Want::Goal | Want::Vector)
            && self.archive.holders[goal as usize].is_none()
    }

    /// The test with one number moved as little as can be.
    fn nudged(&self, test: &TestCase, rng: &mut Rng) -> Option<TestCase> {
        let mut genes = Vec::new();
        self.space.read_genes(test, None, &mut genes);
        let gene = rng.pick(&genes)?.stepped(rng.between(0, 1) * 2 - 1)?;
        Some(self.space.with_genes(test, &[gene]))
    }
}

impl Problem for Testing<'_> {
    type Candidate = TestCase;

    fn goals(&self) -> &[Goal] {
        &self.goals
    }

    fn standing(&self, goal: Goal) -> Standing {
        if self.is_hunting {
            return self.hunt.standing(goal);
        }
        let program = &self.space.program;
        let (sites, site) = (&program.sites, Outcome(goal).site() as usize);
        let is_entry = || site == 0 || sites[site - 1].function != sites[site].function;
        // A property's margin is often a flag, and then the only lead is a way that no run has taken yet.
        let is_way = program.objective.is_some()
            && program.want(Outcome(goal)) == Want::Guide
            && self.archive.holders[goal as usize].is_none();
        match (self.is_major(goal) || is_way, self.archive.closest[goal as usize].iter().any(Option::is_some))
        {
            (true, false) if !is_entry() => Standing::Remote,
            (true, _) => Standing::Open,
            (false, true) => Standing::Minor,
            (false, false) => Standing::Idle,
        }
    }

    fn random(&self, toward: Option<Goal>, rng: &mut Rng) -> TestCase {
        self.varier(toward, rng).random_test(toward.map(|goal| self.function_of(goal)))
    }

    fn mutated(&self, parent: &TestCase, toward: Option<Goal>, rng: &mut Rng) -> TestCase {
        let mut focus = self.space.focus(parent, toward.map(|goal| self.function_of(goal)), rng);
        // The parent's own operands are not kept, but those of the closest test are most often the same.
        if let Some(Kept { hit, .. }) =
            toward.filter(|_| self.learns).and_then(|goal| self.closest_kept(goal))
        {
            (focus.hit, focus.missed) = (Hit { step: focus.hit.step, ..*hit }, true);
        }
        self.varier(toward, rng).variant(parent, focus)
    }

    fn spliced(&self, first: &TestCase, second: &TestCase, rng: &mut Rng) -> TestCase {
        self.varier(None, rng).spliced(first, second)
    }

    fn read_genes(&self, test: &TestCase, toward: Option<Goal>, genes: &mut Vec<Gene>) {
        self.space.read_genes(test, self.scope(toward), genes);
    }

    fn with_genes(&self, test: &TestCase, genes: &[Gene]) -> TestCase {
        self.space.with_genes(test, genes)
    }

    fn tables(&self) -> Vec<Vec<usize>> {
        self.tabled.iter().map(|&subject| self.space.boundary_levels(subject)).collect()
    }

    fn covering_array(&self, levels: &[usize], strength: usize, seed: u64) -> Option<Vec<Vec<usize>>> {
        casewright_combine::covering_array(levels, strength, seed).ok()
    }

    fn row(&self, table: usize, row: &[usize], rng: &mut Rng) -> TestCase {
        Varier::ordinary(self.space, rng, &NoDonors).boundary_test(self.tabled[table], row)
    }

    fn closest(&self, goal: Goal) -> Option<(TestCase, Fitness)> {
        let Kept { entry, hit } = self.closest_kept(goal)?;
        Some((entry.test.clone(), Fitness { approach: 0, distance: hit.distance }))
    }

    fn leads(&self) -> &[Goal] {
        if self.is_hunting { &self.hunt.open } else { &self.archive.open }
    }

    fn staleness(&self, goal: Goal) -> u64 {
        if self.is_hunting {
            return self.hunt.staleness(goal);
        }
        // The coming run counts too, so that quick leads go first.
        let next =
            self.archive.closest[goal as usize].iter().flatten().next().map_or(0, |kept| kept.entry.cost);
        (self.archive.effort[goal as usize].get() + next)
            * if self.is_major(goal) { 1 } else { Standing::MINOR_DISCOUNT }
    }

    fn work_on(&self, goal: Goal) -> bool {
        let Some(Kept { entry, .. }) = self.closest_kept(goal) else { return false };
        let effort =
            if self.is_hunting { self.hunt.effort(goal) } else { &self.archive.effort[goal as usize] };
        effort.update(|effort| effort + entry.cost);
        true
    }

    fn approach(&self, goal: Goal, rng: &mut Rng) -> TestCase {
        if self.is_hunting {
            return self.pursue(goal, rng);
        }
        let slots = &self.archive.closest[goal as usize];
        let preferred = [Class::Ordinary, Class::Ordinary, Class::Bold, Class::Failed][rng.below(4)];
        let Some(Kept { entry, hit }) = slots[preferred as usize].as_ref().or(slots.iter().flatten().next())
        else {
            return self.explore(rng);
        };
        self.archive.effort[goal as usize].update(|effort| effort + entry.cost);
        // The closest test may be a dead end, so go on from another that reaches the site now and then.
        let other = self.archive.holders[Outcome(goal).opposite().index()].as_ref().filter(|_| rng.one_in(8));
        self.variant(&other.unwrap_or(entry).test, hit, hit.distance > 0, Some(goal), rng)
    }

    fn explore(&self, rng: &mut Rng) -> TestCase {
        if self.space.program.objective.is_some()
            && rng.one_in(2)
            && let Some(Kept { entry, hit }) = self.archive.niches.pick(rng)
        {
            // On the very edge, the least move of one number may be all that is missing.
            let neighbour = rng.one_in(4).then(|| self.nudged(&entry.test, rng)).flatten();
            return neighbour.unwrap_or_else(|| self.variant(&entry.test, hit, false, None, rng));
        }
        match self.archive.stepping_stone(rng) {
            Some(Kept { entry, hit }) => {
                let missed = hit.operands[0] != hit.operands[1];
                self.variant(&entry.test, hit, missed, None, rng)
            }
            None => self.random(None, rng),
        }
    }
}
