//! Reads a project from `compile_commands.json`.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use casewright_subject::{Error, Result, located};
use serde::Deserialize;

use crate::read::flags::{Argument, Flags, PrecompiledHeaders, arguments_of, is_precompiled, split};
use crate::read::includes::included_name;
use crate::read::source::SourceFile;

const LAUNCHERS: [&str; 5] = ["ccache", "sccache", "distcc", "icecc", "buildcache"];
/// A file that only lists others is no larger.
const MAX_UNITY_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

/// An entry whose command has been taken apart.
struct Compilation {
    directory: PathBuf,
    file: PathBuf,
    compiler: Option<String>,
    /// Or why they cannot be read, which concerns only this file.
    arguments: std::result::Result<Vec<Argument>, String>,
}

pub struct Project {
    /// The C files, each once, with the flags of its first entry.
    pub files: Vec<SourceFile>,
}

/// `clang -MJ` ends each entry with a comma, and leaves the brackets around them to the user.
fn entries_of(text: &str) -> serde_json::Result<Vec<Entry>> {
    let text = text.trim_start_matches('\u{feff}').trim();
    match text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(list) => serde_json::from_str(&format!("[{}]", list.trim_end().trim_end_matches(','))),
        None if text.ends_with("},") => serde_json::from_str(&format!("[{}]", text.trim_end_matches(','))),
        None => serde_json::from_str(text),
    }
}

impl Compilation {
    fn of(entry: Entry, database: &Path) -> Self {
        let directory = database.with_file_name("").join(&entry.directory);
        let words = match (entry.arguments, entry.command) {
            (Some(arguments), _) => Ok(arguments),
            (None, Some(command)) => split(&command, database),
            (None, None) => {
                Err(format!("its entry in {} has neither `command` nor `arguments`", database.display()))
            }
        };
        let mut compiler = None;
        let arguments = words.and_then(|words| {
            let is_launcher = |word: &String| LAUNCHERS.iter().any(|launcher| word.ends_with(launcher));
            let mut words = words.into_iter().skip_while(is_launcher);
            compiler = words.next();
            arguments_of(&words.collect::<Vec<_>>(), &directory)
        });
        Self { file: located(&directory.join(&entry.file)), directory, compiler, arguments }
    }

    fn is_c(&self) -> bool {
        self.file.extension().is_some_and(|extension| extension == "c")
    }

    /// Its output, if that is a precompiled header.
    fn precompiled_header(&self) -> Option<&Path> {
        self.arguments.iter().flatten().find_map(|argument| match argument {
            Argument::Valued { option: "-o", value } => {
                Some(Path::new(value)).filter(|path| is_precompiled(path))
            }
            _ => None,
        })
    }

    fn flags(self, precompiled: &PrecompiledHeaders) -> Flags {
        match self.arguments {
            Ok(arguments) => Flags::read(self.compiler.as_deref(), arguments, &self.directory, precompiled),
            Err(problem) => Flags { problem: Some(problem), ..Flags::default() },
        }
    }

    /// If the database came here with a copy of the project, the copy of this entry's file.
    fn twin_near(&self, database_folder: &Path) -> Option<PathBuf> {
        let directory = located(&self.directory);
        for copy in database_folder.ancestors() {
            let within = database_folder.strip_prefix(copy).ok()?;
            let originals =
                directory.ancestors().filter(|original| directory.starts_with(original.join(within)));
            let mut twins =
                originals.filter_map(|original| Some(copy.join(self.file.strip_prefix(original).ok()?)));
            if let Some(twin) = twins.find(|twin| twin.is_file() && located(twin) != self.file) {
                return Some(twin);
            }
        }
        None
    }
}

/// A database holds absolute paths, so in a copy of a project it goes on naming the original.
fn refuse_if_copied(database: &Path, compilations: &[Compilation]) -> Result<()> {
    let folder = database.canonicalize()?.with_file_name("");
    if compilations.iter().any(|compilation| located(&compilation.directory).starts_with(&folder)) {
        return Ok(());
    }
    match compilations
        .iter()
        .find_map(|compilation| Some((&compilation.file, compilation.twin_near(&folder)?)))
    {
        None => Ok(()),
        Some((named, twin)) => Err(Error::Input(format!(
            "{} was copied or moved from another checkout: it names {}, and not {}; configure the build again here",
            database.display(),
            named.display(),
            twin.display()
        ))),
    }
}

/// Whether casewright wrote this file. A project that takes in its suites lists them like its own code.
fn is_generated(path: &Path) -> bool {
    let head = File::open(path).ok().and_then(|file| BufReader::new(file).lines().next()?.ok());
    head.is_some_and(|line| line.starts_with("/* ") && line.ends_with(" by casewright."))
}

impl SourceFile {
    /// The files of a unity build, if this one does nothing but include them. Otherwise it is the file itself.
    pub fn members(self) -> Vec<Self> {
        let is_small = std::fs::metadata(&self.path).is_ok_and(|file| file.len() < MAX_UNITY_BYTES);
        let text =
            if is_small { std::fs::read_to_string(&self.path).unwrap_or_default() } else { String::new() };
        let own_folder = self.path.with_file_name("");
        let folders = [vec![own_folder.as_path()], self.flags.header_folders()].concat();
        let member = |line: &str| {
            let name = included_name(line).filter(|name| name.ends_with(".c"))?;
            let path = folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file())?;
            Some(Self { path: located(&path), flags: self.flags.clone() })
        };
        let is_filler = |line: &&str| {
            let is_comment = line.starts_with("//") || (line.starts_with("/*") && line.ends_with("*/"));
            line.is_empty() || is_comment
        };
        let members: Option<Vec<Self>> =
            text.lines().map(str::trim).filter(|line| !is_filler(line)).map(member).collect();
        members.filter(|members| !members.is_empty()).unwrap_or_else(|| vec![self.clone()])
    }
}

