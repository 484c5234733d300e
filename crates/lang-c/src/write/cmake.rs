//! A suite's target for CMake and CTest.

use std::path::{Path, PathBuf};

use casewright_subject::identifier_of;

use super::Writer;
use super::framework::Framework;
use super::paths::{CompiledFile, Viewpoint};
use crate::read::flags::{Word, words_of_flags};

const HERE: &str = "${CMAKE_CURRENT_LIST_DIR}";
const BUILT: &str = "${CMAKE_CURRENT_BINARY_DIR}";

/// Whether CMake's lists and generator expressions, and the rules that it writes for make, all carry a file's name.
fn is_plain_for_cmake(name: &str) -> bool {
    !name.contains([';', ':', '[', ']', '$', '#', '%', '|', '=', '*', '?', '<', '>', '\\', '"', '\t'])
}

/// Where the fragment of a suite goes. CMake finds the fragments as a list, which cannot hold every name.
pub fn fragment_path(suite: &Path) -> PathBuf {
    let stem = suite.file_stem().unwrap_or_default().to_string_lossy();
    let name = if is_plain_for_cmake(&stem) { stem.into_owned() } else { identifier_of(&stem) };
    suite.with_file_name(format!("{name}.cmake"))
}

/// Text as it stands between CMake's double quotes.
fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$")
}

/// What the CMake file of one suite has to build.
struct CmakeFragment {
    view: Viewpoint,
    target: String,
    sources: Vec<CompiledFile>,
    /// GoogleTest's C++ file.
    registration: Option<PathBuf>,
    /// The compiler, if the project's own cannot be relied on to build the code.
    compiler: Option<String>,
}

impl CmakeFragment {
    fn path(&self, path: &Path) -> String {
        let shown = self.view.path(path);
        let text = escaped(&shown.to_string_lossy());
        if shown.is_absolute() { text } else { format!("{HERE}/{text}") }
    }

    fn flags(&self, flags: &[String]) -> Vec<String> {
        let spell = |word| match word {
            Word::Text(text) => escaped(text),
            Word::Path(option, path) => format!("{option}{}", self.path(path)),
        };
        words_of_flags(flags).into_iter().map(spell).collect()
    }

    /// Whether CMake's own commands can build the suite. `headers` are those that the sources take in, whose names
    /// end up in the build's rules.
    fn is_plain(&self, headers: &[&PathBuf]) -> bool {
        let is_plain_path = |path: &Path| is_plain_for_cmake(&self.view.path(path).to_string_lossy());
        let is_plain_word = |word: Word| match word {
            Word::Text(text) => !text.contains([';', '[', ']', '$', '#', '\\']),
            Word::Path(_, path) => is_plain_path(path),
        };
        let is_plain_source = |source: &CompiledFile| {
            is_plain_path(&source.path) && words_of_flags(&source.flags).into_iter().all(is_plain_word)
        };
        self.compiler.is_none()
            && self.sources.iter().all(is_plain_source)
            && headers.iter().all(|path| is_plain_path(path))
    }

    /// The commands that build the suite as CMake builds any program.
    fn ordinary_executable(&self) -> String {
        let mut text = format!("add_executable({}\n", self.target);
        for path in self.sources.iter().map(|source| &source.path).chain(&self.registration) {
            text += &format!("    \"{}\"\n", self.path(path));
        }
        text += ")\n";
        for CompiledFile { path, flags } in &self.sources {
            let path = self.path(path);
            let options = self.flags(flags).join(";");
            text += &format!(
                "set_source_files_properties(\"{path}\" PROPERTIES COMPILE_OPTIONS \"{options}\")\n"
            );
        }
        text
    }

