//! Starts executors, and writes and tries the tests of one unit.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use casewright_model::{
    Aim, Check, Death, Ending, Executors, Fault, Finding, Location, MutantExecutor, MutantId, Program,
    Reading, Stop, SuiteTest, TestCase, Trace,
};
use casewright_subject::{
    CommentStyle, Confirmed, CostMeter, Counterexample, Draft, FileOutcome, Focus, Harness, Kill,
    Measurement, Occasion, OutputFile, Replay, Replayer, Result, Series, Statement, SuiteFiles, TestFailure,
    TestOutcome, located, relative,
};

use crate::executor::{ClosureExecutor, Probes};
use crate::machine::{Build, Machine};
use crate::script::{self, Expectation, Script};
use crate::unit::Unit;

/// What a written test may spend. It stands for the time limit of a real one.
const TEST_FUEL: u32 = 200_000;

pub struct ClosureHarness(pub Arc<Unit>);

fn reading_for<'a>(trace: &'a Trace, expectation: &Expectation) -> Option<&'a Reading> {
    Some(&trace.readings.get(expectation.position)?.after[expectation.observable])
}

impl ClosureHarness {
    fn run(&self, test: &TestCase, build: Build, mutant: Option<MutantId>) -> Machine<'_> {
        Machine::run(&self.0, test, build, mutant, TEST_FUEL)
    }

    /// Reads a test's text and runs it.
    fn try_test(&self, draft: &Draft, build: Build) -> TestOutcome {
        let mut outcome = TestOutcome::default();
        let Some(script) = Script::read(&self.0, draft) else {
            outcome.failure = Some(TestFailure::DoesNotBuild(format!("{} cannot be read", draft.name)));
            return outcome;
        };
        let trace = self.run(&script.test, build, None).trace;
        let mut fails = trace.ending != Ending::Returned;
        for expectation in &script.expectations {
            let Some(&Reading::Int(value)) = reading_for(&trace, expectation) else { continue };
            if value != expectation.value {
                let operation = &self.0.program.operations[script.test.steps[expectation.position].operation];
                let path = &operation.observables[expectation.observable].path;
                outcome.messages.push(format!("{path} was {}, and is now {value}", expectation.value));
                outcome.failed_checks.extend(expectation.check);
                fails |= expectation.check.is_none();
            }
        }
        outcome.failure = fails.then(|| TestFailure::Fails(format!("{} fails", draft.name)));
        outcome
    }

    fn death(&self, script: &Script, mutant: MutantId) -> Option<Death> {
        let trace = self.run(&script.test, Build::Written, Some(mutant)).trace;
        let differs = |own: &Expectation| reading_for(&trace, own) != Some(&Reading::Int(own.value));
        match trace.ending {
            Ending::Returned | Ending::Abandoned => {
                script.expectations.iter().any(differs).then_some(Death::Check)
            }
            _ if trace.ran_dry() => Some(Death::Timeout),
            _ => Some(Death::Crash),
        }
    }

    fn file_of_one(&self, name: &str, test: &TestCase, path: &Path) -> Result<OutputFile> {
        let statements = script::write_steps(&self.0, test, &[]);
        Ok(self.assemble(&[Draft { name: name.into(), statements, ..Draft::default() }], path)?.suite)
    }
}

impl Harness for ClosureHarness {
    fn start(&self, _program: &Arc<Program>) -> io::Result<Executors> {
        let executor = |probes| Box::new(ClosureExecutor::new(&self.0, probes)) as Box<dyn MutantExecutor>;
        Ok(Executors {
            plain: executor(Probes::Sites),
            mutants: (!self.0.mutations.is_empty()).then(|| executor(Probes::Mutants)),
            costs: matches!(self.0.focus, Focus::Cost(_)).then(|| executor(Probes::Counters)),
        })
    }

    fn locate(&self, faults: &[Fault]) -> Vec<Option<Location>> {
        let Unit { program, catalog, .. } = &*self.0;
        let locate = |&Fault { places: [site, _], .. }: &Fault| {
            let function = catalog.function_name(program.sites[site as usize].function).into();
            Some(Location { file: catalog.file.clone(), line: catalog.site(site).line, function })
        };
        faults.iter().map(locate).collect()
    }

    fn describe_stops(&self, stops: &[(Ending, Stop)]) -> Vec<String> {
        let describe = |(ending, _): &(Ending, Stop)| match ending {
            Ending::Fault(fault) => format!("end in a fault: {}", fault.kind.name()),
            _ => "stop".into(),
        };
        stops.iter().map(describe).collect()
    }

    fn write_test(&self, test: &SuiteTest) -> Draft {
        let Unit { program, catalog, .. } = &*self.0;
        let (function, comment) = match test.aim {
            Aim::Goal(goal) => (program.function_of(goal), catalog.site(goal.site()).goal_name(goal.holds())),
            Aim::Kill(mutant) => {
                (program.mutants[mutant as usize].function, catalog.mutants[mutant as usize].name.clone())
            }
        };
        let section = catalog.function_name(function).to_string();
        let suffix = if test.failed_steps.is_empty() { "" } else { "_fails" };
        let statements = script::write_steps(&self.0, &test.test, &test.checks);
        Draft { name: format!("test_{section}{suffix}"), section, is_private: false, comment, statements }
    }

