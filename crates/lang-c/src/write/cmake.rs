//! A suite's target for CMake and CTest.

use std::path::Path;

use super::paths::relative;
use super::{Framework, Writer};

impl Writer<'_> {
    /// What a `CMakeLists.txt` in `folder` needs to build the suite `name`.c there and run it under CTest.
    pub fn cmake_fragment(
        &self,
        name: &str,
        framework: Framework,
        folder: &Path,
    ) -> crate::error::Result<String> {
        let escaped = |text: &str| {
            text.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$").replace(';', "\\;")
        };
        let folder = folder.canonicalize()?;
        let path = |path: &Path| {
            let found = path.canonicalize().map(|path| relative(&folder, &path));
            format!(
                "${{CMAKE_CURRENT_LIST_DIR}}/{}",
                escaped(&found.as_deref().unwrap_or(path).to_string_lossy())
            )
        };
        let options = |flags: &[String]| -> String {
            let option = |flag: &String| match flag.strip_prefix("-I") {
                Some(include) => format!("-I{}", path(Path::new(include))),
                None if !flag.starts_with('-') && Path::new(flag).exists() => path(Path::new(flag)),
                None => escaped(flag),
            };
            flags.iter().map(option).collect::<Vec<_>>().join(";")
        };
        let target: String = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        let own = |suffix: &str| format!("${{CMAKE_CURRENT_LIST_DIR}}/{}{suffix}", escaped(name));
        let mut sources = vec![(own(".c"), options(&self.analysis.unit.flags.compile))];
        sources.extend(
            self.analysis
                .links
                .iter()
                .map(|linked| (path(&linked.file.path), options(&linked.file.flags.compile))),
        );

        let mut text = format!(
            "# Builds the suite and registers it with CTest. Written by casewright.\nadd_executable({target}\n"
        );
        text.extend(sources.iter().map(|(source, _)| format!("    \"{source}\"\n")));
        text += ")\n";
        for (source, options) in sources.iter().filter(|(_, options)| !options.is_empty()) {
            text += &format!(
                "set_source_files_properties(\"{source}\" PROPERTIES COMPILE_OPTIONS \"{options}\")\n"
            );
        }
        let libraries = match framework {
            Framework::Plain => "",
            Framework::Unity => " unity",
            Framework::Cmocka => " cmocka",
            Framework::Gtest => {
                text += &format!(
                    "enable_language(CXX)\ntarget_sources({target} PRIVATE \"{}\")\n",
                    own(".gtest.cc")
                );
                " gtest gtest_main"
            }
        };
        let own_libraries: String =
            self.analysis.unit.flags.link.iter().map(|flag| format!(" \"{}\"", escaped(flag))).collect();
        Ok(text
            + &format!(
                "target_link_libraries({target} PRIVATE{libraries}{own_libraries} m)\nadd_test(NAME {target} COMMAND {target})\n"
            ))
    }
}
