//! Chooses what a test checks, from what it was seen to do.

use casewright_model::{
    Check, InputPath, Observable, Purpose, Reading, Root, Segment, Shape, StepReadings, Target, TestCase,
    Value,
};

use crate::Space;

/// The most checks after one call. More than that are no longer read.
const MAX_CHECKS_AFTER_A_STEP: usize = 12;
/// The most checks after a last call that changes nothing which its caller sees.
const MAX_STAND_IN_CHECKS: usize = 3;

/// Checks every result, and what the last call changed. `runs` differ in what fresh memory held,
/// so whatever differs between them was never written.
///
/// Private state is left for the mutants to ask for, if the program has any.
pub fn choose_checks(space: &Space, test: &TestCase, runs: [&[StepReadings]; 2]) -> Vec<Check> {
    let last = runs[0].len().saturating_sub(1);
    let inputs = space.program.inputs_of(test);
    let mut checks = Vec::new();
    for (position, (first, second)) in runs[0].iter().zip(runs[1]).enumerate() {
        let operation = space.operation(test.steps[position].operation);
        let changed = |index: usize| !first.before[index].same(&first.after[index]);
        let was_left = was_left(&operation.observables, first);
        let is_steady = |index: usize| {
            is_steady(space, test, &operation.observables[index], [&first.after[index], &second.after[index]])
        };
        let is_worth_checking = |&(index, observable): &(usize, &Observable)| {
            let is_telling = match (observable.path.root, observable.follows) {
                (Root::Exit, _) => was_left,
                (Root::Result, _) => {
                    let is_direct = !observable.is_indirect;
                    // The zero members of a returned object say little.
                    let is_filled = is_direct || !is_blank(&first.after[index]);
                    !was_left
                        && is_filled
                        && (position == last || (is_direct && operation.purpose == Purpose::Tested))
                }
                _ if position != last => false,
                _ if observable.is_private && !space.program.mutants.is_empty() => false,
                (_, Some(leader)) => changed(leader),
                _ => changed(index) || observable.always,
            };
            is_telling && is_steady(index)
        };
        let chosen = operation.observables.iter().enumerate().filter(is_worth_checking);
        let mut chosen: Vec<usize> = chosen.map(|(index, _)| index).collect();
        // Where there is nothing else to say, a test says what changed in private, or else that nothing changed.
        if chosen.is_empty() && position == last {
            let can_say = |&index: &usize| {
                let observable = &operation.observables[index];
                observable.path.root != Root::Exit && observable.follows.is_none() && is_steady(index)
            };
            let rank = |index: usize| (!changed(index), operation.observables[index].is_private);
            chosen.extend((0..operation.observables.len()).filter(can_say));
            let best = chosen.iter().map(|&index| rank(index)).min();
            chosen.retain(|&index| Some(rank(index)) == best);
            chosen.truncate(MAX_STAND_IN_CHECKS);
        }
        if chosen.len() > MAX_CHECKS_AFTER_A_STEP {
            // What is left out here comes back if it is the only thing that shows a mutant.
            chosen.sort_by_key(|&index| {
                (index > 1 && is_blank(&first.after[index]), is_remote(&operation.observables[index]))
            });
            chosen.truncate(MAX_CHECKS_AFTER_A_STEP);
            chosen.sort();
        }
        checks.extend(chosen.into_iter().map(|observable| Check {
            position,
            observable,
            expected: first.after[observable].clone(),
            echoes: echoed_input(&inputs, position, &first.after[observable]),
            min_bytes: 0,
        }));
    }
    checks
}

/// The one input, up to the step at `position`, that a reading is a copy of. Small numbers agree by chance.
fn echoed_input(inputs: &[(InputPath, Reading)], position: usize, reading: &Reading) -> Option<InputPath> {
    let is_copy = |value: &Reading| match (value, reading) {
        (_, Reading::Int(-1..=1)) => false,
        (Reading::Bytes(given), Reading::Text(read)) => !given.is_empty() && given == read,
        _ => value == reading,
    };
    let mut copied = inputs.iter().filter(|(input, value)| input.position <= position && is_copy(value));
    match (copied.next(), copied.next()) {
        (Some((only, _)), None) => Some(only.clone()),
        _ => None,
    }
}

/// Whether a check can rely on a value, given its readings in runs that differ in what fresh memory held.
pub fn is_steady(space: &Space, test: &TestCase, observable: &Observable, readings: [&Reading; 2]) -> bool {
    *readings[0] != Reading::Missing && readings[0].same(readings[1]) && is_live(space, test, observable)
}

/// Whether an observable lies in a record that is reached through a member of another.
fn is_remote(observable: &Observable) -> bool {
    let is_hop =
        |segments: &[Segment]| matches!(segments, [Segment::Member(_), Segment::Item(_), Segment::Member(_)]);
    observable.is_indirect && observable.path.segments.windows(3).any(is_hop)
}

fn is_blank(reading: &Reading) -> bool {
    matches!(reading, Reading::Int(0) | Reading::Float(0.0) | Reading::Pointer(Target::Null))
}

/// Whether an observable holds a value. A union's member does only if the test itself uses that member.
fn is_live(space: &Space, test: &TestCase, observable: &Observable) -> bool {
    let Some((union, member)) = observable.union_member else { return true };
    let mut live = false;
    for step in &test.steps {
        space.program.walk_step(step, &mut |domain, value| {
            live |= matches!((space.program.shape(domain), value),
                (Shape::Union { identity, .. }, Value::Member(used, _)) if *identity == union && *used == member);
        });
    }
    live
}

/// Whether a stub jumped out of the call.
pub fn was_left(observables: &[Observable], readings: &StepReadings) -> bool {
    let left = observables.iter().position(|observable| observable.path.root == Root::Exit);
    left.is_some_and(|left| !readings.before[left].same(&readings.after[left]))
}
