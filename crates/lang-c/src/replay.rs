//! Runs the answers of `worst` and `falsify` as the user's compiler builds them, from the untouched source.

use std::path::Path;
use std::time::Duration;

use casewright_exec::Captured;
use casewright_model::{OperationId, TestCase};

use crate::error::{Error, Result};
use crate::property::Watch;
use crate::toolchain::{excerpt, run_for};
use crate::verify::{Build, Verifier};
use crate::write::trace::{LAST_ROW, ROW};

const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Of one call at `-O2`. None if it did not end in a test's time.
#[derive(Debug, Clone, Copy, Default)]
pub struct Measurement {
    pub stack_bytes: Option<u64>,
    /// The median.
    pub nanoseconds: Option<u64>,
}

/// The values of one input or term, step by step. Those of one comparison share a `group`.
pub struct Series {
    pub title: String,
    pub group: usize,
    pub values: Vec<f64>,
}

pub struct Replay {
    /// The failing test.
    pub text: String,
    pub series: Vec<Series>,
    /// The steps or calls up to the one that breaks the property.
    pub steps: usize,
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
        let (flags, objects) = (["-Wl,-z,now".to_string()], self.plain_objects()?);
        let program = self
            .build_with(build, &flags, source, &objects)?
            .map_err(|messages| Error::Tool(format!("the test does not build:\n{}", excerpt(&messages))))?;
        Ok(move |arguments: &[String]| {
            run_for(self.command(&program, build, false).args(arguments), TIME_LIMIT)
        })
    }

    pub fn measure(&self, subject: OperationId, tests: &[&TestCase]) -> Result<Vec<Measurement>> {
        let source = self.analysis.work.join("measured.c");
        let run = self.program(
            Build::Optimised,
            &source,
            &self.writer.measuring_program(subject, tests, &source)?,
        )?;
        let measure = |number: usize| {
            let output = run(&[format!("test_{number}")])?.stdout;
            let mut figures =
                output.lines().filter_map(|line| line.split_once("cw_measure ")?.1.parse().ok());
            let (stack_bytes, mut times) = (figures.next(), figures.collect::<Vec<u64>>());
            times.sort_unstable();
            Ok(Measurement { stack_bytes, nanoseconds: times.get(times.len() / 2).copied() })
        };
        (0..tests.len()).map(measure).collect()
    }

    /// Gives none unless the test, which is to go to `path`, fails. `what` says what goes wrong.
    pub fn replay(&self, watch: &Watch, test: &TestCase, what: &str, path: &Path) -> Result<Option<Replay>> {
        let source = self.analysis.work.join("violation.c");
        let [plain, tracing] =
            [false, true].map(|traces| self.writer.violation(watch, test, what, traces, &source));
        if self.program(Build::Plain, &source, &plain?.text)?(&[])?.success() {
            return Ok(None);
        }
        let tracing = tracing?;
        let (mut rows, mut steps): (Vec<Vec<f64>>, _) = (Vec::new(), usize::MAX);
        for line in self.program(Build::Plain, &source, &tracing.text)?(&[])?.stdout.lines() {
            let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
            let values = rest.split_whitespace().map(|value| value.parse().unwrap_or(f64::NAN));
            match (word.strip_prefix(ROW), rows.last_mut()) {
                _ if word == LAST_ROW => steps = rest.parse().unwrap_or(steps),
                (Some(""), _) => rows.push(values.collect()),
                (Some("+"), Some(row)) => row.extend(values),
                _ => {}
            }
        }
        rows.truncate(steps);
        let series = tracing.columns.into_iter().enumerate().map(|(index, column)| Series {
            title: column.title,
            group: column.group,
            values: rows.iter().filter_map(|row| row.get(index).copied()).collect(),
        });
        Ok(Some(Replay {
            text: self.writer.violation(watch, test, what, false, path)?.text,
            series: series.collect(),
            steps: rows.len(),
        }))
    }
}
