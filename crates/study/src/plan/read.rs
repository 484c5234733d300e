//! Reads a plan, and finds every mistake that can be seen without its subjects' code.

use std::path::PathBuf;

use casewright_model::{Cost, Criterion, DEFAULT_SIZE, MAX_SIZE};
use casewright_search::{AlgorithmName, Quest, Strategy};
use toml::de::DeTable;

use super::keys::{Keys, Source};
use super::{Budget, Code, Configuration, Falsify, Gen, Job, Mistake, Plan, Subject, Worst};
use crate::Measure;

const FORMAT_VERSION: u32 = 1;
const DEFAULT_REPETITIONS: u32 = 30;
const MAX_REPETITIONS: u32 = 10_000;
const MAX_SUBJECTS: usize = 1000;
const MAX_CONFIGURATIONS: usize = 100;
const MAX_TRIALS: usize = 1_000_000;
const MAX_NAME_CHARACTERS: usize = 40;
/// The largest whole number of TOML.
const MAX_WHOLE: u64 = i64::MAX as u64;
/// To be scored on the mutants, every test of a trial stays in memory.
const MAX_SCORED_RUNS: u64 = 1_000_000;
const BASELINE_NAME: &str = "random";

fn budget(keys: &mut Keys) -> Option<Budget> {
    let (runs, seconds) = (keys.number("runs", 1..=MAX_WHOLE), keys.number("seconds", 0.001..=1e6));
    if runs.is_some() && seconds.is_some() {
        keys.note("seconds", "a budget is either `runs` or `seconds`");
    }
    // A budget with a mistake in it is not also missing.
    let is_given = keys.given("runs").or(keys.given("seconds")).is_some();
    runs.map(Budget::Runs).or(seconds.map(Budget::Seconds)).or(is_given.then_some(Budget::Runs(1)))
}

fn criteria(keys: &mut Keys) -> Option<Vec<Criterion>> {
    let given = keys.choices("criteria", &Criterion::ALL, Criterion::as_str)?;
    if given.contains(&Criterion::Mcdc) && given.contains(&Criterion::MaskingMcdc) {
        keys.note("criteria", "`criteria` takes one rule for MC/DC: mcdc or masking-mcdc");
    }
    Some(Criterion::ALL.into_iter().filter(|own| *own == Criterion::Branch || given.contains(own)).collect())
}

fn check_name<'a>(keys: &Keys, name: &str, mut earlier: impl Iterator<Item = &'a String>) {
    if name.chars().count() > MAX_NAME_CHARACTERS || name.trim().is_empty() || name.contains(char::is_control)
    {
        keys.note("name", format!("a name is one line of 1 to {MAX_NAME_CHARACTERS} characters"));
    } else if earlier.any(|other| other == name) {
        keys.note("name", format!("the name `{name}` is taken; give this one a `name` of its own"));
    }
}

fn worst(keys: &mut Keys) -> Worst {
    let cost = keys.choices("cost", &Cost::ALL, Cost::as_str).filter(|costs| !costs.is_empty());
    let job = Worst {
        function: keys.required_text("function"),
        cost: cost.unwrap_or(vec![Cost::Steps]),
        size: keys.number("size", 1..=MAX_SIZE).unwrap_or(DEFAULT_SIZE),
        best: keys.flag("best"),
        limit: keys.number("limit", 0..=MAX_WHOLE),
    };
    if job.limit.is_some() && (job.best || job.cost.len() > 1) {
        keys.note("limit", "`limit` needs a single `cost`, and does not go with `best`");
    }
    job
}

fn falsify(keys: &mut Keys) -> Falsify {
    let job = Falsify {
        function: keys.required_text("function"),
        property: keys.text("property"),
        assume: keys.texts("assume").unwrap_or_default(),
        asserts: keys.flag("asserts"),
        steps: keys.number("steps", 1..=100_000),
        init: keys.texts("init").unwrap_or_default(),
        plant: keys.text("plant"),
    };
    if keys.given("property").is_none() && !job.asserts {
        keys.note("property", "a falsify subject needs a `property`, or `asserts = true`");
    }
    for key in ["init", "plant"].into_iter().filter(|key| keys.given(key).is_some()) {
        if keys.given("steps").is_none() {
            keys.note(key, format!("`{key}` needs `steps`"));
        }
    }
    job
}

