/* The vector table of a Cortex-M. newlib's `_start` sets up semihosting and calls `main`. */
#include <stdlib.h>

extern char stack_top[];
void _start(void);

/* A test that faults ends the run at once, and not only when its time is up. */
static void on_fault(void)
{
    _Exit(3);
}

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {_start, on_fault, on_fault}};
