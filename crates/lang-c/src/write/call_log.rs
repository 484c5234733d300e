//! The statements with which a test records the calls to stubs, and checks them.

use casewright_model::{Check, OperationId, Path, Reading, Root, Segment, Step, Value};
use casewright_subject::Statement;

use super::body::Body;
use super::literals;
use crate::infer::stubs::library::ERRNO_FUNCTION;
use crate::infer::stubs::log::{CALL_LOG, LINE_END};
use crate::read::names::identifier;

/// The macro that starts the log. Stubs keep one only in a file that uses it.
pub const RECORD_CALLS: &str = "RECORD_CALLS";
/// A longer line of the log goes on in the next line of the test, after one of its commas.
const LINE_WIDTH: usize = 76;

fn is_state_named(path: &Path, wanted: &str) -> bool {
    path.root == Root::State && matches!(&path.segments[..], [Segment::Named(name)] if name == wanted)
}

/// The lines of the log, if that is what a check at this path expects.
fn logged_lines<'a>(path: &Path, expected: &'a Reading) -> Option<Vec<&'a [u8]>> {
    let Reading::Text(text) = expected else { return None };
    let lines = text.split(|&byte| byte == LINE_END).filter(|line| !line.is_empty());
    is_state_named(path, CALL_LOG).then(|| lines.collect())
}

/// The part of a test's name that says what a check of the log shows, such as `calls_spi_write` or `prints`.
pub fn effect_in_log(path: &Path, expected: &Reading) -> Option<String> {
    let lines = logged_lines(path, expected)?;
    let Some(first) = lines.first() else { return Some("calls_nothing".into()) };
    let end = first.iter().position(|&byte| byte == b'(' || byte == b':').unwrap_or(0);
    Some(match first[end] {
        b':' => "prints".into(),
        _ => format!("calls_{}", identifier(&String::from_utf8_lossy(&first[..end]))),
    })
}

/// A line of the log as a string literal.
fn literal(line: &[u8]) -> String {
    let mut rows: Vec<Vec<u8>> = Vec::new();
    for part in line.split_inclusive(|&byte| byte == b',') {
        match rows.last_mut() {
            Some(row) if row.len() + part.len() <= LINE_WIDTH => row.extend(part),
            _ => rows.push(part.into()),
        }
    }
    rows.iter().map(|row| literals::string(row)).collect::<Vec<_>>().join("\n    ")
}

/// The check that the log has just these lines.
fn check_of(lines: &[&[u8]]) -> String {
    if lines.is_empty() {
        return "CHECK_NO_CALLS();".into();
    }
    let literals: Vec<String> = lines.iter().map(|line| literal(line)).collect();
    format!("CHECK_CALLS({});", literals.join(",\n").replace('\n', "\n            "))
}

impl Body<'_> {
    fn path_of(&self, check: &Check) -> &Path {
        let operation = self.test.steps[check.position].operation;
        &self.unit.program.operations[operation].observables[check.observable].path
    }

    /// Whether the test checks `errno`, or its calls can look at `errno` after a stub that left it as it was.
    fn depends_on_errno(&self) -> bool {
        let interface = &self.unit.interface;
        let is_exposed = |operation: OperationId| {
            let closure = &interface.closures[operation];
            closure.iter().any(|function| function == ERRNO_FUNCTION)
                && interface.stubs.iter().any(|stub| stub.sets_errno && closure.contains(&stub.name))
        };
        self.test.steps.iter().any(|step| is_exposed(step.operation))
            || self.checks.iter().any(|check| is_state_named(self.path_of(check), "errno"))
    }

    /// Adds what has to come before the call at `position`, if its log or `errno` is to be checked.
    pub fn prepare_checks(&mut self, position: usize) {
        if self.calls.is_empty() && self.depends_on_errno() {
            self.add_line("errno = 0;".into());
        }
        let is_of_log =
            |check: &Check| check.position == position && is_state_named(self.path_of(check), CALL_LOG);
        if let Some(index) = self.checks.iter().position(is_of_log) {
            self.lines.push(Statement { code: format!("{RECORD_CALLS}();"), check: Some(index) });
        }
    }

    /// The statement of a check, if it is one of the log.
    pub fn check_of_log(&self, check: &Check) -> Option<String> {
        logged_lines(self.path_of(check), &check.expected).map(|lines| check_of(&lines))
    }

    /// The statement of a step that puts these bytes into the device of the stub `reader`.
    pub fn preloading(&mut self, reader: &str, step: &Step, mut bytes: &[String]) -> String {
        let domain = self.unit.program.operations[step.operation].parameters[2].domain;
        let is_register_file = self.unit.interface.typed[domain].holder.is_some();
        let mut address = step.arguments[2].as_int();
        // Registers start as zero, so zeros say nothing unless an earlier step may have written there.
        let mut earlier = self.test.steps.iter().take_while(|earlier| earlier.id != step.id);
        if is_register_file
            && self.calls.is_empty()
            && earlier.all(|earlier| earlier.operation != step.operation)
        {
            while let [first, rest @ ..] = bytes
                && first == "0x00"
                && !rest.is_empty()
            {
                bytes = rest;
                address += 1;
            }
        }
        let mut offset = self.lone_value(domain, &Value::Int(address), "offset");
        // Registers are known by hexadecimal addresses, and positions in a buffer by decimal ones.
        if is_register_file && offset.parse::<u32>().is_ok() {
            offset = format!("0x{address:02X}");
        }
        format!("PRELOAD({reader}, {offset}, {});", literals::list(bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_call_has_a_line_of_its_own() {
        assert_eq!(
            check_of(&[b"on(1)", b"stdout: a\n"]),
            "CHECK_CALLS(\"on(1)\",\n            \"stdout: a\\n\");"
        );
        assert_eq!(check_of(&[]), "CHECK_NO_CALLS();");
    }
}
