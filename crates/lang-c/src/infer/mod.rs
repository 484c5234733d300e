//! Inferring what tests may do with the code: its operations, the contract of every input, and its stubs.
//!
//! It hands on an [`Inference`].

mod constants;
pub mod contract;
mod fixture_template;
pub mod limits;
mod public_view;
mod seeds;
pub mod settings;
pub mod stubs;

use std::collections::BTreeSet;
use std::path::PathBuf;

use casewright_model::Program;
use casewright_subject::{Result, glob_set};

use crate::read::Code;
use crate::read::syntax::Function;
use crate::read::usage::{Routine, routines_in};
use constants::collect_constants;
use contract::{Interface, Premises};
pub use fixture_template::fixture_templates;
use public_view::PublicView;
use seeds::add_seeds;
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
    /// Tests neither make up the results of linked functions nor set linked variables.
    pub keeps_linked_code_real: bool,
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
    /// Infers the operations and contracts for the functions that are wanted and not excluded.
    ///
    /// For a suite, `wanted` is a list of globs, which if it is empty wants every function. Any other question wants
    /// all functions, and only what the code really does.
    pub fn new(code: &Code, wishes: &Wishes, wanted: Option<&[String]>) -> Result<Self> {
        let is_for_suite = wanted.is_some();
        let excluded = glob_set(if is_for_suite { &wishes.excluded } else { &[] })?;
        let wanted = glob_set(wanted.unwrap_or_default())?;
        let is_target = |function: &Function| {
            (wanted.is_empty() || wanted.is_match(&function.name)) && !excluded.is_match(&function.name)
        };
        let contracts = resolve(&wishes.contracts, &code.tree, &|expressions| code.evaluate(expressions))?;
        let view = wishes.is_public_only.then(|| PublicView::new(code));
        let nothing = BTreeSet::new();
        let premises = Premises {
            tree: view.as_ref().map_or(&code.tree, |view| &view.tree),
            hidden: view.as_ref().map_or(&nothing, |view| &view.hidden),
            fixtures: &code.fixtures,
            inline_functions: &code.inline_functions().map(|function| function.name.clone()).collect(),
            facts: &code.facts,
            macros: &code.macros,
            evaluate: &|expressions| code.evaluate(expressions),
            is_target: &is_target,
            linked: &code.linked_names,
            undefined: &code.undefined.keys().cloned().collect(),
            contracts: &contracts.by_function,
            setup: &wishes.setup,
            stub_names: &wishes.stubs,
            is_for_suite,
            may_fake_linked_code: is_for_suite && !wishes.is_public_only && !wishes.keeps_linked_code_real,
        };
        let (mut program, interface) = contract::infer(&premises)?;
        program.samples = wishes.samples.clone();
        collect_constants(&code.tree, &code.facts, &mut program);
        let headers = code.project_files.iter().filter(|path| code.is_own_header(path));
        let examples: Vec<Routine> = headers.flat_map(|header| routines_in(header)).collect();
        let routines: Vec<&Routine> = examples.iter().chain(code.project_routines.iter()).collect();
        add_seeds(code, &routines, &interface, &mut program);
        let targets = code.tree.own_functions().into_iter().filter(|function| is_target(function));
        Ok(Self {
            program,
            interface,
            contracts,
            targets: targets.map(|function| function.name.clone()).collect(),
        })
    }
}
