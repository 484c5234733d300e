//! The stubs of a test file, cut down to what its tests use.

use std::collections::BTreeSet;

use casewright_subject::words_of;

use super::call_log::RECORD_CALLS;
use super::framework::Framework;
use super::literals::uses;
use super::template::sections;
use crate::infer::stubs::device::{REMEMBER, Transfer};
use crate::infer::stubs::streams::{FEED_STDIN, Input};
use crate::infer::stubs::{ANSWER_MACROS, Linkage, Stub, StubBehaviour, Writing, shared_definitions};
use crate::worker::Unit;
use crate::worker::undefined::{missing_definitions, placeholder_definition};

/// The C that stubs share with a worker's runtime.
const SHARED_WITH_WORKERS: [&str; 2] =
    [include_str!("../../runtime/call_log.c"), include_str!("../../runtime/device_memory.c")];

/// The stubs that one file holds.
pub struct FileStubs {
    pub stubs: Vec<Stub>,
    /// Their definitions, and those of all else that the unit leaves undefined.
    pub text: String,
    /// The statements that clear them between two tests.
    pub resets: Vec<String>,
}

impl FileStubs {
    /// The stubs for tests whose statements are `test_code`. `failure` is the statement that fails a test.
    pub fn new(unit: &Unit, test_code: &str, always_write: bool, failure: &str) -> Self {
        let types = &unit.interface.types;
        let stubs = needed_stubs(unit, test_code, always_write);
        let mut definitions = missing_definitions(unit);
        for stub in &stubs {
            if matches!(
                (&stub.linkage, stub.behaviour),
                (Linkage::Redirected(None), StubBehaviour::Failable(_) | StubBehaviour::Overridable)
            ) {
                definitions += &format!("\n{};\n", stub.prototype_named(types, &stub.name));
            }
            definitions += &format!("\n{}", stub.definition(types));
        }

        let mut text = String::new();
        let mut resets: Vec<String> =
            stubs.iter().map(|stub| format!("memset(&{0}, 0, sizeof {0});", stub.state())).collect();
        if stubs.iter().any(|stub| stub.has_answers(types)) {
            text += &format!("\n{ANSWER_MACROS}");
        }
        if uses(&definitions, "stub_placeholder") || uses(test_code, "stub_placeholder") {
            text += &format!("\n{}", placeholder_definition());
            resets.push("memset(stub_placeholder, 0, sizeof stub_placeholder);".into());
        }
        let shared = shared_definitions(&stubs);
        let helpers = helpers_for(&[test_code, &definitions].concat());
        if uses(&shared, "stub_stdin") {
            resets.extend(["if (stub_stdin) fclose(stub_stdin);".into(), "stub_stdin = NULL;".into()]);
        }
        if uses(&shared, "devices_stub") {
            resets.push(format!("{REMEMBER} = stub_memory.count = 0;"));
        }
        if uses(&helpers, "stub_log") {
            resets.push("stub_log.is_on = 0;".into());
        }
        text += &shared;
        text += &helpers.replace(Framework::Plain.failure(), failure);
        if !definitions.is_empty() && !definitions.starts_with('\n') {
            text.push('\n');
        }
        text += &definitions;
        Self { stubs, text, resets }
    }
}

/// A section of shared C as a test file has it.
fn without_worker_parts(code: &str) -> String {
    let mut text = String::new();
    let mut is_for_worker = false;
    for line in code.lines() {
        match line {
            "#ifdef CW_WORKER" => is_for_worker = true,
            "#ifndef CW_WORKER" | "#endif" => is_for_worker = false,
            _ if is_for_worker => {}
            _ => text += &format!("{}\n", line.replace("CW_LINKAGE", "static")),
        }
    }
    text
}

/// The sections of the shared C that `code` needs, and those that they need.
fn helpers_for(code: &str) -> String {
    let mut used: BTreeSet<String> = words_of(code.as_bytes()).map(String::from).collect();
    let mut chosen = Vec::new();
    for section in SHARED_WITH_WORKERS.into_iter().flat_map(sections).rev() {
        if section.heading.split(' ').any(|name| used.contains(name)) {
            let text = without_worker_parts(section.code);
            used.extend(words_of(text.as_bytes()).map(String::from));
            chosen.push(format!("\n{text}"));
        }
    }
    chosen.into_iter().rev().collect()
}

/// Takes from a stub what no test uses. `mentioned` has the words of `test_code`.
fn cut_down(stub: &mut Stub, test_code: &str, mentioned: &BTreeSet<&str>, always_write: bool) {
    let state = stub.state();
    let names_member = |member: &str| test_code.contains(&format!("{state}.{member}"));
    if !mentioned.contains(RECORD_CALLS) {
        stub.log = None;
        stub.printing = None;
    }
    if !mentioned.contains("PRELOAD") && !test_code.contains(REMEMBER) {
        stub.device = None;
    }
    if stub.input == Some(Input::Character) && !mentioned.contains(FEED_STDIN) {
        stub.input = None;
    }
    stub.sets_errno &= names_member("sets_errno");
    stub.recorded.retain(|&index| names_member(&stub.parameter_names[index]));

    let mut outputs = std::mem::take(&mut stub.outputs);
    if always_write {
        for output in &mut outputs {
            output.writing = Writing::Always;
        }
    }
    let reads_device =
        stub.device.as_ref().is_some_and(|device| matches!(device.transfer, Transfer::Read { .. }));
    outputs.retain(|output| {
        let is_needed = output.record.is_none() && (output.writing == Writing::Always || reads_device);
        is_needed || names_member(&stub.output_member(output))
    });
    stub.outputs = outputs;
}

/// The unit's stubs, cut down, without the callbacks and the library calls that no test uses.
fn needed_stubs(unit: &Unit, test_code: &str, always_write: bool) -> Vec<Stub> {
    let mentioned: BTreeSet<&str> = words_of(test_code.as_bytes()).collect();
    let mut stubs = unit.interface.stubs.clone();
    for stub in &mut stubs {
        cut_down(stub, test_code, &mentioned, always_write);
    }
    stubs.retain(|stub| {
        let is_scripted = mentioned.contains(stub.state().as_str());
        match (&stub.linkage, stub.behaviour) {
            (Linkage::Callback, _) => is_scripted || mentioned.contains(stub.name.as_str()),
            (_, StubBehaviour::Failable(_) | StubBehaviour::Forwards | StubBehaviour::Overridable) => {
                is_scripted || stub.printing.is_some() || stub.input.is_some()
            }
            _ => true,
        }
    });
    stubs
}
