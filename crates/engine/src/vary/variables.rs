//! A test case seen as a vector of numbers, for local search.

use casewright_model::{DomainId, FloatDomain, Shape, Step, TestCase, Value};

use super::sequence::MAX_REPEAT;
use crate::Space;
use crate::nodes::{float_of, int_of, node_mut};

/// Only the last bytes of a long input count, as code gets stuck where its input ends.
const MAX_BYTE_VARIABLES: usize = 48;

impl Space {
    /// A buffer's variables are its length, then its bytes.
    fn variables_in(&self, domain: DomainId, value: &Value) -> usize {
        match (self.program.shape(domain), value) {
            (Shape::Int(int), _) => usize::from(int.choices.is_empty()),
            (Shape::Float(_), _) => 1,
            (_, Value::Bytes { head, .. }) => 1 + head.len().min(MAX_BYTE_VARIABLES),
            (_, Value::Items { .. }) => {
                usize::from(self.fresh_of(domain).is_some_and(|fresh| !fresh.is_single()))
            }
            _ => 0,
        }
    }

    /// A step's variables are those of its nodes, then how often it repeats.
    fn variables_in_step(&self, step: &Step) -> usize {
        let mut count = usize::from(self.may_repeat(step));
        self.program.walk_step(step, &mut |domain, value| count += self.variables_in(domain, value));
        count
    }

    pub fn variable_count(&self, test: &TestCase) -> usize {
        test.steps.iter().map(|step| self.variables_in_step(step)).sum()
    }

    pub fn shifted(&self, test: &TestCase, mut variable: usize, delta: i128) -> Option<TestCase> {
        let position = test.steps.iter().position(|step| {
            variable.checked_sub(self.variables_in_step(step)).map(|rest| variable = rest).is_none()
        })?;
        let (mut number, mut found) = (0, None);
        self.program.walk_step(&test.steps[position], &mut |domain, value| match variable
            .checked_sub(self.variables_in(domain, value))
        {
            _ if found.is_some() => {}
            Some(rest) => (variable, number) = (rest, number + 1),
            None => found = Some(number),
        });
        let delta = delta.clamp(-(1 << 65), 1 << 65);
        let mut shifted = test.clone();
        let step = shifted.step_mut(position);
        match found {
            Some(number) => {
                let (domain, value) = node_mut(&self.program, step, number)?;
                self.shift(domain, value, variable, delta);
            }
            // Repeats are costly, so they grow no faster than this.
            None => {
                step.repeat = (i128::from(step.repeat) + delta.min(i128::from(step.repeat) * 8))
                    .clamp(1, MAX_REPEAT.into()) as u32
            }
        }
        let whole = !self.has_dependencies || self.first_dangling(&shifted).is_none();
        (whole && shifted.steps[position] != test.steps[position]).then_some(shifted)
    }

    fn shift(&self, domain: DomainId, value: &mut Value, variable: usize, delta: i128) {
        match (self.program.shape(domain), self.fresh_of(domain), value) {
            (Shape::Int(int), _, value) => *value = Value::Int(int.clamp(int_of(value) + delta)),
            (Shape::Float(float), _, value) => *value = Value::Float(stepped(float, float_of(value), delta)),
            (_, Some(fresh), Value::Bytes { head, .. }) if variable > 0 => {
                let index = head.len() - variable;
                head[index] = (i128::from(head[index]) + delta).clamp(fresh.terminated.into(), 255) as u8;
            }
            (_, Some(fresh), buffer) => {
                let len = i128::from(buffer.buffer_len().unwrap_or(0)) + delta;
                self.resize(fresh, buffer, len.clamp(0, u32::MAX.into()) as u32);
            }
            _ => {}
        }
    }
}

/// The float that lies `delta` representable values further on.
fn stepped(float: &FloatDomain, value: f64, delta: i128) -> f64 {
    let (bits, infinity) = match float.single {
        true => (i128::from((value as f32).abs().to_bits()), i128::from(f32::INFINITY.to_bits())),
        false => (i128::from(value.abs().to_bits()), i128::from(f64::INFINITY.to_bits())),
    };
    let rank = (if value < 0.0 { -bits } else { bits } + delta).clamp(-infinity, infinity);
    let magnitude = match float.single {
        true => f64::from(f32::from_bits(rank.unsigned_abs() as u32)),
        false => f64::from_bits(rank.unsigned_abs() as u64),
    };
    float.admit(if rank < 0 { -magnitude } else { magnitude })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_step_through_zero_and_stop_at_infinity() {
        let single = FloatDomain { single: true, range: None };
        assert_eq!(stepped(&single, 1.0, 1), f64::from(1f32.next_up()));
        assert_eq!(stepped(&single, f64::from(0f32.next_up()), -2), f64::from(0f32.next_down()));
        assert_eq!(stepped(&single, 1.0, 1 << 60), f64::INFINITY);
    }
}
