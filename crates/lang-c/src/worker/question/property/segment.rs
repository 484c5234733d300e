//! A scenario as the search and the worker see it: a test case is a list of segments. Each has a length, and for
//! each signal a shape with its three numbers.

use casewright_model::{Field, FloatDomain, IntDomain, Operation, Shape};

use super::monitor::Code;
use super::scenario::{Call, Scenario};
use crate::infer::contract::{Binding, Form, Typed};
use crate::read::syntax::TypeKind;
use crate::worker::question::UnitBuilder;

pub const SHAPES: [&str; 4] = ["CONSTANT", "STEP", "RAMP", "SINE"];
pub const SIGNALS: &str = include_str!("../../../../support/signals.c");

impl UnitBuilder<'_> {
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
        domains.push(casewright_model::Domain { size: interface.types[ty].size, shape });
        operation.parameters.push(Field { name, domain: domains.len() - 1 });
    }

    /// Makes a segment the only operation. Its parameters are its length, four for each signal, and the constants,
    /// of which only the first segment's count.
    pub(super) fn run_only(&mut self, scenario: &Scenario, code: &Code) {
        let reaches = (0..self.instrumented.functions.len() as u32).collect();
        let mut segment =
            Operation { name: "segment".into(), is_segment: true, reaches, ..Operation::default() };
        let steps = i128::from(scenario.steps);
        let count = |hints: &[i128]| {
            Shape::Int(IntDomain { min: 1, max: steps, choices: Vec::new(), hints: hints.to_vec() })
        };
        self.add_parameter(
            &mut segment,
            "cw_length".into(),
            count(&[steps / 2, steps / 4, steps / 8, steps / 16, steps / 32]),
        );
        let mut settings = String::new();
        for (index, signal) in scenario.signals.iter().enumerate() {
            // An enumeration has no values between its own.
            let shapes = if matches!(&signal.values, Shape::Int(int) if !int.choices.is_empty()) {
                2
            } else {
                SHAPES.len() as i128
            };
            let shape = Shape::Int(IntDomain {
                min: 0,
                max: shapes - 1,
                choices: (0..shapes).collect(),
                hints: Vec::new(),
            });
            let parts = [
                ("shape", shape),
                ("from", signal.values.clone()),
                ("to", signal.values.clone()),
                ("period", count(&[])),
            ];
            let names = parts.each_ref().map(|(part, _)| format!("cw_{part}{index}")).join(",");
            parts.into_iter().for_each(|(part, values)| {
                self.add_parameter(&mut segment, format!("cw_{part}{index}"), values)
            });
            settings +=
                &signal.set(&format!("signal_at((struct signal_part){{{names}}}, cw_elapsed, cw_length)"));
        }
        let mut constants = String::new();
        for (index, constant) in scenario.constants.iter().enumerate() {
            self.add_parameter(&mut segment, format!("cw_constant{index}"), constant.values.clone());
            constants += &constant.define(&format!("cw_constant{index}"));
        }
        let objects: String =
            scenario.objects.iter().map(|(_, declaration)| format!("static {declaration};")).collect();
        let Code { assumed, olds, before, after, start: [before_inits, after_inits], end } = code;
        let statements =
            |calls: &[Call]| -> String { calls.iter().map(|call| call.spelt_with(&call.function)).collect() };
        let setup = scenario.setup.concat();
        let inits = statements(&scenario.inits);
        let calls = statements(&scenario.calls);
        let variables = scenario.step_variables().concat();
        let body = format!(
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
        );
        self.declarations += &format!(
            "{}#define cos __builtin_cos\n#define llround __builtin_llround\n{SIGNALS}",
            scenario.externals
        );
        self.program.operations = vec![segment];
        let around = [body, String::new()];
        self.interface.bindings = vec![Binding {
            form: Form::Segment,
            result: None,
            preconditions: Vec::new(),
            around,
            watched: Vec::new(),
        }];
    }
}
