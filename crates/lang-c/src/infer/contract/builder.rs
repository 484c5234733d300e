//! The program under construction. It keeps each operation and domain in step with its C side.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use casewright_model::{
    Domain, DomainId, Field, IntDomain, Nullability, ObjectKind, Operation, OperationId, PointerDomain,
    Program, Purpose, Relaxation, Shape,
};

use super::call_sites::CallSites;
use super::clearing::cleared_holders;
use super::device_table::Devices;
use super::interface::{Binding, Form, Interface, Typed};
use super::objects::Objects;
use super::premises::Premises;
use super::reach::Reach;
use crate::read::facts::{Facts, Holder};
use crate::read::syntax::{Tree, TypeId, TypeKind, Types};

/// No test spells out a larger value.
const MAX_ASSIGNED_BYTES: u32 = 4096;

/// A program and its C side while they are inferred, with what the steps need to know about the unit.
pub struct ProgramBuilder<'a> {
    pub premises: &'a Premises<'a>,
    pub tree: &'a Tree,
    pub facts: &'a Facts,
    pub call_sites: CallSites<'a>,
    /// The functions that the unit's own functions can run.
    pub reachable: BTreeSet<&'a str>,
    /// The members and globals that those functions read.
    pub read: Rc<BTreeSet<Holder>>,
    /// The members that the unit sets to zero, and the parameters through which it does.
    pub cleared: Rc<BTreeSet<Holder>>,
    /// The functions that can run within a loop that never ends.
    pub within_endless_loops: BTreeSet<&'a str>,
    /// The records that the unit's public functions take pointers to.
    pub public_records: BTreeSet<&'a String>,

    pub program: Program,
    pub interface: Interface,
    pub objects: Objects,
    pub devices: Devices,
    pub reach: Reach<'a>,
    /// The domain of each record, by the record's index. A record that points at itself finds its own domain here.
    pub record_domains: BTreeMap<usize, DomainId>,
    /// The records whose domains are being built, from the outermost to the innermost.
    pub open_records: Vec<usize>,
    address_numbers: BTreeMap<String, u32>,
}

impl<'a> ProgramBuilder<'a> {
    pub fn new(premises: &'a Premises<'a>) -> Self {
        let Premises { tree, facts, .. } = *premises;
        let own = tree.own_functions();
        let reachable = facts.closure_of_all(own.iter().map(|function| function.name.as_str()).collect());
        let read = facts.effects_within(&reachable).flat_map(|effects| &effects.reads).cloned().collect();
        let endless =
            facts.effects.iter().filter(|(_, effects)| effects.loops_forever).map(|(name, _)| name.as_str());
        let public_parameters = own
            .iter()
            .filter(|function| !function.is_static)
            .flat_map(|function| &function.signature.parameters);
        let public_records = public_parameters.filter_map(|&ty| tree.types.pointed_record(ty));
        Self {
            premises,
            tree,
            facts,
            call_sites: CallSites::new(tree),
            reachable: reachable.into_iter().collect(),
            read: Rc::new(read),
            cleared: Rc::new(cleared_holders(tree)),
            devices: Devices::default(),
            within_endless_loops: facts.closure_of_all(endless.collect()).into_iter().collect(),
            public_records: public_records.map(|record| &record.name).collect(),
            program: Program::default(),
            interface: Interface {
                types: tree.types.clone(),
                given: premises.contracts.clone(),
                ..Interface::default()
            },
            objects: Objects::find(premises),
            reach: Reach::default(),
            record_domains: BTreeMap::new(),
            open_records: Vec::new(),
            address_numbers: BTreeMap::new(),
        }
    }

    pub fn types(&self) -> &Types {
        &self.interface.types
    }

    /// Whether a test can assign a whole value of this type.
    pub fn is_assignable(&self, ty: TypeId) -> bool {
        let types = self.types();
        (1..=MAX_ASSIGNED_BYTES).contains(&types[ty].size)
            && types.is_nameable(ty)
            && !self.holds_constant(ty)
    }

    fn holds_constant(&self, ty: TypeId) -> bool {
        let types = self.types();
        let mut members = types.record(ty).into_iter().flat_map(|record| &record.members);
        types[ty].is_const
            || members.any(|member| self.holds_constant(member.ty))
            || matches!(types[ty].kind, TypeKind::Array(item, _) if self.holds_constant(item))
    }

