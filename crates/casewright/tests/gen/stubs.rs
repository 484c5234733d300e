//! The log of calls, printed text, standard input, `errno`, and stubs that act as devices.

use crate::support::{Folder, Generated, generate_with};

fn generate(source: &str) -> Generated {
    generate_with(&[("unit.c", source)], &["--runs", "20000"], &[])
}

/// Asserts that the suite fails, with these words, once the unit is edited. The edit is then undone.
#[track_caller]
fn notices(folder: &Folder, before: &str, after: &str, words: &str) {
    let source = folder.read("unit.c");
    folder.edit("unit.c", before, after);
    folder.run("gcc", &["-w", "out/test_unit.c", "-o", "edited", "-lm"]).ok();
    folder.run(folder.path("edited"), &[]).fails_gate(words);
    folder.write("unit.c", source);
}

#[test]
fn the_log_shows_every_call_with_what_it_was_handed() {
    let generated = generate(
        r#"#include <stdint.h>
        typedef enum { SLOW, FAST } speed;
        typedef struct { uint16_t id; speed rate; int spare; uint8_t data[4]; } frame;
        struct port;
        extern struct port uart;
        void cs_assert(struct port *port), cs_deassert(struct port *port);
        void post(const frame *frame), show(const char *text), pause_us(unsigned us), pixel(int at);
        void bus_write(const uint8_t *bytes, unsigned len);
        void trace(const char *format, ...);
        int busy(void);

        void announce(int is_on)
        {
            frame f;
            char word[4] = "abc";
            uint8_t bytes[2] = {0xAA, 0x55};
            f.id = 0x120;
            f.rate = FAST;
            f.data[0] = 7;
            if (is_on) {
                cs_assert(&uart);
                post(&f);
                show(word);
                word[0] = 'x';
                bus_write(bytes, 2);
                trace("%d: %s is %u", __LINE__, word, 9u);
                cs_deassert(&uart);
            }
        }
        void settle(void) { for (int i = 0; i < 300; i++) { busy(); pause_us(10); } }
        void paint(void) { for (int i = 0; i < 100; i++) pixel(i == 90 ? 1000 : i); }
        "#,
    )
    .covers_all()
    .says("CHECK_CALLS(\"cs_assert(&uart)\",")
    .says("\"post({id=0x120, rate=FAST, spare=?, data=[07 ? ? ?]})\",")
    .says("\"show('abc')\",")
    .says("\"bus_write([AA 55], 2)\",")
    .says("\"trace('%d: %s is %u', _, 'xbc', 9)\",")
    .says("\"... these 2 calls 300 times\");")
    .says("\"... and 76 more, with checksum ");

    assert!(!generated.suite.contains("_stub.calls);"), "{}", generated.suite);
    let folder = &generated.folder;
    notices(folder, "post(&f);", "", "line 2 of the calls: expected post({id=0x120");
    notices(folder, "cs_deassert(&uart);", "", "expected cs_deassert(&uart), got no further call");
    notices(folder, "i < 300", "i < 301", "got ... these 2 calls 301 times");
    notices(folder, "1000", "1001", "line 25 of the calls");
}

#[test]
fn a_difference_in_the_calls_fails_a_test_of_each_framework() {
    for framework in ["unity", "cmocka"] {
        let folder = Folder::with(&[("unit.c", "void led(int on);\nvoid blink(void) { led(1); led(0); }\n")]);
        folder.brief(&["unit.c", "--framework", framework]).ok();
        folder.edit("unit.c", "led(1)", "led(2)");

        let run = folder.run_as_told("out/test_unit.c");

        assert_ne!(run.status, Some(0), "{framework}");
        assert!(run.stdout.contains("expected led(1), got led(2)"), "{}", run.stdout);
    }
}

