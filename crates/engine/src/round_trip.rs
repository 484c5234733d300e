//! Finds a test in which one call gives back what its inverse was given, as a read does after a write.
//!
//! Such a test holds whatever the code does in between, so it is the one kind that does not pin today's behaviour.

use std::io;
use std::sync::Arc;

use casewright_model::{
    DomainId, Ending, Field, InversePair, MAX_STEPS, Observe, OperationId, Purpose, Reading, Root,
    RunOptions, Shape, Step, StepReadings, TestCase, Trace, Value,
};
use casewright_search::Rng;

use crate::Space;
use crate::kept::KeptTest;
use crate::runner::Runner;
use crate::shrink::Shrinker;
use crate::vary::{NoDonors, Spares, Varier};

/// How many starts are tried for one pair.
const MAX_STARTS: usize = 200;
/// What is sent on the trip. Neither agrees with a status or a count by chance.
const BYTES: &[u8] = b"round trip";
const NUMBERS: [i128; 4] = [42, 7, 5, 3];
/// The size of an output buffer that need not be just as long as what was sent.
const ROOM: u32 = 64;

/// The search for the round trip of one pair.
struct RoundTrip<'a> {
    space: &'a Space,
    pair: InversePair,
    rng: Rng,
}

/// A short test that ends in the pair's second call, if one is found for the fuel of `allowance`. It starts as one of
/// the ordinary tests of the `corpus` does.
pub fn find_round_trip(
    runner: &mut Runner,
    pair: InversePair,
    corpus: &[Arc<KeptTest>],
    options: RunOptions,
    allowance: u64,
) -> io::Result<Option<TestCase>> {
    let space = runner.space;
    let calls = |kept: &KeptTest, id| kept.test.steps.iter().any(|step| step.operation == id);
    let mut models: Vec<&Arc<KeptTest>> =
        corpus.iter().filter(|kept| kept.relaxations().is_empty() && calls(kept, pair.forward)).collect();
    // A test with both calls has objects that are fit for both.
    models.sort_by_key(|kept| (!calls(kept, pair.backward), kept.rank));
    let options = RunOptions { observe: Observe::Readings, ..options };
    let deadline = runner.spent + allowance;
    let mut search = RoundTrip { space, pair, rng: Rng::new(0, 0) };
    for (attempt, model) in models.iter().cycle().take(MAX_STARTS).enumerate() {
        if runner.spent > deadline {
            break;
        }
        let Some(start) = search.start(&model.test, attempt >= models.len()) else { continue };
        let trace = &runner.run_one(&start, options)?.traces[0];
        if trace.ending != Ending::Returned || !trace.failed_steps.is_empty() {
            continue;
        }
        let mut candidates = search.completions(&start, &trace.readings[start.steps.len() - 1]);
        let sent = &start.steps[start.steps.len() - 1];
        let first_echo = |runner: &mut Runner, tests: &[TestCase]| {
            runner.first_that(tests, options, |traces, index| {
                search.echoes(&tests[index], sent, &traces.traces[index])
            })
        };
        if candidates.is_empty() {
            continue;
        }
        let Some(index) = first_echo(runner, &candidates)? else { continue };
        let found = candidates.swap_remove(index);
        let last = Arc::clone(&found.steps[found.steps.len() - 1]);
        // The two calls stay as they are, as the second may have been given what the first made.
        let first_serving = |runner: &mut Runner, tests: &[TestCase]| {
            let is_whole = |test: &TestCase| test.steps.last() == Some(&last) && test.steps.contains(sent);
            let indices: Vec<usize> = (0..tests.len()).filter(|&index| is_whole(&tests[index])).collect();
            let whole: Vec<TestCase> = indices.iter().map(|&index| tests[index].clone()).collect();
            Ok(if whole.is_empty() { None } else { first_echo(runner, &whole)?.map(|index| indices[index]) })
        };
        let mut shrinker = Shrinker {
            deadline: runner.spent + allowance,
            runner,
            first_serving: &first_serving,
            relaxations: &|test| space.relaxations(test),
        };
        return shrinker.shrink(found).map(Some);
    }
    Ok(None)
}

