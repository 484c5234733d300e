//! The members of an object that are its caller's to fill in. To set those is ordinary use, and forges nothing.

use super::builder::ProgramBuilder;
use crate::read::facts::Holder;
use crate::read::names;
use crate::read::syntax::Record;

impl ProgramBuilder<'_> {
    /// Whether any of these functions may clear a whole object, which names none of its members.
    pub fn clears_memory(closure: &[&str]) -> bool {
        closure.iter().any(|name| names::clears(name))
    }

    /// The members that the caller sets before an init function runs:
    ///
    /// - those that it or its callees read and do not write, and callbacks that get a default if they are null;
    /// - those that only other functions read, if nothing in the unit ever gives them a value.
    pub fn configured_members(&self, function: &str, record: &Record) -> Vec<Holder> {
        let Some(own) = self.facts.effects.get(function) else { return Vec::new() };
        let closure = self.facts.closure(function);
        let effects = || self.facts.effects_within(&closure);
        let is_cleared = Self::clears_memory(&closure);
        let mut configured = Vec::new();
        for member in &record.members {
            let holder = Holder::member(record, member);
            let is_callback = self.types().signature(member.ty).is_some();
            let has_default = is_callback && self.facts.of(&holder).null_tested;
            let is_read_first = own.reads.contains(&holder) && (!own.writes.contains(&holder) || has_default);
            let is_read_by_callee = effects().any(|effects| effects.reads.contains(&holder))
                && !effects().any(|effects| effects.writes.contains(&holder));
            let is_for_later = (is_callback || self.types().is_number(member.ty))
                && self.read.contains(&holder)
                && !self.facts.effects.values().any(|effects| effects.writes.contains(&holder));
            // A function that clears memory may clear the object, unless it tests a callback in there.
            let survives = !is_cleared || (has_default && is_read_by_callee);
            if is_read_first || ((is_read_by_callee || is_for_later) && survives) {
                configured.push(holder);
            }
        }
        configured
    }

    /// Whether a member is an option: its record is made by one function and handed to the constructor of something
    /// else, and in between the caller changes what it likes. A mark by which the record is recognised is no option.
    pub fn is_option(&self, record: &Record, member: &str) -> bool {
        let is_handed_over = self.tree.own_functions().into_iter().any(|function| {
            let products = self.objects.products.get(&function.name).map_or(&[][..], Vec::as_slice);
            let kind = self.objects.known(&record.name);
            let is_the_record = |&ty: &usize| {
                let is_const = self.types().pointee(ty).is_some_and(|item| self.types()[item].is_const);
                is_const && self.types().pointed_record(ty).is_some_and(|other| other.name == record.name)
            };
            !function.is_private()
                && products.iter().any(|product| !product.borrowed)
                && products.iter().all(|product| Some(product.kind) != kind)
                && function.signature.parameters.iter().any(is_the_record)
        });
        let holder = Holder::Field(record.name.clone(), member.into());
        let initialisers = self.objects.initialisers.get(&record.name).map_or(&[][..], Vec::as_slice);
        let mut writers = self.facts.effects.iter().filter(|(_, effects)| effects.writes.contains(&holder));
        is_handed_over && !names::is_mark(member) && writers.all(|(writer, _)| initialisers.contains(writer))
    }
}
