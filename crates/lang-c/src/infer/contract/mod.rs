//! Works out what tests may do with a unit: its operations, and the contract of every input.

mod buffers;
mod call_sites;
mod calls;
mod domains;
mod objects;
mod observables;
mod reach;
mod registers;
mod setups;
mod stand_ins;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use casewright_model::{DomainId, Field, Operation, OperationId, Program, Purpose, Relaxation};
use casewright_subject::Result;

use crate::infer::settings::Contracts;
use crate::infer::stubs::{Linkage, Stub};
use crate::read::facts::{Facts, Holder};
use crate::read::syntax::{Function, Tree, TypeId, Types};

/// How an operation is spelt in C. The worker's thunk and the written test both come from it.
#[derive(Debug, Clone)]
pub enum Form {
    Call(String),
    /// Stores each argument in its lvalue. With an `object`, the first argument is that, and they are its members.
    Assign {
        lvalues: Vec<Lvalue>,
        object: bool,
    },
    /// Gives a stub its answers.
    Answer(String),
    /// Gives a register the values of its next reads.
    Reads(Lvalue),
    /// C text from the user's settings.
    Statement(String),
    /// A stretch of a scenario, which its binding's `around` runs.
    Segment,
}

#[derive(Debug, Clone)]
pub struct Lvalue {
    pub written: String,
    /// Without macros, which the worker does not have.
    pub expanded: String,
}

impl Lvalue {
    fn plain(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { written: text.clone(), expanded: text }
    }
}

/// The C side of an observable.
#[derive(Debug, Clone)]
pub struct Watched {
    pub cell: Cell,
    pub ty: TypeId,
    /// Whose constants may give the expected value a name.
    pub holder: Option<Holder>,
}

/// The memory that an observable is read from.
#[derive(Debug, Clone)]
pub struct Cell {
    /// The entry of [`Interface::addresses`] at which the way starts. Without one, it starts in the step's frame.
    pub address: Option<u32>,
    /// Add the first offset to the start. For each further one, follow the pointer there and add it.
    pub offsets: Vec<u32>,
    pub leaf: Leaf,
    /// It lies in a parameter's buffer, which needs at least this many items.
    pub needs_items: u32,
}

/// How the bytes of a cell are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Leaf {
    Int {
        bit_offset: u32,
        bits: u32,
        signed: bool,
    },
    Float {
        single: bool,
    },
    Pointer {
        text: bool,
    },
    /// So many bytes, or else the whole buffer of the parameter.
    Bytes(Option<u32>),
}

/// The C side of an operation.
#[derive(Debug, Clone)]
pub struct Binding {
    pub form: Form,
    pub result: Option<TypeId>,
    pub preconditions: Vec<String>,
    /// Statements that a worker runs before and after it. They see the parameters, and then `cw_result`.
    pub around: [String; 2],
    pub watched: Vec<Watched>,
}

/// The C side of a domain.
#[derive(Debug, Clone)]
pub struct Typed {
    pub ty: TypeId,
    pub holder: Option<Holder>,
}

/// What is known before contracts are inferred.
pub struct Setting<'a> {
    pub tree: &'a Tree,
    pub facts: &'a Facts,
    pub is_target: &'a dyn Fn(&Function) -> bool,
    /// The public functions that linked files define.
    pub linked: &'a BTreeSet<String>,
    /// Functions and variables that nothing defines.
    pub undefined: &'a BTreeSet<String>,
    pub contracts: &'a Contracts,
    /// Calls that every test starts with.
    pub setup: &'a [String],
    pub stub_names: &'a [String],
}

/// The C side of a program: how its operations and domains are spelt.
#[derive(Debug, Clone, Default)]
pub struct Interface {
    /// The tree's types and some more.
    pub types: Types,
    pub bindings: Vec<Binding>,
    pub typed: Vec<Typed>,
    pub stubs: Vec<Stub>,
    /// C expressions for the table of known addresses.
    pub addresses: Vec<String>,
    pub register_pages: BTreeSet<u64>,
    /// For each operation, the functions that it can run.
    pub closures: Vec<Vec<String>>,
    /// Functions that no test can call, each with the reason.
    pub skipped: BTreeMap<String, String>,
    pub inferred: Contracts,
    pub warnings: Vec<String>,
}

impl Interface {
    /// The functions that the unit reaches under another name, each with that name.
    pub fn redirects(&self) -> BTreeMap<String, String> {
        let redirected = self.stubs.iter().filter(|stub| matches!(stub.linkage, Linkage::Redirected(_)));
        redirected.map(|stub| (stub.name.clone(), stub.redirection())).collect()
    }
}

