//! The syntax tree of one preprocessed file.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::types::{Signature, TypeId, Types};

/// One preprocessed file: its text, and what it declares.
#[derive(Debug, Clone, Default)]
pub struct Tree {
    /// The preprocessed text, in which every operator stands between its operands.
    pub text: Vec<u8>,
    /// The file as it was written. It is empty for linked files.
    pub source: Vec<u8>,
    pub types: Types,
    /// The functions that are declared outside system headers, and those within them that are used.
    pub functions: BTreeMap<String, Function>,
    pub variables: BTreeMap<String, Variable>,
    /// Every name declared at file scope outside system headers.
    pub own_names: BTreeSet<String>,
    pub enumerators: BTreeSet<String>,
    /// The enumerators that have no value of their own, and only count on from the one before.
    pub numbered_enumerators: BTreeSet<String>,
    /// The functions of the compiler's own headers that are used. Their bodies are not read.
    pub intrinsics: BTreeSet<String>,
    /// For function pointer types, the names that some declaration gives their parameters.
    pub callback_parameters: BTreeMap<TypeId, Vec<String>>,
}

#[derive(Debug, Clone)]
pub struct Function {
    pub name: String,
    pub signature: Signature,
    /// The name of each parameter, which is empty where no declaration gives one.
    pub parameter_names: Vec<String>,
    /// The `N` of parameters declared as `T name[N]`, or zero for `T name[]`.
    pub parameter_lengths: Vec<Option<u32>>,
    pub is_static: bool,
    pub is_inline: bool,
    /// Every declaration says `inline` and none says `extern`, so its body gives the linker nothing.
    pub is_inline_only: bool,
    /// It is declared `extern inline`, which under GNU's rules also gives the linker nothing.
    pub is_extern_inline: bool,
    pub never_returns: bool,
    pub in_system_header: bool,
    /// The file that declares it.
    pub header: String,
    /// Whether it is defined in the file itself, and not in one that the file includes.
    pub is_own: bool,
    pub line: u32,
    pub body: Option<Node>,
}

impl Function {
    /// Whether it is a static function of the file itself, which only a test that includes the file can call.
    pub fn is_private(&self) -> bool {
        self.is_own && self.is_static && !self.header.ends_with(".h")
    }
}

/// A variable at file scope.
#[derive(Debug, Clone)]
pub struct Variable {
    pub ty: TypeId,
    pub is_static: bool,
    pub is_defined: bool,
    pub is_thread_local: bool,
    pub in_system_header: bool,
    pub initialiser: Option<Node>,
}

/// What a node is, and so what its children are.
#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    Block,
    If,
    While,
    Do,
    /// A `for` loop. `condition` is the index of that child, if there is one, and the body is the last child.
    For {
        condition: Option<usize>,
    },
    Switch,
    /// A `case` label. Its children are one value or the two ends of a range, and then the statement.
    Case,
    Default,
    Label,
    Goto,
    Break,
    Continue,
    Return,
    Asm,
    /// A local variable; its child is the initialiser.
    Declaration {
        name: String,
        is_static: bool,
    },
    /// A binary operator, which may be an assignment or the comma. `at` is where it starts in [`Tree::text`].
    Binary {
        operator: &'static str,
        at: usize,
    },
    Unary(&'static str),
    Conditional,
    /// A call. Its children are the callee and then the arguments.
    Call,
    Cast,
    /// Parentheses, or a conversion that the compiler added.
    Transparent,
    Subscript,
    Member {
        record: String,
        name: String,
    },
    Parameter(usize),
    Local(String),
    Global(String),
    Function(String),
    /// A string literal, with its bytes.
    Text(Vec<u8>),
    VaArg,
    /// An expression that is never evaluated at run time, like the operand of `sizeof`. It has no children.
    Unevaluated,
    Other,
}

/// The value of a constant expression.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Number {
    Int(i128),
    Float(f64),
}

/// Where a node is in the file as written. A node from a macro's body is where the macro is used.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct SourceSpan {
    pub line: u32,
    pub column: u32,
    pub range: Range<usize>,
}

/// A statement or an expression.
#[derive(Debug, Clone)]
pub struct Node {
    pub kind: Kind,
    /// Where it is in [`Tree::text`].
    pub range: Range<usize>,
    pub ty: TypeId,
    pub constant: Option<Number>,
    pub origin: SourceSpan,
    pub children: Vec<Node>,
}

impl Node {
    /// Whether it is a loop that can repeat, which `do { } while (0)` cannot.
    pub fn is_loop(&self) -> bool {
        self.loop_body().is_some() && self.condition().and_then(Node::truth) != Some(false)
    }

    /// The expression within any parentheses and implicit conversions.
    pub fn bare(&self) -> &Node {
        if self.kind == Kind::Transparent { self.children[0].bare() } else { self }
    }

    /// The expression within any parentheses, implicit conversions and casts.
    pub fn uncast(&self) -> &Node {
        match (&self.kind, self.children.first()) {
            (Kind::Transparent | Kind::Cast, Some(operand)) => operand.uncast(),
            _ => self,
        }
    }

