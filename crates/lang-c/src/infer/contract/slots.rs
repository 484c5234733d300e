//! One view of parameters, members and globals, whose domains are all inferred by the same rules.

use crate::infer::settings::{Contracts, ParameterContract};
use crate::read::facts::{Facts, Holder, Uses};
use crate::read::syntax::{Function, Member, Record, TypeId};

/// A named and typed thing that a test gives a value: a parameter, a member, a global or a stub's answer.
#[derive(Clone)]
pub struct Slot {
    pub name: String,
    pub ty: TypeId,
    /// The key of the facts about it, if there can be any.
    pub holder: Option<Holder>,
    /// The `N` of `T name[N]`, or zero for `T name[]`.
    pub declared_len: Option<u32>,
    pub bit_width: Option<u32>,
    /// Whether it is declared as `T name[rows][columns]` with a variable for the columns, so no one length gives its size.
    pub has_variable_rows: bool,
    /// Whether the code frees it through the pointer that points at it.
    pub is_freed: bool,
    /// What the user's settings say about it.
    pub contract: ParameterContract,
}

impl Slot {
    pub fn new(name: &str, ty: TypeId, holder: Option<Holder>) -> Self {
        Self {
            name: name.to_string(),
            ty,
            holder,
            declared_len: None,
            bit_width: None,
            has_variable_rows: false,
            is_freed: false,
            contract: ParameterContract::default(),
        }
    }

    /// The slots of a function's named parameters.
    pub fn of_parameters(function: &Function, contracts: &Contracts) -> Vec<Self> {
        let contract = contracts.get(&function.name);
        let slot = |(index, &ty): (usize, &TypeId)| {
            let name = &function.parameter_names[index];
            let said = contract.and_then(|contract| contract.parameters.get(name));
            Self {
                declared_len: function.parameter_lengths[index],
                contract: said.cloned().unwrap_or_default(),
                ..Self::new(name, ty, Some(Holder::Parameter(function.name.clone(), index)))
            }
        };
        function.signature.parameters.iter().enumerate().map(slot).collect()
    }

    /// The slots of a record's members.
    pub fn of_members(record: &Record) -> Vec<Self> {
        let slot = |member: &Member| Self {
            bit_width: member.bit_width,
            ..Self::new(&member.name, member.ty, Some(Holder::member(record, member)))
        };
        record.members.iter().map(slot).collect()
    }

    /// How the code uses it.
    pub fn uses<'a>(&self, facts: &'a Facts) -> &'a Uses {
        facts.of(self.holder.as_ref().unwrap_or(&Holder::Result(String::new())))
    }

    pub fn is_parameter(&self) -> bool {
        matches!(self.holder, Some(Holder::Parameter(..)))
    }

    /// Whether it is the `argv` of `main`.
    pub fn is_command_line(&self) -> bool {
        matches!(&self.holder, Some(Holder::Parameter(function, 1)) if function == "main")
    }

    pub fn is_member(&self) -> bool {
        matches!(self.holder, Some(Holder::Field(..)))
    }
}
