//! Splits a property at its loosest operator, again and again, until only C terms are left.

use casewright_subject::Result;

use super::formula::{Formula, Term, Window};
use super::tokens::{Token, pointing, tokens};
use crate::read::names::identifier;

const TEMPORAL: [&str; 2] = ["always", "eventually"];
const CONNECTIVES: [&str; 3] = ["implies", "||", "&&"];
const COMPARISONS: [&[&str]; 2] = [&["==", "!="], &["<", "<=", ">", ">="]];
/// Calls that cannot fault.
const HARMLESS: [&str; 8] = ["old", "fabs", "fabsf", "abs", "labs", "fmin", "fmax", "sizeof"];
const MAX_WINDOW: u32 = 1_000_000;

struct Parser<'a> {
    text: &'a str,
    takes_time: bool,
    /// The `x` of each `old(x)` so far.
    olds: Vec<String>,
}

/// Over steps, what is said about no time in particular is said about every step.
pub fn parse(text: &str, takes_time: bool) -> Result<Formula> {
    let formula = Parser { text, takes_time, olds: Vec::new() }.formula(&tokens(text)?, text.len())?;
    Ok(if takes_time && formula.is_about_now() { Formula::Always(None, Box::new(formula)) } else { formula })
}

/// The index after the bracket that closes the one at `open`.
fn after_group(tokens: &[Token], open: usize) -> usize {
    (open + 1..tokens.len())
        .find(|&at| tokens[at].depth == tokens[open].depth)
        .map_or(tokens.len(), |close| close + 1)
}

fn is_at(tokens: &[Token], at: usize, texts: &[&str]) -> bool {
    tokens.get(at).is_some_and(|token| texts.contains(&token.text))
}

/// Where the operand of the operator of time at `at` starts.
fn operand_start(tokens: &[Token], at: usize) -> usize {
    if is_at(tokens, at + 1, &["["]) { after_group(tokens, at + 1) } else { at + 1 }
}

/// An operator of time takes the parentheses after it if a connective follows them, and else all that follows.
fn takes_the_rest(tokens: &[Token], at: usize) -> bool {
    let start = operand_start(tokens, at);
    is_at(tokens, at, &TEMPORAL)
        && !(is_at(tokens, start, &["("]) && is_at(tokens, after_group(tokens, start), &CONNECTIVES))
}

/// Whether no binary operator stands outside brackets, so that a `!` before the tokens applies to them all.
fn is_one_operand(tokens: &[Token]) -> bool {
    let outer = tokens.iter().filter(|token| token.depth == tokens[0].depth);
    outer.skip_while(|token| ["!", "*", "~", "-"].contains(&token.text)).all(|token| {
        ["(", ")", "[", "]", ".", "->"].contains(&token.text)
            || token.text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
    })
}

