//! The C text of a stub, which is put together from the statements that its behaviour needs.

use casewright_subject::words_of;

use super::device::DEVICE_MACROS;
use super::streams::{Input, STANDARD_INPUT};
use super::stub::{MAX_ANSWERS, Output, Stub, StubBehaviour, Writing, takes_placeholder};
use crate::read::names;
use crate::read::syntax::{TypeId, Types};

/// The macros with which stubs and tests keep scripts of answers.
pub const ANSWER_MACROS: &str = include_str!("../../../support/answers.h");

/// The definitions that several of these stubs may share: standard input, and the switch for devices.
pub fn shared_definitions(stubs: &[Stub]) -> String {
    let mut text = String::new();
    if stubs.iter().any(|stub| stub.input.is_some()) {
        text += &format!("\n{STANDARD_INPUT}");
    }
    if stubs.iter().any(|stub| stub.device.is_some()) {
        text += &format!("\n{DEVICE_MACROS}");
    }
    text
}

impl Stub {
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

    /// The definitions of its state and its function.
    ///
    /// They rely on `LEAVE`, `ASSERTION_FAILED`, `stub_placeholder`, the [`ANSWER_MACROS`], the
    /// [`shared_definitions`], and the functions for the log of calls and the memory of devices.
    pub fn definition(&self, types: &Types) -> String {
        let mut text =
            StubText { stub: self, types, state: self.state(), members: Vec::new(), body: Vec::new() };
        text.log_call();
        if self.can_leave {
            text.act_on_call("leaves_on_call", "LEAVE();");
        }
        if self.behaviour == StubBehaviour::Overridable {
            text.add(format!("if (!{}.returns.count)", text.state));
            text.add(format!("    return {}({});", self.name, self.parameter_names.join(", ")));
        }
        for output in &self.outputs {
            text.write_output(output);
        }
        if let Some(device) = &self.device {
            text.body.extend(device.statements(&text.state, &self.parameter_names));
        }
        match self.behaviour {
            StubBehaviour::Scripted => {
                text.set_errno("");
                text.use_streams();
                text.return_answer();
            }
            StubBehaviour::Failable(failure) => {
                text.set_errno(&format!("{0}.calls == {0}.fails_on_call && ", self.state()));
                text.act_on_call("fails_on_call", &format!("return {failure};"));
                text.forward();
            }
            StubBehaviour::Overridable => text.return_answer(),
            StubBehaviour::Forwards => text.forward(),
            StubBehaviour::Allocates => text.allocate(),
            StubBehaviour::Frees => text.free(),
            StubBehaviour::Asserts => text.add("ASSERTION_FAILED();"),
            StubBehaviour::Leaves => text.add("LEAVE();"),
        }
        text.finish()
    }
}

/// The definition of a stub while it is put together.
struct StubText<'a> {
    stub: &'a Stub,
    types: &'a Types,
    /// The name of the stub's state.
    state: String,
    /// The declarations of the members of that state, without their semicolons.
    members: Vec<String>,
    /// The lines of the function's body.
    body: Vec<String>,
}

impl<'a> StubText<'a> {
    fn add(&mut self, line: impl Into<String>) {
        self.body.push(line.into());
    }

