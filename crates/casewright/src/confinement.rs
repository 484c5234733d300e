//! What users are told where the kernel cannot confine workers.

use casewright_lang_c::Confinement;

/// What the kernel does not enforce, as warnings.
pub fn missing_confinement(confinement: Confinement) -> Vec<&'static str> {
    match (confinement.files, confinement.system_calls) {
        (true, true) => vec![],
        (false, true) => vec![
            "this kernel has no Landlock, so seccomp alone keeps the code under test from files, the network and other programs",
        ],
        (true, false) => {
            vec!["this kernel has no seccomp, so the code under test can use the network and start programs"]
        }
        (false, false) => {
            vec!["this kernel has neither Landlock nor seccomp, so the code under test runs unconfined"]
        }
    }
}
