//! A goal for each path. The paths form a tree, through which `cw_follow` steps as the function runs.

use std::collections::BTreeMap;

use casewright_model::{Outcome, Role, SiteId, Want};

use super::Instrumenter;
use crate::read::syntax::Node;
use crate::worker::flow::{Graph, MAX_PATHS, Turn, paths};

/// The ways on from a place in the tree: each outcome, with its site and the place that it leads to.
type Place = BTreeMap<Outcome, Option<(SiteId, usize)>>;

/// The place that no way leaves.
const END: usize = 1;

/// The tree as `cw_follow` reads it.
fn table(places: &[Place]) -> String {
    let mut starts = vec![0];
    places.iter().for_each(|place| starts.push(starts[starts.len() - 1] + 3 * place.len() as i64 + 1));
    let mut text = String::new();
    for (place, start) in places.iter().zip(&starts) {
        for ((outcome, way), at) in place.iter().zip((*start..).step_by(3)) {
            let (site, next) = way.unwrap_or((0, END));
            text += &format!("{},{site},{},", outcome.0, starts[next] - at);
        }
        text += "-1,";
    }
    text
}

impl Instrumenter<'_> {
    /// None if a fork has no probe, as in a `switch` on a constant.
    fn outcomes(&self, turn: &Turn) -> Option<Vec<Outcome>> {
        let outcome = |&(node, holds): &(&Node, bool)| {
            Some(Outcome::new(*self.forks.get(&std::ptr::from_ref(node))?, holds))
        };
        turn.ways.iter().map(outcome).collect()
    }

    fn path_text(&self, path: &[Turn]) -> String {
        let mut parts = Vec::new();
        for turn in path {
            parts.extend(turn.leaves_loop.then(|| "more turns".to_string()));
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

    /// Call it once the conditions have their sites. Gives a statement for the start of the function.
    pub(super) fn add_paths(&mut self, graph: &Graph, body: &Node, entry: SiteId) -> String {
        let (mut all, are_more) = paths(graph);
        all.retain(|path| path.iter().all(|turn| self.outcomes(turn).is_some()));
        if are_more {
            let name = &self.out.site_infos[entry as usize].text;
            self.out.warnings.push(format!(
                "{name} has more paths than the cap of {MAX_PATHS}, so only the shortest are goals"
            ));
        }
        let (mut places, mut start) = (vec![Place::new(), Place::new()], String::new());
        for (path, number) in all.iter().zip(1..) {
            let (mut at, text) = (0, self.path_text(path));
            self.control = vec![Outcome::new(entry, true)];
            if path.is_empty() {
                let site = self.add_site(Role::Path(number), body, text.clone(), [Want::Nothing, Want::Goal]);
                start = format!("cw_mark({site});");
            }
            for (turn, left) in path.iter().zip((0..path.len()).rev()) {
                let outcomes = self.outcomes(turn).unwrap_or_default();
                for &outcome in &outcomes {
                    places[at].entry(outcome).or_default();
                }
                let (outcome, node) = (outcomes[turn.taken], turn.ways[turn.taken].0);
                let (site, next) = places[at][&outcome].unwrap_or_else(|| match left {
                    0 => (
                        self.add_site(Role::Path(number), node, text.clone(), [Want::Nothing, Want::Goal]),
                        END,
                    ),
                    _ => {
                        let site =
                            self.add_site(Role::Condition, node, String::new(), [Want::Nothing, Want::Guide]);
                        places.push(Place::new());
                        (site, places.len() - 1)
                    }
                });
                places[at].insert(outcome, Some((site, next)));
                (at, self.control) = (next, vec![Outcome::new(site, true)]);
            }
        }
        self.out.preamble += &format!("static const int cw_paths_{entry}[]={{{}}};\n", table(&places));
        self.locals += &format!("const int *cw_place=cw_paths_{entry};");
        start
    }
}
