//! Input-domain reduction (Harman et al., 2007): which parts of a test can affect a goal.

use casewright_model::{Shape, SiteId, Step};

use crate::Space;

const ALL: u64 = u64::MAX;

/// The inputs that can affect one site.
#[derive(Debug, Clone, Copy)]
pub struct SiteScope {
    function: u32,
    /// A bit set of the function's parameters.
    parameters: u64,
}

/// Whether a bit set of arguments has one. Those for which it has no bit always count.
pub fn is_among(arguments: u64, index: usize) -> bool {
    index >= 64 || arguments >> index & 1 == 1
}

impl Space {
    pub fn scope(&self, site: SiteId) -> SiteScope {
        let parameters = self.program.influences.get(site as usize).copied().unwrap_or(ALL);
        SiteScope { function: self.program.sites[site as usize].function, parameters }
    }

    /// The bit set of a step's arguments that lie within a scope. Only a direct call of the site's function
    /// is narrowed, as what others pass on is not known.
    pub fn relevant_arguments(&self, scope: Option<SiteScope>, step: &Step) -> u64 {
        let Some(SiteScope { function, parameters }) = scope else { return ALL };
        let operation = self.operation(step.operation);
        if operation.reaches.first() != Some(&function) || operation.is_segment {
            return ALL;
        }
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
