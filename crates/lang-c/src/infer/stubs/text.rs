//! The C text of a stub.

use super::{Behaviour, Linkage, Stub, Writing};
use crate::read::syntax::{TypeKind, Types};

pub const MAX_ANSWERS: u32 = 8;
pub const MAX_BYTE_ANSWERS: u32 = 64;
pub const PLACEHOLDER_BYTES: u32 = 512;

pub const ANSWER_MACROS: &str = "\
/* A stub gives its answers in turn, and then repeats the last. With none, it answers zero. */
#define ANSWERS(type, most) struct { __typeof__(type) values[most]; size_t count, next; }
#define NEXT_ANSWER(answers) (answers).values[(answers).next + 1 < (answers).count ? (answers).next++ : (answers).next]
#define ANSWER(answers, ...) \\
    do { \\
        __typeof__((answers).values[0]) given_[] = {__VA_ARGS__}; \\
        memcpy((answers).values, given_, sizeof given_); \\
        (answers).count = sizeof given_ / sizeof given_[0]; \\
        (answers).next = 0; \\
    } while (0)
";

impl Stub {
    pub fn has_answers(&self, types: &Types) -> bool {
        self.behaviour == Behaviour::Scripted
            && (!types.is_void(self.signature.result) || !self.outputs.is_empty())
    }

    /// An unscripted stub hands out a placeholder rather than null, which few callers expect.
    pub fn returns_placeholder(&self, types: &Types) -> bool {
        let fits = |pointee| types[pointee].size <= PLACEHOLDER_BYTES && types.signature(pointee).is_none();
        self.behaviour == Behaviour::Scripted
            && !matches!(self.linkage, Linkage::Redirected(Some(_)))
            && types.pointee(self.signature.result).is_some_and(fits)
    }

    /// Its macro also renames a type, as for `stat`, and so has to hold from the first header to the last test. That
    /// would leave a stub that calls the real function with no name for it.
    pub fn renames_a_tag(&self, types: &Types) -> bool {
        matches!(self.linkage, Linkage::Redirected(_))
            && !matches!(self.behaviour, Behaviour::Failable(_))
            && types.is_tag(&self.name)
    }

    pub fn prototype(&self, types: &Types) -> String {
        self.prototype_named(types, &self.function())
    }

    pub fn prototype_named(&self, types: &Types, name: &str) -> String {
        let parameters = self.signature.parameters.iter().zip(&self.parameter_names);
        types.declare_function(
            &self.signature,
            name,
            parameters.map(|(&ty, name)| types.declare(ty, name)).collect(),
        )
    }

    /// The record and the function. They rely on `LEAVE`, `ASSERTION_FAILED`, `stub_placeholder` and the answer macros.
    pub fn definition(&self, types: &Types) -> String {
        let (state, names) = (self.state(), &self.parameter_names);
        let mut members = vec!["int calls".to_string()];
        let mut body = vec![format!("{state}.calls++;")];
        for &index in &self.recorded {
            members.push(types.declare(self.signature.parameters[index], &names[index]));
            body.push(format!("{state}.{0} = {0};", names[index]));
        }
        if self.can_leave {
            members.push("int leaves_on_call".into());
            body.push(format!("if ({state}.calls == {state}.leaves_on_call)\n        LEAVE();"));
        }
        for output in &self.outputs {
            let (member, name) = (self.output_member(output), &names[output.parameter]);
            let most = if output.length.is_some() { MAX_BYTE_ANSWERS } else { MAX_ANSWERS };
            let item = types.declare(output.item, "");
            members.push(format!("ANSWERS({item}, {most}) {member}"));
            let next = format!("NEXT_ANSWER({state}.{member})");
            let condition = match output.writing {
                Writing::Always => name.clone(),
                _ => format!("{name} && {state}.{member}.count"),
            };
            body.push(match output.length {
                Some(length) => format!(
                    "{{\n        size_t at_;\n        for (at_ = 0; {condition} && at_ < (size_t){}; at_++)\n            (({item} *){name})[at_] = {next};\n    }}",
                    names[length]
                ),
                None => format!("if ({condition})\n        *{name} = {next};"),
            });
        }
        self.finish(types, &mut members, &mut body);

        let text = body.join(" ");
        let is_used =
            |name: &&String| casewright_subject::words_of(text.as_bytes()).any(|word| word == *name);
        let unused = names.iter().filter(|name| !is_used(name)).map(|name| format!("(void){name};"));
        let lines = |lines: Vec<String>, end| {
            lines.iter().map(|line| format!("    {line}{end}\n")).collect::<String>()
        };
        // Unity's runner takes every `void test...(`, `void spec...(` and `void should...(` for a test.
        let function = self.function();
        let looks_like_test = ["test", "spec", "should"].iter().any(|start| function.starts_with(start));
        let head =
            self.prototype_named(types, &if looks_like_test { format!("({function})") } else { function });
        format!(
            "static struct {{\n{}}} {state};\n\n{head}\n{{\n{}}}\n",
            lines(members, ";"),
            lines(unused.chain(body).collect(), "")
        )
    }

