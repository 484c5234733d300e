//! One C file with its flags, and its way through the preprocessor and the parser.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use casewright_subject::{Error, Result, located, words_of};

use crate::read::flags::{Flags, OLD_HABITS};
use crate::read::limits::MAX_SOURCE_BYTES;
use crate::read::macros::{Macros, read_macros};
use crate::read::screening::{preprocess, try_parser};
use crate::read::syntax::{Number, Original, Tree, evaluate_variables, parse};
use crate::read::toolchain::{DEEP_BRACKETS, Toolchain};
use crate::read::tools::run_or_fail;

const CPP_EXTENSIONS: [&str; 9] = ["cc", "cpp", "cxx", "c++", "C", "hpp", "hh", "hxx", "mm"];

/// The flags with which any compiler takes old code, and says nothing.
pub fn lenient_flags() -> Vec<String> {
    OLD_HABITS.iter().map(|habit| format!("-Wno-{habit}")).chain(["-w".into()]).collect()
}

#[derive(Debug, Clone, PartialEq)]
pub struct SourceFile {
    pub path: PathBuf,
    pub flags: Flags,
}

impl SourceFile {
    pub(crate) fn check(&self) -> Result<()> {
        let name = self.path.display();
        let refuse = |why: String| Err(Error::Input(why));
        let metadata = std::fs::metadata(&self.path)
            .map_err(|error| Error::Input(format!("cannot read {name}: {error}")))?;
        match self.path.extension().and_then(|extension| extension.to_str()) {
            _ if !metadata.is_file() => refuse(format!("{name} is not a file")),
            Some(extension) if CPP_EXTENSIONS.contains(&extension) => {
                refuse(format!("{name} is C++, and casewright reads only C"))
            }
            _ if metadata.len() > MAX_SOURCE_BYTES => {
                refuse(format!("{name} is larger than the limit of {} MB", MAX_SOURCE_BYTES >> 20))
            }
            _ if self.path.to_str().is_none_or(|path| path.contains(['"', '\n', '\\'])) => {
                refuse(format!("{name} has a path that an #include line cannot hold; rename it"))
            }
            _ => self.flags.problem.as_ref().map_or(Ok(()), |problem| refuse(format!("{name}: {problem}"))),
        }
    }

    pub(crate) fn own_folder_flag(&self) -> String {
        format!("-iquote{}", Path::new(".").join(&self.path).with_file_name("").display())
    }

    /// A changed copy of the file, which still finds the headers beside the original.
    pub(crate) fn copy_at(&self, path: PathBuf) -> Self {
        let mut flags = self.flags.clone();
        flags.compile.insert(0, self.own_folder_flag());
        Self { path, flags }
    }

    /// The flags that put a prelude before the file. `stem` names its temporary files.
    pub(crate) fn prelude_flags(prelude: &str, stem: &Path) -> Result<Vec<OsString>> {
        if prelude.is_empty() {
            return Ok(Vec::new());
        }
        let path = stem.with_extension("prelude.h");
        // Another compiler may be reading it.
        if std::fs::read(&path).ok().as_deref() != Some(prelude.as_bytes()) {
            std::fs::write(&path, prelude)?;
        }
        Ok(vec!["-include".into(), path.into()])
    }

    /// clang's flags for the file as written.
    pub fn original_flags(&self, prelude: &str, stem: &Path) -> Result<Vec<OsString>> {
        let mut flags: Vec<OsString> = lenient_flags().into_iter().map(OsString::from).collect();
        flags.extend(Self::prelude_flags(prelude, stem)?);
        flags.extend(self.flags.for_clang().into_iter().map(OsString::from));
        flags.extend([DEEP_BRACKETS, "-x", "c"].map(OsString::from));
        Ok(flags)
    }

    pub fn preprocessed_flags(&self) -> Vec<OsString> {
        let lenient = lenient_flags().into_iter().map(OsString::from);
        lenient.chain([DEEP_BRACKETS.into()]).chain(self.flags.after_preprocessing()).collect()
    }

