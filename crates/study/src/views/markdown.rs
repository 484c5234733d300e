//! The document as Markdown, with its columns lined up so that it reads as plain text too.

use super::document::{Block, Cell, Table};

/// Wider cells are not padded to.
const MAX_PADDED: usize = 48;

fn escape(text: &str) -> String {
    let characters: Vec<char> = text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
    let mut escaped = String::new();
    for (index, &character) in characters.iter().enumerate() {
        // Within a word an underscore is no emphasis.
        let is_in_word = index > 0
            && characters[index - 1].is_alphanumeric()
            && characters.get(index + 1).is_some_and(|next| next.is_alphanumeric());
        let opens_link = character == '[' && characters[index..].windows(2).any(|pair| pair == [']', '(']);
        if "\\`*<|&~$#".contains(character)
            || (character == '>' && index == 0)
            || (character == '_' && !is_in_word)
            || opens_link
        {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

fn table(table: &Table) -> String {
    let cell =
        |cell: &Cell| if cell.is_strong { format!("**{}**", escape(&cell.text)) } else { escape(&cell.text) };
    let mut rows: Vec<Vec<String>> = vec![table.head.iter().map(|title| escape(title)).collect()];
    rows.extend(table.rows.iter().map(|row| row.iter().map(cell).collect()));
    let column = |column: usize| {
        let width = rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        (width.clamp(3, MAX_PADDED), table.has_figures(column))
    };
    let columns: Vec<(usize, bool)> = (0..table.head.len()).map(column).collect();
    let rule = |&(width, is_right): &(usize, bool)| "-".repeat(width - 1) + if is_right { ":" } else { "-" };
    rows.insert(1, columns.iter().map(rule).collect());
    let line = |row: &Vec<String>| {
        let padded = row.iter().zip(&columns).map(|(text, &(width, is_right))| {
            if is_right { format!("{text:>width$}") } else { format!("{text:<width$}") }
        });
        format!("| {} |\n", padded.collect::<Vec<_>>().join(" | "))
    };
    format!("{}\n\n{}", escape(&table.caption), rows.iter().map(line).collect::<String>())
}

/// `level` is that of the headings of their sections.
pub fn blocks(all: &[Block], level: usize) -> String {
    let block = |block: &Block| match block {
        Block::Text(text) => Some(escape(text) + "\n"),
        Block::Warning(text) => Some(format!("> **Warning:** {}.\n", escape(text))),
        Block::Table(own) => Some(table(own)),
        Block::Figures(_) => None,
        Block::Section { title, blocks: own, .. } => {
            Some(format!("{} {}\n\n{}", "#".repeat(level), escape(title), blocks(own, level + 1)))
        }
    };
    all.iter().filter_map(block).collect::<Vec<_>>().join("\n")
}

pub fn page(title: &str, all: &[Block]) -> String {
    format!("# {}\n\n{}", escape(title), blocks(all, 2))
}
