/* Unit tests for pump.c, written by casewright.
 * They pin what the code does today, which may not be what it should do: read them before you rely on them.
 * A test's comment names the line as it was when that test was written.
 * Build: cc -DBOARD=2 tests/test_pump.c -lm */
#include "../pump.c"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int failed_checks;

#define CHECK_INT(expected, actual) check_int(__LINE__, #actual, expected, actual)

static void check_int(int line, const char *what, long long expected, long long actual)
{
    if (expected == actual)
        return;
    printf("%s:%d: %s: expected %lld, got %lld\n", __FILE__, line, what, expected, actual);
    failed_checks++;
}

#define CHECK_UINT(expected, actual) check_uint(__LINE__, #actual, expected, actual)

static void check_uint(int line, const char *what, unsigned long long expected, unsigned long long actual)
{
    if (expected == actual)
        return;
    printf("%s:%d: %s: expected %llu, got %llu\n", __FILE__, line, what, expected, actual);
    failed_checks++;
}

#define CHECK_BYTES(expected, actual, size) check_bytes(__LINE__, #actual, expected, actual, size)

static void check_bytes(int line, const char *what, const char *expected, const volatile void *actual, size_t size)
{
    size_t at;
    for (at = 0; at < size; at++) {
        unsigned want = (unsigned char)expected[at], got = ((const volatile unsigned char *)actual)[at];
        if (want != got) {
            printf("%s:%d: %s[%lu]: expected 0x%02X, got 0x%02X\n", __FILE__, line, what, (unsigned long)at, want, got);
            failed_checks++;
            return;
        }
    }
}

/* Stubs */

/* A stub gives its answers in turn, and then repeats the last. With none, it answers zero. */
#define ANSWERS(type, most) struct { __typeof__(type) values[most]; size_t count, next; }
#define NEXT_ANSWER(answers) (answers).values[(answers).next + 1 < (answers).count ? (answers).next++ : (answers).next]
#define ANSWER(answers, ...) \
    do { \
        __typeof__((answers).values[0]) given_[] = {__VA_ARGS__}; \
        memcpy((answers).values, given_, sizeof given_); \
        (answers).count = sizeof given_ / sizeof given_[0]; \
        (answers).next = 0; \
    } while (0)

static struct {
    int calls;
    int line;
    int code;
} log_error_stub;

void log_error(int line, int code)
{
    log_error_stub.calls++;
    log_error_stub.line = line;
    log_error_stub.code = code;
}

static struct {
    int calls;
    ANSWERS(uint8_t, 8) sets_values;
    ANSWERS(int, 8) returns;
} push_registers_stub;

int push_registers(uint8_t *values)
{
    push_registers_stub.calls++;
    if (values)
        *values = NEXT_ANSWER(push_registers_stub.sets_values);
    return NEXT_ANSWER(push_registers_stub.returns);
}

/* pump_set */

/* pump.c:14  `rpm > MAX_RPM` is false. */
static void test_pump_set_returns_0_when_rpm_is_at_most_max_rpm(void)
{
    CHECK_INT(0, pump_set(0));
}

/* pump.c:14  `rpm > MAX_RPM` holds, on the boundary. */
static void test_pump_set_returns_minus_1_when_rpm_exceeds_max_rpm(void)
{
    CHECK_INT(-1, pump_set(MAX_RPM + 1));
    CHECK_INT(1, log_error_stub.calls);
    CHECK_INT(15, log_error_stub.line);
    CHECK_INT(7, log_error_stub.code);
}

/* pump_send */

/* pump.c:21  `frame[2] == 6` is false. */
static void test_pump_send_returns_minus_1_when_frame_2_is_not_6(void)
{
    uint8_t frame[4] = {0};

    CHECK_INT(-1, pump_send(frame));
}

/* pump.c:21  `frame[2] == 6` holds. */
static void test_pump_send_returns_0_when_frame_2_is_6(void)
{
    uint8_t frame[] = {0x02, 0x03, 0x06, 0x07};

    CHECK_INT(0, pump_send(frame));
    CHECK_BYTES("\x02\x03\x00\x07", frame, 4);
    CHECK_INT(1, push_registers_stub.calls);
}

