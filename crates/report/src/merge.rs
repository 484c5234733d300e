//! Joins the parts of jobs, and refuses whatever would make a total wrong.

use std::collections::{BTreeMap, BTreeSet};

use crate::format::{Part, Report, Unit};

/// The numbers of missing parts that a message lists.
const MAX_LISTED: usize = 12;

/// The results of one or more jobs.
pub struct Merged {
    pub jobs: Vec<Report>,
    /// Why the totals are not those of the whole jobs.
    pub gaps: Vec<String>,
    pub warnings: Vec<String>,
}

struct Piece {
    /// Where it was read.
    name: String,
    part: Part,
    report: Report,
}

impl Piece {
    fn identity(&self) -> BTreeMap<&str, String> {
        let Self { part, report, .. } = self;
        let own = [
            ("the command", report.command.clone()),
            ("the release of casewright", report.casewright_version.clone()),
            ("the number of parts", part.count.to_string()),
            ("--algorithm", report.algorithm.clone()),
            ("--criteria", report.criteria.join(",")),
            ("--framework", report.framework.clone()),
            ("--seed", report.seed.clone()),
        ];
        part.job.iter().map(|(name, value)| (name.as_str(), value.clone())).chain(own).collect()
    }

    fn differences(&self, other: &Self) -> Vec<String> {
        let (own, theirs) = (self.identity(), other.identity());
        let names: BTreeSet<&str> = own.keys().chain(theirs.keys()).copied().collect();
        let difference = |name| {
            let [own, theirs] = [&own, &theirs].map(|all| all.get(name).map_or("", String::as_str));
            (own != theirs).then(|| format!("{name} (`{own}` and `{theirs}`)"))
        };
        names.into_iter().filter_map(difference).collect()
    }
}

/// `pieces` are of one job, in order and without repeats.
fn missing(pieces: &[Piece]) -> Option<String> {
    let (count, command) = (pieces[0].part.count, &pieces[0].report.command);
    let absent = (1..=count).filter(|&number| pieces.iter().all(|piece| piece.part.number != number));
    let listed: Vec<String> = absent.take(MAX_LISTED).map(|number| number.to_string()).collect();
    let numbers = listed.join(", ") + if count - pieces.len() > MAX_LISTED { ", ..." } else { "" };
    match listed.len() {
        0 => None,
        1 => Some(format!("part {numbers} of {count} of the {command} job is missing")),
        _ => Some(format!("parts {numbers} of {count} of the {command} job are missing")),
    }
}

/// Adds what another part of `mutate` found in the same file.
fn absorb(unit: &mut Unit, other: Unit) {
    if unit.error.is_some() {
        return;
    } else if other.error.is_some() {
        *unit = other;
        return;
    }
    unit.mutant_runs = unit.mutant_runs.saturating_add(other.mutant_runs);
    unit.judging_seconds += other.judging_seconds;
    unit.total_seconds += other.total_seconds;
    unit.mutants.extend(other.mutants);
    unit.mutants.sort_by_key(|mutant| mutant.number);
    unit.functions.extend(other.functions);
    unit.functions.sort_by_cached_key(|function| (function.line, function.name.clone(), !function.called));
    unit.functions.dedup_by(|a, b| a.name == b.name);
    unit.wrong_justifications.extend(other.wrong_justifications);
    // Each starts with its place in the settings, and a shorter line number is a smaller one.
    unit.wrong_justifications.sort_by_cached_key(|text| (text.find(": "), text.clone()));
    unit.wrong_justifications.dedup();
}

fn join(pieces: Vec<Piece>, has_gap: bool) -> Report {
    let files = pieces[0].part.files.clone();
    let mut whole = Report { units: Vec::new(), interrupted: has_gap, ..pieces[0].report.clone() };
    let mut units: BTreeMap<String, Unit> = BTreeMap::new();
    for Piece { report, .. } in pieces {
        whole.interrupted |= report.interrupted;
        whole.failure = whole.failure.or(report.failure);
        for unit in report.units {
            match units.get_mut(&unit.file) {
                Some(known) => absorb(known, unit),
                None => drop(units.insert(unit.file.clone(), unit)),
            }
        }
    }
    whole.units.extend(files.iter().filter_map(|file| units.remove(file)));
    whole.units.extend(units.into_values());
    whole
}

/// A file has one score, but may be asked any number of different questions.
fn subject(unit: &Unit) -> (String, String) {
    let question = match (&unit.worst, &unit.falsification) {
        (Some(worst), _) => {
            let sizes: Vec<u32> = worst.sizes.iter().map(|at| at.size).collect();
            format!("{:?}", (&worst.function, &worst.costs, worst.best, worst.limit, sizes))
        }
        (_, Some(result)) => format!(
            "{:?}",
            (&result.function, &result.property, &result.assumptions, result.asserts, result.steps)
        ),
        _ => String::new(),
    };
    (unit.path().into(), question)
}

