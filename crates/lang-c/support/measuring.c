/* Runs one test again and again. The first run measures the stack that a call takes, and the others its time. */
enum { CW_PAINTED_WORDS = 1 << 19, CW_RUNS = 200, CW_NANOSECONDS = 300000000 };
#define CW_PAINT 0xC0FFEE5EEDFACADEul

extern int cw_clock(int, void *) __asm__("clock_gettime");
int main(int, char **);
static long cw_figure, cw_run;
static volatile unsigned long *cw_top, *cw_word;

static long cw_now(void)
{
    long time[2];
    cw_clock(1, time);
    return time[0] * 1000000000 + time[1];
}

/* These are macros because a call of their own would mark the stack. */
#define CW_BEFORE()                                                             \
    if (cw_run == 0) {                                                          \
        __asm__ __volatile__("mov %%rsp, %0" : "=r"(cw_top));                   \
        for (cw_word = cw_top - CW_PAINTED_WORDS; cw_word < cw_top; cw_word++)  \
            *cw_word = CW_PAINT;                                                \
    } else                                                                      \
        cw_figure = cw_now()
#define CW_AFTER()                                                                          \
    if (cw_run == 0) {                                                                      \
        for (cw_word = cw_top - CW_PAINTED_WORDS; cw_word < cw_top && *cw_word == CW_PAINT;) \
            cw_word++;                                                                      \
        cw_figure = (long)sizeof *cw_top * (cw_top - cw_word);                              \
    } else                                                                                  \
        cw_figure = cw_now() - cw_figure

__attribute__((constructor)) static void cw_measure(int argc, char **argv)
{
    long start = cw_now();
    for (; cw_run < 2 || (cw_run < CW_RUNS && cw_now() - start < CW_NANOSECONDS); cw_run++)
        main(argc, argv);
    exit(0);
}
