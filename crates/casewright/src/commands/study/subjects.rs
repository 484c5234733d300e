//! Reads and builds a subject, once for each list of criteria that its trials need.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use casewright_engine::{Question, Space};
use casewright_lang_c::{Analysis, BuiltWorker, Flags, Operators, Request};
use casewright_model::{Criterion, MutantId, Outcome, Role, Want};
use casewright_study::{Falsify, Gen, Goal, Job, Plan, Profile, Subject, Worst};
use sha2::{Digest, Sha256};

use crate::commands::falsify::Claim;
use crate::commands::worst::Sizing;
use crate::config::Config;
use crate::confinement::missing_confinement;
use crate::exit::Failure;
use crate::searching::start_workers;
use crate::session::Session;

/// What the trials on a subject are after.
#[derive(Clone)]
pub enum Aim {
    Branches,
    Violation { min_fuel: u32 },
    Cost { question: Question, limit: Option<u64> },
}

/// A subject with the probes for some criteria.
struct Variant {
    criteria: Vec<Criterion>,
    analysis: Analysis,
    /// Those of the profile, in its order. A cost's limit is not among them.
    goals: Vec<Outcome>,
}

pub struct Analysed {
    pub profile: Profile,
    aim: Aim,
    variants: Vec<Variant>,
}

pub struct Built {
    pub criteria: Vec<Criterion>,
    pub space: Space,
    pub worker: BuiltWorker,
    pub goals: Vec<Outcome>,
}

/// The one build that scores the tests of all configurations.
pub struct Judge {
    pub build: usize,
    pub equivalent: BTreeSet<MutantId>,
}

pub struct Ready {
    pub aim: Aim,
    pub builds: Vec<Built>,
    pub judge: Option<Judge>,
}

/// The branches that `gen` counts, in the order of the source.
fn branches(analysis: &Analysis) -> Vec<Outcome> {
    let is_branch = |outcome: &Outcome| {
        let role = analysis.site(outcome.site()).role;
        analysis.want(*outcome) == Want::Goal && role != Role::Entry && role.criterion() == Criterion::Branch
    };
    let mut branches: Vec<Outcome> = analysis.program.outcomes().filter(is_branch).collect();
    branches
        .sort_by_key(|outcome| (analysis.site(outcome.site()).line, analysis.site(outcome.site()).column));
    branches
}

fn branch_goal(analysis: &Analysis, outcome: Outcome) -> Goal {
    let (site, function) =
        (analysis.site(outcome.site()), analysis.program.sites[outcome.site() as usize].function);
    Goal {
        function: analysis.function_name(function).into(),
        line: site.line,
        name: site.goal_name(outcome.holds()),
    }
}

fn function_goal(analysis: &Analysis, function: &str, name: String) -> Goal {
    let line =
        analysis.function_lines().into_iter().find(|(own, _)| *own == function).map_or(0, |(_, line)| line);
    Goal { function: function.into(), line, name }
}

/// One subject as the other commands would be asked about it.
struct Reader<'a> {
    session: &'a Session,
    request: Request<'a>,
    work: &'a Path,
}

impl Reader<'_> {
    /// `number` tells the variants' folders apart.
    fn variant(&self, number: usize, request: Request) -> Result<Variant, Failure> {
        let work = self.work.join(number.to_string());
        std::fs::create_dir_all(&work)?;
        let analysis = Analysis::new(&self.session.toolchain, &request, &work)?;
        Ok(Variant { criteria: request.criteria.to_vec(), goals: branches(&analysis), analysis })
    }

    fn for_gen(&self, plan: &Plan, subject: &Subject, job: &Gen) -> Result<Analysed, Failure> {
        let known: Vec<&str> = Operators::names().collect();
        if let Some(name) = job.operators.iter().find(|name| !known.contains(&name.as_str())) {
            return Err(Failure::input(format!(
                "`operators` cannot be `{name}`; the choices are {}",
                known.join(", ")
            )));
        }
        let mut lists = BTreeSet::from_iter(plan.configurations.iter().map(|own| own.criteria_on(subject)));
        if plan.scores_mutants() && !lists.iter().any(|criteria| criteria.contains(&Criterion::Mutation)) {
            lists.insert(&[Criterion::Branch, Criterion::Mutation]);
        }
        let variant = |(number, criteria)| {
            let operators = Operators::named(&job.operators);
            self.variant(
                number,
                Request { criteria, operators, functions: &job.functions, ..self.request.clone() },
            )
        };
        let variants = lists.into_iter().enumerate().map(variant).collect::<Result<Vec<_>, _>>()?;
        let Variant { analysis, goals, .. } = &variants[0];
        for glob in &job.functions {
            let matcher = casewright_lang_c::glob_set(std::slice::from_ref(glob))?;
            if !analysis.function_lines().iter().any(|(function, _)| matcher.is_match(function)) {
                return Err(Failure::input(format!(
                    "no function matches `{glob}`{}",
                    analysis.suggest_function(glob)
                )));
            }
        }
        if goals.is_empty() || Space::new(Arc::clone(&analysis.program)).subjects.is_empty() {
            return Err(Failure::input("it has no branches, or no function that can be called"));
        }
        let goals_of = |own: &Variant| {
            own.goals.iter().map(|&goal| branch_goal(&own.analysis, goal)).collect::<Vec<_>>()
        };
        let profile = Profile { branches: goals.len(), goals: goals_of(&variants[0]), ..Profile::default() };
        if variants.iter().any(|own| goals_of(own) != profile.goals) {
            return Err(anyhow::anyhow!("the branches of `{}` differ between criteria", subject.name).into());
        }
        Ok(Analysed { profile, aim: Aim::Branches, variants })
    }

    fn for_worst(&self, job: &Worst) -> Result<Analysed, Failure> {
        let mut variant = self.variant(0, self.request.clone().for_one_function())?;
        let question = Question {
            subject: variant.analysis.measure_costs(&job.function)?.operation,
            costs: job.cost.clone(),
            wants_cheapest: job.best,
            size: job.size,
            wants_costs_only: true,
        };
        if job.cost.contains(&casewright_model::Cost::Instructions) {
            variant.analysis.count_instructions(&self.session.toolchain)?;
        }
        let goal =
            |limit| function_goal(&variant.analysis, &job.function, format!("the cost is above {limit}"));
        let goals = Vec::from_iter(job.limit.map(goal));
        let profile =
            Profile { branches: std::mem::take(&mut variant.goals).len(), goals, ..Profile::default() };
        let aim = Aim::Cost { question, limit: job.limit };
        Ok(Analysed { profile, aim, variants: vec![variant] })
    }

    fn for_falsify(&self, job: &Falsify) -> Result<Analysed, Failure> {
        let Falsify { function, property, assume, asserts, steps, init, plant } = job.clone();
        let claim = Claim { property, assume, asserts, steps, init, plant };
        let mut variant = self.variant(0, self.request.clone().for_one_function())?;
        let watch = claim.watch(self.session, &mut variant.analysis, &function)?;
        let goals = vec![function_goal(&variant.analysis, &function, "the property is broken".into())];
        let branches = std::mem::replace(&mut variant.goals, vec![watch.violation]).len();
        let (profile, aim) = (
            Profile { branches, goals, ..Profile::default() },
            Aim::Violation { min_fuel: claim.min_fuel() },
        );
        Ok(Analysed { profile, aim, variants: vec![variant] })
    }
}

