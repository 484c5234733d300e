//! The things a test can do, and the program that offers them.
//!
//! Calling a function, scripting a stub and setting a global are all operations, so the search treats them alike.

use crate::{Decision, Domain, DomainId, Field, Liberty, Mutant, Outcome, PointerDomain, Shape, Site, Want};

/// An index into [`Program::operations`].
pub type OperationId = usize;

/// Objects of one kind can stand in for each other.
pub type ObjectKind = usize;

/// A step's frame starts with a word that says whether a stub left the call. Its result is at this offset.
pub const FRAME_RESULT: u32 = 16;
/// The alignment of the arguments, which follow the result.
pub const FRAME_ARGUMENTS_AFTER: u32 = 16;

/// Everything that the search knows about the code under test.
#[derive(Debug, Clone, Default)]
pub struct Program {
    pub domains: Vec<Domain>,
    pub operations: Vec<Operation>,
    pub sites: Vec<Site>,
    /// For each site, those of its function's first 64 parameters that can affect it, as a bit set.
    pub influences: Vec<u64>,
    pub decisions: Vec<Decision>,
    pub mutants: Vec<Mutant>,
    /// The one outcome that matters, if there is such a one. Its distance is then followed along every branch.
    pub objective: Option<Outcome>,
    /// Constants from the source, to seed inputs with.
    pub integers: Vec<i128>,
    pub floats: Vec<f64>,
    pub words: Vec<Vec<u8>>,
    /// Whole inputs that the user supplied.
    pub samples: Vec<Vec<u8>>,
}

impl Program {
    pub fn shape(&self, domain: DomainId) -> &Shape {
        &self.domains[domain].shape
    }

    pub fn want(&self, outcome: Outcome) -> Want {
        self.sites[outcome.site() as usize].wants[usize::from(outcome.holds())]
    }

    /// Wants no test for what other tests do already.
    pub fn leave_out(&mut self, is_covered: impl Fn(Outcome) -> bool, is_killed: impl Fn(usize) -> bool) {
        for outcome in self.outcomes().filter(|&outcome| is_covered(outcome)) {
            let want = &mut self.sites[outcome.site() as usize].wants[usize::from(outcome.holds())];
            if matches!(want, Want::Goal | Want::Vector | Want::Extra) {
                *want = Want::Guide;
            }
        }
        for pairs in self.decisions.iter_mut().flat_map(|decision| &mut decision.pairs) {
            if pairs.iter().any(|&(a, b)| is_covered(a) && is_covered(b)) {
                pairs.clear();
            }
            for (a, b) in pairs {
                (*a, *b) = (if is_covered(*a) { *b } else { *a }, if is_covered(*b) { *a } else { *b });
            }
        }
        self.mutants.iter_mut().enumerate().for_each(|(id, mutant)| mutant.is_wanted &= !is_killed(id));
    }

    /// Wants tests only for some functions, and calls the others only on the way to those.
    pub fn narrow_to(&mut self, is_chosen: impl Fn(u32) -> bool) {
        let sites: Vec<bool> = self.sites.iter().map(|site| is_chosen(site.function)).collect();
        let mutants: Vec<bool> = self.mutants.iter().map(|mutant| is_chosen(mutant.function)).collect();
        self.leave_out(|outcome| !sites[outcome.site() as usize], |mutant| !mutants[mutant]);
        for operation in self.operations.iter_mut().filter(|operation| operation.purpose == Purpose::Subject)
        {
            if !operation.reaches.iter().any(|&function| is_chosen(function)) {
                (operation.purpose, operation.reaches) = (Purpose::Support, Vec::new());
            }
        }
    }

    /// Lets no input whose length is free have more items than `size`.
    pub fn bound_lengths(&mut self, size: u32) {
        for domain in &mut self.domains {
            // Memory of unknown size that the code only works in has to stay large enough.
            if let Shape::Pointer(PointerDomain { fresh: Some(fresh), .. }) = &mut domain.shape
                && fresh.min_len < fresh.max_len
                && !fresh.output
                && (fresh.terminated || !fresh.size_guessed)
            {
                fresh.max_len = size.max(fresh.min_len);
            }
        }
    }

    pub fn outcomes(&self) -> impl Iterator<Item = Outcome> + use<> {
        (0..self.sites.len() as u32 * 2).map(Outcome)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Purpose {
    /// Runs the code under test.
    #[default]
    Subject,
    /// Makes, fills or frees an object with code from elsewhere.
    Support,
    /// Prepares a later call.
    Setup,
    /// Only ever frees what a finished test made.
    Cleanup,
}

#[derive(Debug, Clone, Default)]
pub struct Operation {
    pub name: String,
    pub purpose: Purpose,
    pub parameters: Vec<Field>,
    pub frame_size: u32,
    pub products: Vec<Product>,
    /// The parameter whose object no longer exists afterwards.
    pub releases: Option<usize>,
    /// It is safe to append to a test, to free what `releases` names.
    pub is_destructor: bool,
    /// It can free objects on its own account, as a scheduler frees finished tasks.
    pub may_free: bool,
    /// It changes nothing but what its arguments point at.
    pub is_stateless: bool,
    /// It is a stretch of a scenario, and its first parameter is how many steps that lasts.
    pub is_segment: bool,
    pub liberty: Option<Liberty>,
    /// Set-ups that can change what this operation does.
    pub related: Vec<OperationId>,
    /// Operations that have to come first.
    pub requires: Vec<OperationId>,
    /// Whether leaving out `requires` may be tried as a liberty.
    pub requirements_inferred: bool,
    /// The functions that it can run, its own first.
    pub reaches: Vec<u32>,
    pub observables: Vec<Observable>,
}

/// An object that exists once a step has run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Product {
    pub kind: ObjectKind,
    /// The parameter that gives it, or none for the result.
    pub parameter: Option<usize>,
    /// The parameter points at the object's address, rather than being that address.
    pub indirect: bool,
    /// The step only found the object inside another, so the test does not own it.
    pub borrowed: bool,
}

/// A value that a test could check after a step.
#[derive(Debug, Clone, PartialEq)]
pub struct Observable {
    pub root: Root,
    /// Add the first offset to the root; for each further one, follow the pointer there and add it.
    pub offsets: Vec<u32>,
    pub leaf: Leaf,
    /// It lies in a parameter's buffer, which needs at least this many items.
    pub needs_items: u32,
    /// It lies in this member of the union with this identity.
    pub union_member: Option<(usize, usize)>,
    /// Check it even where the step did not change it.
    pub always: bool,
    /// Check it only if this other observable changed, as a stub's arguments follow its count of calls.
    pub follows: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Root {
    /// The word that says whether a stub left the call.
    Left,
    Result,
    Parameter(usize),
    /// An entry of the front end's table of known addresses.
    Address(u32),
}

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
    /// So many bytes, or else the whole buffer of the root parameter.
    Bytes(Option<u32>),
}
