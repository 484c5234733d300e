/* Unit tests for charger.c, written by casewright.
 * They pin what the code does today, which may not be what it should do: read them before you rely on them.
 * A test's comment names the line as it was when that test was written.
 * Build: cc store/test_charger.c -lm */
#include "../examples/charger.c"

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
    ANSWERS(int, 8) returns;
} hal_read_celsius_stub;

int hal_read_celsius(void)
{
    hal_read_celsius_stub.calls++;
    return NEXT_ANSWER(hal_read_celsius_stub.returns);
}

/* charger_step */

/* charger.c:27  `c->mode != CHARGER_FAULT` is false. */
static void test_charger_step_returns_fault_when_mode_is_fault(void)
{
    charger c = {0};
    charger_init(&c);
    CHECK_INT(CHARGER_IDLE, c.mode);
    CHECK_INT(0, c.hot_ticks);
    ANSWER(hal_read_celsius_stub.returns, HOT_C + 1, HOT_C + 1, HOT_C + 1, 0);

    int i;
    for (i = 0; i < 3; i++)
        charger_step(&c, 0);
    CHECK_INT(CHARGER_FAULT, charger_step(&c, 0));
    CHECK_INT(CHARGER_FAULT, c.mode);
    CHECK_INT(0, c.hot_ticks);
    CHECK_INT(4, hal_read_celsius_stub.calls);
}

/* charger.c:28  `millivolts >= FULL_MV` holds, on the boundary. */
static void test_charger_step_returns_done_when_millivolts_reaches_full_mv(void)
{
    charger c = {0};
    charger_init(&c);

    CHECK_INT(CHARGER_DONE, charger_step(&c, FULL_MV));
    CHECK_INT(CHARGER_DONE, c.mode);
    CHECK_INT(1, hal_read_celsius_stub.calls);
}

/* charger.c:24  Fails if `hal_read_celsius() > HOT_C` becomes `hal_read_celsius() >= HOT_C`. */
static void test_charger_step_returns_fast_at_edge_of_hal_read_celsius(void)
{
    ANSWER(hal_read_celsius_stub.returns, HOT_C + 1);
    charger c = {0};
    charger_init(&c);
    CHECK_INT(CHARGER_FAST, charger_step(&c, 0));
    ANSWER(hal_read_celsius_stub.returns, HOT_C);

    CHECK_INT(CHARGER_FAST, charger_step(&c, 0));
    CHECK_INT(0, c.hot_ticks);
    CHECK_INT(2, hal_read_celsius_stub.calls);
}

/* charger_parse_limit */

/* charger.c:34  `len != 3` holds. */
static void test_charger_parse_limit_returns_minus_1_when_len_is_not_3(void)
{
    const uint8_t frame[1] = {0};
    uint16_t milliamps = 0;

    CHECK_INT(-1, charger_parse_limit(frame, 0, &milliamps));
    CHECK_INT(0, milliamps);
}

/* charger.c:34  `frame[0] != 0xA5` is false. */
static void test_charger_parse_limit_returns_0_when_frame_0_is_0xa5(void)
{
    const uint8_t frame[] = {0xA5, 0x03, 0x05};
    uint16_t milliamps = 0;

    CHECK_INT(0, charger_parse_limit(frame, sizeof frame, &milliamps));
    CHECK_INT(773, milliamps);
}

/* charger.c:34  `frame[0] != 0xA5` holds. */
static void test_charger_parse_limit_returns_minus_1_when_frame_0_is_not_0xa5(void)
{
    const uint8_t frame[3] = {0};
    uint16_t milliamps = 0;

    CHECK_INT(-1, charger_parse_limit(frame, sizeof frame, &milliamps));
    CHECK_INT(0, milliamps);
}

static int run_test(void (*test)(void))
{
    failed_checks = 0;
    memset(&hal_read_celsius_stub, 0, sizeof hal_read_celsius_stub);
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
    NAMED(test_charger_step_returns_fault_when_mode_is_fault),
    NAMED(test_charger_step_returns_done_when_millivolts_reaches_full_mv),
    NAMED(test_charger_step_returns_fast_at_edge_of_hal_read_celsius),
    NAMED(test_charger_parse_limit_returns_minus_1_when_len_is_not_3),
    NAMED(test_charger_parse_limit_returns_0_when_frame_0_is_0xa5),
    NAMED(test_charger_parse_limit_returns_minus_1_when_frame_0_is_not_0xa5),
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

/* casewright checksum b8d7b3dfe6f83116: an edited file is not overwritten */
