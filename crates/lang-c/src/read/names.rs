//! What the words of an identifier say about it.

use heck::ToSnakeCase;

fn has_word(name: &str, test: impl Fn(&str) -> bool) -> bool {
    name.to_snake_case().split('_').any(|word| test(word.trim_end_matches(|c: char| c.is_ascii_digit())))
}

pub fn initialises(name: &str) -> bool {
    has_word(name, |word| {
        word.starts_with("init") || matches!(word, "setup" | "create" | "open" | "construct" | "begin")
    })
}

pub fn constructs(name: &str) -> bool {
    initialises(name)
        || allocates(name)
        || has_word(name, |word| word.starts_with("new") || matches!(word, "make" | "dup"))
}

pub fn allocates(name: &str) -> bool {
    has_word(name, |word| {
        (word.contains("alloc") && !word.starts_with("dealloc") && word != "alloca") || word == "memalign"
    }) && !releases(name)
}

pub fn releases(name: &str) -> bool {
    has_word(name, |word| {
        word.ends_with("free")
            || word.starts_with("dealloc")
            || matches!(
                word,
                "delete"
                    | "del"
                    | "destroy"
                    | "close"
                    | "deinit"
                    | "dispose"
                    | "release"
                    | "fini"
                    | "cleanup"
            )
    })
}

/// As `deflateEnd` does, and `suspend` does not.
pub fn ends(name: &str) -> bool {
    name.to_snake_case().rsplit('_').next() == Some("end")
}

/// Whether it is a `free` by another name, such as `pvPortFree`, `kfree` or `freefunc`.
pub fn frees(name: &str) -> bool {
    let letters = name.to_lowercase().replace("freez", "").replace("freertos", "");
    letters.contains("free") || letters.contains("dealloc")
}

pub fn is_length(name: &str) -> bool {
    has_word(name, |word| {
        ["len", "length", "size", "sz", "count", "cnt", "bytes", "capacity"]
            .iter()
            .any(|end| word.ends_with(end))
            || word.starts_with("num")
            || matches!(
                word,
                "n" | "l" | "nb" | "cap" | "avail" | "argc" | "nmemb" | "nelem" | "nitems" | "max"
            )
    })
}

/// How much a buffer can hold, as opposed to how much it does.
pub fn is_capacity(name: &str) -> bool {
    has_word(name, |word| matches!(word, "max" | "cap" | "capacity"))
}

/// Whether a function passes its buffer on, and does not fill it.
pub fn sends(name: &str) -> bool {
    let verbs = ["write", "send", "put", "tx", "transmit", "print", "set", "log"];
    identifier(name).split('_').any(|word| verbs.iter().any(|verb| word.starts_with(verb)))
}

pub fn is_output(name: &str) -> bool {
    has_word(name, |word| matches!(word, "out" | "output" | "dst" | "dest"))
}

/// A position within a buffer, rather than its size.
pub fn is_offset(name: &str) -> bool {
    has_word(name, |word| {
        matches!(word, "offset" | "off" | "pos" | "position" | "index" | "idx" | "start" | "last")
    })
}

pub fn is_end(name: &str) -> bool {
    has_word(name, |word| word.ends_with("end") || matches!(word, "limit" | "last" | "stop" | "e"))
}

/// Whether a length's name refers to this buffer, as `oid_len` does to `oid`, and `srcSize` to `source`.
pub fn mentions(length: &str, buffer: &str) -> bool {
    let letters = |name: &str| {
        let letters = name.to_snake_case().replace('_', "");
        letters.replace("source", "src").replace("destination", "dst").replace("dest", "dst")
    };
    let (length, buffer) = (letters(length), letters(buffer));
    buffer.len() > 1 && length.contains(&buffer)
}

/// Whether a word is in a list with spaces between its entries. An entry that ends in `*` is a prefix.
pub fn is_among(patterns: &str, word: &str) -> bool {
    patterns.split_whitespace().any(|pattern| match pattern.strip_suffix('*') {
        Some(prefix) => word.starts_with(prefix),
        None => word == pattern,
    })
}

/// A readable C identifier made from any text.
pub fn identifier(text: &str) -> String {
    let ascii: String = text.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    ascii.to_snake_case()
}
