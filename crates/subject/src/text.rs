//! Written tests, from single statements to whole files.

use std::path::PathBuf;

use casewright_model::TestText;

/// One statement of a test. Each of its further lines starts with a space or with `}`. A store keeps only lines,
/// and that is how they are put into statements again.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Statement {
    pub code: String,
    /// The index of the test's check that it makes.
    pub check: Option<usize>,
}

impl Statement {
    /// A statement that checks nothing.
    pub fn new(code: impl Into<String>) -> Self {
        Self { code: code.into(), check: None }
    }
}

/// A test's text, before it has a place in a file.
#[derive(Debug, Clone, Default)]
pub struct Draft {
    /// It starts with `test_` and the name of its function, by which a suite without a store is read.
    pub name: String,
    /// The function under whose heading it stands, by its name in the catalog.
    pub section: String,
    /// Whether it relies on private parts of the unit. Such tests stand in a group of their own, after the others.
    pub is_private: bool,
    pub comment: String,
    pub statements: Vec<Statement>,
}

impl From<&TestText> for Draft {
    fn from(text: &TestText) -> Self {
        let mut statements: Vec<Statement> = Vec::new();
        for line in &text.body {
            match statements.last_mut() {
                Some(statement) if line.starts_with([' ', '}']) => statement.code += &format!("\n{line}"),
                _ => statements.push(Statement::new(line)),
            }
        }
        Self {
            name: text.name.clone(),
            section: text.section.clone(),
            is_private: false,
            comment: text.comment.clone(),
            statements,
        }
    }
}

impl From<&Draft> for TestText {
    fn from(draft: &Draft) -> Self {
        let lines = draft.statements.iter().flat_map(|statement| statement.code.split('\n'));
        Self {
            name: draft.name.clone(),
            section: draft.section.clone(),
            comment: draft.comment.clone(),
            body: lines.map(String::from).collect(),
        }
    }
}

/// How a file's language spells a comment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CommentStyle {
    /// Between `/*` and `*/`.
    Block,
    /// After `#`.
    Hash,
}

impl CommentStyle {
    pub const ALL: [Self; 2] = [Self::Block, Self::Hash];

    pub fn comment(self, text: &str) -> String {
        match self {
            Self::Block => format!("/* {text} */"),
            Self::Hash => format!("# {text}"),
        }
    }
}

/// A file for the folder of results. The pipeline writes it, and ends it with a checksum in a comment.
#[derive(Debug, Clone)]
pub struct OutputFile {
    pub path: PathBuf,
    pub text: String,
    pub comment_style: CommentStyle,
}

/// A suite as it is handed over.
#[derive(Debug, Clone)]
pub struct SuiteFiles {
    pub suite: OutputFile,
    /// The line on which each test starts.
    pub test_lines: Vec<usize>,
    /// What goes beside it, such as a part of a build script.
    pub companions: Vec<OutputFile>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_text_falls_into_its_statements_and_comes_back_whole() {
        let body = ["int a[] = {", "    1,", "};", "", "f(a);"].map(String::from).to_vec();
        let text = TestText { body, ..TestText::default() };

        let draft = Draft::from(&text);

        assert_eq!(draft.statements, ["int a[] = {\n    1,\n};", "", "f(a);"].map(Statement::new));
        assert_eq!(TestText::from(&draft), text);
    }
}