    /// The macros that are defined at the end of the file.
    pub fn macros(&self, toolchain: &Toolchain, prelude: &str, stem: &Path) -> Result<Macros> {
        let mut command = Command::new(&toolchain.clang);
        command.args(["-E", "-dM"]).args(self.original_flags(prelude, stem)?).arg(&self.path);
        let mut macros = read_macros(&run_or_fail(&mut command, "listing macros")?);
        // C23 turned these macros into keywords. Tests spell them all the same, where the file does.
        let is_c23 = macros.get("__STDC_VERSION__").is_some_and(|version| version.trim() >= "202311");
        if is_c23
            && words_of(&std::fs::read(&self.path)?).any(|word| ["bool", "true", "false"].contains(&word))
        {
            macros.extend([("true".into(), "1".into()), ("false".into(), "0".into())]);
        }
        Ok(macros)
    }

    /// The value of each expression at the end of the file, if it is a constant number.
    pub(crate) fn evaluate(
        &self,
        toolchain: &Toolchain,
        prelude: &str,
        stem: &Path,
        expressions: &[String],
    ) -> Result<Vec<Option<Number>>> {
        if expressions.is_empty() {
            return Ok(Vec::new());
        }
        let mut text = format!("#include \"{}\"\n", located(&self.path).display());
        for (index, expression) in expressions.iter().enumerate() {
            text += &format!("static const __typeof__({expression}) cw_value{index} = ({expression});\n");
        }
        let path = stem.with_extension("values.c");
        std::fs::write(&path, text)?;
        let mut flags = self.original_flags(prelude, stem)?;
        flags.extend([
            "-ferror-limit=0".into(),
            "-resource-dir".into(),
            toolchain.resource_dir.clone().into(),
        ]);
        let values = evaluate_variables(&path, &flags, "cw_value").map_err(Error::Tool)?;
        Ok((0..expressions.len()).map(|index| values.get(&format!("cw_value{index}")).copied()).collect())
    }

    fn flags_for_libclang(&self) -> Vec<OsString> {
        [self.preprocessed_flags(), vec!["-undef".into(), "-x".into(), "c".into()]].concat()
    }

    /// The tree, or the first error, of a file that clang has just parsed. So it is known not to crash a parser.
    pub(crate) fn read_again(
        &self,
        toolchain: &Toolchain,
        prelude: &str,
        stem: &Path,
    ) -> Result<std::result::Result<Tree, String>> {
        let preprocessed = stem.with_extension("i");
        let diagnosis =
            preprocess(toolchain, &self.path, &self.original_flags(prelude, stem)?, &preprocessed)?;
        Ok(diagnosis.and_then(|_| parse(&preprocessed, &self.flags_for_libclang(), None)))
    }

    /// The tree or the first error, and clang's warnings about old habits. `is_unit` asks for the places in the file
    /// as written too.
    pub(crate) fn read_and_warn(
        &self,
        toolchain: &Toolchain,
        prelude: &str,
        stem: &Path,
        is_unit: bool,
    ) -> Result<(std::result::Result<Tree, String>, String)> {
        let mut flags = self.original_flags(prelude, stem)?;
        let preprocessed = stem.with_extension("i");
        if let Err(errors) = preprocess(toolchain, &self.path, &flags, &preprocessed)? {
            return Ok((Err(errors), String::new()));
        }
        flags.extend(["-resource-dir".into(), toolchain.resource_dir.clone().into()]);
        let original = is_unit.then_some(Original { path: &self.path, flags: &flags });
        let plain_flags = self.flags_for_libclang();
        let mut warning_flags: Vec<OsString> =
            plain_flags.iter().filter(|flag| *flag != "-w").cloned().collect();
        warning_flags.extend(["-Wno-everything".into(), "-fno-caret-diagnostics".into()]);
        for habit in OLD_HABITS {
            warning_flags.extend([format!("-W{habit}").into(), format!("-Wno-error={habit}").into()]);
        }
        // libclang tells the errors again, in the form that callers look into.
        let warnings = try_parser(toolchain, &self.path, &warning_flags, &preprocessed)?.unwrap_or_default();
        Ok((parse(&preprocessed, &plain_flags, original), warnings))
    }
}
