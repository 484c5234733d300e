//! Joins the parts of jobs, and refuses whatever would make a total wrong.

use std::collections::{BTreeMap, BTreeSet};

use crate::format::{Part, Report, Unit};

/// The most numbers of missing parts that a message lists.
const MAX_LISTED: usize = 12;

/// The results of one or more jobs.
pub struct Merged {
    pub jobs: Vec<Report>,
    /// Why the totals are not those of the whole jobs.
    pub gaps: Vec<String>,
    pub warnings: Vec<String>,
}

/// A report, with the name by which messages know it.
struct NamedReport {
    name: String,
    report: Report,
}

/// The report of one part of a job.
struct PartReport {
    /// The name by which messages know it.
    name: String,
    part: Part,
    report: Report,
}

impl PartReport {
    /// All that the parts of one job have in common, by the names that a message gives it.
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

    /// What tells the job of this part from that of another. It is empty for parts of one job.
    fn differences(&self, other: &Self) -> Vec<String> {
        let own = self.identity();
        let theirs = other.identity();
        let names: BTreeSet<&str> = own.keys().chain(theirs.keys()).copied().collect();
        let difference = |name| {
            let [own, theirs] = [&own, &theirs].map(|all| all.get(name).map_or("", String::as_str));
            (own != theirs).then(|| format!("{name} (`{own}` and `{theirs}`)"))
        };
        names.into_iter().filter_map(difference).collect()
    }
}

/// A sentence on the parts that a job lacks, if it lacks any. `parts` are of one job, in order and without
/// repeats.
fn missing(parts: &[PartReport]) -> Option<String> {
    let count = parts[0].part.count;
    let command = &parts[0].report.command;
    let absent =
        (1..=count).filter(|&number| parts.iter().all(|part_report| part_report.part.number != number));
    let listed: Vec<String> = absent.take(MAX_LISTED).map(|number| number.to_string()).collect();
    let numbers = listed.join(", ") + if count - parts.len() > MAX_LISTED { ", ..." } else { "" };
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

/// The report of a whole job, from those of its parts. With `has_gap`, it counts as interrupted.
fn join(parts: Vec<PartReport>, has_gap: bool) -> Report {
    let files = parts[0].part.files.clone();
    let mut whole = Report { units: Vec::new(), interrupted: has_gap, ..parts[0].report.clone() };
    let mut units: BTreeMap<String, Unit> = BTreeMap::new();
    for PartReport { report, .. } in parts {
        whole.interrupted |= report.interrupted;
        whole.failure = whole.failure.or(report.failure);
        for unit in report.units {
            match units.get_mut(&unit.file) {
                Some(known) => absorb(known, unit),
                None => {
                    units.insert(unit.file.clone(), unit);
                }
            }
        }
    }
    whole.units.extend(files.iter().filter_map(|file| units.remove(file)));
    whole.units.extend(units.into_values());
    whole
}

/// What a unit's results are about. Two units with the same key would count twice.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ResultKey {
    file: String,
    question: AskedQuestion,
}

/// What was asked of a file. A file has one score, but may be asked any number of other questions.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum AskedQuestion {
    Score,
    Worst {
        function: String,
        costs: Vec<String>,
        best: bool,
        limit: Option<u64>,
        sizes: Vec<u32>,
    },
    Falsify {
        function: String,
        property: Option<String>,
        assumptions: Vec<String>,
        asserts: bool,
        steps: Option<u32>,
    },
}

impl ResultKey {
    fn of(unit: &Unit) -> Self {
        let question = match (&unit.worst, &unit.falsification) {
            (Some(worst), _) => AskedQuestion::Worst {
                function: worst.function.clone(),
                costs: worst.costs.clone(),
                best: worst.best,
                limit: worst.limit,
                sizes: worst.sizes.iter().map(|at| at.size).collect(),
            },
            (_, Some(result)) => AskedQuestion::Falsify {
                function: result.function.clone(),
                property: result.property.clone(),
                assumptions: result.assumptions.clone(),
                asserts: result.asserts,
                steps: result.steps,
            },
            _ => AskedQuestion::Score,
        };
        Self { file: unit.path().into(), question }
    }
}

/// Drops the results that a folder only keeps from an earlier run, where another report is about the same. Their
/// findings stay.
fn drop_superseded(jobs: &mut [NamedReport]) {
    let is_carried_over = |job: &Report, unit: &Unit| job.is_other_run || unit.earlier_run.is_some();
    let mut answered = BTreeSet::new();
    for NamedReport { report, .. } in jobs.iter() {
        answered.extend(report.units.iter().filter(|unit| !is_carried_over(report, unit)).map(ResultKey::of));
    }
    for NamedReport { report, .. } in jobs {
        for unit in std::mem::take(&mut report.units) {
            let key = ResultKey::of(&unit);
            if is_carried_over(report, &unit) && answered.contains(&key) {
                report.units.extend(unit.without_score());
            } else {
                answered.insert(key);
                report.units.push(unit);
            }
        }
    }
}

