//! Says what a verified suite covers, and how close the search came to the rest.

use std::collections::{BTreeMap, BTreeSet};

use casewright_engine::{Miss, SearchResult, Space, proven_pair};
use casewright_lang_c::{Analysis, SuiteText};
use casewright_model::{Aim, Criterion, Hit, Outcome, Role, SuiteTest, Want};
use casewright_report::{Condition, Decision, EXISTING_SUITE, Function, Goal, Row, Test, Unit, text_of};

use crate::report_file::dependencies_of;

fn operands(analysis: &Analysis, hit: &Hit) -> String {
    let site = analysis.site(hit.site);
    let spell = |bits: u64| match (hit.float, site.unsigned) {
        (true, _) => format!("{:?}", f64::from_bits(bits)),
        (_, true) => bits.to_string(),
        _ => (bits as i64).to_string(),
    };
    match (&site.comparison, hit.operands) {
        _ if site.role == Role::Flow => "the use ran, but never after this definition".into(),
        _ if site.tests_pointer || site.role == Role::Default => {
            "it was evaluated, but never went this way".into()
        }
        (Some(_), [left, right]) if left != 0 || right != 0 => {
            format!("the closest operands were {} and {}", spell(left), spell(right))
        }
        (None, [value @ (1..), _]) => format!("the closest value was {}", spell(value)),
        _ => "it was evaluated, but never went this way".into(),
    }
}

/// `deed` is what a run that reached the goal went on to do.
fn closeness(
    analysis: &Analysis,
    space: &Space,
    search_result: &SearchResult,
    goal: Outcome,
    deed: Option<&String>,
) -> String {
    if search_result.reached(goal) {
        return "the search reached it, but with a test that does not pass in every build".into();
    }
    match search_result.miss(space, goal) {
        Miss::OnlyWithFault => {
            format!("reached only by runs that then {}", deed.map_or("fail", String::as_str))
        }
        Miss::Near(hit) => operands(analysis, &hit),
        Miss::Blocked { by, approach } => {
            let site = analysis.site(by.site());
            let levels =
                if approach == 1 { String::new() } else { format!(", {approach} decisions earlier") };
            format!("blocked at line {}{levels}, which was never {}", site.line, by.holds())
        }
        Miss::NeverCalled => {
            let function = analysis.function_name(space.program.sites[goal.site() as usize].function);
            analysis.skipped().get(function).cloned().unwrap_or("no run got this far".into())
        }
    }
}

pub fn describe(
    analysis: &Analysis,
    space: &Space,
    search_result: &SearchResult,
    tests: &[SuiteTest],
    suite: &SuiteText,
    covered_before: &BTreeSet<Outcome>,
    deeds: &BTreeMap<Outcome, String>,
) -> Unit {
    let program = &space.program;
    let named = || tests.iter().zip(&suite.tests).map(|(test, written)| (test, &written.name));
    let mut covering: BTreeMap<Outcome, &String> =
        named().flat_map(|(test, name)| test.outcomes.iter().map(move |&outcome| (outcome, name))).collect();
    covering.extend(
        named().filter_map(
            |(test, name)| if let Aim::Goal(goal) = test.aim { Some((goal, name)) } else { None },
        ),
    );
    let existing = EXISTING_SUITE.to_string();
    covering.extend(covered_before.iter().map(|&outcome| (outcome, &existing)));
    analysis.add_implied(&mut covering);
    let test_of = |outcome: Outcome| covering.get(&outcome).map(|name| name.to_string());

    let (mut functions, mut goals) = (BTreeMap::<u32, Function>::new(), Vec::new());
    for outcome in program.outcomes() {
        let (site, number) = (analysis.site(outcome.site()), program.sites[outcome.site() as usize].function);
        if analysis.want(outcome) != Want::Goal {
            let fails_assertion = site.fails_assertion[usize::from(outcome.holds())];
            functions
                .entry(number)
                .and_modify(|function| function.assertion_outcomes += usize::from(fails_assertion));
            continue;
        }
        let (name, test) = (analysis.function_name(number), test_of(outcome));
        let (function, criterion) = (functions.entry(number).or_default(), site.role.criterion());
        if site.role == Role::Entry {
            let skipped = analysis.skipped().get(name).cloned();
            *function = Function {
                name: name.into(),
                line: site.line,
                called: test.is_some(),
                skipped,
                ..Function::default()
            };
        } else if criterion == Criterion::Branch {
            function.branches.count(test.is_some());
        } else {
            function.other_criteria.entry(criterion.as_str().into()).or_default().count(test.is_some());
        }
        goals.push(Goal {
            criterion: if site.role == Role::Entry { "function" } else { criterion.as_str() }.into(),
            function: name.into(),
            line: site.line,
            column: site.column,
            text: site.text.clone(),
            outcome: outcome.holds(),
            name: site.goal_name(outcome.holds()),
            justification: None,
            closest: test
                .is_none()
                .then(|| closeness(analysis, space, search_result, outcome, deeds.get(&outcome))),
            switch_line: site.label.map(|label| label.switch_line),
            is_fallen_into: site.label.is_some_and(|label| label.is_fallen_into),
            test,
        });
    }
    goals.sort_by_key(|goal| goal.line);
    for test in tests {
        let number = match test.aim {
            Aim::Goal(goal) => program.sites[goal.site() as usize].function,
            Aim::Kill(mutant) => program.mutants[mutant as usize].function,
        };
        functions.entry(number).and_modify(|function| function.tests += 1);
    }

    let mut decisions = Vec::new();
    for (info, decision) in analysis.decisions().iter().zip(analysis.pairs()) {
        let proof = |pairs: &[(Outcome, Outcome)]| {
            let (with_false, with_true) = proven_pair(pairs, |outcome| covering.contains_key(&outcome))?;
            Some([test_of(with_false)?, test_of(with_true)?])
        };
        let conditions: Vec<_> = info
            .conditions
            .iter()
            .zip(&decision.pairs)
            .map(|(text, pairs)| Condition {
                text: text.clone(),
                proven_by: proof(pairs),
                name: format!("{text} decides"),
                justification: None,
            })
            .collect();
        functions.entry(info.function).and_modify(|function| {
            conditions.iter().for_each(|condition| function.mcdc.count(condition.proven_by.is_some()))
        });
        decisions.push(Decision {
            function: analysis.function_name(info.function).into(),
            line: info.line,
            column: info.column,
            text: info.text.clone(),
            masking: info.masking,
            conditions,
            rows: info
                .vectors
                .iter()
                .map(|vector| Row {
                    values: vector.values.clone(),
                    result: vector.result,
                    test: test_of(vector.outcome),
                })
                .collect(),
        });
    }

    let mut written: Vec<Test> = tests
        .iter()
        .zip(&suite.tests)
        .map(|(test, written)| Test {
            name: written.name.clone(),
            line: written.line,
            checks: test.checks.len(),
        })
        .collect();
    written.sort_by_key(|test| test.line);
    let file = analysis.unit.path.display().to_string();
    Unit {
        texts: [(file.clone(), text_of(analysis.source()))].into(),
        file,
        depends_on: dependencies_of(analysis),
        stubs: analysis.stubbed_names().into_iter().map(String::from).collect(),
        functions: functions.into_values().collect(),
        tests: written,
        goals,
        decisions,
        ..Unit::default()
    }
}
