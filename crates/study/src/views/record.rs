//! Every setting, seed and version behind the results.

use std::collections::BTreeMap;
use std::io;

use casewright_search::Strategy;
use serde_json::{Value, json};

use super::document::{Block, Cell};
use crate::results::{Results, SubjectResults};
use crate::study::{criterion_names, hex};
use crate::trial::FORMAT_VERSION;
use crate::{Configuration, Job, Origin};

fn origins<'a>(results: &Results<'a>) -> BTreeMap<&'a Origin, usize> {
    let mut origins = BTreeMap::new();
    results.trials().for_each(|trial| *origins.entry(&trial.origin).or_default() += 1);
    origins
}

fn subject_settings(own: &SubjectResults) -> Value {
    let mut settings = json!(own.subject);
    settings["folder"] = json!(own.subject.code.folder);
    settings["budget"] = json!(own.subject.budget);
    if let Job::Gen(job) = &own.subject.job {
        settings["criteria"] = json!(criterion_names(&job.criteria));
    }
    settings
}

/// What a configuration sets besides its search.
fn overrides(results: &Results, configuration: &Configuration) -> Value {
    json!({
        "criteria": configuration.criteria.as_deref().map(criterion_names),
        "budget": configuration.budget,
        "runs_of": configuration.runs_of.map(|leader| results.name(leader)),
    })
}

pub fn json(results: &Results) -> io::Result<Vec<u8>> {
    let (plan, ranking) = (results.plan, &results.ranking);
    let subject = |own: &SubjectResults| {
        let mut settings = subject_settings(own);
        settings["fingerprint"] = json!(hex(&own.profile.fingerprint));
        settings["branches"] = json!(own.profile.branches);
        settings["ranked_by"] = json!(own.main.name());
        settings["goals"] = json!(own.profile.goals);
        settings
    };
    let configuration = |configuration: &Configuration| {
        let mut settings = overrides(results, configuration);
        settings["name"] = json!(configuration.name);
        settings["search"] = json!(configuration.strategy);
        settings
    };
    let rank = |&own: &usize| {
        json!({
            "configuration": results.name(own),
            "place": ranking.place(own),
            "mean_rank": ranking.mean_rank(own),
            "wins": ranking.wins[own].iter().sum::<usize>(),
            "losses": ranking.losses(own),
        })
    };
    let test = ranking.friedman.test;
    let record = json!({
        "format_version": FORMAT_VERSION,
        "casewright_version": env!("CARGO_PKG_VERSION"),
        "title": plan.title,
        "seed": plan.seed,
        "repetitions": plan.repetitions,
        "alpha": plan.alpha,
        "measures": Vec::from_iter(plan.measures.iter().map(|measure| measure.name())),
        "planned_trials": plan.trial_count(),
        "finished_trials": results.trials().count(),
        "origins": Vec::from_iter(origins(results).into_keys()),
        "subjects": Vec::from_iter(results.subjects.iter().map(subject)),
        "configurations": Vec::from_iter(plan.configurations.iter().map(configuration)),
        "ranking": Vec::from_iter(ranking.order.iter().map(rank)),
        "friedman": {"subjects": ranking.ranked_subjects, "statistic": test.statistic, "p": test.p},
    });
    Ok((serde_json::to_string_pretty(&record)? + "\n").into_bytes())
}

/// `key = value` for each setting that is made and that differs from `usual`.
fn differences(path: &str, value: &Value, usual: &Value) -> Vec<String> {
    match value {
        Value::Object(settings) => {
            let prefix = if path.is_empty() { String::new() } else { format!("{path}.") };
            settings
                .iter()
                .flat_map(|(key, own)| differences(&format!("{prefix}{key}"), own, &usual[key]))
                .collect()
        }
        _ if value == usual || value.is_null() || *value == json!([]) || *value == "" => Vec::new(),
        _ => vec![format!("{path} = {}", value.to_string().replace("\",\"", "\", \""))],
    }
}

pub fn section(results: &Results) -> Block {
    let plan = results.plan;
    let configuration = |own: &Configuration| {
        let mut usual = json!(Strategy::default());
        usual["algorithm"] = Value::Null;
        let settings = [
            differences("", &json!(own.strategy), &usual),
            differences("", &overrides(results, own), &Value::Null),
        ];
        vec![Cell::text(&own.name), Cell::text(settings.concat().join("; "))]
    };
    let subject = |own: &SubjectResults| {
        let usual =
            json!({"name": own.subject.name, "best": false, "asserts": false, "operators": ["default"]});
        vec![
            Cell::text(&own.subject.name),
            Cell::text(differences("", &subject_settings(own), &usual).join("; ")),
        ]
    };
    let origin = |(origin, trials): (&Origin, usize)| {
        let texts = [&origin.casewright, &origin.build, &origin.compiler, &origin.processor].map(Cell::text);
        texts.into_iter().chain([origin.jobs, trials].map(Cell::figure)).collect()
    };
    let text = format!(
        "The plan's seed is {}. trials.csv has the seed of each trial, and study.json every setting, defaults included.",
        plan.seed
    );
    let head = ["casewright", "Build", "Compiler", "Processor", "Jobs", "Trials"];
    let blocks = vec![
        Block::Text(text),
        Block::table(
            "The configurations, where they differ from the defaults.",
            ["Configuration", "Settings"],
            plan.configurations.iter().map(configuration),
        ),
        Block::table("The subjects.", ["Subject", "Settings"], results.subjects.iter().map(subject)),
        Block::table("What ran the trials.", head, origins(results).into_iter().map(origin)),
    ];
    Block::Section { title: "Settings".into(), is_folded: true, blocks }
}