    fn finish(&self, types: &Types, members: &mut Vec<String>, body: &mut Vec<String>) {
        let (state, names, result) = (self.state(), &self.parameter_names, self.signature.result);
        let those = |test: &dyn Fn(usize) -> bool| -> Vec<&str> {
            names
                .iter()
                .zip(&self.signature.parameters)
                .filter(|(_, ty)| test(**ty))
                .map(|(name, _)| name.as_str())
                .collect()
        };
        let (pointers, sizes) = (those(&|ty| types.pointee(ty).is_some()), those(&|ty| types.is_int(ty)));
        let mut fail_with = |value: &str| {
            members.push("int fails_on_call".into());
            body.push(format!("if ({state}.calls == {state}.fails_on_call)\n        return {value};"));
        };
        match self.behaviour {
            Behaviour::Failable(failure) => {
                fail_with(failure);
                let arguments = names.join(", ");
                body.push(match names.last().filter(|_| self.signature.variadic) {
                    Some(last) => format!(
                        "{{\n        __builtin_va_list rest;\n        int written;\n        __builtin_va_start(rest, {last});\n        \
                         written = v{}({arguments}, rest);\n        __builtin_va_end(rest);\n        return written;\n    }}",
                        self.name
                    ),
                    None => format!("return {}({arguments});", self.name),
                });
            }
            // With a block and a size it reallocates; a pointer before those is only a context.
            Behaviour::Allocates
                if pointers.len() > 1 || (pointers.len() == 1 && self.name.contains("realloc")) =>
            {
                let (block, size) = (pointers[pointers.len() - 1], sizes[sizes.len() - 1]);
                members.push("int fails_on_call".into());
                body.push(format!(
                    "if ({size} == 0) {{\n        free({block});\n        return NULL;\n    }}"
                ));
                body.push(format!(
                    "return {state}.calls == {state}.fails_on_call ? NULL : realloc({block}, {size});"
                ));
            }
            Behaviour::Allocates => {
                fail_with("NULL");
                body.push(if let [count, size] = sizes[..] {
                    format!("return calloc({count}, {size});")
                } else {
                    format!("return malloc({});", sizes[0])
                });
            }
            Behaviour::Frees => body.push(format!("free({});", pointers[pointers.len() - 1])),
            Behaviour::Asserts => body.push("ASSERTION_FAILED();".into()),
            Behaviour::Leaves => body.push("LEAVE();".into()),
            Behaviour::Scripted if types[result].kind == TypeKind::Void => {}
            Behaviour::Scripted => {
                let spelling = types.declare(result, "");
                members.push(format!("ANSWERS({spelling}, {MAX_ANSWERS}) returns"));
                let next = format!("NEXT_ANSWER({state}.returns)");
                body.push(match self.returns_placeholder(types) {
                    true => {
                        format!(
                            "return {state}.returns.count ? {next} : ({spelling})(void *)stub_placeholder[0];"
                        )
                    }
                    false => format!("return {next};"),
                });
            }
        }
    }
}
