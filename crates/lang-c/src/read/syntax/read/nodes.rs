//! Reads statements and expressions.

use std::ops::Range;

use clang_sys::*;

use super::Reader;
use crate::read::limits::{MAX_NESTING, too_deep};
use crate::read::syntax::libclang::Cursor;
use crate::read::syntax::{Kind, Node, Number, Origin};

/// Only so many items of a table are read: the rest adds nothing but time.
const MAX_TABLE_ITEMS: usize = 4096;

/// Longer ones come first, so that the first match is the whole token.
const BINARY_OPERATORS: [&str; 30] = [
    "<<=", ">>=", "==", "!=", "<=", ">=", "&&", "||", "<<", ">>", "+=", "-=", "*=", "/=", "%=", "&=", "|=",
    "^=", "<", ">", "+", "-", "*", "/", "%", "&", "|", "^", "=", ",",
];
const UNARY_OPERATORS: [&str; 9] = ["++", "--", "!", "~", "-", "+", "*", "&", "__extension__"];
/// Their operands are not evaluated, or have to stay constant.
const UNEVALUATED: [&str; 9] = [
    "__builtin_constant_p",
    "__builtin_choose_expr",
    "__builtin_object_size",
    "__builtin_dynamic_object_size",
    "__builtin_offsetof",
    "__builtin_types_compatible_p",
    "__builtin_classify_type",
    "__builtin_assume(",
    "_Generic",
];

/// The children that hold code which runs, in the order of the text.
fn code_children(cursor: Cursor) -> Vec<Cursor> {
    if cursor.kind() == CXCursor_VarDecl {
        return cursor.initialiser().into_iter().collect();
    }
    let mut children = cursor.children();
    children
        .retain(|child| child.is_expression() || child.is_statement() || child.kind() == CXCursor_VarDecl);
    // The children before the last are the sizes and `typeof`s within the type.
    if matches!(cursor.kind(), CXCursor_CStyleCastExpr | CXCursor_CompoundLiteralExpr) {
        children.drain(..children.len().saturating_sub(1));
    }
    if cursor.kind() == CXCursor_InitListExpr && children.len() > MAX_TABLE_ITEMS {
        children.truncate(MAX_TABLE_ITEMS);
    }
    children
}

/// Where the use of a macro that starts at `start` ends, with its arguments. Without a name there, that is `start`.
fn end_of_macro_use(source: &[u8], start: usize) -> usize {
    let rest = source.get(start..).unwrap_or_default();
    let name = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
    if name == 0 || !rest[name..].trim_ascii_start().starts_with(b"(") {
        return start + name;
    }
    let mut depth = 0;
    let mut quote = None;
    let mut bytes = rest.iter().enumerate().skip(name);
    while let Some((at, &byte)) = bytes.next() {
        match (quote, byte) {
            (Some(_), b'\\') => drop(bytes.next()),
            (Some(open), _) => quote = (byte != open).then_some(open),
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'(') => depth += 1,
            (None, b')') if depth == 1 => return start + at + 1,
            (None, b')') => depth -= 1,
            _ => {}
        }
    }
    start + name
}

impl Reader {
    /// The position of the first token at or after `from`.
    fn token_at(&self, mut from: usize) -> usize {
        let text = &self.tree.text;
        loop {
            match text.get(from) {
                Some(b'#') => from += text[from..].iter().take_while(|&&byte| byte != b'\n').count(),
                Some(byte) if byte.is_ascii_whitespace() => from += 1,
                _ => return from.min(text.len()),
            }
        }
    }

