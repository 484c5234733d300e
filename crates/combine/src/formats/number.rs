//! Numbers as models and tables write them, compared exactly.

use std::cmp::Ordering;

use bigdecimal::BigDecimal;
use bigdecimal::ToPrimitive;
use bigdecimal::num_bigint::BigInt;

/// The longest text that is taken for a number. Reading digits takes quadratic time.
const MOST_CHARACTERS: usize = 2_000;

/// A number of any size. As in C, `nan` is neither equal to, less than nor greater than any number.
#[derive(Debug, Clone)]
pub struct ExactNumber {
    /// The nearest double, which settles most comparisons.
    pub rounded: f64,
    /// The exact value, which `inf` and `nan` lack.
    exact: Option<BigDecimal>,
}

impl ExactNumber {
    /// Reads what C's `strtod` accepts, except for hexadecimal fractions.
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() > MOST_CHARACTERS {
            return None;
        }
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let Some(digits) = unsigned.strip_prefix("0x").or_else(|| unsigned.strip_prefix("0X")) else {
            let rounded: f64 = text.parse().ok()?;
            let has_digits = text.contains(|character: char| character.is_ascii_digit());
            let exact = if has_digits { Some(text.parse().ok()?) } else { None };
            return Some(Self { rounded, exact });
        };
        if !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return None;
        }
        let magnitude = BigInt::parse_bytes(digits.as_bytes(), 16)?;
        let whole = if text.starts_with('-') { -magnitude } else { magnitude };
        Some(Self { rounded: whole.to_f64()?, exact: Some(whole.into()) })
    }
}

impl PartialEq for ExactNumber {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for ExactNumber {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let roughly = self.rounded.partial_cmp(&other.rounded)?;
        match (&self.exact, &other.exact) {
            (Some(own), Some(other)) => Some(roughly.then_with(|| own.cmp(other))),
            // A finite number may round to infinity, and is still nearer to zero.
            (Some(_), None) => Some(roughly.then(0.0.partial_cmp(&other.rounded)?)),
            (None, Some(_)) => Some(roughly.then(self.rounded.partial_cmp(&0.0)?)),
            (None, None) => Some(roughly),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(left: &str, right: &str) -> Option<Ordering> {
        ExactNumber::parse(left).unwrap().partial_cmp(&ExactNumber::parse(right).unwrap())
    }

    #[test]
    fn numbers_that_round_to_one_double_still_differ() {
        for (less, greater) in [
            ("9007199254740992", "9007199254740993"),
            ("9007199254740992.", "+9007199254740993.0"),
            ("-9223372036854775808", "-9223372036854775807"),
            ("0xFFFFFFFFFFFFFFFE", "18446744073709551615"),
            ("0x100000000000000000000000000000000", "0x100000000000000000000000000000001"),
            (".1", ".10000000000000000001"),
            ("1e-999999999", "1e-400"),
            ("1e400", "1E+999999999"),
            ("1e400", "inf"),
            ("-inf", "-1e400"),
        ] {
            assert_eq!(order(less, greater), Some(Ordering::Less), "{less} < {greater}");
        }
    }

    #[test]
    fn spelling_does_not_matter() {
        for (left, right) in [("1.10", "1.1"), ("0x10", "1.6e1"), ("-0", "0.0"), ("007", "7"), ("inf", "INF")]
        {
            assert_eq!(order(left, right), Some(Ordering::Equal), "{left} = {right}");
        }
        assert_eq!(order("nan", "nan"), None);
        assert!(["", "0x", "0x+1", "1_000", "1,5"].iter().all(|text| ExactNumber::parse(text).is_none()));
    }
}
