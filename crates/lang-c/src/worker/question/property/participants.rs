//! The functions and variables that a scenario uses, from the unit or from a linked file, in words that the unit knows.

use std::collections::BTreeMap;

use casewright_model::{FloatDomain, IntDomain, Shape};
use casewright_subject::{Error, Result, suggestion};

use crate::read::syntax::{Function, Tree, TypeId, TypeKind, Types};
use crate::worker::question::UnitBuilder;

/// Signals are computed as doubles, which hold whole numbers exactly up to here.
pub const MAX_EXACT: i128 = 1 << 53;

#[derive(Clone)]
pub enum Role {
    /// With all the values of its type.
    Number(Shape),
    /// The type that it points at, and whether a test can make one.
    Pointer(String, bool),
    Other,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub declaration: String,
    pub role: Role,
}

pub struct Callee {
    pub name: String,
    pub parameters: Vec<Variable>,
    pub result: Option<Variable>,
}

/// What a scenario has found so far.
pub struct Participants<'a> {
    unit: &'a Tree,
    linked: Vec<Tree>,
    /// The declarations that the unit lacks, by name.
    pub externals: BTreeMap<String, String>,
}

/// A number by the name of a built-in type, as the unit may not know a linked file's own names.
fn builtin(types: &Types, ty: TypeId) -> Option<String> {
    let width = |size| ["char", "short", "int", "long"][u32::ilog2(size).min(3) as usize];
    Some(match (&types[ty].kind, types[ty].size) {
        (TypeKind::Bool, _) => "_Bool".into(),
        (TypeKind::Float, size) => ["float", "double", "long double"][size as usize / 8].into(),
        (_, size) => format!(
            "{}{}",
            [["unsigned "; 2], ["", "signed "]][usize::from(types.signedness(ty)?)][usize::from(size == 1)],
            width(size)
        ),
    })
}

pub fn values(types: &Types, ty: TypeId) -> Option<Shape> {
    if types[ty].kind == TypeKind::Float {
        return Some(Shape::Float(FloatDomain { single: types[ty].size == 4, range: None }));
    }
    let [min, max] = types.meant_range(ty)?;
    Some(Shape::Int(IntDomain {
        min: min.max(-MAX_EXACT),
        max: max.min(MAX_EXACT),
        choices: types.enumerated(ty),
        hints: Vec::new(),
    }))
}

fn variable(types: &Types, ty: TypeId, name: &str, is_foreign: bool) -> Variable {
    let role = match (values(types, ty), types.pointee(ty)) {
        (Some(shape), _) => Role::Number(shape),
        (_, Some(item)) => {
            Role::Pointer(types.declare(item, ""), types[item].size > 0 && types.signature(item).is_none())
        }
        _ => Role::Other,
    };
    let declaration = builtin(types, ty)
        .filter(|_| is_foreign)
        .map_or_else(|| types.declare(ty, name), |ty| format!("{ty} {name}"));
    Variable { name: name.into(), declaration, role }
}

impl<'a> Participants<'a> {
    pub fn new(builder: &'a UnitBuilder<'a>) -> Result<Self> {
        let read = |linked: &crate::read::Linked| {
            Ok(linked
                .file
                .prepare(&builder.code.toolchain, &builder.code.work.join("participant"), false)?
                .tree)
        };
        Ok(Self {
            unit: &builder.code.tree,
            linked: builder.code.links.iter().map(read).collect::<Result<_>>()?,
            externals: BTreeMap::new(),
        })
    }

    fn definitions(&self) -> impl Iterator<Item = (&Tree, &Function)> {
        let public = self
            .linked
            .iter()
            .flat_map(|tree| tree.functions.values().filter(|f| !f.is_static).map(move |f| (tree, f)));
        self.unit
            .functions
            .values()
            .map(|function| (self.unit, function))
            .chain(public)
            .filter(|(_, function)| function.body.is_some())
    }

    pub fn callee(&mut self, name: &str) -> Result<Callee> {
        let Some((tree, function)) = self.definitions().find(|(_, function)| function.name == name) else {
            let known = self.definitions().map(|(_, function)| function.name.as_str());
            return Err(Error::Input(format!(
                "neither the unit nor a linked file defines a public `{name}`{}",
                suggestion(name, known)
            )));
        };
        let (signature, is_foreign) = (&function.signature, !std::ptr::eq(tree, self.unit));
        let parameters = signature.parameters.iter().zip(&function.parameter_names);
        let parameters: Vec<_> =
            parameters.map(|(&ty, name)| variable(&tree.types, ty, name, is_foreign)).collect();
        let returns = |name| {
            (!tree.types.is_void(signature.result))
                .then(|| variable(&tree.types, signature.result, name, is_foreign))
        };
        let (result, head) =
            (returns("result"), returns(name).map_or(format!("void {name}"), |head| head.declaration));
        if !self.unit.functions.contains_key(name) {
            let list: Vec<&str> = parameters.iter().map(|parameter| parameter.declaration.as_str()).collect();
            self.externals.insert(
                name.into(),
                format!("{head}({});\n", if list.is_empty() { "void".into() } else { list.join(", ") }),
            );
        }
        Ok(Callee { name: name.into(), parameters, result })
    }

    /// Declares a linked file's variable or function, if there is one of this name. Gives whether it is a variable.
    pub fn introduce(&mut self, name: &str) -> bool {
        let own = |tree: &Tree| {
            let found = tree.variables.get(name).filter(|found| found.is_defined && !found.is_static)?;
            Some(variable(&tree.types, found.ty, name, true).declaration)
        };
        let declaration = self.linked.iter().find_map(own);
        match &declaration {
            _ if self.unit.own_names.contains(name) => {}
            Some(declaration) => drop(self.externals.insert(name.into(), format!("extern {declaration};\n"))),
            None => drop(self.callee(name)),
        }
        declaration.is_some()
    }
}
