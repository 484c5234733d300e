//! How each test framework spells a test, a check and a runner.

use std::path::Path;

use super::Writer;
use crate::names::identifier;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Framework {
    /// The file holds its own checks and `main`.
    #[default]
    Plain,
    Unity,
    Cmocka,
    /// The tests stay C, as the unit may not be legal C++. A C++ file registers them.
    Gtest,
}

/// What a check says: the expected value first, then the actual one.
pub enum Claim {
    Int(String, String),
    Unsigned(String, String),
    /// True for single precision.
    Float(String, String, bool),
    Text(String, String),
    Bytes(String, String, usize),
    Pointer(String, String),
    Null(String),
    NotNull(String),
    Holds(String),
    Unreached,
}

impl Framework {
    pub const ALL: [Self; 4] = [Self::Plain, Self::Unity, Self::Cmocka, Self::Gtest];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Unity => "unity",
            Self::Cmocka => "cmocka",
            Self::Gtest => "gtest",
        }
    }

    pub(super) fn spell(self, claim: &Claim) -> String {
        let choose = |plain: &str, unity: &str, cmocka: &str, operands: &[&String]| {
            let name = match self {
                Self::Plain | Self::Gtest => plain,
                Self::Unity => unity,
                Self::Cmocka => cmocka,
            };
            format!(
                "{name}({});",
                operands.iter().map(|operand| operand.as_str()).collect::<Vec<_>>().join(", ")
            )
        };
        let is_plain = matches!(self, Self::Plain | Self::Gtest);
        match claim {
            Claim::Int(expected, actual) => {
                choose("CHECK_INT", "TEST_ASSERT_EQUAL_INT64", "assert_int_equal", &[expected, actual])
            }
            Claim::Unsigned(expected, actual) => {
                choose("CHECK_UINT", "TEST_ASSERT_EQUAL_UINT64", "assert_int_equal", &[expected, actual])
            }
            Claim::Float(expected, actual, true) => {
                choose("CHECK_FLOAT", "TEST_ASSERT_EQUAL_FLOAT", "CHECK_FLOAT", &[expected, actual])
            }
            Claim::Float(expected, actual, false) => {
                choose("CHECK_DOUBLE", "CHECK_DOUBLE", "CHECK_DOUBLE", &[expected, actual])
            }
            Claim::Text(expected, actual) => {
                choose("CHECK_STRING", "TEST_ASSERT_EQUAL_STRING", "assert_string_equal", &[expected, actual])
            }
            Claim::Bytes(expected, actual, len) => choose(
                "CHECK_BYTES",
                "TEST_ASSERT_EQUAL_MEMORY",
                "assert_memory_equal",
                &[expected, actual, &len.to_string()],
            ),
            Claim::Pointer(expected, actual) => {
                choose("CHECK_POINTER", "TEST_ASSERT_EQUAL_PTR", "assert_ptr_equal", &[expected, actual])
            }
            Claim::Null(actual) if is_plain => format!("CHECK({actual} == NULL);"),
            Claim::NotNull(actual) if is_plain => format!("CHECK({actual} != NULL);"),
            Claim::Null(actual) => choose("", "TEST_ASSERT_NULL", "assert_null", &[actual]),
            Claim::NotNull(actual) => choose("", "TEST_ASSERT_NOT_NULL", "assert_non_null", &[actual]),
            Claim::Holds(condition) => choose("CHECK", "TEST_ASSERT_TRUE", "assert_true", &[condition]),
            Claim::Unreached if is_plain => "CHECK(!\"the call returns\");".into(),
            Claim::Unreached => {
                choose("", "TEST_FAIL_MESSAGE", "fail_msg", &[&"\"the call returns\"".to_string()])
            }
        }
    }

    pub(super) fn open_test(self, name: &str) -> String {
        match self {
            Self::Plain | Self::Gtest => format!("static void {name}(void)\n{{\n"),
            // Ceedling's runner is another file, so it has to see them.
            Self::Unity => format!("void {name}(void)\n{{\n"),
            Self::Cmocka => format!("static void {name}(void **state)\n{{\n    (void)state;\n"),
        }
    }

    pub(super) fn build_line(self, writer: &Writer, path: &Path) -> String {
        match self {
            Self::Plain => writer.build_command("cc", path, &[]),
            Self::Unity => writer.build_command("cc", path, &["-I$UNITY/src", "$UNITY/src/unity.c"]),
            Self::Cmocka => writer.build_command("cc", path, &["-lcmocka"]),
            Self::Gtest => {
                let registration = shlex::try_quote(&path.with_extension("gtest.cc").to_string_lossy())
                    .unwrap_or_default()
                    .into_owned();
                writer.build_command("cc", path, &[&registration, "-lgtest", "-lgtest_main", "-lstdc++"])
            }
        }
    }
}

impl Writer<'_> {
    pub(super) fn unit_identifier(&self) -> String {
        let stem = identifier(&self.analysis.unit.path.file_stem().unwrap_or_default().to_string_lossy());
        if stem.starts_with(|first: char| first.is_ascii_alphabetic()) { stem } else { format!("unit{stem}") }
    }

    /// The C++ file that makes each C test a GoogleTest test.
    pub fn gtest_registration(&self, names: &[&str]) -> String {
        let unit = self.unit_identifier();
        let register = |name: &&str| {
            format!(
                "TEST({unit}_tests, {}) {{ EXPECT_TRUE(run_{unit}_test(\"{name}\")); }}\n",
                name.trim_start_matches("test_")
            )
        };
        format!(
            "// Registers the C tests beside this file with GoogleTest. Written by casewright.\n#include <gtest/gtest.h>\n\n\
             extern \"C\" int run_{unit}_test(const char *name);\n\n{}",
            names.iter().map(register).collect::<String>()
        )
    }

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
            let found = path.canonicalize().map(|path| super::relative(&folder, &path));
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
