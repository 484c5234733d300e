//! Runs casewright in a scratch folder, and builds what it writes.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub const CASEWRIGHT: &str = env!("CARGO_BIN_EXE_casewright");
pub const UNITY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/unity");

pub struct Folder(TempDir);

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Run {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, Some(0), "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that a gate failed, and that the output has these words.
    #[track_caller]
    pub fn fails_gate(self, words: &str) {
        let output = self.stdout + &self.stderr;
        assert!(
            self.status == Some(1) && output.contains(words),
            "{:?}, and no `{words}` in:\n{output}",
            self.status
        );
    }

    #[track_caller]
    pub fn warns(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "no `{words}` in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn refused(self, cause: &str) {
        assert_eq!(self.status, Some(2), "{}", self.stderr);
        assert!(self.stderr.contains(cause), "no `{cause}` in:\n{}", self.stderr);
    }
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .env("UNITY", UNITY)
            .args(arguments)
            .current_dir(self.0.path())
            .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command
    }

    pub fn run(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Run {
        self.command(program, arguments).output().unwrap().into()
    }

    /// A repeatable `gen` into `out`, which owes nothing to an earlier one.
    pub fn gen_command(&self, arguments: &[&str]) -> Command {
        self.search_command("gen", &[&["--fresh"], arguments].concat())
    }

    pub fn search(&self, command: &str, arguments: &[&str]) -> Run {
        self.search_command(command, arguments).output().unwrap().into()
    }

    /// Builds a written test without a warning, and runs it.
    pub fn build_and_run(&self, sources: &[&str]) -> Run {
        self.run("gcc", &[&["-Wall", "-Wextra", "-Werror", "-o", "written"], sources, &["-lm"]].concat())
            .ok();
        self.run(self.path("written"), &[])
    }

    fn search_command(&self, command: &str, arguments: &[&str]) -> Command {
        let has = |flags: &[&str]| arguments.iter().any(|argument| flags.contains(argument));
        let runs: &[&str] = if has(&["--runs", "--budget"]) { &[] } else { &["--runs", "60000"] };
        let jobs: &[&str] = if has(&["-j"]) { &[] } else { &["-j", "1"] };
        self.command(
            env!("CARGO_BIN_EXE_casewright"),
            &[&[command, "-o", "out"], runs, jobs, arguments].concat(),
        )
    }

    pub fn generate(&self, arguments: &[&str]) -> Run {
        self.gen_command(arguments).output().unwrap().into()
    }

    /// A short `gen` for branches into `out`, which goes on from what is there.
    pub fn brief_command(&self, arguments: &[&str]) -> Command {
        self.search_command("gen", &[&["--runs", "1500", "--criteria", "branch"], arguments].concat())
    }

    pub fn brief(&self, arguments: &[&str]) -> Run {
        self.brief_command(arguments).output().unwrap().into()
    }

    #[track_caller]
    pub fn edit(&self, name: &str, before: &str, after: &str) {
        let text = self.read(name);
        assert!(text.contains(before), "no `{before}` in:\n{text}");
        self.write(name, text.replace(before, after));
    }

    #[track_caller]
    pub fn holds(&self, name: &str, text: &str) {
        assert!(self.read(name).contains(text), "no `{text}` in:\n{}", self.read(name));
    }

    /// Builds a written file by the command in its first comment, and runs it.
    #[track_caller]
    pub fn run_as_told(&self, name: &str) -> Run {
        let text = self.read(name);
        let line = text.split_once(" * Build: ").unwrap().1.split_once(" */").unwrap().0;
        self.run("sh", &["-c", line]).ok();
        self.run(self.path("a.out"), &[])
    }

    /// Configures, builds twice and tests a CMake project. Gives what CTest prints.
    #[track_caller]
    pub fn ctest(&self, source: &str) -> String {
        let script = "cmake -S \"$0\" -B checks && cmake --build checks && cmake --build checks && ctest --test-dir checks";
        self.run("sh", &["-c", script, source]).ok().stdout
    }

    pub fn git(&self, arguments: &[&str]) {
        self.run("git", &[&["-c", "user.name=test", "-c", "user.email=test@localhost"], arguments].concat())
            .ok();
    }

    pub fn report(&self) -> Value {
        serde_json::from_str(&self.read("out/report.json")).unwrap()
    }
}

/// The result of `gen` on `unit.c`, whose suite has been built without a warning and has passed.
pub struct Generated {
    pub folder: Folder,
    pub suite: String,
    pub unit: Value,
    pub stderr: String,
}

pub fn generate(source: &str) -> Generated {
    generate_with(&[("unit.c", source)], &[], &[])
}

/// `build` holds what the compiler needs besides the suite.
pub fn generate_with(files: &[(&str, &str)], arguments: &[&str], build: &[&str]) -> Generated {
    let folder = Folder::with(files);
    let stderr = folder.generate(&[&["unit.c"], arguments].concat()).ok().stderr;
    let suite = folder.read("out/test_unit.c");
    for compiler in ["gcc", "clang"] {
        let built = folder
            .run(
                compiler,
                &[&["-Wall", "-Wextra", "out/test_unit.c", "-o", "suite"], build, &["-lm"]].concat(),
            )
            .ok();
        let is_ours = |line: &&str| line.starts_with("out/test_unit.c") && line.contains("warning");
        assert_eq!(built.stderr.lines().find(is_ours), None, "{suite}");
        folder.run(folder.path("suite"), &[]).ok();
    }
    let unit = folder.report()["units"][0].clone();
    assert!(!stderr.contains("left out, because"), "{stderr}");
    Generated { folder, suite, unit, stderr }
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub fn missed_goals(unit: &Value) -> Vec<String> {
    let missed = items(&unit["goals"]).iter().filter(|goal| goal["test"].is_null());
    missed.map(|goal| format!("{} is {}", goal["text"].as_str().unwrap(), goal["outcome"])).collect()
}

/// The names of those of `list` that `is_chosen` accepts.
pub fn names(list: &Value, is_chosen: impl Fn(&Value) -> bool) -> Vec<&str> {
    items(list).iter().filter(|item| is_chosen(item)).map(|item| item["name"].as_str().unwrap()).collect()
}

impl Generated {
    #[track_caller]
    pub fn covers_all(self) -> Self {
        assert_eq!(missed_goals(&self.unit), [""; 0], "{}", self.suite);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.suite.contains(text), "no `{text}` in:\n{}", self.suite);
        self
    }

    /// Each as `line: kind`. Hints are left out.
    pub fn findings(&self) -> Vec<String> {
        let findings =
            items(&self.unit["findings"]).iter().filter(|finding| items(&finding["needs"]).is_empty());
        findings
            .map(|finding| format!("{}: {}", finding["line"], finding["kind"].as_str().unwrap()))
            .collect()
    }

    #[track_caller]
    pub fn finds(self, expected: &[&str]) -> Self {
        assert_eq!(self.findings(), expected);
        self
    }
}
