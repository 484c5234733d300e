//! Probes in the code under test, and what is wanted of each.

/// An index into [`crate::Program::sites`].
pub type SiteId = u32;

/// One of a site's two results.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Outcome(pub u32);

impl Outcome {
    pub fn new(site: SiteId, holds: bool) -> Self {
        Self(site * 2 + u32::from(holds))
    }

    pub fn site(self) -> SiteId {
        self.0 / 2
    }

    pub fn holds(self) -> bool {
        self.0 % 2 == 1
    }

    pub fn opposite(self) -> Self {
        Self(self.0 ^ 1)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Want {
    /// The suite should cover it.
    Goal,
    /// One evaluation of a decision. The suite needs only those that pair up; see [`Decision`].
    Vector,
    /// It gets a test if it is reached, but no criterion counts it: a comparison whose result is a value.
    Extra,
    /// Worth reaching on the way to a goal, but no test is written for it.
    Guide,
    /// Reaching it is a fault.
    Fault,
    Nothing,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Site {
    /// The front end's number for the enclosing function.
    pub function: u32,
    /// For the false and the true outcome.
    pub wants: [Want; 2],
    /// The outcomes that this site is control dependent on.
    pub parents: Vec<Outcome>,
}

/// A decision of two or more conditions, for MC/DC.
#[derive(Debug, Clone, PartialEq)]
pub struct Decision {
    /// For each condition, the pairs of evaluations that show it to matter.
    pub pairs: Vec<Vec<(Outcome, Outcome)>>,
}

/// A kind of goal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Criterion {
    Statement,
    Branch,
    Mcdc,
    /// MC/DC in which other conditions may change, as long as they are masked.
    MaskingMcdc,
    Boundary,
    Path,
    Dataflow,
    Mutation,
}

impl Criterion {
    pub const ALL: [Self; 8] = [
        Self::Statement,
        Self::Branch,
        Self::Mcdc,
        Self::MaskingMcdc,
        Self::Boundary,
        Self::Path,
        Self::Dataflow,
        Self::Mutation,
    ];

    /// Refuses a list of criteria that cannot be measured together.
    pub fn check_list(criteria: &[Self]) -> Result<(), &'static str> {
        if criteria.contains(&Self::Mcdc) && criteria.contains(&Self::MaskingMcdc) {
            return Err("takes one rule for MC/DC: mcdc or masking-mcdc");
        }
        Ok(())
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Statement => "statement",
            Self::Branch => "branch",
            Self::Mcdc => "mcdc",
            Self::MaskingMcdc => "masking-mcdc",
            Self::Boundary => "boundary",
            Self::Path => "path",
            Self::Dataflow => "dataflow",
            Self::Mutation => "mutation",
        }
    }
}
