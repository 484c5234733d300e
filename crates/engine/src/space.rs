//! A program, with the tables that making test cases for it needs.

use std::sync::Arc;

use casewright_model::{
    DomainId, Field, Fresh, ObjectKind, Operation, OperationId, Program, Purpose, Reference, Shape, Value,
};

/// A reference that [`crate::vary::Varier::repair`] has yet to point at an object.
pub const UNBOUND: Value = Value::Object(Reference { step: 63, product: u8::MAX });

/// Items that cannot be left zero each need memory of their own, so a buffer of unknown size gets only so many.
const MAX_COSTLY_ITEMS: u32 = 3;

pub struct Space {
    pub program: Arc<Program>,
    /// For each domain, whether all zeros is within its contract.
    pub zero_allowed: Vec<bool>,
    /// For each domain, its share of the mutations among its siblings.
    pub weights: Vec<usize>,
    /// For each kind, the operations that make one, each with the product's index.
    pub producers: Vec<Vec<(OperationId, u8)>>,
    /// For each kind, the operations that take one as an argument.
    pub consumers: Vec<Vec<OperationId>>,
    /// For each function, the operations that can run it.
    pub callers: Vec<Vec<OperationId>>,
    pub subjects: Vec<OperationId>,
    /// For each operation, whether another requires it.
    pub required: Vec<bool>,
    /// Whether steps can depend on each other's presence.
    pub has_dependencies: bool,
    /// Whether new values favour those that often matter. If not, they are uniform.
    pub is_seeded: bool,
}

fn push_at<T>(table: &mut Vec<Vec<T>>, index: usize, item: T) {
    table.resize_with(table.len().max(index + 1), Vec::new);
    table[index].push(item);
}

