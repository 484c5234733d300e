//! Decides which files get a suite, and what each links.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use casewright_exec::Scratch;
use casewright_lang_c::{Flags, SourceFile, glob_set, located, read_project};

use crate::exit::Failure;
use crate::session::{Job, Session};
use crate::suite_names::distinct_names;

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// A path as seen from the current folder, if it is inside it.
fn shortened(path: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).to_path_buf()
}

impl Session {
    /// `links` are for every unit. With none at all, nothing is to be linked.
    pub fn plan_units(&self, links: Option<&[PathBuf]>) -> Result<Vec<Job>, Failure> {
        let (arguments, config) = (&self.sources, &self.config);
        let mut flags = Flags::for_host(None, &config.flags, &config.folder);
        flags.append(Flags::for_host(None, &arguments.flags, Path::new("")));
        let given = |path: &PathBuf| SourceFile { path: path.clone(), flags: flags.clone() };
        let extra: Vec<PathBuf> = config
            .link
            .iter()
            .map(|path| config.folder.join(path))
            .chain(links.unwrap_or_default().iter().cloned())
            .filter(|_| links.is_some())
            .collect();

        let mut planned: Vec<(SourceFile, Vec<SourceFile>)> = match &arguments.project {
            Some(build) => self.project_units(build, &flags, links.is_some())?,
            None => {
                let members = arguments.files.iter().flat_map(|path| given(path).members());
                members
                    .map(|file| (SourceFile { path: self.as_given(&file.path), ..file }, Vec::new()))
                    .collect()
            }
        };
        // Two links to one file are two units, as each has the headers beside itself.
        let mut seen = BTreeSet::new();
        planned.retain(|(unit, _)| seen.insert(located(&unit.path)));
        let names =
            distinct_names(&planned.iter().map(|(unit, _)| unit.path.clone()).collect::<Vec<_>>(), &[]);
        let job = |((unit, mut links), name): ((SourceFile, Vec<SourceFile>), String)| {
            for path in &extra {
                if !links.iter().chain([&unit]).any(|known| is_same_file(&known.path, path)) {
                    links.push(SourceFile { path: path.clone(), flags: unit.flags.clone() });
                }
            }
            Job { unit, links, name, former_name: None }
        };
        Ok(planned.into_iter().zip(names).map(job).collect())
    }

    /// A file keeps the name that the user gave it.
    fn as_given(&self, path: &Path) -> PathBuf {
        if self.sources.files.iter().any(|given| given == path) { path.into() } else { shortened(path) }
    }

    fn project_units(
        &self,
        build: &Path,
        flags: &Flags,
        with_links: bool,
    ) -> Result<Vec<(SourceFile, Vec<SourceFile>)>, Failure> {
        let project = read_project(build, flags)?;
        let position = |path: &PathBuf| {
            let own = located(path);
            let found = project.files.iter().position(|file| file.path == own);
            let found =
                found.or_else(|| project.files.iter().position(|file| is_same_file(&file.path, path)));
            found.ok_or_else(|| {
                Failure::input(format!(
                    "{} is not in the compilation database of {}",
                    path.display(),
                    build.display()
                ))
            })
        };
        let excluded = glob_set(&self.config.exclude_files)?;
        let root = self.config.folder.join(".").canonicalize()?;
        let name_of = |index: usize| {
            let path = &project.files[index].path;
            path.strip_prefix(&root).unwrap_or(path)
        };
        let is_wanted = |&index: &usize| !excluded.is_match(name_of(index));
        for pattern in &self.config.exclude_files {
            let glob = glob_set(std::slice::from_ref(pattern))?;
            if !(0..project.files.len()).any(|index| glob.is_match(name_of(index))) {
                self.warn(format!("in exclude_files, `{pattern}` matches no file of the project"));
            }
        }
        let chosen: Vec<usize> = match self.sources.files.as_slice() {
            [] => (0..project.files.len()).filter(is_wanted).collect(),
            files => files.iter().map(position).collect::<Result<_, _>>()?,
        };
        let others = (0..project.files.len()).filter(|index| !chosen.contains(index));
        self.seen().other_files = others.map(|index| project.files[index].path.clone()).collect();
        let mut links = vec![Vec::new(); project.files.len()];
        if with_links {
            self.progress.begin(build.display().to_string());
            self.progress.stage(&format!("finding what each of {} files needs", project.files.len()));
            links = project.links(&self.toolchain, &Scratch::new()?.path, self.jobs);
        }
        let file = |&index: &usize| SourceFile {
            path: shortened(&project.files[index].path),
            ..project.files[index].clone()
        };
        Ok(chosen.iter().map(|index| (file(index), links[*index].iter().map(file).collect())).collect())
    }
}
