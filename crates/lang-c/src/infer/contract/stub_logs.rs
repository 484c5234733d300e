//! What a test could check of the calls that stubs have had.

use casewright_model::{OperationId, Purpose};

use super::builder::ProgramBuilder;
use super::interface::Lvalue;
use super::observables::Observables;
use crate::infer::stubs::Stub;
use crate::read::facts::Holder;

impl ProgramBuilder<'_> {
    /// Gives each call the observables of the stubs that it can reach.
    pub fn add_stub_logs(&mut self) {
        let stubs = self.interface.stubs.clone();
        for stub in stubs.iter().filter(|stub| stub.behaviour.logs_calls()) {
            for id in self.callers(stub) {
                if !matches!(self.program.operations[id].purpose, Purpose::Setup | Purpose::Cleanup) {
                    self.observe_log(stub, id);
                }
            }
        }
    }

    /// Observes how often a stub was called, and the arguments that it kept.
    fn observe_log(&mut self, stub: &Stub, id: OperationId) {
        let int = self.int_type();
        let mut found = Observables::new();
        let member = |name: &str| Lvalue::plain(format!("{}.{name}", stub.state()));
        let calls = self.program.operations[id].observables.len();
        self.observe_lvalue(&member("calls"), int, None, &mut found);
        for &index in &stub.recorded {
            let holder = Some(Holder::Parameter(stub.name.clone(), index));
            self.observe_lvalue(
                &member(&stub.parameter_names[index]),
                stub.signature.parameters[index],
                holder,
                &mut found,
            );
        }
        for (argument, _) in &mut found[1..] {
            argument.follows = Some(calls);
        }
        self.add_found(id, found);
    }
}
