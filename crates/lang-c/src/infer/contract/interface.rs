//! The C side of a program: how its operations, domains and observables are spelt and where they lie in memory.

use std::collections::{BTreeMap, BTreeSet};

use casewright_model::OperationId;

use crate::infer::settings::Contracts;
use crate::infer::stubs::{Linkage, Stub};
use crate::read::facts::Holder;
use crate::read::syntax::{TypeId, Types};

/// The C side of a program: how its operations and domains are spelt.
#[derive(Debug, Clone, Default)]
pub struct Interface {
    /// The tree's types, and those that inference had to add, such as `int` for a stub's count of calls.
    pub types: Types,
    /// The C side of each operation, by its id.
    pub bindings: Vec<Binding>,
    /// The C side of each domain, by its id.
    pub typed: Vec<Typed>,
    pub stubs: Vec<Stub>,
    /// C expressions for the table of known addresses.
    pub addresses: Vec<String>,
    /// The addresses of the pages that hold device registers. Tests map memory there.
    pub register_pages: BTreeSet<u64>,
    /// The entries of `addresses` that are macros for pointers to devices, each with its value.
    pub device_pointers: BTreeMap<String, u64>,
    /// The names of the integers that are base addresses of devices.
    pub base_addresses: BTreeMap<i128, String>,
    /// The operations that may jump to a `jmp_buf` which their caller has to set.
    pub landings: BTreeMap<OperationId, Landing>,
    /// The operations that call `getopt`, which has to forget the last command line first.
    pub option_parsers: BTreeSet<OperationId>,
    /// The unit's own functions that compilers take for the C library's. They are called under other names.
    pub own_builtins: Vec<String>,
    /// For each operation, the functions that it can run.
    pub closures: Vec<Vec<String>>,
    /// Functions that no test can call, each with the reason.
    pub skipped: BTreeMap<String, String>,
    /// The contracts of the public functions, in the form that the settings have, for users to read and overrule.
    pub inferred: Contracts,
    /// The contracts that the user gave.
    pub given: Contracts,
    pub warnings: Vec<String>,
}

impl Interface {
    /// The functions that the unit reaches under another name, each with that name.
    pub fn redirects(&self) -> BTreeMap<String, String> {
        let redirected = self.stubs.iter().filter(|stub| matches!(stub.linkage, Linkage::Redirected(_)));
        redirected.map(|stub| (stub.name.clone(), stub.redirection())).collect()
    }
}

/// The `jmp_buf` that a caller has to set before a call.
#[derive(Debug, Clone)]
pub struct Landing {
    /// The index of the parameter that points at its record. Without one, it is a global.
    pub parameter: Option<usize>,
    /// The name of the member or the global.
    pub buffer: String,
}

/// The C side of an operation.
#[derive(Debug, Clone)]
pub struct Binding {
    pub form: Form,
    /// The type of what the operation returns, unless that is `void`.
    pub result: Option<TypeId>,
    /// C expressions from the settings. The operation is not run if one of them is false.
    pub preconditions: Vec<String>,
    /// Statements that a worker runs before and after it. They see the parameters, and then `cw_result`.
    pub around: [String; 2],
    /// The C side of each of the operation's observables.
    pub watched: Vec<Watched>,
}

/// How an operation is spelt in C. The worker's thunk and the written test both come from it.
#[derive(Debug, Clone)]
pub enum Form {
    /// Calls the function with this name.
    Call(String),
    /// Stores each argument in its lvalue. If `object` is set, the first argument is an object, and the lvalues are
    /// the members of it that get the other arguments.
    Assign { lvalues: Vec<Lvalue>, object: bool },
    /// Gives a stub its answers. With a third argument, it puts them at that offset in the device which this stub reads.
    Answer(String),
    /// Gives a register the values of its next reads.
    Reads(Lvalue),
    /// C text from the user's settings.
    Statement(String),
    /// A stretch of a scenario, which its binding's `around` runs.
    Segment,
}

impl Form {
    /// The form that stores the operation's one argument in a variable or a register.
    pub(super) fn assignment_to(lvalue: Lvalue) -> Self {
        Self::Assign { lvalues: vec![lvalue], object: false }
    }
}

/// A C expression that can be assigned to.
#[derive(Debug, Clone)]
pub struct Lvalue {
    /// The expression as the source has it, which is what tests show.
    pub written: String,
    /// The expression with its macros expanded, because the worker is built from preprocessed text.
    pub expanded: String,
}

impl Lvalue {
    /// An lvalue that has no macros in it.
    pub(super) fn plain(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { written: text.clone(), expanded: text }
    }
}

/// The C side of a domain.
#[derive(Debug, Clone)]
pub struct Typed {
    pub ty: TypeId,
    /// The holder whose constants may give an input a name.
    pub holder: Option<Holder>,
}

/// The C side of an observable.
#[derive(Debug, Clone)]
pub struct Watched {
    pub cell: Cell,
    pub ty: TypeId,
    /// The holder whose constants may give the expected value a name.
    pub holder: Option<Holder>,
    /// The `void` pointers on the way to it.
    pub casts: Vec<Cast>,
}

/// A `void *` on the way to an observable, which a check has to cast before it can go on.
#[derive(Debug, Clone, Copy)]
pub struct Cast {
    /// How many segments of the path lead to the pointer.
    pub segments: usize,
    /// The type that it really points at.
    pub item: TypeId,
}

/// The memory that an observable is read from.
#[derive(Debug, Clone)]
pub struct Cell {
    /// The entry of [`Interface::addresses`] at which the way to the cell starts. Without one, the way starts in the
    /// step's frame.
    pub address: Option<u32>,
    /// The way to the cell. Add the first offset to the start; for each further one, follow the pointer there and add it.
    pub offsets: Vec<u32>,
    pub leaf: Leaf,
    /// For a cell in a parameter's buffer, the number of items that the buffer needs for the cell to exist.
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
    /// A `long double`. It is read as the bytes of its value, as a `double` would lose some.
    LongDouble,
    Pointer {
        text: bool,
    },
    /// A pointer that may be one of [`Interface::addresses`], as a pointer to a function or a device is.
    KnownPointer,
    /// The bytes from here to the end of the block of memory that they lie in.
    RestOfBlock,
    /// An array of this many bytes or, without a number, the whole buffer of the parameter.
    Bytes(Option<u32>),
}