    fn assemble(&self, drafts: &[Draft], path: &Path) -> Result<SuiteFiles> {
        let suite = located(path);
        let source = relative(suite.parent().unwrap_or(&suite), &located(&self.0.catalog.file));
        let (text, test_lines) = script::write_file(&source.to_string_lossy(), drafts);
        let suite = OutputFile { path: path.into(), text, comment_style: CommentStyle::Hash };
        Ok(SuiteFiles { suite, test_lines, companions: Vec::new() })
    }

    fn try_suite(&self, drafts: &[Draft], occasion: Occasion) -> Result<Vec<TestOutcome>> {
        let try_new = |draft| {
            let written = self.try_test(draft, Build::Written);
            let incidental_checks =
                &self.try_test(draft, Build::Shifted).failed_checks - &written.failed_checks;
            TestOutcome { incidental_checks, ..written }
        };
        Ok(match occasion {
            Occasion::New => drafts.iter().map(try_new).collect(),
            Occasion::Stored { .. } => {
                drafts.iter().map(|draft| self.try_test(draft, Build::Written)).collect()
            }
            Occasion::Handover(path) => {
                let read_back = script::read_file(&self.assemble(drafts, path)?.suite.text);
                read_back.iter().map(|draft| self.try_test(draft, Build::Handover)).collect()
            }
        })
    }

    fn try_file(&self, suite: &Path) -> Result<FileOutcome> {
        let mut failed = BTreeMap::new();
        for draft in script::read_file(&std::fs::read_to_string(suite)?) {
            let outcome = self.try_test(&draft, Build::Handover);
            match outcome.failure {
                Some(TestFailure::DoesNotBuild(_)) => {
                    return Ok(FileOutcome::Unusable("cannot be read".into()));
                }
                Some(TestFailure::Fails(_)) => drop(failed.insert(draft.name, outcome.messages)),
                None => {}
            }
        }
        Ok(FileOutcome::Ran(failed))
    }

    fn confirm(&self, findings: Vec<Finding>, _warn: &mut dyn FnMut(String)) -> Result<Vec<Confirmed>> {
        let faults = |finding: &Finding| {
            matches!(self.run(&finding.test, Build::Written, None).trace.ending, Ending::Fault(_))
        };
        Ok(findings
            .into_iter()
            .filter(faults)
            .map(|finding| Confirmed { finding, command: String::new() })
            .collect())
    }

    fn reproducer(&self, confirmed: &Confirmed, path: &Path) -> Result<OutputFile> {
        self.file_of_one("reproducer", &confirmed.finding.test, path)
    }

    fn judge_mutants(&self, drafts: &[Draft], suspects: &[Vec<usize>]) -> Result<Vec<Option<Kill>>> {
        let scripts: Vec<Option<Script>> = drafts.iter().map(|draft| Script::read(&self.0, draft)).collect();
        let first_kill = |(tests, mutant): (&Vec<usize>, MutantId)| {
            tests
                .iter()
                .find_map(|&test| Some(Kill { test, death: self.death(scripts[test].as_ref()?, mutant)? }))
        };
        Ok(suspects.iter().zip(0..).map(first_kill).collect())
    }

    fn cost_meter(&self) -> Option<&dyn CostMeter> {
        Some(self)
    }

    fn replayer(&self) -> Option<&dyn Replayer> {
        Some(self)
    }
}

impl CostMeter for ClosureHarness {
    /// Closures have no stack or time worth measuring.
    fn measure(&self, tests: &[&TestCase]) -> Result<Vec<Measurement>> {
        Ok(vec![Measurement::default(); tests.len()])
    }

    fn write_steps(&self, test: &TestCase, checks: &[Check], _cleanup: usize) -> Vec<Statement> {
        script::write_steps(&self.0, test, checks)
    }

    fn assemble_examples(&self, _title: &str, drafts: &[Draft], path: &Path) -> Result<OutputFile> {
        Ok(self.assemble(drafts, path)?.suite)
    }
}

impl Replayer for ClosureHarness {
    fn replay(&self, counterexample: &Counterexample, path: &Path) -> Result<Option<Replay>> {
        let Some(property) = &self.0.property else { return Ok(None) };
        let machine = self.run(counterexample.test, Build::Written, None);
        let is_shown = match machine.trace.ending {
            Ending::Fault(fault) => counterexample.fault == Some(fault.kind),
            _ => machine.site_hits.get(&property.violation).is_some_and(|hit| hit.took(true)),
        };
        if !is_shown {
            return Ok(None);
        }
        let watched = machine.trace.readings.iter().map(|step| match step.after[property.observable] {
            Reading::Int(value) => value as f64,
            _ => f64::NAN,
        });
        let title =
            self.0.program.operations[property.operation].observables[property.observable].path.to_string();
        let length = counterexample.test.steps.len();
        Ok(Some(Replay {
            test: self.file_of_one("violation", counterexample.test, path)?,
            series: vec![Series { title, group: 0, values: watched.collect() }],
            step: length,
            length,
        }))
    }
}