fn job(keys: &mut Keys) -> Option<Job> {
    let command = keys.text("command").unwrap_or("gen".into());
    Some(match keys.choose("command", &command, &["gen", "worst", "falsify"], |name| name)? {
        "worst" => Job::Worst(worst(keys)),
        "falsify" => Job::Falsify(falsify(keys)),
        _ => Job::Gen(Gen {
            functions: keys.texts("functions").unwrap_or_default(),
            criteria: criteria(keys).unwrap_or(vec![Criterion::Branch]),
            operators: keys.texts("operators").unwrap_or(vec!["default".into()]),
        }),
    })
}

fn subject(mut keys: Keys, usual_budget: Option<Budget>, earlier: &[Subject]) -> Option<Subject> {
    let name = keys.text("name");
    let code = Code {
        file: keys.required_text("file").into(),
        folder: keys.text("folder").unwrap_or_default().into(),
        link: keys.texts("link").unwrap_or_default().into_iter().map(PathBuf::from).collect(),
        flags: keys.texts("flags").unwrap_or_default(),
        stubs: keys.texts("stubs").unwrap_or_default(),
        config: keys.text("config").map(PathBuf::from),
    };
    let (budget, job) = (budget(&mut keys).or(usual_budget), job(&mut keys)?);
    keys.finish(&format!("a {} subject", job.command()));
    let name = name.or_else(|| Some(code.file.file_stem()?.to_string_lossy().into_owned()));
    name.iter().for_each(|name| check_name(&keys, name, earlier.iter().map(|subject| &subject.name)));
    Some(Subject { name: name.unwrap_or_default(), line: keys.line(), code, job, budget })
}

/// A configuration, with what its table says of others.
struct Entry<'a> {
    configuration: Configuration,
    runs_of: Option<String>,
    keys: Keys<'a>,
}

fn entry<'a>(mut keys: Keys<'a>, earlier: &[Entry]) -> Entry<'a> {
    let (name, criteria) = (keys.text("name"), criteria(&mut keys));
    let (budget, runs_of) = (budget(&mut keys), keys.text("runs_of"));
    if budget.is_some() && runs_of.is_some() {
        keys.note("runs_of", "`runs_of` is a budget, so it does not go with `runs` or `seconds`");
    }
    let strategy: Option<Strategy> = keys.rest();
    let name = name.or(strategy.map(|strategy| strategy.algorithm.as_str().into()));
    name.iter()
        .for_each(|name| check_name(&keys, name, earlier.iter().map(|entry| &entry.configuration.name)));
    let (name, strategy) = (name.unwrap_or_default(), strategy.unwrap_or_default());
    Entry { configuration: Configuration { name, strategy, criteria, budget, runs_of: None }, runs_of, keys }
}

/// Adds random search if it is missing, and finds the configurations that others follow.
fn configurations(entries: Vec<Entry>, subjects: &[Subject]) -> Vec<Configuration> {
    let adds_baseline = !entries.iter().any(|entry| entry.configuration.is_random());
    let names = entries.iter().map(|entry| (entry.configuration.name.clone(), entry.runs_of.is_some()));
    let names: Vec<_> = names.chain(adds_baseline.then(|| (BASELINE_NAME.to_string(), false))).collect();
    let mut all = Vec::new();
    for Entry { mut configuration, runs_of, keys } in entries {
        if adds_baseline && configuration.name == BASELINE_NAME {
            keys.note("name", format!("the name `{BASELINE_NAME}` is needed for random search"));
        } else if names.len() == 1 {
            keys.note("name", "random search needs another configuration to be compared with");
        }
        if let Some(leader) = runs_of {
            let position = names.iter().position(|(name, _)| *name == leader);
            match position.map(|position| names[position].1) {
                None => keys.note("runs_of", format!("no configuration has the name `{leader}`")),
                Some(true) => keys.note("runs_of", format!("`{leader}` has no budget of its own to follow")),
                Some(false) => {}
            }
            configuration.runs_of = Some(position.unwrap_or(0));
        }
        let refusal = |subject: &Subject| {
            let quest = if matches!(subject.job, Job::Worst(_)) { Quest::Costs } else { Quest::Goals };
            configuration.strategy.check(quest).err().map(|why| (subject.name.clone(), why))
        };
        if let Some((subject, why)) = subjects.iter().find_map(refusal) {
            keys.note("name", format!("`{}` cannot run on `{subject}`: {why}", configuration.name));
        }
        all.push(configuration);
    }
    all.extend(adds_baseline.then(|| {
        let strategy = Strategy { algorithm: AlgorithmName::Random, ..Strategy::default() };
        Configuration { name: BASELINE_NAME.into(), strategy, criteria: None, budget: None, runs_of: None }
    }));
    all
}

