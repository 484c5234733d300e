//! Replaces the gates that relate two wide columns with a look-up table.
//!
//! `[A] <= [B]` has three gates for each level of `A`, and a sum has one for each pair of levels.
//! As a table, either is a single step.

use std::collections::BTreeMap;

use super::WIDE;
use super::level_set::LevelSet;
use super::rule::{LogicGate, Wire};
use crate::Level;

/// The fewest gates over two columns that become a table. Fewer are as fast as their table.
const FEWEST_GATES: usize = 16;
/// The most gates times levels that are evaluated for two columns: a few seconds.
const MOST_WORK: usize = 500_000_000;
/// The most pairs of levels in all the tables of two columns.
const MOST_PAIRS: usize = 200_000_000;

/// The pairs of levels of two columns for which a gate holds.
pub struct PairTable {
    pub columns: [usize; 2],
    /// For each of the two columns, and each of its levels, the levels of the other column.
    pub partners: [Vec<LevelSet>; 2],
}

/// The columns that a gate depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reads {
    Nothing,
    One(usize),
    /// Two columns, in rising order.
    Two([usize; 2]),
    More,
}

impl Reads {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Nothing, reads) | (reads, Self::Nothing) => reads,
            (Self::One(first), Self::One(second)) => Self::Two([first.min(second), first.max(second)]),
            (Self::One(column), Self::Two(pair)) | (Self::Two(pair), Self::One(column))
                if pair.contains(&column) =>
            {
                Self::Two(pair)
            }
            _ => Self::More,
        }
    }
}

/// Tables for the outermost of those `gates` that relate just two columns, where that pays.
pub fn pair_tables(gates: &[LogicGate], levels: &[usize]) -> BTreeMap<Wire, PairTable> {
    let mut reads: Vec<Reads> = Vec::with_capacity(gates.len());
    let mut is_outermost = vec![false; gates.len()];
    is_outermost[gates.len() - 1] = true;
    let mut gates_of_pair: BTreeMap<[usize; 2], Vec<Wire>> = BTreeMap::new();
    for (wire, gate) in gates.iter().enumerate() {
        let own = match gate {
            LogicGate::Among(column, _) => Reads::One(*column),
            _ => gate.inputs().iter().fold(Reads::Nothing, |own, &input| own.and(reads[input])),
        };
        if let Reads::Two(pair) = own {
            gates_of_pair.entry(pair).or_default().push(wire);
        } else if own == Reads::More {
            for &input in gate.inputs() {
                is_outermost[input] = true;
            }
        }
        reads.push(own);
    }

    let mut tables = BTreeMap::new();
    for (pair, wires) in gates_of_pair {
        let mut columns = pair;
        columns.sort_by_key(|&column| levels[column]);
        let [narrower, wider] = columns.map(|column| levels[column]);
        if wider < WIDE || wires.len() < FEWEST_GATES {
            continue;
        }
        let outputs: Vec<Wire> = wires.into_iter().filter(|&wire| is_outermost[wire]).collect();
        let is_inside = |&wire: &Wire| reads[wire].and(Reads::Two(pair)) == Reads::Two(pair);
        let inside: Vec<Wire> = (0..gates.len()).filter(is_inside).collect();
        if narrower * inside.len() <= MOST_WORK && narrower * wider * outputs.len() <= MOST_PAIRS {
            let made = tabulate(gates, levels, columns, &inside, &outputs);
            tables.extend(outputs.into_iter().zip(made));
        }
    }
    tables
}

/// A table for each of `outputs`. `inside` are the gates that read nothing but `columns`.
fn tabulate(
    gates: &[LogicGate],
    levels: &[usize],
    columns: [usize; 2],
    inside: &[Wire],
    outputs: &[Wire],
) -> Vec<PairTable> {
    let [first, second] = columns;
    let everything = LevelSet::all(levels[second]);
    // For one level of the first column: the levels of the second at which each gate holds.
    let mut holds = vec![LevelSet::default(); gates.len()];
    // Most gates hold nowhere, which is noted here to spare the work on their sets.
    let mut is_live = vec![false; gates.len()];
    let mut varying = Vec::new();
    for &wire in inside {
        match &gates[wire] {
            LogicGate::Among(column, among) if *column == second => {
                holds[wire] = LevelSet::of(levels[second], among.iter().copied());
                is_live[wire] = true;
            }
            _ => varying.push(wire),
        }
    }

    let nothing = LevelSet::of(levels[second], []);
    let mut tables: Vec<PairTable> = Vec::new();
    for _ in outputs {
        let forward = vec![nothing.clone(); levels[first]];
        let backward = vec![LevelSet::of(levels[first], []); levels[second]];
        tables.push(PairTable { columns, partners: [forward, backward] });
    }
    for level in 0..levels[first] as Level {
        for &wire in &varying {
            let gate = &gates[wire];
            is_live[wire] = match gate {
                LogicGate::Among(_, among) => among.binary_search(&level).is_ok(),
                LogicGate::Not(_) => true,
                LogicGate::All(inputs) => inputs.iter().all(|&input| is_live[input]),
                LogicGate::Any(inputs) => inputs.iter().any(|&input| is_live[input]),
            };
            if !is_live[wire] {
                continue;
            }
            let (earlier, later) = holds.split_at_mut(wire);
            let own = &mut later[0];
            own.copy_from(if matches!(gate, LogicGate::Any(_)) { &nothing } else { &everything });
            for &input in gate.inputs().iter().filter(|&&input| is_live[input]) {
                match gate {
                    LogicGate::Not(_) => own.subtract(&earlier[input]),
                    LogicGate::Any(_) => own.unite(&earlier[input]),
                    _ => own.intersect(&earlier[input]),
                }
            }
        }
        for (table, &output) in tables.iter_mut().zip(outputs) {
            if is_live[output] {
                table.partners[0][usize::from(level)].copy_from(&holds[output]);
                for partner in holds[output].iter() {
                    table.partners[1][usize::from(partner)].insert(level);
                }
            }
        }
    }
    tables
}
