//! Constraints between parameters of many values, checked against the list of all valid rows.

use std::collections::BTreeSet;

use casewright_combine::formats::{Format, Syntax, read_model, write_table};
use casewright_combine::{Algorithm, Cutoff, InputText, Options, Unobserved, Warnings, generate};

/// The numbers of values of `a`, `b` and `c`, which count from 0. One needs two words of bits.
const LEVELS: [usize; 3] = [33, 66, 20];

type Row = [usize; 3];

fn list(count: usize) -> String {
    (0..count).map(|value| value.to_string()).collect::<Vec<_>>().join(", ")
}

fn pict(constraints: &str) -> String {
    let [a, b, c] = LEVELS.map(list);
    format!("a: {a}\nb: {b}\nc: {c}\n{constraints}")
}

fn acts(constraints: &str) -> String {
    let [a, b, c] = LEVELS.map(list);
    format!("[Parameter]\na (int): {a}\nb (int): {b}\nc (int): {c}\n[Constraint]\n{constraints}")
}

fn table(text: &str, algorithm: Algorithm, cutoff: &Cutoff) -> Vec<Row> {
    let warnings = &mut Warnings::default();
    let source = InputText::decode("model", text.as_bytes()).unwrap();
    let model = read_model(&source, None, &Syntax::default(), cutoff, warnings).unwrap();
    let suite = generate(&model, &[], &Options { algorithm, ..Options::default() }, &Unobserved).unwrap();
    let table = String::from_utf8(write_table(&model, &suite, Format::Tsv, warnings).unwrap()).unwrap();
    let row = |line: &str| line.split('\t').map(|cell| cell.parse().unwrap()).collect::<Vec<usize>>();
    table.lines().skip(1).map(|line| row(line).try_into().unwrap()).collect()
}

fn pairs(rows: &[Row]) -> BTreeSet<[usize; 3]> {
    rows.iter().flat_map(|&[a, b, c]| [[0, a, b], [1, a, c], [2, b, c]]).collect()
}

#[track_caller]
fn assert_covers(text: &str, algorithm: Algorithm, is_valid: fn(Row) -> bool) {
    let mut valid = Vec::new();
    for a in 0..LEVELS[0] {
        for b in 0..LEVELS[1] {
            valid.extend((0..LEVELS[2]).map(|c| [a, b, c]).filter(|&row| is_valid(row)));
        }
    }
    let rows = table(text, algorithm, &Cutoff::default());
    assert!(rows.iter().all(|&row| is_valid(row)));
    assert!(pairs(&rows) == pairs(&valid));
}

#[test]
fn every_algorithm_covers_a_chain_of_comparisons() {
    for algorithm in [Algorithm::Ipog, Algorithm::Aetg, Algorithm::Auto] {
        assert_covers(&pict("[c] <= [b]; [b] < [a];"), algorithm, |[a, b, c]| c <= b && b < a);
    }
}

#[test]
fn conditions_and_sums_are_covered() {
    let ipog = Algorithm::Ipog;
    assert_covers(&pict("[a] = [b] AND NOT [c] = [b];"), ipog, |[a, b, c]| a == b && c != b);
    assert_covers(&pict("IF [c] > 5 THEN [a] < [b] ELSE [a] > [b];"), ipog, |[a, b, c]| {
        if c > 5 { a < b } else { a > b }
    });
    assert_covers(&pict("IF [a] > 20 THEN [b] < 9 OR [c] = 3;"), ipog, |[a, b, c]| {
        a <= 20 || b < 9 || c == 3
    });
    assert_covers(&acts("!(a + b > 70) && b / a != 2"), ipog, |[a, b, _]| a + b <= 70 && a > 0 && b / a != 2);
    assert_covers(&acts("a + c = b"), ipog, |[a, b, c]| a + c == b);
}

/// With one value fixed, every value of the others still has a partner, but only `c = 0` has a row.
#[test]
fn what_narrowing_cannot_settle_goes_to_the_solver() {
    let text = acts("c = 0 || a = b\nc = 0 || a + 1 = b || a = b + 1\na % 2 != b % 2 || c > 0");
    assert_covers(&text, Algorithm::Ipog, |[a, b, c]| c == 0 && a % 2 != b % 2);
}

/// A cutoff that has come allows the solver only a fixed number of steps, so this needs no clock.
#[test]
fn ordered_parameters_need_next_to_no_solver() {
    let values = list(150);
    let text = format!("a: {values}\nb: {values}\nc: {values}\n[a] <= [b];");
    let rows = table(&text, Algorithm::Ipog, &Cutoff::new(Some(std::time::Duration::ZERO), None));
    assert!(rows.iter().all(|[a, b, _]| a <= b));
    assert_eq!(pairs(&rows).len(), 150 * 151 / 2 + 2 * 150 * 150);
}
