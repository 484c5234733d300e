//! Which results of a function mean that it has succeeded.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::premises::Premises;
use crate::read::facts::Holder;
use crate::read::names;
use crate::read::syntax::{Function, Kind, Node, TypeKind};

/// An unnamed result below this is a number and no error code.
const LEAST_ERROR_CODE: i128 = -255;

/// What a function can return, itself or from the functions whose results it passes on.
#[derive(Default)]
struct Results<'a> {
    /// The constants, each with the names that it is written as.
    constants: BTreeMap<i128, BTreeSet<&'a str>>,
    /// Whether it also returns what it has worked out, such as a count.
    is_computed: bool,
    functions: BTreeSet<&'a str>,
    /// The locals that have been followed, each under the name of its function.
    locals: BTreeSet<[&'a str; 2]>,
}

impl<'a> Results<'a> {
    fn add_function(&mut self, premises: &Premises<'a>, name: &'a str) {
        if !self.functions.insert(name) {
            return;
        }
        let Some(body) = premises.tree.functions.get(name).and_then(|function| function.body.as_ref()) else {
            let callees =
                premises.facts.effects.get(name).into_iter().flat_map(|effects| &effects.returns_from);
            return callees.for_each(|callee| self.add_function(premises, callee));
        };
        body.for_each(&mut |node| {
            if let (Kind::Return, [value]) = (&node.kind, &node.children[..]) {
                self.add_value(premises, name, body, value);
            }
        });
    }

    fn add_value(&mut self, premises: &Premises<'a>, function: &'a str, body: &'a Node, value: &'a Node) {
        let inner = value.uncast();
        if let Some(constant) = value.int().or(inner.int()) {
            let name = premises.tree.constant_name(value).or(premises.tree.constant_name(inner));
            return self.constants.entry(constant).or_default().extend(name);
        }
        match &inner.kind {
            Kind::Conditional => {
                for choice in &inner.children[1..] {
                    self.add_value(premises, function, body, choice);
                }
            }
            Kind::Call => {
                if let Some(callee) = inner.callee() {
                    self.add_function(premises, callee);
                }
            }
            Kind::Local(local) => {
                if self.locals.insert([function, local]) {
                    self.add_local(premises, function, body, local);
                }
            }
            _ => self.is_computed = true,
        }
    }

    fn add_local(&mut self, premises: &Premises<'a>, function: &'a str, body: &'a Node, local: &str) {
        let is_the_local = |node: &Node| matches!(&node.bare().kind, Kind::Local(name) if name == local);
        body.for_each(&mut |node| match (&node.kind, &node.children[..]) {
            (Kind::Declaration { name, .. }, [value]) if name == local => {
                self.add_value(premises, function, body, value)
            }
            (Kind::Binary { operator: "=", .. }, [target, value]) if is_the_local(target) => {
                self.add_value(premises, function, body, value);
            }
            (Kind::Binary { .. }, [target, _]) if node.is_assignment() => {
                self.is_computed |= is_the_local(target)
            }
            (Kind::Unary("++" | "--"), [target]) => self.is_computed |= is_the_local(target),
            _ => {}
        });
    }

    fn named(&self, test: fn(&str) -> bool) -> Option<i128> {
        let mut constants = self.constants.iter();
        constants.find(|(_, spellings)| spellings.iter().any(|name| test(name))).map(|(&value, _)| value)
    }

    /// Whether its constants are those of the convention in which errors are negative. A comparison's are not.
    fn has_negative_errors(&self) -> bool {
        let is_error = |(&value, spellings): (&i128, &BTreeSet<&str>)| {
            value < 0 && spellings.iter().any(|name| names::means_error(name))
        };
        let least = self.constants.keys().next().copied().unwrap_or(0);
        let has_positive = self.constants.keys().any(|&value| value > 0);
        self.constants.iter().any(is_error) || ((LEAST_ERROR_CODE..0).contains(&least) && !has_positive)
    }
}

/// The results that mean success, if the function returns a status. It `sets_up` if later calls build on what it does.
pub fn good_status(premises: &Premises, function: &Function, sets_up: bool) -> Option<RangeInclusive<i128>> {
    let types = &premises.tree.types;
    let ty = function.signature.result;
    let [_, most] = types.int_range(ty, None)?;
    if let TypeKind::Enum { enumerators, .. } = &types[ty].kind {
        let good = enumerators.iter().find(|(name, _)| names::means_success(name));
        return good.map(|&(_, value)| value..=value);
    }

    let mut results = Results::default();
    results.add_function(premises, premises.tree.functions.get_key_value(&function.name)?.0);
    // What callers compare the result with shows the good status of a function that never names it.
    let compared = &premises.facts.of(&Holder::Result(function.name.clone())).constants;
    let expected = compared.iter().find(|(_, name)| name.as_deref().is_some_and(names::means_success));
    let named = results.named(names::means_success).or(expected.map(|(&value, _)| value));
    let has_zero = results.constants.contains_key(&0);
    let is_status_type = types[ty].name.as_deref().is_some_and(names::is_status);

    if results.has_negative_errors() && named.is_none_or(|good| good == 0) {
        let is_count = results.is_computed && !(sets_up && has_zero) && !is_status_type;
        Some(0..=if is_count || (!has_zero && !sets_up && named.is_none()) { most } else { 0 })
    } else if let Some(good) = named {
        Some(good..=good)
    } else if results.named(names::means_error).is_some_and(|error| error != 0)
        && has_zero
        && !results.is_computed
    {
        Some(0..=0)
    } else if sets_up && !results.is_computed && results.constants.len() == 2 {
        result_after_guards(function.body.as_ref()?).map(|good| good..=good)
    } else {
        None
    }
}

/// The constant that a body ends by returning, if a guard before that does nothing but return another.
fn result_after_guards(body: &Node) -> Option<i128> {
    fn returned(statement: &Node) -> Option<i128> {
        match (&statement.kind, &statement.children[..]) {
            (Kind::Block, [only]) => returned(only),
            (Kind::Return, [value]) => value.int().or(value.uncast().int()),
            _ => None,
        }
    }
    let last = returned(body.children.last()?)?;
    let guards = body.children.iter().filter(|statement| statement.kind == Kind::If);
    let mut early = guards.filter_map(|guard| returned(guard.children.get(1)?)).peekable();
    (early.peek().is_some() && early.all(|value| value != last)).then_some(last)
}
