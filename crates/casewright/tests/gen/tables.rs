//! Mutants of constant tables, and the looping tests that kill them.

use serde_json::Value;

use crate::support::{CASEWRIGHT, Folder, generate_with, items, names};

const UNIT: &str = r#"#include <stddef.h>
#include <stdint.h>
enum { DIGIT = 1, SPACE = 2 };
static const uint8_t classes[256] = {['0'] = DIGIT, ['1'] = DIGIT, [' '] = SPACE | DIGIT};
#define CLASS_OF(c) classes[(uint8_t)(c)]
int class_of(int c) { return CLASS_OF(c); }

uint8_t crc(const uint8_t *data, size_t len)
{
    static const uint8_t nibbles[16] = {0x00, 0x07, 0x0E, 0x09, 0x1C, 0x1B, 0x12, 0x15,
                                        0x38, 0x3F, 0x36, 0x31, 0x24, 0x23, 0x2A, 0x2D};
    return len == 0 ? 0 : nibbles[data[0] & 15];
}

struct point { const char *name; int16_t raw; float gain; };
extern const struct point points[2];
const struct point points[2] = {{"low", -5, 0.5f}, {.name = NULL, .raw = 900, .gain = 2e-9f}};
void first_raw(int *raw) { *raw = points[0].raw; }
"#;

fn of_tables(mutant: &Value) -> bool {
    mutant["operator"] == "table"
}

#[test]
fn each_table_gets_one_looping_test_that_kills_its_mutants_and_is_stored() {
    let generated = generate_with(&[("unit.c", UNIT)], &["--runs", "2000"], &[]);
    let mutants = &generated.unit["mutants"];
    assert_eq!(names(mutants, of_tables).len(), 3 + 8 + 4);
    assert_eq!(names(mutants, |mutant| of_tables(mutant) && mutant["status"] != "killed"), [""; 0]);
    assert_eq!(
        names(&generated.unit["tests"], |test| test["name"].as_str().unwrap().contains("table")),
        [
            "test_class_of_reads_table_classes",
            "test_crc_reads_table_nibbles",
            "test_table_points_keeps_its_entries"
        ]
    );

    let folder = &generated.folder;
    let again = |more: &[&str]| folder.search("gen", &[&["unit.c", "--runs", "2000"], more].concat());
    again(&[]).ok();
    assert_eq!(folder.read("out/test_unit.c"), generated.suite);
    folder.edit("unit.c", "0x36", "0x37");
    again(&[]).fails_gate("checksum_of_nibbles");
    again(&["--accept"]).ok();
    folder.run_as_told("out/test_unit.c").ok();
}

#[test]
fn mutate_tells_which_entries_a_suite_reads() {
    let check = "int class_of(int);\nvoid first_raw(int *);\n\
        int main(void) { int raw; first_raw(&raw); return class_of('1') != 1 || raw != -5; }\n";
    let folder = Folder::with(&[("unit.c", UNIT), ("check.c", check)]);
    let build = "cc -O2 -Wall -Werror unit.c check.c -o check";
    let arguments = ["mutate", "unit.c", "-o", "out", "-j", "1", "--operators", "table"];

    folder.run(CASEWRIGHT, &[&arguments[..], &["--build", build, "--test", "./check"]].concat()).ok();

    let report = folder.report();
    let mutants = &report["units"][0]["mutants"];
    assert_eq!(
        names(mutants, |mutant| mutant["status"] == "killed"),
        ["classes entry 1: DIGIT -> DIGIT ^ 1", "points entry 1: -5 -> -6"]
    );
    assert_eq!(items(mutants).iter().filter(|mutant| mutant["status"] == "not_reached").count(), 16);
}
