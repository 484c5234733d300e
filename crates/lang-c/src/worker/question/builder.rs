//! A unit with its probes, while it is still being fitted to a question.

use std::collections::BTreeSet;

use casewright_model::{Criterion, Program, Purpose};
use casewright_subject::Result;

use crate::infer::Inference;
use crate::infer::contract::Interface;
use crate::infer::settings::Resolved;
use crate::read::Code;
use crate::read::limits::{self, MAX_SITES};
use crate::read::syntax::Function;
use crate::worker::flow::widen_recursive;
use crate::worker::instrument::{CostCounters, Instrumented, ProbePlan, instrument};

/// A unit that can still change: `worst` and `falsify` add operations, sites and code to it. No other stage does.
pub struct UnitBuilder<'a> {
    pub code: &'a Code,
    pub program: Program,
    pub interface: Interface,
    pub contracts: Resolved,
    /// The functions that are tested.
    pub targets: BTreeSet<String>,
    pub instrumented: Instrumented,
    /// The unit with counters, if costs are measured.
    pub cost_counters: Option<CostCounters>,
    /// What a worker's thunks need besides the unit.
    pub declarations: String,
    pub warnings: Vec<String>,
}

impl<'a> UnitBuilder<'a> {
    /// Adds the probes for these criteria to the code, and their sites to the program.
    pub fn new(code: &'a Code, inference: Inference, criteria: &[Criterion]) -> Result<Self> {
        let Inference { mut program, interface, contracts, targets } = inference;
        let is_target = |function: &Function| targets.contains(&function.name);
        let plan = ProbePlan { is_target: &is_target, criteria, redirects: &interface.redirects() };
        let instrumented = instrument(&code.tree, &plan);
        limits::require(&code.file.path, "places with goals", instrumented.sites.len(), MAX_SITES)?;
        program.sites = instrumented.sites.clone();
        program.influences = instrumented.influences.clone();
        program.decisions = instrumented.decisions.clone();
        let numbers = instrumented.function_numbers();
        for (operation, closure) in program.operations.iter_mut().zip(&interface.closures) {
            if operation.purpose == Purpose::Tested {
                operation.reaches = closure.iter().filter_map(|name| numbers.get(name).copied()).collect();
            }
        }
        widen_recursive(&mut program);

        let mut warnings = [code.warnings.clone(), interface.warnings.clone()].concat();
        warnings.dedup();
        warnings.extend_from_slice(&instrumented.warnings);
        Ok(Self {
            code,
            program,
            interface,
            contracts,
            targets,
            instrumented,
            cost_counters: None,
            declarations: code.fixture_prototypes(|_| true),
            warnings,
        })
    }
}
