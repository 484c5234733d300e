//! A site for each label of a `switch`.

use std::collections::{BTreeMap, BTreeSet};

use casewright_model::{Comparison, Criterion, Label, Role, SiteId, Want};

use super::{Instrumenter, jumps_away};
use crate::read::syntax::{Kind, Node};

/// Up to so many cases, a run notes how near it came to each.
const MAX_NOTED_CASES: usize = 256;

/// The starts of the labels in the body of a `switch` that only the `switch` itself leads to.
fn labels_after_jumps(body: &Node) -> BTreeSet<usize> {
    let mut starts = BTreeSet::new();
    let mut has_jumped = true;
    for mut statement in &body.children {
        starts.extend(has_jumped.then_some(statement.range.start));
        while let (Kind::Case | Kind::Default, Some(inner)) = (&statement.kind, statement.children.last()) {
            statement = inner;
        }
        has_jumped = jumps_away(statement);
    }
    starts
}

impl Instrumenter<'_> {
    pub(super) fn switch(&mut self, node: &Node) {
        let (value, body) = (&node.children[0], &node.children[1]);
        let (cases, default) = node.switch_labels();
        let bounds =
            |case: &&Node| Some([case.children[0].int()?, case.children[case.children.len() - 2].int()?]);
        let ranges: Option<Vec<[i128; 2]>> = cases.iter().map(bounds).collect();
        let mut labels = BTreeMap::new();
        let before = self.control.clone();
        if let (Some(ranges), Some(cast), None) =
            (ranges, self.tree.types.integer_cast(value.ty), value.constant)
        {
            let subject = self.describe(value, node);
            let first = self.out.sites.len();
            let after_jumps = labels_after_jumps(body);
            let label_of = |label: &Node| {
                Some(Label {
                    switch_line: node.origin.line,
                    is_fallen_into: !after_jumps.contains(&label.range.start),
                })
            };
            for case in &cases {
                let label = self.describe(&case.children[0], case);
                let site = self.add_site(Role::Case, case, format!("case {label}"), [Want::Goal; 2]);
                self.out.site_infos[site as usize].comparison =
                    Some(Comparison { left: subject.clone(), operator: "==", right: label });
                self.out.site_infos[site as usize].label = label_of(case);
                labels.insert(case.range.start, site);
                self.forks.insert(*case, site);
            }
            let wants = [if cases.is_empty() { Want::Nothing } else { Want::Goal }, Want::Goal];
            let site = self.add_site(
                Role::Default,
                default.unwrap_or(value),
                format!("default of switch ({subject})"),
                wants,
            );
            self.out.site_infos[site as usize].comparison =
                Some(Comparison { left: subject, operator: "==", right: String::new() });
            self.out.site_infos[site as usize].label = label_of(default.unwrap_or(value));
            labels.extend(default.map(|default| (default.range.start, site)));
            let table: String = ranges
                .as_flattened()
                .iter()
                .map(|&bound| format!("(long){cast}{}UL,", bound as u64))
                .collect();
            self.out.preamble += &format!("static const long cw_cases_{first}[]={{{table}0}};\n");
            let arguments = format!("{first},{},cw_cases_{first}", cases.len());
            let follower = if self.asks(Criterion::Path) {
                format!("cw_follow_cases(&cw_place,{arguments},")
            } else {
                "(".into()
            };
            let mut probe = format!("cw_switch({arguments}");
            if cases.len() > MAX_NOTED_CASES {
                let mut order: Vec<usize> = (0..cases.len()).collect();
                order.sort_by_key(|&index| ranges[index][0] as u64);
                let order: String = order.iter().map(|index| format!("{index},")).collect();
                self.out.preamble += &format!("static const unsigned cw_order_{first}[]={{{order}}};\n");
                self.out.wide_switches.push(first as SiteId..site + 1);
                probe = format!("cw_wide_switch({arguments},cw_order_{first}");
            }
            self.wrap(value, format!("{cast}{follower}{probe},{cast}("), ")))");
        } else {
            self.visit(value);
        }
        self.switches.push(labels);
        self.visit(body);
        self.switches.pop();
        self.control = before;
    }
}
