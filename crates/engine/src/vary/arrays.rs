//! Changes to whole arrays. What code costs depends on their length and order, more than on any one value.

use casewright_model::{DomainId, Fresh, Shape, Step, Value};
use casewright_search::Rng;

use super::Varier;
use crate::nodes::{node_count, node_mut, pick_node};

/// The number of values in a step from which none of its arrays is filled any further.
const MAX_VALUES: usize = 20_000;

/// The first number in a value, which is most often its key.
fn key(value: &Value) -> f64 {
    value.children().first().map_or(value.as_int() as f64 + value.as_float(), key)
}

/// Swaps two items, or sorts, reverses, rotates or repeats a stretch of them.
fn reorder<T: Clone>(items: &mut [T], rng: &mut Rng, key: impl Fn(&T) -> f64) {
    let a = rng.below(items.len());
    let b = rng.below(items.len());
    if rng.one_in(2) {
        // The swap is often with one of the least or the greatest.
        let sign = if rng.one_in(2) { 1.0 } else { -1.0 };
        let draws = rng.magnitude(15);
        let others = (0..draws).map(|_| rng.below(items.len())).chain([b]);
        let other = others.max_by(|&x, &y| (sign * key(&items[x])).total_cmp(&(sign * key(&items[y]))));
        return items.swap(a, other.unwrap_or(b));
    }
    let span = if rng.one_in(8) { &mut *items } else { &mut items[a.min(b)..=a.max(b)] };
    let last = span.len() - 1;
    match rng.below(16) {
        0 => span.sort_by(|a, b| key(a).total_cmp(&key(b))),
        1 => span.sort_by(|a, b| key(b).total_cmp(&key(a))),
        2 => span.reverse(),
        3 => span.rotate_left(1),
        4 => span.rotate_right(1),
        5 => {
            let period = 1 + rng.magnitude(7) as usize;
            for at in period..span.len() {
                span[at] = span[at - period].clone();
            }
        }
        _ => span.swap(0, last),
    }
}

/// Puts brackets around a piece of a text, which is how parsers and matchers are made to recurse. What no longer
/// fits goes from the start.
fn nest(text: &mut Vec<u8>, rng: &mut Rng, most: usize) {
    let start = rng.below(text.len());
    let [open, close] = *[b"()", b"()", b"[]", b"{}"][rng.below(4)];
    let end = (start + 1 + rng.magnitude(15) as usize).min(text.len());
    // What applied to the end of the piece may apply to all of it.
    let echo = rng.one_in(2).then_some(text[end - 1]);
    text.splice(end..end, [close].into_iter().chain(echo));
    text.insert(start, open);
    text.drain(..text.len().saturating_sub(most).min(start));
    text.truncate(most);
}

impl<'a> Varier<'a> {
    /// The memory that a value points at, if that is an array of inputs.
    fn array_memory(&self, domain: DomainId, value: &Value) -> Option<&'a Fresh> {
        let fresh = self.space.fresh_of(domain)?;
        (value.buffer_len().is_some() && fresh.max_len > 1 && !fresh.is_output()).then_some(fresh)
    }

    /// Gives an array its greatest length, with new items: uniform ones if it is to be `typical`.
    fn fill(&mut self, fresh: &Fresh, array: &mut Value, typical: bool) {
        let len = fresh.max_len;
        let is_wide = typical || self.rng.one_in(2);
        match array {
            Value::Bytes { head, len: own } => {
                let (low, high) = if fresh.is_text() { (0x20, 0x7E) } else { (0, 0xFF) };
                let last = if is_wide { None } else { head.last().copied() };
                head.resize_with(len as usize, || last.unwrap_or_else(|| self.rng.between(low, high) as u8));
                *own = len;
            }
            Value::Items { head, len: own } => {
                head.resize_with(len as usize, || match self.space.program.shape(fresh.item) {
                    Shape::Int(int) if is_wide && int.choices.is_empty() => {
                        Value::Int(self.rng.between(int.min, int.max))
                    }
                    _ => {
                        self.values_left = self.values_left.max(16);
                        self.new_value(fresh.item, 1)
                    }
                });
                *own = len;
            }
            _ => {}
        }
    }

    /// Gives each array of a step its greatest length. A `typical` one keeps none of its items.
    pub fn fill_arrays(&mut self, step: &mut Step, typical: bool) {
        for (parameter, argument) in
            self.space.operation(step.operation).parameters.iter().zip(&mut step.arguments)
        {
            self.fill_outermost(parameter.domain, argument, typical);
        }
    }

    /// Fills the arrays in a value. Arrays within arrays are left as they are, or a recursive type would have no end.
    fn fill_outermost(&mut self, domain: DomainId, value: &mut Value, typical: bool) {
        let Some(fresh) = self.array_memory(domain, value) else {
            for index in 0..value.children().len() {
                let child = self.space.program.child_domain(domain, value, index);
                self.fill_outermost(child, &mut value.children_mut()[index], typical);
            }
            return;
        };
        match value {
            Value::Bytes { head, .. } if typical => head.clear(),
            Value::Items { head, .. } if typical => head.clear(),
            _ => {}
        }
        self.fill(fresh, value, typical);
    }

    /// Changes the order of one array of a step, or if it `renews`, what is in it. Gives false if the step has none.
    pub fn rearrange(&mut self, step: &mut Step, renews: bool) -> bool {
        let space = self.space;
        let mut rng = Rng::new(self.rng.bits(), 0);
        let has_room = step.arguments.iter().map(node_count).sum::<usize>() < MAX_VALUES;
        let is_array = |domain, value: &Value| self.array_memory(domain, value).is_some();
        let number = pick_node(&space.program, step, &mut rng, is_array).map(|node| node.number);
        let Some((domain, array)) = number.and_then(|number| node_mut(&space.program, step, number)) else {
            return false;
        };
        let Some(fresh) = space.fresh_of(domain) else { return false };
        if has_room && self.rng.one_in(4) {
            self.fill(fresh, array, false);
        }
        match (array, space.program.shape(fresh.item)) {
            (Value::Bytes { head, len }, _) if !head.is_empty() && fresh.is_text() && renews => {
                nest(head, self.rng, fresh.max_len as usize);
                *len = (*len).max(head.len() as u32);
            }
            (Value::Bytes { head, .. }, _) if !head.is_empty() => {
                reorder(head, self.rng, |&byte| byte.into())
            }
            (Value::Items { head, .. }, Shape::Int(int))
                if !head.is_empty() && int.choices.is_empty() && renews =>
            {
                let mut values: Vec<i128> = head.iter().map(Value::as_int).collect();
                let at = self.rng.below(head.len());
                let other = self.rng.below(head.len());
                if self.rng.one_in(16) {
                    let stride = self.new_int(int);
                    for (to, count) in (at.min(other)..=at.max(other)).zip(0..) {
                        head[to] = Value::Int(int.wrap(values[at] + count * stride));
                    }
                } else if self.rng.one_in(2) {
                    head[at] = Value::Int(self.rng.between(int.min, int.max));
                } else {
                    // A new rank among the others, often near an end.
                    values.extend([int.min, int.max]);
                    values.sort_unstable();
                    let far = self.rng.magnitude(head.len() as u64) as usize;
                    let rank = [far, head.len() - far, other][self.rng.below(3)];
                    head[at] = Value::Int(self.rng.between(values[rank], values[rank + 1]));
                }
            }
            (Value::Items { head, .. }, _) if !head.is_empty() => reorder(head, self.rng, key),
            _ => return false,
        }
        true
    }
}
