//! Inferring what tests may do with the code: its operations, the contract of every input, and its stubs.
//!
//! It hands on an [`Inference`].

mod constants;
pub mod contract;
pub mod settings;
pub mod stubs;

use std::collections::BTreeSet;
use std::path::PathBuf;

use casewright_model::Program;
use casewright_subject::{Result, glob_set};

use crate::read::Code;
use crate::read::syntax::Function;
use constants::collect_constants;
use contract::{Interface, Premises};
use settings::{Contracts, Resolved, resolve};

/// What the user says about the code, beside the code itself.
#[derive(Debug, Clone, Default)]
pub struct Wishes {
    /// Globs of the functions that get no tests.
    pub excluded: Vec<String>,
    /// The contracts from the settings, which overrule those that are inferred.
    pub contracts: Contracts,
    /// C calls that every test starts with.
    pub setup: Vec<String>,
    /// The functions to replace with stubs, although something defines them.
    pub stubs: Vec<String>,
    /// Whole inputs for the search to start from.
    pub samples: Vec<Vec<u8>>,
    /// The user's C files, whose functions make ready objects or fake devices.
    pub fixtures: Vec<PathBuf>,
    /// Tests use only what the unit's headers declare.
    pub is_public_only: bool,
}

/// What tests may do with a unit.
pub struct Inference {
    /// The domains, operations and constants. The program has no sites until the code is instrumented.
    pub program: Program,
    /// The C side of the program.
    pub interface: Interface,
    /// The user's contracts, by the names of this unit's functions.
    pub contracts: Resolved,
    /// The functions that are tested.
    pub targets: BTreeSet<String>,
}

impl Inference {
    /// Infers the operations and contracts for the functions that match `wanted` and not `excluded`.
    ///
    /// Both are lists of globs. If `wanted` is empty, every function is wanted.
    pub fn new(code: &Code, wishes: &Wishes, wanted: &[String], excluded: &[String]) -> Result<Self> {
        let wanted = glob_set(wanted)?;
        let excluded = glob_set(excluded)?;
        let is_target = |function: &Function| {
            (wanted.is_empty() || wanted.is_match(&function.name)) && !excluded.is_match(&function.name)
        };
        let contracts = resolve(&wishes.contracts, &code.tree, &|expressions| code.evaluate(expressions))?;
        let premises = Premises {
            tree: &code.tree,
            facts: &code.facts,
            macros: &code.macros,
            evaluate: &|expressions| code.evaluate(expressions),
            is_target: &is_target,
            linked: &code.linked_names,
            undefined: &code.undefined.keys().cloned().collect(),
            contracts: &contracts.by_function,
            setup: &wishes.setup,
            stub_names: &wishes.stubs,
        };
        let (mut program, interface) = contract::infer(&premises)?;
        program.samples = wishes.samples.clone();
        collect_constants(&code.tree, &code.facts, &mut program);
        let targets = code.tree.own_functions().into_iter().filter(|function| is_target(function));
        Ok(Self {
            program,
            interface,
            contracts,
            targets: targets.map(|function| function.name.clone()).collect(),
        })
    }
}