impl Space {
    pub fn new(program: Arc<Program>) -> Self {
        let count = program.domains.len();
        let mut space = Self {
            program: Arc::clone(&program),
            zero_allowed: vec![true; count],
            weights: vec![0; count],
            producers: Vec::new(),
            consumers: Vec::new(),
            callers: Vec::new(),
            subjects: Vec::new(),
            required: vec![false; program.operations.len()],
            has_dependencies: false,
            is_seeded: true,
        };
        // Domains can be recursive, so go round until nothing changes. Both tables only move one way.
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for domain in 0..count {
                let next = (space.allows_zero(domain), space.weight(domain));
                changed |= next != (space.zero_allowed[domain], space.weights[domain]);
                (space.zero_allowed[domain], space.weights[domain]) = next;
            }
        }
        for (id, operation) in program.operations.iter().enumerate() {
            for (index, product) in operation.products.iter().enumerate() {
                push_at(&mut space.producers, product.kind, (id, index as u8));
            }
            for parameter in &operation.parameters {
                for &kind in space.kinds_of(parameter.domain).to_vec().iter() {
                    push_at(&mut space.consumers, kind, id);
                }
            }
            operation.reaches.iter().for_each(|&function| push_at(&mut space.callers, function as usize, id));
            operation.requires.iter().for_each(|&required| space.required[required] = true);
            space.subjects.extend((operation.purpose == Purpose::Subject).then_some(id));
            space.has_dependencies |= !operation.requires.is_empty() || !operation.products.is_empty();
        }
        space
    }

    /// The same, but with nothing taken from the source's constants or from samples.
    pub fn unseeded(&self) -> Self {
        let (integers, floats, words, samples) = Default::default();
        let mut program = Program { integers, floats, words, samples, ..Program::clone(&self.program) };
        for domain in &mut program.domains {
            if let Shape::Int(int) = &mut domain.shape {
                int.hints.clear();
            }
        }
        Self { is_seeded: false, ..Self::new(Arc::new(program)) }
    }

    pub fn operation(&self, id: OperationId) -> &Operation {
        &self.program.operations[id]
    }

    pub fn kinds_of(&self, domain: DomainId) -> &[ObjectKind] {
        match self.program.shape(domain) {
            Shape::Pointer(pointer) => &pointer.kinds,
            _ => &[],
        }
    }

    pub fn fresh_of(&self, domain: DomainId) -> Option<&Fresh> {
        match self.program.shape(domain) {
            Shape::Pointer(pointer) => pointer.fresh.as_ref(),
            _ => None,
        }
    }

    fn allows_zero(&self, domain: DomainId) -> bool {
        match self.program.shape(domain) {
            Shape::Int(int) => int.simplest() == 0,
            Shape::Float(float) => float.admit(0.0) == 0.0,
            Shape::Record(fields) => fields.iter().all(|field| self.zero_allowed[field.domain]),
            Shape::Union { members, .. } => {
                members.is_empty() || members.iter().any(|m| self.zero_allowed[m.domain])
            }
            Shape::Array { item, .. } => self.zero_allowed[*item],
            Shape::Pointer(pointer) => pointer.is_nullable(),
            Shape::Length { .. } | Shape::End { .. } | Shape::Blank => true,
        }
    }

    fn weight(&self, domain: DomainId) -> usize {
        let sum = |fields: &[Field]| fields.iter().map(|field| self.weights[field.domain]).sum();
        let weight = match self.program.shape(domain) {
            Shape::Int(_) | Shape::Float(_) => 4,
            Shape::Length { .. } => 1,
            Shape::Record(fields) | Shape::Union { members: fields, .. } => sum(fields),
            Shape::Array { item, .. } => 2 * self.weights[*item],
            Shape::Pointer(pointer) => match &pointer.fresh {
                Some(fresh) if fresh.is_output() => 1 + usize::from(!fresh.is_single()),
                Some(fresh) if fresh.relaxation.is_some() => 3,
                Some(fresh) if fresh.is_bytes() => 24,
                Some(fresh) => 1 + self.weights[fresh.item] * if fresh.is_single() { 1 } else { 2 },
                None => 2,
            },
            Shape::End { .. } | Shape::Blank => 0,
        };
        weight.min(32)
    }

    /// The plainest value within a domain's contract.
    pub fn simplest(&self, domain: DomainId) -> Value {
        if self.zero_allowed[domain] {
            return Value::Zero;
        }
        match self.program.shape(domain) {
            Shape::Int(int) => Value::Int(int.simplest()),
            Shape::Float(float) => Value::Float(float.admit(0.0)),
            Shape::Record(fields) => {
                Value::List(fields.iter().map(|field| self.simplest(field.domain)).collect())
            }
            Shape::Union { members, .. } => Value::Member(0, Box::new(self.simplest(members[0].domain))),
            Shape::Array { item, len } => Value::List(vec![self.simplest(*item); *len as usize]),
            Shape::Pointer(pointer) => match (pointer.addresses.first(), &pointer.fresh) {
                (Some(&address), _) => Value::Address(address),
                (_, Some(fresh)) if fresh.relaxation.is_none() || pointer.kinds.is_empty() => {
                    self.blank_buffer(fresh)
                }
                _ if pointer.kinds.is_empty() => Value::Zero,
                _ => UNBOUND,
            },
            _ => Value::Zero,
        }
    }

    pub fn blank_buffer(&self, fresh: &Fresh) -> Value {
        let mut buffer = if fresh.is_bytes() {
            Value::Bytes { head: Vec::new(), len: 0 }
        } else {
            Value::Items { head: Vec::new(), len: 0 }
        };
        self.resize(fresh, &mut buffer, 0);
        buffer
    }

    /// Gives a buffer the allowed length nearest to `wanted`, with valid items all the way.
    pub fn resize(&self, fresh: &Fresh, buffer: &mut Value, wanted: u32) {
        let is_costly = !fresh.is_output() && !self.zero_allowed[fresh.item] && fresh.is_size_guessed();
        let new_len = wanted
            .min(if is_costly { MAX_COSTLY_ITEMS } else { u32::MAX })
            .clamp(fresh.min_len, fresh.max_len);
        match buffer {
            Value::Bytes { head, len } => {
                *len = new_len;
                head.truncate(new_len as usize);
                if fresh.is_terminated() && !fresh.is_size_guessed() {
                    head.resize(new_len as usize, b'a');
                }
            }
            Value::Items { head, len } => {
                *len = new_len;
                head.truncate(new_len as usize);
                // A single item is always present: it may be a length, which is derived when it is encoded.
                if fresh.is_single()
                    || fresh.is_terminated()
                    || !(fresh.is_output() || self.zero_allowed[fresh.item])
                {
                    head.resize_with(new_len as usize, || self.simplest(fresh.item));
                }
            }
            _ => {}
        }
    }
}
