//! Runs the answers of `worst` and `falsify` as the user's compiler builds them, from the untouched source.

use std::path::Path;
use std::time::Duration;

use casewright_exec::Captured;
use casewright_model::{FaultKind, OperationId, TestCase};
use casewright_subject::{Counterexample, Error, Measurement, Replay, Result, Series};

use super::{Build, Verifier};
use crate::read::tools::{excerpt, run_for};
use crate::worker::question::property::{Property, find_breach};
use crate::write::c_file;
use crate::write::trace::{ROW, SAMPLES};

/// A test limits its own processor time. This only ends one that is blocked, and gives no verdict.
const TIME_LIMIT: Duration = Duration::from_secs(300);

/// What a tracing test printed.
#[derive(Default)]
struct Printed {
    rows: Vec<Vec<f64>>,
    /// For each of the property's samples, its truth at each step.
    samples: Vec<Vec<bool>>,
}

impl Printed {
    fn read(output: &str) -> Self {
        let mut printed = Self::default();
        for line in output.lines() {
            let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
            let values = rest.split_whitespace().map(|value| value.parse().unwrap_or(f64::NAN));
            if word == SAMPLES {
                for (index, value) in values.enumerate() {
                    printed.samples.resize(printed.samples.len().max(index + 1), Vec::new());
                    printed.samples[index].push(value != 0.0);
                }
            } else if word == ROW {
                printed.rows.push(values.collect());
            } else if word.strip_prefix(ROW) == Some("+")
                && let Some(row) = printed.rows.last_mut()
            {
                row.extend(values);
            }
        }
        printed
    }
}

impl Verifier<'_> {
    /// Builds a text, and gives what runs it with some arguments.
    fn program(
        &self,
        build: Build,
        source: &Path,
        text: &str,
    ) -> Result<impl Fn(&[String]) -> Result<Captured> + use<'_>> {
        std::fs::write(source, text)?;
        // Binding a symbol on its first call would take stack and time.
        let flags = ["-Wl,-z,now".to_string()];
        let objects = if build == Build::Sanitized {
            self.workers.linked_objects.clone()
        } else {
            self.plain_objects()?
        };
        let program = self
            .build_with(build, &flags, source, &objects)?
            .map_err(|messages| Error::Tool(format!("the test does not build:\n{}", excerpt(&messages))))?;
        Ok(move |arguments: &[String]| {
            let output = run_for(self.command(&program, build, false).args(arguments), TIME_LIMIT)?;
            match output.status {
                Some(_) => Ok(output),
                None => {
                    Err(Error::Tool(format!("a written test did not end within {} s", TIME_LIMIT.as_secs())))
                }
            }
        })
    }

    pub fn measure(&self, subject: OperationId, tests: &[&TestCase]) -> Result<Vec<Measurement>> {
        let source = self.unit.code.work.join("measured.c");
        let run =
            self.program(Build::Optimised, &source, &self.writer.measuring_program(subject, tests, &source))?;
        let measure = |number: usize| {
            let output = run(&[format!("test_{number}")])?.stdout;
            let mut figures =
                output.lines().filter_map(|line| line.split_once("cw_measure ")?.1.parse().ok());
            let stack_bytes = figures.next();
            let mut times = figures.collect::<Vec<u64>>();
            times.sort_unstable();
            Ok(Measurement { stack_bytes, nanoseconds: times.get(times.len() / 2).copied() })
        };
        (0..tests.len()).map(measure).collect()
    }

    /// Gives none unless the test, which is to go to `path`, fails.
    pub fn replay(
        &self,
        claimed: &Property,
        counterexample: &Counterexample,
        path: &Path,
    ) -> Result<Option<Replay>> {
        let source = self.unit.code.work.join("violation.c");
        let build = match counterexample.fault {
            None | Some(FaultKind::Hang) => Build::Plain,
            Some(_) => Build::Sanitized,
        };
        let failing = self.writer.violation(claimed, counterexample, false, &source);
        if self.program(build, &source, &failing.text)?(&[])?.success() {
            return Ok(None);
        }
        let tracing = self.writer.violation(claimed, counterexample, true, &source);
        let Printed { mut rows, samples } =
            Printed::read(&self.program(build, &source, &tracing.text)?(&[])?.stdout);

        // A run that an assertion or a fault ends has no samples for its last step, and that is the one to blame.
        let has_returned = samples.first().is_some_and(|sample| sample.len() == rows.len());
        let breach = match (&claimed.formula, &claimed.scenario) {
            (Some(property), Some(scenario)) if has_returned => {
                find_breach(property, &samples, scenario.steps)
            }
            _ => None,
        };
        rows.truncate(breach.as_ref().map_or(usize::MAX, |breach| breach.length));
        let series = tracing.columns.into_iter().enumerate().map(|(index, column)| Series {
            title: column.title,
            group: column.group,
            values: rows.iter().filter_map(|row| row.get(index).copied()).collect(),
        });
        Ok(Some(Replay {
            test: c_file(path, self.writer.violation(claimed, counterexample, false, path).text),
            series: series.collect(),
            step: breach.map_or(rows.len(), |breach| breach.step),
            length: rows.len(),
        }))
    }
}
