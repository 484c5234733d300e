//! Which definitions of a variable can reach each of its uses.

use std::collections::BTreeMap;

use super::graph::{Event, Graph};
use crate::read::syntax::Node;

/// A definition that may have given a variable the value that a use reads.
pub struct ReachingDefinition<'a> {
    /// Its point in the graph.
    pub point: usize,
    /// Its code. A parameter's value on entry has none.
    pub node: Option<&'a Node>,
}

/// What one node does with a variable.
#[derive(Default)]
pub struct VariableAccess<'a> {
    pub variable: usize,
    pub name: &'a str,
    /// The statement or condition around the node, if the node is a use.
    pub context: Option<&'a Node>,
    /// The definitions that may have given the value that it reads.
    pub reads: Vec<ReachingDefinition<'a>>,
    /// Its point in the graph, if the node is a definition.
    pub defines: Option<usize>,
}

/// The access of each node that uses or defines a variable, by the node's address.
pub fn accesses<'a>(graph: &Graph<'a>) -> BTreeMap<*const Node, VariableAccess<'a>> {
    let mut all: BTreeMap<*const Node, VariableAccess> = BTreeMap::new();
    let blank = |variable: usize| VariableAccess {
        variable,
        name: graph.variables[variable],
        ..VariableAccess::default()
    };
    for (point, start) in graph.points.iter().enumerate() {
        let Event::Definition { variable: own, node: definition } = start.event else { continue };
        if let Some(node) = definition {
            all.entry(node).or_insert_with(|| blank(own)).defines = Some(point);
        }
        let mut seen = vec![false; graph.points.len()];
        let mut pending = start.next.clone();
        while let Some(at) = pending.pop() {
            if std::mem::replace(&mut seen[at], true) {
                continue;
            }
            match graph.points[at].event {
                Event::Definition { variable, .. } | Event::Reset { variable } if variable == own => continue,
                Event::Use { variable, node, context } if variable == own => {
                    let access = all.entry(node).or_insert_with(|| blank(own));
                    access.context = Some(context);
                    access.reads.push(ReachingDefinition { point, node: definition });
                }
                _ => {}
            }
            pending.extend(&graph.points[at].next);
        }
    }
    all
}
