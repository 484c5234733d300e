//! Runs one test case on the closures, and notes what they do.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use casewright_model::{
    Ending, Fault, FaultKind, Hit, MutantId, Reading, SiteId, Step, StepReadings, TestCase, Trace,
    Value,
};
use casewright_subject::Focus;

use crate::code::{Input, ObjectRole};
use crate::unit::{Property, RESULT, Unit};

/// The setting in which code runs. Real code can behave differently in each, so a closure may too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Build {
    /// An executor runs it for the search.
    Search,
    /// A written test runs it.
    Written,
    /// A written test runs it after a change that is no behaviour, such as a shift of its lines.
    Shifted,
    /// The file that the user gets runs it.
    Handover,
}

/// The state of one run.
pub struct Machine<'a> {
    unit: &'a Unit,
    build: Build,
    mutant: Option<MutantId>,
    fuel: u32,
    variables: Vec<i64>,
    /// The objects that exist, by the id of the step that made each.
    objects: BTreeMap<u8, i64>,
    last_site: SiteId,
    /// All but the hits and the digest.
    pub trace: Trace,
    pub site_hits: BTreeMap<SiteId, Hit>,
    /// Each holds where its mutant would have given another result.
    pub mutant_hits: BTreeMap<MutantId, Hit>,
    /// How often the last call of the function whose cost is measured came to each site.
    pub visits: BTreeMap<SiteId, u64>,
}

/// What a closure sees of its call.
pub struct Call<'a, 'b> {
    machine: &'a mut Machine<'b>,
    step: &'a Step,
}

/// Adds one evaluation to a site's hit, which keeps the evaluation that came closest to the missing outcome.
fn record(hits: &mut BTreeMap<SiteId, Hit>, holds: bool, evaluation: Hit) {
    let hit = hits.entry(evaluation.site).or_insert(evaluation);
    if !hit.took(holds) && hit.took(!holds) {
        *hit = Hit { counts: hit.counts, distance: 0, ..evaluation };
    } else if evaluation.distance < hit.distance {
        *hit = Hit { counts: hit.counts, ..evaluation };
    }
    let count = &mut hit.counts[usize::from(holds)];
    *count = count.saturating_add(1);
}

/// The bytes of a buffer, with the zeros at its end.
pub fn bytes_of(value: &Value) -> Vec<u8> {
    let Value::Bytes { head, len } = value else { return Vec::new() };
    let mut bytes = head.clone();
    bytes.resize(*len as usize, 0);
    bytes
}

impl Call<'_, '_> {
    /// An integer argument, or the number that an object's constructor returned.
    pub fn int(&self, index: usize) -> i64 {
        match &self.step.arguments[index] {
            Value::Object(reference) => self.machine.objects[&reference.step],
            value => value.as_int() as i64,
        }
    }

    pub fn bytes(&self, index: usize) -> Vec<u8> {
        bytes_of(&self.step.arguments[index])
    }

    pub fn variable(&mut self, name: &str) -> &mut i64 {
        let index = self.machine.unit.code.variables.iter().position(|own| *own == name);
        &mut self.machine.variables[index.expect("the code declares the variable")]
    }

    pub fn build(&self) -> Build {
        self.machine.build
    }

    /// The ending of a run that faults after the last condition.
    pub fn fault(&self, kind: FaultKind) -> Ending {
        self.machine.fault(kind)
    }

    /// Evaluates a declared condition on these operands. It costs fuel, so an endless loop ends here.
    pub fn holds(&mut self, text: &str, left: i64, right: i64) -> Result<bool, Ending> {
        let machine = &mut *self.machine;
        let unit = machine.unit;
        let conditions = &unit.code.functions[self.step.operation].conditions;
        let index = conditions.iter().position(|condition| condition.comparison.text == text);
        let index = index.expect("the function declares the condition");
        let site = unit.entries[self.step.operation] + 1 + index as SiteId;
        machine.visit(self.step, site)?;

        let operator = conditions[index].comparison.operator;
        let original = operator.holds(left, right);
        let operands = [left as u64, right as u64];
        let evaluation = Hit { distance: operator.distance(left, right), operands, ..machine.hit_at(site) };
        record(&mut machine.site_hits, original, evaluation);

        let mut result = original;
        for (mutation, mutant) in unit.mutations.iter().zip(0..).filter(|(own, _)| own.site == site) {
            let mutated = mutation.operator.holds(left, right);
            let evaluation = Hit { site: mutant, distance: left.abs_diff(right).max(1), ..evaluation };
            record(&mut machine.mutant_hits, mutated != original, evaluation);
            if machine.mutant == Some(mutant) {
                result = mutated;
            }
        }
        Ok(result)
    }
}

