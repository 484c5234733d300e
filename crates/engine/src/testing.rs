//! Test generation as a search problem. Its goals are outcomes, or during the mutant search, mutants.

use casewright_model::{Hit, OperationId, Outcome, Relaxation, TestCase, Want};
use casewright_search::{Fitness, FitnessFunction, Gene, Goal, Problem, Rng, Standing};

use crate::archive::{Archive, RunKind};
use crate::kept::Lead;
use crate::kills::MutantSearch;
use crate::scope::SiteScope;
use crate::vary::{Donors, Focus, NoDonors, Varier};
use crate::{SearchSettings, Space};

/// One new test in this many may relax contracts, once any may.
const RELAXING_SHARE: usize = 4;

/// What the goals of an epoch are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GoalKind {
    Outcomes,
    Mutants,
}

/// What one lane knows, and how its algorithm makes test cases from that.
pub struct Testing<'a> {
    pub space: &'a Space,
    pub archive: Archive,
    pub mutants: MutantSearch,
    goal_kind: GoalKind,
    /// Strings that the code was seen to compare its input with.
    pub seen_words: Vec<Vec<u8>>,
    /// Whether the ordinary search has stalled, so that relaxations may be tried.
    pub may_relax: bool,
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
            mutants: MutantSearch::new(space, strategy.fitness == FitnessFunction::Coverage),
            goal_kind: GoalKind::Outcomes,
            seen_words: Vec::new(),
            may_relax: false,
            learns: strategy.learns(),
            reduces_domain: strategy.domain_reduction,
            goals: Vec::new(),
            tabled: space.subjects.iter().copied().filter(may_call).collect(),
        }
    }

    pub fn start_epoch(&mut self, goal_kind: GoalKind) {
        self.goal_kind = goal_kind;
        let count = match goal_kind {
            GoalKind::Outcomes => self.space.program.sites.len() * 2,
            GoalKind::Mutants => self.space.program.mutants.len(),
        };
        self.goals = (0..count as Goal).filter(|&goal| self.standing(goal) != Standing::Idle).collect();
    }

    fn varier(&'a self, toward: Option<Goal>, rng: &'a mut Rng) -> Varier<'a> {
        let may_relax = self.may_relax && rng.one_in(RELAXING_SHARE);
        let donors: &dyn Donors = if self.learns { &self.archive.corpus } else { &NoDonors };
        let scope = self.scope(toward);
        Varier { seen_words: &self.seen_words, may_relax, scope, ..Varier::ordinary(self.space, rng, donors) }
    }

    /// The inputs that can affect a goal, if changes keep to those. Anything may carry a mutant's difference to a check,
    /// so only outcomes have a scope.
    fn scope(&self, toward: Option<Goal>) -> Option<SiteScope> {
        if !self.reduces_domain || self.goal_kind == GoalKind::Mutants {
            return None;
        }
        toward.map(|goal| self.space.scope(Outcome(goal).site()))
    }

    fn function_of(&self, goal: Goal) -> u32 {
        match self.goal_kind {
            GoalKind::Outcomes => self.space.program.function_of(Outcome(goal)),
            GoalKind::Mutants => self.space.program.mutants[goal as usize].function,
        }
    }

    /// A variant that is changed mostly where `hit` happened. If it `missed`, its comparison should go the other way.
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

    fn approach_outcome(&self, goal: Goal, rng: &mut Rng) -> TestCase {
        let leads = &self.archive.closest[goal as usize];
        let preferred =
            [RunKind::Ordinary, RunKind::Ordinary, RunKind::Relaxed, RunKind::Failed][rng.below(4)];
        let Some(Lead { kept, hit }) = leads[preferred as usize].as_ref().or(leads.iter().flatten().next())
        else {
            return self.explore(rng);
        };
        self.archive.efforts[goal as usize].spent.update(|effort| effort + kept.cost);
        // The closest test may be a dead end, so go on from another that reaches the site now and then.
        let mut parent = kept;
        if let Some(other) = &self.archive.covering[Outcome(goal).opposite().index()]
            && rng.one_in(8)
        {
            parent = other;
        }
        self.variant(&parent.test, hit, hit.distance > 0, Some(goal), rng)
    }

    fn approach_mutant(&self, mutant: Goal, rng: &mut Rng) -> TestCase {
        let Some(Lead { kept, hit }) = self.mutants.choose_parent(mutant, rng) else {
            return self.explore(rng);
        };
        let focus = Focus { hit: *hit, function: self.function_of(mutant), missed: !hit.took(true) };
        self.varier(None, rng).variant(&kept.test, focus)
    }

    fn closest_lead(&self, goal: Goal) -> Option<&Lead> {
        match self.goal_kind {
            GoalKind::Outcomes => self.archive.closest_that_returned(goal),
            GoalKind::Mutants => self.mutants.closest(goal),
        }
    }

    fn outcome_standing(&self, outcome: Outcome) -> Standing {
        let program = &self.space.program;
        let site = outcome.site() as usize;
        let is_entry = || site == 0 || program.sites[site - 1].function != program.sites[site].function;
        // A property's margin is often a flag, and then the only lead is a way that no run has taken yet.
        let is_new_way = program.objective.is_some()
            && program.want(outcome) == Want::Guide
            && self.archive.covering[outcome.index()].is_none();
        let is_major = self.archive.efforts[outcome.index()].is_lacking || is_new_way;
        let has_lead = self.archive.closest[outcome.index()].iter().any(Option::is_some);
        match (is_major, has_lead) {
            (true, false) if !is_entry() => Standing::Remote,
            (true, _) => Standing::Open,
            (false, true) => Standing::Minor,
            (false, false) => Standing::Idle,
        }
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
        match self.goal_kind {
            GoalKind::Outcomes => self.outcome_standing(Outcome(goal)),
            GoalKind::Mutants => self.mutants.standing(goal),
        }
    }

    fn random(&self, toward: Option<Goal>, rng: &mut Rng) -> TestCase {
        self.varier(toward, rng).random_test(toward.map(|goal| self.function_of(goal)))
    }

    fn mutated(&self, parent: &TestCase, toward: Option<Goal>, rng: &mut Rng) -> TestCase {
        let mut focus = self.space.focus(parent, toward.map(|goal| self.function_of(goal)), rng);
        // The parent's own operands are not kept, but those of the closest test are most often the same.
        if self.learns
            && let Some(lead) = toward.and_then(|goal| self.closest_lead(goal))
        {
            focus.hit = Hit { step: focus.hit.step, ..lead.hit };
            focus.missed = true;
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
        let Lead { kept, hit } = self.closest_lead(goal)?;
        Some((kept.test.clone(), Fitness { approach: 0, distance: hit.distance }))
    }

    fn leads(&self) -> &[Goal] {
        match self.goal_kind {
            GoalKind::Outcomes => &self.archive.open,
            GoalKind::Mutants => &self.mutants.open,
        }
    }

    fn staleness(&self, goal: Goal) -> u64 {
        if self.goal_kind == GoalKind::Mutants {
            return self.mutants.staleness(goal);
        }
        let effort = &self.archive.efforts[goal as usize];
        let discount = if effort.is_lacking { 1 } else { Standing::MINOR_DISCOUNT };
        // The coming run counts too, so that quick leads go first.
        (effort.spent.get() + effort.next_run) * discount
    }

    fn work_on(&self, goal: Goal) -> bool {
        let Some(lead) = self.closest_lead(goal) else { return false };
        let effort = match self.goal_kind {
            GoalKind::Outcomes => &self.archive.efforts[goal as usize].spent,
            GoalKind::Mutants => self.mutants.effort(goal),
        };
        effort.update(|effort| effort + lead.kept.cost);
        true
    }

    fn approach(&self, goal: Goal, rng: &mut Rng) -> TestCase {
        match self.goal_kind {
            GoalKind::Outcomes => self.approach_outcome(goal, rng),
            GoalKind::Mutants => self.approach_mutant(goal, rng),
        }
    }

    fn explore(&self, rng: &mut Rng) -> TestCase {
        if self.space.program.objective.is_some()
            && rng.one_in(2)
            && let Some(Lead { kept, hit }) = self.archive.niches.pick(rng)
        {
            // On the very edge, the least move of one number may be all that is missing.
            if rng.one_in(4)
                && let Some(neighbour) = self.nudged(&kept.test, rng)
            {
                return neighbour;
            }
            return self.variant(&kept.test, hit, false, None, rng);
        }
        match self.archive.corpus.choose_parent(rng) {
            Some(Lead { kept, hit }) => {
                let missed = hit.operands[0] != hit.operands[1];
                self.variant(&kept.test, hit, missed, None, rng)
            }
            None => self.random(None, rng),
        }
    }
}
