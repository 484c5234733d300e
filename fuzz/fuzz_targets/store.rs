#![no_main]

#[path = "../checks/store.rs"]
mod check;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check::accepts(bytes);
});