impl<'a> Machine<'a> {
    /// Runs a test from the initial state, with one mutant switched on or none.
    pub fn run(unit: &'a Unit, test: &TestCase, build: Build, mutant: Option<MutantId>, fuel: u32) -> Self {
        let mut machine = Self {
            unit,
            build,
            mutant,
            fuel,
            variables: vec![0; unit.code.variables.len()],
            objects: BTreeMap::new(),
            last_site: 0,
            trace: Trace { size: size_of(test), ..Trace::default() },
            site_hits: BTreeMap::new(),
            mutant_hits: BTreeMap::new(),
            visits: BTreeMap::new(),
        };
        for (step, position) in test.steps.iter().zip(0..) {
            machine.trace.last_step = position;
            if let Err(ending) = machine.run_step(step) {
                machine.trace.ending = ending;
                break;
            }
        }
        machine.trace.live_blocks = machine.objects.len() as u32;
        machine
    }

    /// A hash of what was read after each step.
    pub fn digest(&self) -> u32 {
        let mut hasher = DefaultHasher::new();
        for reading in self.trace.readings.iter().flat_map(|step| &step.after) {
            if let Reading::Int(value) = reading {
                value.hash(&mut hasher);
            }
        }
        hasher.finish() as u32
    }

    fn hit_at(&self, site: SiteId) -> Hit {
        Hit { site, step: self.trace.last_step, ..Hit::default() }
    }

    fn fault(&self, kind: FaultKind) -> Ending {
        Ending::Fault(Fault { kind, places: [self.last_site; 2] })
    }

    fn is_measured(&self, step: &Step) -> bool {
        matches!(&self.unit.focus, Focus::Cost(focus) if focus.operation == step.operation)
    }

    fn visit(&mut self, step: &Step, site: SiteId) -> Result<(), Ending> {
        self.last_site = site;
        if self.is_measured(step) {
            *self.visits.entry(site).or_default() += 1;
        }
        if self.trace.fuel_used >= self.fuel {
            return Err(self.fault(FaultKind::Hang));
        }
        self.trace.fuel_used += 1;
        Ok(())
    }

    fn read(&self, result: Reading) -> Vec<Reading> {
        let variables = self.variables.iter().map(|&value| Reading::Int(value.into()));
        [result].into_iter().chain(variables).collect()
    }

    fn has_objects_for(&self, step: &Step) -> bool {
        let parameters = &self.unit.code.functions[step.operation].parameters;
        parameters.iter().zip(&step.arguments).all(|(parameter, argument)| match argument {
            Value::Object(reference) => self.objects.contains_key(&reference.step),
            _ => !matches!(parameter.input, Input::Object),
        })
    }

    fn run_step(&mut self, step: &Step) -> Result<(), Ending> {
        let before = self.read(Reading::Missing);
        let mut after = Vec::new();
        for _ in 0..step.repeat {
            after = self.call(step)?;
        }
        let success = &self.unit.program.operations[step.operation].success;
        if success.as_ref().is_some_and(|success| !success.holds(&after)) {
            self.trace.failed_steps.insert(self.trace.last_step.into());
        }
        self.trace.readings.push(StepReadings { before, after });
        Ok(())
    }

    /// Gives the readings after the call.
    fn call(&mut self, step: &Step) -> Result<Vec<Reading>, Ending> {
        if !self.has_objects_for(step) {
            return Err(Ending::Abandoned);
        } else if self.is_measured(step) {
            self.visits.clear();
        }
        let unit = self.unit;
        let function = &unit.code.functions[step.operation];
        let property = unit.property.as_ref().filter(|property| property.operation == step.operation);
        let entry = self.hit_at(unit.entries[step.operation]);
        record(&mut self.site_hits, true, entry);
        self.visit(step, entry.site)?;

        if let Some(property) = property {
            let calling = Hit { counts: [0, 1], operands: [1, 0], ..self.hit_at(property.calling) };
            self.site_hits.insert(property.calling, calling);
        }
        let result = (function.body)(&mut Call { machine: self, step })?;
        if let Some(property) = property {
            self.site_hits.remove(&property.calling);
            self.judge(property, result);
        }

        match (function.object_role, step.arguments.first()) {
            (ObjectRole::Constructor, _) if result > 0 => self.objects.insert(step.id, result),
            (ObjectRole::Destructor, Some(Value::Object(reference))) => self.objects.remove(&reference.step),
            _ => None,
        };
        Ok(self.read(Reading::Int(result.into())))
    }

    /// The distance to a violation is the bits of the margin.
    fn judge(&mut self, property: &Property, result: i64) {
        let value = if property.observable == RESULT { result } else { self.variables[property.observable - 1] };
        let margin = value.abs_diff(property.bound) as f64;
        let evaluation = Hit { distance: margin.to_bits().max(1), ..self.hit_at(property.violation) };
        record(&mut self.site_hits, !property.operator.holds(value, property.bound), evaluation);
    }
}

/// Grows with the steps, and with the digits and bytes of their arguments.
fn size_of(test: &TestCase) -> u32 {
    const SIZE_OF_A_STEP: u32 = 8;
    let size = |value: &Value| match value {
        Value::Int(number) => 1 + number.unsigned_abs().checked_ilog10().unwrap_or(0),
        _ => value.buffer_len().unwrap_or(0),
    };
    test.steps.iter().map(|step| SIZE_OF_A_STEP + step.arguments.iter().map(size).sum::<u32>()).sum()
}