/// What a folder only keeps from an earlier run gives way to a report that is about the same.
fn drop_superseded(jobs: &mut [(String, Report)]) {
    let is_kept = |job: &Report, unit: &Unit| job.is_other_run || unit.earlier_run.is_some();
    let own = jobs.iter().flat_map(|(_, job)| job.units.iter().filter(|unit| !is_kept(job, unit)));
    let mut subjects: BTreeSet<_> = own.map(subject).collect();
    for (_, job) in jobs {
        for unit in std::mem::take(&mut job.units) {
            let stands = !is_kept(job, &unit) || subjects.insert(subject(&unit));
            job.units.extend(if stands { Some(unit) } else { unit.without_score() });
        }
    }
}

fn check_overlap(jobs: &[(String, Report)]) -> Result<(), String> {
    let mut owners = BTreeMap::new();
    for (name, unit) in jobs.iter().flat_map(|(name, job)| job.units.iter().map(move |unit| (name, unit))) {
        if !unit.is_only_findings()
            && let Some(first) = owners.insert(subject(unit), name)
        {
            return Err(format!(
                "{first} and {name} both hold results for {}, which would count twice; report on one at a time",
                unit.file
            ));
        }
    }
    Ok(())
}

fn gaps_of(unit: &Unit) -> Option<String> {
    let is_held_up = unit.behaviour_changes.iter().any(|change| !change.accepted);
    let cause = unit.error.as_ref().map(|_| "failed").or(is_held_up.then_some("changed its behaviour"))?;
    Some(format!("{} {cause}, and has no score", unit.file))
}

impl Merged {
    /// Each report comes with a name for messages. With `allow_missing`, a part that is missing is only a gap.
    pub fn new(reports: Vec<(String, Report)>, allow_missing: bool) -> Result<Self, String> {
        let (mut jobs, mut groups) = (Vec::new(), Vec::<Vec<Piece>>::new());
        let (mut gaps, mut warnings) = (Vec::new(), Vec::new());
        let mut runs = Vec::new();
        for (name, mut report) in reports {
            let others = std::mem::take(&mut report.other_runs);
            runs.push((name.clone(), report));
            runs.extend(others.into_iter().map(|run| (name.clone(), Report { is_other_run: true, ..run })));
        }
        for (name, mut report) in runs {
            gaps.extend(
                report
                    .failure
                    .as_ref()
                    .map(|cause| format!("{name} is older than a run that failed: {cause}")),
            );
            gaps.extend(report.interrupted.then(|| format!("{name} is of a run that did not finish")));
            let Some(part) = report.part.take() else {
                jobs.push((name, report));
                continue;
            };
            let piece = Piece { name, part, report };
            let Some(group) = groups.iter_mut().find(|group| group[0].differences(&piece).is_empty()) else {
                groups.push(vec![piece]);
                continue;
            };
            let Part { number, count, .. } = piece.part;
            match group.binary_search_by_key(&number, |known| known.part.number) {
                Ok(at) => {
                    return Err(format!(
                        "part {number} of {count} is repeated, in {} and {}",
                        group[at].name, piece.name
                    ));
                }
                Err(at) => group.insert(at, piece),
            }
        }
        for (index, group) in groups.iter().enumerate().filter(|(_, group)| missing(group).is_some()) {
            let is_rival = |&(at, other): &(usize, &Vec<Piece>)| {
                at != index && other[0].report.command == group[0].report.command
            };
            if let Some((_, other)) = groups.iter().enumerate().find(is_rival) {
                let (own, other) = (&group[0], &other[0]);
                return Err(format!(
                    "{} and {} are parts of different jobs; they differ in {}",
                    own.name,
                    other.name,
                    own.differences(other).join(", ")
                ));
            }
        }
        for group in groups {
            let (gap, first) = (missing(&group), &group[0]);
            if let Some(gap) = gap.as_ref().filter(|_| !allow_missing) {
                return Err(format!("{gap}; run it again, or see what there is with --partial"));
            }
            let odd = group.iter().find(|piece| piece.report.compiler != first.report.compiler);
            warnings.extend(
                odd.map(|odd| format!("{} and {} were made with different compilers", first.name, odd.name)),
            );
            jobs.push((first.name.clone(), join(group, gap.is_some())));
            gaps.extend(gap);
        }
        drop_superseded(&mut jobs);
        check_overlap(&jobs)?;
        let jobs: Vec<Report> = jobs.into_iter().map(|(_, job)| job).collect();
        gaps.extend(jobs.iter().flat_map(|job| &job.units).filter_map(gaps_of));
        Ok(Self { jobs, gaps, warnings })
    }

    pub fn units(&self) -> impl Iterator<Item = &Unit> {
        self.jobs.iter().flat_map(|job| &job.units)
    }

    /// Whether any job was asked for this criterion.
    pub fn measures(&self, criterion: &str) -> bool {
        self.jobs.iter().flat_map(|job| &job.criteria).any(|name| name == criterion)
    }
}
