//! The kinds of mutant, and what each puts in place of a binary operator.

/// A mutation operator: a kind of change to the code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operator {
    Arithmetic,
    Relational,
    Logical,
    Bitwise,
    Assignment,
    Constant,
    Deletion,
    Negation,
    Table,
    Unary,
    Absolute,
    Variable,
    Return,
    Narrowing,
    /// Undoes the last change of a function. Users do not choose it.
    Reversal,
}

impl Operator {
    /// The operators that users can choose. The default ones come first.
    pub const ALL: [Self; 14] = [
        Self::Arithmetic,
        Self::Relational,
        Self::Logical,
        Self::Bitwise,
        Self::Assignment,
        Self::Constant,
        Self::Deletion,
        Self::Negation,
        Self::Table,
        Self::Unary,
        Self::Absolute,
        Self::Variable,
        Self::Return,
        Self::Narrowing,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Arithmetic => "arithmetic",
            Self::Relational => "relational",
            Self::Logical => "logical",
            Self::Bitwise => "bitwise",
            Self::Assignment => "assignment",
            Self::Constant => "constant",
            Self::Deletion => "deletion",
            Self::Negation => "negation",
            Self::Table => "table",
            Self::Unary => "unary",
            Self::Absolute => "absolute",
            Self::Variable => "variable",
            Self::Return => "return",
            Self::Narrowing => "narrowing",
            Self::Reversal => "reversal",
        }
    }
}

/// A choice of operators.
#[derive(Debug, Clone, Default)]
pub struct Operators {
    /// Whether the small set is in: one or two replacements for each default operator.
    sufficient: bool,
    /// The operators that give every replacement they have.
    exhaustive: Vec<Operator>,
}

impl Operators {
    /// The names that `--operators` takes.
    pub fn names() -> impl Iterator<Item = &'static str> {
        ["default", "all"].into_iter().chain(Operator::ALL.map(Operator::as_str))
    }

    pub fn named(names: &[String]) -> Self {
        let has = |name: &str| names.iter().any(|given| given == name);
        let exhaustive = Operator::ALL.into_iter().filter(|operator| has("all") || has(operator.as_str()));
        Self { sufficient: has("default"), exhaustive: exhaustive.collect() }
    }

    pub fn is_exhaustive(&self, operator: Operator) -> bool {
        self.exhaustive.contains(&operator)
    }

    pub fn has(&self, operator: Operator) -> bool {
        self.is_exhaustive(operator) || (self.sufficient && operator <= Operator::Table)
    }

    /// What may stand in place of a binary operator, whatever its operands' types.
    pub fn replacements(&self, token: &str) -> Option<(Operator, Vec<&'static str>)> {
        let (operator, family) = FAMILIES.iter().find(|(_, family)| family.contains(&token))?;
        let all = if self.is_exhaustive(*operator) {
            family.iter().copied().filter(|other| *other != token).collect()
        } else {
            sufficient(token).to_vec()
        };
        Some((*operator, all))
    }
}

/// Operators that can stand for each other without changing the type of the result.
const FAMILIES: [(Operator, &[&str]); 6] = [
    (Operator::Arithmetic, &["+", "-", "*", "/", "%"]),
    (Operator::Relational, &["<", "<=", ">", ">=", "==", "!="]),
    (Operator::Logical, &["&&", "||"]),
    (Operator::Bitwise, &["&", "|", "^"]),
    (Operator::Bitwise, &["<<", ">>"]),
    (Operator::Assignment, &["+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="]),
];

/// The replacements of the default set: an operator's opposite, and for an order also its neighbour across the
/// boundary.
fn sufficient(token: &str) -> &'static [&'static str] {
    match token {
        "+" => &["-"],
        "-" => &["+"],
        "*" => &["/"],
        "/" | "%" => &["*"],
        "<" => &["<=", ">="],
        "<=" => &["<", ">"],
        ">" => &[">=", "<="],
        ">=" => &[">", "<"],
        "==" => &["!="],
        "!=" => &["=="],
        "&&" => &["||"],
        "||" => &["&&"],
        "&" => &["|"],
        "|" | "^" => &["&"],
        "<<" => &[">>"],
        ">>" => &["<<"],
        "+=" => &["-="],
        "-=" => &["+="],
        "*=" => &["/="],
        "/=" | "%=" => &["*="],
        "&=" => &["|="],
        "|=" | "^=" => &["&="],
        "<<=" => &[">>="],
        _ => &["<<="],
    }
}

/// How tightly an expression that is not a binary operation or a `?:` binds.
pub const TIGHTEST: usize = 13;
/// How tightly `?:` binds.
pub const CONDITIONAL: usize = 2;

/// How tightly a binary operator binds. A higher number binds tighter.
pub fn precedence(token: &str) -> usize {
    const LEVELS: [&[&str]; 10] = [
        &["||"],
        &["&&"],
        &["|"],
        &["^"],
        &["&"],
        &["==", "!="],
        &["<", "<=", ">", ">="],
        &["<<", ">>"],
        &["+", "-"],
        &["*", "/", "%"],
    ];
    let level = LEVELS.iter().position(|level| level.contains(&token));
    level.map_or(usize::from(token != ","), |level| CONDITIONAL + 1 + level)
}

/// A comparison's results as bits: for less, equal, greater and unordered operands.
pub fn truth_table(token: &str) -> u8 {
    match token {
        "<" => 0b0001,
        "<=" => 0b0011,
        "==" => 0b0010,
        ">=" => 0b0110,
        ">" => 0b0100,
        _ => 0b1101,
    }
}
