//! Takes keys out of a TOML table one by one, so that a mistake in one does not hide those in others.

use std::cell::RefCell;
use std::fmt::Display;
use std::ops::RangeInclusive;

use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Mistake;

/// A plan's text, and the mistakes that were found in it.
pub struct Source<'a> {
    line_starts: Vec<usize>,
    pub text: &'a str,
    pub mistakes: RefCell<Vec<Mistake>>,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        let line_starts = text.match_indices('\n').map(|(offset, _)| offset + 1).collect();
        Self { line_starts, text, mistakes: RefCell::default() }
    }

    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) + 1
    }

    pub fn note(&self, line: usize, message: impl Display) {
        self.mistakes.borrow_mut().push(Mistake { line, message: message.to_string() });
    }
}

pub struct Keys<'a> {
    source: &'a Source<'a>,
    table: Spanned<DeTable<'a>>,
    /// Each key that was asked for, with its line if it was there.
    asked: Vec<(&'static str, Option<usize>)>,
}

impl<'a> Keys<'a> {
    pub fn new(source: &'a Source<'a>, table: Spanned<DeTable<'a>>) -> Self {
        Self { source, table, asked: Vec::new() }
    }

    /// Where the table starts.
    pub fn line(&self) -> usize {
        self.source.line_of(self.table.span().start)
    }

    /// The line of a key that was asked for and given, whatever its value.
    pub fn given(&self, key: &str) -> Option<usize> {
        self.asked.iter().find(|(asked, _)| *asked == key)?.1
    }

    /// Notes a mistake at a key, or at the table if it lacks that key.
    pub fn note(&self, key: &str, message: impl Display) {
        self.source.note(self.given(key).unwrap_or(self.line()), message);
    }

    fn remove(&mut self, key: &'static str) -> Option<Spanned<DeValue<'a>>> {
        let entry = self.table.get_mut().remove_entry(key);
        self.asked.push((key, entry.as_ref().map(|(key, _)| self.source.line_of(key.span().start))));
        entry.map(|(_, value)| value)
    }

    /// `kind` tells users what the value has to be.
    fn typed<T: DeserializeOwned>(&mut self, key: &'static str, kind: &str) -> Option<T> {
        let value = T::deserialize(self.remove(key)?.into_deserializer());
        value.map_err(|_| self.note(key, format!("`{key}` has to be {kind}"))).ok()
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
        }
        Some(number).filter(|number| range.contains(number))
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

    /// Some of `all`, each once, in the order given.
    pub fn choices<T: Copy + PartialEq>(
        &mut self,
        key: &'static str,
        all: &[T],
        name: fn(T) -> &'static str,
    ) -> Option<Vec<T>> {
        let mut chosen = Vec::new();
        for given in self.texts(key)? {
            chosen.extend(self.choose(key, &given, all, name).filter(|choice| !chosen.contains(choice)));
        }
        Some(chosen)
    }

    /// The `[[key]]` tables.
    pub fn tables(&mut self, key: &'static str, limit: usize) -> Vec<Self> {
        let table = |item: Spanned<DeValue<'a>>| match (item.span(), item.into_inner()) {
            (span, DeValue::Table(table)) => Some(Self::new(self.source, Spanned::new(span, table))),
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
            let line = error.span().map_or(self.line(), |span| self.source.line_of(span.start));
            self.source.note(line, error.message());
        };
        T::deserialize(rest.into_deserializer()).map_err(note).ok()
    }

    /// Notes each key that is left as unknown to `owner`.
    pub fn finish(&self, owner: &str) {
        let known: Vec<&str> = self.asked.iter().map(|(key, _)| *key).collect();
        for key in self.table.get_ref().keys() {
            let message =
                format!("{owner} has no key `{}`; its keys are {}", key.get_ref(), known.join(", "));
            self.source.note(self.source.line_of(key.span().start), message);
        }
    }
}
