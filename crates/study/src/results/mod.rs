//! What the trials say: who beats whom on each subject and each goal, and over all.

mod contest;
mod goals;
mod ranking;

use std::collections::BTreeMap;

pub use contest::{Contest, Pair, Sample};
pub use goals::{GoalPair, GoalResult};
pub use ranking::Ranking;

use crate::{Journal, Measure, Plan, Profile, Study, Subject, Trial};

pub struct SubjectResults<'a> {
    pub subject: &'a Subject,
    pub profile: &'a Profile,
    /// For each configuration.
    pub trials: Vec<Vec<&'a Trial>>,
    pub contests: BTreeMap<Measure, Contest>,
    /// The one of `contests` that the ranking goes by.
    pub main: Measure,
    pub goals: Vec<GoalResult>,
    pub goal_pairs: Vec<GoalPair>,
}

pub struct Results<'a> {
    pub plan: &'a Plan,
    pub subjects: Vec<SubjectResults<'a>>,
    /// By each subject's main measure.
    pub ranking: Ranking,
    /// Over the goals of all subjects.
    pub goal_pairs: Vec<GoalPair>,
}

impl SubjectResults<'_> {
    pub fn main_contest(&self) -> &Contest {
        &self.contests[&self.main]
    }
}

impl<'a> Results<'a> {
    pub fn new(study: &'a Study, journal: &'a Journal) -> Self {
        let plan = &study.plan;
        let mut trials = vec![vec![Vec::new(); plan.configurations.len()]; plan.subjects.len()];
        for place in study.blocks().flatten() {
            trials[place.subject][place.configuration].extend(study.stored(place, journal));
        }
        let mut pooled = goals::Pairing::default();
        let subject = |((subject, profile), trials): ((&'a Subject, &'a Profile), Vec<Vec<&'a Trial>>)| {
            let contest = |measure: Measure| {
                let sample = |own: &Vec<&Trial>| {
                    Sample::new(
                        own.iter().map(|trial| measure.of(&trial.readings)),
                        measure.is_higher_better(subject),
                    )
                };
                (
                    measure,
                    Contest::new(
                        trials.iter().map(sample).collect(),
                        measure == Measure::Success,
                        plan.alpha,
                    ),
                )
            };
            let contests =
                Measure::ALL.into_iter().filter(|&measure| plan.takes(measure, subject)).map(contest);
            let (contests, mut pairing) = (contests.collect(), goals::Pairing::default());
            let goal = |goal| goals::compare(&trials, goal, plan.alpha, &mut pairing);
            let goals = (0..profile.goals.len()).map(goal).collect();
            let (goal_pairs, main) = (pairing.test(plan.alpha), plan.main_measure(subject));
            pooled.absorb(pairing);
            SubjectResults { subject, profile, trials, contests, main, goals, goal_pairs }
        };
        let subjects: Vec<_> = plan.subjects.iter().zip(&study.profiles).zip(trials).map(subject).collect();
        let ranking =
            Ranking::new(plan.configurations.len(), subjects.iter().map(SubjectResults::main_contest));
        Self { plan, subjects, ranking, goal_pairs: pooled.test(plan.alpha) }
    }

    pub fn name(&self, configuration: usize) -> &'a str {
        &self.plan.configurations[configuration].name
    }

    pub fn trials(&self) -> impl Iterator<Item = &'a Trial> {
        self.subjects.iter().flat_map(|own| own.trials.iter().flatten().copied())
    }
}
