/* A unit with each kind of input and check that a store holds. */
#include <stddef.h>
#include <stdint.h>

#define MAX_RPM 3000

typedef struct { int ticks; } timer;

void log_error(int line, int code);
int push_registers(uint8_t *values);

int pump_set(int rpm)
{
    if (rpm > MAX_RPM) {
        log_error(__LINE__, 7);
        return -1;
    }
    return 0;
}

int pump_send(uint8_t frame[4]) { return frame[2] == 6 ? push_registers(&frame[2]) : -1; }

int pump_is_serial(uint64_t serial) { return serial == 18446744073709551557u ? 1 : 0; }

int pump_half(size_t whole, size_t *half)
{
    *half = whole / 2;
    return whole % 2 ? 0 : 1;
}

int pump_is_hot(const timer *t) { return t->ticks >= 3 ? 10 : 20; }

int pump_share(int n, int k) { return n / k; }
