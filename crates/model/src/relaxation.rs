//! Relaxed contracts: the ways in which a test steps outside what an ordinary caller does.
//!
//! A test may relax a contract to reach code that nothing else reaches. A fault that needs that is only a hint.

/// One way to relax a contract. The mildest comes first, as the order decides which of two tests is kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relaxation {
    OddStub,
    GuessedSize,
    GuessedArguments,
    SharedObjects,
    OddEnum,
    Null,
    SkippedInit,
    FailedSetup,
    FakedCall,
    FalseLength,
    ForgedState,
    PrivateCall,
}

impl Relaxation {
    pub const ALL: [Self; 12] = [
        Self::OddStub,
        Self::GuessedSize,
        Self::GuessedArguments,
        Self::SharedObjects,
        Self::OddEnum,
        Self::Null,
        Self::SkippedInit,
        Self::FailedSetup,
        Self::FakedCall,
        Self::FalseLength,
        Self::ForgedState,
        Self::PrivateCall,
    ];

    /// Completes "it needs ...".
    pub fn need(self) -> &'static str {
        match self {
            Self::OddStub => "a particular answer from a stub",
            Self::GuessedSize => "a buffer whose required size is not known",
            Self::GuessedArguments => "variadic arguments whose number and types are not known",
            Self::SharedObjects => "objects that are passed together or used after a hand-over",
            Self::OddEnum => "a value outside its enumeration",
            Self::Null => "a null pointer that the function does not test for",
            Self::SkippedInit => "initialisation that is skipped or repeated",
            Self::FailedSetup => "a call after a set-up that failed",
            Self::FakedCall => "a made-up result of a function from another file",
            Self::FalseLength => "a length that does not match its buffer",
            Self::ForgedState => "state that was not built through the API",
            Self::PrivateCall => "a direct call to an internal function",
        }
    }
}

/// A set of relaxations. Fewer and milder ones order first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub struct Relaxations(u16);

impl Relaxations {
    pub const NONE: Self = Self(0);

    pub fn add(&mut self, relaxation: impl Into<Option<Relaxation>>) {
        if let Some(relaxation) = relaxation.into() {
            self.0 |= 1 << relaxation as u16;
        }
    }

    pub fn contains(self, relaxation: Relaxation) -> bool {
        self.0 & (1 << relaxation as u16) != 0
    }

    /// Whether a test with these goes behind the unit's interface, so that a refactoring may break it.
    pub fn reaches_inside(self) -> bool {
        self.contains(Relaxation::ForgedState) || self.contains(Relaxation::PrivateCall)
    }

    /// Whether a test with these will do for a goal that is known to need only the `best`. An ordinary test is always
    /// preferred, and then one that keeps to the interface.
    pub fn can_stand_in_for(self, best: Self) -> bool {
        self.is_empty() || (!best.is_empty() && (best.reaches_inside() || !self.reaches_inside()))
    }

    /// A number that orders like the set.
    pub fn severity(self) -> u64 {
        self.0.into()
    }

    /// What a test with these needs, in the words of [`Relaxation::need`].
    pub fn needs(self) -> Vec<String> {
        self.iter().map(|relaxation| relaxation.need().into()).collect()
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Relaxation> {
        Relaxation::ALL.into_iter().filter(move |&relaxation| self.contains(relaxation))
    }
}
