//! The document as Markdown, with its columns lined up so that it reads as plain text too.

use super::document::{Block, Table, TableCell};

/// The widest that a column is padded. One long cell would otherwise make every row long.
const MAX_PADDED: usize = 48;

/// Escapes only what would be markup where it stands, so that the file stays readable as plain text.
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
    let cell = |cell: &TableCell| {
        if cell.is_strong { format!("**{}**", escape(&cell.text)) } else { escape(&cell.text) }
    };
    let mut rows: Vec<Vec<String>> = vec![table.head.iter().map(|title| escape(title)).collect()];
    rows.extend(table.rows.iter().map(|row| row.iter().map(cell).collect()));
    let width = |column: usize| {
        let longest = rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        longest.clamp(3, MAX_PADDED)
    };
    let widths: Vec<usize> = (0..table.head.len()).map(width).collect();
    let is_flush_right: Vec<bool> = (0..table.head.len()).map(|column| table.has_figures(column)).collect();
    let rule =
        |column: usize| "-".repeat(widths[column] - 1) + if is_flush_right[column] { ":" } else { "-" };
    rows.insert(1, (0..table.head.len()).map(rule).collect());
    let line = |row: &Vec<String>| {
        let padded = row.iter().zip(&widths).zip(&is_flush_right).map(|((text, &width), &is_flush_right)| {
            if is_flush_right { format!("{text:>width$}") } else { format!("{text:<width$}") }
        });
        format!("| {} |\n", padded.collect::<Vec<_>>().join(" | "))
    };
    format!("{}\n\n{}", escape(&table.caption), rows.iter().map(line).collect::<String>())
}

/// Some blocks as Markdown. Their sections get headings of the given `level`.
pub fn blocks(all: &[Block], level: usize) -> String {
    let block = |block: &Block| match block {
        Block::Text(text) => Some(escape(text) + "\n"),
        Block::Warning(text) => Some(format!("> **Warning:** {}.\n", escape(text))),
        Block::Table(content) => Some(table(content)),
        Block::Charts(_) => None,
        Block::Section { title, blocks: content, .. } => {
            Some(format!("{} {}\n\n{}", "#".repeat(level), escape(title), blocks(content, level + 1)))
        }
    };
    all.iter().filter_map(block).collect::<Vec<_>>().join("\n")
}

pub fn page(title: &str, all: &[Block]) -> String {
    format!("# {}\n\n{}", escape(title), blocks(all, 2))
}
