//! The lines by which a test file sees a unit that it links, and what that unit is compiled with.

use std::collections::BTreeSet;
use std::path::Path;

use super::Writer;
use super::framework::Framework;
use super::inclusion::UnitInclusion;
use super::literals::in_comment;
use super::paths::Viewpoint;
use super::privacy::free_names;
use super::renaming::{Alias, defined, name_in_suite, undefined};
use crate::infer::stubs::{Linkage, Stub};
use crate::read::headers::{HeaderName, UnitHeaders};

/// What stands before and after the unit's path in the comment that takes the place of its `#include`.
pub const LINK_COMMENT: [&str; 2] = ["/* The unit \"", "\" is linked. The tests see only headers. */"];

impl Writer<'_> {
    /// The C text that a linked unit has to be compiled after, which sends its calls to the stubs. It is empty if the
    /// unit needs none, and there is none if written files include the unit.
    pub(crate) fn unit_prelude(&self) -> Option<String> {
        self.unit.headers.as_ref()?;
        let stubs: Vec<&Stub> = self.unit.interface.stubs.iter().collect();
        let redirection = self.redirection(&self.without_tag_stubs(&stubs), "of the suite");
        let renamed = [self.given_up_names(Framework::Plain), self.builtin_aliases()].concat();
        Some([defined(&self.tag_aliases(&stubs)), redirection.text, defined(&renamed)].concat())
    }

    /// The source that compiles the unit at `path` for a suite that links it.
    pub(crate) fn linked_unit_text(&self, path: &str) -> Option<String> {
        Some(format!("{}#include \"{path}\"\n", self.unit_prelude()?))
    }

    /// Text that mentions each stub which a file has to define even if no test does. A linked unit calls them all.
    pub(super) fn stubs_of_linked_unit(&self) -> String {
        if self.unit.headers.is_none() {
            return String::new();
        }
        let stubs = self.unit.interface.stubs.iter();
        let redirected = stubs.filter(|stub| matches!(stub.linkage, Linkage::Redirected(_)));
        redirected.map(|stub| format!("{};\n", stub.state())).collect()
    }

    /// The declaration of a function or a variable that the linker knows, as the unit has it.
    fn external_declaration(&self, name: &str) -> Option<String> {
        let tree = &self.unit.code.tree;
        let types = &self.unit.interface.types;
        if let Some(function) =
            tree.functions.get(name).filter(|function| function.is_own && !function.is_static)
        {
            let parameters = function.signature.parameters.iter().map(|&ty| types.declare(ty, "")).collect();
            let declaration = types.declare_function(&function.signature, name_in_suite(name), parameters);
            return Some(format!("{declaration};\n"));
        }
        let variable = tree.variables.get(name).filter(|own| !own.is_static && !own.in_system_header)?;
        let storage = if variable.is_thread_local { "__thread " } else { "" };
        Some(format!("extern {storage}{};\n", types.declare_qualified(variable.ty, name)))
    }

    /// Includes the headers that a file in `folder` needs for its tests and stubs, which are `code`.
    pub(super) fn header_inclusion(
        &self,
        headers: &UnitHeaders,
        folder: &Path,
        code: &str,
        given_up: &[Alias],
    ) -> UnitInclusion<'static> {
        let unit = self.unit;
        let words = free_names(code);
        let mut used: BTreeSet<&str> = words.iter().map(String::as_str).collect();
        if used.contains(name_in_suite("main")) {
            used.insert("main");
        }
        let is_type = |name: &str| {
            unit.interface.types.is_tag(name)
                || unit.interface.types.all.iter().any(|ty| ty.name.as_deref() == Some(name))
        };
        used.retain(|&name| self.has_name(name) || unit.code.macros.contains_key(name) || is_type(name));
        let undeclared = used.iter().filter(|name| !headers.declares(name));
        let declarations: String = undeclared.filter_map(|name| self.external_declaration(name)).collect();

        let [before, after] = LINK_COMMENT;
        let mut text = format!("{before}{}{after}\n", in_comment(&self.include_path(folder)));
        text += &self.feature_macros();
        let libraries = unit.interface.stubs.iter().filter_map(|stub| match &stub.linkage {
            Linkage::Redirected(Some(header)) => Some(format!("#include <{header}>\n")),
            _ => None,
        });
        text.extend(libraries.collect::<BTreeSet<_>>());
        text += &unit.code.prelude;
        text += &defined(given_up);
        let view = Viewpoint::new(folder, unit, self.output);
        for header in headers.needed_for(used) {
            let line = match &header.name {
                HeaderName::BesideUnit(path) => format!("#include \"{}\"\n", view.path(path).display()),
                HeaderName::Searched(name) => format!("#include {name}\n"),
            };
            if !text.contains(&line) {
                text += &line;
            }
        }
        text += &declarations;
        text += &undefined(given_up);
        text += &self.after_unit();
        UnitInclusion { text, member_aliases: Vec::new() }
    }
}
