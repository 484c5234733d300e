//! The stubs of a test file, cut down to what its tests use.

use std::collections::BTreeSet;

use casewright_subject::words_of;

use super::literals::uses;
use crate::infer::stubs::{ANSWER_MACROS, Linkage, Stub, StubBehaviour, Writing};
use crate::worker::Unit;
use crate::worker::undefined::{missing_definitions, placeholder_definition};

/// The stubs that one file holds.
pub struct FileStubs {
    pub stubs: Vec<Stub>,
    /// Their definitions, and those of all else that the unit leaves undefined.
    pub text: String,
    /// The statements that clear them between two tests.
    pub resets: Vec<String>,
}

impl FileStubs {
    /// The stubs for tests whose statements are `test_code`.
    pub fn new(unit: &Unit, test_code: &str, always_write: bool) -> Self {
        let types = &unit.interface.types;
        let stubs = needed_stubs(unit, test_code, always_write);
        let mut definitions = missing_definitions(unit);
        for stub in &stubs {
            if matches!(
                (&stub.linkage, stub.behaviour),
                (Linkage::Redirected(None), StubBehaviour::Failable(_))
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
        if !definitions.is_empty() && !definitions.starts_with('\n') {
            text.push('\n');
        }
        text += &definitions;
        Self { stubs, text, resets }
    }
}

/// The unit's stubs, without the callbacks, the failing library calls and the outputs that no test uses.
fn needed_stubs(unit: &Unit, test_code: &str, always_write: bool) -> Vec<Stub> {
    let mentioned: BTreeSet<&str> = words_of(test_code.as_bytes()).collect();
    let is_needed = |stub: &&Stub| {
        let is_scripted = mentioned.contains(stub.state().as_str());
        match (&stub.linkage, stub.behaviour) {
            (Linkage::Callback, _) => is_scripted || mentioned.contains(stub.name.as_str()),
            (_, StubBehaviour::Failable(_)) => is_scripted,
            _ => true,
        }
    };
    let mut stubs: Vec<Stub> = unit.interface.stubs.iter().filter(is_needed).cloned().collect();
    for stub in &mut stubs {
        let mut outputs = std::mem::take(&mut stub.outputs);
        if always_write {
            for output in &mut outputs {
                output.writing = Writing::Always;
            }
        }
        outputs.retain(|output| {
            let member = format!("{}.{}", stub.state(), stub.output_member(output));
            output.writing == Writing::Always || test_code.contains(&member)
        });
        stub.outputs = outputs;
    }
    stubs
}
