//! What a job has to achieve: the least scores, and no findings.

use casewright_model::Criterion;
use casewright_report::{Score, Unit, scores};

use crate::exit::{Failure, Verdict};
use crate::messages;

#[derive(clap::Args)]
pub struct Gate {
    /// Exit with 1 if a total is under this share. 80 is for every criterion, branch=90,mutation=75 for those named
    #[arg(long, value_name = "PERCENT", value_delimiter = ',', value_parser = parse_bar)]
    fail_under: Vec<Bar>,
}

#[derive(Clone, Copy)]
struct Bar {
    /// None stands for each criterion that has no bar of its own.
    criterion: Option<Criterion>,
    percent: f64,
}

fn parse_bar(text: &str) -> Result<Bar, String> {
    let (name, number) = text.split_once('=').map_or((None, text), |(name, number)| (Some(name), number));
    let named = |name| {
        let names = Criterion::ALL.map(Criterion::as_str).join(", ");
        let criterion = Criterion::ALL.into_iter().find(|criterion| criterion.as_str() == name);
        criterion.ok_or(format!("expected one of {names} before the `=`"))
    };
    let percent = number.trim_end_matches('%').parse().ok().filter(|percent| (0.0..=100.0).contains(percent));
    Ok(Bar {
        criterion: name.map(named).transpose()?,
        percent: percent.ok_or("expected a number from 0 to 100")?,
    })
}

impl Gate {
    /// Refuses, before any work is done, a bar that could not fail or would judge only a part of the job.
    pub fn check(&self, measured: &[Criterion], is_part: bool) -> Result<(), Failure> {
        let has_mcdc = measured.contains(&Criterion::Mcdc) || measured.contains(&Criterion::MaskingMcdc);
        for bar in &self.fail_under {
            let cause = match bar.criterion {
                _ if is_part => {
                    "is about the whole job; give it to `casewright report`, not to a --shard".into()
                }
                None if measured.is_empty() => "needs results of gen or mutate".into(),
                Some(Criterion::Branch) if has_mcdc => continue,
                Some(named) if !measured.contains(&named) => {
                    format!("names {}, which is not measured here", named.as_str())
                }
                _ => continue,
            };
            return Err(Failure::input(format!("--fail-under {cause}")));
        }
        Ok(())
    }

    fn bar_for(&self, score: &Score) -> Option<f64> {
        let last = |name| self.fail_under.iter().rfind(|bar| bar.criterion.map(Criterion::as_str) == name);
        last(Some(score.criterion.as_str())).or(last(None)).map(|bar| bar.percent)
    }

    /// Says on stderr what falls short. Results that are not whole have no score, and reach no bar.
    pub fn judge<'a>(&self, units: impl IntoIterator<Item = &'a Unit>, is_whole: bool) -> Verdict {
        if !is_whole && !self.fail_under.is_empty() {
            messages::error("--fail-under: the results are not whole, so they have no score");
            return Verdict::GateFailed;
        }
        let mut verdict = Verdict::Passed;
        for score in scores(units) {
            let is_missed =
                |bar: &f64| score.tally.covered as f64 * 100.0 / (score.tally.total as f64) < *bar;
            if let Some(bar) = self.bar_for(&score).filter(is_missed) {
                messages::error(format!("{score}, which is under {bar}%"));
                verdict = Verdict::GateFailed;
            }
        }
        verdict
    }
}

/// For results that can have findings.
#[derive(clap::Args)]
pub struct Gates {
    #[command(flatten)]
    pub scores: Gate,
    /// Exit with 1 if there is a finding; hints do not count
    #[arg(long)]
    pub fail_on_findings: bool,
}

impl Gates {
    pub fn judge(&self, units: &[&Unit], is_whole: bool) -> Verdict {
        let verdict = self.scores.judge(units.iter().copied(), is_whole);
        if self.fail_on_findings && !is_whole {
            messages::error(
                "--fail-on-findings: the results are not whole, so they cannot show that there is none",
            );
        }
        let findings =
            units.iter().flat_map(|unit| &unit.findings).filter(|finding| finding.needs.is_empty());
        match findings.count() {
            count @ 1.. if self.fail_on_findings => {
                messages::error(format!("--fail-on-findings: the results hold {count}"));
                Verdict::GateFailed
            }
            _ if self.fail_on_findings && !is_whole => Verdict::GateFailed,
            _ => verdict,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_score_on_the_bar_reaches_it() {
        let branches = casewright_report::Tally { covered: 161, total: 250 };
        let function = casewright_report::Function { branches, ..Default::default() };
        let unit = Unit { functions: vec![function], ..Unit::default() };
        let passes = |bar| {
            matches!(Gate { fail_under: vec![parse_bar(bar).unwrap()] }.judge([&unit], true), Verdict::Passed)
        };
        assert_eq!(["64.4", "64.41"].map(passes), [true, false]);
    }
}