#[test]
fn printed_text_and_errno_are_checked_and_standard_input_is_fed() {
    generate(
        r#"#include <errno.h>
        #include <stdio.h>
        void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
        int poll_line(void);

        void greet(void) { printf("%s %d", "hello", 42); putchar('!'); puts(""); fprintf(stderr, "%d\n", 7); }
        int is_seven(void) { int number; if (scanf("%d", &number) != 1) return -1; return number == 7 ? 2 : 3; }
        int is_quit(void) { char line[8]; if (!fgets(line, sizeof line, stdin)) return -1; return line[0] == 'q' ? 2 : 3; }
        int refuse(void) { errno = EINVAL; return -1; }
        int is_interrupted(void) { if (poll_line() >= 0) return 0; return errno == EINTR ? 2 : 3; }
        "#,
    )
    .covers_all()
    .says("CHECK_CALLS(\"stdout: hello 42!\\n\",")
    .says("\"stderr: 7\\n\");")
    .says("feed_stdin(\"7\");")
    .says("feed_stdin(\"q\");")
    .says("CHECK_INT(EINVAL, errno);")
    .says("ANSWER(poll_line_stub.sets_errno, EINTR);");
}

#[test]
fn stubs_answer_like_devices() {
    generate(
        r#"#include <stdint.h>
        #define REG_ID 0xD0
        typedef struct { uint8_t kind; int16_t speed; } message;
        void bus_read(uint8_t reg, uint8_t *data, unsigned len), bus_write(uint8_t reg, const uint8_t *data, unsigned len);
        void nor_read(unsigned block, unsigned off, void *buffer, unsigned size), nor_erase(unsigned block);
        void nor_prog(unsigned block, unsigned off, const void *buffer, unsigned size);
        void queue_receive(void *item);
        int is_ready(void);

        int is_present(void) { uint8_t id; bus_read(REG_ID, &id, 1); return id == 0x61 ? 2 : 3; }
        int is_writable(void)
        {
            uint8_t mode = 0x5A, seen;
            bus_write(0x74, &mode, 1);
            bus_read(0x74, &seen, 1);
            return seen == mode ? 2 : 3;
        }
        int keeps_contents(void)
        {
            uint64_t word = 0x1122334455667788, kept, erased;
            nor_prog(3, 60, &word, 8);
            nor_read(3, 60, &kept, 8);
            nor_erase(3);
            nor_read(3, 60, &erased, 8);
            return (~kept ^ erased) * 0x9E3779B97F4A7C15 == word * 0x9E3779B97F4A7C15 ? 2 : 3;
        }
        int is_fast(void) { message m; queue_receive(&m); return m.speed > 1000 ? 2 : 3; }
        int is_late(void) { for (int i = 0; i < 200; i++) if (is_ready()) return i > 50 ? 2 : 3; return -1; }
        "#,
    )
    .covers_all()
    .says("PRELOAD(bus_read, REG_ID, 0x61);")
    .says("devices_stub.remember = 1;")
    .says("ANSWER(queue_receive_stub.sets_item, {.speed = 1001});")
    .says("is_ready_stub.returns.repeats_first = ");
}

#[test]
fn a_struct_that_a_stub_receives_is_filled_in_and_no_state_is_forged() {
    let generated = generate(
        "#include <stdint.h>
        struct command { uint32_t signature; uint8_t opcode; };
        struct results { struct { int range, status; } zones[12]; };
        void link_transfer(uint8_t *data, uint16_t size);
        int get_results(struct results *results);
        static struct command command;
        void link_listen(void) { link_transfer((uint8_t *)&command, sizeof command); }
        int link_done(void) { return command.signature != 0x43425355u ? -1 : command.opcode == 0x28 ? 1 : 0; }
        int is_near(void) { struct results r; get_results(&r); return r.zones[1].status == 9 && r.zones[1].range < 50; }",
    )
    .covers_all()
    .says("ANSWER(get_results_stub.sets_results, {.zones = ");

    assert!(generated.suite.contains("link_transfer_stub.sets_data"), "{}", generated.suite);
    assert!(!generated.suite.contains("command = ("), "{}", generated.suite);
}
