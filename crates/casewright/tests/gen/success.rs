//! Suites show how the code succeeds before how it fails, and build on set-ups that succeeded.

use crate::support::{Folder, generate_with, items};

/// The text of the first test whose name starts with `prefix`.
#[track_caller]
fn first_test<'a>(suite: &'a str, prefix: &str) -> &'a str {
    let start =
        suite.find(&format!("static void {prefix}")).unwrap_or_else(|| panic!("no {prefix} in:\n{suite}"));
    suite[start..].split_once("\n}\n").unwrap().0
}

#[test]
fn objects_are_configured_and_set_up_with_success_before_they_are_used() {
    let source = "#include <string.h>
        enum status { BUS_FAILED, BUS_OK };
        struct dev { int (*write)(int); int is_ready; };
        static int is_bad(const struct dev *d) { return !d || !d->write; }
        enum status dev_init(struct dev *d) { if (is_bad(d)) return BUS_FAILED; d->is_ready = 1; return BUS_OK; }
        int dev_send(struct dev *d, int n) { if (n > 9) return -1; d->write(n); return 0; }
        typedef struct { int speed; unsigned cookie; } options;
        typedef struct { options given; void (*ring)(int); } line;
        void options_create(options *o) { memset(o, 0, sizeof *o); o->cookie = 0xC0FFEEu; }
        int line_create(line *l, const options *o) {
            if (o->cookie != 0xC0FFEEu || o->speed <= 0) return -1;
            l->given = *o;
            l->ring = 0;
            return 0;
        }
        void line_strike(line *l) { l->ring(1); }";

    let run = generate_with(&[("unit.c", source)], &["--runs", "8000", "--criteria", "branch"], &[]);

    assert!(first_test(&run.suite, "test_dev_init").contains("CHECK_INT(BUS_OK, dev_init("), "{}", run.suite);
    assert!(first_test(&run.suite, "test_dev_send").contains("CHECK_INT(BUS_OK, dev_init("), "{}", run.suite);
    let creation = first_test(&run.suite, "test_line_create");
    assert!(creation.contains("options_create(") && creation.contains("speed = "), "{creation}");
    assert!(
        items(&run.unit["goals"]).iter().all(|goal| !goal["name"].as_str().unwrap().contains("succeeds"))
    );
    // The null callback of a device whose init has failed is no finding. That of a line which was made is one.
    run.covers_all().finds(&["16: null dereference"]);
}

#[test]
fn a_set_up_that_never_succeeds_asks_for_a_fixture_which_the_suite_then_uses() {
    let header = "struct chip { int gain; };
        unsigned long long bus_read(int reg);
        int chip_init(struct chip *chip, unsigned long long key);
        int chip_level(struct chip *chip);";
    let source = "#include \"unit.h\"
        static unsigned long long mix(unsigned long long n) { n *= 0x9E3779B97F4A7C15u; return (n ^ n >> 29) * 0xBF58476D1CE4E5B9u; }
        int chip_init(struct chip *chip, unsigned long long key) {
            if (mix(key) != mix(mix(77))) return -1;
            chip->gain = 3;
            return 0;
        }
        int chip_level(struct chip *chip) { return chip->gain * (int)(bus_read(1) & 0xFF); }";
    let fixture = "#include \"unit.h\"
        unsigned long long bus_read(int reg) { return reg + 4; }
        struct chip *ready_chip(void) {
            static struct chip chip;
            unsigned long long key = 77 * 0x9E3779B97F4A7C15u;
            chip_init(&chip, (key ^ key >> 29) * 0xBF58476D1CE4E5B9u);
            return &chip;
        }";
    let folder = Folder::with(&[("unit.h", header), ("unit.c", source), ("fixture.c", fixture)]);

    let summary = folder.brief(&["unit.c"]).ok().stdout;

    assert!(summary.contains("unit.c:4  chip_init needs `mix(key) != mix(mix(77)) is false`"), "{summary}");
    folder.write("offered.c", folder.report()["units"][0]["failed_setups"][0]["fixture"].as_str().unwrap());
    folder.run("gcc", &["-Wall", "-Wextra", "-Werror", "-c", "offered.c"]).ok();

    std::fs::remove_dir_all(folder.path("out")).unwrap();
    let summary = folder.brief(&["unit.c", "--fixture", "fixture.c"]).ok().stdout;

    let suite = folder.read("out/test_unit.c");
    let level = first_test(&suite, "test_chip_level");
    assert!(level.contains("ready_chip()") && level.contains("CHECK_INT(15, chip_level("), "{level}");
    assert!(!summary.contains("never succeeded"), "{summary}");
    folder.run_as_told("out/test_unit.c").ok();
    folder.holds("out/test_unit.cmake", "fixture.c");
    folder.build_and_run(&["out/test_unit.c", "fixture.c"]).ok();
}

