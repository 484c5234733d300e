//! Finds the slips in a parameter's list of values that would still give a table, but a wrong one.

/// What people put between values in place of a comma.
const OTHER_SEPARATORS: [char; 5] = [';', '\t', '，', '、', '；'];
/// What word processors and web pages leave in text, and nobody can see.
const INVISIBLE: [char; 4] = ['\u{a0}', '\u{202f}', '\u{200b}', '\u{feff}'];

/// Whether the comma at the offset `at` has a digit on each side.
fn is_within_number(list: &str, at: usize) -> bool {
    let is_digit = |character: char| character.is_ascii_digit();
    list[..at].ends_with(is_digit) && list[at + 1..].starts_with(is_digit)
}

fn commas(list: &str) -> impl Iterator<Item = usize> {
    list.match_indices(',').map(|(at, _)| at)
}

/// Whether `separator` stands between several texts. Settings such as `a=1; b=2` are one value.
fn divides(text: &str, separator: char) -> bool {
    !text.contains('=') && text.split(separator).filter(|piece| !piece.trim().is_empty()).count() > 1
}

/// What separates the values of `list` where commas should, as in `x; y; z` or `0,5; 1,5`.
pub fn other_separator(list: &str) -> Option<char> {
    if !commas(list).all(|at| is_within_number(list, at)) {
        return None;
    }
    // A tab may only be there to align a list such as `1,2 <tab> (10)`.
    let is_padding = |separator: char| separator == '\t' && list.contains([',', '(', '|']);
    OTHER_SEPARATORS.into_iter().find(|&separator| divides(list, separator) && !is_padding(separator))
}

/// The start of a message about the parameter `name`, whose list has `separator` in place of commas.
pub fn wrong_separator(name: &str, separator: char) -> String {
    let found = if separator == '\t' { "tabs".into() } else { format!("`{separator}`") };
    format!("the values of `{name}` are separated by {found}; put commas between them")
}

/// What is doubtful about a list that commas separate, as the end of a sentence about its parameter.
pub fn doubt_about_commas(list: &str) -> Option<&'static str> {
    // `1,2,3, 4` is only spaced unevenly.
    let is_one_number = |piece: &str| {
        let is_grouped = piece.trim().split(',').skip(1).all(|group| group.len() == 3);
        commas(piece).any(|at| is_within_number(piece, at)) && (commas(piece).count() == 1 || is_grouped)
    };
    let splits_number = list.split(", ").any(is_one_number);
    let has_spaced_comma = list.trim().contains(", ");
    (splits_number && has_spaced_comma).then_some(
        "has a comma between digits, which separates two values; write one number as `0.5` or `1000`",
    )
}

/// What is doubtful about one value, as the end of a sentence about its parameter.
pub fn doubt_about_value(text: &str) -> Option<&'static str> {
    if text.contains(INVISIBLE) {
        Some("has a value with a no-break or zero-width space in it, which is kept")
    } else if divides(text, ';') || (text.len() > 1 && text.ends_with(';')) {
        Some("has a value with `;` in it, which does not separate or end values")
    } else {
        None
    }
}
