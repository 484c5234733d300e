//! A session's share of a job, and what tells the parts of one job from those of another.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use casewright_report::Part;
use sha2::{Digest, Sha256};

use crate::session::{Job, Session};
use crate::shard::Shard;

/// A short digest of some pieces of data, which does not depend on their order.
pub fn digest(pieces: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let digests: BTreeSet<_> = pieces.into_iter().map(Sha256::digest).collect();
    let all = digests.iter().fold(Sha256::new(), Digest::chain_update).finalize();
    hex::encode(&all[..8])
}

impl Session<'_> {
    /// The files that are this part's to do. Their order in a compilation database may differ between machines,
    /// so they are dealt by size and name.
    pub(crate) fn own_jobs(&self, mut jobs: Vec<Job>) -> Vec<Job> {
        let Some(shard) = self.options.shard else { return jobs };
        let size = |job: &Job| std::fs::metadata(&job.path).map_or(0, |file| file.len());
        let deck: BTreeSet<_> = jobs.iter().map(|job| (Reverse(size(job)), job.name.clone())).collect();
        let own: BTreeSet<String> =
            (0..).zip(deck).filter(|&(index, _)| shard.holds(index)).map(|(_, (_, name))| name).collect();
        jobs.retain(|job| own.contains(&job.name));
        if jobs.is_empty() {
            self.observer.begin(&format!("part {} of {}", shard.number, shard.count));
            self.observer.warn("there are more parts than files, so this one is empty");
        }
        jobs
    }

    /// What tells this job's parts from those of another. `options` are those that only the command knows.
    pub(crate) fn part(&self, jobs: &[Job], options: &[(&str, String)]) -> Option<Part> {
        let Shard { number, count } = self.options.shard?;
        // A file that cannot be read gets its message when it is its turn.
        let read = |path: &Path| std::fs::read(path).unwrap_or_default();
        let files: Vec<String> = jobs.iter().map(|job| job.path.display().to_string()).collect();
        let sources: BTreeSet<&Path> = self
            .front_end
            .units()
            .iter()
            .flat_map(|unit| unit.linked.iter().chain([&unit.path]))
            .map(PathBuf::as_path)
            .collect();
        let common = [
            ("the list of files", digest(&files)),
            ("the sources", digest(sources.into_iter().map(read))),
            ("the settings", digest([&self.options.settings.text])),
            ("--function", self.options.functions.join(" ")),
            ("the compiler flags", self.options.flags.join(" ")),
        ];
        // Each machine may have the project in another place.
        let here = std::env::current_dir().unwrap_or_default().display().to_string();
        let entry = |(name, value): &(&str, String)| (name.to_string(), value.replace(&here, "."));
        let job: BTreeMap<String, String> = common.iter().chain(options).map(entry).collect();
        Some(Part { number, count, files, job })
    }
}