    /// The names of the parameters whose types pass a test.
    fn parameters_where(&self, test: impl Fn(TypeId) -> bool) -> Vec<&'a String> {
        let parameters = self.stub.parameter_names.iter().zip(&self.stub.signature.parameters);
        parameters.filter(|(_, ty)| test(**ty)).map(|(name, _)| name).collect()
    }

    fn log_call(&mut self) {
        let stub = self.stub;
        self.members.push("int calls".into());
        self.add(format!("{}.calls++;", self.state));
        for &index in &stub.recorded {
            let name = &stub.parameter_names[index];
            self.members.push(self.types.declare(stub.signature.parameters[index], name));
            self.add(format!("{}.{name} = {name};", self.state));
        }
        if let Some(log) = &stub.log {
            self.body.extend(log.statements(&stub.name, stub.parameter_names.last()));
        }
    }

    /// Sets `errno` if the test has answers for that. `guard` is empty, or a further condition with its `&&`.
    fn set_errno(&mut self, guard: &str) {
        if self.stub.sets_errno {
            self.members.push(format!("ANSWERS(int, {MAX_ANSWERS}) sets_errno"));
            self.add(format!("if ({guard}{}.sets_errno.count)", self.state));
            self.add(format!("    errno = NEXT_ANSWER({}.sets_errno);", self.state));
        }
    }

    /// Logs what the call prints, and has it read the standard input that the test fed.
    fn use_streams(&mut self) {
        let Stub { printing, input, parameter_names, .. } = self.stub;
        if let Some(printing) = printing {
            self.body.extend(printing.statements(parameter_names));
        }
        if let Some(input) = input {
            self.body.extend(input.statements(parameter_names));
        }
    }

    /// Runs a statement on the call whose number a test puts into `member`.
    fn act_on_call(&mut self, member: &str, statement: &str) {
        self.members.push(format!("int {member}"));
        self.add(format!("if ({0}.calls == {0}.{member})", self.state));
        self.add(format!("    {statement}"));
    }

    fn write_output(&mut self, output: &Output) {
        let stub = self.stub;
        let name = &stub.parameter_names[output.parameter];
        let member = stub.output_member(output);
        let answers = format!("{}.{member}", self.state);
        let item = self.types.declare(output.item, "");
        self.members.push(format!("ANSWERS({item}, {}) {member}", output.max_answers()));
        let condition = match output.writing {
            Writing::Always => name.clone(),
            Writing::WhenScripted | Writing::Never => format!("{name} && {answers}.count"),
        };
        if let Some(length) = output.length {
            let length = &stub.parameter_names[length];
            if output.record.is_some() {
                // The buffer need not be aligned as the record is.
                self.add(format!("if ({name} && {answers}.count && (size_t){length} == sizeof({item}))"));
                self.add(format!("    __builtin_memcpy({name}, &NEXT_ANSWER({answers}), sizeof({item}));"));
                return;
            }
            self.add("{");
            self.add("    size_t at_;");
            self.add(format!("    for (at_ = 0; {condition} && at_ < (size_t){length}; at_++)"));
            self.add(format!("        (({item} *){name})[at_] = NEXT_ANSWER({answers});"));
            self.add("}");
        } else {
            self.add(format!("if ({condition})"));
            let is_untyped = self.types.is_void_pointer(stub.signature.parameters[output.parameter]);
            let cast = if is_untyped { format!("({item} *)") } else { String::new() };
            let mut answer = format!("NEXT_ANSWER({answers})");
            if output.writing == Writing::Always && takes_placeholder(self.types, output.item) {
                answer = format!("{answers}.count ? {answer} : ({item})(void *)stub_placeholder[0]");
            }
            self.add(format!("    *{cast}{name} = {answer};"));
        }
    }

    fn return_answer(&mut self) {
        let result = self.stub.signature.result;
        if self.types.is_void(result) {
            return;
        }
        let ty = self.types.declare(result, "");
        let answers = format!("{}.returns", self.state);
        self.members.push(format!("ANSWERS({ty}, {MAX_ANSWERS}) returns"));
        if self.stub.returns_placeholder(self.types) {
            self.add(format!(
                "return {answers}.count ? NEXT_ANSWER({answers}) : ({ty})(void *)stub_placeholder[0];"
            ));
        } else {
            self.add(format!("return NEXT_ANSWER({answers});"));
        }
    }

    /// Calls the real function. A variadic one is called through its `v` form.
    fn forward(&mut self) {
        self.use_streams();
        let Stub { name, signature, parameter_names, input, .. } = self.stub;
        let mut name = name.as_str();
        let mut arguments = parameter_names.join(", ");
        if *input == Some(Input::Formatted) {
            name = "fscanf";
            arguments = format!("stub_stdin, {arguments}");
        }
        if signature.variadic
            && let Some(last) = parameter_names.last()
        {
            self.add("{");
            self.add("    __builtin_va_list rest;");
            self.add("    int written;");
            self.add(format!("    __builtin_va_start(rest, {last});"));
            self.add(format!("    written = v{name}({arguments}, rest);"));
            self.add("    __builtin_va_end(rest);");
            self.add("    return written;");
            self.add("}");
        } else {
            self.add(format!("return {name}({arguments});"));
        }
    }

    fn allocate(&mut self) {
        let pointers = self.parameters_where(|ty| self.types.pointee(ty).is_some());
        let sizes = self.parameters_where(|ty| self.types.is_int(ty));
        // With a block and a size it reallocates; a pointer before those is only a context.
        if let Some(block) = pointers.last()
            && let Some(size) = sizes.last()
            && (pointers.len() > 1 || names::reallocates(&self.stub.name))
        {
            self.reallocate(block, size);
            return;
        }
        self.act_on_call("fails_on_call", "return NULL;");
        if let [count, size] = sizes[..] {
            self.add(format!("return calloc({count}, {size});"));
        } else {
            self.add(format!("return malloc({});", sizes[0]));
        }
    }

    fn reallocate(&mut self, block: &str, size: &str) {
        self.members.push("int fails_on_call".into());
        self.add(format!("if ({size} == 0) {{"));
        self.add(format!("    free({block});"));
        self.add("    return NULL;");
        self.add("}");
        self.add(format!(
            "return {0}.calls == {0}.fails_on_call ? NULL : realloc({block}, {size});",
            self.state
        ));
    }

    fn free(&mut self) {
        if let Some(block) = self.stub.parameter_names.last() {
            self.add(format!("free({block});"));
        }
    }

    fn finish(self) -> String {
        let Self { stub, types, state, members, body } = self;
        // A name within a string, such as the label of a member, is no use of a parameter.
        let code: String =
            body.iter().flat_map(|line| line.split('"').step_by(2)).collect::<Vec<_>>().join(" ");
        let is_unused = |name: &&String| words_of(code.as_bytes()).all(|word| word != *name);
        let unused = stub.parameter_names.iter().filter(is_unused).map(|name| format!("(void){name};"));
        let body: String = unused.chain(body).map(|line| format!("    {line}\n")).collect();
        let members: String = members.iter().map(|member| format!("    {member};\n")).collect();

        // Unity's runner takes every `void test...(`, `void spec...(` and `void should...(` for a test.
        let mut function = stub.function();
        if ["test", "spec", "should"].iter().any(|start| function.starts_with(start)) {
            function = format!("({function})");
        }
        let head = stub.prototype_named(types, &function);
        format!("static struct {{\n{members}}} {state};\n\n{head}\n{{\n{body}}}\n")
    }
}
