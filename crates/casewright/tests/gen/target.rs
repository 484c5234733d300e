//! Suites that are verified on a target, under QEMU.

use crate::support::{Folder, items};

const LINUX_CC: &str = "clang --target=arm-linux-gnueabihf -static";
const BOARD: &str = "qemu-system-arm -M mps2-an385 -display none -semihosting -kernel";
const BOARD_LINK: &str = "--specs=nano.specs --specs=rdimon.specs -T board.ld startup.c";
const DATABASE: &str = r#"[{"directory": ".", "file": "unit.c",
    "command": "arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -Os --specs=nosys.specs -c unit.c"}]"#;

/// It has state, a result that differs beside one that does not, and a test that faults only on 32 bits.
const UNIT: &str = "static int calls;
int count(void) { return ++calls; }
int width(int *same) { *same = 7; return -(int)sizeof(long); }
long long shifted(void) { unsigned long long one = 1; return one << 31 << 1; }
int wide_only(void) { if (sizeof(void *) == 4) __builtin_trap(); return 5; }
";

#[test]
fn on_a_board_differences_are_reported_and_the_suite_passes_on_both() {
    let folder = Folder::with(&[
        ("unit.c", UNIT),
        ("compile_commands.json", DATABASE),
        ("board.ld", include_str!("../../../../examples/target/board.ld")),
        ("startup.c", include_str!("../../../../examples/target/startup.c")),
    ]);
    let generate = || folder.brief(&["-p", ".", "--run-with", BOARD, "--target-link", BOARD_LINK]);

    generate().ok().warns("is -8 on the host and -4 on the target").warns("and crashes on the target");

    let warnings = folder.report()["units"][0]["warnings"].to_string();
    assert!(warnings.contains("is -8 on the host and -4 on the target"), "{warnings}");
    let suite = folder.read("out/test_unit.c");
    assert!(suite.contains("CHECK_INT(7, ") && !suite.contains("CHECK_INT(-8"), "{suite}");
    folder.build_and_run(&["out/test_unit.c"]).ok();
    let report = folder.report();
    let test = items(&report["units"][0]["tests"])[0]["name"].as_str().unwrap();
    let script = format!(
        "arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -Wall -Wextra -Werror -DONLY_TEST={test} out/test_unit.c \
         {BOARD_LINK} && {BOARD} a.out 2>&1"
    );
    assert!(folder.run("sh", &["-c", &script]).ok().stdout.contains("1 tests, 0 failed"));

    // The host sees no change in this.
    folder.edit("unit.c", "unsigned long long one", "unsigned long one");
    generate().fails_gate("is 4294967296 on the host and 0 on the target");
}

#[test]
fn under_linux_a_stored_value_of_the_host_is_a_change_until_it_is_accepted() {
    let registers = "int is_ready(void) { return *(volatile unsigned *)0x50001000 & 1; }\n";
    let folder = Folder::with(&[("unit.c", &format!("{UNIT}{registers}"))]);
    let on_target = ["unit.c", "--run-with", "qemu-arm", "--target-cc", LINUX_CC];
    folder.brief(&["unit.c"]).ok();

    folder.brief(&on_target).fails_gate("is -8 on the host and -4 on the target");
    folder.brief(&[&on_target[..], &["--accept"]].concat()).ok().warns("differs on the target");

    folder.build_and_run(&["out/test_unit.c"]).ok();
    folder.run("sh", &["-c", &format!("{LINUX_CC} out/test_unit.c && qemu-arm a.out")]).ok();

    // The emulator has its stack there.
    folder.write("unit.c", registers.replace("0x50001000", "0x40001000"));
    folder.brief(&[&on_target[..], &["--fresh"]].concat()).ok().warns("not verified on the target");
}

#[test]
fn a_command_that_does_not_run_the_suite_is_refused_and_changes_no_file() {
    let folder = Folder::with(&[("unit.c", "int one(void) { return 1; }\n")]);
    let under = |command| folder.brief(&["unit.c", "--run-with", command, "--target-cc", "cc"]);

    folder.brief(&["unit.c", "--run-with", "qemu-arm"]).refused("--target-cc");
    under("true").refused("printed nothing");
    under("echo >unit.c; false {}").refused("failed before any test ran");
    under("sleep 600; true").refused("did not end within");

    folder.holds("unit.c", "return 1");
}
