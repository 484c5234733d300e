/* pump.c:33: division by zero in pump_share, found by casewright.
 * Build: cc -g -fsanitize=address,undefined -fno-sanitize-recover=all -DBOARD=2 tests/findings/pump.pump_share-33-division-by-zero.c -lm */
#include "../../pump.c"

#include <string.h>
#include <unistd.h>

static int failed_checks;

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

static void reproduce(void)
{
    pump_share(0, 0);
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

int main(void)
{
    return !run_test(reproduce);
}

/* casewright checksum e63a2615538c218b: an edited file is not overwritten */
