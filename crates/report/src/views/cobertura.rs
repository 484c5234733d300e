//! Cobertura's XML, after `coverage-04.dtd`: a package for each folder, and a class for each file.

use std::collections::BTreeMap;

use super::lines::{LineCoverage, LineTotals, lines, totals};
use super::version;
use super::xml::XmlElement;
use crate::format::{Tally, Unit};
use crate::merge::Merged;

/// One source file, which Cobertura calls a class.
struct CoveredFile<'a> {
    unit: &'a Unit,
    /// The lines that have goals, by their numbers.
    lines: BTreeMap<u32, LineCoverage<'a>>,
}

/// Adds the attributes that give the coverage of `lines` as shares.
fn rated<'a>(element: XmlElement, lines: impl IntoIterator<Item = &'a LineCoverage<'a>>) -> XmlElement {
    let rate = |tally: Tally| if tally.total == 0 { 1.0 } else { tally.covered as f64 / tally.total as f64 };
    let LineTotals { lines, branches } = totals(lines);
    element.with("line-rate", rate(lines)).with("branch-rate", rate(branches)).with("complexity", 0)
}

fn line_element((number, line): (&u32, &LineCoverage)) -> XmlElement {
    let Tally { covered, total } = totals([line]).branches;
    let element = XmlElement::new("line")
        .with("number", number)
        .with("hits", u8::from(line.is_run))
        .with("branch", total > 0);
    match (covered * 100).checked_div(total) {
        Some(percent) => element.with("condition-coverage", format!("{percent}% ({covered}/{total})")),
        None => element,
    }
}

fn class_element(CoveredFile { unit, lines }: &CoveredFile) -> XmlElement {
    let mut by_function: BTreeMap<&str, Vec<(&u32, &LineCoverage)>> = BTreeMap::new();
    for (number, line) in lines {
        by_function.entry(line.function).or_default().push((number, line));
    }
    let methods = unit.functions.iter().filter_map(|function| {
        let lines = by_function.get(function.name.as_str())?;
        let method = XmlElement::new("method").with("name", &function.name).with("signature", "");
        let listed = XmlElement::new("lines").with_children(lines.iter().copied().map(line_element));
        Some(rated(method, lines.iter().map(|&(_, line)| line)).with_children([listed]))
    });
    let class = XmlElement::new("class").with("name", unit.path()).with("filename", unit.path());
    rated(class, lines.values()).with_children([
        XmlElement::new("methods").with_children(methods),
        XmlElement::new("lines").with_children(lines.iter().map(line_element)),
    ])
}

pub fn write(merged: &Merged) -> std::io::Result<String> {
    let mut folders: BTreeMap<&str, Vec<CoveredFile>> = BTreeMap::new();
    for unit in merged.units().filter(|unit| !unit.goals.is_empty()) {
        let folder = unit.path().rsplit_once('/').map_or(".", |(folder, _)| folder);
        folders.entry(folder).or_default().push(CoveredFile { unit, lines: lines(unit) });
    }
    let packages = folders.iter().map(|(folder, files)| {
        rated(
            XmlElement::new("package").with("name", folder),
            files.iter().flat_map(|file| file.lines.values()),
        )
        .with_children([XmlElement::new("classes").with_children(files.iter().map(class_element))])
    });
    let all_lines = || folders.values().flatten().flat_map(|file| file.lines.values());
    let LineTotals { lines, branches } = totals(all_lines());
    rated(XmlElement::new("coverage"), all_lines())
        .with("lines-covered", lines.covered)
        .with("lines-valid", lines.total)
        .with("branches-covered", branches.covered)
        .with("branches-valid", branches.total)
        .with("version", version(merged))
        // The format requires a time, but a report holds none, and the same results should give the same file.
        .with("timestamp", 0)
        .with_children([
            XmlElement::new("sources").with_children([XmlElement::new("source").with_text(".")]),
            XmlElement::new("packages").with_children(packages),
        ])
        .document()
}
