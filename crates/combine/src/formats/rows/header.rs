//! Finds the record that names the parameters.

use std::borrow::Borrow;

use super::TextRecord;
use super::spellings::Spellings;
use crate::Model;

/// The number of records that may come before the header, such as a title, and the header itself.
const HEADER_SEARCH: usize = 50;

/// The names of a model's parameters, as a header may write them.
pub struct ParameterNames(Spellings<usize>);

/// The record that is most like a header.
#[derive(Default)]
pub struct HeaderMatch {
    /// Its index among the records.
    pub place: usize,
    /// How many of its fields name a parameter.
    pub name_count: usize,
}

impl ParameterNames {
    pub fn new(model: &Model) -> Self {
        let mut spellings = Spellings::default();
        for (column, name) in model.names().enumerate() {
            spellings.add(name, column, |known| known == column);
        }
        Self(spellings)
    }

    pub fn column(&self, field: &str) -> Option<usize> {
        self.0.find(field)
    }

    /// The first of the leading records that names the most parameters.
    pub fn find_header(&self, records: impl IntoIterator<Item = impl Borrow<TextRecord>>) -> HeaderMatch {
        let mut best = HeaderMatch::default();
        for (place, record) in records.into_iter().take(HEADER_SEARCH).enumerate() {
            let is_name = |field: &&String| !field.is_empty() && self.column(field).is_some();
            let name_count = record.borrow().fields.iter().filter(is_name).count();
            if name_count > best.name_count {
                best = HeaderMatch { place, name_count };
            }
        }
        best
    }
}
