//! What an input may be: its layout in memory together with its contract.

use crate::{Liberty, ObjectKind};

/// An index into [`crate::Program::domains`].
pub type DomainId = usize;

#[derive(Debug, Clone, PartialEq)]
pub struct Domain {
    /// In bytes.
    pub size: u32,
    pub shape: Shape,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Shape {
    Int(IntDomain),
    Float(FloatDomain),
    Record(Vec<Field>),
    /// One member is live. Unions of the same type share an `identity`.
    Union {
        identity: usize,
        members: Vec<Field>,
    },
    Array {
        item: DomainId,
        len: u32,
    },
    Pointer(PointerDomain),
    /// The length of the buffer in field `of` of the nearest record, times `scale`.
    Length {
        of: usize,
        scale: u32,
        range: IntDomain,
        /// A false length is not even tried as a liberty.
        always_true: bool,
    },
    /// The address just past the buffer in field `of` of the nearest record.
    End {
        of: usize,
    },
    /// Always zero: an output, or something that cannot be made.
    Blank,
}

/// A member of a record, or a parameter within its operation's frame.
#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    pub name: String,
    pub bit_offset: u32,
    pub bit_width: Option<u32>,
    pub domain: DomainId,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct IntDomain {
    pub min: i128,
    pub max: i128,
    /// An enumeration's values. Any other value is a liberty.
    pub choices: Vec<i128>,
    /// Constants that the code compares this input with.
    pub hints: Vec<i128>,
}

impl IntDomain {
    pub fn clamp(&self, value: i128) -> i128 {
        value.clamp(self.min, self.max)
    }

    /// Brings a value into range the way a narrowing conversion does, so that bit patterns survive.
    pub fn wrap(&self, value: i128) -> i128 {
        if (self.min..=self.max).contains(&value) {
            return value;
        }
        self.min + (value - self.min).rem_euclid(self.max - self.min + 1)
    }

    pub fn simplest(&self) -> i128 {
        self.choices.iter().copied().min_by_key(|choice| choice.abs()).unwrap_or(self.clamp(0))
    }
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct FloatDomain {
    pub single: bool,
    /// Without a range, infinities and NaN are allowed too.
    pub range: Option<(f64, f64)>,
}

impl FloatDomain {
    pub fn admit(&self, value: f64) -> f64 {
        let value = match self.range {
            Some((min, _)) if value.is_nan() => min,
            Some((min, max)) => value.clamp(min, max),
            None if value.is_nan() => f64::NAN,
            None => value,
        };
        if self.single { f64::from(value as f32) } else { value }
    }
}

/// The places that a pointer may come from.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct PointerDomain {
    /// Whether the contract allows null. Where it does not, null is a liberty.
    pub nullable: bool,
    /// Null is not even tried as a liberty.
    pub never_null: bool,
    pub fresh: Option<Fresh>,
    /// Objects that earlier steps produced.
    pub kinds: Vec<ObjectKind>,
    /// Indexes into the front end's table of known addresses, such as stub functions.
    pub addresses: Vec<u32>,
}

/// Memory that the test itself provides.
#[derive(Debug, Clone, PartialEq)]
pub struct Fresh {
    pub item: DomainId,
    pub min_len: u32,
    pub max_len: u32,
    /// Items are single bytes, held as [`crate::Value::Bytes`].
    pub bytes: bool,
    /// The bytes are characters, so printable ones are the simplest.
    pub text: bool,
    /// One more item follows, which is zero.
    pub terminated: bool,
    /// The callee only writes here, so the contents stay zero.
    pub output: bool,
    /// The callee may free it, so it comes from the heap.
    pub heap: bool,
    /// Nothing says how long it has to be, so running off its end proves no fault.
    pub size_guessed: bool,
    pub liberty: Option<Liberty>,
}

impl Fresh {
    /// One item, filled in by the test.
    pub fn single(item: DomainId) -> Self {
        Self {
            item,
            min_len: 1,
            max_len: 1,
            bytes: false,
            text: false,
            terminated: false,
            output: false,
            heap: false,
            size_guessed: false,
            liberty: None,
        }
    }

    pub fn is_single(&self) -> bool {
        self.max_len == 1 && self.min_len == 1 && !self.terminated
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_keeps_the_bit_pattern() {
        let signed_byte = IntDomain { min: -128, max: 127, ..IntDomain::default() };
        assert_eq!([0xFF, 128, -129, 5].map(|value| signed_byte.wrap(value)), [-1, -128, 127, 5]);
    }
}
