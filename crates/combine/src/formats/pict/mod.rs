//! PICT's model language: parameters, then sub-models, then constraints.

mod constraints;
mod keys;
mod parameters;

use super::cursor::strip_word;
use super::number::ExactNumber;
use crate::model::ParameterGroup;
use crate::{Error, Model, Source, Warnings};

/// What PICT's flags can change in the language.
#[derive(Debug, Clone)]
pub struct Syntax {
    /// The character between values, if one was given. Without one it is a comma, and a list that looks as if
    /// it had another separator is refused.
    pub separator: Option<char>,
    pub alias_separator: char,
    pub negative_prefix: char,
    pub is_case_sensitive: bool,
}

impl Default for Syntax {
    fn default() -> Self {
        Self { separator: None, alias_separator: '|', negative_prefix: '~', is_case_sensitive: false }
    }
}

impl Syntax {
    fn separator(&self) -> char {
        self.separator.unwrap_or(',')
    }
}

pub fn read(source: &Source, syntax: &Syntax, warnings: &mut Warnings) -> Result<Model, Error> {
    let mut model = Model {
        source: source.clone(),
        negative_prefix: syntax.negative_prefix.into(),
        is_case_sensitive: syntax.is_case_sensitive,
        ..Model::default()
    };
    let mut lines = source
        .text
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
        .peekable();
    let mut reader = parameters::ParameterReader::new(source, syntax);
    while let Some(line) = lines.next_if(|line| !is_submodel(line) && !starts_constraint(line, syntax)) {
        reader.read(line, &mut model, warnings)?;
    }
    reader.finish(&model, warnings);
    while let Some(line) = lines.next_if(|line| !starts_constraint(line, syntax)) {
        let group = submodel(source, line.trim(), syntax, &model)?;
        model.submodels.push(group);
    }
    if !model.parameters.is_empty()
        && let Some(line) = lines.next()
    {
        model.constraints =
            constraints::read(source, &source.text[source.span(line).start..], &model, warnings)?;
    }
    Ok(model)
}

fn is_submodel(line: &str) -> bool {
    line.trim_start().starts_with('{')
}

/// Whether a line is the first constraint. Nothing marks that, so it is known by its first words.
fn starts_constraint(line: &str, syntax: &Syntax) -> bool {
    let mut rest = line.trim();
    while let Some(shorter) =
        rest.strip_prefix('(').or_else(|| strip_word(rest, "if")).or_else(|| strip_word(rest, "not"))
    {
        rest = shorter.trim_start();
    }
    let is_call = |name| {
        strip_word(rest, name).is_some_and(|rest| rest.is_empty() || rest.trim_start().starts_with('('))
    };
    // A constraint that lacks its brackets must get an error, not become a parameter.
    let name = line.split([':', syntax.separator()]).next().unwrap_or(line);
    let is_malformed = name.contains(['=', '<', '>', '"', '[', '{'])
        && !is_submodel(line)
        && (line.trim_end().ends_with(';')
            || strip_word(line.trim_start(), "if").is_some() && !line.contains(':'));
    rest.is_empty() || rest.starts_with('[') || is_call("IsNegative") || is_call("IsPositive") || is_malformed
}

/// Reads a sub-model, such as `{ A, B, C } @ 2`.
fn submodel(source: &Source, line: &str, syntax: &Syntax, model: &Model) -> Result<ParameterGroup, Error> {
    let Some((names, rest)) = line.strip_prefix('{').and_then(|line| line.split_once('}')) else {
        let message =
            "expected a sub-model such as `{ A, B } @ 2`, or a constraint; parameters come before both";
        return Err(source.error_at(line, message));
    };
    let separator =
        if names.contains(',') || model.position(names.trim()).is_some() { ',' } else { syntax.separator() };
    let names = names.split(separator).map(str::trim).filter(|name| !name.is_empty());
    let members = names.map(|name| model.find_input(name).map_err(|message| source.error_at(name, message)));
    let members: Vec<usize> = members.collect::<Result<_, _>>()?;
    if members.is_empty() {
        return Err(source.error_at(line, "the sub-model names no parameter"));
    }
    let rest = rest.split('#').next().unwrap_or(rest).trim();
    let strength = match rest.strip_prefix('@').and_then(whole_number) {
        None if !rest.is_empty() => return Err(source.error_at(rest, "expected a strength, such as `@ 2`")),
        strength => strength,
    };
    ParameterGroup::new(members, strength).map_err(|message| source.error_at(line, message))
}

/// Reads a weight or a strength, which is at least one. Any fraction is cut off, as in PICT.
fn whole_number(text: &str) -> Option<usize> {
    let number = ExactNumber::parse(text.trim())?.rounded;
    (1.0..=f64::from(u32::MAX)).contains(&number).then_some(number as usize)
}
