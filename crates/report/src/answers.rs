//! The fields of `report.json` for `worst` and `falsify`. They are promised as the others are.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// By `steps`, `heap`, `stack` or `instructions`. A cost that could not be measured is left out.
pub type Costs = BTreeMap<String, u64>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Worst {
    pub function: String,
    pub costs: Vec<String>,
    /// The search was for the cheapest input.
    pub best: bool,
    pub sizes: Vec<AtSize>,
    /// For each cost whose growth the sizes tell.
    pub growth: BTreeMap<String, String>,
    pub plot: Option<String>,
    pub limit: Option<u64>,
    pub exceeds_limit: bool,
    /// The processor whose instructions were counted, if it is not the host.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The search was ended from outside, so keeping to the limit shows nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub interrupted: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct AtSize {
    pub size: u32,
    pub runs: u64,
    /// The medians for random inputs of this size.
    pub typical: Costs,
    /// The Pareto front, with the best in the first cost first.
    pub inputs: Vec<Input>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aborted: Option<AbortedCall>,
}

/// A call that never returns, and that costs more until it ends than any that does.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct AbortedCall {
    /// The kind of fault, or a lack of memory.
    pub cause: String,
    pub code: String,
    /// What it had cost when it ended, in the first cost. None if it outgrew what can be measured.
    pub cost: Option<u64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Input {
    pub test: String,
    pub code: String,
    pub costs: Costs,
    /// The call was stopped, and takes more steps than are given.
    pub unfinished: bool,
    /// The median at `-O2`.
    pub nanoseconds: Option<u64>,
    pub hottest: Vec<HotLine>,
    /// By parameter, where its length alone makes the steps grow faster than a cube.
    pub growth: BTreeMap<String, String>,
    /// What it takes that an ordinary caller would not do.
    pub needs: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HotLine {
    pub line: u32,
    pub text: String,
    pub steps: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instructions: Option<u64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Falsification {
    pub function: String,
    pub property: Option<String>,
    pub assumptions: Vec<String>,
    pub asserts: bool,
    pub steps: Option<u32>,
    /// Without a violation, the least that any run kept the property by.
    pub margin: Option<f64>,
    pub violation: Option<Violation>,
    /// The search was ended from outside, so finding no violation shows nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub interrupted: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Violation {
    /// The steps, or the calls of the function, up to and with the one that fails.
    pub steps: usize,
    /// The steps that it takes to show the violation, where a premise looks further ahead than `steps`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known_after: Option<usize>,
    /// If the call does not return.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<CallFault>,
    /// If it is an assertion that fails.
    pub assertion_line: Option<u32>,
    /// The inputs and terms at the step that fails, as text.
    pub values: Vec<(String, String)>,
    pub needs: Vec<String>,
    pub trace: String,
    pub plot: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct CallFault {
    pub kind: String,
    /// The innermost line of the unit on the way to it.
    pub line: Option<u32>,
}

impl Worst {
    /// The costliest input's cost at a size, or the cheapest one's, and whether that call was stopped.
    pub fn extreme(&self, at: &AtSize, cost: &str) -> Option<(u64, bool)> {
        let all = at.inputs.iter().filter_map(|input| Some((*input.costs.get(cost)?, input.unfinished)));
        if self.best { all.min() } else { all.max_by_key(|&(cost, unfinished)| (unfinished, cost)) }
    }
}
