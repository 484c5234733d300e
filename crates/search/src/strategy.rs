//! The choice of an algorithm, and the settings of all of them. This is the `[search]` table of `casewright.toml`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AlgorithmName {
    #[default]
    Guided,
    Random,
}

impl AlgorithmName {
    pub const ALL: [Self; 2] = [Self::Guided, Self::Random];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Guided => "guided",
            Self::Random => "random",
        }
    }

    /// Whether it learns nothing from its runs.
    pub fn is_blind(self) -> bool {
        self == Self::Random
    }
}

/// What a search is after.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quest {
    /// Goals that are reached or not.
    Goals,
    /// Costs, which can always be bettered.
    Costs,
}

/// How to search.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Strategy {
    pub algorithm: AlgorithmName,
}

impl Strategy {
    /// Says what is wrong with the settings, or why the algorithm does not apply.
    pub fn check(&self, _quest: Quest) -> Result<(), String> {
        Ok(())
    }
}
