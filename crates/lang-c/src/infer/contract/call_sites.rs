//! What the unit hands to a function, and what it does with that memory, which says whether a stub should write there.

use std::collections::{BTreeMap, BTreeSet};

use crate::infer::stubs::Writing;
use crate::read::facts::Holder;
use crate::read::syntax::{Function, Kind, Node, Signature, Tree, TypeId, Types};

/// How many callers up a pointer is followed.
const MAX_DEPTH: u32 = 4;

struct CallSite<'a> {
    caller: &'a Function,
    call: &'a Node,
}

pub struct CallSites<'a> {
    tree: &'a Tree,
    /// The calls by the name of the function that they call or, for calls through a pointer, by [`key_of`] its type.
    by_callee: BTreeMap<String, Vec<CallSite<'a>>>,
}

/// The key under which calls through a pointer to a function with this signature are listed.
pub fn key_of(types: &Types, signature: &Signature) -> String {
    let parameters = signature.parameters.iter().map(|&ty| types.declare(ty, "")).collect();
    types.declare_function(signature, "", parameters)
}

/// The bytes of an argument that is a string literal.
pub fn literal_of(argument: &Node) -> Option<&[u8]> {
    if let Kind::Text(text) = &argument.uncast().kind { Some(text) } else { None }
}

/// Whether an argument comes from `__FILE__`, `__LINE__` or `__func__`, and so changes with harmless edits.
pub fn is_place_in_source(tree: &Tree, argument: &Node) -> bool {
    let node = argument.uncast();
    let expanded = tree.expanded(node);
    let written = tree.source.get(node.origin.range.clone()).unwrap_or_default();
    let is_from_macro = written != expanded.as_bytes();
    // Within a macro's use that spans several lines, compilers differ on which one counts.
    let first_line = i128::from(node.origin.line);
    let lines = first_line..=first_line + written.iter().filter(|&&byte| byte == b'\n').count() as i128;
    let is_numeral = expanded.bytes().all(|byte| byte.is_ascii_digit());
    let is_named_constant = tree.constant_name(node).is_some_and(|name| name != "__LINE__");
    let is_line =
        is_numeral && !is_named_constant && node.int().is_some_and(|number| lines.contains(&number));
    let is_file = literal_of(node).is_some_and(|text| text.ends_with(b".c") || text.ends_with(b".h"));
    let is_function =
        ["__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"].iter().any(|name| expanded.ends_with(name));
    is_function || (is_from_macro && (is_line || is_file))
}

/// How a function uses some memory, apart from handing it to one call.
#[derive(Default)]
struct UsesAroundCall {
    /// Whether the function looks into the memory before the call.
    before: bool,
    /// Whether the function mentions the memory after the call, or elsewhere in a loop around it.
    after: bool,
}

