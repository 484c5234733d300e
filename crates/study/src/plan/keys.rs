//! Takes keys out of a TOML table one by one, so that a mistake in one does not hide those in others.

use std::cell::RefCell;
use std::fmt::Display;
use std::ops::RangeInclusive;

use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Mistake;

/// A plan's text, and the mistakes that were found in it.
pub struct PlanText<'a> {
    /// The offset at which each line but the first starts.
    line_starts: Vec<usize>,
    pub text: &'a str,
    pub mistakes: RefCell<Vec<Mistake>>,
}

impl<'a> PlanText<'a> {
    pub fn new(text: &'a str) -> Self {
        let line_starts = text.match_indices('\n').map(|(offset, _)| offset + 1).collect();
        Self { line_starts, text, mistakes: RefCell::default() }
    }

    /// The number of the line that an offset lies in, from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) + 1
    }

    /// Records a mistake in a line.
    pub fn note(&self, line: usize, message: impl Display) {
        self.mistakes.borrow_mut().push(Mistake { line, message: message.to_string() });
    }
}

/// A key that the reader has asked a table for.
struct AskedKey {
    name: &'static str,
    /// The line of the key, if the table has it.
    line: Option<usize>,
}

/// One TOML table of a plan. Each method takes a key out of it, and notes a mistake if the value is wrong.
pub struct TableReader<'a> {
    plan_text: &'a PlanText<'a>,
    table: Spanned<DeTable<'a>>,
    /// The keys that were asked for so far. Those that are left in the table at the end are unknown.
    asked: Vec<AskedKey>,
}

impl<'a> TableReader<'a> {
    pub fn new(plan_text: &'a PlanText<'a>, table: Spanned<DeTable<'a>>) -> Self {
        Self { plan_text, table, asked: Vec::new() }
    }

    /// The line on which the table starts.
    pub fn line(&self) -> usize {
        self.plan_text.line_of(self.table.span().start)
    }

    /// The line of a key that was asked for and given, whatever its value.
    pub fn given(&self, key: &str) -> Option<usize> {
        self.asked.iter().find(|asked| asked.name == key)?.line
    }

    /// Notes a mistake at a key, or at the table if it lacks that key.
    pub fn note(&self, key: &str, message: impl Display) {
        self.plan_text.note(self.given(key).unwrap_or(self.line()), message);
    }

    fn remove(&mut self, key: &'static str) -> Option<Spanned<DeValue<'a>>> {
        let entry = self.table.get_mut().remove_entry(key);
        let line = entry.as_ref().map(|(name, _)| self.plan_text.line_of(name.span().start));
        self.asked.push(AskedKey { name: key, line });
        entry.map(|(_, value)| value)
    }

    /// The value of a key, if it is there and has the right type. `kind` names that type in the message.
    fn typed<T: DeserializeOwned>(&mut self, key: &'static str, kind: &str) -> Option<T> {
        let value = T::deserialize(self.remove(key)?.into_deserializer());
        if value.is_err() {
            self.note(key, format!("`{key}` has to be {kind}"));
        }
        value.ok()
    }

    pub fn text(&mut self, key: &'static str) -> Option<String> {
        self.typed(key, "a string")
    }

    pub fn required_text(&mut self, key: &'static str) -> String {
        let text = self.text(key);
        if self.given(key).is_none() {
            self.note(key, format!("`{key}` is missing"));
        }
        text.unwrap_or_default()
    }

    pub fn texts(&mut self, key: &'static str) -> Option<Vec<String>> {
        self.typed(key, "a list of strings")
    }

    pub fn flag(&mut self, key: &'static str) -> bool {
        self.typed(key, "true or false").unwrap_or(false)
    }

    pub fn number<T>(&mut self, key: &'static str, range: RangeInclusive<T>) -> Option<T>
    where
        T: DeserializeOwned + PartialOrd + Display,
    {
        let whole = if std::any::type_name::<T>() == "f64" { "" } else { "whole " };
        let kind = format!("a {whole}number from {} to {}", range.start(), range.end());
        let number = self.typed(key, &kind)?;
        if !range.contains(&number) {
            self.note(key, format!("`{key}` has to be {kind}"));
            return None;
        }
        Some(number)
    }

    /// The one of `all` that has the name `given`.
    pub fn choose<T: Copy>(
        &self,
        key: &str,
        given: &str,
        all: &[T],
        name: fn(T) -> &'static str,
    ) -> Option<T> {
        let found = all.iter().copied().find(|&choice| name(choice) == given);
        if found.is_none() {
            let names: Vec<&str> = all.iter().copied().map(name).collect();
            self.note(key, format!("`{key}` cannot be `{given}`; the choices are {}", names.join(", ")));
        }
        found
    }

    /// The value of a key that lists some of `all` by their names. Each comes once, in the order given.
    pub fn choices<T: Copy + PartialEq>(
        &mut self,
        key: &'static str,
        all: &[T],
        name: fn(T) -> &'static str,
    ) -> Option<Vec<T>> {
        let mut chosen = Vec::new();
        for given in self.texts(key)? {
            if let Some(choice) = self.choose(key, &given, all, name)
                && !chosen.contains(&choice)
            {
                chosen.push(choice);
            }
        }
        Some(chosen)
    }

    /// The `[[key]]` tables, of which there must be at least one and at most `limit`.
    pub fn tables(&mut self, key: &'static str, limit: usize) -> Vec<Self> {
        let table = |item: Spanned<DeValue<'a>>| match (item.span(), item.into_inner()) {
            (span, DeValue::Table(table)) => Some(Self::new(self.plan_text, Spanned::new(span, table))),
            _ => None,
        };
        let tables: Option<Vec<Self>> = match self.remove(key).map(Spanned::into_inner) {
            Some(DeValue::Array(items)) => items.into_iter().map(table).collect(),
            _ => None,
        };
        match tables {
            Some(tables) if tables.len() > limit => self.note(key, format!("the limit is {limit} {key}s")),
            Some(tables) if !tables.is_empty() => return tables,
            _ => self.note(key, format!("the plan needs one or more [[{key}]] tables")),
        }
        Vec::new()
    }

    /// Reads all the keys that are left as one value.
    pub fn rest<T: DeserializeOwned>(&mut self) -> Option<T> {
        let rest = Spanned::new(self.table.span(), DeValue::Table(std::mem::take(self.table.get_mut())));
        let note = |error: toml::de::Error| {
            let line = error.span().map_or(self.line(), |span| self.plan_text.line_of(span.start));
            self.plan_text.note(line, error.message());
        };
        T::deserialize(rest.into_deserializer()).map_err(note).ok()
    }

    /// Notes each key that is left as unknown to `owner`.
    pub fn finish(&self, owner: &str) {
        let known: Vec<&str> = self.asked.iter().map(|asked| asked.name).collect();
        for key in self.table.get_ref().keys() {
            let message =
                format!("{owner} has no key `{}`; its keys are {}", key.get_ref(), known.join(", "));
            self.plan_text.note(self.plan_text.line_of(key.span().start), message);
        }
    }
}