    pub fn holds_only_numbers(&self, ty: TypeId) -> bool {
        let types = self.types();
        match (&types[ty].kind, types.record(ty)) {
            (TypeKind::Array(item, _), _) => self.holds_only_numbers(*item),
            (_, Some(record)) => record.members.iter().all(|member| self.holds_only_numbers(member.ty)),
            _ => types.is_number(ty),
        }
    }

    pub fn int_type(&mut self) -> TypeId {
        self.interface.types.add(TypeKind::Int { signed: true, plain_char: false }, Some("int"), 4)
    }

    pub fn byte_type(&mut self) -> TypeId {
        self.interface.types.add(TypeKind::Int { signed: false, plain_char: false }, Some("unsigned char"), 1)
    }

    /// The number of a C expression in the table of known addresses, to which it is added if it is new.
    pub fn address(&mut self, expression: String) -> u32 {
        *self.address_numbers.entry(expression).or_insert_with_key(|expression| {
            self.interface.addresses.push(expression.clone());
            self.interface.addresses.len() as u32 - 1
        })
    }

    /// Two addresses for pointers that nothing looks through. With two, such pointers can be equal or differ.
    pub fn placeholders(&mut self) -> Vec<u32> {
        (0..2).map(|index| self.address(format!("stub_placeholder[{index}]"))).collect()
    }

    pub fn add_domain(&mut self, ty: TypeId, holder: Option<Holder>, shape: Shape) -> DomainId {
        self.program.domains.push(Domain { size: self.types()[ty].size, shape });
        self.interface.typed.push(Typed { ty, holder });
        self.interface.typed.len() - 1
    }

    /// Adds the domain of a pointer that always holds an object which an earlier step made.
    pub fn add_object_domain(&mut self, ty: TypeId, kind: ObjectKind) -> DomainId {
        let pointer = PointerDomain {
            kinds: vec![kind],
            nullability: Nullability::NeverNull,
            ..PointerDomain::default()
        };
        self.add_domain(ty, None, Shape::Pointer(pointer))
    }

    /// Adds the domain of a length that always tells the truth about the parameter at the index `of`.
    pub fn add_true_length(&mut self, ty: TypeId, of: usize) -> DomainId {
        let range = IntDomain { min: 0, max: u32::MAX.into(), ..IntDomain::default() };
        self.add_domain(ty, None, Shape::Length { of, scale: 1, range, always_true: true })
    }

    pub fn add_operation(&mut self, operation: Operation, form: Form, result: Option<TypeId>) -> OperationId {
        let result = result.filter(|&ty| !self.types().is_void(ty));
        let closure = if let Form::Call(name) = &form { self.facts.closure(name) } else { Vec::new() };
        let closure: Vec<String> = closure.into_iter().map(String::from).collect();
        self.reach.add(self.facts, &closure);
        self.interface.closures.push(closure);
        self.program.operations.push(operation);
        self.interface.bindings.push(Binding {
            form,
            result,
            preconditions: Vec::new(),
            around: Default::default(),
            watched: Vec::new(),
        });
        self.interface.bindings.len() - 1
    }

    /// Adds an operation that prepares a call, and relates it to the `affected` operations. If there are none, no
    /// test could need it, and it is left out.
    pub fn add_setup(
        &mut self,
        form: Form,
        parameters: Vec<Field>,
        relaxation: Option<Relaxation>,
        affected: &[OperationId],
    ) {
        if affected.is_empty() {
            return;
        }
        let operation = Operation { purpose: Purpose::Setup, parameters, relaxation, ..Operation::default() };
        let setup = self.add_operation(operation, form, None);
        for &id in affected {
            self.program.operations[id].related.push(setup);
        }
    }

    /// Hands on the program, once all operations are known and so it is clear which of them leave nothing behind.
    pub fn finish(mut self) -> (Program, Interface) {
        for id in 0..self.program.operations.len() {
            self.program.operations[id].is_stateless = self.is_stateless(id);
        }
        (self.program, self.interface)
    }

    fn is_stateless(&self, id: OperationId) -> bool {
        let effects = &self.reach.summaries[id];
        let keeps_state = effects.has_static_locals
            || effects.written_globals.iter().any(|global| self.tree.is_state(global));
        let operations = &self.program.operations;
        let operation = &operations[id];
        // An operation with set-ups may use up a script, or change a register.
        let is_scripted =
            operation.related.iter().any(|&setup| operations[setup].relaxation == Some(Relaxation::OddStub));
        operation.purpose == Purpose::Tested && operation.products.is_empty() && !keeps_state && !is_scripted
    }
}

/// A parameter of an operation, or a member of a record.
pub fn field(name: &str, domain: DomainId) -> Field {
    Field { name: name.to_string(), domain }
}
