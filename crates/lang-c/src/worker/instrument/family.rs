//! The families of probes that compare two values. Each measures the distance between them in its own way.

use crate::read::syntax::{Node, TypeKind, Types};

const TEXT_COMPARISONS: [&str; 6] = ["strcmp", "strncmp", "memcmp", "bcmp", "strcasecmp", "strncasecmp"];

/// What a probe takes its operands for, when it measures their distance.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Metric {
    Signed,
    Unsigned,
    Float,
    /// Bits that `&` has picked out.
    Mask,
    /// The result of a function such as `strcmp`, which stands for the distance between two texts.
    Text,
}

impl Metric {
    /// The letter that ends the names of its probes, as in `cw_lt_s`.
    pub fn suffix(self) -> char {
        match self {
            Self::Signed => 's',
            Self::Unsigned => 'u',
            Self::Float => 'f',
            Self::Mask => 'm',
            Self::Text => 't',
        }
    }
}

/// The probes for the comparisons of one type.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ProbeFamily {
    pub metric: Metric,
    /// The cast for both operands. It repeats the conversion that C would have made, before the call widens them.
    pub cast: &'static str,
}

impl ProbeFamily {
    /// The family for pointers into one buffer.
    pub const ADDRESS: Self = Self { metric: Metric::Unsigned, cast: "(unsigned long)" };

    /// The family for a floating type of so many bytes. There is none for `long double`.
    pub fn of_float(size: u32) -> Option<Self> {
        match size {
            4 => Some(Self { metric: Metric::Float, cast: "(float)" }),
            8 => Some(Self { metric: Metric::Float, cast: "(double)" }),
            _ => None,
        }
    }

    /// The family that compares `left` with `right`, or else with zero, if any can measure a useful distance.
    pub fn choose(types: &Types, left: &Node, right: Option<&Node>, operator: &str) -> Option<Self> {
        let is_equality = matches!(operator, "==" | "!=");
        let is_mask = |node: &Node| node.uncast().operator() == Some("&");
        match types[left.ty].kind {
            TypeKind::Float if right.is_none_or(|right| types[right.ty].kind == TypeKind::Float) => {
                Self::of_float(types[left.ty].size)
            }
            // Addresses are near or far only within one buffer.
            TypeKind::Pointer(pointee) => {
                let is_position =
                    right.is_some_and(|right| right.constant.is_none()) && left.constant.is_none();
                (is_position && (!is_equality || types.is_byte(pointee))).then_some(Self::ADDRESS)
            }
            _ if right.is_some_and(|right| types.signedness(right.ty).is_none()) => None,
            _ => {
                let cast = types.integer_cast(left.ty)?;
                let compares_text = left.bare().callee().is_some_and(|name| TEXT_COMPARISONS.contains(&name));
                let metric = match types.signedness(left.ty)? {
                    true if compares_text && right.is_none_or(|right| right.int() == Some(0)) => Metric::Text,
                    _ if is_equality && (is_mask(left) || right.is_some_and(is_mask)) => Metric::Mask,
                    true => Metric::Signed,
                    false => Metric::Unsigned,
                };
                Some(Self { metric, cast })
            }
        }
    }
}
