//! Which pointers are objects, and which functions make and free them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use casewright_model::{ObjectKind, Product};

use super::premises::Premises;
use crate::read::facts::Holder;
use crate::read::names;
use crate::read::syntax::{Function, Kind, Node, TypeId, Types};

/// Memory that a function returned or that a test put on the heap, of no particular type.
pub const PLAIN_MEMORY: &str = "void *";
/// The record behind a `FILE *`.
pub const STREAM: &str = "struct _IO_FILE";
/// Helpers may need objects of their own, which need further helpers. They are followed this far.
const MAX_HELPER_DEPTH: u32 = 3;
/// The most outside functions that are taken to make one kind of object, unless more are named as constructors.
const MAX_SOURCES: usize = 12;

/// The kinds of object in a unit, and the functions that make them.
#[derive(Default)]
pub struct Objects {
    /// The number of each kind, by its name. Only kinds that some function can make have one.
    kinds: BTreeMap<String, ObjectKind>,
    /// The kinds that have a constructor or an init function, so that a test which fills one in forges state.
    pub constructed: BTreeSet<String>,
    /// For each kind, the functions that initialise one in the caller's memory.
    pub initialisers: BTreeMap<String, Vec<String>>,
    /// The objects that each function makes, by the function's name.
    pub products: BTreeMap<String, Vec<Product>>,
    /// Functions from outside the unit that tests need, to make or free its objects.
    pub helpers: Vec<String>,
}

/// The name of the kind of object that a pointer type holds.
pub fn kind_name(types: &Types, ty: TypeId) -> Option<String> {
    let pointee = types.pointee(ty)?;
    match (types.record(pointee), &types[ty].name) {
        (Some(record), _) => Some(record.name.clone()),
        (None, Some(handle)) if types.is_void(pointee) => Some(handle.clone()),
        (None, _) if types.is_void(pointee) => {
            types[pointee].name.clone().filter(|name| name != "void").or(Some(PLAIN_MEMORY.into()))
        }
        _ => None,
    }
}

/// The name of the kind of object that a record is, if it is a handle that is passed by value.
pub fn handle_name(premises: &Premises, ty: TypeId) -> Option<String> {
    let types = &premises.tree.types;
    let record = types.record(ty).filter(|record| premises.is_for_suite && !record.in_system_header)?;
    types.leads_to_objects(ty).then(|| record.name.clone())
}

/// The name of the kind of object that a parameter takes, by pointer or by value.
fn kind_of_parameter(premises: &Premises, ty: TypeId) -> Option<String> {
    kind_name(&premises.tree.types, ty).or_else(|| handle_name(premises, ty))
}

/// The parameter that a function frees, if the function's name says that it frees one.
pub fn released_parameter(premises: &Premises, function: &Function) -> Option<usize> {
    let name = &function.name;
    let parameters = &function.signature.parameters;
    let is_object = |&index: &usize| kind_of_parameter(premises, parameters[index]).is_some();
    let objects: Vec<usize> = (0..parameters.len()).filter(is_object).collect();
    let last = objects.last().copied();
    if names::releases(name) {
        // A function such as `delete_item(list, index)` removes only a part of its object.
        if objects.len() < parameters.len() {
            return None;
        }
        objects.into_iter().rfind(|&index| premises.facts.of_parameter(name, index).freed).or(last)
    } else if (names::ends(name) && parameters.len() == 1) || names::reallocates(name) {
        last
    } else {
        None
    }
}

/// An object that a call of a function gives its caller.
struct Offer {
    kind: String,
    delivery: Delivery,
    /// Whether the call makes the object, rather than finds one that exists already.
    is_new: bool,
}

/// How an object reaches the caller. A number is the index of a parameter.
#[derive(Clone, Copy, PartialEq)]
enum Delivery {
    Returned,
    /// The function stores a pointer to it, as `open(struct file **result)` does.
    Stored(usize),
    /// The function initialises the caller's memory, as `init(struct queue *queue)` does.
    Initialised(usize),
}

