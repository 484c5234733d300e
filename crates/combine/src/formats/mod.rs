//! Reading models and rows, and writing tables and coverage.

mod acts;
mod casa;
mod comparison;
mod coverage;
mod cursor;
mod pict;
mod rows;
mod table;

pub use coverage::{coverage_json, coverage_text};
pub use pict::Syntax;
pub use rows::{Purpose, read_rows};
pub use table::{Format, write_table};

use crate::plan::explain;
use crate::{Error, Model, Source, Warnings};

/// The `version` of our own JSON output.
const JSON_VERSION: u32 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Pict,
    Acts,
    Casa,
}

impl Language {
    /// No valid model of one language looks like another's, so the text alone decides.
    pub fn of(source: &Source) -> Self {
        if acts::recognises(source) {
            Self::Acts
        } else if casa::recognises(source) {
            Self::Casa
        } else {
            Self::Pict
        }
    }
}

/// Reads a model in any language. Only a CASA model has its `constraints` in a second file.
pub fn read_model(
    source: &Source,
    constraints: Option<&Source>,
    syntax: &Syntax,
    warnings: &mut Warnings,
) -> Result<Model, Error> {
    let model = match (Language::of(source), constraints) {
        (Language::Casa, _) => casa::read(source, constraints, warnings)?,
        (_, Some(constraints)) => {
            return Err(Error::Input(format!(
                "{} is not a CASA model, so {} cannot go with it",
                source.name, constraints.name
            )));
        }
        (Language::Acts, None) => acts::read(source, warnings)?,
        (Language::Pict, None) => pict::read(source, syntax, warnings)?,
    };
    if model.parameters.is_empty() {
        return Err(Error::Input(format!("{} has no parameters", source.name)));
    }
    explain::audit(&model, warnings)?;
    Ok(model)
}
