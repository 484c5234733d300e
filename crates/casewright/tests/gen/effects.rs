//! What suites check beyond results: memory behind pointers, the registers of given devices, and unusual types.

use crate::support::{Generated, generate};

/// Asserts that the suite fails once `before` is replaced by `after` in the unit.
#[track_caller]
fn notices(generated: &Generated, before: &str, after: &str) {
    let folder = &generated.folder;
    let original = folder.read("unit.c");
    folder.edit("unit.c", before, after);
    folder.run("gcc", &["-w", "out/test_unit.c", "-o", "changed", "-lm"]).ok();
    let output = folder.command(folder.path("changed"), &[]).output().unwrap();
    assert!(!output.status.success(), "`{before}` is not checked in:\n{}", generated.suite);
    folder.write("unit.c", original);
}

#[test]
fn memory_behind_pointers_is_checked_and_a_lost_store_of_zero_is_noticed() {
    let generated = generate(include_str!("effects/pointers.c"))
        .covers_all()
        .finds(&[])
        .says(".owner->totals->done);")
        .says("CHECK_INT(5, ((struct totals *)the_task")
        .says(".on_done == default_handler);");

    notices(&generated, "sink->bytes[1] = value;", "");
    notices(&generated, "totals->done = 7;", "");
    notices(&generated, "task->retries = 0;", "");
    notices(&generated, "timer->ticks = 0;", "");
    notices(&generated, "*level = 0;", "");
}

#[test]
fn a_static_is_checked_only_where_no_call_shows_it() {
    let generated = generate(
        "static int level, writes;
         int set_level(int wanted) { level = wanted; writes++; return 1; }
         int get_level(void) { return level; }",
    )
    .says(", writes);");

    assert!(!generated.suite.contains(", level);"), "{}", generated.suite);
    notices(&generated, "level = wanted;", "");
}

#[test]
fn a_base_address_comes_from_its_macro_family_and_its_registers_are_checked() {
    let generated = generate(include_str!("effects/devices.c"))
        .covers_all()
        .finds(&[])
        .says("spi_disable(SPI1);")
        .says("READS(SPI_SR(SPI1), ")
        .says(".Instance = TIMER2")
        .says("*(volatile uint32_t *)(UART0_BASE + 0x08)");

    notices(&generated, "SPI_CR(spi) &= ~0x40u;", "");
    notices(&generated, "handle->Instance->COUNT = 0;", "");
    notices(&generated, "write_register(uart->base, 8, byte);", "");
}

#[test]
fn wide_atomic_and_aligned_types_are_set_and_checked_in_full() {
    let generated = generate(include_str!("effects/types.c")).covers_all().finds(&[]).says("flag_turns);");

    notices(&generated, "x << 70", "x << 71");
    notices(&generated, "return x / 3;", "return (double)(x / 3);");
}

#[test]
fn a_test_does_what_the_library_asks_of_a_caller() {
    let generated = generate(include_str!("effects/library.c"))
        .covers_all()
        .finds(&[])
        .says("if (setjmp(decoder.on_error) == 0) {")
        .says("optind = 0;");

    notices(&generated, "return length;", "return 0;");
    notices(&generated, "*va_arg(arguments, int *) = 258;", "*va_arg(arguments, int *) = 2;");
}
