//! A property of `falsify`. What casewright shows of one has to mean the same when it is read again.

use casewright_lang_c::parse_property;

/// The brackets that it gains must not take it past the limit.
const MAX_BYTES: usize = 1000;

pub fn accepts(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_BYTES)]);
    if let Ok(formula) = parse_property(&text, false) {
        assert!(!formula.is_temporal() && !formula.to_c().is_empty());
    }
    let Ok(formula) = parse_property(&text, true) else { return false };
    let again = parse_property(&formula.text(), true).expect("a property is shown as a valid one");
    assert_eq!(again.text(), formula.text());
    true
}
