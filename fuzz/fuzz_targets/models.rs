#![no_main]

#[path = "../checks/models.rs"]
mod check;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check::accepts(bytes);
});
