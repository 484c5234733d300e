//! LCOV's tracefile, as geninfo(1) defines it. A count is 1 or 0, as a report does not hold how often.

use super::lines::{LineTotals, lines, totals};
use super::one_line;
use crate::format::Unit;
use crate::merge::Merged;

/// The lines of the record for one source file.
fn record(unit: &Unit) -> Vec<String> {
    let functions = &unit.functions;
    let mut lines = lines(unit);
    // genhtml refuses a line that ran without evaluating a branch. Mostly that is dead code, where gcov sees none.
    for line in lines.values_mut().filter(|line| line.is_run && !line.branches.contains(&true)) {
        line.branches.clear();
    }
    let LineTotals { lines: run, branches: taken } = totals(lines.values());
    let mut record = vec!["TN:".into(), format!("SF:{}", unit.path())];
    record.extend(functions.iter().map(|function| format!("FN:{},{}", function.line, function.name)));
    record.extend(
        functions.iter().map(|function| format!("FNDA:{},{}", u8::from(function.called), function.name)),
    );
    let called = functions.iter().filter(|function| function.called).count();
    record.extend([format!("FNF:{}", functions.len()), format!("FNH:{called}")]);
    for (number, line) in &lines {
        for (index, &is_taken) in line.branches.iter().enumerate() {
            let count = if line.is_run { u8::from(is_taken).to_string() } else { "-".into() };
            record.push(format!("BRDA:{number},0,{index},{count}"));
        }
    }
    record.extend([format!("BRF:{}", taken.total), format!("BRH:{}", taken.covered)]);
    record.extend(lines.iter().map(|(number, line)| format!("DA:{number},{}", u8::from(line.is_run))));
    record.extend([format!("LF:{}", run.total), format!("LH:{}", run.covered), "end_of_record".into()]);
    record
}

pub fn write(merged: &Merged) -> String {
    merged
        .units()
        .filter(|unit| !unit.goals.is_empty())
        .flat_map(record)
        .map(|line| one_line(&line) + "\n")
        .collect()
}
