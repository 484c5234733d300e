//! Writes the failing test, the trace and the plot for what `falsify` found.

use std::path::Path;

use casewright_engine::{Reduced, Suspect};
use casewright_lang_c::{Counterexample, Replay, Verifier, Watch};
use casewright_report::{CallFault, Line, Plot, Violation, exact, trace_csv};

use super::Arguments;
use crate::exit::Failure;
use crate::files::write_atomically;
use crate::owned_files;

fn is_literal(title: &str) -> bool {
    title.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()) && !title.contains(' ')
}

impl Arguments {
    /// Writes the trace and its plot beside the test at `path`.
    fn write_trace(&self, replay: &Replay, what: &str, path: &Path) -> Result<Violation, Failure> {
        let mut columns: Vec<(&str, &[f64])> = Vec::new();
        let mut panels: Vec<Vec<Line>> = Vec::new();
        for series in &replay.series {
            if !is_literal(&series.title) && columns.iter().all(|(title, _)| *title != series.title) {
                columns.push((&series.title, &series.values));
            }
            panels.resize_with(panels.len().max(series.group + 1), Vec::new);
            panels[series.group].push(Line {
                label: series.title.clone(),
                points: (1..).map(f64::from).zip(series.values.iter().copied()).collect(),
            });
        }
        let x_label = if self.claim.steps.is_some() { "step" } else { "call" };
        let trace = path.with_extension("csv");
        write_atomically(&trace, &trace_csv(x_label, &columns).map_err(anyhow::Error::from)?)?;
        let plot = path.with_extension("svg");
        let mark = Some((replay.step as f64, "violation"));
        let picture = Plot { title: what, x_label, panels, is_logarithmic: false, mark }.to_svg();
        write_atomically(&plot, picture.as_bytes())?;
        let at_step = |(title, values): &(&str, &[f64])| {
            Some((title.to_string(), exact(*values.get(replay.step.checked_sub(1)?)?)))
        };
        Ok(Violation {
            steps: replay.step,
            known_after: (replay.length > replay.step).then_some(replay.length),
            values: columns.iter().filter_map(at_step).collect(),
            trace: trace.display().to_string(),
            plot: plot.display().to_string(),
            ..Violation::default()
        })
    }

    /// Writes nothing, and gives none, if the test passes when it is built from the untouched source.
    fn write(
        &self,
        verifier: &Verifier,
        watch: &Watch,
        counterexample: &Counterexample,
        path: &Path,
    ) -> Result<Option<Violation>, Failure> {
        let Some(replay) = verifier.replay(watch, counterexample, path)? else { return Ok(None) };
        owned_files::write(path, &replay.text, self.searching.force)?;
        self.write_trace(&replay, counterexample.what, path).map(Some)
    }

    pub(super) fn write_violation(
        &self,
        verifier: &Verifier,
        watch: &Watch,
        reduced: &Reduced,
        path: &Path,
    ) -> Result<Violation, Failure> {
        let assertion = reduced.hits.iter().find(|hit| hit.site == watch.failed_assertion.site());
        let assertion_line = assertion.map(|hit| hit.operands[0] as u32);
        let property = self.claim.property.as_deref().unwrap_or_default();
        let what = match assertion_line {
            Some(line) => format!("the assertion on line {line} fails."),
            None => format!("{} breaks `{property}`.", self.sources.function[0]),
        };
        let counterexample = Counterexample { test: &reduced.test, what: &what, fault: None };
        let violation = self.write(verifier, watch, &counterexample, path)?.ok_or_else(|| {
            Failure::input("a run broke the property, but its test passes when it is built from the untouched source; the code or the property may read uninitialised memory, or depend on the compiler")
        })?;
        let needs = reduced.relaxations.iter().map(|relaxation| relaxation.need().into()).collect();
        Ok(Violation { assertion_line, needs, ..violation })
    }

    /// Writes the first of the faults that shows outside a worker too.
    pub(super) fn write_fault(
        &self,
        verifier: &Verifier,
        watch: &Watch,
        faults: &[Suspect],
        path: &Path,
    ) -> Result<Option<Violation>, Failure> {
        for Suspect { fault, test, .. } in faults {
            let what = format!("{} ends in a fault ({}).", self.sources.function[0], fault.kind.name());
            let counterexample = Counterexample { test, what: &what, fault: Some(fault.kind) };
            if let Some(violation) = self.write(verifier, watch, &counterexample, path)? {
                let line = verifier.worker.locate(&[*fault]).remove(0).map(|place| place.line);
                let fault = Some(CallFault { kind: fault.kind.name().into(), line });
                return Ok(Some(Violation { fault, ..violation }));
            }
        }
        Ok(None)
    }
}