    pub fn operator(&self) -> Option<&'static str> {
        if let Kind::Binary { operator, .. } = self.kind { Some(operator) } else { None }
    }

    pub fn is_comparison(&self) -> bool {
        matches!(self.operator(), Some("==" | "!=" | "<" | "<=" | ">" | ">="))
    }

    pub fn is_logical(&self) -> bool {
        matches!(self.operator(), Some("&&" | "||"))
    }

    pub fn is_assignment(&self) -> bool {
        self.operator().is_some_and(|operator| operator.ends_with('=')) && !self.is_comparison()
    }

    /// Its value, if it is an integer constant.
    pub fn int(&self) -> Option<i128> {
        if let Some(Number::Int(value)) = self.constant { Some(value) } else { None }
    }

    /// Its value as a condition, if that is always the same.
    pub fn truth(&self) -> Option<bool> {
        if let Kind::Text(_) = self.bare().kind {
            return Some(true);
        }
        self.constant.map(|constant| !matches!(constant, Number::Int(0) | Number::Float(0.0)))
    }

    /// The function that a call names.
    pub fn callee(&self) -> Option<&str> {
        match (&self.kind, &self.children.first()?.bare().kind) {
            (Kind::Call, Kind::Function(name)) => Some(name),
            _ => None,
        }
    }

    /// The condition of a statement or of `?:`.
    pub fn condition(&self) -> Option<&Node> {
        match self.kind {
            Kind::If | Kind::While | Kind::Conditional => self.children.first(),
            Kind::Do => self.children.last(),
            Kind::For { condition } => self.children.get(condition?),
            _ => None,
        }
    }

    pub fn loop_body(&self) -> Option<&Node> {
        match self.kind {
            Kind::Do => self.children.first(),
            Kind::While | Kind::For { .. } => self.children.last(),
            _ => None,
        }
    }

    /// The cases of a `switch`, and its default.
    pub fn switch_labels(&self) -> (Vec<&Node>, Option<&Node>) {
        let mut cases = Vec::new();
        let mut default = None;
        let mut pending = Vec::from_iter(self.children.last());
        while let Some(node) = pending.pop() {
            match node.kind {
                Kind::Case => cases.push(node),
                Kind::Default => default = default.or(Some(node)),
                // The labels within another `switch` are its own.
                Kind::Switch => continue,
                _ => {}
            }
            pending.extend(node.children.iter().rev());
        }
        (cases, default)
    }

    /// Whether its child with this index is a statement.
    pub fn has_statement_at(&self, index: usize) -> bool {
        match self.kind {
            Kind::Block => true,
            Kind::If => index > 0,
            Kind::Do => index == 0,
            Kind::While | Kind::For { .. } | Kind::Case | Kind::Default | Kind::Label => {
                index + 1 == self.children.len()
            }
            _ => false,
        }
    }

    pub fn is_endless_loop(&self) -> bool {
        matches!(self.kind, Kind::While | Kind::Do | Kind::For { .. })
            && self.condition().is_none_or(|condition| condition.truth() == Some(true))
    }

    /// Whether this node or any below it passes a test.
    pub fn any(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(self) || self.children.iter().any(|child| child.any(test))
    }

    /// Visits this node and all below it, in the order of the text.
    pub fn for_each<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        visit(self);
        for child in &self.children {
            child.for_each(visit);
        }
    }
}

/// Source text on one line, without the preprocessor's line markers.
fn tidy(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let lines = text.lines().filter(|line| !line.starts_with('#')).map(|line| line.trim_end_matches('\\'));
    lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

impl Tree {
    /// The text of a node with its macros expanded, on one line.
    pub fn expanded(&self, node: &Node) -> String {
        tidy(self.text.get(node.range.clone()).unwrap_or_default())
    }

    /// The text as written, which for a node inside a macro's body is the whole use of the macro.
    pub fn written(&self, node: &Node) -> String {
        match self.source.get(node.origin.range.clone()) {
            Some(bytes) if !bytes.is_empty() => tidy(bytes),
            _ => self.expanded(node),
        }
    }

    /// The bodies of functions and the initialisers of variables.
    pub fn code(&self) -> impl Iterator<Item = &Node> {
        let bodies = self.functions.values().filter_map(|function| function.body.as_ref());
        bodies.chain(self.variables.values().filter_map(|variable| variable.initialiser.as_ref()))
    }

    /// Whether a global is state, which it is if it can change. One that only linked files declare is taken to be.
    pub fn is_state(&self, global: &str) -> bool {
        self.variables.get(global).is_none_or(|variable| self.types.is_mutable(variable.ty))
    }

    pub fn label_name(&self, label: &Node) -> String {
        self.expanded(label).split(':').next().unwrap_or_default().trim().to_string()
    }

    /// The `__label__` declarations that keep the labels in a copy of some code apart from the original's.
    pub fn local_labels(&self, code: &Node) -> String {
        let mut text = String::new();
        code.for_each(&mut |node| {
            if node.kind == Kind::Label {
                text += &format!("__label__ {};", self.label_name(node));
            }
        });
        text
    }

    /// The end of the last token before a place in the preprocessed text.
    pub fn last_byte_before(&self, at: usize) -> Option<u8> {
        let mut lines = self.text[..at].rsplit(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"#"));
        lines.find_map(|line| line.trim_ascii_end().last()).copied()
    }

    /// The macro or enumerator that a constant is written as.
    pub fn constant_name(&self, node: &Node) -> Option<&str> {
        let name = std::str::from_utf8(self.source.get(node.origin.range.clone())?).ok()?;
        let is_identifier = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && name.starts_with(|first: char| !first.is_ascii_digit());
        (node.constant.is_some() && is_identifier).then_some(name)
    }

    /// The functions defined in the file itself, in its order.
    pub fn own_functions(&self) -> Vec<&Function> {
        let mut own: Vec<_> = self.functions.values().filter(|function| function.is_own).collect();
        own.sort_by_key(|function| function.body.as_ref().map(|body| body.range.start));
        own
    }
}