    fn token_among(&self, at: usize, tokens: &[&'static str]) -> Option<&'static str> {
        tokens
            .iter()
            .copied()
            .find(|token| self.tree.text[at.min(self.tree.text.len())..].starts_with(token.as_bytes()))
    }

    fn origin(&self, cursor: Cursor, twin: Option<Cursor>) -> Origin {
        match twin.map(|twin| (twin.start(), twin.end())) {
            Some((start, end)) if start.file == self.source_file && end.file == start.file => {
                let end = match twin.is_some_and(Cursor::ends_in_macro_argument) {
                    true => end_of_macro_use(&self.tree.source, end.offset),
                    false => end.offset,
                };
                Origin { line: start.line, column: start.column, range: start.offset..end.max(start.offset) }
            }
            _ if self.source_file == 0 => Origin::default(),
            _ => Origin { line: cursor.presumed().1, column: 1, range: 0..0 },
        }
    }

    pub(super) fn node(&mut self, cursor: Cursor, twin: Option<Cursor>, depth: u32) -> Node {
        let twin = twin.filter(|twin| twin.kind() == cursor.kind());
        let range = cursor.start().offset..cursor.end().offset;
        if depth == MAX_NESTING {
            self.refusal = Some(too_deep());
        }
        let is_builtin = matches!(
            cursor.kind(),
            CXCursor_CallExpr | CXCursor_UnexposedExpr | CXCursor_GenericSelectionExpr
        ) && self.token_among(range.start, &UNEVALUATED).is_some();
        let is_opaque = is_builtin || self.refusal.is_some() || cursor.kind() == CXCursor_UnaryExpr;

        let mut children: Vec<Node> = Vec::new();
        if !is_opaque {
            let cursors = code_children(cursor);
            let twins = twin.map(code_children).filter(|twins| twins.len() == cursors.len());
            for (index, child) in cursors.into_iter().enumerate() {
                // GNU's `a ?: b` lists its first operand three times.
                let is_repeat = cursor.is_expression()
                    && children.last().is_some_and(|last| child.start().offset < last.range.end);
                if !is_repeat {
                    children.push(self.node(child, twins.as_ref().map(|twins| twins[index]), depth + 1));
                }
            }
        }
        let kind = if is_opaque { Kind::Unevaluated } else { self.kind(cursor, &range, &children) };
        let ty = self.type_of(cursor.ty());
        let constant = if cursor.is_expression() { self.constant(cursor, &kind, &children) } else { None };
        Node { kind, range, ty, constant, origin: self.origin(cursor, twin), children }
    }

    /// Asks libclang only where the answer can be yes, as it would fold `(f(), 1)` too.
    fn constant(&self, cursor: Cursor, kind: &Kind, children: &[Node]) -> Option<Number> {
        let is_pure_builtin =
            || matches!(&children[0].bare().kind, Kind::Function(name) if name.starts_with("__builtin_"));
        let operands = match kind {
            Kind::Transparent | Kind::Cast if cursor.ty().canonical().kind() == CXType_Pointer => {
                return children.first()?.constant;
            }
            Kind::Unary("*" | "&" | "++" | "--") | Kind::Subscript | Kind::Member { .. } => return None,
            Kind::Parameter(_) | Kind::Function(_) | Kind::Text(_) | Kind::VaArg => return None,
            Kind::Local(_) | Kind::Global(_) if !cursor.ty().canonical().is_const() => return None,
            Kind::Call if !children.is_empty() && is_pure_builtin() => &children[1..],
            _ => children,
        };
        // A 128-bit constant would come back cut short.
        let is_foldable =
            operands.iter().all(|operand| operand.constant.is_some()) && cursor.ty().size() <= 8;
        is_foldable.then(|| cursor.evaluate()).flatten()
    }

    fn kind(&mut self, cursor: Cursor, range: &Range<usize>, children: &[Node]) -> Kind {
        match (cursor.kind(), children) {
            (CXCursor_CompoundStmt, _) => Kind::Block,
            (CXCursor_IfStmt, [_, _, ..]) => Kind::If,
            (CXCursor_WhileStmt, [_, _]) => Kind::While,
            (CXCursor_DoStmt, [_, _]) => Kind::Do,
            (CXCursor_ForStmt, [head @ .., _]) => Kind::For { condition: self.for_condition(head) },
            (CXCursor_SwitchStmt, [_, _]) => Kind::Switch,
            (CXCursor_CaseStmt, [_, _, ..]) => Kind::Case,
            (CXCursor_DefaultStmt, _) => Kind::Default,
            (CXCursor_LabelStmt, _) => Kind::Label,
            (CXCursor_GotoStmt | CXCursor_IndirectGotoStmt, _) => Kind::Goto,
            (CXCursor_BreakStmt, _) => Kind::Break,
            (CXCursor_ContinueStmt, _) => Kind::Continue,
            (CXCursor_ReturnStmt, _) => Kind::Return,
            (CXCursor_AsmStmt, _) => Kind::Asm,
            (CXCursor_VarDecl, _) => {
                Kind::Declaration { name: cursor.name(), is_static: cursor.storage() == CX_SC_Static }
            }
            (CXCursor_BinaryOperator | CXCursor_CompoundAssignOperator, [left, _]) => {
                let at = self.token_at(left.range.end);
                self.token_among(at, &BINARY_OPERATORS)
                    .map_or(Kind::Other, |operator| Kind::Binary { operator, at })
            }
            (CXCursor_UnaryOperator, [operand]) => {
                let at = if operand.range.start > range.start {
                    range.start
                } else {
                    self.token_at(operand.range.end)
                };
                match self.token_among(at, &UNARY_OPERATORS) {
                    Some("__extension__") => Kind::Transparent,
                    operator => operator.map_or(Kind::Other, Kind::Unary),
                }
            }
            (CXCursor_ConditionalOperator, [_, _, _]) => Kind::Conditional,
            (CXCursor_CallExpr, [_, ..]) => Kind::Call,
            (CXCursor_CStyleCastExpr, [_]) => Kind::Cast,
            (CXCursor_ParenExpr, [_]) => Kind::Transparent,
            (CXCursor_UnexposedExpr, [inner]) if inner.range == *range => Kind::Transparent,
            (CXCursor_UnexposedExpr, _) if self.token_among(range.start, &["__builtin_va_arg"]).is_some() => {
                Kind::VaArg
            }
            (CXCursor_ArraySubscriptExpr, [_, _]) => Kind::Subscript,
            (CXCursor_MemberRefExpr, [_]) => {
                let record =
                    cursor.referenced().and_then(Cursor::parent).map(|parent| self.record_of(parent.ty()));
                let record = record.map(|index| self.tree.types.records[index].name.clone());
                Kind::Member { record: record.unwrap_or_default(), name: cursor.name() }
            }
            (CXCursor_DeclRefExpr, _) => {
                cursor.referenced().map_or(Kind::Other, |target| self.reference(target))
            }
            (CXCursor_StringLiteral, _) => Kind::Text(unescape(&cursor.name())),
            _ => Kind::Other,
        }
    }

    /// libclang does not say which of its three slots a `for`'s children fill, but the semicolons around them do.
    fn for_condition(&self, head: &[Node]) -> Option<usize> {
        let text = &self.tree.text;
        head.iter().position(|child| {
            self.tree.last_byte_before(child.range.start) == Some(b';')
                && text.get(self.token_at(child.range.end)) == Some(&b';')
        })
    }

    fn reference(&mut self, target: Cursor) -> Kind {
        let name = target.name();
        match target.kind() {
            CXCursor_FunctionDecl => {
                if !self.tree.functions.contains_key(&name) {
                    self.declare_function(target);
                }
                Kind::Function(name)
            }
            CXCursor_ParmDecl => self
                .parameter_names
                .iter()
                .position(|known| *known == name)
                .map_or(Kind::Other, Kind::Parameter),
            CXCursor_VarDecl if target.linkage() == CXLinkage_NoLinkage => Kind::Local(name),
            CXCursor_VarDecl => {
                self.declare_variable(target, false);
                Kind::Global(name)
            }
            _ => Kind::Other,
        }
    }
}

/// The bytes of a string literal as clang prints one: joined, with simple and three-digit octal escapes only.
pub fn unescape(literal: &str) -> Vec<u8> {
    let body = literal.split_once('"').and_then(|(_, rest)| rest.strip_suffix('"')).unwrap_or_default();
    let mut rest = body.bytes();
    let mut bytes = Vec::new();
    while let Some(byte) = rest.next() {
        bytes.push(match (byte == b'\\').then(|| rest.next()).flatten() {
            None => byte,
            Some(first @ b'0'..=b'3') => {
                rest.by_ref().take(2).fold(first - b'0', |sum, digit| sum << 3 | digit & 7)
            }
            Some(letter) => {
                b"abtnvfr".iter().position(|&known| known == letter).map_or(letter, |index| 7 + index as u8)
            }
        });
    }
    bytes
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_use_of_a_macro_ends_with_its_arguments() {
        for (source, used) in
            [("DRV_OK) x", "DRV_OK"), ("BIT (f(')'), 2) + 1", "BIT (f(')'), 2)"), (") + 1", "")]
        {
            assert_eq!(&source[..super::end_of_macro_use(source.as_bytes(), 0)], used);
        }
    }

    #[test]
    fn escapes_become_their_bytes() {
        assert_eq!(super::unescape(r#""a\r\n\\\"\357""#), b"a\r\n\\\"\xEF");
    }
}
