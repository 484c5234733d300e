//! Writes the tests and the plot for what `worst` found, and says what they cost.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use casewright_engine::{Abort, Aborted, Costly, Space, fit_growth, with_checks};
use casewright_lang_c::{Analysis, BuiltWorker, CostlyTest, Measurement, Subject, Verifier, Worker, Writer};
use casewright_model::Cost;
use casewright_report::{AbortedCall, AtSize, Costs, HotLine, Input, Line, Plot, Worst};

use super::{Arguments, Found};
use crate::exit::Failure;
use crate::files::write_atomically;
use crate::owned_files;
use crate::session::Session;

const HOT_LINES: usize = 5;

/// The lines with most instructions if those are counted, and else with most steps.
fn hottest(analysis: &Analysis, costly: &Costly, counts_instructions: bool) -> Vec<HotLine> {
    let mut by_line: BTreeMap<u32, HotLine> = BTreeMap::new();
    for visit in &costly.visits {
        let Some(line) = analysis.line_of_place(visit.place) else { continue };
        let instructions = counts_instructions.then_some(0);
        let hot =
            by_line.entry(line).or_insert(HotLine { line, text: String::new(), steps: 0, instructions });
        hot.steps += visit.steps;
        hot.instructions = hot.instructions.map(|known| known + visit.instructions);
    }
    let mut lines: Vec<HotLine> = by_line.into_values().collect();
    lines.sort_by_key(|hot| std::cmp::Reverse(hot.instructions.unwrap_or(hot.steps)));
    lines.truncate(HOT_LINES);
    let source = String::from_utf8_lossy(analysis.source());
    for hot in &mut lines {
        hot.text = source.lines().nth(hot.line.saturating_sub(1) as usize).unwrap_or_default().trim().into();
    }
    lines
}

fn aborted_call(writer: &Writer, aborted: &Aborted, cost: Cost) -> AbortedCall {
    let cause = match aborted.cause {
        Abort::Fault(kind) => kind.name(),
        Abort::OutOfMemory => "too much memory",
    };
    AbortedCall {
        cause: cause.into(),
        code: writer.statements(&aborted.test),
        cost: (!aborted.is_unbounded(cost)).then_some(aborted.costs[cost as usize]),
    }
}

/// A worker's frames are far larger than real ones, so the stack is that of the optimised build.
fn cost_of(costly: &Costly, measured: Measurement, cost: Cost) -> Option<(String, u64)> {
    let figure = match cost {
        Cost::Stack => measured.stack_bytes?,
        Cost::Heap if costly.is_unfinished => return None,
        _ => costly.costs[cost as usize],
    };
    Some((cost.as_str().into(), figure))
}

fn plot(worst: &Worst) -> String {
    let panel = |cost: &String| {
        let line = |label: String, figure: &dyn Fn(&AtSize) -> Option<u64>| Line {
            label,
            points: worst
                .sizes
                .iter()
                .filter_map(|at| Some((f64::from(at.size), figure(at)? as f64)))
                .collect(),
        };
        let growth = worst.growth.get(cost).map_or(String::new(), |growth| format!(": {growth}"));
        vec![
            line(format!("{cost}, {} observed{growth}", if worst.best { "best" } else { "worst" }), &|at| {
                Some(worst.extreme(at, cost)?.0)
            }),
            line(format!("{cost}, typical"), &|at| at.typical.get(cost).copied()),
        ]
    };
    let title = format!("The cost of {}, on logarithmic axes", worst.function);
    Plot {
        title: &title,
        x_label: "size",
        panels: worst.costs.iter().map(panel).collect(),
        is_logarithmic: true,
        mark: None,
    }
    .to_svg()
}

