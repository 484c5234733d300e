//! Which suite in the folder of results belongs to which source. A suite follows its source when that is renamed, and
//! keeps its name when other files come.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use casewright_store::Store;
use casewright_subject::{FrontEnd, is_same_file, located};

use super::GenRun;
use crate::session::UnitJob;
use crate::suite_names::distinct_names;

/// A suite that is in the folder already.
#[derive(Default)]
struct FoundSuite {
    source: Option<PathBuf>,
    /// The functions that its store is for.
    tested: BTreeSet<String>,
}

/// The suites of a folder, by their names.
type Suites = BTreeMap<String, FoundSuite>;

impl FoundSuite {
    fn is_orphan(&self) -> bool {
        self.source.as_ref().is_none_or(|source| !source.exists())
    }
}

fn suites_in(front_end: &dyn FrontEnd, folder: &Path) -> Suites {
    let mut suites: Suites = BTreeMap::new();
    for file in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let file_name = file.file_name().to_string_lossy().into_owned();
        let Some(rest) = file_name.strip_prefix("test_") else { continue };
        let contents = || std::fs::read(file.path()).unwrap_or_default();
        if let Some(name) = rest.strip_suffix(".cases.json") {
            // A damaged store gets its message when it is its source's turn.
            let store = Store::parse(&contents()).unwrap_or_default();
            let suite = suites.entry(name.into()).or_default();
            suite.source = store.source.map(|source| located(&folder.join(source))).or(suite.source.take());
            suite.tested = store.tested;
        } else if let Some(name) = rest.strip_suffix(&format!(".{}", front_end.extension()))
            && let Some(source) = front_end.source_named_in(&String::from_utf8_lossy(&contents()))
        {
            suites.entry(name.into()).or_default().source.get_or_insert(located(&folder.join(source)));
        }
    }
    suites
}

/// The suite whose source is gone and that is most likely this file's.
fn orphan_for(front_end: &dyn FrontEnd, job: &UnitJob, suites: &Suites, is_fresh: bool) -> Option<String> {
    let text = String::from_utf8_lossy(&std::fs::read(&job.path).ok()?).into_owned();
    if let Some(suite) = suites.get(&job.name).filter(|suite| suite.is_orphan())
        && (is_fresh || suite.tested.is_empty() || suite.tested.iter().any(|name| text.contains(name)))
    {
        return Some(job.name.clone());
    }
    let shared =
        |suite: &FoundSuite| suite.tested.iter().filter(|name| front_end.defines(&text, name)).count();
    let orphans =
        suites.iter().filter(|(_, suite)| suite.is_orphan() && shared(suite) * 2 > suite.tested.len());
    orphans.max_by_key(|(_, suite)| shared(suite)).map(|(name, _)| name.clone())
}

fn suite_of(job: &UnitJob, suites: &Suites, is_own: impl Fn(&Path) -> bool) -> Option<String> {
    let own = suites.iter().filter(|(_, suite)| suite.source.as_deref().is_some_and(&is_own));
    own.map(|(name, _)| name).min_by_key(|name| **name != job.name).cloned()
}

impl GenRun<'_> {
    /// Gives each job the name of its suite. Gives a warning for each suite that no job owns.
    pub(super) fn assign_suites(&self, jobs: &mut [UnitJob]) -> Vec<String> {
        let front_end = self.session.front_end;
        let mut unowned = suites_in(front_end, &self.session.folder.path);
        let mut taken: BTreeSet<String> = unowned.keys().cloned().collect();
        let mut owned: Vec<Option<String>> = vec![None; jobs.len()];
        let mut assign_by = |choose: &dyn Fn(&UnitJob, &Suites) -> Option<String>| {
            for (job, own_suite) in jobs.iter().zip(&mut owned).filter(|(_, own_suite)| own_suite.is_none()) {
                *own_suite = choose(job, &unowned);
                if let Some(name) = own_suite {
                    unowned.remove(name);
                }
            }
            owned.clone()
        };
        assign_by(&|job, suites| {
            let path = located(&job.path);
            suite_of(job, suites, |source| source == path)
        });
        // The first release named a link's target in the place of the link.
        let is_target =
            |job: &UnitJob, source: &Path| !source.is_symlink() && is_same_file(source, &job.path);
        let kept = assign_by(&|job, suites| {
            suite_of(job, suites, |source| is_target(job, source)).filter(|name| *name == job.name)
        });
        let adopted = assign_by(&|job, suites| orphan_for(front_end, job, suites, self.ignores_stores()));

        let mut unnamed = Vec::new();
        for (index, job) in jobs.iter_mut().enumerate() {
            match (&kept[index], &adopted[index]) {
                (Some(name), _) => job.name = name.clone(),
                // The suite of a renamed file takes the new name, if that is free.
                (None, Some(former)) if !taken.contains(&job.name) => {
                    taken.insert(job.name.clone());
                    job.former_name = Some(former.clone())
                }
                (None, Some(name)) => job.name = name.clone(),
                (None, None) => unnamed.push(job),
            }
        }
        let taken: Vec<&str> = taken.iter().map(String::as_str).collect();
        let paths: Vec<PathBuf> = unnamed.iter().map(|job| job.path.clone()).collect();
        for (job, name) in unnamed.into_iter().zip(distinct_names(&paths, &taken)) {
            job.name = name;
        }

        let sources: Vec<PathBuf> = jobs.iter().map(|job| located(&job.path)).collect();
        let warning = |(name, suite): (&String, &FoundSuite)| {
            let cause = match &suite.source {
                _ if suite.is_orphan() => {
                    "the file that it tests is gone, and no file of this run has its functions"
                }
                Some(source) if sources.contains(source) => "the file that it tests has another suite",
                _ if self.session.options.is_whole_project => {
                    "the file that it tests is not among the project's"
                }
                _ => return None,
            };
            Some(format!(
                "{} is not checked: {cause}; delete it and its store if that is meant",
                self.suite_path(name).display()
            ))
        };
        unowned.iter().filter_map(warning).collect()
    }
}
