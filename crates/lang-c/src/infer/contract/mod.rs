//! Works out what tests may do with a unit: its operations, and the contract of every input.
//!
//! [`infer`] lists the steps. Each step has a file, which adds its methods to the builder. A file uses only those
//! before it in this list:
//!
//! - the data: `interface`, `premises` and `slots`;
//! - what is read off the code: `accesses`, `buffers`, `call_sites`, `clearing`, `families`, `memory`,
//!   `objects`, `reach`, `status` and `validation`;
//! - the builder and its inputs: `builder`, `devices`, `stub_outputs`, `stubbing`, `logged_arguments`, `domains`,
//!   `configuration` and `explanation`;
//! - the operations: `calls`, `builtins`, `requirements`, `setups`, `scripts`, `stub_devices`, `registers` and
//!   `library_duties`;
//! - what a test can check: `observables`, `stub_logs`, `success` and `inverses`.

mod accesses;
mod buffers;
mod builder;
mod builtins;
mod call_sites;
mod calls;
mod clearing;
mod configuration;
mod device_table;
mod devices;
mod domains;
mod evidence;
mod explanation;
mod families;
mod interface;
mod inverses;
mod library_duties;
mod logged_arguments;
mod memory;
mod objects;
mod observables;
mod premises;
mod reach;
mod registers;
mod requirements;
mod scripts;
mod setups;
mod slots;
mod status;
mod stub_devices;
mod stub_logs;
mod stub_outputs;
mod stubbing;
mod success;
mod validation;

use casewright_model::Program;
use casewright_subject::Result;

use builder::ProgramBuilder;
pub use evidence::with_evidence;
pub use interface::{Binding, Cell, Form, Interface, Landing, Leaf, Lvalue, Typed};
pub use library_duties::option_words;
pub use premises::Premises;

/// Infers the domains and operations of a unit, and their C side.
pub fn infer(premises: &Premises) -> Result<(Program, Interface)> {
    validation::check_contracts(premises)?;
    let mut builder = ProgramBuilder::new(premises);
    builder.find_devices()?;
    builder.add_function_stubs()?;

    builder.add_calls();
    builder.add_builtins();
    builder.add_requirements();

    builder.add_global_setups();
    builder.add_member_setups();
    builder.add_register_setups();
    builder.add_stub_scripts();
    builder.add_spare_global_setups();

    builder.add_library_duties();
    builder.add_observables();
    builder.add_stub_logs();
    builder.add_success();
    builder.add_inverse_pairs();
    Ok(builder.finish())
}
