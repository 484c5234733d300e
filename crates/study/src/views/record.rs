//! Every setting, seed and version behind the results.

use std::collections::BTreeMap;
use std::io;

use casewright_search::Strategy;
use serde_json::{Value, json};

use super::document::{Block, TableCell};
use crate::results::{StudyResults, SubjectResults};
use crate::study::{criterion_names, hex};
use crate::trial::FORMAT_VERSION;
use crate::{Configuration, Job, Provenance};

/// The builds and machines that ran the trials, each with the number of its trials.
fn origins<'a>(results: &StudyResults<'a>) -> BTreeMap<&'a Provenance, usize> {
    let mut origins = BTreeMap::new();
    for trial in results.trials() {
        *origins.entry(&trial.origin).or_default() += 1;
    }
    origins
}

fn subject_settings(subject: &SubjectResults) -> Value {
    let mut settings = json!(subject.definition);
    settings["folder"] = json!(subject.definition.code.folder);
    settings["budget"] = json!(subject.definition.budget);
    if let Job::Gen(job) = &subject.definition.job {
        settings["criteria"] = json!(criterion_names(&job.criteria));
    }
    settings
}

/// What a configuration sets besides its search.
fn overrides(results: &StudyResults, configuration: &Configuration) -> Value {
    json!({
        "criteria": configuration.criteria.as_deref().map(criterion_names),
        "budget": configuration.budget,
        "runs_of": configuration.runs_of.map(|leader| results.name(leader)),
    })
}

/// The contents of `study.json`.
pub fn json(results: &StudyResults) -> io::Result<Vec<u8>> {
    let plan = results.plan;
    let ranking = &results.ranking;
    let subject = |subject: &SubjectResults| {
        let mut settings = subject_settings(subject);
        settings["fingerprint"] = json!(hex(&subject.profile.fingerprint));
        settings["branches"] = json!(subject.profile.branches);
        settings["ranked_by"] = json!(subject.main_measure.name());
        settings["goals"] = json!(subject.profile.goals);
        settings
    };
    let configuration = |configuration: &Configuration| {
        let mut settings = overrides(results, configuration);
        settings["name"] = json!(configuration.name);
        settings["search"] = json!(configuration.strategy);
        settings
    };
    let rank = |&configuration: &usize| {
        json!({
        "configuration": results.name(configuration),
        "place": ranking.place(configuration),
        "mean_rank": ranking.mean_rank(configuration),
        "wins": ranking.wins[configuration].iter().sum::<usize>(),
        "losses": ranking.losses(configuration),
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

/// A line `key = value` for each setting in `value` that is made and that differs from `usual`. `path` is the
/// key of `value` itself.
fn differences(path: &str, value: &Value, usual: &Value) -> Vec<String> {
    match value {
        Value::Object(settings) => {
            let prefix = if path.is_empty() { String::new() } else { format!("{path}.") };
            settings
                .iter()
                .flat_map(|(key, setting)| differences(&format!("{prefix}{key}"), setting, &usual[key]))
                .collect()
        }
        _ if value == usual || value.is_null() || *value == json!([]) || *value == "" => Vec::new(),
        _ => vec![format!("{path} = {}", value.to_string().replace("\",\"", "\", \""))],
    }
}

/// The last section of the document.
pub fn section(results: &StudyResults) -> Block {
    let plan = results.plan;
    let configuration = |configuration: &Configuration| {
        let mut usual = json!(Strategy::default());
        usual["algorithm"] = Value::Null;
        let settings = [
            differences("", &json!(configuration.strategy), &usual),
            differences("", &overrides(results, configuration), &Value::Null),
        ];
        vec![TableCell::text(&configuration.name), TableCell::text(settings.concat().join("; "))]
    };
    let subject = |subject: &SubjectResults| {
        let usual = json!({"name": subject.definition.name, "best": false, "asserts": false, "operators": ["default"]});
        vec![
            TableCell::text(&subject.definition.name),
            TableCell::text(differences("", &subject_settings(subject), &usual).join("; ")),
        ]
    };
    let origin = |(origin, trials): (&Provenance, usize)| {
        let texts =
            [&origin.casewright, &origin.build, &origin.compiler, &origin.processor].map(TableCell::text);
        texts.into_iter().chain([origin.jobs, trials].map(TableCell::figure)).collect()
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