fn offers(premises: &Premises, function: &Function) -> Vec<Offer> {
    let types = &premises.tree.types;
    let Function { name, signature, .. } = function;
    let mut offers = Vec::new();
    let is_constructor = names::constructs(name) || premises.is_fixture(name);
    let is_new = is_constructor || premises.facts.returns_new(name);
    let returns_new_numbers = is_new
        && types.pointee(signature.result).is_some_and(|item| !types[item].is_const && types.is_number(item));
    if let Some(kind) = kind_name(types, signature.result) {
        offers.push(Offer { kind, delivery: Delivery::Returned, is_new });
    } else if let Some(kind) = handle_name(premises, signature.result) {
        // A function that takes no such handle cannot have found this one in another.
        let is_first =
            signature.parameters.iter().all(|&ty| kind_of_parameter(premises, ty).as_ref() != Some(&kind));
        offers.push(Offer { kind, delivery: Delivery::Returned, is_new: is_first });
    } else if returns_new_numbers {
        offers.push(Offer { kind: PLAIN_MEMORY.into(), delivery: Delivery::Returned, is_new });
    }

    // A function initialises at most one object, and none if it returns one or is a stub.
    let may_initialise =
        !premises.undefined.contains(name) && offers.iter().all(|offer| offer.kind == PLAIN_MEMORY);
    let initialised = initialised_parameter(premises, function).filter(|_| may_initialise);
    for (index, &ty) in signature.parameters.iter().enumerate() {
        let Some(pointee) = types.pointee(ty).filter(|&pointee| !types[pointee].is_const) else { continue };
        let uses = premises.facts.of_parameter(name, index);
        if let Some(kind) = kind_name(types, pointee)
            && (is_constructor || (uses.written && !uses.read))
        {
            offers.push(Offer { kind, delivery: Delivery::Stored(index), is_new: is_constructor });
        } else if initialised == Some(index)
            && let Some(record) = types.record(pointee)
        {
            offers.push(Offer {
                kind: record.name.clone(),
                delivery: Delivery::Initialised(index),
                is_new: true,
            });
        }
    }
    offers
}

/// The parameter in whose memory a function makes an object. Of several, it is the one whose type the function is
/// named after, as `file` is in `fs_file_open(fs, file)`.
fn initialised_parameter(premises: &Premises, function: &Function) -> Option<usize> {
    let types = &premises.tree.types;
    let name = &function.name;
    let candidates = function.signature.parameters.iter().enumerate().filter_map(|(index, &ty)| {
        let pointee = types.pointee(ty).filter(|&pointee| !types[pointee].is_const && types[pointee].size > 0)?;
        let record = types.record(pointee)?;
        let uses = premises.facts.of_parameter(name, index);
        let is_made = if premises.is_fixture(name) {
            // A fixture's name tells nothing. One that only passes its object to other calls prepares one that exists.
            let is_maker = |target: &Holder| {
                matches!(target, Holder::Parameter(callee, _) if names::initialises(callee) || callee == "memset")
            };
            (uses.dereferenced_here && uses.written) || uses.flows_to.iter().any(is_maker)
        } else {
            names::initialises(name) && (uses.written || uses.escapes)
        };
        is_made.then(|| (Reverse(names::shared_words(&record.name, &names::without_source(name))), index))
    });
    candidates.min().map(|(_, index)| index)
}

/// Whether a function leaves unset all the pointers of its object that other code follows, whatever its name says.
fn is_mere_setter(premises: &Premises, function: &Function, index: usize) -> bool {
    let Premises { tree, facts, .. } = *premises;
    let Some(record) = tree.types.pointed_record(function.signature.parameters[index]) else { return false };
    let closure = facts.closure(&function.name);
    let members = record.members.iter().filter(|member| tree.types.pointee(member.ty).is_some());
    let mut followed = members
        .map(|member| Holder::member(record, member))
        .filter(|holder| facts.of(holder).dereferenced_here)
        .peekable();
    let is_set =
        |holder: Holder| facts.effects_within(&closure).any(|effects| effects.writes.contains(&holder));
    followed.peek().is_some() && !followed.any(is_set) && !premises.is_fixture(&function.name)
}

