//! The unit as a source of its own, for the programs of a suite that links it.

use std::path::{Path, PathBuf};

use casewright_subject::{Result, located};

use super::{Build, Verifier};
use crate::write::SuiteText;

/// Where the text lies that takes the unit's place in the program of `source`, if any does.
fn changed_unit_path(work: &Path, source: &Path) -> PathBuf {
    work.join(format!("{}.changed-unit.c", source.file_stem().unwrap_or_default().display()))
}

impl Verifier<'_> {
    /// The source that has to be compiled with `source`. There is none if written files include the unit.
    pub(super) fn linked_unit(&self, build: Build, source: &Path) -> Result<Option<PathBuf>> {
        let work = &self.unit.code.work;
        let changed = changed_unit_path(work, source);
        if changed.exists() {
            return Ok(Some(changed));
        }
        // The builds name the unit in two ways, so that no check of `__FILE__` holds in all of them.
        let unit = match build {
            Build::HandedOver => located(&self.unit.code.file.path).display().to_string(),
            _ => self.writer.include_path(work),
        };
        let Some(text) = self.writer.linked_unit_text(&unit) else { return Ok(None) };
        let stem = source.file_stem().unwrap_or_default().display();
        let path = work.join(format!("{stem}.{}.unit.c", build as u8));
        std::fs::write(&path, text)?;
        Ok(Some(path))
    }

    /// Writes a suite to `source`, whose program is to link this text in the place of the unit.
    pub(super) fn write_with_changed_unit(
        &self,
        suite: &SuiteText,
        source: &Path,
        unit: &[u8],
    ) -> Result<()> {
        let prelude = self.writer.unit_prelude().unwrap_or_default();
        std::fs::write(changed_unit_path(&self.unit.code.work, source), [prelude.as_bytes(), unit].concat())?;
        Ok(std::fs::write(source, &suite.text)?)
    }
}