/// The mistakes that lie between a plan's parts.
fn check_whole(plan: &Plan, top: &Keys, source: &Source) {
    if plan.trial_count() > MAX_TRIALS {
        top.note(
            "repetitions",
            format!("the plan has {} trials; the limit is {MAX_TRIALS}", plan.trial_count()),
        );
    }
    for subject in &plan.subjects {
        let own = plan.configurations.iter().filter(|configuration| configuration.runs_of.is_none());
        let budgets: Vec<_> = own.map(|configuration| configuration.budget_on(subject)).collect();
        let note = |message: String| source.note(subject.line, format!("`{}` {message}", subject.name));
        let is_scorable = |budget: &_| matches!(budget, Some(Budget::Runs(..=MAX_SCORED_RUNS)));
        if budgets.contains(&None) {
            note("has no budget; give it, or the plan, `runs` or `seconds`".into());
        } else if plan.takes(Measure::Mutation, subject) && !budgets.iter().all(is_scorable) {
            note(format!(
                "needs budgets of at most {MAX_SCORED_RUNS} `runs`, as `mutation` scores every test that ran; `suite_mutation` takes any budget"
            ));
        }
        if let Some(measure) = plan.rank_by.filter(|&measure| !plan.takes(measure, subject)) {
            note(format!("cannot be ranked by `{}`, which {}", measure.name(), measure.condition()));
        }
    }
}

fn plan(source: &Source) -> Option<Plan> {
    let note = |error: toml::de::Error| {
        source.note(source.line_of(error.span().map_or(0, |span| span.start)), error.message());
    };
    let mut top = Keys::new(source, DeTable::parse(source.text).map_err(note).ok()?);
    // A newer plan may hold keys that are unknown here, and its version is the better explanation.
    if let Some(version) = top.number("version", 1..=u32::MAX).filter(|&version| version > FORMAT_VERSION) {
        top.note(
            "version",
            format!("the plan has version {version}, and this casewright reads up to {FORMAT_VERSION}"),
        );
        return None;
    }
    let (usual_budget, rank_by) = (budget(&mut top), top.text("rank_by"));
    let mut plan = Plan {
        title: top.text("title"),
        repetitions: top.number("repetitions", 1..=MAX_REPETITIONS).unwrap_or(DEFAULT_REPETITIONS),
        seed: top.number("seed", 0..=MAX_WHOLE).unwrap_or(1),
        alpha: top.number("alpha", 0.0001..=0.2).unwrap_or(0.05),
        measures: top.choices("measures", &Measure::ON_REQUEST, Measure::name).unwrap_or_default(),
        rank_by: rank_by.and_then(|name| top.choose("rank_by", &name, &Measure::ALL, Measure::name)),
        subjects: Vec::new(),
        configurations: Vec::new(),
    };
    plan.measures.sort();
    for keys in top.tables("subject", MAX_SUBJECTS) {
        plan.subjects.extend(subject(keys, usual_budget, &plan.subjects));
    }
    let mut entries = Vec::new();
    for keys in top.tables("configuration", MAX_CONFIGURATIONS) {
        entries.push(entry(keys, &entries));
    }
    plan.configurations = configurations(entries, &plan.subjects);
    top.finish("a plan");
    check_whole(&plan, &top, source);
    Some(plan)
}

impl Plan {
    /// Gives the mistakes in the order of their lines.
    pub fn read(text: &str) -> Result<Self, Vec<Mistake>> {
        let source = Source::new(text);
        let (plan, mut mistakes) = (plan(&source), source.mistakes.take());
        mistakes.sort_by_key(|mistake| mistake.line);
        plan.filter(|_| mistakes.is_empty()).ok_or(mistakes)
    }
}
