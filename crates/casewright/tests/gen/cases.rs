//! Each file of `tests/cases` gets what its first line says.

use crate::support::{Generated, generate, generate_with, missed_goals};

macro_rules! case {
    ($name:literal) => {
        include_str!(concat!("../cases/", $name, ".c"))
    };
}

fn clean(source: &str) -> Generated {
    generate(source).covers_all().finds(&[])
}

#[test]
fn the_example_reads_like_a_written_suite() {
    clean(include_str!("../../../../examples/charger.c"))
        .says("static void test_charger_step_returns_done_when_millivolts_reaches_full_mv(void)")
        .says("`millivolts >= FULL_MV` holds, on the boundary.")
        .says("CHECK_INT(CHARGER_DONE, charger_step(&c, FULL_MV));")
        .says("HOT_C + 1");
}

#[test]
fn a_union_is_set_and_checked_through_its_live_member() {
    clean(case!("anon_union")).says(".keycode = 75").says("CHECK_INT(77, result.keycode);");
}

#[test]
fn a_callback_in_a_table_gets_a_scripted_stub() {
    clean(case!("callback_table"))
        .says("ANSWER(read_callback_stub.sets_out, 106);")
        .says("CHECK_CALLS(\"read_callback(");
}

#[test]
fn missing_variables_are_defined_and_a_bad_index_is_a_finding() {
    generate(case!("extern_table"))
        .covers_all()
        .says("trim_enabled = 1;")
        .finds(&["10: out-of-bounds access"]);
}

#[test]
fn registers_are_inputs_and_outputs() {
    clean(case!("fixed_address_register"))
        .says("SERIAL0->STATUS = TX_EMPTY;")
        .says("CHECK_INT(2, SERIAL0->DATA);");
}

#[test]
fn special_floats_and_an_exact_one_are_reached() {
    clean(case!("float_special"))
        .says("normalise(5.0f)")
        .says("INFINITY")
        .says("CHECK(isnan(result.volts));");
}

#[test]
fn a_barrier_runs_and_target_assembly_is_left_out() {
    assert!(!clean(case!("inline_asm")).stderr.contains("assembly"));
    let cross = generate_with(&[("unit.c", case!("inline_asm"))], &["--", "--target=arm-none-eabi"], &[])
        .covers_all();
    assert!(cross.stderr.contains("inline assembly for the target is left out"), "{}", cross.stderr);
}

#[test]
fn stream_calls_fail_by_injection() {
    clean(case!("libc_failure"))
        .says("fflush_stub.fails_on_call = 1;")
        .says("tmpfile()")
        .says("fclose(out);");
}

#[test]
fn an_opaque_handle_comes_from_its_constructor() {
    clean(case!("opaque_handle")).says("journal *j = journal_open(");
}

#[test]
fn hidden_state_is_reached_by_a_loop_and_reset_between_tests() {
    let generated = clean(case!("static_and_inline")).says("CHECK_INT(1, button_poll(").says("fork()");
    assert!(!generated.suite.contains(" debounce(0") && !generated.suite.contains(" debounce(1"));
}

#[test]
fn a_vector_of_strings_ends_and_holds_the_keyword() {
    clean(case!("string_vector")).says("\"--baud\"").says(", NULL};");
}

#[test]
fn vendor_keywords_go_and_target_differences_are_named() {
    let flags = ["--", "-DNO_SHIM", "-mcpu=cortex-m4", "-mthumb"];
    let generated =
        generate_with(&[("unit.c", case!("vendor_keywords"))], &flags, &["-DNO_SHIM", "-funsigned-char"])
            .covers_all();
    for warning in [
        "__no_init, __ramfunc",
        "-mcpu=cortex-m4",
        "long has 4 bytes there and 8 here",
        "plain char is unsigned",
    ] {
        assert!(generated.stderr.contains(warning), "{}", generated.stderr);
    }
}

#[test]
fn c11_and_gnu_extensions_are_covered() {
    // Two are infeasible, and complex numbers stay zero.
    let left = ["sizeof v > 8 is false", "creal(z) > 1 is true", "default of switch (n % 2) is true"];
    assert_eq!(missed_goals(&generate(case!("gnu_and_c11")).unit), left);
}

#[test]
fn old_style_definitions_are_covered() {
    let source = "int old(a, s, f) int a; char *s; float f; { return a > 3 && *s == 'x' && f > 2; }";
    generate_with(&[("unit.c", source)], &["--", "-std=c89"], &["-std=c89"]).covers_all();
}
