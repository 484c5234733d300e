//! Reads reports, and for those of the first release, which hold no texts, finds the files that they name.

use std::path::{Path, PathBuf};

use casewright_pipeline::report_file;
use casewright_report::{Report, Unit, text_of};

use crate::exit::Failure;

/// The path of the report that an argument names, which is the report itself or its folder.
pub fn report_path(given: &Path) -> PathBuf {
    if given.is_dir() { given.join(report_file::NAME) } else { given.into() }
}

fn read_text(path: &Path) -> Option<String> {
    if !path.is_file() {
        return None;
    }
    std::fs::read(path).ok().map(|bytes| text_of(&bytes))
}

/// Fills in the texts of a unit from the files around its report.
///
/// A report may come from a stranger and its page may be published, so only files that are shown to belong to
/// it are taken: a source that agrees with the results, and what lies in the report's own folder.
fn recover_texts(unit: &mut Unit, folder: &Path) {
    let has_evidence =
        !unit.functions.is_empty() || unit.asked_function().is_some_and(|name| !name.is_empty());
    if has_evidence && unit.file.ends_with(".c") {
        let roots = [Path::new("")].into_iter().chain(folder.ancestors());
        let source =
            roots.filter_map(|root| read_text(&root.join(&unit.file))).find(|text| unit.fits_source(text));
        if let Some(source) = source {
            unit.texts.insert(unit.file.clone(), source);
        }
    }
    let Some(suite) = unit.test_file.clone() else { return };
    let written_to = Path::new(&suite).parent().unwrap_or(Path::new(""));
    for name in unit.written_files() {
        if let Ok(relative) = Path::new(&name).strip_prefix(written_to)
            && let Ok(path) = folder.join(relative).canonicalize()
            && path.starts_with(folder)
            && let Some(text) = read_text(&path)
            && (name != suite || unit.fits_suite(&text))
        {
            unit.texts.insert(name, text);
        }
    }
}

pub fn load(path: &Path) -> Result<Report, Failure> {
    let name = path.display();
    let bytes =
        std::fs::read(path).map_err(|error| Failure::input(format!("cannot read {name}: {error}")))?;
    let mut report = Report::from_json(&bytes).map_err(|cause| Failure::input(format!("{name} {cause}")))?;
    let folder = path.canonicalize().unwrap_or_default().with_file_name("");
    for unit in report.units.iter_mut().filter(|unit| unit.texts.is_empty()) {
        recover_texts(unit, &folder);
    }
    Ok(report)
}
