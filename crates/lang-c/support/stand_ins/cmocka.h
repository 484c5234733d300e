/* As much of cmocka as a suite uses, to verify one where cmocka is not installed. */
#include <stdio.h>

struct CMUnitTest {
    const char *cmocka_name;
    void (*cmocka_test)(void **);
    int (*cmocka_setup)(void **);
};

static jmp_buf cmocka_way_out;

static __attribute__((unused)) void _fail(const char *cmocka_file, int cmocka_line)
{
    printf("%s:%d: a check failed\n", cmocka_file, cmocka_line);
    longjmp(cmocka_way_out, 1);
}

static int cmocka_run(const struct CMUnitTest *cmocka_tests, size_t cmocka_count)
{
    volatile int cmocka_failures = 0;
    for (; cmocka_count > 0; cmocka_count--, cmocka_tests++) {
        if (setjmp(cmocka_way_out) == 0) {
            cmocka_tests->cmocka_setup(NULL);
            cmocka_tests->cmocka_test(NULL);
            printf("[       OK ] %s\n", cmocka_tests->cmocka_name);
        } else {
            printf("[  FAILED  ] %s\n", cmocka_tests->cmocka_name);
            cmocka_failures++;
        }
        fflush(stdout);
    }
    return cmocka_failures;
}

#define cmocka_unit_test_setup(test, setup) {#test, test, setup}
#define cmocka_run_group_tests(tests, setup, teardown) cmocka_run(tests, sizeof tests / sizeof(struct CMUnitTest))
#define fail_msg(message) _fail(__FILE__, __LINE__)
#define assert_true(holds) ((holds) ? (void)0 : _fail(__FILE__, __LINE__))
#define assert_null(actual) assert_true((actual) == NULL)
#define assert_non_null(actual) assert_true((actual) != NULL)
#define assert_int_equal(expected, actual) assert_true((uintmax_t)(expected) == (uintmax_t)(actual))
#define assert_ptr_equal assert_int_equal
#define assert_string_equal(expected, actual) assert_true(!__builtin_strcmp(expected, (const char *)(actual)))
#define assert_memory_equal(expected, actual, size) assert_true(!__builtin_memcmp(expected, (const void *)(actual), size))
