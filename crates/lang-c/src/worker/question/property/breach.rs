//! Finds the step at which a recorded run went wrong.

use super::formula::Formula;

/// Where a run breaks a property. Steps count from 1.
#[derive(Debug, PartialEq)]
pub struct Breach {
    /// The step whose values are wrong. For something that never came, it is the last at which it could have.
    pub step: usize,
    /// The steps that it takes to know. They are more where a premise looks ahead.
    pub length: usize,
}

/// Whether a formula holds at each step, with the same for its parts.
struct Judged<'a> {
    formula: &'a Formula,
    holds: Vec<bool>,
    parts: Vec<Judged<'a>>,
}

/// The start of a run.
struct Prefix {
    length: usize,
    /// The most steps that any run has.
    most_steps: u32,
}

impl Prefix {
    /// The steps of a window that were run, and whether those are all of it.
    fn window(&self, formula: &Formula, at: usize) -> (std::ops::Range<usize>, bool) {
        let [from, to] = formula.bounds(self.most_steps).unwrap_or_default();
        let end = at + to as usize + 1;
        ((at + from as usize).min(self.length)..end.min(self.length), end <= self.length)
    }

    /// `future` is what a step after the last is taken to give.
    fn judge<'a>(
        &self,
        formula: &'a Formula,
        samples: &mut std::slice::Iter<Vec<bool>>,
        future: bool,
    ) -> Judged<'a> {
        if !formula.is_temporal() {
            let mut holds = samples.next().cloned().unwrap_or_default();
            holds.resize(self.length, future);
            return Judged { formula, holds, parts: Vec::new() };
        }
        let mut parts = Vec::new();
        for (part, is_negated) in formula.signed_parts() {
            parts.push(self.judge(part, samples, future != is_negated));
        }
        let first = &parts[0].holds;
        let last = &parts[parts.len() - 1].holds;
        let mut held_before = vec![0];
        for &holds in first {
            held_before.push(held_before[held_before.len() - 1] + usize::from(holds));
        }
        let holds_at = |at: usize| {
            let (steps, fits) = self.window(formula, at);
            let held = held_before[steps.end] - held_before[steps.start];
            match formula {
                Formula::Always(..) => held == steps.len() && (fits || future),
                Formula::Eventually(..) => held > 0 || (!fits && future),
                Formula::And(..) => first[at] && last[at],
                Formula::Or(..) => first[at] || last[at],
                Formula::Implies(..) => !first[at] || last[at],
                _ => !first[at],
            }
        };
        Judged { formula, holds: (0..self.length).map(holds_at).collect(), parts }
    }

    /// The step that decides a formula's value at step `at`.
    fn deciding_step(&self, judged: &Judged, at: usize) -> usize {
        let holds = judged.holds[at];
        match (judged.formula, judged.parts.as_slice()) {
            (Formula::Always(..) | Formula::Eventually(..), [inner]) => {
                let (mut steps, _) = self.window(judged.formula, at);
                let last = steps.end - 1;
                let needs_one_step = holds == matches!(judged.formula, Formula::Eventually(..));
                let first = steps.find(|&step| needs_one_step && inner.holds[step] == holds);
                self.deciding_step(inner, first.unwrap_or(last))
            }
            (Formula::Implies(..), [premise, _]) if !premise.holds[at] => self.deciding_step(premise, at),
            (Formula::Implies(..), [_, part]) | (_, [part]) => self.deciding_step(part, at),
            (_, [_, _]) => {
                let agreeing = judged.parts.iter().filter(|part| part.holds[at] == holds);
                let steps = agreeing.map(|part| self.deciding_step(part, at));
                let needs_one_part = holds == matches!(judged.formula, Formula::Or(..));
                if needs_one_part { steps.min() } else { steps.max() }.unwrap_or(at)
            }
            _ => at,
        }
    }
}

/// `samples` holds the truth of each of [`Formula::samples`] at each step. Gives none if the property holds.
pub fn find_breach(property: &Formula, samples: &[Vec<bool>], most_steps: u32) -> Option<Breach> {
    let judge = |length| Prefix { length, most_steps }.judge(property, &mut samples.iter(), true);
    let mut kept = 0;
    let mut broken = samples.first()?.len();
    if broken == 0 || judge(broken).holds[0] {
        return None;
    }
    // Once broken it stays broken, so bisection finds the shortest run that breaks it.
    while broken - kept > 1 {
        let middle = kept.midpoint(broken);
        if judge(middle).holds[0] {
            kept = middle;
        } else {
            broken = middle;
        }
    }
    let step = Prefix { length: broken, most_steps }.deciding_step(&judge(broken), 0);
    Some(Breach { step: step + 1, length: broken })
}

#[cfg(test)]
mod tests {
    use super::find_breach;
    use crate::worker::question::property::parse;

    /// Each sample is a row of digits, with one for each step.
    fn breach(property: &str, samples: &[&str]) -> Option<(usize, usize)> {
        let truths: Vec<Vec<bool>> =
            samples.iter().map(|row| row.chars().map(|digit| digit == '1').collect()).collect();
        let breach = find_breach(&parse(property, true).unwrap(), &truths, samples[0].len() as u32)?;
        Some((breach.step, breach.length))
    }

    #[test]
    fn the_step_that_went_wrong_can_come_before_the_one_that_proves_it() {
        assert_eq!(breach("(always[0,4] a) implies always[0,4] b", &["111111", "101111"]), Some((2, 5)));
        assert_eq!(breach("(eventually[2,2] a) implies b", &["000100", "101111"]), Some((2, 4)));
        assert_eq!(breach("a", &["110100"]), Some((3, 3)));
    }

    #[test]
    fn what_never_came_is_missed_at_the_end_of_its_window() {
        assert_eq!(breach("a implies eventually[1,3] b", &["010000", "010001"]), Some((5, 5)));
        assert_eq!(breach("always[0,1](a) || eventually[0,3](b)", &["011111", "000011"]), Some((4, 4)));
        assert_eq!(breach("!eventually[1,4] a", &["100110"]), Some((4, 4)));
    }

    #[test]
    fn steps_after_the_last_never_count_against_it() {
        assert_eq!(breach("a implies eventually[1,3] b", &["000100", "000000"]), None);
        assert_eq!(breach("a implies eventually b", &["010001", "001000"]), None);
        assert_eq!(breach("a implies eventually b", &["100000", "000000"]), Some((6, 6)));
    }
}
