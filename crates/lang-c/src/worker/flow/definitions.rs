//! Which definitions of a variable can reach each of its uses.

use std::collections::BTreeMap;

use super::graph::{Event, Graph};
use crate::read::syntax::Node;

/// What one node does with a variable. A definition is known by its point in the graph.
#[derive(Default)]
pub struct Access<'a> {
    pub variable: usize,
    pub name: &'a str,
    /// For a use: the statement or condition around it.
    pub context: Option<&'a Node>,
    /// The definitions that may have given the value that it reads. A parameter's first one has no node.
    pub reads: Vec<(usize, Option<&'a Node>)>,
    pub defines: Option<usize>,
}

/// By the address of each node.
pub fn accesses<'a>(graph: &Graph<'a>) -> BTreeMap<*const Node, Access<'a>> {
    let mut all: BTreeMap<*const Node, Access> = BTreeMap::new();
    let blank = |variable: usize| Access { variable, name: graph.variables[variable], ..Access::default() };
    for (point, start) in graph.points.iter().enumerate() {
        let Event::Definition { variable: own, node: definition } = start.event else { continue };
        if let Some(node) = definition {
            all.entry(node).or_insert_with(|| blank(own)).defines = Some(point);
        }
        let (mut seen, mut pending) = (vec![false; graph.points.len()], start.next.clone());
        while let Some(at) = pending.pop() {
            if std::mem::replace(&mut seen[at], true) {
                continue;
            }
            match graph.points[at].event {
                Event::Definition { variable, .. } | Event::Reset { variable } if variable == own => continue,
                Event::Use { variable, node, context } if variable == own => {
                    let access = all.entry(node).or_insert_with(|| blank(own));
                    access.context = Some(context);
                    access.reads.push((point, definition));
                }
                _ => {}
            }
            pending.extend(&graph.points[at].next);
        }
    }
    all
}
