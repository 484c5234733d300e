//! The results as a document, before it is written as HTML, Markdown or LaTeX. All its strings are plain
//! text, which each of those writers escapes.

use casewright_chart::Svg;

/// How many names a cell shows of a longer list.
const NAMES_IN_A_CELL: usize = 3;

/// A chart with its caption.
pub struct Chart {
    pub caption: String,
    pub svg: Svg,
}

/// One part of a document.
pub enum Block {
    Text(String),
    Warning(String),
    Table(Table),
    /// Charts side by side. Only the HTML page has them.
    Charts(Vec<Chart>),
    Section {
        title: String,
        is_folded: bool,
        blocks: Vec<Block>,
    },
}

pub struct Table {
    pub caption: String,
    pub head: Vec<String>,
    /// The rows, each of which is named by its first cell.
    pub rows: Vec<Vec<TableCell>>,
}

#[derive(Default)]
pub struct TableCell {
    pub text: String,
    /// Whether the text is a number, which is set flush right.
    pub is_figure: bool,
    pub is_strong: bool,
    /// How strongly the cell is shaded in a heat map, from 0 to 1.
    pub shade: f64,
    /// What the page tells on hovering.
    pub note: String,
}

impl Block {
    pub fn section(title: impl Into<String>, blocks: Vec<Self>) -> Self {
        Self::Section { title: title.into(), is_folded: false, blocks }
    }

    pub fn table<T: ToString>(
        caption: impl Into<String>,
        head: impl IntoIterator<Item = T>,
        rows: impl IntoIterator<Item = Vec<TableCell>>,
    ) -> Self {
        let head = head.into_iter().map(|title| title.to_string()).collect();
        Self::Table(Table { caption: caption.into(), head, rows: rows.into_iter().collect() })
    }
}

impl Table {
    /// Whether a column is set flush right.
    pub fn has_figures(&self, column: usize) -> bool {
        self.rows.iter().any(|row| row[column].is_figure)
    }

    /// The characters in a column's longest cell.
    pub fn width(&self, column: usize) -> usize {
        self.rows.iter().map(|row| row[column].text.chars().count()).max().unwrap_or(0)
    }
}

impl TableCell {
    /// A cell that lists names. Of a long list it shows the first few, and all of them on hovering.
    pub fn names(names: &[&str]) -> Self {
        // "And 1 more" would be no shorter than that one name.
        if names.len() <= NAMES_IN_A_CELL + 1 {
            return Self::text(names.join(", "));
        }
        let (shown, others) = names.split_at(NAMES_IN_A_CELL);
        let text = format!("{} and {} more", shown.join(", "), others.len());
        Self { note: names.join(", "), ..Self::text(text) }
    }

    pub fn text(text: impl ToString) -> Self {
        Self { text: text.to_string(), ..Self::default() }
    }

    pub fn figure(text: impl ToString) -> Self {
        Self { is_figure: true, ..Self::text(text) }
    }

    /// A figure, or a dash for none.
    pub fn optional(text: Option<impl ToString>) -> Self {
        text.map_or(Self::figure("–"), Self::figure)
    }

    pub fn strong_if(self, is_strong: bool) -> Self {
        Self { is_strong, ..self }
    }
}
