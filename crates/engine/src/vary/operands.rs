//! Finds one operand of a failed comparison in the input, and puts the other in its place.

use casewright_model::{Hit, Shape, Step, TestCase, Value};

use super::{Varier, bytes};
use crate::nodes::{ValueNode, node_mut, pick_node};

impl Varier<'_> {
    /// Changes an input of a step so that the comparison of `hit` may go the other way. Gives false if none suits.
    pub fn copy_operand(&mut self, test: &mut TestCase, position: usize, hit: &Hit) -> bool {
        let program = &self.space.program;
        let [mut found, mut wanted] = hit.operands;
        if self.rng.one_in(4) {
            std::mem::swap(&mut found, &mut wanted);
        }
        let nudge = if found == wanted || self.rng.one_in(3) { self.rng.between(0, 1) * 2 - 1 } else { 0 };
        let is_number = |domain| match program.shape(domain) {
            Shape::Int(int) => !hit.float && int.choices.is_empty(),
            Shape::Float(_) => hit.float,
            _ => false,
        };
        let is_input = |domain, value: &Value| {
            !hit.float
                && value.buffer_len().is_some()
                && self.space.fresh_of(domain).is_some_and(|f| !f.is_single())
        };
        let holds_it = |domain, value: &Value| match program.shape(domain) {
            Shape::Int(int) => !hit.float && value.as_int() == int.wrap((found as i64).into()),
            Shape::Float(_) => hit.float && value.as_float().to_bits() == found,
            _ => is_input(domain, value),
        };
        let step = &test.steps[position];
        let number = pick_node(program, step, self.rng, holds_it)
            .or_else(|| pick_node(program, step, self.rng, |domain, _| is_number(domain)))
            .map(|node| node.number);
        let Some((domain, value)) =
            number.and_then(|n| node_mut(program, self.spares.step_mut(test, position), n))
        else {
            return false;
        };
        let difference = i128::from(wanted.wrapping_sub(found) as i64) + nudge;
        match (program.shape(domain), self.space.fresh_of(domain), value) {
            // Where no input equals the operand, one may still differ from it by a constant.
            (Shape::Int(int), _, value) => {
                let old = value.as_int();
                let scaled = old
                    .checked_mul((wanted as i64).into())
                    .and_then(|product| product.checked_div((found as i64).into()));
                let changed = int.wrap(
                    if let Some(scaled) = scaled
                        && self.rng.one_in(4)
                    {
                        scaled
                    } else {
                        old + difference
                    },
                );
                if int.choices.is_empty() || self.may_relax || int.choices.contains(&changed) {
                    *value = Value::Int(changed);
                    if self.rng.one_in(3) {
                        self.shift_another(test.step_mut(position), number, changed - old);
                    }
                }
            }
            (Shape::Float(float), _, value) => {
                let old = value.as_float();
                let [found, wanted] = [found, wanted].map(f64::from_bits);
                let changed = if self.rng.one_in(2) && found != 0.0 {
                    old * wanted / found
                } else {
                    old - found + wanted
                };
                *value = Value::Float(float.admit(
                    changed
                        + nudge as f64 * (changed.abs() + 1.0) * 0.5f64.powi(4 + self.rng.below(24) as i32),
                ));
            }
            (_, Some(fresh), buffer) => {
                if let Value::Bytes { head, len } = buffer
                    && !fresh.is_output()
                    && !self.rng.one_in(6)
                {
                    let spare = *len - head.len() as u32;
                    self.replace_bytes(head, found, wanted.wrapping_add(nudge as u64));
                    bytes::settle(fresh, head, len, spare);
                    return true;
                }
                // Otherwise the operand is taken to be the buffer's length.
                let len = i128::from(buffer.buffer_len().unwrap_or(0)) + difference;
                if let Ok(len) = u32::try_from(len)
                    && len <= fresh.max_len
                {
                    self.space.resize(fresh, buffer, len);
                }
            }
            _ => {}
        }
        true
    }

    /// Moves a second number along with the first, which keeps an earlier condition on their sum or difference.
    fn shift_another(&mut self, step: &mut Step, moved: Option<usize>, delta: i128) {
        let program = &self.space.program;
        let is_plain =
            |domain, _: &Value| matches!(program.shape(domain), Shape::Int(int) if int.choices.is_empty());
        if let Some(ValueNode { number, .. }) = pick_node(program, step, self.rng, is_plain)
            && Some(number) != moved
            && let Some((domain, value)) = node_mut(program, step, number)
            && let Shape::Int(int) = program.shape(domain)
        {
            *value = Value::Int(int.wrap(value.as_int() + if self.rng.one_in(2) { delta } else { -delta }));
        }
    }

    /// Writes `wanted` where the bytes hold `found`, in some width and byte order, or else at their end.
    fn replace_bytes(&mut self, bytes: &mut Vec<u8>, found: u64, wanted: u64) {
        let width_of = |value: u64| {
            let magnitude = if (value as i64) < 0 { !value << 1 } else { value };
            (magnitude.max(1).ilog2() as usize / 8 + 1).next_power_of_two()
        };
        let width = (width_of(found).max(width_of(wanted)) << usize::from(self.rng.one_in(8))).min(8);
        let big_endian = self.rng.one_in(2);
        let encoded = |value: u64| {
            if big_endian { (value << (64 - 8 * width)).to_be_bytes() } else { value.to_le_bytes() }
        };
        let [old, new] = [found, wanted].map(encoded);
        let [old, new] = [&old[..width], &new[..width]];
        let mut places =
            bytes.windows(width).enumerate().filter(|(_, window)| *window == old).map(|(at, _)| at);
        let place = if self.rng.one_in(3) { places.next_back() } else { self.rng.pick_from(places) };
        let Some(at) = place else { return bytes.extend_from_slice(new) };
        if self.rng.one_in(5) {
            bytes.splice(at..at, new.iter().copied());
        } else {
            bytes[at..at + width].copy_from_slice(new);
        }
    }
}
