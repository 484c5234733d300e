//! The instructions of the processor that the code is for, as a cost.

use super::{cost, result, worst};
use crate::support::Folder;

const SOURCE: &str = "#include <stdint.h>
float gain(float x);
float convert(unsigned char mode, float x) {
    if (mode == 3)
        return x / 1.7f;
    for (volatile int i = 0; i < 5; i++) {}
    return x;
}
uint64_t share(_Bool wide, uint64_t a) { return wide ? a / (a >> 9 | 1) : (a ^ 5) + 1; }
float outer(unsigned char mode, float x) { if (mode == 3) return gain(x); x = -x; return x; }
";

fn costliest(folder: &Folder, function: &str, flags: &[&str]) -> (String, u64) {
    worst(folder, function, &[&["--link", "gain.c", "--runs", "2000", "--"], flags].concat()).ok();
    let input = &result(folder)["sizes"][0]["inputs"][0];
    (input["code"].as_str().unwrap().into(), cost(folder, "instructions"))
}

fn folder() -> Folder {
    Folder::with(&[("unit.c", SOURCE), ("gain.c", "float gain(float x) { return x / 0.3f; }")])
}

#[test]
fn the_costliest_path_depends_on_the_processor() {
    let folder = folder();
    let (code, instructions) = costliest(&folder, "convert", &["-mcpu=cortex-m0", "-mthumb"]);
    assert!(code.starts_with("convert(3,") && (380..440).contains(&instructions), "{code} {instructions}");
    assert_eq!(result(&folder)["sizes"][0]["inputs"][0]["hottest"][0]["line"], 5);
    assert_eq!(cost(&folder, "steps"), 2);

    let with_fpu = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"];
    let (code, instructions) = costliest(&folder, "convert", &with_fpu);
    assert!(code.starts_with("convert(0,") && (25..70).contains(&instructions), "{code} {instructions}");
}

#[test]
fn wide_integers_and_linked_files_cost_what_they_do_on_the_target() {
    let folder = folder();
    let (code, instructions) = costliest(&folder, "share", &["-mcpu=cortex-m0", "-mthumb"]);
    assert!(!code.starts_with("share(0") && instructions > 800, "{code} {instructions}");
    let (code, instructions) = costliest(&folder, "outer", &["--target=riscv32-unknown-elf"]);
    assert!(code.starts_with("outer(3,") && instructions > 100, "{code} {instructions}");
}

#[test]
fn without_a_target_they_are_the_hosts() {
    let folder = folder();
    let run = worst(&folder, "outer", &["--cost", "instructions", "--runs", "500"]).ok();
    assert!(
        run.stdout.contains("for the host") && run.stderr.contains("not counted: gain"),
        "{}",
        run.stderr
    );
    assert!((2..20).contains(&cost(&folder, "instructions")), "{}", run.stdout);
}