impl Parser<'_> {
    /// `end` is where the text after the tokens starts.
    fn formula(&mut self, tokens: &[Token], end: usize) -> Result<Formula> {
        let Some(first) = tokens.first() else {
            return Err(pointing(self.text, end, "an expression is missing here"));
        };
        let outer = (0..tokens.len()).filter(|&at| tokens[at].depth == first.depth);
        let outer: Vec<usize> = outer.take_while(|&at| !takes_the_rest(tokens, at)).collect();
        let find = |texts: &[&str]| outer.iter().copied().find(|&at| is_at(tokens, at, texts));
        let is_opaque = find(&["?", ","]).is_some();
        if let Some(at) =
            CONNECTIVES.iter().take(if is_opaque { 1 } else { 3 }).find_map(|text| find(&[text]))
        {
            let (left, right) = (
                self.formula(&tokens[..at], tokens[at].at)?.into(),
                self.formula(&tokens[at + 1..], end)?.into(),
            );
            return Ok(match tokens[at].text {
                "implies" => Formula::Implies(left, right),
                "||" => Formula::Or(left, right),
                _ => Formula::And(left, right),
            });
        }
        let is_group = |from: usize| is_at(tokens, from, &["("]) && after_group(tokens, from) == tokens.len();
        if is_at(tokens, 0, &TEMPORAL) {
            let start = operand_start(tokens, 0);
            let (window, inner) =
                (self.window(&tokens[..start])?, self.formula(&tokens[start..], end)?.into());
            return Ok(if first.text == "always" {
                Formula::Always(window, inner)
            } else {
                Formula::Eventually(window, inner)
            });
        } else if is_group(0) {
            return self.formula(&tokens[1..tokens.len() - 1], tokens[tokens.len() - 1].at);
        } else if first.text == "!" && (is_one_operand(&tokens[1..]) || is_at(tokens, 1, &TEMPORAL)) {
            return Ok(Formula::Not(self.formula(&tokens[1..], end)?.into()));
        }
        let is_split = !is_opaque && find(&["|", "^", "&"]).is_none();
        let Some((family, at)) =
            COMPARISONS.iter().filter(|_| is_split).find_map(|family| Some((family, find(family)?)))
        else {
            return Ok(Formula::Truth(self.term(tokens, end)?));
        };
        if let Some(&again) = outer.iter().find(|&&other| other > at && is_at(tokens, other, family)) {
            return Err(pointing(
                self.text,
                tokens[again].at,
                "comparisons do not chain in C; join two with `&&`",
            ));
        }
        let operator = family.iter().find(|text| **text == tokens[at].text).unwrap_or(&family[0]);
        Ok(Formula::Comparison(
            self.term(&tokens[..at], tokens[at].at)?,
            operator,
            self.term(&tokens[at + 1..], end)?,
        ))
    }

    /// `tokens` are the operator and its brackets.
    fn window(&self, tokens: &[Token]) -> Result<Window> {
        if !self.takes_time {
            return Err(pointing(
                self.text,
                tokens[0].at,
                &format!("`{}` is only for a property over --steps", tokens[0].text),
            ));
        }
        let steps = |token: &Token| token.text.parse().ok().filter(|&steps: &u32| steps <= MAX_WINDOW);
        match tokens {
            [_] => Ok(None),
            [_, _, from, comma, to, _]
                if let (Some(from), ",", Some(to)) = (steps(from), comma.text, steps(to))
                    && from <= to =>
            {
                Ok(Some([from, to]))
            }
            _ => Err(pointing(
                self.text,
                tokens[1].at,
                "a window is two numbers of steps with the smaller first, such as [0,20]",
            )),
        }
    }

    fn term(&mut self, tokens: &[Token], end: usize) -> Result<Term> {
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else {
            return Err(pointing(self.text, end, "an expression is missing here"));
        };
        let (mut code, mut copied, mut olds, mut is_risky) = (String::new(), first.at, Vec::new(), false);
        for (at, token) in tokens.iter().enumerate() {
            let is_call = is_at(tokens, at + 1, &["("])
                && token.text.starts_with(|c: char| c.is_alphabetic() || c == '_');
            let follows_value =
                at > 0 && tokens[at - 1].text.ends_with(|c: char| c.is_alphanumeric() || "_)]".contains(c));
            let by_constant =
                tokens.get(at + 1).is_some_and(|next| next.text.starts_with(|c: char| c.is_ascii_digit()));
            is_risky |= match token.text {
                "[" | "/" | "%" => token.text == "[" || !by_constant,
                "*" => !follows_value,
                name => is_call && !HARMLESS.contains(&name),
            };
            if token.text == "implies" || TEMPORAL.contains(&token.text) {
                return Err(pointing(
                    self.text,
                    token.at,
                    &format!(
                        "`{}` cannot stand inside a value; is an operator missing before it?",
                        token.text
                    ),
                ));
            }
            if token.text == "old" && is_call && token.at >= copied {
                let close = tokens[after_group(tokens, at + 1) - 1];
                for inner in tokens[at + 1..].iter().take_while(|inner| inner.at < close.at) {
                    if inner.text == "result" && !self.takes_time {
                        return Err(pointing(self.text, inner.at, "there is no result before the call"));
                    }
                    if inner.text == "old" && self.text[inner.end()..].trim_start().starts_with('(') {
                        return Err(pointing(self.text, inner.at, "`old` goes back only one call or step"));
                    }
                }
                let value = self.text[tokens[at + 1].end()..close.at].trim().replace(char::is_control, " ");
                let name = self.name_of_old(&value);
                code += &format!("{}{name}", &self.text[copied..token.at]);
                olds.push((name, value));
                copied = close.end();
            }
        }
        code += &self.text[copied..last.end()];
        let arrows = tokens.iter().filter(|token| token.text == "->").count();
        let [written, code] =
            [&self.text[first.at..last.end()], &code].map(|text| text.replace(char::is_control, " "));
        Ok(Term { written, at: first.at, code, olds, is_risky, arrows })
    }

    fn name_of_old(&mut self, value: &str) -> String {
        if !self.olds.iter().any(|known| known == value) {
            self.olds.push(value.into());
        }
        let namesakes = self
            .olds
            .iter()
            .take_while(|known| *known != value)
            .filter(|known| identifier(known) == identifier(value));
        format!("old_{}{}", identifier(value), "_".repeat(namesakes.count()))
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn operators_bind_as_documented() {
        for (text, read) in [
            ("a || b && c implies d implies e", "always((a || (b && c)) implies (d implies e))"),
            ("always a > 1 implies eventually[0,5] b || c", "always(a > 1 implies eventually[0,5](b || c))"),
            ("always(a) && eventually[1, 2](b)", "always(a) && eventually[1,2](b)"),
            ("eventually (a + b) > 3", "eventually((a + b) > 3)"),
            ("!always[0,3] x & 4", "!(always[0,3](x & 4))"),
            ("!in->open || !!(a+b)", "always(!in->open || !(!(a+b)))"),
        ] {
            assert_eq!(parse(text, true).unwrap().text(), read);
        }
    }

    #[test]
    fn a_negation_is_split_from_its_term_only_if_it_covers_all_of_it() {
        for (text, terms) in [
            ("!open", &["open"][..]),
            ("!*s->flags[i + 1]", &["*s->flags[i + 1]"]),
            ("!full(q) && !!n", &["full(q)", "n"]),
            ("!a == b", &["!a", "b"]),
            ("!a + b", &["!a + b"]),
            ("!a ? b : c", &["!a ? b : c"]),
        ] {
            let formula = parse(text, false).unwrap();
            assert_eq!(formula.terms().iter().map(|term| &term.written).collect::<Vec<_>>(), terms, "{text}");
        }
    }

    #[test]
    fn old_values_become_variables() {
        let formula = parse("p->n == old(p->n) + 1 implies old(*q) != old(q)", false).unwrap();
        assert_eq!(formula.to_c(), "!(p->n == old_p_n + 1) || old_q != old_q_");
        assert_eq!(*formula.olds().first().unwrap(), &("old_p_n".into(), "p->n".into()));
    }

    #[test]
    fn only_a_step_has_an_old_result() {
        assert!(parse("result >= old(result)", true).is_ok());
        assert!(parse("result >= old(result)", false).unwrap_err().to_string().contains("no result"));
    }

    #[test]
    fn a_mistake_is_pointed_at() {
        for (text, column, problem) in [
            ("a = 1", 2, "did you mean `==`"),
            ("a < b < c", 6, "do not chain"),
            ("a && ", 5, "missing"),
            ("(a > (1)", 0, "never closed"),
            ("a > 1]", 5, "matches none"),
            ("eventually[5,2] a", 10, "smaller first"),
            ("a always b", 2, "inside a value"),
            ("x ≤ 3", 2, "no place"),
            ("old(old(a)) > 1", 4, "only one call"),
        ] {
            let message = parse(text, true).unwrap_err().to_string();
            assert!(
                message.contains(problem) && message.ends_with(&format!("\n  {}^", " ".repeat(column))),
                "{message}"
            );
        }
    }

    #[test]
    fn no_mix_of_tokens_panics() {
        let pieces = [
            "always",
            "eventually",
            "implies",
            "old",
            "(",
            ")",
            "[",
            "]",
            ",",
            "1",
            "a",
            "!",
            "&&",
            "<",
            "?",
            "'",
            "\\",
            "é",
            " ",
        ];
        let (mut state, mut accepted) = (1u64, 0);
        for _ in 0..50_000 {
            let mut draw = |bound: usize| {
                state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                (state >> 33) as usize % bound
            };
            let text: Vec<&str> = (0..draw(9)).map(|_| pieces[draw(pieces.len())]).collect();
            accepted += usize::from(parse(&text.join(" "), true).is_ok());
        }
        assert!(accepted > 1000, "{accepted}");
    }
}
