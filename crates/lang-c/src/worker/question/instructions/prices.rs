//! The instructions within the library functions that compiled code calls.

use std::collections::BTreeMap;

use super::assembly::{Function, RETURN};

/// Each row has the instructions on a small core and on a larger one, and then the names without their `__`.
const HELPERS: &str = include_str!("helpers.tsv");
/// A helper of the compiler that is not in the table, such as those of AVR and MSP430.
const OTHER_HELPER: u32 = 150;
/// A string function, without the bytes that it touches. The worker counts those.
const STRING_FUNCTION: u32 = 10;
const ROUNDING_FUNCTION: u32 = 50;

const ROUNDING: &str =
    "floor ceil round trunc rint lround llround lrint nearbyint fmin fmax modf frexp ldexp";
/// Functions of math.h, by how many series each is taken to evaluate.
const SERIES: [(&str, u32); 2] = [
    (
        "sqrt cbrt hypot fmod sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 expm1 log log2 log10 log1p",
        1,
    ),
    ("pow", 3),
];

#[derive(Default)]
pub struct Prices {
    /// The core has no instruction that divides.
    is_small_core: bool,
    float_series: u32,
    double_series: u32,
}

impl Prices {
    /// Learns about the processor from what the functions of markers.h were compiled to.
    pub fn new(functions: &BTreeMap<&str, Function>) -> Self {
        let is_small_core = functions.get("cw_divide").is_some_and(Function::has_calls);
        let helpers = Self { is_small_core, ..Self::default() };
        let series = |name: &str| {
            let routes = functions.get(name)?.routes_from_start(&|callee| helpers.of_helper(callee));
            routes.get(&RETURN).copied()
        };
        Self {
            is_small_core,
            float_series: series("cw_series_float").unwrap_or(0),
            double_series: series("cw_series_double").unwrap_or(0),
        }
    }

    /// For a function that the compiler calls of its own accord.
    pub fn of_helper(&self, name: &str) -> u32 {
        if let Some(price) = self.of_library(name) {
            return price;
        }
        let Some(name) = name.strip_prefix("__") else { return 0 };
        for row in HELPERS.lines() {
            if let [small, large, names] = row.split('\t').collect::<Vec<_>>()[..]
                && names.split(' ').any(|known| known == name)
            {
                return if self.is_small_core { small } else { large }.parse().unwrap_or(OTHER_HELPER);
            }
        }
        OTHER_HELPER
    }

    /// For a function of the C library, if there is an estimate.
    pub fn of_library(&self, name: &str) -> Option<u32> {
        let name = name.trim_start_matches("__aeabi_");
        if ["memc", "memm", "memset", "strlen", "strnlen", "strc", "strnc", "strrchr"]
            .iter()
            .any(|start| name.starts_with(start))
        {
            return Some(STRING_FUNCTION);
        }
        for (name, series) in [(Some(name), self.double_series), (name.strip_suffix('f'), self.float_series)]
        {
            let is_among = |names: &str| names.split(' ').any(|known| Some(known) == name);
            if let Some((_, count)) = SERIES.iter().find(|(names, _)| is_among(names)) {
                return Some(count * series);
            }
            if is_among(ROUNDING) {
                return Some(ROUNDING_FUNCTION);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::Prices;

    #[test]
    fn a_helper_has_one_price_under_all_its_names() {
        let small = Prices { is_small_core: true, float_series: 2000, double_series: 4000 };
        assert_eq!(small.of_helper("__aeabi_dmul"), small.of_helper("__muldf3"));
        assert!(small.of_helper("__aeabi_dmul") > Prices::default().of_helper("__aeabi_dmul"));
        assert_eq!(
            ["sinf", "sin", "puts"].map(|name| small.of_library(name)),
            [Some(2000), Some(4000), None]
        );
    }
}