impl Arguments {
    /// Leaves out the inputs that others beat once the stack is the real one.
    fn pareto_front<'a>(&self, all: Vec<(&'a Costly, Measurement)>) -> Vec<(&'a Costly, Measurement)> {
        let merits = |&(costly, measured): &(&Costly, Measurement)| -> Vec<i128> {
            let merit = |&cost: &Cost| {
                cost_of(costly, measured, cost)
                    .map_or(0, |(_, figure)| i128::from(figure) * if self.best { -1 } else { 1 })
            };
            self.cost.iter().map(merit).collect()
        };
        let mut all = all;
        all.sort_by_cached_key(|entry| std::cmp::Reverse((entry.0.is_unfinished, merits(entry))));
        let mut front: Vec<(&Costly, Measurement)> = Vec::new();
        for entry in all {
            let is_beaten = front
                .iter()
                .any(|kept| merits(kept).iter().zip(merits(&entry)).all(|(theirs, own)| *theirs >= own));
            front.extend((!is_beaten).then_some(entry));
        }
        front
    }

    fn write_tests(
        &self,
        verifier: &Verifier,
        subject: Subject,
        worst: &Worst,
        fronts: &[&Costly],
        path: &Path,
    ) -> Result<(), Failure> {
        let program = &verifier.analysis.program;
        let (space, mut worker) =
            (Space::new(Arc::clone(program)), Worker::start(Arc::clone(program), &verifier.worker.program)?);
        let mut checked = Vec::new();
        for costly in fronts.iter().filter(|costly| !costly.is_unfinished) {
            checked.extend(with_checks(&space, &mut worker, costly.test.clone(), subject.entry)?);
        }
        verifier.verify(&mut checked)?;
        let inputs = worst.sizes.iter().flat_map(|at| &at.inputs);
        let test = |(input, &costly): (&Input, &&'_ Costly)| {
            let checked = checked.iter().find(|own| own.test.steps[..own.cleanup] == costly.test.steps);
            let costs: Vec<String> = input
                .costs
                .iter()
                .map(|(cost, figure)| {
                    format!("{cost}: {}{figure}", if input.unfinished { "over " } else { "" })
                })
                .collect();
            let remark = if input.unfinished { ". It may run into the test's time limit" } else { "" };
            CostlyTest {
                name: input.test.clone(),
                comment: format!("The call of {} costs {}{remark}.", worst.function, costs.join(", ")),
                test: checked.map_or(&costly.test, |own| &own.test).clone(),
                checks: checked.map_or(Vec::new(), |own| own.checks.clone()),
                cleanup: costly.test.steps.len(),
            }
        };
        let title =
            format!("The {} observed inputs of {}", if self.best { "best" } else { "worst" }, worst.function);
        let suite =
            verifier.writer.costly_tests(&title, &inputs.zip(fronts).map(test).collect::<Vec<_>>(), path)?;
        owned_files::write(path, &suite.text, self.searching.force)
    }

    pub(super) fn describe(
        &self,
        session: &Session,
        analysis: &Analysis,
        worker: &BuiltWorker,
        subject: Subject,
        found: &[Found],
        path: &Path,
    ) -> Result<Worst, Failure> {
        let writer = Writer::new(&session.toolchain, analysis)?;
        let verifier =
            Verifier { toolchain: &session.toolchain, analysis, worker, writer: &writer, jobs: session.jobs };
        let typical_stack = self.cost.iter().position(|&cost| cost == Cost::Stack);
        let to_measure = found.iter().flat_map(|found| {
            found.extremes.front.iter().chain(typical_stack.and_then(|at| found.extremes.typical.get(at)))
        });
        let mut measurements = verifier
            .measure(subject.operation, &to_measure.map(|costly| &costly.test).collect::<Vec<_>>())?
            .into_iter();

        let (function, space) = (&session.sources.function[0], Space::new(Arc::clone(&analysis.program)));
        let costs = self.cost.iter().map(|cost| cost.as_str().into()).collect();
        let counts_instructions = self.cost.contains(&Cost::Instructions);
        // Steps are counted along with instructions, and are the same for every target.
        let reported: Vec<Cost> =
            self.cost.iter().copied().chain(counts_instructions.then_some(Cost::Steps)).collect();
        let mut worst = Worst {
            function: function.clone(),
            costs,
            best: self.best,
            limit: self.limit,
            target: analysis.target_name().filter(|_| counts_instructions),
            interrupted: session.is_interrupted(),
            ..Worst::default()
        };
        let mut fronts = Vec::new();
        for Found { size, extremes } in found {
            let front = self.pareto_front(extremes.front.iter().zip(&mut measurements).collect());
            let mut typical = |(&cost, costly): (&Cost, &Costly)| {
                cost_of(
                    costly,
                    if cost == Cost::Stack { measurements.next()? } else { Measurement::default() },
                    cost,
                )
            };
            let typical: Costs = self.cost.iter().zip(&extremes.typical).filter_map(&mut typical).collect();
            let input = |(&(costly, measured), number): (&(&Costly, Measurement), usize)| Input {
                test: format!(
                    "test_{function}_at_size_{size}{}",
                    if front.len() > 1 { format!("_{number}") } else { String::new() }
                ),
                code: writer.statements(&costly.test),
                costs: reported.iter().filter_map(|&cost| cost_of(costly, measured, cost)).collect(),
                unfinished: costly.is_unfinished,
                nanoseconds: measured.nanoseconds,
                hottest: hottest(analysis, costly, counts_instructions),
                growth: costly
                    .steep_growth
                    .iter()
                    .map(|(name, growth)| (name.clone(), growth.name().into()))
                    .collect(),
                needs: space
                    .relaxations(&costly.test)
                    .iter()
                    .map(|relaxation| relaxation.need().into())
                    .collect(),
            };
            worst.sizes.push(AtSize {
                size: *size,
                runs: extremes.runs,
                typical,
                inputs: front.iter().zip(1..).map(input).collect(),
                aborted: extremes
                    .aborted
                    .as_ref()
                    .map(|aborted| aborted_call(&writer, aborted, self.cost[0])),
            });
            fronts.extend(front.iter().map(|(costly, _)| *costly));
        }
        for cost in worst.costs.clone() {
            let extremes: Vec<(u32, (u64, bool))> =
                worst.sizes.iter().filter_map(|at| Some((at.size, worst.extreme(at, &cost)?))).collect();
            let points: Vec<(u32, u64)> =
                extremes.iter().map(|&(size, (figure, _))| (size, figure)).collect();
            let is_cut_off = extremes.iter().any(|(_, (_, unfinished))| *unfinished);
            // A call that was stopped, or that could not be measured, is not known to keep to any limit.
            worst.exceeds_limit |= self.limit.is_some_and(|limit| {
                let mut aborted = worst.sizes.iter().filter_map(|at| at.aborted.as_ref());
                is_cut_off
                    || aborted.any(|call| call.cost.is_none_or(|cost| cost > limit))
                    || points.len() < worst.sizes.len()
                    || points.iter().any(|&(_, figure)| figure > limit)
            });
            worst.growth.extend(fit_growth(&points, is_cut_off).map(|growth| (cost, growth.name().into())));
        }
        self.write_tests(&verifier, subject, &worst, &fronts, path)?;
        if worst.sizes.len() > 1 {
            let path = path.with_extension("svg");
            write_atomically(&path, plot(&worst).as_bytes())?;
            worst.plot = Some(path.display().to_string());
        }
        Ok(worst)
    }
}
