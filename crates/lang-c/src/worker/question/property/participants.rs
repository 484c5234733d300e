//! The functions and variables that a scenario uses, from the unit or from a linked file, in words that the unit knows.

use std::collections::BTreeMap;

use casewright_model::{FloatDomain, IntDomain, Shape};
use casewright_subject::{Error, Result, suggestion};

use crate::read::syntax::{Function, Tree, TypeId, TypeKind, Types};
use crate::worker::question::UnitBuilder;

/// The greatest value of an integer signal. Signals are computed as doubles, which hold whole numbers exactly up to
/// here.
pub const MAX_EXACT: i128 = 1 << 53;

/// What a parameter or a result is to a scenario.
#[derive(Clone)]
pub enum ArgumentKind {
    /// A number, with all the values of its type.
    Number(Shape),
    Pointer {
        /// The name of the type that it points at.
        pointee: String,
        /// Whether a test can declare an object of that type.
        can_be_made: bool,
    },
    Other,
}

/// A parameter or the result of a function that a scenario calls.
#[derive(Clone)]
pub struct CalleeValue {
    pub name: String,
    pub declaration: String,
    pub kind: ArgumentKind,
}

/// A function that a scenario calls.
pub struct Callee {
    pub name: String,
    pub parameters: Vec<CalleeValue>,
    pub result: Option<CalleeValue>,
}

/// The files in which a scenario finds its functions and variables.
pub struct Participants<'a> {
    unit: &'a Tree,
    linked: Vec<Tree>,
    /// The declarations that the unit lacks, by name.
    pub externals: BTreeMap<String, String>,
}

/// The built-in type that a number has. The unit may not know a linked file's own name for it.
fn builtin_type_name(types: &Types, ty: TypeId) -> Option<String> {
    let size = types[ty].size;
    match types[ty].kind {
        TypeKind::Bool => return Some("_Bool".into()),
        TypeKind::Float => return Some(["float", "double", "long double"][size as usize / 8].into()),
        _ => {}
    }
    let sign = match types.signedness(ty)? {
        false => "unsigned ",
        // Only a plain `char` may be unsigned.
        true if size == 1 => "signed ",
        true => "",
    };
    Some(format!("{sign}{}", ["char", "short", "int", "long"][size.ilog2().min(3) as usize]))
}

/// The values that a signal of this type can take, if the type is a number.
pub fn signal_values(types: &Types, ty: TypeId) -> Option<Shape> {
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

/// Describes a parameter or a result. One that `is_foreign` comes from a linked file.
fn callee_value(types: &Types, ty: TypeId, name: &str, is_foreign: bool) -> CalleeValue {
    let kind = match (signal_values(types, ty), types.pointee(ty)) {
        (Some(shape), _) => ArgumentKind::Number(shape),
        (_, Some(item)) => {
            let can_be_made = types[item].size > 0 && types.signature(item).is_none();
            ArgumentKind::Pointer { pointee: types.declare(item, ""), can_be_made }
        }
        _ => ArgumentKind::Other,
    };
    let declaration = match builtin_type_name(types, ty) {
        Some(builtin) if is_foreign => format!("{builtin} {name}"),
        _ => types.declare(ty, name),
    };
    CalleeValue { name: name.into(), declaration, kind }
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

    /// The functions that the unit defines, and the public ones of linked files.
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

    fn definition_of(&self, name: &str) -> Option<(&Tree, &Function)> {
        self.definitions().find(|(_, function)| function.name == name)
    }

    /// The parameters of a function, and its result under the name `result_name`.
    fn describe(&self, tree: &Tree, function: &Function, result_name: &str) -> Callee {
        let is_foreign = !std::ptr::eq(tree, self.unit);
        let value = |ty, name: &str| callee_value(&tree.types, ty, name, is_foreign);
        let signature = &function.signature;
        let parameters = signature.parameters.iter().zip(&function.parameter_names);
        Callee {
            name: function.name.clone(),
            parameters: parameters.map(|(&ty, name)| value(ty, name)).collect(),
            result: (!tree.types.is_void(signature.result)).then(|| value(signature.result, result_name)),
        }
    }

    /// Adds the prototype of a linked file's function to the externals, unless the unit declares it.
    fn declare_function(&mut self, name: &str) {
        if self.unit.functions.contains_key(name) {
            return;
        }
        let Some((tree, function)) = self.definition_of(name) else { return };
        let Callee { parameters, result, .. } = self.describe(tree, function, name);
        let head = result.map_or(format!("void {name}"), |head| head.declaration);
        let list: Vec<&str> = parameters.iter().map(|parameter| parameter.declaration.as_str()).collect();
        let list = if list.is_empty() { "void".into() } else { list.join(", ") };
        self.externals.insert(name.into(), format!("{head}({list});\n"));
    }

    /// The function of this name, which the scenario may call from here on.
    pub fn callee(&mut self, name: &str) -> Result<Callee> {
        let Some((tree, function)) = self.definition_of(name) else {
            let known = self.definitions().map(|(_, function)| function.name.as_str());
            return Err(Error::Input(format!(
                "neither the unit nor a linked file defines a public `{name}`{}",
                suggestion(name, known)
            )));
        };
        let callee = self.describe(tree, function, "result");
        self.declare_function(name);
        Ok(callee)
    }

    /// Declares a linked file's variable or function, if there is one of this name. Gives whether it is a variable.
    pub fn introduce(&mut self, name: &str) -> bool {
        let own = |tree: &Tree| {
            let found = tree.variables.get(name).filter(|found| found.is_defined && !found.is_static)?;
            Some(callee_value(&tree.types, found.ty, name, true).declaration)
        };
        let declaration = self.linked.iter().find_map(own);
        if !self.unit.own_names.contains(name) {
            if let Some(declaration) = &declaration {
                self.externals.insert(name.into(), format!("extern {declaration};\n"));
            } else {
                self.declare_function(name);
            }
        }
        declaration.is_some()
    }
}
