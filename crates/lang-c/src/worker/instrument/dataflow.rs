//! A goal for each definition-use pair. A shadow of each variable holds the definition that ran last.

use casewright_model::{Role, Want};

use super::Instrumenter;
use crate::read::syntax::{Kind, Node};
use crate::worker::flow::Access;

impl Instrumenter<'_> {
    /// Inserts what goes before a node that reads or writes a variable, and gives what goes after it.
    pub(super) fn open_access(&mut self, node: &Node) -> Option<String> {
        let Access { variable, name, context, reads, defines } =
            self.accesses.remove(&std::ptr::from_ref(node))?;
        let mut probes = String::new();
        for (point, definition) in reads {
            let from = definition.map_or("the call".into(), |node| self.definition_text(node, name));
            let to = context.map(|context| self.tree.written(context)).unwrap_or_default();
            let text = format!("{name} from {from} to {}", to.trim_end_matches(';'));
            let site = self.add_site(Role::Flow, node, text, [Want::Nothing, Want::Goal]);
            probes += &format!("cw_flag({site},cw_last{variable}=={}),", definition.map_or(0, |_| point));
        }
        let note = defines.map(|point| format!("cw_last{variable}={point}"));
        let (before, after) = match (&node.kind, note) {
            // A further declarator is the one thing that can follow any initialiser.
            (Kind::Declaration { .. }, Some(note)) => {
                return Some(format!(",*cw_after{}=({note},(void*)0)", node.range.start));
            }
            // The right side may read the old value.
            (Kind::Binary { .. }, Some(note)) => (format!("({probes}"), format!(",{note},{name})")),
            (_, Some(note)) => (format!("({probes}{note},"), ")".into()),
            (_, None) => (format!("({probes}"), ")".into()),
        };
        self.insert(node.range.start, before);
        Some(after)
    }

    fn definition_text(&self, node: &Node, name: &str) -> String {
        match (&node.kind, node.children.first()) {
            (Kind::Declaration { .. }, Some(value)) => format!("{name} = {}", self.describe(value, node)),
            _ => self.tree.written(node),
        }
    }
}
