/* The parts of the runner that ends a test file. write/runner.rs picks them by name, and write/template.rs says how
 * their gaps are marked. A forking part gives each test a process of its own. */

//: run_test
static int run_test(void (*test)(void))
{
    failed_checks = 0;
    //> prepare
    test();
    limit_time(0);
    return failed_checks == 0;
}

//: forking_run_test
static int run_test(void (*test)(void))
{
    int child;
    //> skip_exit_handlers
    fflush(stdout);
    child = fork();
    if (child != 0)
        return child_passed(child);
    //> prepare
    test();
    //> skip_exit_handlers
    exit(failed_checks != 0);
}

//: reproducer_main
int main(void)
{
    return !run_test(reproduce);
}

//: test_table
#define NAMED(test) {#test, test}
static const struct {
    const char *name;
    void (*run)(void);
} all_tests[] = {
    //> tests
    {NULL, NULL},
};

//: plain_main
/* Runs the tests that are named as arguments, or all of them. */
int main(int argc, char **argv)
{
    int at, argument, ran = 0, failed = 0;
    //> skip_exit_handlers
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

//: gtest_entry
int RUN_ONE(const char *name)
{
    int at;
    for (at = 0; all_tests[at].name; at++)
        if (strcmp(name, all_tests[at].name) == 0)
            return run_test(all_tests[at].run);
    return 0;
}

//: unity_hooks
void setUp(void)
{
    //> prepare
}

void tearDown(void)
{
    limit_time(0);
}

//: forking_unity_hooks
static int test_process;

void setUp(void)
{
    //> skip_exit_handlers
    fflush(stdout);
    test_process = fork();
    if (test_process != 0) {
        TEST_ASSERT_TRUE_MESSAGE(child_passed(test_process), "the test's process failed");
        TEST_PASS();
    }
    //> prepare
}

void tearDown(void)
{
    //> skip_exit_handlers
    if (test_process == 0)
        exit(Unity.CurrentTestFailed != 0);
}

//: unity_main
/* Weak, so that a runner from Ceedling takes its place. */
__attribute__((weak)) int main(void)
{
    UNITY_BEGIN();
    //> tests
    return UNITY_END();
}

//: cmocka_setup
static int prepare_test(void **state)
{
    (void)state;
    //> prepare
    return 0;
}

//: cmocka_main
int main(void)
{
    const struct CMUnitTest all_tests[] = {
        //> tests
    };
    return cmocka_run_group_tests(all_tests, NULL, NULL);
}

//: forking_cmocka_main
int main(void)
{
    const struct CMUnitTest all_tests[] = {
        //> tests
    };
    size_t at;
    int failures = 0;
    //> skip_exit_handlers
    for (at = 0; at < sizeof all_tests / sizeof all_tests[0]; at++) {
        const struct CMUnitTest one[] = {all_tests[at]};
        int child;
        fflush(stdout);
        child = fork();
        if (child == 0) {
            failures = cmocka_run_group_tests(one, NULL, NULL);
            //> skip_exit_handlers
            exit(failures);
        }
        failures += !child_passed(child);
    }
    return failures != 0;
}
