//! The file of stored test cases. One that is accepted is written back with nothing lost.

use casewright_store::Store;

pub fn accepts(bytes: &[u8]) -> bool {
    let Ok(store) = Store::parse(bytes) else { return false };
    store.input_constants();
    assert_eq!(Store::parse(store.to_json().as_bytes()).expect("what is written can be read"), store);
    true
}
