/* Precedes code that is compiled for the target. Each place leaves a directive in the assembly, and no instruction. */
#define cw_pass(place) __extension__({ __asm__ __volatile__(".globl cw_place_" #place); })
#define cw_count(place) cw_pass(place)
#define cw_open(place)
#define cw_turn(turns) (void)0
#define cw_descend()
#define cw_reject() __builtin_trap()

/* The text was preprocessed for the host. Routes are within one function, so none may be inlined. */
#undef linux
#undef unix
#define _Static_assert(...)
#define always_inline unused
#define __always_inline__ unused

/* Whether this calls a helper tells a small core from a larger one. */
__INT32_TYPE__ cw_divide(__INT32_TYPE__ a, __INT32_TYPE__ b) { return a / b; }

/* These stand in for a function of math.h: a division that reduces its argument, and then a polynomial. */
#define CW_SERIES(type) \
    type cw_series_##type(type x, type k) \
    { \
        x = k / x; \
        return ((((((((x + k) * x + k) * x + k) * x + k) * x + k) * x + k) * x + k) * x + k) * x + k; \
    }
CW_SERIES(float)
CW_SERIES(double)
