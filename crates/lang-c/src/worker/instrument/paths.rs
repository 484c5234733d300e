//! A goal for each path. The paths form a tree, through which `cw_follow` steps as the function runs.

use std::collections::BTreeMap;

use casewright_model::{Outcome, Role, SiteId, Want};

use super::instrumenter::Instrumenter;
use crate::read::syntax::Node;
use crate::worker::flow::{FoundPaths, Graph, MAX_PATHS, Turn, paths};

/// One step along a path: the site that it reports to, and the vertex of the tree that it leads to.
#[derive(Clone, Copy)]
struct PathEdge {
    site: SiteId,
    to: usize,
}

/// The ways on from a vertex of the tree. An outcome that no path takes has no edge.
type PathVertex = BTreeMap<Outcome, Option<PathEdge>>;

/// The vertex at which all paths start, and the one at which they end.
const ROOT: usize = 0;
const END: usize = 1;

/// The tree as `cw_follow` reads it. Each way has three numbers: its outcome, its site, and the offset from there to the
/// vertex that it leads to. A -1 ends a vertex.
fn table(tree: &[PathVertex]) -> String {
    let mut starts = vec![0];
    for vertex in tree {
        starts.push(starts[starts.len() - 1] + 3 * vertex.len() as i64 + 1);
    }
    let mut text = String::new();
    for (vertex, start) in tree.iter().zip(&starts) {
        for ((outcome, edge), at) in vertex.iter().zip((*start..).step_by(3)) {
            let PathEdge { site, to } = edge.unwrap_or(PathEdge { site: 0, to: END });
            text += &format!("{},{site},{},", outcome.0, starts[to] - at);
        }
        text += "-1,";
    }
    text
}

impl Instrumenter<'_> {
    /// The outcome of each way of a turn. There are none if a fork has no probe, as in a `switch` on a constant.
    fn outcomes(&self, turn: &Turn) -> Option<Vec<Outcome>> {
        let outcome = |&(node, holds): &(&Node, bool)| {
            Some(Outcome::new(*self.forks.get(&std::ptr::from_ref(node))?, holds))
        };
        turn.ways.iter().map(outcome).collect()
    }

    /// A path as its goal's text shows it: the conditions on its way.
    fn path_text(&self, path: &[Turn]) -> String {
        let mut parts = Vec::new();
        for turn in path {
            if turn.leaves_loop {
                parts.push("more turns".to_string());
            }
            let Some(outcome) = self.outcomes(turn).map(|outcomes| outcomes[turn.taken]) else { continue };
            let site = &self.out.site_infos[outcome.site() as usize];
            match (outcome.holds(), site.role) {
                (true, _) => parts.push(site.text.clone()),
                (false, Role::Case) => {}
                (false, _) => parts.push(format!("!({})", site.text)),
            }
        }
        if parts.is_empty() { "straight through".into() } else { parts.join(", ") }
    }

    /// Adds a goal for each path, once the conditions have their sites. Gives a statement for the start of the function.
    pub(super) fn add_paths(&mut self, graph: &Graph, body: &Node, entry: SiteId) -> String {
        let FoundPaths { paths: mut all, are_more } = paths(graph);
        all.retain(|path| path.iter().all(|turn| self.outcomes(turn).is_some()));
        if are_more {
            let name = &self.out.site_infos[entry as usize].text;
            self.out.warnings.push(format!(
                "{name} has more paths than the cap of {MAX_PATHS}, so only the shortest are goals"
            ));
        }
        let mut tree = vec![PathVertex::new(); 2];
        let mut start = String::new();
        for (path, number) in all.iter().zip(1..) {
            self.control = vec![Outcome::new(entry, true)];
            if path.is_empty() {
                let site = self.add_site(
                    Role::Path(number),
                    body,
                    self.path_text(path),
                    [Want::Nothing, Want::Goal],
                );
                start = format!("cw_mark({site});");
            } else {
                self.add_path(&mut tree, path, number);
            }
        }
        self.out.preamble += &format!("static const int cw_paths_{entry}[]={{{}}};\n", table(&tree));
        self.locals += &format!("const int *cw_place=cw_paths_{entry};");
        start
    }

    /// Adds the edges of a path that the tree lacks. The last one is the path's goal, and the others are guides to it.
    fn add_path(&mut self, tree: &mut Vec<PathVertex>, path: &[Turn], number: usize) {
        let mut at = ROOT;
        for (index, turn) in path.iter().enumerate() {
            let outcomes = self.outcomes(turn).unwrap_or_default();
            for &outcome in &outcomes {
                tree[at].entry(outcome).or_default();
            }
            let outcome = outcomes[turn.taken];
            let (node, _) = turn.ways[turn.taken];
            let edge = if let Some(known) = tree[at][&outcome] {
                known
            } else if index + 1 == path.len() {
                let site = self.add_site(
                    Role::Path(number),
                    node,
                    self.path_text(path),
                    [Want::Nothing, Want::Goal],
                );
                PathEdge { site, to: END }
            } else {
                let site = self.add_site(Role::Condition, node, String::new(), [Want::Nothing, Want::Guide]);
                tree.push(PathVertex::new());
                PathEdge { site, to: tree.len() - 1 }
            };
            tree[at].insert(outcome, Some(edge));
            self.control = vec![Outcome::new(edge.site, true)];
            at = edge.to;
        }
    }
}
