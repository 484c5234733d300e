//! A model in any language and, after a zero byte, a table of rows or the constraints of a CASA model.

use casewright_combine::formats::{Format, Language, RowsUse, Syntax, read_model, read_rows, write_table};
use casewright_combine::{
    Algorithm, Cutoff, Error, InputText, Options, Strength, Unobserved, Warnings, check, generate,
};

/// Only so small a model is sure to get its table at once.
const MAX_SOLVED_BYTES: usize = 200;

fn read(bytes: &[u8]) -> Result<(), Error> {
    let (mut parts, warnings) = (bytes.splitn(2, |&byte| byte == 0), &mut Warnings::default());
    let source = InputText::decode("model", parts.next().unwrap_or_default())?;
    let second = parts.next().map(|part| InputText::decode("second", part)).transpose()?;
    let is_casa = Language::of(&source) == Language::Casa;
    let model = read_model(
        &source,
        second.as_ref().filter(|_| is_casa),
        &Syntax::default(),
        &Cutoff::default(),
        warnings,
    )?;
    let strength = Some(Strength::Of(1));
    if let Some(rows) = second.filter(|_| !is_casa) {
        read_rows(&rows, &model, RowsUse::Seed, warnings)?;
        check(&model, &read_rows(&rows, &model, RowsUse::Check, warnings)?, strength)?;
    } else if bytes.len() <= MAX_SOLVED_BYTES && !is_casa {
        let options = Options { strength, algorithm: Algorithm::Ipog, ..Options::default() };
        write_table(&model, &generate(&model, &[], &options, &Unobserved)?, Format::Csv, warnings)?;
    }
    Ok(())
}

pub fn accepts(bytes: &[u8]) -> bool {
    let result = read(bytes);
    assert!(!matches!(result, Err(Error::Internal(_))), "{result:?}");
    result.is_ok()
}
