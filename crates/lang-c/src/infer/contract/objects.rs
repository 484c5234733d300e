//! Which pointers are objects, and which functions make and free them.

use std::collections::{BTreeMap, BTreeSet};

use casewright_model::{ObjectKind, Product};

use super::Setting;
use crate::read::facts::Holder;
use crate::read::names;
use crate::read::syntax::{Function, TypeId, Types};

/// Memory that a function returned or that a test put on the heap, of no particular type.
pub const PLAIN_MEMORY: &str = "void *";
pub const STREAM: &str = "struct _IO_FILE";

#[derive(Default)]
pub struct Objects {
    /// Only those that some function can make.
    kinds: BTreeMap<String, ObjectKind>,
    /// Kinds that have a constructor or an init function, so that filling one in is forgery.
    pub constructed: BTreeSet<String>,
    /// For each kind, the functions that initialise one in the caller's memory.
    pub initialisers: BTreeMap<String, Vec<String>>,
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

/// The parameter that a function frees. By its name, it is the last one that holds an object.
pub fn released_parameter(setting: &Setting, function: &Function) -> Option<usize> {
    let types = &setting.tree.types;
    let parameters = &function.signature.parameters;
    let is_freed = |&index: &usize| setting.facts.of_parameter(&function.name, index).freed;
    let is_object = |&index: &usize| kind_name(types, parameters[index]).is_some();
    let objects = || (0..parameters.len()).filter(is_object);
    // `delete_item(list, index)` removes a part of its object.
    let is_whole = parameters.iter().all(|&ty| kind_name(types, ty).is_some());
    let is_ender = names::ends(&function.name);
    match names::releases(&function.name) {
        true => objects().rfind(is_freed).filter(|_| is_whole).or(objects().next_back().filter(|_| is_whole)),
        false if is_ender && parameters.len() == 1 => objects().next(),
        false if function.name.contains("realloc") => objects().next_back(),
        false => None,
    }
}

struct Offer {
    kind: String,
    parameter: Option<usize>,
    indirect: bool,
    is_new: bool,
}

fn offers(setting: &Setting, function: &Function) -> Vec<Offer> {
    let (types, facts, name) = (&setting.tree.types, setting.facts, &function.name);
    let signature = &function.signature;
    let is_stubbed = setting.undefined.contains(name);
    let mut offers = Vec::new();
    let is_new = facts.returns_new(name, 0) || names::constructs(name);
    let owned_bytes = types
        .pointee(signature.result)
        .filter(|&item| is_new && !types[item].is_const && types.is_number(item));
    if let Some(kind) = kind_name(types, signature.result).or(owned_bytes.map(|_| PLAIN_MEMORY.into())) {
        offers.push(Offer { kind, parameter: None, indirect: false, is_new });
    }
    let mut has_initialised = offers.iter().any(|offer| offer.kind != PLAIN_MEMORY);
    for (index, &ty) in signature.parameters.iter().enumerate() {
        let Some(pointee) = types.pointee(ty).filter(|&pointee| !types[pointee].is_const) else { continue };
        let uses = facts.of_parameter(name, index);
        if let Some(kind) =
            kind_name(types, pointee).filter(|_| (uses.written && !uses.read) || names::constructs(name))
        {
            offers.push(Offer {
                kind,
                parameter: Some(index),
                indirect: true,
                is_new: names::constructs(name),
            });
        } else if let Some(record) = types.record(pointee)
            && types[pointee].size > 0
            && names::initialises(name)
            && (uses.written || uses.escapes)
            && !is_stubbed
            && !std::mem::replace(&mut has_initialised, true)
        {
            offers.push(Offer {
                kind: record.name.clone(),
                parameter: Some(index),
                indirect: false,
                is_new: true,
            });
        }
    }
    offers
}

/// The kinds that a value of this type can hold, directly or in its members.
fn kinds_within(types: &Types, ty: TypeId, depth: u32, found: &mut BTreeSet<String>) {
    found.extend(kind_name(types, ty));
    let inner = types.pointee(ty).unwrap_or(ty);
    found.extend(kind_name(types, inner));
    for member in types.record(inner).iter().filter(|_| depth > 0).flat_map(|record| &record.members) {
        kinds_within(types, member.ty, depth - 1, found);
    }
}

impl Objects {
    pub fn find(setting: &Setting) -> Self {
        let (tree, types) = (setting.tree, &setting.tree.types);
        let mut makers: Vec<&Function> = tree.own_functions();
        let is_incomplete = |function: &Function| {
            types
                .pointee(function.signature.result)
                .is_some_and(|ty| types[ty].size == 0 && types.record(ty).is_some())
        };
        let outsiders: Vec<&Function> = (tree.functions.values())
            .filter(|function| {
                !function.is_own
                    && !function.signature.variadic
                    && !setting.stub_names.contains(&function.name)
            })
            .filter(|function| {
                setting.linked.contains(&function.name)
                    || (function.body.is_some() && function.is_static)
                    || (setting.undefined.contains(&function.name) && is_incomplete(function))
            })
            .collect();

        // Helpers may need objects of their own, so go round until no more are wanted.
        let mut wanted = BTreeSet::new();
        for _ in 0..3 {
            for function in &makers {
                for (index, &ty) in function.signature.parameters.iter().enumerate() {
                    kinds_within(types, ty, 0, &mut wanted);
                    wanted.extend(
                        setting
                            .facts
                            .of(&Holder::Parameter(function.name.clone(), index))
                            .cast_to
                            .iter()
                            .cloned(),
                    );
                }
            }
            wanted.remove(PLAIN_MEMORY);
            let makes_wanted = |function: &&Function| {
                let is_constructor =
                    names::constructs(&function.name) || setting.undefined.contains(&function.name);
                is_constructor && offers(setting, function).iter().any(|offer| wanted.contains(&offer.kind))
            };
            let more: Vec<_> = outsiders
                .iter()
                .copied()
                .filter(makes_wanted)
                .filter(|f| !makers.iter().any(|m| m.name == f.name))
                .collect();
            makers.extend(more);
        }

        let mut objects = Self::default();
        if wanted.contains(STREAM) || tree.functions.contains_key("fopen") {
            objects.kind(STREAM);
            objects.constructed.insert(STREAM.into());
        }
        for function in &makers {
            let is_private = function.is_own && function.is_static;
            for offer in offers(setting, function) {
                // An internal function's results serve other internal ones, but prove nothing about the API.
                if is_private
                    && (offer.parameter.is_some()
                        || !objects.kinds.contains_key(&offer.kind) && offer.kind == PLAIN_MEMORY)
                {
                    continue;
                }
                // Whatever its name, a function is a caller's only source of a type that it cannot look into.
                let is_handle = offer.parameter.is_none()
                    && types
                        .pointed_record(function.signature.result)
                        .is_some_and(|record| record.is_private);
                if (offer.is_new || is_handle) && !is_private {
                    objects.constructed.insert(offer.kind.clone());
                }
                if offer.parameter.is_some() && !offer.indirect {
                    objects.initialisers.entry(offer.kind.clone()).or_default().push(function.name.clone());
                }
                let Offer { kind, parameter, indirect, is_new } = offer;
                let product = Product { kind: objects.kind(&kind), parameter, indirect, borrowed: !is_new };
                objects.products.entry(function.name.clone()).or_default().push(product);
            }
        }
        let frees_ours = |function: &&Function| {
            let kind = released_parameter(setting, function)
                .and_then(|index| kind_name(types, function.signature.parameters[index]));
            kind.is_some_and(|kind| kind != PLAIN_MEMORY && objects.constructed.contains(&kind))
                && setting.linked.contains(&function.name)
        };
        let destructors = outsiders.iter().copied().filter(frees_ours);
        let helpers: BTreeSet<_> =
            makers.iter().copied().filter(|f| !f.is_own).chain(destructors).map(|f| f.name.clone()).collect();
        objects.helpers = helpers.into_iter().collect();
        objects
    }

    pub fn kind(&mut self, name: &str) -> ObjectKind {
        let next = self.kinds.len();
        *self.kinds.entry(name.to_string()).or_insert(next)
    }

    pub fn known(&self, name: &str) -> Option<ObjectKind> {
        self.kinds.get(name).copied()
    }
}
