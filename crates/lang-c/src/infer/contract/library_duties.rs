//! What the C library asks of the callers of a unit: to call `setjmp` first, and to start `getopt` afresh.

use casewright_model::{DomainId, OperationId, Shape};

use super::builder::ProgramBuilder;
use super::interface::{Form, Landing};
use crate::read::names::is_among;
use crate::read::syntax::{Kind, Node, Tree};

const JUMPS: &str = "longjmp _longjmp siglongjmp";
const JUMP_SETTERS: &str = "setjmp _setjmp sigsetjmp __sigsetjmp";
const OPTION_PARSERS: &str = "getopt __posix_getopt getopt_long getopt_long_only";
/// The functions that compilers work out by themselves, without calling the unit's own of the same name.
const BUILTINS: &str = "memchr memcmp memcpy memmove memset strcat strchr strcmp strcpy strcspn strlen strncat \
    strncmp strncpy strnlen strpbrk strrchr strspn strstr";

/// The options that the unit hands to `getopt`, as a command line spells them.
pub fn option_words(tree: &Tree) -> Vec<Vec<u8>> {
    let mut words = Vec::new();
    for body in tree.own_functions().iter().filter_map(|function| function.body.as_ref()) {
        body.for_each(&mut |call| {
            if call.callee().is_some_and(|name| is_among(OPTION_PARSERS, name))
                && let Some(Kind::Text(options)) = call.children.get(3).map(|options| &options.uncast().kind)
            {
                for (at, &letter) in
                    options.iter().enumerate().filter(|(_, letter)| letter.is_ascii_alphanumeric())
                {
                    words.push(vec![b'-', letter]);
                    if options.get(at + 1) == Some(&b':') {
                        words.extend([&b"1"[..], b"99"].map(|value| [&[b'-', letter], value].concat()));
                    }
                }
            }
        });
    }
    words
}

impl<'a> ProgramBuilder<'a> {
    /// Notes what each call needs from its caller, and which of the library's functions the unit defines itself.
    pub fn add_library_duties(&mut self) {
        let declares_optind = memchr::memmem::find(&self.tree.text, b"extern int optind").is_some();
        for id in 0..self.program.operations.len() {
            if !matches!(self.interface.bindings[id].form, Form::Call(_)) {
                continue;
            }
            if self.calls_library(id, OPTION_PARSERS) && declares_optind {
                self.interface.option_parsers.insert(id);
            }
            if let Some(landing) = self.landing(id) {
                self.interface.landings.insert(id, landing);
            }
        }
        let own = self.tree.own_functions().into_iter().map(|function| function.name.clone());
        self.interface.own_builtins = own.filter(|name| is_among(BUILTINS, name)).collect();
    }

    fn calls_library(&self, id: OperationId, functions: &str) -> bool {
        let mut closure = self.interface.closures[id].iter();
        closure.any(|name| is_among(functions, name) && !self.facts.effects.contains_key(name))
    }

    /// The first arguments of the calls of these functions that an operation can make.
    fn first_arguments(&self, id: OperationId, functions: &str) -> Vec<&'a Node> {
        let mut arguments = Vec::new();
        let bodies = self.interface.closures[id]
            .iter()
            .filter_map(|name| self.tree.functions.get(name)?.body.as_ref());
        for body in bodies {
            body.for_each(&mut |call| {
                if call.callee().is_some_and(|name| is_among(functions, name)) {
                    arguments.extend(call.children.get(1).map(Node::uncast));
                }
            });
        }
        arguments
    }

    /// The buffer that an operation may jump to without having set it.
    fn landing(&self, id: OperationId) -> Option<Landing> {
        if !self.calls_library(id, JUMPS) {
            return None;
        }
        let set = self.first_arguments(id, JUMP_SETTERS);
        let mut unset = self.first_arguments(id, JUMPS);
        unset.retain(|buffer| set.iter().all(|other| other.kind != buffer.kind));
        unset.into_iter().find_map(|buffer| match &buffer.kind {
            _ if !self.types().is_jump_buffer(buffer.ty) => None,
            Kind::Global(name) if !self.tree.variables[name].is_static => {
                Some(Landing { parameter: None, buffer: name.clone() })
            }
            Kind::Member { record, name } => {
                let points_at_owner = |domain: DomainId| {
                    let pointed = self.types().pointed_record(self.interface.typed[domain].ty);
                    matches!(self.program.shape(domain), Shape::Pointer(_))
                        && pointed.is_some_and(|pointed| pointed.name == *record)
                };
                let mut parameters = self.program.operations[id].parameters.iter();
                let parameter = parameters.position(|parameter| points_at_owner(parameter.domain))?;
                Some(Landing { parameter: Some(parameter), buffer: name.clone() })
            }
            _ => None,
        })
    }
}