/// Refuses two results for the same file and question.
fn check_overlap(jobs: &[NamedReport]) -> Result<(), String> {
    let mut owners = BTreeMap::new();
    for NamedReport { name, report } in jobs {
        for unit in report.units.iter().filter(|unit| !unit.is_only_findings()) {
            if let Some(first) = owners.insert(ResultKey::of(unit), name) {
                return Err(format!(
                    "{first} and {name} both hold results for {}, which would count twice; report on one at a time",
                    unit.file
                ));
            }
        }
    }
    Ok(())
}

/// A sentence on why a unit has no score, if it has none.
fn gap_of(unit: &Unit) -> Option<String> {
    let cause = if unit.error.is_some() {
        "failed"
    } else if unit.behaviour_changes.iter().any(|change| !change.accepted) {
        "changed its behaviour"
    } else {
        return None;
    };
    Some(format!("{} {cause}, and has no score", unit.file))
}

/// Every run that the reports hold: each report's own, and then the other runs that it carries.
fn all_runs(reports: Vec<(String, Report)>) -> Vec<NamedReport> {
    let mut runs = Vec::new();
    for (name, mut report) in reports {
        let others = std::mem::take(&mut report.other_runs);
        runs.push(NamedReport { name: name.clone(), report });
        for other in others {
            runs.push(NamedReport { name: name.clone(), report: Report { is_other_run: true, ..other } });
        }
    }
    runs
}

/// Puts a part into the group of its job, in the order of their numbers. Refuses a part that is there already.
fn add_to_group(groups: &mut Vec<Vec<PartReport>>, part_report: PartReport) -> Result<(), String> {
    let Some(group) = groups.iter_mut().find(|group| group[0].differences(&part_report).is_empty()) else {
        groups.push(vec![part_report]);
        return Ok(());
    };
    let Part { number, count, .. } = part_report.part;
    match group.binary_search_by_key(&number, |known| known.part.number) {
        Ok(at) => Err(format!(
            "part {number} of {count} is repeated, in {} and {}",
            group[at].name, part_report.name
        )),
        Err(at) => {
            group.insert(at, part_report);
            Ok(())
        }
    }
}

/// Refuses a job that lacks parts if there is another of the same command. The two were most likely meant to be
/// one job, so their differences explain more than the missing parts would.
fn check_mixed_jobs(groups: &[Vec<PartReport>]) -> Result<(), String> {
    for (index, group) in groups.iter().enumerate().filter(|(_, group)| missing(group).is_some()) {
        for (other_index, other_group) in groups.iter().enumerate() {
            let own = &group[0];
            let other = &other_group[0];
            if other_index != index && other.report.command == own.report.command {
                return Err(format!(
                    "{} and {} are parts of different jobs; they differ in {}",
                    own.name,
                    other.name,
                    own.differences(other).join(", ")
                ));
            }
        }
    }
    Ok(())
}

impl Merged {
    /// Merges some reports, each of which comes with a name for messages. A missing part of a job is an error, or
    /// with `allow_missing` only a gap.
    pub fn new(reports: Vec<(String, Report)>, allow_missing: bool) -> Result<Self, String> {
        let mut jobs = Vec::new();
        let mut groups = Vec::new();
        let mut gaps = Vec::new();
        let mut warnings = Vec::new();
        for NamedReport { name, mut report } in all_runs(reports) {
            if let Some(cause) = &report.failure {
                gaps.push(format!("{name} is older than a run that failed: {cause}"));
            }
            if report.interrupted {
                gaps.push(format!("{name} is of a run that did not finish"));
            }
            match report.part.take() {
                Some(part) => add_to_group(&mut groups, PartReport { name, part, report })?,
                None => jobs.push(NamedReport { name, report }),
            }
        }
        check_mixed_jobs(&groups)?;
        for group in groups {
            let gap = missing(&group);
            if !allow_missing && let Some(gap) = gap {
                return Err(format!("{gap}; run it again, or see what there is with --partial"));
            }
            let first = &group[0];
            if let Some(odd) =
                group.iter().find(|part_report| part_report.report.compiler != first.report.compiler)
            {
                warnings.push(format!("{} and {} were made with different compilers", first.name, odd.name));
            }
            jobs.push(NamedReport { name: first.name.clone(), report: join(group, gap.is_some()) });
            gaps.extend(gap);
        }
        drop_superseded(&mut jobs);
        check_overlap(&jobs)?;
        let jobs: Vec<Report> = jobs.into_iter().map(|job| job.report).collect();
        gaps.extend(jobs.iter().flat_map(|job| &job.units).filter_map(gap_of));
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
