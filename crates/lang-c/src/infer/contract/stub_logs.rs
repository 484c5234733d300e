//! What a test could check of a call's dealings with stubs and the library: the log of calls, and `errno`.

use casewright_model::{OperationId, Purpose};

use super::builder::ProgramBuilder;
use super::interface::Lvalue;
use super::observables::Observables;
use crate::infer::stubs::library::ERRNO_FUNCTION;
use crate::infer::stubs::log::CALL_LOG;
use crate::read::facts::Holder;
use crate::read::syntax::{Kind, Node, TypeId, TypeKind};

/// Whether a node assigns to `errno`.
fn sets_errno(node: &Node) -> bool {
    let is_errno = |target: &Node| {
        target.kind == Kind::Unary("*") && target.children[0].bare().callee() == Some(ERRNO_FUNCTION)
    };
    node.is_assignment() && is_errno(node.children[0].bare())
}

impl ProgramBuilder<'_> {
    /// Lets each call that can reach a stub or print observe the log, and each that can set `errno` observe that.
    pub fn add_stub_logs(&mut self) {
        let logging =
            self.interface.stubs.iter().filter(|stub| stub.log.is_some() || stub.printing.is_some());
        let mut callers: Vec<OperationId> = logging.flat_map(|stub| self.callers(stub)).collect();
        callers.sort_unstable();
        callers.dedup();
        let character =
            self.interface.types.add(TypeKind::Int { signed: true, plain_char: true }, Some("char"), 1);
        let text = self.interface.types.pointer_to(character);
        // The worker's runtime knows both of these addresses.
        let log = Lvalue { written: CALL_LOG.into(), expanded: "cw_call_log".into() };
        self.observe_after(&callers, &log, text, None);

        let functions = self.tree.functions.values();
        let setters =
            functions.filter(|function| function.body.as_ref().is_some_and(|body| body.any(&sets_errno)));
        let setters = self.reach.runners(setters.map(|function| &function.name));
        let errno = Lvalue { written: "errno".into(), expanded: "cw_errno".into() };
        let int = self.int_type();
        self.observe_after(&setters, &errno, int, Some(Holder::Result(ERRNO_FUNCTION.into())));
    }

    fn observe_after(
        &mut self,
        operations: &[OperationId],
        lvalue: &Lvalue,
        ty: TypeId,
        holder: Option<Holder>,
    ) {
        for &id in operations {
            if !matches!(self.program.operations[id].purpose, Purpose::Setup | Purpose::Cleanup) {
                let mut found = Observables::new();
                self.observe_lvalue(lvalue, ty, holder.clone(), &mut found);
                self.add_found(id, found);
            }
        }
    }
}
