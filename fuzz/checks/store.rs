//! The file of stored test cases. One that is accepted is written back with nothing lost.

use casewright_store::{Store, VERSION};

pub fn accepts(bytes: &[u8]) -> bool {
    let Ok(store) = Store::parse(bytes) else { return false };
    store.input_constants();
    let again = Store::parse(store.to_json().as_bytes()).expect("what is written can be read");
    assert_eq!(again, Store { store_version: VERSION, ..store });
    true
}
