//! Brings the many spellings of a compiler's command line down to one: options, each with its value.

use std::path::Path;

const MAX_RESPONSE_DEPTH: u32 = 8;

/// Their value is the rest of the word, or else the next word. One that starts another comes after it.
const WITH_VALUE: [&str; 23] = [
    "-include-pch",
    "-include",
    "-imacros",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-iprefix",
    "-iwithprefixbefore",
    "-iwithprefix",
    "-isysroot",
    "-target",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-I",
    "-D",
    "-U",
    "-L",
    "-l",
    "-o",
    "-x",
    "-T",
];
/// Their value is always the next word.
const BEFORE_VALUE: [&str; 7] = ["-Xlinker", "-Xassembler", "-mllvm", "--param", "-u", "-z", "-arch"];
/// Long names, whose value follows `=` or is the next word, each with its short one.
const LONG_NAMES: [(&str, &str); 15] = [
    ("--include", "-include"),
    ("--imacros", "-imacros"),
    ("--define-macro", "-D"),
    ("--undefine-macro", "-U"),
    ("--include-directory", "-I"),
    ("--include-directory-after", "-idirafter"),
    ("--include-prefix", "-iprefix"),
    ("--include-with-prefix", "-iwithprefix"),
    ("--include-with-prefix-after", "-iwithprefix"),
    ("--include-with-prefix-before", "-iwithprefixbefore"),
    ("--sysroot", "-isysroot"),
    ("--target", "-target"),
    ("--output", "-o"),
    ("--std", "-std"),
    ("-std", "-std"),
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Argument {
    Valued { option: &'static str, value: String },
    Flag(String),
    File(String),
}

pub fn split(text: &str, origin: &Path) -> Result<Vec<String>, String> {
    shlex::split(text).ok_or_else(|| format!("{} holds a command with an unclosed quote", origin.display()))
}

fn expand_response_files(words: &[String], directory: &Path, depth: u32) -> Result<Vec<String>, String> {
    let mut expanded = Vec::new();
    for word in words {
        let Some(path) = word.strip_prefix('@').map(|name| directory.join(name)) else {
            expanded.push(word.clone());
            continue;
        };
        if depth == MAX_RESPONSE_DEPTH {
            return Err(format!("the response file {} includes itself", path.display()));
        }
        let text = std::fs::read_to_string(&path)
            .map_err(|error| format!("cannot read the response file {}: {error}", path.display()))?;
        let text = text.trim_start_matches('\u{feff}').replace('\r', "");
        expanded.extend(expand_response_files(&split(&text, &path)?, directory, depth + 1)?);
    }
    Ok(expanded)
}

/// Takes the wrapping off the flags that are passed on to the preprocessor. Compilers put those last.
fn unwrap_forwarded(words: Vec<String>) -> Vec<String> {
    let mut direct = Vec::new();
    let mut forwarded = Vec::new();
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        if word == "-Xclang" || word == "-Xpreprocessor" {
            forwarded.extend(words.next());
        } else if let Some(list) = word.strip_prefix("-Wp,") {
            // Only in this form do they name a file.
            let respell = |part| if ["-MD", "-MMD"].contains(&part) { "-MF" } else { part };
            forwarded.extend(list.split(',').map(respell).map(String::from));
        } else {
            direct.push(word);
        }
    }
    [direct, forwarded].concat()
}

/// The error says which response file cannot be read.
pub fn arguments_of(words: &[String], directory: &Path) -> Result<Vec<Argument>, String> {
    let mut words = unwrap_forwarded(expand_response_files(words, directory, 0)?).into_iter();
    let mut arguments = Vec::new();
    while let Some(word) = words.next() {
        let name = word.split('=').next().unwrap_or_default();
        let valued = if let Some((long, short)) = LONG_NAMES.iter().find(|(long, _)| *long == name) {
            Some((*short, word[long.len()..].strip_prefix('=')))
        } else if let Some(option) = BEFORE_VALUE.iter().find(|option| **option == word) {
            Some((*option, None))
        } else {
            let option = WITH_VALUE.iter().find(|option| word.starts_with(**option));
            option.map(|option| (*option, Some(&word[option.len()..]).filter(|rest| !rest.is_empty())))
        };
        arguments.push(match valued {
            Some((option, joined)) => match joined.map(String::from).or_else(|| words.next()) {
                Some(value) => Argument::Valued { option, value },
                None => return Err(format!("the compiler flag {word} lacks its value")),
            },
            None if word.starts_with('-') => Argument::Flag(word),
            None => Argument::File(word),
        });
    }
    Ok(arguments)
}