struct Builder<'a> {
    setting: &'a Setting<'a>,
    tree: &'a Tree,
    facts: &'a Facts,
    program: Program,
    out: Interface,
    objects: objects::Objects,
    call_sites: call_sites::CallSites<'a>,
    /// By the record's index, so that a record that points at itself ends.
    record_domains: BTreeMap<usize, DomainId>,
    open_records: Vec<usize>,
    /// The fields and globals that code which the unit can run reads.
    read: Rc<BTreeSet<Holder>>,
    /// The functions that the unit's own can run, and those that the functions which loop for ever can.
    reachable: BTreeSet<&'a str>,
    within_endless_loops: BTreeSet<&'a str>,
    /// The records that the unit's public functions take pointers to.
    public_records: BTreeSet<&'a String>,
    reach: reach::Reach<'a>,
    address_numbers: BTreeMap<String, u32>,
}

/// The domains and operations of a unit, and their C side.
pub fn infer(setting: &Setting) -> Result<(Program, Interface)> {
    let (tree, facts) = (setting.tree, setting.facts);
    let own = tree.own_functions();
    let reachable = facts.closure_of_all(own.iter().map(|function| function.name.as_str()).collect());
    let endless =
        facts.effects.iter().filter(|(_, effects)| effects.loops_forever).map(|(name, _)| name.as_str());
    let public_parameters =
        own.iter().filter(|function| !function.is_static).flat_map(|function| &function.signature.parameters);
    let mut builder = Builder {
        setting,
        tree,
        facts,
        program: Program::default(),
        out: Interface { types: tree.types.clone(), ..Interface::default() },
        objects: objects::Objects::find(setting),
        call_sites: call_sites::CallSites::new(tree),
        record_domains: BTreeMap::new(),
        open_records: Vec::new(),
        read: Rc::new(
            facts.effects_within(&reachable).flat_map(|effects| effects.reads.iter().cloned()).collect(),
        ),
        reachable: reachable.into_iter().collect(),
        within_endless_loops: facts.closure_of_all(endless.collect()).into_iter().collect(),
        public_records: public_parameters
            .filter_map(|&ty| Some(&tree.types.pointed_record(ty)?.name))
            .collect(),
        reach: reach::Reach::default(),
        address_numbers: BTreeMap::new(),
    };
    builder.check_contracts()?;
    builder.add_function_stubs()?;
    builder.add_calls()?;
    builder.add_setups();
    builder.add_observables();
    builder.mark_stateless();
    Ok((builder.program, builder.out))
}

impl Builder<'_> {
    fn types(&self) -> &Types {
        &self.out.types
    }

    fn address(&mut self, expression: String) -> u32 {
        *self.address_numbers.entry(expression).or_insert_with_key(|expression| {
            self.out.addresses.push(expression.clone());
            self.out.addresses.len() as u32 - 1
        })
    }

    fn add_operation(&mut self, operation: Operation, form: Form, result: Option<TypeId>) -> OperationId {
        let result = result.filter(|&ty| !self.types().is_void(ty));
        let closure = if let Form::Call(name) = &form { self.facts.closure(name) } else { Vec::new() };
        let closure: Vec<String> = closure.into_iter().map(String::from).collect();
        self.reach.add(self.facts, &closure);
        self.out.closures.push(closure);
        self.program.operations.push(operation);
        self.out.bindings.push(Binding {
            form,
            result,
            preconditions: Vec::new(),
            around: Default::default(),
            watched: Vec::new(),
        });
        self.out.bindings.len() - 1
    }

    fn mark_stateless(&mut self) {
        let is_stateless = |id: OperationId| {
            let summary = &self.reach.summaries[id];
            let keeps_state = summary.has_static_locals
                || summary.written_globals.iter().any(|global| self.tree.is_state(global));
            let operation = &self.program.operations[id];
            // An operation with set-ups may use up a script, or change a register.
            let is_scripted = operation
                .related
                .iter()
                .any(|&setup| self.program.operations[setup].relaxation == Some(Relaxation::OddStub));
            operation.purpose == Purpose::Subject
                && operation.products.is_empty()
                && !keeps_state
                && !is_scripted
        };
        let verdicts: Vec<bool> = (0..self.out.bindings.len()).map(is_stateless).collect();
        self.program
            .operations
            .iter_mut()
            .zip(verdicts)
            .for_each(|(operation, verdict)| operation.is_stateless = verdict);
    }
}

fn parameter(name: &str, domain: DomainId) -> Field {
    Field { name: name.to_string(), domain }
}
