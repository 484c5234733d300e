//! Cobertura's XML, after `coverage-04.dtd`: a package for each folder, and a class for each file.

use std::collections::BTreeMap;

use super::lines::{Line, lines, tallies};
use super::version;
use super::xml::Element;
use crate::format::{Tally, Unit};
use crate::merge::Merged;

type Lines<'a> = BTreeMap<u32, Line<'a>>;

fn rated<'a>(element: Element, lines: impl IntoIterator<Item = &'a Line<'a>>) -> Element {
    let rate = |tally: Tally| if tally.total == 0 { 1.0 } else { tally.covered as f64 / tally.total as f64 };
    let [run, taken] = tallies(lines).map(rate);
    element.with("line-rate", run).with("branch-rate", taken).with("complexity", 0)
}

fn line((number, line): (&u32, &Line)) -> Element {
    let [_, Tally { covered, total }] = tallies([line]);
    let element = Element::new("line")
        .with("number", number)
        .with("hits", u8::from(line.is_run))
        .with("branch", total > 0);
    match (covered * 100).checked_div(total) {
        Some(percent) => element.with("condition-coverage", format!("{percent}% ({covered}/{total})")),
        None => element,
    }
}

fn class((unit, lines): &(&Unit, Lines)) -> Element {
    let mut by_function: BTreeMap<&str, Vec<(&u32, &Line)>> = BTreeMap::new();
    lines.iter().for_each(|entry| by_function.entry(entry.1.function).or_default().push(entry));
    let methods = unit.functions.iter().filter_map(|function| {
        let own = by_function.get(function.name.as_str())?;
        let method = Element::new("method").with("name", &function.name).with("signature", "");
        let listed = Element::new("lines").holding(own.iter().copied().map(line));
        Some(rated(method, own.iter().map(|entry| entry.1)).holding([listed]))
    });
    let class = Element::new("class").with("name", unit.path()).with("filename", unit.path());
    rated(class, lines.values()).holding([
        Element::new("methods").holding(methods),
        Element::new("lines").holding(lines.iter().map(line)),
    ])
}

pub fn write(merged: &Merged) -> std::io::Result<String> {
    let mut folders: BTreeMap<&str, Vec<(&Unit, Lines)>> = BTreeMap::new();
    for unit in merged.units().filter(|unit| !unit.goals.is_empty()) {
        let folder = unit.path().rsplit_once('/').map_or(".", |(folder, _)| folder);
        folders.entry(folder).or_default().push((unit, lines(unit)));
    }
    let packages = folders.iter().map(|(folder, files)| {
        rated(Element::new("package").with("name", folder), files.iter().flat_map(|file| file.1.values()))
            .holding([Element::new("classes").holding(files.iter().map(class))])
    });
    let all = || folders.values().flatten().flat_map(|file| file.1.values());
    let [run, taken] = tallies(all());
    rated(Element::new("coverage"), all())
        .with("lines-covered", run.covered)
        .with("lines-valid", run.total)
        .with("branches-covered", taken.covered)
        .with("branches-valid", taken.total)
        .with("version", version(merged))
        // Required, but a report holds no date, and the same results should give the same file.
        .with("timestamp", 0)
        .holding([
            Element::new("sources").holding([Element::new("source").saying(".")]),
            Element::new("packages").holding(packages),
        ])
        .document()
}
