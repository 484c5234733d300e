//! Decides which files get a suite, and what each links.

use std::path::{Path, PathBuf};

use casewright_exec::Scratch;
use casewright_lang_c::{Flags, SourceFile, glob_set, read_project};

use crate::exit::Failure;
use crate::session::{Job, Session};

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
            None => arguments.files.iter().map(|path| (given(path), Vec::new())).collect(),
        };
        let mut seen: Vec<PathBuf> = Vec::new();
        planned.retain(|(unit, _)| {
            let is_new = !seen.iter().any(|path| is_same_file(path, &unit.path));
            seen.push(unit.path.clone());
            is_new
        });
        let names =
            self.name_suites(&planned.iter().map(|(unit, _)| unit.path.clone()).collect::<Vec<_>>())?;
        let job = |((unit, mut links), name): ((SourceFile, Vec<SourceFile>), String)| {
            for path in &extra {
                if !links.iter().chain([&unit]).any(|known| is_same_file(&known.path, path)) {
                    links.push(SourceFile { path: path.clone(), flags: unit.flags.clone() });
                }
            }
            Job { unit, links, name }
        };
        Ok(planned.into_iter().zip(names).map(job).collect())
    }

    fn project_units(
        &self,
        build: &Path,
        flags: &Flags,
        with_links: bool,
    ) -> Result<Vec<(SourceFile, Vec<SourceFile>)>, Failure> {
        let project = read_project(build, flags)?;
        let position = |path: &PathBuf| {
            let found = project.files.iter().position(|file| is_same_file(&file.path, path));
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
        let is_wanted = |&index: &usize| {
            let path = &project.files[index].path;
            !excluded.is_match(path.strip_prefix(&root).unwrap_or(path))
        };
        let chosen: Vec<usize> = match self.sources.files.as_slice() {
            [] => (0..project.files.len()).filter(is_wanted).collect(),
            files => files.iter().map(position).collect::<Result<_, _>>()?,
        };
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
