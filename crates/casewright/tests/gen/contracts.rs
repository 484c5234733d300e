//! Inputs of every kind are made within their contracts, so correct code has no findings.

use crate::support::{Folder, generate, generate_with, missed_goals};

#[test]
fn ordinary_types_are_all_inputs() {
    let source = "#include <stdbool.h>\n#include <stddef.h>\n#include <string.h>
        struct inner { short values[3]; unsigned low : 3; signed high : 5; };
        struct outer { struct inner inner; double ratio; bool on; const char *name; };
        int nested(const struct outer *o) {
            if (o->on && o->inner.values[2] == -77 && o->inner.high == -9 && o->inner.low == 5) return 1;
            return o->ratio > 1e6 && strcmp(o->name, \"alpha\") == 0 ? 2 : 0;
        }
        int sum(const short *values, size_t count) { int s = 0; for (size_t i = 0; i < count; i++) s += values[i]; return s == 12345 ? 1 : 0; }
        int magic(const void *data, size_t size) { return size >= 4 && memcmp(data, \"RIFF\", 4) == 0; }
        int next(const unsigned char **cursor, const unsigned char *end, int *out) {
            if (end - *cursor < 2) return -1;
            *out = *(*cursor)++;
            return **cursor == 0x80 ? 1 : 0;
        }
        int wide(long double x, __int128 y, int grid[2][2]) { return x > 3 && y < -5 && grid[1][1] == 9; }";
    generate(source).covers_all().finds(&[]).says("CHECK_POINTER(input + 1, cursor);");
}

#[test]
fn lengths_that_follow_both_buffers_are_paired_with_their_own() {
    let source = "static int copy(const char *from, char *to, int from_size, int to_size) {
            if (from_size > to_size) return -1;
            for (int i = 0; i < from_size; i++) to[i] = from[i];
            return from_size;
        }
        int pack(const char *source, char *dest, int inputSize, int maxOutputSize) { return copy(source, dest, inputSize, maxOutputSize); }
        int store(const char *source, char *dest, int srcSize) { return srcSize > 0 ? dest[0] = source[srcSize - 1] : 0; }";
    let explained = Folder::with(&[("unit.c", source)]).generate(&["unit.c", "--explain"]).ok().stdout;
    let settings: toml::Table = explained.parse().unwrap();
    let length =
        |function: &str, name: &str| settings["functions"][function]["parameters"][name]["length"].as_str();
    assert_eq!(
        [length("pack", "source"), length("pack", "dest")],
        [Some("inputSize"), Some("maxOutputSize")]
    );
    assert_eq!(length("store", "source"), Some("srcSize"));
}

#[test]
fn functions_that_exist_only_where_they_are_inlined_can_be_called() {
    for head in
        ["inline __attribute__((always_inline))", "extern inline __attribute__((gnu_inline, always_inline))"]
    {
        let header = format!("{head} int half(int n) {{ return n / 2; }}");
        let unit = "#include \"half.h\"\nint is_large(int n) { return half(n) > 500 ? 1 : 0; }";
        generate_with(&[("half.h", &header), ("unit.c", unit)], &["--criteria", "branch"], &[]).covers_all();
    }
}

#[test]
fn objects_are_made_used_and_freed_through_the_api() {
    let source = "#include <stdlib.h>
        typedef struct stack { int items[4]; int count; } stack;
        stack *stack_new(void) { stack *s = malloc(sizeof *s); if (!s) return NULL; s->count = 0; return s; }
        int stack_push(stack *s, int item) { if (s->count == 4) return -1; s->items[s->count++] = item; return 0; }
        void stack_free(stack *s) { free(s); }";
    let generated = generate(source)
        .covers_all()
        .finds(&[])
        .says("stack *s = stack_new();")
        .says("malloc_stub.fails_on_call = 1;");
    let folder = &generated.folder;
    folder.run("clang", &["-fsanitize=address", "out/test_unit.c", "-o", "checked"]).ok();
    folder.run(folder.path("checked"), &[]).ok();
}

#[test]
fn linked_constructors_and_init_functions_are_used() {
    let files = [
        (
            "api.h",
            "typedef struct ring ring; ring *ring_create(unsigned char size); int ring_size(const ring *r); void ring_destroy(ring *r);",
        ),
        (
            "ring.c",
            "#include <stdlib.h>\n#include \"api.h\"\nstruct ring { int size; };
            ring *ring_create(unsigned char size) { ring *r = malloc(sizeof *r); r->size = size; return r; }
            int ring_size(const ring *r) { return r->size; }\nvoid ring_destroy(ring *r) { free(r); }",
        ),
        (
            "unit.c",
            "#include \"api.h\"\nint is_large(const ring *r) { if (ring_size(r) > 200) return 1; return 0; }",
        ),
    ];
    generate_with(&files, &["--link", "ring.c"], &["ring.c"])
        .covers_all()
        .says("ring_create(201)")
        .says("ring_destroy(r);");
    generate_with(&files, &["--link", "ring.c", "--stub", "ring_size"], &["ring.c"])
        .covers_all()
        .says("ANSWER(ring_size_stub.returns, 201);");
}

#[test]
fn lists_jumps_variadics_and_flexible_members_work() {
    let source = "#include <setjmp.h>\n#include <stdarg.h>\n#include <stdlib.h>
        struct node { int value; struct node *next; };
        int is_long(const struct node *n) { int k = 0; for (; n; n = n->next) k++; return k > 3 ? 1 : 0; }
        static jmp_buf failed;
        static void check(int n) { if (n == 42) longjmp(failed, 1); }
        int guarded(int n) { if (setjmp(failed)) return -1; check(n); return 0; }
        int any_seven(int count, ...) { va_list l; int seen = 0; va_start(l, count); while (count--) if (va_arg(l, int) == 7) seen = 1; va_end(l); return seen; }
        struct blob { unsigned char size; char data[]; };
        struct blob *blob_new(unsigned char size) { struct blob *b = calloc(1, sizeof *b + size); if (b) b->size = size; return b; }
        int blob_last(const struct blob *b) { return b->size ? b->data[b->size - 1] : -1; }";
    generate(source).covers_all().finds(&[]);
}

#[test]
fn state_that_takes_hundreds_of_calls_is_a_loop() {
    generate_with(
        &[("unit.c", "int tick(void) { static int n; if (++n == 700) return 1; return 0; }")],
        &[],
        &[],
    )
    .covers_all()
    .says("i < 699;");
}

#[test]
fn stubs_end_polling_loops_and_leave_endless_ones() {
    let source = "int ready(void); void work(int mode);
        int wait(void) { int polls = 0; while (!ready()) polls++; return polls > 2 ? 1 : 0; }
        void forever(int mode) { for (;;) { if (mode == 3) work(1); else work(2); } }";
    generate(source).covers_all().says("leaves_on_call").says("setjmp(way_out)");
}

#[test]
fn time_randomness_and_the_environment_are_stubbed() {
    let source = "#include <stdlib.h>\n#include <time.h>
        int lucky(void) { if (time(NULL) == 86400 && rand() == 4) return 1; const char *v = getenv(\"MODE\"); if (v && *v == 'x') exit(3); return 0; }";
    generate(source).covers_all().says("ANSWER(time_stub.returns, 86400);").says("\"exit(3)\");");
}

#[test]
fn a_stubbed_function_may_share_its_name_with_a_type() {
    let source = "#define _FILE_OFFSET_BITS 64
        #include <signal.h>\n#include <sys/stat.h>\n#include <time.h>\n#include \"mode.h\"
        static const struct { int (*stat)(const char *, struct stat *); } calls = {stat};
        int is_gone(void) { struct stat about; return calls.stat(\"/\", &about) == -7 ? 1 : 0; }
        int is_large(const struct stat *about) { return about->st_size > 4096 && time(0) == 5 ? 1 : 0; }
        int ignore(void) { struct sigaction action = {0}; return sigaction(SIGPIPE, &action, 0) == -2 ? 1 : 0; }
        int is_fast(enum mode wanted) { return mode(wanted) == FAST ? 1 : 0; }";
    let files = [
        ("unit.c", source),
        ("mode.h", "enum mode { SLOW, FAST }; enum mode mode(enum mode wanted);"),
        ("mode.c", "#include \"mode.h\"\nenum mode mode(enum mode wanted) { (void)wanted; return SLOW; }"),
    ];
    generate_with(&files, &["--link", "mode.c", "--stub", "mode"], &["mode.c"])
        .covers_all()
        .says("ANSWER(stat_stub.returns, -7);")
        .says("ANSWER(sigaction_stub.returns, -2);")
        .says("ANSWER(mode_stub.returns, FAST);");
}

#[test]
fn system_registers_work_and_flags_can_change_while_they_are_polled() {
    let source = "#define CTRL (*(volatile unsigned *)0xE000E010u)
        int waits(void) { int turns = 0; while (!(CTRL & 2)) turns++; while (CTRL & 2) {} return turns; }
        int expired(void) { if (CTRL & 0x10000) return 1; CTRL = 5; return 0; }";
    generate(source).covers_all().finds(&[]).says("CHECK_INT(5, CTRL);").says("READS(CTRL, ");
}

#[test]
fn a_units_names_may_clash_with_the_librarys_and_the_suites() {
    let source = "#define printf(...) ((void)0)\n#define CHECK_INT 3
        static int read(int alarm) { return alarm > CHECK_INT ? 1 : 0; }
        int run_test(int n) { printf(\"x\"); return read(n); }
        int main(void) { return run_test(1); }";
    generate(source).covers_all();
}

const SCALE: &str = "#define LIMIT 100\nint mode;\nvoid set_mode(int m) { mode = m; }
    int scale(const unsigned char *table, int which, int divisor) { if (mode != 7) return 0; return table[which] * LIMIT / divisor; }";

#[test]
fn settings_overrule_what_is_inferred() {
    let settings = "version = 1\nexclude_functions = [\"set_*\"]
        [functions.scale]\nrequires = [\"divisor > 0 && divisor < LIMIT\"]\nsetup = [\"set_mode(7)\"]
        [functions.scale.parameters]\ntable = { length = 4 }\nwhich = { range = [0, 3] }";
    generate_with(&[("unit.c", SCALE), ("casewright.toml", settings)], &[], &[])
        .finds(&[])
        .says("set_mode(7);")
        .says("table[");
}

#[test]
fn explained_contracts_can_be_pasted_as_settings() {
    let folder = Folder::with(&[("unit.c", include_str!("../../../../examples/charger.c"))]);
    let explained = folder.generate(&["unit.c", "--explain"]).ok().stdout;
    assert!(explained.contains("length = \"len\""), "{explained}");
    folder.generate(&["unit.c"]).ok();
    let inferred = folder.read("out/test_unit.c");

    folder.write("casewright.toml", explained);
    folder.generate(&["unit.c"]).ok();

    assert_eq!(folder.read("out/test_unit.c"), inferred);
}

#[test]
fn a_sample_opens_what_the_search_cannot() {
    let source = "int is_known(const char *s) { unsigned long h = 5381; while (*s) h = h * 33 ^ (unsigned char)*s++;
        h ^= h >> 29; h *= 0x9E3779B97F4A7C15ul; if ((h ^ h >> 31) % 1000000007 == HASH) return 1; return 0; }";
    let mut hash = b"open sesame".iter().fold(5381u64, |hash, &byte| hash.wrapping_mul(33) ^ u64::from(byte));
    hash = (hash ^ hash >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let source = source.replace("HASH", &((hash ^ hash >> 31) % 1_000_000_007).to_string());
    assert_eq!(missed_goals(&generate(&source).unit).len(), 1);
    let files = [
        ("unit.c", source.as_str()),
        ("casewright.toml", "samples = [\"word.txt\"]"),
        ("word.txt", "open sesame"),
    ];
    generate_with(&files, &[], &[]).covers_all().says("\"open sesame\"");
}

#[test]
fn a_type_that_callers_cannot_look_into_comes_from_the_function_that_returns_it() {
    let source = "#include <stdlib.h>
        struct rule { int limit; };
        static struct rule *some(void) { return malloc(sizeof(struct rule)); }
        struct rule *digest(char limit) { struct rule *volatile r = some(); r->limit = limit | 1; return r; }
        int share(const struct rule *r) { return 100 / r->limit; }";
    generate(source).finds(&[]).says("= digest(");
}

#[test]
fn a_zero_item_with_nested_members_draws_no_warning() {
    let source = "struct cell { union { long whole; float part; } value; int tag; };
        int f(const struct cell cells[3]) { return cells[2].tag == 7 ? 1 : 0; }";
    generate(source).covers_all().says("{.value.whole = 0}");
}

#[test]
fn a_unit_may_define_what_the_runner_of_tests_calls() {
    let source = "#include <stdlib.h>
        static int rung;
        int alarm(int level, int limit) { return level > limit ? ++rung : 0; }
        static int fork(int way) { return way == 2 ? 1 : 0; }
        int open_stream(int placeholder) { return fork(placeholder); }
        struct hooks { int malloc, exit; };
        int hooked(struct hooks *hooks) {
            if (hooks->exit == 7) exit(1);
            void *block = hooks->malloc == 3 ? malloc(4) : hooks;
            if (!block) return -1;
            if (block != hooks) free(block);
            return 0;
        }";
    let generated = generate_with(&[("unit.c", source)], &["--criteria", "branch"], &["-fno-builtin"]);
    generated.covers_all().says("malloc_stub.fails_on_call");
}

#[test]
fn names_and_conversions_that_only_look_familiar_mislead_nothing() {
    let source = "#include <limits.h>\n#include <stdint.h>\n#include <stdlib.h>
        struct device;
        void poke(struct device *device);
        void sensor_freeze(void *sensor);
        void on_tick(void *context) { poke(context); sensor_freeze(context); }
        int is_wide(long value) { return value > INT_MAX ? 1 : value < INT_MIN ? -1 : 0; }
        int is_huge(uint64_t value) { return value > UINT32_MAX ? 1 : 0; }
        typedef struct task { int is_asleep; } task;
        task *task_create(void) { task *made = malloc(sizeof *made); if (made) made->is_asleep = 0; return made; }
        void task_destroy(task *own) { free(own); }
        void task_suspend(task *own) { own->is_asleep = 1; }
        int task_resume(task *own) { return own->is_asleep ? 1 : 0; }";
    let generated = generate(source).covers_all().finds(&[]).says("2147483648").says("0x100000000u");
    let resuming =
        generated.suite.split("\nstatic void test_").find(|test| test.contains("(1, task_resume("));
    assert!(resuming.unwrap().contains("task_suspend("), "{}", generated.suite);
}

#[test]
fn buffers_may_share_a_length_and_a_range_may_be_endless() {
    let source = "int same(const short *a, const short *b, int n) { for (int i = 0; i < n; i++) if (a[i] != b[i]) return 0; return 1; }
        int is_warm(double celsius) { return celsius > 20 && celsius < 30 ? 1 : 0; }";
    let settings = "[functions.same.parameters]\na = { length = 'n' }\nb = { length = 'n' }\n\
        [functions.is_warm.parameters]\ncelsius = { range = [-inf, inf] }\n";
    generate_with(&[("unit.c", source), ("casewright.toml", settings)], &[], &[]).covers_all().finds(&[]);
}
