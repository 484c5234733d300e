//! The document as LaTeX. It compiles as it is, and each of its tables can be copied out.

use super::document::{Block, Table, TableCell};

/// The characters of a table's type that fit across the page.
const PAGE_WIDTH: usize = 180;
/// The characters that the gap between two columns takes.
const COLUMN_GAP: usize = 3;
/// The most characters in a column of text. A longer text is set as a paragraph.
const MAX_COLUMN: usize = 36;

const PREAMBLE: &str = r"\documentclass{article}
\usepackage[a4paper,landscape,margin=15mm]{geometry}
\usepackage{array,booktabs,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\setlength{\LTcapwidth}{0.9\textwidth}
\begin{document}
";

fn escape(text: &str) -> String {
    let spell = |character: char| match character {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{character}"),
        // After `\\` the first two would be options, and the others would join with their neighbours.
        '[' | '*' | '-' | '`' | '\'' => format!("{{{character}}}"),
        '\\' => r"\textbackslash{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '^' => r"\textasciicircum{}".into(),
        '"' => "\\texttt{\"}".into(),
        '<' | '>' | '|' => format!("${character}$"),
        '/' => r"/\allowbreak{}".into(),
        '≥' => r"$\geq$".into(),
        '∞' => r"$\infty$".into(),
        '↓' => r"$\downarrow$".into(),
        '·' => r"$\cdot$".into(),
        '–' => "--".into(),
        ' '..='~' => character.into(),
        'À'..='ÿ' if !"ÐðÞþ".contains(character) => character.into(),
        _ if character.is_control() => " ".into(),
        // pdfLaTeX stops at a character that its fonts lack.
        _ => format!("U+{:04X}", u32::from(character)),
    };
    text.chars().map(spell).collect()
}

/// How one column of a table is set.
struct ColumnFormat {
    /// The width in characters.
    width: usize,
    /// The column's entry in the preamble of a `longtable`.
    specifier: String,
}

fn column_format(table: &Table, column: usize) -> ColumnFormat {
    let limit = if table.head.len() == 2 { PAGE_WIDTH - 2 * MAX_COLUMN } else { MAX_COLUMN };
    let width = table.width(column).max(table.head[column].chars().count() + 1);
    if table.has_figures(column) {
        ColumnFormat { width, specifier: "r".into() }
    } else if width <= limit {
        ColumnFormat { width, specifier: "l".into() }
    } else {
        let specifier = format!(r">{{\raggedright\arraybackslash}}p{{{}em}}", limit / 2);
        ColumnFormat { width: limit, specifier }
    }
}

/// Some of the columns of a table, as one `longtable`.
fn part(table: &Table, columns: &[usize], caption: &str) -> String {
    let bold = |text: &str| format!(r"\textbf{{{}}}", escape(text));
    let cell = |cell: &TableCell| if cell.is_strong { bold(&cell.text) } else { escape(&cell.text) };
    let line = |spell: &dyn Fn(usize) -> String| {
        columns.iter().map(|&index| spell(index)).collect::<Vec<_>>().join(" & ") + " \\\\\n"
    };
    let types: String = columns.iter().map(|&index| column_format(table, index).specifier).collect();
    let head = format!("\\toprule\n{}\\midrule\n", line(&|index| escape(&table.head[index])));
    let rows: String = table.rows.iter().map(|row| line(&|index| cell(&row[index]))).collect();
    format!(
        "{{\\footnotesize\n\\begin{{longtable}}{{{types}}}\n\\caption{{{caption}}}\\\\\n{head}\\endfirsthead\n{head}\\endhead\n{rows}\\bottomrule\n\\end{{longtable}}}}\n"
    )
}

/// A whole table. One that is too wide for the page comes in parts, each of which repeats the first column.
fn table(table: &Table) -> String {
    let width = |index: &usize| column_format(table, *index).width + COLUMN_GAP;
    let mut parts = vec![vec![0]];
    for index in 1..table.head.len() {
        match parts.last_mut() {
            Some(last) if last.iter().chain([&index]).map(width).sum::<usize>() <= PAGE_WIDTH => {
                last.push(index)
            }
            _ => parts.push(vec![0, index]),
        }
    }
    let captions = [escape(&table.caption)].into_iter().chain(std::iter::repeat("Further columns.".into()));
    parts.iter().zip(captions).map(|(columns, caption)| part(table, columns, &caption)).collect()
}

fn blocks(all: &[Block], heading: &str) -> String {
    let block = |block: &Block| match block {
        Block::Text(text) => escape(text) + "\n\n",
        Block::Warning(text) => format!("\\textbf{{Warning:}} {}.\n\n", escape(text)),
        Block::Table(content) => table(content) + "\n",
        Block::Charts(_) => String::new(),
        Block::Section { title, blocks: content, .. } => {
            format!("\\{heading}*{{{}}}\n\n{}", escape(title), blocks(content, "subsection"))
        }
    };
    all.iter().map(block).collect()
}

pub fn page(title: &str, all: &[Block]) -> String {
    format!("{PREAMBLE}{{\\LARGE {}\\par}}\n\n{}\\end{{document}}\n", escape(title), blocks(all, "section"))
}