impl<'a> CallSites<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        let mut by_callee: BTreeMap<String, Vec<CallSite>> = BTreeMap::new();
        for caller in tree.functions.values() {
            let Some(body) = &caller.body else { continue };
            body.for_each(&mut |call| {
                let by_type = || Some(key_of(&tree.types, tree.types.signature(call.children[0].ty)?));
                if call.kind == Kind::Call
                    && let Some(key) = call.callee().map(String::from).or_else(by_type)
                {
                    by_callee.entry(key).or_default().push(CallSite { caller, call });
                }
            });
        }
        Self { tree, by_callee }
    }

    fn sites(&self, callee: &str) -> &[CallSite<'a>] {
        self.by_callee.get(callee).map_or(&[], Vec::as_slice)
    }

    /// The argument with this index, of each call that has one.
    pub fn arguments(&self, callee: &str, index: usize) -> Vec<&'a Node> {
        self.sites(callee).iter().filter_map(|site| site.call.children.get(index + 1)).collect()
    }

    /// Those arguments, and the arguments of wrappers that reach them.
    pub fn origins(&self, callee: &str, index: usize) -> Vec<&'a Node> {
        let parameters = self.parameters_reaching(callee, index);
        parameters.into_iter().flat_map(|(function, index)| self.arguments(function, index)).collect()
    }

    /// A parameter, and those of wrappers that are passed on to it, each as a function and an index.
    fn parameters_reaching<'n>(&'n self, callee: &'n str, index: usize) -> Vec<(&'n str, usize)> {
        let mut found = vec![(callee, index)];
        let mut next = 0;
        while let Some(&(function, index)) = found.get(next) {
            next += 1;
            for site in self.sites(function) {
                if let Some(argument) = site.call.children.get(index + 1)
                    && let Kind::Parameter(outer) = argument.uncast().kind
                    && !found.contains(&(&site.caller.name, outer))
                {
                    found.push((&site.caller.name, outer));
                }
            }
        }
        found
    }

    /// Whether any argument of any call passes a test.
    pub fn any_argument(&self, callee: &str, test: impl Fn(&Node) -> bool) -> bool {
        self.sites(callee).iter().flat_map(|site| &site.call.children[1..]).any(test)
    }

    /// The type of the object whose address every call passes, if they agree on one.
    pub fn object_passed(&self, callee: &str, index: usize) -> Option<TypeId> {
        let types = &self.tree.types;
        let object = |argument: &&Node| {
            let address = argument.uncast();
            (address.kind == Kind::Unary("&") && address.children[0].bare().kind != Kind::Subscript)
                .then(|| address.children[0].ty)
        };
        let objects: Vec<TypeId> = self.arguments(callee, index).iter().map(object).collect::<Option<_>>()?;
        let first = *objects.first()?;
        let is_alike = |&ty: &TypeId| types.declare(ty, "") == types.declare(first, "");
        (objects.iter().all(is_alike) && types.is_nameable(first) && !types.is_array(first)).then_some(first)
    }

    /// The types of the objects whose address some call passes, with their size as the argument at `length`.
    pub fn objects_passed_whole(&self, callee: &str, index: usize, length: usize) -> Vec<TypeId> {
        let object = |site: &CallSite| {
            let address = site.call.children.get(index + 1)?.uncast();
            let ty = address.children.first().filter(|_| address.kind == Kind::Unary("&"))?.ty;
            let size = site.call.children.get(length + 1)?.int()?;
            (size == self.tree.types[ty].size.into()).then_some(ty)
        };
        self.sites(callee).iter().filter_map(object).collect()
    }

    /// The size of the smallest array that is passed, if every call passes a whole one.
    pub fn array_passed(&self, callee: &str, index: usize) -> Option<u32> {
        let types = &self.tree.types;
        let size =
            |argument: &&Node| types.is_array(argument.uncast().ty).then(|| types[argument.uncast().ty].size);
        self.arguments(callee, index).iter().map(size).min()?
    }

    /// Whether every call passes the address of a local variable that was declared without a value.
    pub fn passes_unset_locals(&self, callee: &str, index: usize) -> bool {
        self.sites(callee).iter().all(|site| {
            let object =
                site.call.children.get(index + 1).and_then(|argument| argument.uncast().children.first());
            let Some(Kind::Local(local)) = object.map(|object| &object.bare().kind) else { return false };
            let declares_it = |node: &Node| {
                matches!(&node.kind, Kind::Declaration { name, is_static: false } if name == local)
                    && node.children.is_empty()
            };
            site.caller.body.as_ref().is_some_and(|body| body.any(&declares_it))
        })
    }

    /// The constants that reach a parameter, also through wrappers.
    pub fn constants(&self, callee: &str, index: usize) -> BTreeSet<i128> {
        // A constant may be the first of a row of registers, as in `FIRST + i`.
        let constant = |argument: &Node| match argument.uncast().operator() {
            Some("+") => argument.int().or(argument.uncast().children[0].int()),
            _ => argument.int(),
        };
        self.origins(callee, index).into_iter().filter_map(constant).collect()
    }

    /// The parameter that most of those constants are passed to, which so has the most names for them.
    pub fn main_holder_of_constants(&self, callee: &str, index: usize) -> Option<Holder> {
        let count = |&(function, index): &(&str, usize)| {
            self.arguments(function, index).iter().filter(|argument| argument.int().is_some()).count()
        };
        let (function, index) = self.parameters_reaching(callee, index).into_iter().max_by_key(count)?;
        Some(Holder::Parameter(function.into(), index))
    }

    /// The functions that call one within a loop, either directly or through one other function.
    pub fn pollers(&self, callee: &str) -> Vec<&'a String> {
        let is_in_loop = |site: &&CallSite| {
            let holds_call = |node: &Node| node.is_loop() && node.range.contains(&site.call.range.start);
            site.caller.body.as_ref().is_some_and(|body| body.any(&holds_call))
        };
        let direct = self.sites(callee);
        let indirect = direct.iter().flat_map(|site| self.sites(&site.caller.name));
        direct.iter().chain(indirect).filter(is_in_loop).map(|site| &site.caller.name).collect()
    }

    /// The variable or parameter that a pointer leads into, unless it leads through another pointer on the way.
    fn root_of_pointer<'n>(&self, pointer: &'n Node) -> Option<&'n Kind> {
        let node = pointer.uncast();
        let types = &self.tree.types;
        match &node.kind {
            Kind::Unary("&") => self.root_of_object(&node.children[0]),
            Kind::Binary { operator: "+" | "-", .. } => {
                self.root_of_pointer(node.children.iter().find(|child| !types.is_number(child.ty))?)
            }
            Kind::Parameter(_) => Some(&node.kind),
            _ if types.is_array(node.ty) => self.root_of_object(node),
            _ => None,
        }
    }

    /// The global or parameter that an lvalue is a part of.
    fn root_of_object<'n>(&self, object: &'n Node) -> Option<&'n Kind> {
        let node = object.bare();
        match (&node.kind, node.children.first()) {
            (Kind::Global(_), _) => Some(&node.kind),
            (Kind::Member { .. }, Some(base)) if self.tree.types.record(base.ty).is_some() => {
                self.root_of_object(base)
            }
            (Kind::Member { .. } | Kind::Subscript | Kind::Unary("*"), Some(base)) => {
                self.root_of_pointer(base)
            }
            _ => None,
        }
    }

    fn uses_of(&self, root: &Kind, site: &CallSite) -> UsesAroundCall {
        let mut uses = UsesAroundCall::default();
        let Some(body) = &site.caller.body else { return uses };
        let call = &site.call.range;
        body.for_each(&mut |node| {
            let is_root = |node: &Node| node.kind == *root;
            let is_outside = |node: &Node| node.range.end <= call.start || node.range.start >= call.end;
            let is_access = matches!(node.kind, Kind::Subscript | Kind::Unary("*"));
            let repeats_call = node.is_loop() && !is_outside(node) && node.range.start < call.start;
            uses.before |=
                is_access && node.range.end <= call.start && self.root_of_object(node) == Some(root);
            uses.after |= is_root(node) && node.range.start >= call.end;
            uses.after |= repeats_call && node.any(&|inner| is_root(inner) && is_outside(inner));
        });
        uses
    }

    /// What one call needs of the stub. `depth` counts the callers that the pointer was followed through.
    fn writing_at(&self, site: &CallSite, parameter: usize, depth: u32) -> Writing {
        let Some(argument) = site.call.children.get(parameter + 1) else { return Writing::Always };
        if argument.int() == Some(0) {
            return Writing::Never;
        }
        let Some(root) = self.root_of_pointer(argument) else { return Writing::Always };
        let uses = self.uses_of(root, site);
        let Kind::Parameter(index) = root else {
            return if uses.after { Writing::Always } else { Writing::WhenScripted };
        };
        let is_buffer = self.tree.types.pointed_record(site.caller.signature.parameters[*index]).is_none();
        if uses.after || depth == MAX_DEPTH {
            Writing::Always
        } else {
            let own = if uses.before && is_buffer { Writing::Never } else { Writing::WhenScripted };
            self.writing_within(&site.caller.name, *index, depth + 1).map_or(own, |callers| callers.max(own))
        }
    }

    fn writing_within(&self, callee: &str, parameter: usize, depth: u32) -> Option<Writing> {
        self.by_callee.get(callee)?.iter().map(|site| self.writing_at(site, parameter, depth)).max()
    }

    /// When a stub has to write through a parameter, so that it serves all of the unit's calls.
    pub fn writing(&self, callee: &str, parameter: usize) -> Writing {
        self.writing_within(callee, parameter, 0).unwrap_or(Writing::Always)
    }
}
