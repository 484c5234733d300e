//! The document as one page that needs no other file and runs no script.

use html_escape::{encode_double_quoted_attribute as attribute, encode_text as text};

use super::document::{Block, Chart, Table, TableCell};

const STYLE: &str = include_str!("page.css");
/// The most columns whose titles are written across. With more, the titles stand upright to save room.
const MAX_FLAT_COLUMNS: usize = 12;

fn cell(cell: &TableCell, tag: &str) -> String {
    let mut attributes = String::from(if cell.is_figure { " class=\"figure\"" } else { "" });
    if cell.shade > 0.0 {
        attributes += &format!(" style=\"background:rgb(var(--shade)/{:.2})\"", 0.08 + 0.42 * cell.shade);
    }
    if !cell.note.is_empty() {
        attributes += &format!(" title=\"{}\"", attribute(&cell.note));
    }
    let (open, close) = if cell.is_strong { ("<b>", "</b>") } else { ("", "") };
    format!("<{tag}{attributes}>{open}{}{close}</{tag}>", text(&cell.text))
}

fn table(table: &Table) -> String {
    let title = |(column, title): (usize, &String)| {
        let is_upright = table.head.len() > MAX_FLAT_COLUMNS && column > 0 && title.chars().count() > 3;
        let class = if table.has_figures(column) { " class=\"figure\"" } else { "" };
        let (open, close) = if is_upright { ("<span class=\"upright\">", "</span>") } else { ("", "") };
        format!("<th scope=\"col\"{class}>{open}{}{close}</th>", text(title))
    };
    let row = |row: &Vec<TableCell>| {
        let cells = row
            .iter()
            .enumerate()
            .map(|(column, content)| cell(content, if column == 0 { "th" } else { "td" }));
        format!("<tr>{}</tr>\n", cells.collect::<String>())
    };
    format!(
        "<figure><figcaption>{}</figcaption><div class=\"scroll\"><table>\n<thead><tr>{}</tr></thead>\n<tbody>\n{}</tbody></table></div></figure>\n",
        text(&table.caption),
        table.head.iter().enumerate().map(title).collect::<String>(),
        table.rows.iter().map(row).collect::<String>(),
    )
}

fn blocks(all: &[Block], level: usize) -> String {
    let block = |block: &Block| match block {
        Block::Text(paragraph) => format!("<p>{}</p>\n", text(paragraph)),
        Block::Warning(warning) => format!("<p class=\"warning\"><b>Warning:</b> {}.</p>\n", text(warning)),
        Block::Table(content) => table(content),
        Block::Charts(charts) => {
            let figures = charts.iter().map(|Chart { caption, svg }| {
                format!("<figure><figcaption>{}</figcaption>{svg}</figure>\n", text(caption))
            });
            format!("<div class=\"charts\">\n{}</div>\n", figures.collect::<String>())
        }
        Block::Section { title, is_folded, blocks: content } => format!(
            "<details{}><summary><h{level}>{}</h{level}></summary>\n{}</details>\n",
            if *is_folded { "" } else { " open" },
            text(title),
            blocks(content, level + 1)
        ),
    };
    all.iter().map(block).collect()
}

pub fn page(title: &str, all: &[Block]) -> String {
    let title = text(title);
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n<h1>{title}</h1>\n{}</body>\n</html>\n",
        blocks(all, 2)
    )
}
