//! Puts the C library's macros back into preprocessed text, so that people see what they wrote.

/// Each expansion that takes no argument, with its macro.
const PLAIN_MACROS: [(&str, &str); 3] =
    [("((void*)0)", "NULL"), ("((void *)0)", "NULL"), ("(*__errno_location ())", "errno")];

/// What stands before and after the argument where glibc expands `isdigit` and its kin. The class follows.
const CLASS_TEST: [&str; 2] = ["(*__ctype_b_loc ())[(int) ((", "))] & (unsigned short int) _IS"];

/// The text with its first test of a character's class written as a call.
fn with_class_test(text: &str) -> Option<String> {
    let (before, rest) = text.split_once(CLASS_TEST[0])?;
    let (argument, rest) = rest.split_once(CLASS_TEST[1])?;
    let (class, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(rest.len()));
    Some(format!("{before}is{class}({argument}){after}"))
}

/// Preprocessed text with `NULL`, `errno`, `isdigit` and the like in the place of their expansions.
pub fn with_library_macros(expanded: &str) -> String {
    let mut text = expanded.to_string();
    for (expansion, name) in PLAIN_MACROS {
        text = text.replace(expansion, name);
    }
    while let Some(shorter) = with_class_test(&text) {
        text = shorter;
    }
    text
}
