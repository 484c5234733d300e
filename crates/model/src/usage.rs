//! How a unit is meant to be used: the orders in which its callers call it, and the calls that undo each other.

use crate::{OperationId, Value};

/// One call of an order that the project is known to use.
#[derive(Debug, Clone, PartialEq)]
pub struct KnownCall {
    pub operation: OperationId,
    /// For each parameter, the value that the caller gives it, if that is a constant.
    pub arguments: Vec<Option<Value>>,
}

/// Two calls of which the second gives back what the first was given, as `decode` does for `encode`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct InversePair {
    pub forward: OperationId,
    pub backward: OperationId,
}
