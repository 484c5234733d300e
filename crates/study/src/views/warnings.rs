//! What a reader has to know before believing a study.

use std::collections::BTreeSet;

use super::words::count;
use crate::results::Results;
use crate::stats::{can_reject, repetitions_needed, smallest_effect};

/// Vargha and Delaney's bound for a large effect.
const LARGE_EFFECT: f64 = 0.71;

/// The level at which the clearest of all pairs is tested.
pub fn strictest_level(results: &Results) -> f64 {
    let configurations = results.plan.configurations.len();
    results.plan.alpha / (configurations * (configurations - 1) / 2) as f64
}

pub fn least_repetitions(results: &Results) -> usize {
    results.subjects.iter().flat_map(|own| &own.trials).map(Vec::len).min().unwrap_or(0)
}

fn too_few(results: &Results) -> Option<String> {
    let (level, least) = (strictest_level(results), least_repetitions(results));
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

pub fn all(results: &Results) -> Vec<String> {
    let (done, planned) = (results.trials().count(), results.plan.trial_count());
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