/// Whether the first thing that a function does with a parameter is to run the `init` that the constructors of its
/// kind run, as a function does that formats a disk which is not mounted.
pub fn starts_by_initialising(
    premises: &Premises,
    objects: &Objects,
    function: &Function,
    index: usize,
) -> bool {
    let kind = kind_name(&premises.tree.types, function.signature.parameters[index]);
    let Some(constructors) = kind.and_then(|kind| objects.initialisers.get(&kind)) else { return false };
    let mut current = (function, index);
    for _ in 0..MAX_HELPER_DEPTH {
        let Some((callee, index)) = current.0.body.as_ref().and_then(|body| first_receiver(body, current.1))
        else {
            break;
        };
        let Some(callee) = premises.tree.functions.get(callee) else { break };
        if names::identifier(&callee.name).ends_with("_init") {
            let is_shared =
                |constructor: &String| premises.facts.closure(constructor).contains(&callee.name.as_str());
            return initialised_parameter(premises, callee) == Some(index)
                && constructors.iter().all(is_shared);
        }
        current = (callee, index);
    }
    false
}

/// The function and the index of the argument that a parameter is first used for, if its first use is such.
fn first_receiver(code: &Node, parameter: usize) -> Option<(&str, usize)> {
    let is_parameter = |node: &Node| node.kind == Kind::Parameter(parameter);
    let (position, child) = code.children.iter().enumerate().find(|(_, child)| child.any(&is_parameter))?;
    match code.callee() {
        Some(callee) if is_parameter(child.uncast()) => Some((callee, position.checked_sub(1)?)),
        // What a condition guards is not done first every time.
        _ if code.condition().is_some() && position > 0 => None,
        _ => first_receiver(child, parameter),
    }
}

/// The kinds of object that a function takes: directly, through a pointer to a pointer, or as a `void *` that it casts.
fn kinds_taken_by(premises: &Premises, function: &Function) -> BTreeSet<String> {
    let types = &premises.tree.types;
    let mut kinds = BTreeSet::new();
    for (index, &ty) in function.signature.parameters.iter().enumerate() {
        kinds.extend(kind_of_parameter(premises, ty));
        kinds.extend(types.pointee(ty).and_then(|pointee| kind_name(types, pointee)));
        kinds.extend(premises.facts.of_parameter(&function.name, index).cast_to.iter().cloned());
    }
    kinds.remove(PLAIN_MEMORY);
    kinds
}

/// Whether a test could call a function from outside the unit, to make or free an object.
fn can_be_helper(premises: &Premises, function: &Function) -> bool {
    let types = &premises.tree.types;
    let name = &function.name;
    let returns_opaque_record = types
        .pointee(function.signature.result)
        .is_some_and(|ty| types[ty].size == 0 && types.record(ty).is_some());
    let is_available = premises.linked.contains(name)
        || (function.body.is_some() && function.is_static)
        || (premises.undefined.contains(name) && returns_opaque_record);
    is_available
        && !premises.is_fixture(name)
        && !function.is_own
        && !function.signature.variadic
        && !premises.stub_names.contains(name)
}

/// Whether a test would call a function from outside the unit to get what it offers.
fn is_source_of(premises: &Premises, outsider: &Function, offer: &Offer) -> bool {
    let takes_nothing = outsider.signature.parameters.is_empty();
    names::constructs(&outsider.name)
        || premises.undefined.contains(&outsider.name)
        || (premises.is_for_suite && offer.delivery == Delivery::Returned && (offer.is_new || takes_nothing))
}

