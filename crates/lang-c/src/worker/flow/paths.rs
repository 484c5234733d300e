//! The paths through a function, with each loop taken zero times, once and more.
//!
//! A loop's first turn is followed condition by condition. Of further turns only the way out matters
//! (Howden's boundary-interior paths, 1975).

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};

use super::graph::{Event, Graph};
use crate::read::syntax::Node;

/// The most paths of one function that become goals. Those with the fewest conditions come first.
pub const MAX_PATHS: usize = 64;
/// The most partial paths that are tried. Only a maze of `goto` uses them up.
const MAX_TRIES: usize = 20_000;

/// A place where paths part.
#[derive(Clone)]
pub struct Turn<'a> {
    /// Each way on: a condition and its outcome.
    pub ways: Vec<(&'a Node, bool)>,
    /// The index of the way that the path takes.
    pub taken: usize,
    /// Whether the ways are those out of a loop that has begun its second turn.
    pub leaves_loop: bool,
}

/// The start of a path, as far as the point `at`.
#[derive(Clone, Default)]
struct PartialPath<'a> {
    at: usize,
    turns: Vec<Turn<'a>>,
    /// The forks and the starts of loops that it has passed.
    passed: Vec<usize>,
}

struct PathExplorer<'g, 'a> {
    graph: &'g Graph<'a>,
    /// The predecessors of each point.
    previous: Vec<Vec<usize>>,
}

/// The point of a fork, and one of its outcomes.
type ForkOutcome = (usize, bool);

/// Where a partial path comes to when it is followed as far as there is no choice.
enum WalkEnd {
    Exit,
    Choice { ways: Vec<ForkOutcome>, leaves_loop: bool },
    DeadEnd,
}

/// The paths through one function.
pub struct FoundPaths<'a> {
    pub paths: Vec<Vec<Turn<'a>>>,
    /// Whether the function has more paths than these.
    pub are_more: bool,
}

impl PathExplorer<'_, '_> {
    /// For each point, the fewest forks on the way to an exit.
    fn distances(&self) -> Vec<Option<usize>> {
        let points = &self.graph.points;
        let mut distances = vec![None; points.len()];
        let exits = (0..points.len()).filter(|&at| matches!(points[at].event, Event::Exit));
        let mut pending: VecDeque<(usize, usize)> = exits.map(|at| (at, 0)).collect();
        while let Some((at, distance)) = pending.pop_front() {
            if distances[at].is_some() {
                continue;
            }
            distances[at] = Some(distance);
            for &before in &self.previous[at] {
                match points[before].event {
                    Event::Fork(_) => pending.push_back((before, distance + 1)),
                    _ => pending.push_front((before, distance)),
                }
            }
        }
        distances
    }

    /// The ways out of the loop through `start`. There are none if it is on no loop.
    fn exits(&self, start: usize, first: usize) -> Vec<ForkOutcome> {
        let points = &self.graph.points;
        let closure = |neighbours: &dyn Fn(usize) -> Vec<usize>| {
            let mut seen = vec![false; points.len()];
            let mut pending = neighbours(start);
            while let Some(at) = pending.pop() {
                if at >= first && !std::mem::replace(&mut seen[at], true) {
                    pending.extend(neighbours(at));
                }
            }
            seen
        };
        let after = closure(&|at| points[at].next.clone());
        let before = closure(&|at| self.previous[at].clone());
        let is_inside = |at: usize| after[at] && before[at];
        let forks =
            (first..points.len()).filter(|&at| is_inside(at) && matches!(points[at].event, Event::Fork(_)));
        let ways = forks.flat_map(|fork| [(fork, false), (fork, true)]);
        ways.filter(|&(fork, holds)| !is_inside(points[fork].next[usize::from(holds)])).collect()
    }

    /// Follows a partial path as far as there is no choice. `exits` remembers the ways out of each loop.
    fn advance(&self, walk: &mut PartialPath, exits: &mut BTreeMap<usize, Vec<ForkOutcome>>) -> WalkEnd {
        loop {
            let point = &self.graph.points[walk.at];
            let passes = walk.passed.iter().filter(|&&at| at == walk.at).count();
            if matches!(point.event, Event::Fork(_) | Event::Repeat { .. }) {
                walk.passed.push(walk.at);
            }
            match point.event {
                _ if passes > 1 => return WalkEnd::DeadEnd,
                Event::Exit => return WalkEnd::Exit,
                Event::Fork(_) => {
                    return WalkEnd::Choice {
                        ways: vec![(walk.at, false), (walk.at, true)],
                        leaves_loop: false,
                    };
                }
                Event::Repeat { first } if passes == 1 => {
                    let ways = exits.entry(walk.at).or_insert_with(|| self.exits(walk.at, first));
                    if !ways.is_empty() {
                        return WalkEnd::Choice { ways: ways.clone(), leaves_loop: true };
                    }
                }
                _ => {}
            }
            let [next] = point.next[..] else { return WalkEnd::DeadEnd };
            walk.at = next;
        }
    }
}

/// The shortest paths through a graph. No path leads through a computed `goto`.
pub fn paths<'a>(graph: &Graph<'a>) -> FoundPaths<'a> {
    let mut previous = vec![Vec::new(); graph.points.len()];
    for (at, point) in graph.points.iter().enumerate() {
        for &next in &point.next {
            previous[next].push(at);
        }
    }
    let explorer = PathExplorer { graph, previous };
    let distances = explorer.distances();
    let mut exits = BTreeMap::new();
    let mut walks = vec![PartialPath::default()];
    let mut found = Vec::new();
    // Of walks that can end equally soon the latest goes on, so that each path is finished before others begin.
    let mut queue = BinaryHeap::from([(Reverse(0), 0)]);
    while let Some((_, index)) = queue.pop() {
        let mut walk = std::mem::take(&mut walks[index]);
        match explorer.advance(&mut walk, &mut exits) {
            _ if walks.len() > MAX_TRIES => return FoundPaths { paths: found, are_more: true },
            WalkEnd::DeadEnd => {}
            WalkEnd::Exit if found.len() == MAX_PATHS => return FoundPaths { paths: found, are_more: true },
            WalkEnd::Exit => found.push(walk.turns),
            WalkEnd::Choice { ways: forks, leaves_loop } => {
                let way = |&(fork, holds): &(usize, bool)| match graph.points[fork].event {
                    Event::Fork(node) => Some((node, holds)),
                    _ => None,
                };
                let ways: Vec<_> = forks.iter().filter_map(way).collect();
                for (taken, &(fork, holds)) in forks.iter().enumerate() {
                    let mut onward =
                        PartialPath { at: graph.points[fork].next[usize::from(holds)], ..walk.clone() };
                    onward.turns.push(Turn { ways: ways.clone(), taken, leaves_loop });
                    if let Some(distance) = distances[onward.at] {
                        queue.push((Reverse(onward.turns.len() + distance), walks.len()));
                        walks.push(onward);
                    }
                }
            }
        }
    }
    FoundPaths { paths: found, are_more: false }
}
