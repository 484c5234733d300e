//! The places that the code sets to zero.
//!
//! A test's memory starts as zeros, where such a store shows nothing. So these places are inputs, although no code
//! needs to read them, and a test can start them from another value.

use std::collections::BTreeSet;

use crate::read::facts::Holder;
use crate::read::syntax::{Function, Kind, Node, Record, Tree};

/// The lvalue that a node sets to zero or null.
fn cleared_by(node: &Node) -> Option<&Node> {
    let [target, value] = node.children.as_slice() else { return None };
    (node.operator() == Some("=") && value.truth() == Some(false)).then(|| target.bare())
}

/// The index of the parameter that points at the object which an lvalue is, or is a member of.
fn pointing_parameter(lvalue: &Node) -> Option<usize> {
    let is_step = matches!(lvalue.kind, Kind::Unary("*") | Kind::Member { .. });
    let outer = lvalue.children.first().filter(|_| is_step)?.bare();
    if let Kind::Parameter(index) = outer.kind { Some(index) } else { pointing_parameter(outer) }
}

/// The members that the unit sets to zero, and the parameters through which it does.
pub fn cleared_holders(tree: &Tree) -> BTreeSet<Holder> {
    let mut holders = BTreeSet::new();
    for function in tree.own_functions() {
        let Some(body) = &function.body else { continue };
        body.for_each(&mut |node| {
            let Some(mut target) = cleared_by(node) else { return };
            holders.extend(
                pointing_parameter(target).map(|index| Holder::Parameter(function.name.clone(), index)),
            );
            // A member of a member is set only if the outer one is an input too.
            while let Kind::Member { record, name } = &target.kind {
                holders.insert(Holder::Field(record.clone(), name.clone()));
                target = target.children[0].bare();
            }
        });
    }
    holders
}

/// The numbers in a record that an init function sets to zero whenever it succeeds. What they held before cannot matter,
/// unless the store is lost.
pub fn always_cleared(tree: &Tree, function: &str, record: &Record) -> Vec<Holder> {
    let Some(Function { body: Some(body), signature, .. }) = tree.functions.get(function) else {
        return Vec::new();
    };
    // Without a result, nothing tells a later call that the function gave up early.
    let may_give_up_unseen = |statement: &Node| {
        tree.types.is_void(signature.result)
            && statement.any(&|node| matches!(node.kind, Kind::Return | Kind::Goto))
    };
    let mut holders = Vec::new();
    for statement in body.children.iter().take_while(|statement| !may_give_up_unseen(statement)) {
        if let Some(target) = cleared_by(statement)
            && let Kind::Member { record: owner, name } = &target.kind
            && *owner == record.name
            && matches!(target.children[0].bare().kind, Kind::Parameter(_))
            && tree.types.is_number(target.ty)
        {
            holders.push(Holder::Field(owner.clone(), name.clone()));
        }
    }
    holders
}