impl Objects {
    pub fn find(premises: &Premises) -> Self {
        let tree = premises.tree;
        let outsiders: Vec<&Function> =
            tree.functions.values().filter(|function| can_be_helper(premises, function)).collect();

        // The makers are the unit's own functions, and the outsiders that construct what a maker takes.
        let mut makers = tree.own_functions();
        makers.retain(|maker| !premises.hidden.contains(&maker.name));
        makers.extend(
            premises.fixtures.iter().chain(premises.inline_functions).map(|name| &tree.functions[name]),
        );
        let mut wanted = BTreeSet::new();
        for _ in 0..MAX_HELPER_DEPTH {
            wanted.extend(makers.iter().flat_map(|maker| kinds_taken_by(premises, maker)));
            for kind in &wanted {
                let offers_it = |outsider: &&Function| {
                    let is_maker =
                        |offer: Offer| offer.kind == *kind && is_source_of(premises, outsider, &offer);
                    offers(premises, outsider).into_iter().any(is_maker)
                };
                let mut sources: Vec<&Function> = outsiders.iter().copied().filter(offers_it).collect();
                sources.sort_by_key(|source| {
                    (!names::constructs(&source.name), source.signature.parameters.len())
                });
                let named = sources.iter().filter(|source| names::constructs(&source.name)).count();
                sources.truncate(named.max(MAX_SOURCES));
                sources.retain(|source| makers.iter().all(|maker| maker.name != source.name));
                makers.extend(sources);
            }
        }

        let mut objects = Self::default();
        if wanted.contains(STREAM) || tree.functions.contains_key("fopen") {
            objects.kind(STREAM);
            objects.constructed.insert(STREAM.into());
        }
        let all_offers = || makers.iter().flat_map(|maker| offers(premises, maker));
        let returned: BTreeSet<String> = all_offers()
            .filter(|offer| offer.is_new && offer.delivery == Delivery::Returned)
            .map(|offer| offer.kind)
            .collect();
        for maker in &makers {
            for offer in offers(premises, maker) {
                let Delivery::Initialised(index) = offer.delivery else {
                    objects.add_product(&tree.types, maker, offer);
                    continue;
                };
                if !(returned.contains(&offer.kind) && is_mere_setter(premises, maker, index)) {
                    objects.add_product(&tree.types, maker, offer);
                }
            }
        }
        objects.lend_fixtures(premises);
        let constructors = makers.into_iter().filter(|maker| !maker.is_own);
        let destructors =
            outsiders.into_iter().filter(|outsider| objects.is_linked_destructor(premises, outsider));
        let helpers: BTreeSet<&String> = constructors.chain(destructors).map(|helper| &helper.name).collect();
        objects.helpers = helpers.into_iter().cloned().collect();
        objects
    }

    fn add_product(&mut self, types: &Types, maker: &Function, offer: Offer) {
        let Offer { kind, delivery, is_new } = offer;
        if maker.is_private() {
            // A static function's results serve other static functions, but prove nothing about the API.
            if delivery != Delivery::Returned || (kind == PLAIN_MEMORY && self.known(PLAIN_MEMORY).is_none())
            {
                return;
            }
        } else {
            // Whatever its name, a function is a caller's only source of a type that it cannot look into.
            let is_handle = delivery == Delivery::Returned
                && types.pointed_record(maker.signature.result).is_some_and(|record| record.is_private);
            if is_new || is_handle {
                self.constructed.insert(kind.clone());
            }
        }
        if let Delivery::Initialised(_) = delivery {
            self.initialisers.entry(kind.clone()).or_default().push(maker.name.clone());
        }
        let product = Product {
            kind: self.kind(&kind),
            parameter: match delivery {
                Delivery::Returned => None,
                Delivery::Stored(index) | Delivery::Initialised(index) => Some(index),
            },
            indirect: matches!(delivery, Delivery::Stored(_)),
            borrowed: !is_new,
        };
        self.products.entry(maker.name.clone()).or_default().push(product);
    }

    /// Marks as borrowed what a fixture returns from its static memory, if the unit could pass that to `free`.
    fn lend_fixtures(&mut self, premises: &Premises) {
        let mut freed = Vec::new();
        for function in premises.tree.own_functions() {
            if let Some(index) = released_parameter(premises, function)
                && premises.facts.of_parameter(&function.name, index).freed
                && let Some(kind) = kind_name(&premises.tree.types, function.signature.parameters[index])
            {
                freed.extend(self.known(&kind));
            }
        }
        for fixture in premises.fixtures.iter().filter(|fixture| !premises.facts.returns_new(fixture)) {
            for product in self.products.get_mut(fixture).into_iter().flatten() {
                product.borrowed |= product.parameter.is_none() && freed.contains(&product.kind);
            }
        }
    }

    /// Whether a function of a linked file frees a kind of object that tests construct.
    fn is_linked_destructor(&self, premises: &Premises, function: &Function) -> bool {
        let kind = released_parameter(premises, function)
            .and_then(|index| kind_of_parameter(premises, function.signature.parameters[index]));
        kind.is_some_and(|kind| kind != PLAIN_MEMORY && self.constructed.contains(&kind))
            && premises.linked.contains(&function.name)
    }

    /// The kind with this name, which is added if it is new.
    pub fn kind(&mut self, name: &str) -> ObjectKind {
        let next = self.kinds.len();
        *self.kinds.entry(name.to_string()).or_insert(next)
    }

    /// The kind with this name, if some function can make it.
    pub fn known(&self, name: &str) -> Option<ObjectKind> {
        self.kinds.get(name).copied()
    }
}
