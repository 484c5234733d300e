//! What a reader has to know before believing a study.

use std::collections::BTreeSet;

use super::words::count;
use crate::results::StudyResults;
use crate::stats::{can_reject, repetitions_needed, smallest_effect};

/// Vargha and Delaney's bound for a large effect.
const LARGE_EFFECT: f64 = 0.71;

/// The significance level at which Holm's correction tests the clearest of all pairs.
pub fn strictest_level(results: &StudyResults) -> f64 {
    let configurations = results.plan.configurations.len();
    results.plan.alpha / (configurations * (configurations - 1) / 2) as f64
}

/// The fewest finished trials that any configuration has on any subject.
pub fn least_repetitions(results: &StudyResults) -> usize {
    results.subjects.iter().flat_map(|subject| &subject.trials).map(Vec::len).min().unwrap_or(0)
}

/// A warning if the repetitions are too few to find even a large difference.
fn too_few(results: &StudyResults) -> Option<String> {
    let level = strictest_level(results);
    let least = least_repetitions(results);
    let consequence = if !can_reject(least, least, level) {
        "no difference can be significant"
    } else if smallest_effect(least, level) > 1.0 {
        "even a great difference will often go unseen"
    } else {
        return None;
    };
    Some(format!(
        "too few repetitions to conclude: with {least} of each of {} configurations, {consequence}. It takes {} to find a large effect four times in five",
        results.plan.configurations.len(),
        repetitions_needed(LARGE_EFFECT, level)
    ))
}

pub fn all(results: &StudyResults) -> Vec<String> {
    let done = results.trials().count();
    let planned = results.plan.trial_count();
    let mut warnings = Vec::new();
    if done < planned {
        warnings.push(format!("the study is not complete: it has {done} of its {}", count(planned, "trial")));
    }
    warnings.extend(too_few(results));
    let origins = || results.trials().map(|trial| &trial.origin);
    let builds = BTreeSet::from_iter(origins().map(|origin| (&origin.build, &origin.compiler))).len();
    if builds > 1 {
        warnings.push(format!("the trials come from {builds} different builds of casewright or clang"));
    }
    if BTreeSet::from_iter(origins().map(|origin| (&origin.processor, origin.jobs))).len() > 1 {
        warnings.push("the trials ran on different processors or with different -j, which blurs all that depends on time".into());
    }
    warnings
}
