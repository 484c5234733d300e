//! A document, apart from its spelling. All its strings are plain text.

use super::charts::Svg;

const NAMES_IN_A_CELL: usize = 3;

pub enum Block {
    Text(String),
    Warning(String),
    Table(Table),
    /// Each with its caption. Only the HTML page has them.
    Figures(Vec<(String, Svg)>),
    Section {
        title: String,
        is_folded: bool,
        blocks: Vec<Block>,
    },
}

pub struct Table {
    pub caption: String,
    pub head: Vec<String>,
    /// The first cell of each names it.
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Default)]
pub struct Cell {
    pub text: String,
    pub is_figure: bool,
    pub is_strong: bool,
    /// From 0 to 1, for a heat map.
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
        rows: impl IntoIterator<Item = Vec<Cell>>,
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

impl Cell {
    /// The first few, and all of them on hovering.
    pub fn names(names: &[&str]) -> Self {
        match names.len().checked_sub(NAMES_IN_A_CELL).filter(|&more| more > 1) {
            Some(more) => Self {
                note: names.join(", "),
                ..Self::text(format!("{} and {more} more", names[..NAMES_IN_A_CELL].join(", ")))
            },
            None => Self::text(names.join(", ")),
        }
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
