//! What a stub puts into the log of calls, and the C statements that put it there. `runtime/call_log.c` keeps the log.

/// The name of the log among a step's observables.
pub const CALL_LOG: &str = "calls_to_stubs";
/// The byte that ends each line in a reading of the log. `runtime/stubs.c` has it too.
pub const LINE_END: u8 = 0x1E;

/// The arguments that a stub logs.
#[derive(Debug, Clone)]
pub struct LoggedCall {
    pub arguments: Vec<LoggedValue>,
    pub further: FurtherArguments,
}

/// How the variadic arguments of a stub are logged.
#[derive(Debug, Clone)]
pub enum FurtherArguments {
    /// The last parameter is a printf format. Each bit of `hidden` marks an argument that is a place in the source.
    Formatted { hidden: u32 },
    /// Every call passes at least these, whose expressions take them from the list `rest_`.
    Listed(Vec<LoggedValue>),
}

/// One argument, or one member of an argument.
#[derive(Debug, Clone)]
pub struct LoggedValue {
    /// The name of a member. An argument has none.
    pub label: String,
    /// The C expression that gives the value within the stub.
    pub expression: String,
    pub notation: Notation,
}

/// How the log spells a value. Strings are C expressions.
#[derive(Debug, Clone)]
pub enum Notation {
    Signed,
    Unsigned {
        base: u32,
    },
    /// By the name of one of these enumerators.
    Enumerator(Vec<String>),
    Float,
    /// A string, which also ends after `most` characters.
    Text {
        most: Option<String>,
    },
    Bytes {
        size: String,
    },
    /// A pointer that identifies something: by its name if it is one of these, and else by a number.
    Handle(Vec<NamedAddress>),
    /// A pointer of which only counts whether it is null.
    Pointer,
    /// A value that no test may pin, such as a line number.
    Hidden,
    /// A pointer to `size` bytes that hold these values.
    Object {
        size: String,
        members: Vec<LoggedValue>,
    },
}

/// An address that the code has a name for, such as `&uart1` or `GPIOA`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct NamedAddress {
    pub name: String,
    pub expression: String,
}

fn indented(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| format!("    {line}"))
}

impl LoggedValue {
    fn statements(&self) -> Vec<String> {
        let Self { label, expression, notation } = self;
        let call = |function: &str, rest: &str| format!("stub_log_{function}(\"{label}\", {rest});");
        vec![match notation {
            Notation::Signed => call("int", expression),
            Notation::Unsigned { base } => call("unsigned", &format!("{expression}, {base}")),
            Notation::Enumerator(names) => {
                let pairs: String = names.iter().map(|name| format!(", \"{name}\", (int){name}")).collect();
                call("enum", &format!("{expression}, {}{pairs}", names.len()))
            }
            Notation::Float => call("float", expression),
            Notation::Text { most } => {
                call("text", &format!("{expression}, (size_t){}", most.as_deref().unwrap_or("-1")))
            }
            Notation::Bytes { size } => call("bytes", &format!("{expression}, {size}")),
            Notation::Pointer => call("pointer", &format!("(size_t){expression}")),
            Notation::Hidden => call("word", "\"_\""),
            Notation::Handle(known) => {
                let mut lines = Vec::new();
                for NamedAddress { name, expression: address } in known {
                    let keyword = if lines.is_empty() { "if" } else { "else if" };
                    lines.push(format!("{keyword} ((size_t){expression} == (size_t){address})"));
                    lines.push(format!("    {}", call("word", &format!("\"{name}\""))));
                }
                let numbered = call("handle", expression);
                if lines.is_empty() {
                    return vec![numbered];
                }
                lines.extend(["else".into(), format!("    {numbered}")]);
                return lines;
            }
            Notation::Object { size, members } => {
                let mut lines = vec![format!("if (stub_log_open(\"{label}\", {expression}, {size})) {{")];
                lines.extend(indented(members.iter().flat_map(Self::statements).collect()));
                lines.extend(["    stub_log_close();".into(), "}".into()]);
                return lines;
            }
        }]
    }
}

/// A block in which `statements` can take the variadic arguments after the parameter `last` from the list `rest_`.
pub(super) fn with_further_arguments(last: &str, statements: Vec<String>) -> Vec<String> {
    let mut inner = vec!["__builtin_va_list rest_;".into(), format!("__builtin_va_start(rest_, {last});")];
    inner.extend(statements);
    inner.push("__builtin_va_end(rest_);".into());
    std::iter::once("{".into()).chain(indented(inner)).chain(["}".into()]).collect()
}

impl LoggedCall {
    /// The statements that log a call of the stub `name`, whose last parameter is `last`.
    pub(super) fn statements(&self, name: &str, last: Option<&String>) -> Vec<String> {
        let mut inner: Vec<String> = self.arguments.iter().flat_map(LoggedValue::statements).collect();
        if let Some(last) = last {
            let further = match &self.further {
                FurtherArguments::Formatted { hidden } => {
                    vec![format!("stub_log_formatted({last}, {hidden}, rest_);")]
                }
                FurtherArguments::Listed(values) => values.iter().flat_map(LoggedValue::statements).collect(),
            };
            if !further.is_empty() {
                inner.extend(with_further_arguments(last, further));
            }
        }
        inner.push("stub_log_end();".into());
        let head = format!("if (stub_log_call(\"{name}\")) {{");
        std::iter::once(head).chain(indented(inner)).chain(["}".into()]).collect()
    }
}
