//! A property: comparisons of C terms, under connectives and operators of time.

use std::collections::BTreeSet;

/// C text that only the compiler looks into.
#[derive(Debug, Clone, PartialEq)]
pub struct Term {
    /// As the user wrote it, and where.
    pub written: String,
    pub at: usize,
    /// With a variable in place of each `old(x)`.
    pub code: String,
    /// Each of those variables, with its `x`.
    pub olds: Vec<(String, String)>,
    /// It may fault unless what comes before it holds.
    pub is_risky: bool,
    /// The pointers that it follows to members.
    pub arrows: usize,
}

impl Term {
    /// A variable or a member, which needs no parentheses.
    fn is_name(&self) -> bool {
        self.written.replace("->", ".").chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c))
    }
}

/// The steps from now, both included. None stands for as many as a scenario has.
pub type Window = Option<[u32; 2]>;

#[derive(Debug, Clone, PartialEq)]
pub enum Formula {
    Truth(Term),
    Comparison(Term, &'static str, Term),
    Not(Box<Formula>),
    And(Box<Formula>, Box<Formula>),
    Or(Box<Formula>, Box<Formula>),
    Implies(Box<Formula>, Box<Formula>),
    Always(Window, Box<Formula>),
    Eventually(Window, Box<Formula>),
}

impl Formula {
    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Truth(_) | Self::Comparison(..) => Vec::new(),
            Self::Not(inner) | Self::Always(_, inner) | Self::Eventually(_, inner) => vec![inner],
            Self::And(left, right) | Self::Or(left, right) | Self::Implies(left, right) => vec![left, right],
        }
    }

    /// Each part, and whether it stands under a negation, as a premise does.
    pub fn signed_parts(&self) -> Vec<(&Self, bool)> {
        let negates_first = matches!(self, Self::Not(_) | Self::Implies(..));
        self.parts()
            .into_iter()
            .enumerate()
            .map(|(index, part)| (part, negates_first && index == 0))
            .collect()
    }

    /// The largest parts that are not temporal, from left to right. A run records them at each step.
    pub fn samples(&self) -> Vec<&Self> {
        if self.is_temporal() {
            self.parts().into_iter().flat_map(Self::samples).collect()
        } else {
            vec![self]
        }
    }

    /// The window of an operator of time. One that was given none lasts as long as a whole scenario.
    pub fn bounds(&self, steps: u32) -> Window {
        match self {
            Self::Always(window, _) | Self::Eventually(window, _) => Some(window.unwrap_or([0, steps - 1])),
            _ => None,
        }
    }

    /// Whether it is an operator of time that can count against the property only once its whole window has been run.
    pub fn needs_whole_window(&self, is_negated: bool) -> bool {
        matches!((self, is_negated), (Self::Eventually(..), false) | (Self::Always(..), true))
    }

    /// The terms of each comparison or lone truth.
    pub fn atoms(&self) -> Vec<Vec<&Term>> {
        match self {
            Self::Truth(term) => vec![vec![term]],
            Self::Comparison(left, _, right) => vec![vec![left, right]],
            _ => self.parts().into_iter().flat_map(Self::atoms).collect(),
        }
    }

    pub fn terms(&self) -> Vec<&Term> {
        self.atoms().concat()
    }

    pub fn is_temporal(&self) -> bool {
        matches!(self, Self::Always(..) | Self::Eventually(..))
            || self.parts().into_iter().any(Self::is_temporal)
    }

    /// Whether some of it lies outside every operator of time.
    pub fn is_about_now(&self) -> bool {
        match self {
            Self::Always(..) | Self::Eventually(..) => false,
            Self::Truth(_) | Self::Comparison(..) => true,
            _ => self.parts().into_iter().any(Self::is_about_now),
        }
    }

    /// Each variable that stands for an `old(x)`, with its `x`.
    pub fn olds(&self) -> BTreeSet<&(String, String)> {
        self.terms().into_iter().flat_map(|term| &term.olds).collect()
    }

    fn spell(&self, as_c: bool) -> String {
        let term = |term: &Term| if as_c { term.code.clone() } else { term.written.clone() };
        let operand = |part: &Self| match part {
            Self::Comparison(..) | Self::Not(_) | Self::Always(..) | Self::Eventually(..) => part.spell(as_c),
            Self::Truth(term) if !term.written.contains([' ', '?', ',']) => part.spell(as_c),
            _ if std::mem::discriminant(part) == std::mem::discriminant(self)
                && !matches!(self, Self::Implies(..)) =>
            {
                part.spell(as_c)
            }
            _ => format!("({})", part.spell(as_c)),
        };
        let window = |window: &Window| window.map_or(String::new(), |[from, to]| format!("[{from},{to}]"));
        match self {
            Self::Truth(truth) => term(truth),
            Self::Comparison(left, operator, right) => format!("{} {operator} {}", term(left), term(right)),
            Self::Not(inner) if matches!(&**inner, Self::Truth(term) if term.is_name()) => {
                format!("!{}", inner.spell(as_c))
            }
            Self::Not(inner) => format!("!({})", inner.spell(as_c)),
            Self::And(left, right) => format!("{} && {}", operand(left), operand(right)),
            Self::Or(left, right) => format!("{} || {}", operand(left), operand(right)),
            Self::Implies(left, right) if as_c => format!("!({}) || {}", left.spell(true), operand(right)),
            Self::Implies(left, right) => format!("{} implies {}", operand(left), operand(right)),
            Self::Always(own, inner) => format!("always{}({})", window(own), inner.spell(as_c)),
            Self::Eventually(own, inner) => format!("eventually{}({})", window(own), inner.spell(as_c)),
        }
    }

    /// For one that is not temporal.
    pub fn to_c(&self) -> String {
        self.spell(true)
    }

    pub fn text(&self) -> String {
        self.spell(false)
    }
}
