//! The accesses to registers whose addresses the code works out from an integer, as in `*(volatile int *)(base + 4)`.

use std::collections::{BTreeMap, BTreeSet};

use crate::read::facts::Holder;
use crate::read::syntax::{Function, Kind, Node, Tree, TypeId};

/// Through how many calls a base address is followed.
const MAX_CALL_DEPTH: usize = 4;
/// Through how many local variables it is followed. The limit also ends a variable that is initialised with itself.
const MAX_LOCAL_DEPTH: u32 = 4;

/// An address as a sum.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sum {
    /// What holds the base address. Without one, the offset is the whole address.
    pub base: Option<Holder>,
    pub offset: i128,
    /// The other terms. Each is a holder that is added as it is, or else none.
    pub unknowns: Vec<Option<Holder>>,
}

impl Sum {
    fn moved(self, bytes: i128) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }

    fn with_unknown(mut self, term: Option<Holder>) -> Self {
        self.unknowns.push(term);
        self
    }
}

/// What the code does with a register.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Traffic {
    /// It reads the register for more than to change some of its bits.
    pub is_read: bool,
    pub is_written: bool,
}

impl Traffic {
    pub const BOTH: Self = Self { is_read: true, is_written: true };

    /// What the code in `body` does at its node `register`.
    pub fn at(tree: &Tree, body: &Node, register: &Node) -> Self {
        let mut traffic = Self { is_read: true, is_written: false };
        let is_around =
            |node: &&Node| node.range.start <= register.range.start && register.range.end <= node.range.end;
        for node in std::iter::successors(Some(body), |node| node.children.iter().find(is_around)) {
            let Some(target) = node.children.first().map(Node::bare) else { continue };
            if matches!(node.kind, Kind::Unary("&" | "++" | "--")) && target.range == register.range {
                traffic = Self::BOTH;
            } else if node.is_assignment() && tree.expanded(target) == tree.expanded(register) {
                traffic = Self { is_read: false, is_written: true };
            }
        }
        traffic
    }

    pub fn add(&mut self, other: Self) {
        self.is_read |= other.is_read;
        self.is_written |= other.is_written;
    }
}

/// A use of one volatile number.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Access {
    pub address: Sum,
    pub ty: TypeId,
    pub traffic: Traffic,
    /// The function that makes it, itself or through the functions that it hands the base address to.
    pub function: String,
    /// The text before and after the base address where the source names the register, such as `SPI_DR(` and `)`.
    pub spelling: Option<[String; 2]>,
}

/// What these functions do with base addresses.
#[derive(Default)]
pub struct Accesses {
    pub all: BTreeSet<Access>,
    /// The holders that are compared by size, and so stand for any address within a range.
    pub ranged: BTreeSet<Holder>,
}

impl Accesses {
    pub fn find(tree: &Tree, functions: &[&Function]) -> Self {
        let mut found = Self::default();
        let readers: Vec<AddressReader> =
            functions.iter().filter_map(|function| AddressReader::new(tree, function)).collect();
        for reader in &readers {
            reader.add_own(reader.body, reader.body, &mut found);
        }
        for _ in 0..MAX_CALL_DEPTH {
            if found.all.is_empty() {
                break;
            }
            let inherited: Vec<Access> =
                readers.iter().flat_map(|reader| reader.of_callees(&found.all)).collect();
            found.all.extend(inherited);
        }
        found
    }
}

/// Reads the addresses in one function.
struct AddressReader<'a> {
    tree: &'a Tree,
    function: &'a Function,
    body: &'a Node,
    /// The value that each local variable is given first.
    locals: BTreeMap<&'a str, &'a Node>,
}

impl<'a> AddressReader<'a> {
    fn new(tree: &'a Tree, function: &'a Function) -> Option<Self> {
        let body = function.body.as_ref()?;
        let mut locals = BTreeMap::new();
        body.for_each(&mut |node| match (&node.kind, node.children.as_slice()) {
            (Kind::Declaration { name, .. }, [value]) => {
                locals.entry(name.as_str()).or_insert(value);
            }
            (Kind::Binary { operator: "=", .. }, [Node { kind: Kind::Local(name), .. }, value]) => {
                locals.entry(name.as_str()).or_insert(value);
            }
            _ => {}
        });
        Some(Self { tree, function, body, locals })
    }

    /// Adds the accesses within `node`. `parent` is the nearest node around it that is more than parentheses.
    fn add_own(&self, node: &Node, parent: &Node, found: &mut Accesses) {
        let types = &self.tree.types;
        if types[node.ty].is_volatile
            && types.is_number(node.ty)
            && let Some(address) = self.place(node).filter(|address| address.base.is_some())
        {
            let spelling = self.spelling(node, parent, &address);
            found.all.insert(Access {
                address,
                ty: node.ty,
                traffic: Traffic::at(self.tree, self.body, node),
                function: self.function.name.clone(),
                spelling,
            });
        }
        if matches!(node.operator(), Some("<" | "<=" | ">" | ">=")) {
            found.ranged.extend(node.children.iter().filter_map(|side| self.sum(side, 0)?.base));
        }
        for child in &node.children {
            self.add_own(child, if node.kind == Kind::Transparent { parent } else { node }, found);
        }
    }

