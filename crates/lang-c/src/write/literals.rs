//! C's spellings of numbers, text and lists, and other small helpers for C text.

use casewright_subject::words_of;

const LINE_WIDTH: usize = 100;

/// Text that stays inside a comment, on one line.
pub fn in_comment(text: &str) -> String {
    text.replace("*/", "* /")
        .replace("/*", "/ *")
        .replace("??/", "?? /")
        .replace(|c: char| c.is_control(), " ")
}

/// A byte as it stands in a literal between these quotes.
fn escaped(byte: u8, quote: u8) -> String {
    match byte {
        b'\n' => "\\n".into(),
        b'\r' => "\\r".into(),
        b'\t' => "\\t".into(),
        _ if byte == quote || byte == b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\x{byte:02X}"),
    }
}

pub fn character(byte: u8) -> String {
    format!("'{}'", if byte == 0 { "\\0".into() } else { escaped(byte, b'\'') })
}

/// A string literal, on as many lines as it needs.
pub fn string(bytes: &[u8]) -> String {
    let mut text = String::from("\"");
    let mut width = 0;
    for (index, &byte) in bytes.iter().enumerate() {
        let previous = index.checked_sub(1).map(|index| bytes[index]);
        if width >= LINE_WIDTH - 20 {
            text += "\"\n    \"";
            width = 0;
        } else if byte.is_ascii_hexdigit()
            && previous.is_some_and(|previous| escaped(previous, b'"').starts_with("\\x"))
        {
            // A hex escape would swallow this digit.
            text += "\" \"";
        }
        // Two question marks may start a trigraph.
        let piece = if byte == b'?' && previous == Some(b'?') { "\\?".into() } else { escaped(byte, b'"') };
        width += piece.len();
        text += &piece;
    }
    text + "\""
}

/// A string literal in which every byte is a hexadecimal escape.
pub fn hex_string(bytes: &[u8]) -> String {
    let line = |chunk: &[u8]| {
        format!("\"{}\"", chunk.iter().map(|byte| format!("\\x{byte:02X}")).collect::<String>())
    };
    bytes.chunks(20).map(line).collect::<Vec<_>>().join("\n    ")
}

/// Whether bytes read better as text than as numbers.
pub fn is_mostly_text(bytes: &[u8]) -> bool {
    let printable = bytes.iter().filter(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\r' | b'\t')).count();
    bytes.len() >= 4 && printable * 8 >= bytes.len() * 7
}

/// Items between commas, on as many lines as they need.
pub fn list(items: &[String]) -> String {
    let mut text = String::new();
    // The list starts after some other code, whose width is only guessed.
    let mut width = 20;
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            let is_full = width + item.len() > LINE_WIDTH;
            text += if is_full { ",\n    " } else { ", " };
            width = if is_full { 0 } else { width + 2 };
        }
        width += item.len();
        text += item;
    }
    text
}

/// An initialiser of these items. C has no empty one.
pub fn braced(items: &[String]) -> String {
    if items.is_empty() { "{0}".into() } else { format!("{{{}}}", list(items)) }
}

/// An integer as a person would write it: a limit by its name, and a bit pattern in hexadecimal.
pub fn integer(value: i128, signed: bool) -> String {
    if value < i64::MIN.into() || value > if signed { i64::MAX.into() } else { u64::MAX.into() } {
        return wide_integer(value, signed);
    }
    for bits in [32, 64] {
        let limits = [
            (-1 << (bits - 1), "INT", "MIN"),
            ((1 << (bits - 1)) - 1, "INT", "MAX"),
            ((1 << bits) - 1, "UINT", "MAX"),
        ];
        if let Some((_, kind, end)) = limits.iter().find(|(limit, ..)| *limit == value) {
            return format!("{kind}{bits}_{end}");
        }
    }
    let is_pattern = value >= 256
        && ((value as u128).is_power_of_two() || (value as u128 + 1).is_power_of_two() || value % 256 == 0);
    match value {
        _ if !signed && value > i32::MAX.into() => format!("{value:#X}u").replace("0X", "0x"),
        _ if !signed && is_pattern && value % 1000 != 0 => format!("0x{value:X}"),
        _ => value.to_string(),
    }
}

