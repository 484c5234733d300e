//! The parameter lines of a PICT model: `Name @ 3: a | alias (10), ~bad, <Other>`.

use std::collections::HashMap;

use super::{Syntax, whole_number};
use crate::formats::value_list;
use crate::limits::{MAX_STRENGTH, MAX_VALUES};
use crate::model::{ModelParameter, ParameterValue};
use crate::suggestions::nearest;
use crate::{Error, Model, Source, Warnings};

/// Reads the parameter lines one by one.
pub struct ParameterReader<'a> {
    source: &'a Source,
    syntax: &'a Syntax,
    previous_line: Option<&'a str>,
    /// The names in values that look like references but match no earlier parameter.
    unresolved: Vec<&'a str>,
}

impl<'a> ParameterReader<'a> {
    pub fn new(source: &'a Source, syntax: &'a Syntax) -> Self {
        Self { source, syntax, previous_line: None, unresolved: Vec::new() }
    }

    /// Adds the parameter in one line to the model.
    pub fn read(&mut self, line: &'a str, model: &mut Model, warnings: &mut Warnings) -> Result<(), Error> {
        let source = self.source;
        self.refuse_wrapping(line, warnings)?;
        let Some((head, list)) = line.split_once(':').or_else(|| line.split_once(self.syntax.separator()))
        else {
            return Err(source.error_at(line.trim(), "expected a parameter, such as `Name: a, b, c`"));
        };
        let head = head.trim();
        let (name, strength) =
            match head.split_once('@').map(|(name, strength)| (name.trim(), whole_number(strength))) {
                Some((name, Some(strength))) => (name, Some(strength)),
                _ => (head, None),
            };
        if strength > Some(MAX_STRENGTH) {
            return Err(source.error_at(head, format!("a parameter's strength is at most {MAX_STRENGTH}")));
        }
        self.check_separator(name, list.trim(), warnings)?;
        let values = self.values(name, list, model, warnings);
        let parameter =
            ModelParameter { name: name.into(), values, strength, is_result: name.starts_with('$') };
        model.add(parameter).map_err(|message| source.error_at(head, message))
    }

    /// Refuses or warns of a list whose values seem to be separated by something else. PICT would read `x; y;
    /// z` as one value.
    fn check_separator(&self, name: &str, list: &str, warnings: &mut Warnings) -> Result<(), Error> {
        let doubt = match self.syntax.separator {
            None => {
                if let Some(separator) = value_list::other_separator(list) {
                    let word = if separator == '\t' { "tab".into() } else { format!("'{separator}'") };
                    let message = format!(
                        "{}, or give --separator {word}; with --separator ',' they stay as written",
                        value_list::wrong_separator(name, separator)
                    );
                    return Err(self.source.error_at(list, message));
                }
                value_list::doubt_about_commas(list)
            }
            Some(separator) if !list.contains(separator) && list.contains(", ") => {
                Some("has a single value, because commas do not separate values under this --separator")
            }
            Some(_) => None,
        };
        if let Some(doubt) = doubt {
            warnings.add_at(self.source, self.source.span(list), || format!("`{name}` {doubt}"));
        }
        Ok(())
    }

    /// Refuses a line that continues the one above it. PICT would read the rest of a wrapped list as a
    /// parameter of its own.
    fn refuse_wrapping(&mut self, line: &'a str, warnings: &mut Warnings) -> Result<(), Error> {
        let Some(previous) = self.previous_line.replace(line).filter(|previous| previous.contains(':'))
        else {
            return Ok(());
        };
        let indent = |line: &str| line.len() - line.trim_start().len();
        let is_announced = previous.trim_end().ends_with(self.syntax.separator());
        let is_indented = indent(line) > indent(previous);
        let is_wrapped =
            if line.contains(':') { is_announced && is_indented } else { is_announced || is_indented };
        if is_wrapped {
            let message =
                "this line seems to continue the one above; put all of a parameter's values on one line";
            return Err(self.source.error_at(line.trim(), message));
        }
        if !line.contains(':')
            && let Some((name, _)) = line.split_once(self.syntax.separator())
        {
            let message =
                || format!("this line has no colon, so `{}` is taken as a parameter's name", name.trim());
            warnings.add_at(self.source, self.source.span(name), message);
        }
        Ok(())
    }

    /// The values in the `list` of the parameter `name`, with the references to other parameters expanded.
    fn values(
        &mut self,
        name: &str,
        list: &'a str,
        model: &Model,
        warnings: &mut Warnings,
    ) -> Vec<ParameterValue> {
        let mut values: Vec<ParameterValue> = Vec::new();
        let mut places: HashMap<(Vec<String>, bool), usize> = HashMap::new();
        for text in list.split(self.syntax.separator()).map(str::trim) {
            let mut warn = |message: &str| {
                warnings.add_at(self.source, self.source.span(text), || format!("`{name}` {message}"))
            };
            if text.is_empty() {
                warn("has an empty value");
            } else if text.contains(" #") {
                warn("has a value with `#` in it; a comment needs a line of its own");
            } else if let Some(doubt) = value_list::doubt_about_value(text) {
                warn(doubt);
            }
            let reference = text.strip_prefix('<').and_then(|text| text.strip_suffix('>'));
            let found = match reference.and_then(|name| model.position(name)) {
                Some(other) => model.parameters[other].values.clone(),
                None => {
                    self.unresolved.extend(reference);
                    vec![self.value(text)]
                }
            };
            for value in found {
                // Rows could not tell the copies apart, so a repeat only adds to the weight.
                let place = *places.entry((value.names.clone(), value.is_negative)).or_insert(values.len());
                match values.get_mut(place) {
                    Some(first) => {
                        first.weight = (first.weight + value.weight).min(u32::MAX as usize);
                        warn(&format!("repeats the value `{}`, which counts once", value.name()));
                    }
                    None => values.push(value),
                }
            }
            if values.len() > MAX_VALUES {
                break;
            }
        }
        values
    }

    /// One value, such as `~a | alias (10)`.
    fn value(&self, text: &str) -> ParameterValue {
        let weighted = text.strip_suffix(')').and_then(|text| text.rsplit_once('('));
        let (text, weight) = weighted
            .and_then(|(names, weight)| Some((names.trim(), whole_number(weight)?)))
            .unwrap_or((text, 1));
        let mut names: Vec<&str> = text.split(self.syntax.alias_separator).map(str::trim).collect();
        let unmarked = names[0].strip_prefix(self.syntax.negative_prefix);
        names[0] = unmarked.unwrap_or(names[0]).trim();
        ParameterValue {
            names: names.into_iter().map(String::from).collect(),
            weight,
            is_negative: unmarked.is_some(),
        }
    }

    /// Warns of the references that named no parameter. `<none>` is a fine value, so only what is near a
    /// parameter's name gets a warning.
    pub fn finish(self, model: &Model, warnings: &mut Warnings) {
        for name in self.unresolved.into_iter().take(1000) {
            if let Some(near) = nearest(name, model.names()) {
                let message = || {
                    format!(
                        "`<{name}>` is taken as plain text; to copy `{near}`, name it exactly and define it earlier"
                    )
                };
                warnings.add_at(self.source, self.source.span(name), message);
            }
        }
    }
}