    /// The accesses of the functions that this one calls, in terms of its own arguments to them.
    fn of_callees(&self, known: &BTreeSet<Access>) -> Vec<Access> {
        let mut inherited = Vec::new();
        self.body.for_each(&mut |call| {
            let Some(callee) = call.callee() else { return };
            let argument = |holder: &Option<Holder>| match holder {
                Some(Holder::Parameter(_, index)) => call.children.get(index + 1),
                _ => None,
            };
            for access in known.iter().filter(|access| access.function == callee) {
                let given = argument(&access.address.base).map(|base| self.sum(base, 0));
                let Some(mut address) = given.unwrap_or_else(|| {
                    // A member or a global is the same here, and the call can only add to what is known.
                    let is_incomplete = !access.address.unknowns.is_empty();
                    is_incomplete.then(|| Sum { base: access.address.base.clone(), ..Sum::default() })
                }) else {
                    continue;
                };
                let spelling = if address.offset == 0 { access.spelling.clone() } else { None };
                address.offset += access.address.offset;
                for unknown in &access.address.unknowns {
                    match argument(unknown).and_then(Node::int) {
                        Some(offset) => address.offset += offset,
                        None => address.unknowns.push(None),
                    }
                }
                inherited.push(Access { address, function: self.function.name.clone(), spelling, ..*access });
            }
        });
        inherited
    }

    /// How the source names a register, if that is a macro with the base as its one argument, or a member of a struct.
    fn spelling(&self, register: &Node, parent: &Node, address: &Sum) -> Option<[String; 2]> {
        let types = &self.tree.types;
        if !address.unknowns.is_empty() {
            return None;
        }
        let written = self.tree.written(register);
        if let Some((name, rest)) = written.split_once('(')
            && let Some(argument) = rest.strip_suffix(')')
            && let Some(Holder::Parameter(_, base)) = &address.base
        {
            // Within a larger macro, the text as written is more than the register.
            let is_whole = self.function.is_own && parent.origin.range != register.origin.range;
            let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
            if is_whole && is_name && argument == self.function.parameter_names[*base] {
                return Some([format!("{name}("), ")".into()]);
            }
        }
        let Kind::Member { name, .. } = &register.kind else { return None };
        let pointer = &register.children[0];
        let is_at_base = types.pointee(pointer.ty).is_some() && self.sum(pointer, 0)?.offset == 0;
        is_at_base.then(|| [format!("(({})", types.declare(pointer.ty, "")), format!(")->{name}")])
    }

    /// The address of an lvalue.
    fn place(&self, lvalue: &Node) -> Option<Sum> {
        let types = &self.tree.types;
        let start = |outer: &Node| match types.pointee(outer.bare().ty) {
            Some(_) => self.sum(outer, 0),
            None => self.place(outer.bare()),
        };
        match (&lvalue.kind, lvalue.children.as_slice()) {
            (Kind::Unary("*"), [pointer]) => self.sum(pointer, 0),
            (Kind::Subscript, [array, index]) => Some(match index.int() {
                Some(index) => start(array)?.moved(index * i128::from(types[lvalue.ty].size)),
                None => start(array)?.with_unknown(None),
            }),
            (Kind::Member { record, name }, [outer]) => {
                let outer = start(outer)?;
                let record = types.records.iter().find(|known| known.name == *record)?;
                let member = record.members.iter().find(|member| member.name == *name)?;
                Some(match member.bit_width {
                    Some(_) => outer.with_unknown(None),
                    None => outer.moved((member.bit_offset / 8).into()),
                })
            }
            _ => None,
        }
    }

    /// The value of an integer, or of a pointer that is made from one. `depth` counts the local variables on the way.
    fn sum(&self, node: &Node, depth: u32) -> Option<Sum> {
        let types = &self.tree.types;
        if let Some(offset) = node.int() {
            return Some(Sum { offset, ..Sum::default() });
        }
        let node = node.uncast();
        match (&node.kind, node.children.as_slice()) {
            (Kind::Local(name), _) if depth < MAX_LOCAL_DEPTH => {
                self.sum(self.locals.get(name.as_str())?, depth + 1)
            }
            (Kind::Binary { operator: operator @ ("+" | "-" | "|"), .. }, [left, right]) => {
                let size = types.pointee(node.ty).map_or(1, |item| types[item].size.max(1));
                let scale = if *operator == "-" { -i128::from(size) } else { size.into() };
                let start = self.sum(left, depth)?;
                Some(match right.int() {
                    Some(offset) => start.moved(offset * scale),
                    None if scale == 1 => start.with_unknown(self.holder(right.uncast())),
                    None => start.with_unknown(None),
                })
            }
            _ if types[node.ty].size >= 4 => Some(Sum { base: Some(self.holder(node)?), ..Sum::default() }),
            _ => None,
        }
    }

    /// The holder that a node names, if that is an ordinary integer.
    fn holder(&self, node: &Node) -> Option<Holder> {
        let types = &self.tree.types;
        if types.signedness(node.ty).is_none() || types[node.ty].is_volatile {
            return None;
        }
        match &node.kind {
            Kind::Parameter(index) => Some(Holder::Parameter(self.function.name.clone(), *index)),
            Kind::Member { record, name } => Some(Holder::Field(record.clone(), name.clone())),
            Kind::Global(name) => Some(Holder::Global(name.clone())),
            _ => None,
        }
    }
}