impl RoundTrip<'_> {
    /// A model up to its last call of the pair's first operation, which is given something easy to recognise.
    fn start(&mut self, model: &TestCase, is_varied: bool) -> Option<TestCase> {
        let space = self.space;
        let mut test = model.clone();
        if is_varied {
            let focus = space.focus(model, None, &mut self.rng);
            test =
                Varier::ordinary(space, &mut self.rng, &NoDonors, &Spares::default()).variant(model, focus);
        }
        let position = test.steps.iter().rposition(|step| step.operation == self.pair.forward)?;
        test.steps.truncate(position + 1);
        let step = test.step_mut(position);
        step.repeat = 1;
        for (parameter, argument) in
            space.operation(self.pair.forward).parameters.iter().zip(&mut step.arguments)
        {
            if !self.is_key(parameter) {
                self.load(parameter.domain, argument);
            }
        }
        (position + 2 < MAX_STEPS && space.relaxations(&test).is_empty()).then_some(test)
    }

    /// Whether a parameter of the first call is a number that says where things go, which both calls have to agree on.
    fn is_key(&self, parameter: &Field) -> bool {
        let is_number = |field: &Field| matches!(self.space.program.shape(field.domain), Shape::Int(_));
        let others = &self.space.operation(self.pair.backward).parameters;
        let is_conversion =
            others.len() == 1 && self.space.operation(self.pair.forward).parameters.len() == 1;
        !is_conversion
            && is_number(parameter)
            && others.iter().any(|other| other.name == parameter.name && is_number(other))
    }

    /// Fills an argument of the first call with what is to come back, or with room for what the call makes of that.
    fn load(&mut self, domain: DomainId, value: &mut Value) {
        let space = self.space;
        match (space.program.shape(domain), &mut *value) {
            (Shape::Int(int), _) => {
                let numbers = if int.choices.is_empty() { &NUMBERS[..] } else { &int.choices };
                *value = Value::Int(int.clamp(numbers[self.rng.below(numbers.len())]));
            }
            (Shape::Float(float), _) => *value = Value::Float(float.admit(2.5)),
            (Shape::Pointer(_), Value::Bytes { .. }) => {
                let is_output = space.fresh_of(domain).is_some_and(|fresh| fresh.is_output());
                let sent = if self.rng.one_in(4) { &BYTES[..3] } else { BYTES };
                *value =
                    if is_output { buffer(space, domain, &[], ROOM) } else { buffer(space, domain, sent, 0) };
            }
            (Shape::Record(fields), Value::Zero) => {
                *value = Value::List(vec![Value::Zero; fields.len()]);
                self.load(domain, value);
            }
            _ => {
                for index in 0..value.children().len() {
                    let child = space.program.child_domain(domain, value, index);
                    self.load(child, &mut value.children_mut()[index]);
                }
            }
        }
    }

    /// The ways to end a start with the second call: at once, or after one more call on its objects, such as a rewind.
    fn completions(&self, start: &TestCase, readings: &StepReadings) -> Vec<TestCase> {
        let space = self.space;
        let sent = &start.steps[start.steps.len() - 1];
        let made = self.output_of(sent, readings);
        let is_bridge = |&id: &OperationId| {
            let operation = space.operation(id);
            operation.purpose == Purpose::Tested
                && operation.relaxation.is_none()
                && operation.releases.is_none()
                && operation.products.is_empty()
                && id != self.pair.forward
                && id != self.pair.backward
        };
        let parameters = &space.operation(self.pair.backward).parameters;
        let kind = parameters.iter().rev().find_map(|parameter| space.kinds_of(parameter.domain).first());
        let users = kind.and_then(|&kind| space.consumers.get(kind)).into_iter().flatten().copied();
        let bridges = users.filter(is_bridge).map(|bridge| vec![bridge, self.pair.backward]);
        let mut tests = Vec::new();
        for operations in [vec![self.pair.backward]].into_iter().chain(bridges) {
            let mut test = start.clone();
            for operation in operations {
                let parameters = &space.operation(operation).parameters;
                let made = if operation == self.pair.backward { made.as_ref() } else { None };
                let arguments =
                    parameters.iter().map(|parameter| self.argument(parameter, sent, made)).collect();
                let id = test.ids().trailing_ones() as u8;
                test.steps.push(Arc::new(Step { id, operation, arguments, repeat: 1 }));
            }
            if space.is_allowed(&test) && space.relaxations(&test).is_empty() {
                tests.push(test);
            }
        }
        tests
    }

    /// What the first call made for its caller: the bytes that it wrote, or else its result.
    fn output_of(&self, sent: &Step, readings: &StepReadings) -> Option<Reading> {
        let outputs = || self.outputs(sent.operation, readings);
        let Some(written) = outputs().find(|reading| matches!(reading, Reading::Bytes(_) | Reading::Text(_)))
        else {
            return outputs().next().cloned();
        };
        let Reading::Bytes(bytes) = written else { return Some(written.clone()) };
        let used = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let told = outputs().find_map(|reading| match reading {
            Reading::Int(count) if (used as i128..=bytes.len() as i128).contains(count) => {
                Some(*count as usize)
            }
            _ => None,
        });
        Some(Reading::Bytes(bytes[..told.unwrap_or(used)].to_vec()))
    }

    /// The readings of a step's result, and of what it changed behind those of its arguments that are no objects.
    fn outputs<'r>(
        &'r self,
        id: OperationId,
        readings: &'r StepReadings,
    ) -> impl Iterator<Item = &'r Reading> {
        let operation = self.space.operation(id);
        let is_output = move |&index: &usize| match operation.observables[index].path.root {
            Root::Result => true,
            Root::Parameter(_) => !readings.before[index].same(&readings.after[index]),
            _ => false,
        };
        (0..operation.observables.len()).filter(is_output).map(|index| &readings.after[index])
    }

    /// An argument for a call after the first: one of its objects or keys, what it `made`, or room for an output.
    fn argument(&self, parameter: &Field, sent: &Step, made: Option<&Reading>) -> Value {
        let space = self.space;
        let domain = parameter.domain;
        let mut given = space.operation(sent.operation).parameters.iter().zip(&sent.arguments);
        let is_shared = |(other, value): &(&Field, &Value)| match value {
            Value::Object(_) => {
                space.kinds_of(other.domain).iter().any(|kind| space.kinds_of(domain).contains(kind))
            }
            _ => other.name == parameter.name && self.is_key(other),
        };
        match (given.find(is_shared), space.program.shape(domain), made) {
            (Some((_, value @ Value::Object(_))), ..) => value.clone(),
            (Some((_, key)), Shape::Int(int), _) => Value::Int(int.clamp(key.as_int())),
            (_, Shape::Int(int), Some(Reading::Int(number))) => Value::Int(int.clamp(*number)),
            (_, Shape::Float(float), Some(Reading::Float(number))) => Value::Float(float.admit(*number)),
            _ => match (space.fresh_of(domain), made) {
                (Some(fresh), Some(Reading::Bytes(bytes) | Reading::Text(bytes))) if fresh.is_bytes() => {
                    if fresh.is_output() {
                        buffer(space, domain, &[], ROOM)
                    } else {
                        buffer(space, domain, bytes, 0)
                    }
                }
                (Some(fresh), _) if fresh.is_bytes() => buffer(
                    space,
                    domain,
                    &[],
                    sent.arguments.iter().filter_map(Value::buffer_len).max().unwrap_or(ROOM),
                ),
                (Some(fresh), _) => space.blank_buffer(fresh),
                (None, _) => space.simplest(domain),
            },
        }
    }

    /// Whether all calls of a run succeeded, and the last gave back something that only the step `sent` was given.
    fn echoes(&self, test: &TestCase, sent: &Step, trace: &Trace) -> bool {
        let Some(readings) = trace.readings.last() else { return false };
        if trace.ending != Ending::Returned || !trace.failed_steps.is_empty() {
            return false;
        }
        let inputs = self.space.program.inputs_of(test);
        let last = test.steps.len() - 1;
        let is_given_again =
            |value: &Reading| inputs.iter().any(|(path, other)| path.position == last && other == value);
        let is_copy = |value: &Reading, output: &Reading| match (value, output) {
            (Reading::Bytes(given), Reading::Bytes(read) | Reading::Text(read)) => {
                !given.is_empty() && read.starts_with(given)
            }
            (Reading::Int(-1..=1), _) => false,
            _ => value == output,
        };
        inputs.iter().any(|(path, value)| {
            test.steps[path.position].id == sent.id
                && !is_given_again(value)
                && self.outputs(self.pair.backward, readings).any(|output| is_copy(value, output))
        })
    }
}

/// The bytes of a domain that start with `head`, and that are at least `room` long if the domain allows that.
fn buffer(space: &Space, domain: DomainId, head: &[u8], room: u32) -> Value {
    let mut value = Value::Bytes { head: head.to_vec(), len: 0 };
    if let Some(fresh) = space.fresh_of(domain) {
        space.resize(fresh, &mut value, room.max(head.len() as u32));
    }
    value
}