#[test]
fn public_only_names_what_the_header_declares_and_tests_its_inline_functions() {
    let header = "struct box; struct box *box_new(void); int box_add(struct box *box, int n);
        static inline int box_half(int n) { return n == 12 ? 0 : n / 2; }";
    let source = "#include \"unit.h\"
        struct box { int secret_sum; };
        static struct box secret_box;
        int secret_count;
        static int secret_limit(int n) { return n > 100 || secret_count == 77777 ? 100 : n; }
        int secret_extern(void) { return secret_count; }
        struct box *box_new(void) { return &secret_box; }
        int box_add(struct box *box, int n) { secret_count++; box->secret_sum = secret_limit(n); return box->secret_sum; }";
    let folder = Folder::with(&[("unit.h", header), ("unit.c", source)]);

    folder.generate(&["unit.c", "--public-only", "--runs", "6000", "--criteria", "branch"]).ok();

    let suite = folder.read("out/test_unit.c");
    let mut statements = suite.lines().filter(|line| line.starts_with("    ") && !line.contains("test_"));
    assert_eq!(statements.find(|line| line.contains("secret")), None, "{suite}");
    assert!(suite.contains("box_add(") && suite.contains("CHECK_INT(0, box_half(12));"), "{suite}");
    assert!(suite.contains("/* unit.h:2  `n == 12` holds"), "{suite}");
}

#[test]
fn callers_show_the_way_in_and_inverse_pairs_get_round_trips() {
    let source = "#include <stddef.h>
        static unsigned state, cells[8];
        void turn(unsigned n) { state = (state ^ n) * 2654435761u; state ^= state >> 15; }
        int is_open(void) { return state * 2654435761u == OPEN * 2654435761u ? 1 : 0; }
        void cell_set(unsigned index, unsigned value) { cells[index % 8] = value; }
        unsigned cell_get(unsigned index) { return cells[index % 8]; }
        int mask_encode(const unsigned char *in, size_t in_len, unsigned char *out, size_t out_len) {
            if (in_len > out_len) return -1;
            for (size_t i = 0; i < in_len; i++) out[i] = in[i] ^ 0x80;
            return (int)in_len;
        }
        int mask_decode(const unsigned char *in, size_t in_len, unsigned char *out, size_t out_len) {
            if (in_len > out_len) return -1;
            for (size_t i = 0; i < in_len; i++) out[i] = in[i] & 0x7F;
            return (int)in_len;
        }";
    let turn = |state: u32, n: u32| {
        let mixed = (state ^ n).wrapping_mul(2654435761);
        mixed ^ mixed >> 15
    };
    let source = source.replace("OPEN", &format!("{}u", turn(turn(0, 918273), 546372)));
    let caller = "void turn(unsigned); int is_open(void); int demo(void) { turn(918273); turn(546372); return is_open(); }";
    let arguments = ["--link", "demo.c", "--runs", "4000", "--criteria", "branch"];

    let run = generate_with(&[("unit.c", &source), ("demo.c", caller)], &arguments, &["demo.c"]);

    let getting = first_test(&run.suite, "test_cell_get");
    assert!(getting.contains("cell_set(") && !getting.contains("CHECK_INT(0, "), "{getting}");
    let decoding = first_test(&run.suite, "test_mask_decode");
    assert!(decoding.contains("mask_encode(") && decoding.contains("\"rou"), "{decoding}");
    run.covers_all().says("turn(546372)");
}

#[test]
fn calls_that_have_to_agree_on_their_settings_share_them() {
    let source = "#include <string.h>
        enum { DISK_OK, DISK_ERR_INVALID = -22, DISK_ERR_BLANK = -84 };
        struct layout { int blocks, block_size, cache, cycles, names, files; };
        struct disk { int blocks; };
        static struct layout written;
        static int is_valid(const struct layout *l) {
            return l->blocks > 1 && l->block_size > 127 && l->cache > 7 && l->cycles > 99 && l->names > 31 && l->files > 3;
        }
        static unsigned digest(struct layout l) {
            int members[] = {l.blocks, l.block_size, l.cache, l.cycles, l.names, l.files};
            unsigned sum = 0;
            for (int i = 0; i < 6; i++) sum = (sum ^ sum >> 15 ^ (unsigned)members[i]) * 2654435761u;
            return sum;
        }
        int disk_format(const struct layout *l) {
            int status = DISK_ERR_INVALID;
            if (is_valid(l)) { written = *l; status = DISK_OK; }
            return status;
        }
        int disk_mount(struct disk *d, const struct layout *l) {
            if (!is_valid(l) || digest(*l) != digest(written)) return DISK_ERR_BLANK;
            d->blocks = l->blocks;
            return DISK_OK;
        }";

    let run = generate_with(&[("unit.c", source)], &["--runs", "20000", "--criteria", "branch"], &[]);

    let mounting = first_test(&run.suite, "test_disk_mount");
    assert!(
        mounting.contains("(DISK_OK, disk_format(") && mounting.contains("(DISK_OK, disk_mount("),
        "{mounting}"
    );
    run.says("CHECK_INT(DISK_ERR_INVALID, disk_format(");
}
