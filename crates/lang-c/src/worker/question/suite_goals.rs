//! The goals of a suite that no criterion counts: the success of each public function, and the header's inline code.

use casewright_model::{Outcome, Predicate, Purpose, Relaxation, Role, Want};

use super::UnitBuilder;

/// The macro that is defined only where a worker records sites. Mutants' workers share the thunks, and have none.
const HAS_SITES: &str = "CW_NOTES_SUCCESS";

impl UnitBuilder<'_> {
    /// Adds a site for each tested public function that can tell whether it succeeded. Its probe stands after the test's
    /// own call, so a success on the way to something else does not count.
    pub(crate) fn add_success_goals(&mut self) {
        for id in 0..self.program.operations.len() {
            let operation = &self.program.operations[id];
            let is_public =
                operation.purpose == Purpose::Tested && operation.relaxation != Some(Relaxation::PrivateCall);
            let Some(success) = operation.success.as_ref().filter(|_| is_public) else { continue };
            if !self.targets.contains(&operation.name) {
                continue;
            }
            let condition = match &success.predicate {
                Predicate::NotNull => "cw_result != 0".into(),
                Predicate::Within(good) => {
                    format!("cw_result >= {} && cw_result <= {}", good.start(), good.end())
                }
            };
            let site = self.add_site(self.entry_of(&operation.name), [Want::Nothing, Want::Extra]);
            self.instrumented.site_infos[site as usize].role = Role::Success;
            self.program.operations[id].success_goal = Some(Outcome::new(site, true));
            self.interface.bindings[id].around[1] +=
                &format!("\n#ifdef {HAS_SITES}\ncw_flag({site}, {condition});\n#endif\n");
        }
        self.instrumented.text.extend(format!("\n#define {HAS_SITES}\n").bytes());
    }

    /// Asks for tests of the branches of the header's inline functions. The figures stay those of the unit's own file.
    pub(crate) fn add_inline_goals(&mut self) {
        let operations =
            self.program.operations.iter().filter(|operation| operation.purpose == Purpose::Tested);
        let is_inline =
            |name: &String| self.code.tree.functions.get(name).is_some_and(|function| !function.is_own);
        let inline: Vec<u32> = operations
            .filter(|operation| is_inline(&operation.name))
            .filter_map(|operation| operation.reaches.first().copied())
            .collect();
        for (site, info) in self.program.sites.iter_mut().zip(&mut self.instrumented.site_infos) {
            let is_branch = matches!(info.role, Role::Entry | Role::Condition | Role::Case | Role::Default);
            if is_branch && inline.contains(&site.function) {
                site.wants = site.wants.map(|want| if want == Want::Guide { Want::Extra } else { want });
                // Only the unit's own nodes know their lines.
                info.line =
                    self.code.tree.functions[&self.instrumented.functions[site.function as usize]].line;
            }
        }
    }
}