/// An integer of 128 bits. C has no literals for those, so it is put together from its halves.
pub fn wide_integer(value: i128, signed: bool) -> String {
    let high = (value >> 64) as u64;
    let low = value as u64;
    let bits = format!("((unsigned __int128)0x{high:X}u << 64 | 0x{low:X}u)");
    if signed { format!("(__int128){bits}") } else { bits }
}

/// The exact literal for the ten bytes of an x86 `long double`. There is none for a NaN.
pub fn long_double(bytes: &[u8]) -> Option<String> {
    const EXPONENT_BIAS: i32 = 16383;
    const NOT_FINITE: u16 = 0x7FFF;
    /// A number with so few binary digits after the point has as few decimal ones.
    const SHORT_FRACTION_BITS: i32 = 8;

    let (significand, top) = bytes.split_first_chunk::<8>()?;
    let significand = u64::from_le_bytes(*significand);
    let top = u16::from_le_bytes(top.try_into().ok()?);
    let sign = if top > NOT_FINITE { "-" } else { "" };
    if top & NOT_FINITE == NOT_FINITE {
        return (significand << 1 == 0).then(|| format!("{sign}INFINITY"));
    }
    if significand == 0 {
        return Some("0.0L".into());
    }
    // The value is `digits` times two to the `power`.
    let digits = significand >> significand.trailing_zeros();
    let power = i32::from(top & NOT_FINITE).max(1) - EXPONENT_BIAS - 63 + significand.trailing_zeros() as i32;
    Some(if digits < 1 << 24 && (-SHORT_FRACTION_BITS..=24).contains(&power) {
        format!("{sign}{:?}L", digits as f64 * 2f64.powi(power))
    } else {
        format!("{sign}0x{digits:X}p{power}L")
    })
}

/// The shortest literal that reads back as the same value.
pub fn float(value: f64, single: bool) -> String {
    match value {
        _ if value.is_nan() => "NAN".into(),
        f64::INFINITY => "INFINITY".into(),
        f64::NEG_INFINITY => "-INFINITY".into(),
        _ if single => format!("{:?}f", value as f32),
        _ => format!("{value:?}"),
    }
}

/// The lines, each on a line of its own and one level deeper.
pub fn indented(lines: &[String]) -> String {
    lines
        .iter()
        .flat_map(|line| line.split('\n'))
        .map(|line| if line.is_empty() { "\n".into() } else { format!("    {line}\n") })
        .collect()
}

/// Whether C text has any of these names, which are parted by spaces, as a whole word.
pub fn uses(text: &str, names: &str) -> bool {
    words_of(text.as_bytes()).any(|word| names.split(' ').any(|name| name == word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_literal_or_its_comment() {
        assert_eq!(string(b"\"\\\x01a??/"), r#""\"\\\x01" "a?\?/""#);
        assert_eq!(in_comment("a */ b /* c\n"), "a * / b / * c ");
    }

    #[test]
    fn a_long_double_keeps_every_bit() {
        let spelt = |significand: u64, top: u16| {
            long_double(&[&significand.to_le_bytes()[..], &top.to_le_bytes()].concat())
        };
        assert_eq!(spelt(0xC << 60, 0xBFFF).as_deref(), Some("-1.5L"));
        assert_eq!(spelt(0xAAAA_AAAA_AAAA_AAAB, 0x3FFE).as_deref(), Some("0xAAAAAAAAAAAAAAABp-64L"));
        assert_eq!(spelt(0xC << 60, 0x7FFF), None);
    }

    #[test]
    fn numbers_are_spelt_so_that_they_compile_to_themselves() {
        assert_eq!(
            [integer(i64::MIN.into(), true), integer(1 << 63, false), integer(-7, true)],
            ["INT64_MIN", "0x8000000000000000u", "-7"]
        );
        assert_eq!(
            [float(0.1f32.into(), true), float(1e300, false), float(5.0, true)],
            ["0.1f", "1e300", "5.0f"]
        );
    }
}
