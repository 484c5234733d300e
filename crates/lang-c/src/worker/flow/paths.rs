//! The paths through a function, with each loop taken zero times, once and more.
//!
//! A loop's first turn is followed condition by condition. Of further turns only the way out matters
//! (Howden's boundary-interior paths, 1975).

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};

use super::graph::{Event, Graph};
use crate::read::syntax::Node;

/// For each function. Those with the fewest conditions come first.
pub const MAX_PATHS: usize = 64;
/// Starts of paths that are tried at most, which only a maze of `goto` uses up.
const MAX_TRIES: usize = 20_000;

/// A place where paths part.
#[derive(Clone)]
pub struct Turn<'a> {
    /// Each way on: a condition and its outcome.
    pub ways: Vec<(&'a Node, bool)>,
    pub taken: usize,
    /// The ways are those out of a loop that has begun its second turn.
    pub leaves_loop: bool,
}

#[derive(Clone, Default)]
struct Walk<'a> {
    at: usize,
    turns: Vec<Turn<'a>>,
    /// The forks and the starts of loops that it has passed.
    passed: Vec<usize>,
}

struct Explorer<'g, 'a> {
    graph: &'g Graph<'a>,
    previous: Vec<Vec<usize>>,
}

enum Stop {
    Exit,
    /// Each way is a fork and its outcome.
    Ways(Vec<(usize, bool)>, bool),
    DeadEnd,
}

impl Explorer<'_, '_> {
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
    fn exits(&self, start: usize, first: usize) -> Vec<(usize, bool)> {
        let points = &self.graph.points;
        let closure = |neighbours: &dyn Fn(usize) -> Vec<usize>| {
            let (mut seen, mut pending) = (vec![false; points.len()], neighbours(start));
            while let Some(at) = pending.pop() {
                if at >= first && !std::mem::replace(&mut seen[at], true) {
                    pending.extend(neighbours(at));
                }
            }
            seen
        };
        let (after, before) =
            (closure(&|at| points[at].next.clone()), closure(&|at| self.previous[at].clone()));
        let is_inside = |at: usize| after[at] && before[at];
        let forks =
            (first..points.len()).filter(|&at| is_inside(at) && matches!(points[at].event, Event::Fork(_)));
        let ways = forks.flat_map(|fork| [(fork, false), (fork, true)]);
        ways.filter(|&(fork, holds)| !is_inside(points[fork].next[usize::from(holds)])).collect()
    }

    fn advance(&self, walk: &mut Walk, exits: &mut BTreeMap<usize, Vec<(usize, bool)>>) -> Stop {
        loop {
            let point = &self.graph.points[walk.at];
            let passes = walk.passed.iter().filter(|&&at| at == walk.at).count();
            walk.passed
                .extend(matches!(point.event, Event::Fork(_) | Event::Repeat { .. }).then_some(walk.at));
            match point.event {
                _ if passes > 1 => return Stop::DeadEnd,
                Event::Exit => return Stop::Exit,
                Event::Fork(_) => return Stop::Ways(vec![(walk.at, false), (walk.at, true)], false),
                Event::Repeat { first } if passes == 1 => {
                    let ways = exits.entry(walk.at).or_insert_with(|| self.exits(walk.at, first));
                    if !ways.is_empty() {
                        return Stop::Ways(ways.clone(), true);
                    }
                }
                _ => {}
            }
            let [next] = point.next[..] else { return Stop::DeadEnd };
            walk.at = next;
        }
    }
}

/// Gives the paths, and whether there are more. No path leads through a computed `goto`.
pub fn paths<'a>(graph: &Graph<'a>) -> (Vec<Vec<Turn<'a>>>, bool) {
    let mut previous = vec![Vec::new(); graph.points.len()];
    for (at, point) in graph.points.iter().enumerate() {
        point.next.iter().for_each(|&next| previous[next].push(at));
    }
    let explorer = Explorer { graph, previous };
    let (distances, mut exits) = (explorer.distances(), BTreeMap::new());
    let (mut walks, mut found) = (vec![Walk::default()], Vec::new());
    // Of walks that can end equally soon the latest goes on, so that each path is finished before others begin.
    let mut queue = BinaryHeap::from([(Reverse(0), 0)]);
    while let Some((_, index)) = queue.pop() {
        let mut walk = std::mem::take(&mut walks[index]);
        match explorer.advance(&mut walk, &mut exits) {
            _ if walks.len() > MAX_TRIES => return (found, true),
            Stop::DeadEnd => {}
            Stop::Exit if found.len() == MAX_PATHS => return (found, true),
            Stop::Exit => found.push(walk.turns),
            Stop::Ways(forks, leaves_loop) => {
                let way = |&(fork, holds): &(usize, bool)| match graph.points[fork].event {
                    Event::Fork(node) => Some((node, holds)),
                    _ => None,
                };
                let ways: Vec<_> = forks.iter().filter_map(way).collect();
                for (taken, &(fork, holds)) in forks.iter().enumerate() {
                    let mut onward = Walk { at: graph.points[fork].next[usize::from(holds)], ..walk.clone() };
                    onward.turns.push(Turn { ways: ways.clone(), taken, leaves_loop });
                    if let Some(distance) = distances[onward.at] {
                        queue.push((Reverse(onward.turns.len() + distance), walks.len()));
                        walks.push(onward);
                    }
                }
            }
        }
    }
    (found, false)
}