    /// The commands that build the suite through a script, as only a shell carries every name and flag exactly.
    fn scripted_executable(&self) -> String {
        let target = &self.target;
        let compiler = self.compiler.as_deref().unwrap_or("\"$1\"");
        let mut script = String::from(
            "set -e\nbuilt=$PWD\ncd \"$2\"\nexport CPATH=\"$CPATH:$(echo \"$3\" | tr ';' :)\"\n",
        );
        let mut outputs = Vec::new();
        for (number, CompiledFile { path, flags }) in self.sources.iter().enumerate() {
            let flags = self.view.flags(flags).join(" ");
            let path = self.view.word(path);
            script += &format!("{compiler} -fPIE {flags} -c {path} -o \"$built/{target}.{number}.o\"\n");
            outputs.push(format!("\"{BUILT}/{target}.{number}.o\""));
        }
        if let Some(path) = &self.registration {
            script += &format!("cp {} \"$built/{target}.cc\"\n", self.view.word(path));
            outputs.push(format!("\"{BUILT}/{target}.cc\""));
        }
        let script = escaped(&script);
        let outputs = outputs.join(" ");
        let language = if self.registration.is_some() { "CXX" } else { "C" };
        format!(
            "# CMake cannot carry all that this suite is compiled with, so a script does that, in every build.\n\
             file(WRITE \"{BUILT}/{target}.sh\" \"{script}\")\n\
             add_custom_command(OUTPUT {target}.always COMMAND \"${{CMAKE_COMMAND}}\" -E echo_append COMMENT \"\")\n\
             set_source_files_properties({target}.always PROPERTIES SYMBOLIC TRUE)\n\
             add_custom_command(OUTPUT {outputs} DEPENDS {target}.always VERBATIM\n    \
             COMMAND sh {target}.sh \"${{CMAKE_C_COMPILER}}\" \"{HERE}\" \"$<TARGET_PROPERTY:{target},INCLUDE_DIRECTORIES>\")\n\
             add_executable({target} {outputs})\n\
             set_target_properties({target} PROPERTIES LINKER_LANGUAGE {language})\n"
        )
    }
}

impl Writer<'_> {
    /// What a `CMakeLists.txt` beside the suite at `path` needs to build it and to run it under CTest.
    pub fn cmake_fragment(&self, path: &Path, framework: Framework) -> String {
        let unit = self.unit;
        let mut sources = vec![CompiledFile { path: path.into(), flags: self.unit_flags() }];
        sources.extend(self.linked_files());
        let fragment = CmakeFragment {
            view: Viewpoint::new(self.output, unit, self.output),
            target: identifier_of(&path.file_stem().unwrap_or_default().to_string_lossy()),
            sources,
            registration: (framework == Framework::Gtest).then(|| path.with_extension("gtest.cc")),
            compiler: Some(unit.code.compiler.name()).filter(|name| name != "cc"),
        };
        let target = &fragment.target;

        let mut text = format!(
            "# Builds the suite and registers it with CTest. Written by casewright.\n\
             if(NOT EXISTS \"{}\")\n    \
             message(WARNING \"{target} is left out, because the file that it tests is gone. Run casewright gen again.\")\n    \
             return()\nendif()\n",
            fragment.path(&unit.code.file.path)
        );
        if framework == Framework::Gtest {
            text += "enable_language(CXX)\n";
        }
        // CMake keeps one set of flags for each source, and another suite may link this unit without its stubs.
        let has_own_flags = self.unit_prelude().is_some_and(|prelude| !prelude.is_empty());
        if !has_own_flags && fragment.is_plain(&Vec::from_iter(unit.code.all_project_files())) {
            text += &fragment.ordinary_executable();
        } else {
            text += &fragment.scripted_executable();
        }
        let libraries = match framework {
            Framework::Plain => "",
            Framework::Unity => " unity",
            Framework::Cmocka => " cmocka",
            Framework::Gtest => " gtest gtest_main",
        };
        let own: String =
            fragment.flags(&unit.code.file.flags.link).iter().map(|flag| format!(" \"{flag}\"")).collect();
        text + &format!(
            "target_link_libraries({target} PRIVATE{libraries}{own} m)\nadd_test(NAME {target} COMMAND {target})\n"
        )
    }
}
