//! Ways in which a test steps outside what an ordinary caller does.
//!
//! A test may take liberties to reach code that nothing else reaches. A fault that needs one is only a hint.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Liberty {
    /// Mildest first: the order decides which of two tests is kept.
    OddStub,
    GuessedSize,
    SharedObjects,
    OddEnum,
    Null,
    SkippedInit,
    FalseLength,
    ForgedState,
    PrivateCall,
}

impl Liberty {
    pub const ALL: [Self; 9] = [
        Self::OddStub,
        Self::GuessedSize,
        Self::SharedObjects,
        Self::OddEnum,
        Self::Null,
        Self::SkippedInit,
        Self::FalseLength,
        Self::ForgedState,
        Self::PrivateCall,
    ];

    /// Completes "it needs ...".
    pub fn need(self) -> &'static str {
        match self {
            Self::OddStub => "a particular answer from a stub",
            Self::GuessedSize => "a buffer whose required size is not known",
            Self::SharedObjects => "objects that are passed together or used after a hand-over",
            Self::OddEnum => "a value outside its enumeration",
            Self::Null => "a null pointer that the function does not test for",
            Self::SkippedInit => "initialisation that is skipped or repeated",
            Self::FalseLength => "a length that does not match its buffer",
            Self::ForgedState => "state that was not built through the API",
            Self::PrivateCall => "a direct call to an internal function",
        }
    }
}

/// A set of liberties. Fewer and milder ones order first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub struct Liberties(u16);

impl Liberties {
    pub const NONE: Self = Self(0);

    pub fn add(&mut self, liberty: impl Into<Option<Liberty>>) {
        if let Some(liberty) = liberty.into() {
            self.0 |= 1 << liberty as u16;
        }
    }

    pub fn contains(self, liberty: Liberty) -> bool {
        self.0 & (1 << liberty as u16) != 0
    }

    /// A number that orders like the set.
    pub fn severity(self) -> u64 {
        self.0.into()
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Liberty> {
        Liberty::ALL.into_iter().filter(move |&liberty| self.contains(liberty))
    }
}