/* pump_is_serial */

/* pump.c:23  `serial == 18446744073709551557u` is false. */
static void test_pump_is_serial_returns_0_when_serial_is_not_18446744073709551557(void)
{
    CHECK_INT(0, pump_is_serial(0));
}

/* pump.c:23  `serial == 18446744073709551557u` holds. */
static void test_pump_is_serial_returns_1_when_serial_is_18446744073709551557(void)
{
    CHECK_INT(1, pump_is_serial(0xFFFFFFFFFFFFFFC5u));
}

/* pump_half */

/* pump.c:28  `whole % 2` is false. */
static void test_pump_half_returns_1_when_whole_2_is_zero(void)
{
    size_t half = 0;

    CHECK_INT(1, pump_half(2, &half));
    CHECK_UINT(1, half);
}

/* pump.c:28  `whole % 2` holds. */
static void test_pump_half_returns_0_when_whole_2_is_nonzero(void)
{
    size_t half = 0;

    CHECK_INT(0, pump_half(1, &half));
    CHECK_UINT(0, half);
}

/* pump_is_hot */

/* pump.c:31  `t->ticks >= 3` is false. */
static void test_pump_is_hot_returns_20_when_ticks_is_below_3(void)
{
    const timer t = {0};

    CHECK_INT(20, pump_is_hot(&t));
}

/* pump.c:31  `t->ticks >= 3` holds, on the boundary. */
static void test_pump_is_hot_returns_10_when_ticks_reaches_3(void)
{
    const timer t = {.ticks = 3};

    CHECK_INT(10, pump_is_hot(&t));
}

/* pump_share */

/* pump.c:33  pump_share runs. */
static void test_pump_share_returns_2(void)
{
    CHECK_INT(2, pump_share(2, 1));
}

static int run_test(void (*test)(void))
{
    failed_checks = 0;
    memset(&log_error_stub, 0, sizeof log_error_stub);
    memset(&push_registers_stub, 0, sizeof push_registers_stub);
    alarm(2);
    test();
    alarm(0);
    return failed_checks == 0;
}

#define NAMED(test) {#test, test}
static const struct {
    const char *name;
    void (*run)(void);
} all_tests[] = {
    NAMED(test_pump_set_returns_0_when_rpm_is_at_most_max_rpm),
    NAMED(test_pump_set_returns_minus_1_when_rpm_exceeds_max_rpm),
    NAMED(test_pump_send_returns_minus_1_when_frame_2_is_not_6),
    NAMED(test_pump_send_returns_0_when_frame_2_is_6),
    NAMED(test_pump_is_serial_returns_0_when_serial_is_not_18446744073709551557),
    NAMED(test_pump_is_serial_returns_1_when_serial_is_18446744073709551557),
    NAMED(test_pump_half_returns_1_when_whole_2_is_zero),
    NAMED(test_pump_half_returns_0_when_whole_2_is_nonzero),
    NAMED(test_pump_is_hot_returns_20_when_ticks_is_below_3),
    NAMED(test_pump_is_hot_returns_10_when_ticks_reaches_3),
    NAMED(test_pump_share_returns_2),
    {NULL, NULL},
};

/* Runs the tests that are named as arguments, or all of them. */
int main(int argc, char **argv)
{
    int at, argument, ran = 0, failed = 0;
    for (at = 0; all_tests[at].name; at++) {
        int chosen = argc < 2, passed;
        for (argument = 1; argument < argc; argument++)
            chosen |= strcmp(argv[argument], all_tests[at].name) == 0;
        if (!chosen)
            continue;
        passed = run_test(all_tests[at].run);
        printf("%s %s\n", passed ? "ok  " : "FAIL", all_tests[at].name);
        fflush(stdout);
        ran++;
        failed += !passed;
    }
    printf("%d tests, %d failed\n", ran, failed);
    return failed != 0 || ran < argc - 1;
}

/* casewright checksum b89c9d9e44954c9a: an edited file is not overwritten */
