//! A test case seen as a vector of numbers, for the algorithms that work on such.

use casewright_model::{DomainId, Shape, TestCase, Value};
use casewright_search::{Gene, Number, Rng};

use super::sequence::MAX_REPEAT;
use super::{NoDonors, Varier};
use crate::Space;
use crate::nodes::node_count;
use crate::scope::{Scope, is_among};

/// Only the last bytes of a long input count, as code gets stuck where its input ends.
const MAX_BYTE_GENES: usize = 48;
/// Repeats are costly, so one move makes them no more than so many times as many.
const MAX_REPEAT_GROWTH: u32 = 9;

/// An address holds a step's position, a node's number, and zero for the node itself or one more than a byte's index.
const NODE: u64 = 1 << 24;
const STEP: u64 = 1 << 56;
/// A step's repeats come after all its nodes.
const REPEAT: u64 = STEP - NODE;

fn child_key(key: u64, index: usize) -> u64 {
    (key.rotate_left(23) ^ index as u64).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

fn whole(value: impl Into<i128>, min: impl Into<i128>, max: impl Into<i128>) -> Number {
    Number::Whole { value: value.into(), min: min.into(), max: max.into() }
}

fn whole_value(gene: &Gene) -> i128 {
    if let Number::Whole { value, .. } = gene.number { value } else { 0 }
}

impl Space {
    /// Replaces `genes` with those of a test that can affect what `scope` is about.
    pub fn read_genes(&self, test: &TestCase, scope: Option<Scope>, genes: &mut Vec<Gene>) {
        genes.clear();
        for (position, step) in test.steps.iter().enumerate() {
            let earlier = test.steps[..position].iter().filter(|other| other.operation == step.operation);
            let (key, start) =
                (child_key(child_key(0, step.operation), earlier.count()), position as u64 * STEP);
            let (relevant, mut address) = (self.relevant_arguments(scope, step), start);
            let arguments = self.operation(step.operation).parameters.iter().zip(&step.arguments);
            for (index, (parameter, argument)) in arguments.enumerate() {
                if is_among(relevant, index) {
                    self.read(parameter.domain, argument, child_key(key, index), &mut address, genes);
                } else {
                    address += node_count(argument) as u64 * NODE;
                }
            }
            if self.may_repeat(step) {
                let number =
                    whole(step.repeat, 1, step.repeat.saturating_mul(MAX_REPEAT_GROWTH).min(MAX_REPEAT));
                genes.push(Gene { key, address: start + REPEAT, number });
            }
        }
    }

    /// An enumeration's gene is the place of its value in the list. A buffer's are its length, then its contents.
    fn read(&self, domain: DomainId, value: &Value, key: u64, next: &mut u64, genes: &mut Vec<Gene>) {
        let address = std::mem::replace(next, *next + NODE);
        let number = match (self.program.shape(domain), self.fresh_of(domain).zip(value.buffer_len())) {
            (Shape::Int(int), _) if int.choices.is_empty() => Some(whole(value.as_int(), int.min, int.max)),
            (Shape::Int(int), _) => {
                let place = int.choices.iter().position(|&choice| choice == value.as_int()).unwrap_or(0);
                Some(whole(place as u64, 0, int.choices.len() as u64 - 1))
            }
            (Shape::Float(float), _) => {
                let (min, max) = float.range.unwrap_or((f64::NEG_INFINITY, f64::INFINITY));
                Some(Number::Real { value: value.as_float(), min, max, single: float.single })
            }
            (_, Some((fresh, len))) if fresh.min_len < fresh.max_len => {
                Some(whole(len, fresh.min_len, fresh.max_len))
            }
            _ => None,
        };
        genes.extend(number.map(|number| Gene { key, address, number }));
        if let (Value::Bytes { head, .. }, Some(fresh)) = (value, self.fresh_of(domain)) {
            let last = head.iter().enumerate().skip(head.len().saturating_sub(MAX_BYTE_GENES));
            genes.extend(last.map(|(index, &byte)| Gene {
                key: child_key(key, index),
                address: address + 1 + index as u64,
                number: whole(byte, fresh.is_terminated(), u8::MAX),
            }));
        }
        let key = if let Value::Member(member, _) = value { child_key(key, *member) } else { key };
        for (index, child) in value.children().iter().enumerate() {
            self.read(
                self.program.child_domain(domain, value, index),
                child,
                child_key(key, index),
                next,
                genes,
            );
        }
    }

    /// `genes` are some of those that were read from the test, in their order.
    pub fn with_genes(&self, test: &TestCase, genes: &[Gene]) -> TestCase {
        let mut test = test.clone();
        for mut genes in genes.chunk_by(|first, second| first.address / STEP == second.address / STEP) {
            let mut address = genes[0].address / STEP * STEP;
            let step = test.step_mut((address / STEP) as usize);
            if let [others @ .., repeat] = genes
                && repeat.address == address + REPEAT
            {
                (step.repeat, genes) = (whole_value(repeat) as u32, others);
            }
            for (parameter, argument) in
                self.operation(step.operation).parameters.iter().zip(&mut step.arguments)
            {
                self.write(parameter.domain, argument, &mut address, &mut genes);
            }
        }
        // A longer buffer may need more objects.
        if self.has_dependencies && self.first_dangling(&test).is_some() {
            Varier::ordinary(self, &mut Rng::new(0, 0), &NoDonors).repair(&mut test);
        }
        test
    }

    fn write(&self, domain: DomainId, value: &mut Value, next: &mut u64, genes: &mut &[Gene]) {
        if genes.is_empty() {
            return;
        }
        let address = std::mem::replace(next, *next + NODE);
        let (own, later) = genes.split_at(genes.iter().take_while(|gene| gene.address < *next).count());
        *genes = later;
        for index in 0..value.children().len() {
            let child = self.program.child_domain(domain, value, index);
            self.write(child, &mut value.children_mut()[index], next, genes);
        }
        // The length goes last, as it changes what the other addresses mean.
        for gene in own.iter().rev() {
            let (byte, number) = ((gene.address - address) as usize, whole_value(gene));
            match (self.program.shape(domain), gene.number, &mut *value) {
                (Shape::Float(float), Number::Real { value: real, .. }, _) => {
                    *value = Value::Float(float.admit(real))
                }
                (Shape::Int(int), _, _) if int.choices.is_empty() => *value = Value::Int(number),
                (Shape::Int(int), _, _) => *value = Value::Int(int.choices[number as usize]),
                (_, _, Value::Bytes { head, .. }) if byte > 0 => head[byte - 1] = number as u8,
                _ => self
                    .fresh_of(domain)
                    .into_iter()
                    .for_each(|fresh| self.resize(fresh, value, number as u32)),
            }
        }
    }
}
