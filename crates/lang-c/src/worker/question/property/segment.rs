//! A scenario as the search and the worker see it: a test case is a list of segments. Each has a length, and for
//! each signal a shape with its three numbers.

use casewright_model::{Domain, Field, FloatDomain, IntDomain, Operation, Shape, Step, Value};

use super::monitor::MonitorCode;
use super::scenario::{Scenario, ScenarioCall, Signal};
use crate::infer::contract::{Binding, Form, Typed};
use crate::read::syntax::TypeKind;
use crate::worker::question::UnitBuilder;

/// The shapes that a signal can have within a segment, by their numbers in [`SIGNALS`].
pub const SHAPES: [&str; 4] = ["CONSTANT", "STEP", "RAMP", "SINE"];
/// The C that computes a signal's value, for workers and written tests alike.
pub const SIGNALS: &str = include_str!("../../../../support/signals.c");

/// The parameters that a segment has for each signal, in the order of `struct signal_part`.
const SIGNAL_PARTS: [&str; 4] = ["shape", "from", "to", "period"];

/// The arguments of one segment, by what they are for.
pub struct SegmentArguments<'a> {
    pub length: &'a Value,
    /// The [`SIGNAL_PARTS`] of each signal.
    pub signals: &'a [[Value; SIGNAL_PARTS.len()]],
    /// The value of each constant. Only those of the first segment count.
    pub constants: &'a [Value],
}

impl<'a> SegmentArguments<'a> {
    pub fn of(scenario: &Scenario, segment: &'a Step) -> Self {
        let (signals, constants) =
            segment.arguments[1..].split_at(SIGNAL_PARTS.len() * scenario.signals.len());
        Self { length: &segment.arguments[0], signals: signals.as_chunks().0, constants }
    }
}

/// The numbers of the shapes that a signal can have.
fn shapes_of(signal: &Signal) -> Shape {
    // An enumeration has no values between its own, so it is only constant or steps.
    let is_enumeration = matches!(&signal.values, Shape::Int(int) if !int.choices.is_empty());
    let count = if is_enumeration { 2 } else { SHAPES.len() as i128 };
    Shape::Int(IntDomain { min: 0, max: count - 1, choices: (0..count).collect(), hints: Vec::new() })
}

/// The statements of the thunk that runs one segment. The first segment also starts the scenario.
fn segment_body(scenario: &Scenario, monitor: &MonitorCode) -> String {
    let MonitorCode { assumed, olds, before, after, before_inits, after_inits, end } = monitor;
    let mut settings = String::new();
    for (index, signal) in scenario.signals.iter().enumerate() {
        let parts = SIGNAL_PARTS.map(|part| format!("cw_{part}{index}")).join(",");
        settings +=
            &signal.set(&format!("signal_at((struct signal_part){{{parts}}}, cw_elapsed, cw_length)"));
    }
    let mut constants = String::new();
    for (index, constant) in scenario.constants.iter().enumerate() {
        constants += &constant.define(&format!("cw_constant{index}"));
    }
    let objects: String =
        scenario.objects.iter().map(|object| format!("static {};", object.declaration)).collect();
    let statements = |calls: &[ScenarioCall]| -> String {
        calls.iter().map(|call| call.spelt_with(&call.function)).collect()
    };
    let setup = scenario.setup.concat();
    let inits = statements(&scenario.inits);
    let calls = statements(&scenario.calls);
    let variables = scenario.step_variables().concat();
    let steps = scenario.steps;
    format!(
        "{objects} static long cw_step; static int cw_has_started; long cw_elapsed;
if (!cw_has_started++) {{\n{before_inits}{constants}{setup}{inits}{after_inits}}}
{variables}
for (cw_elapsed = 0; cw_elapsed < cw_length && cw_step < {steps}; cw_elapsed++, cw_step++) {{
{olds}
{settings}
if (!{assumed}) {{ cw_step = {steps}; break; }}
{before}\n{calls}\n{after}
cw_tick(cw_length, cw_elapsed + 1);
if (cw_step + 1 == {steps}) {end}
}}"
    )
}

impl UnitBuilder<'_> {
    /// Gives an operation a further parameter, which is a number of this shape.
    fn add_parameter(&mut self, operation: &mut Operation, name: String, shape: Shape) {
        let interface = &mut self.interface;
        let ty = match &shape {
            Shape::Float(FloatDomain { single: true, .. }) => {
                interface.types.add(TypeKind::Float, Some("float"), 4)
            }
            Shape::Float(_) => interface.types.add(TypeKind::Float, Some("double"), 8),
            _ => interface.types.add(TypeKind::Int { signed: true, plain_char: false }, Some("long"), 8),
        };
        interface.typed.push(Typed { ty, holder: None });
        let domains = &mut self.program.domains;
        domains.push(Domain { size: interface.types[ty].size, shape });
        operation.parameters.push(Field { name, domain: domains.len() - 1 });
    }

    /// The operation that runs one segment. Its parameters are in the order of [`SegmentArguments`].
    fn segment_operation(&mut self, scenario: &Scenario) -> Operation {
        let reaches = (0..self.instrumented.functions.len() as u32).collect();
        let mut segment =
            Operation { name: "segment".into(), is_segment: true, reaches, ..Operation::default() };
        let steps = i128::from(scenario.steps);
        let step_count =
            |hints: Vec<i128>| Shape::Int(IntDomain { min: 1, max: steps, choices: Vec::new(), hints });
        let likely_lengths = vec![steps / 2, steps / 4, steps / 8, steps / 16, steps / 32];
        self.add_parameter(&mut segment, "cw_length".into(), step_count(likely_lengths));
        for (index, signal) in scenario.signals.iter().enumerate() {
            let domains =
                [shapes_of(signal), signal.values.clone(), signal.values.clone(), step_count(Vec::new())];
            for (part, values) in SIGNAL_PARTS.into_iter().zip(domains) {
                self.add_parameter(&mut segment, format!("cw_{part}{index}"), values);
            }
        }
        for (index, constant) in scenario.constants.iter().enumerate() {
            self.add_parameter(&mut segment, format!("cw_constant{index}"), constant.values.clone());
        }
        segment
    }

    /// Makes a segment of this scenario the program's only operation.
    pub(super) fn run_only_segments(&mut self, scenario: &Scenario, monitor: &MonitorCode) {
        self.program.operations = vec![self.segment_operation(scenario)];
        self.declarations += &scenario.externals;
        self.declarations += "#define cos __builtin_cos\n#define llround __builtin_llround\n";
        self.declarations += SIGNALS;
        self.interface.bindings = vec![Binding {
            form: Form::Segment,
            result: None,
            preconditions: Vec::new(),
            around: [segment_body(scenario, monitor), String::new()],
            watched: Vec::new(),
        }];
    }
}
