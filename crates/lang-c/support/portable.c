/* What a suite for a target has in place of the parts of pieces.c and runners.c that need Linux or x86-64.
 * A heading names the part, and then the macro under which that part stays as it is. */

//: CHECK_INT __linux__
#define CHECK_INT(expected, actual) check_int(__LINE__, #actual, expected, actual)

/* A small printf has no %lld. */
static void print_signed(long long value)
{
    if (value / 10 != 0)
        print_signed(value / 10);
    else if (value < 0)
        printf("-");
    printf("%d", (int)(value < 0 ? -(value % 10) : value % 10));
}

static void check_int(int line, const char *what, long long expected, long long actual)
{
    if (expected == actual)
        return;
    printf("%s:%d: %s: expected ", __FILE__, line, what);
    print_signed(expected);
    printf(", got ");
    print_signed(actual);
    printf("\n");
    failed_checks++;
}

//: CHECK_UINT __linux__
#define CHECK_UINT(expected, actual) check_uint(__LINE__, #actual, expected, actual)

/* A small printf has no %llu. */
static void print_unsigned(unsigned long long value)
{
    if (value / 10 != 0)
        print_unsigned(value / 10);
    printf("%d", (int)(value % 10));
}

static void check_uint(int line, const char *what, unsigned long long expected, unsigned long long actual)
{
    if (expected == actual)
        return;
    printf("%s:%d: %s: expected ", __FILE__, line, what);
    print_unsigned(expected);
    printf(", got ");
    print_unsigned(actual);
    printf("\n");
    failed_checks++;
}

//: map_registers __linux__
#error "These tests put memory in place of device registers, which needs Linux."

//: READS __x86_64__
/* Only x86-64 can script the reads of a register, so elsewhere such a test ends here. */
#define READS(reg, ...) (puts("the rest of this test runs only on x86-64"), exit(failed_checks != 0))

//: limit_time __linux__
#define limit_time(seconds) ((void)0)

//: clear_environment __linux__
#define clear_environment() ((void)0)

//: use_utc __linux__
#define use_utc() ((void)0)

//: skip_exit_handlers __linux__
#define skip_exit_handlers() ((void)0)

//: child_passed __linux__

//: forking_run_test __linux__
#ifndef ONLY_TEST
#error "The code under test keeps state, so each test needs a run of its own. Name it with -DONLY_TEST=test_name."
#endif

static int run_test(void (*test)(void))
{
    //> prepare
    test();
    return failed_checks == 0;
}

//: plain_main __linux__
#define QUOTED(name) #name
#define NAME_OF(test) QUOTED(test)

/* Runs the test that -DONLY_TEST names, or all of them. Start-up code may pass no arguments, and expect no return. */
int main(void)
{
#ifdef ONLY_TEST
    const char *volatile only = NAME_OF(ONLY_TEST);
#else
    const char *only = NULL;
#endif
    int at, ran = 0, failed = 0;
    for (at = 0; all_tests[at].name; at++) {
        int passed;
        if (only && strcmp(only, all_tests[at].name) != 0)
            continue;
        passed = run_test(all_tests[at].run);
        printf("%s %s\n", passed ? "ok  " : "FAIL", all_tests[at].name);
        fflush(stdout);
        ran++;
        failed += !passed;
    }
    printf("%d tests, %d failed\n", ran, failed);
    exit(failed != 0 || (only && ran == 0));
}
