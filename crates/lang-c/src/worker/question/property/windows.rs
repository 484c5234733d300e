//! Whether the windows of a property fit into the steps of a scenario.

use casewright_subject::{Error, Result};

use super::formula::Formula;

/// Refuses a property with a part that no run of so many steps can break. Gives a warning for each window that is
/// judged only in part.
pub fn check_windows(property: &Formula, steps: u32) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    check(property, u64::from(steps), 0, false, &mut warnings)?;
    Ok(warnings)
}

/// `start` is the number of steps that have to pass before the formula is judged.
fn check(
    formula: &Formula,
    steps: u64,
    start: u64,
    is_negated: bool,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let mut inner_start = start;
    if let Formula::Always(Some([from, to]), _) | Formula::Eventually(Some([from, to]), _) = formula {
        inner_start += u64::from(if formula.needs_whole_window(is_negated) { *to } else { *from });
        if inner_start >= steps {
            return Err(Error::Input(format!(
                "the window of `{}` never fits into {steps} steps, so no run could break it; it takes --steps {} or more",
                formula.text(),
                inner_start + 1
            )));
        }
        if start + u64::from(*to) >= steps {
            warnings.push(format!(
                "the window of `{}` is judged only as far as the {steps} steps go",
                formula.text()
            ));
        }
    }
    for (part, negates) in formula.signed_parts() {
        check(part, steps, inner_start, is_negated != negates, warnings)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::check_windows;
    use crate::worker::question::property::parse;

    #[test]
    fn a_window_has_to_fit_behind_those_around_it() {
        for (property, needed) in [
            ("a implies eventually[0,10] b", 11),
            ("always[7,20] a", 8),
            ("(always[0,5] a) implies b", 6),
            ("a implies always[3,4] eventually[0,6] b", 10),
            ("eventually[0,4] eventually[0,4] a", 9),
            ("!always[2,6] a", 7),
        ] {
            let formula = parse(property, true).unwrap();
            let refusal = check_windows(&formula, needed - 1).unwrap_err().to_string();
            assert!(refusal.contains(&format!("--steps {needed} ")), "{property}: {refusal}");
            assert!(check_windows(&formula, needed).is_ok(), "{property}");
        }
    }

    #[test]
    fn a_window_that_is_cut_short_is_named() {
        let warnings = |steps| check_windows(&parse("always[0,50] a", true).unwrap(), steps).unwrap();
        assert_eq!([warnings(50).len(), warnings(51).len()], [1, 0]);
    }
}