/// `build` is the database or its folder. `extra` flags are added to every file's.
pub fn read_project(build: &Path, extra: &Flags) -> Result<Project> {
    let path = if build.is_dir() { build.join("compile_commands.json") } else { build.to_path_buf() };
    let name = path.display();
    let text = std::fs::read_to_string(&path).map_err(|error| {
        Error::Input(format!("cannot read {name}: {error}; CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, and `bear -- make` does too"))
    })?;
    let entries = entries_of(&text)
        .map_err(|error| Error::Input(format!("{name} is not a compilation database: {error}")))?;
    let mut compilations: Vec<Compilation> =
        entries.into_iter().map(|entry| Compilation::of(entry, &path)).collect();
    let mut precompiled = PrecompiledHeaders::new();
    for compilation in compilations.iter().filter(|compilation| !compilation.is_c()) {
        if let Some(name) = compilation.precompiled_header().and_then(Path::file_stem) {
            precompiled.insert(name.into(), compilation.file.clone());
        }
    }
    compilations.retain(|compilation| {
        compilation.is_c() && compilation.precompiled_header().is_none() && !is_generated(&compilation.file)
    });
    refuse_if_copied(&path, &compilations)?;

    let (mut files, mut seen) = (Vec::new(), BTreeSet::new());
    for compilation in compilations {
        let path = compilation.file.clone();
        let mut flags = compilation.flags(&precompiled);
        flags.append(extra.clone());
        files.extend(
            SourceFile { path, flags }.members().into_iter().filter(|file| seen.insert(file.path.clone())),
        );
    }
    if files.is_empty() {
        return Err(Error::Input(format!("{name} lists no C files")));
    }
    Ok(Project { files })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn project(files: &[(&str, &str)]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text.replace("ROOT", folder.path().to_str().unwrap())).unwrap();
        }
        folder
    }

    fn entry(directory: &str, file: &str, command: &str) -> String {
        serde_json::json!({"directory": directory, "file": file, "command": command}).to_string()
    }

    fn names(project: &Project) -> Vec<&str> {
        project.files.iter().map(|file| file.path.file_name().unwrap().to_str().unwrap()).collect()
    }

    #[test]
    fn the_fragments_of_clang_are_read_with_or_without_brackets() {
        let fragments = format!("{},\n{},\n", entry(".", "a.c", "cc a.c"), entry(".", "b.c", "cc b.c"));
        for text in [format!("[\n{fragments}]\n"), fragments] {
            assert_eq!(entries_of(&text).unwrap().len(), 2);
        }
    }

    #[test]
    fn a_missing_response_file_concerns_only_its_own_entry() {
        let database =
            format!("[{}, {}]", entry("ROOT", "a.c", "cc @gone a.c"), entry("ROOT", "b.c", "cc b.c"));
        let folder = project(&[("compile_commands.json", &database)]);
        let files = read_project(folder.path(), &Flags::default()).unwrap().files;
        assert!(files[0].flags.problem.as_ref().unwrap().contains("response file"));
        assert_eq!(files[1].flags.problem, None);
    }

    #[test]
    fn a_unity_build_stands_for_its_files_and_a_suite_for_none() {
        let entries = ["build/unity.c", "tests/test_a.c"].map(|file| entry("ROOT", file, "cc -Isrc -c"));
        let folder = project(&[
            ("compile_commands.json", &format!("[{}]", entries.join(","))),
            ("build/unity.c", "/* generated */\n\n#include \"ROOT/src/a.c\"\n#include<b.c>\n"),
            ("src/a.c", "int a;"),
            ("src/b.c", "int b;"),
            ("tests/test_a.c", "/* Unit tests for a.c, written by casewright.\n */"),
        ]);
        assert_eq!(names(&read_project(folder.path(), &Flags::default()).unwrap()), ["a.c", "b.c"]);
    }

    #[test]
    fn a_precompiled_header_becomes_the_header_that_it_is_made_from() {
        let header = entry("ROOT/build", "../pch/all.h", "cc -o p/all.h.gch -c ../pch/all.h");
        for flags in ["-Ip -fpch-preprocess -include all.h", "-include-pch p/all.h.pch"] {
            let database =
                format!("[{header}, {}]", entry("ROOT/build", "../a.c", &format!("cc {flags} -c ../a.c")));
            let folder = project(&[("build/compile_commands.json", &database), ("pch/all.h", "")]);
            let files = read_project(&folder.path().join("build"), &Flags::default()).unwrap().files;
            assert!(files[0].flags.compile.last().unwrap().ends_with("/pch/all.h"), "{:?}", files[0].flags);
        }
    }

    #[test]
    fn a_database_that_was_copied_with_its_project_is_refused() {
        let database = format!("[{}]", entry("ROOT/one/build", "ROOT/one/src/a.c", "cc -c"));
        let folder = project(&[
            ("one/build/compile_commands.json", &database),
            ("one/src/a.c", ""),
            ("two/build/compile_commands.json", &database),
            ("two/src/a.c", ""),
            ("kept/compile_commands.json", &database),
        ]);
        let read = |build: &str| read_project(&folder.path().join(build), &Flags::default());

        assert!(read("one/build").is_ok() && read("kept").is_ok());
        assert!(
            read("two/build").err().unwrap().to_string().contains("copied or moved from another checkout")
        );
    }
}
