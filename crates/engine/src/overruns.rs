//! Learns how long a buffer has to be from the accesses that ran past it.

use casewright_model::{Overrun, Shape, Step, TestCase, Value};

use crate::Space;
use crate::nodes::node_mut;

impl Space {
    /// The number of the node that is the buffer with this number in a step.
    fn node_of_buffer(&self, step: &Step, buffer: u16) -> Option<usize> {
        let mut buffers = Vec::new();
        let mut number = 0;
        self.program.walk_step(step, &mut |_, value| {
            buffers.extend(value.buffer_len().map(|_| number));
            number += 1;
        });
        buffers.get(usize::from(buffer)).copied()
    }

    /// Keeps the parameter that gives the length of the one at `index` at the number that it has now.
    fn hold_length(&self, step: &mut Step, index: usize) -> Option<()> {
        let parameters = &self.operation(step.operation).parameters;
        let len = step.arguments[index].buffer_len()?;
        parameters.iter().zip(&mut step.arguments).find_map(|(parameter, argument)| {
            let Shape::Length { of, scale, ref range, always_true: false } = *self.program.shape(parameter.domain)
            else {
                return None;
            };
            if of == index && *argument == Value::Zero {
                *argument = Value::Int(range.clamp(i128::from(len) * i128::from(scale)));
            }
            (of == index).then_some(())
        })
    }

    /// The test with room for an access that ran past one of its buffers. A buffer whose length another parameter gives
    /// grows only if the test `may_relax`, because that length is then no longer true.
    pub(crate) fn with_room_for(&self, test: &TestCase, overrun: Overrun, may_relax: bool) -> Option<TestCase> {
        let position = test.steps.iter().position(|step| step.id == overrun.step)?;
        let node = self.node_of_buffer(&test.steps[position], overrun.buffer)?;
        let mut roomier = test.clone();
        let step = roomier.step_mut(position);
        let (domain, buffer) = node_mut(&self.program, step, node)?;
        let fresh = self.fresh_of(domain)?;
        let old_len = buffer.buffer_len()?;
        let needed = overrun.bytes.div_ceil(self.program.domains[fresh.item].size.max(1));
        if needed > fresh.max_len {
            return None;
        }
        if !fresh.is_size_guessed() {
            let parameters = &self.operation(step.operation).parameters;
            let index = parameters.iter().position(|parameter| parameter.domain == domain).filter(|_| may_relax)?;
            self.hold_length(step, index)?;
        }
        // A loop runs past a buffer item by item, so the room at least doubles.
        let (_, buffer) = node_mut(&self.program, step, node)?;
        self.resize(fresh, buffer, needed.max(old_len * 2).next_power_of_two());
        (buffer.buffer_len()? >= needed).then_some(roomier)
    }
}