impl Analysed {
    /// `plan_folder` is where the plan lies. The session is set up for this subject.
    pub fn new(
        session: &mut Session,
        plan: &Plan,
        subject: &Subject,
        plan_folder: &Path,
        work: &Path,
    ) -> Result<Self, Failure> {
        let (code, folder) = (&subject.code, plan_folder.join(&subject.code.folder));
        let settings = code.config.as_ref().map(|path| folder.join(path));
        session.config =
            settings.as_deref().map_or(Ok(Config::default()), |path| Config::load(Some(path)))?;
        session.config.stubs.extend_from_slice(&code.stubs);
        session.sources.files = vec![folder.join(&code.file)];
        session.progress.stage("reading");
        let links: Vec<PathBuf> = code.link.iter().map(|path| folder.join(path)).collect();
        let (mut job, samples) =
            (session.plan_units(Some(&links))?.remove(0), session.config.read_samples()?);
        for file in job.links.iter_mut().chain([&mut job.unit]) {
            file.flags.append(Flags::for_host(None, &code.flags, &folder));
        }
        let reader =
            Reader { session, request: Request { samples: &samples, ..session.request(&job) }, work };
        let mut analysed = match &subject.job {
            Job::Gen(job) => reader.for_gen(plan, subject, job),
            Job::Worst(job) => reader.for_worst(job),
            Job::Falsify(job) => reader.for_falsify(job),
        }?;
        let analysis = &analysed.variants[0].analysis;
        analysis.warnings.iter().for_each(|warning| session.progress.warn(warning));
        let settings = settings.map(std::fs::read).transpose()?.unwrap_or_default();
        let parts = [&settings].into_iter().chain(&samples).map(Sha256::digest);
        let code = Sha256::new_with_prefix(analysis.fingerprint()?);
        analysed.profile.fingerprint = parts.fold(code, Digest::chain_update).finalize().into();
        Ok(analysed)
    }

    pub fn build(&self, session: &Session) -> Result<Ready, Failure> {
        session.progress.stage("building");
        let build = |Variant { criteria, analysis, goals }: &Variant| -> Result<Built, Failure> {
            let worker = analysis.build_worker(&session.toolchain, session.jobs)?;
            let confinement = start_workers(&analysis.program, &worker)?.plain.confinement();
            missing_confinement(confinement).into_iter().for_each(|warning| session.progress.warn(warning));
            let space = match &self.aim {
                Aim::Cost { question, .. } => {
                    Sizing::new(session, analysis, &worker, question.size)?.space(question.size)
                }
                _ => Space::new(Arc::clone(&analysis.program)),
            };
            Ok(Built { criteria: criteria.clone(), space, worker, goals: goals.clone() })
        };
        let builds = self.variants.iter().map(build).collect::<Result<_, _>>()?;
        let judge = |build: usize| -> Result<Judge, Failure> {
            let analysis = &self.variants[build].analysis;
            let all = Vec::from_iter(0..analysis.mutants.len() as MutantId);
            Ok(Judge {
                build,
                equivalent: analysis.prove_equivalent(&session.toolchain, &all, session.jobs)?,
            })
        };
        let mutated = self.variants.iter().position(|own| own.criteria.contains(&Criterion::Mutation));
        let judge = mutated.map(judge).transpose()?;
        Ok(Ready { aim: self.aim.clone(), builds, judge })
    }
}
