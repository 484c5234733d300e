//! Input-domain reduction (Harman et al., 2007): which parts of a test can affect a goal.

use casewright_model::{Shape, SiteId, Step};

use crate::Space;

const ALL: u64 = u64::MAX;

/// What can affect one site.
#[derive(Debug, Clone, Copy)]
pub struct Scope {
    function: u32,
    /// Those of the function's parameters, as a bit set.
    parameters: u64,
}

/// Whether a bit set of arguments has one. Those for which it has no bit always count.
pub fn is_among(arguments: u64, index: usize) -> bool {
    index >= 64 || arguments >> index & 1 == 1
}

impl Space {
    pub fn scope(&self, site: SiteId) -> Scope {
        let parameters = self.program.influences.get(site as usize).copied().unwrap_or(ALL);
        Scope { function: self.program.sites[site as usize].function, parameters }
    }

    /// As a bit set. Only a direct call of the site's function is narrowed: what others pass on is not known.
    pub fn relevant_arguments(&self, scope: Option<Scope>, step: &Step) -> u64 {
        let operation = self.operation(step.operation);
        let Some(Scope { parameters, .. }) =
            scope.filter(|scope| operation.reaches.first() == Some(&scope.function) && !operation.is_segment)
        else {
            return ALL;
        };
        // A length is set through its buffer.
        let buffers = operation.parameters.iter().enumerate().filter_map(|(index, parameter)| {
            match *self.program.shape(parameter.domain) {
                Shape::Length { of, .. } | Shape::End { of } if is_among(parameters, index) => {
                    1u64.checked_shl(of as u32)
                }
                _ => None,
            }
        });
        buffers.fold(parameters, |all, buffer| all | buffer)
    }
}
