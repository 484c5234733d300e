/* The pieces that a test file is made of. Each goes in only if the file uses one of the names on its first line.
 * The first word on that line is the framework that the piece is for, or `any`. A piece comes after the pieces that
 * it uses. */

//: plain failed_checks
static int failed_checks;

//: plain CHECK
#define CHECK(condition) check_true(__LINE__, #condition, !!(condition))

static void check_true(int line, const char *what, int holds)
{
    if (holds)
        return;
    printf("%s:%d: %s is false\n", __FILE__, line, what);
    failed_checks++;
}

//: plain CHECK_INT
#define CHECK_INT(expected, actual) check_int(__LINE__, #actual, expected, actual)

static void check_int(int line, const char *what, long long expected, long long actual)
{
    if (expected == actual)
        return;
    printf("%s:%d: %s: expected %lld, got %lld\n", __FILE__, line, what, expected, actual);
    failed_checks++;
}

//: plain CHECK_UINT
#define CHECK_UINT(expected, actual) check_uint(__LINE__, #actual, expected, actual)

static void check_uint(int line, const char *what, unsigned long long expected, unsigned long long actual)
{
    if (expected == actual)
        return;
    printf("%s:%d: %s: expected %llu, got %llu\n", __FILE__, line, what, expected, actual);
    failed_checks++;
}

//: any is_near
/* The last digits of a result can differ between compilers and processors. */
static int is_near(double expected, double actual, double tolerance)
{
    return expected == actual || (!isinf(expected) && fabs(expected - actual) <= fabs(expected) * tolerance);
}

//: plain check_near
static void check_near(int line, const char *what, double expected, double actual, double tolerance)
{
    if (is_near(expected, actual, tolerance))
        return;
    printf("%s:%d: %s: expected %.17g, got %.17g\n", __FILE__, line, what, expected, actual);
    failed_checks++;
}

//: plain CHECK_FLOAT
#define CHECK_FLOAT(expected, actual) check_near(__LINE__, #actual, expected, actual, 1e-5)

//: plain CHECK_DOUBLE
#define CHECK_DOUBLE(expected, actual) check_near(__LINE__, #actual, expected, actual, 1e-12)

//: unity CHECK_DOUBLE
/* Unity compares doubles only if it was built to. */
#define CHECK_DOUBLE(expected, actual) TEST_ASSERT_TRUE_MESSAGE(is_near(expected, actual, 1e-12), #actual)

//: cmocka CHECK_FLOAT
#define CHECK_FLOAT(expected, actual) assert_true(is_near(expected, actual, 1e-5))

//: cmocka CHECK_DOUBLE
#define CHECK_DOUBLE(expected, actual) assert_true(is_near(expected, actual, 1e-12))

//: plain print_quoted
/* Prints a string as C spells it, so that it stays on one line. */
static void print_quoted(const char *text)
{
    printf("\"");
    for (; *text; text++) {
        if (*text == '\n' || *text == '\r' || *text == '\t')
            printf("\\%c", *text == '\n' ? 'n' : *text == '\r' ? 'r' : 't');
        else if (*text < ' ' || *text > '~')
            printf("\\x%02X", (unsigned char)*text);
        else
            printf("%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
    }
    printf("\"");
}

//: plain CHECK_STRING
#define CHECK_STRING(expected, actual) check_string(__LINE__, #actual, expected, actual)

static void check_string(int line, const char *what, const char *expected, const char *actual)
{
    if (actual && strcmp(expected, actual) == 0)
        return;
    printf("%s:%d: %s: expected ", __FILE__, line, what);
    print_quoted(expected);
    printf(", got %s", actual ? "" : "NULL");
    if (actual)
        print_quoted(actual);
    printf("\n");
    failed_checks++;
}

//: plain CHECK_BYTES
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

//: plain CHECK_POINTER
#define CHECK_POINTER(expected, actual) check_pointer(__LINE__, #actual " == " #expected, expected, actual)

static void check_pointer(int line, const char *what, const volatile void *expected, const volatile void *actual)
{
    if (expected == actual)
        return;
    printf("%s:%d: %s is false\n", __FILE__, line, what);
    failed_checks++;
}

//: any heap_copy
/* For inputs that the code under test may free. */
static void *heap_copy(const void *contents, size_t size)
{
    return memcpy(malloc(size), contents, size);
}

//: any temporary_stream_of
static FILE *temporary_stream_of(const char *contents, size_t size)
{
    FILE *stream = tmpfile();
    fwrite(contents, 1, size, stream);
    rewind(stream);
    return stream;
}

//: any LEAVE way_out
/* How a stub gets back to the test from a call that never returns. */
static jmp_buf way_out;
#define LEAVE() longjmp(way_out, 1)

//: any ASSERTION_FAILED
#define ASSERTION_FAILED() (puts("an assertion failed"), fflush(stdout), abort())

//: any map_registers
/* Gives a page of device registers ordinary memory, so that tests can play the hardware. */
static void map_registers(unsigned long page)
{
    enum { PRIVATE_ANONYMOUS = 0x22, FIXED = 0x10, FIXED_NOREPLACE = 0x100000 };
    int placement = FIXED_NOREPLACE;
#if defined(__has_feature) && !defined(__SANITIZE_ADDRESS__)
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1
#endif
#endif
#ifdef __SANITIZE_ADDRESS__
    /* AddressSanitizer reserves the addresses from its shadow up, and expects shadow for them too. */
    if (page >= 0x7FFF8000) {
        placement = FIXED;
        syscall(SYS_mmap, ((page >> 3) + 0x7FFF8000) & ~0xFFFul, 4096ul, 3ul, PRIVATE_ANONYMOUS | FIXED, -1l, 0ul);
    }
#endif
    if (syscall(SYS_mmap, page, 4096ul, 3ul, PRIVATE_ANONYMOUS | placement, -1l, 0ul) != (long)page) {
        printf("cannot map the registers at 0x%lX\n", page);
        exit(2);
    }
}

//: any READS
/* A register gives these values on its next reads. Until then its page is closed, and each access to the page
 * is stepped over with the trap flag of x86-64. */
#define READS(reg, ...) \
    do { \
        static const __typeof__(reg) given_[] = {__VA_ARGS__}; \
        script_reads(&(reg), sizeof(reg), given_, sizeof given_ / sizeof(reg)); \
    } while (0)

static struct { char *address; const char *values; size_t size, left; } read_scripts[4];
static size_t read_script_count;

static void guard_registers(int closed)
{
    size_t at;
    for (at = 0; at < read_script_count; at++)
        if (!closed || read_scripts[at].left)
            syscall(SYS_mprotect, (unsigned long)read_scripts[at].address & ~0xFFFul, 4096ul, closed ? 0ul : 3ul);
}

/* Whether an instruction is a plain move. One that changes some bits of a register reads it too. */
static int only_stores(const unsigned char *code)
{
    const char *move = "\x0F\x88\x89\xA2\xA3\xC4\xC5\xC6\xC7\xF2\xF3";
    while (*code == 0x66 || *code == 0x67 || (*code & 0xF0) == 0x40)
        code++;
    while (*move && (unsigned char)*move != *code)
        move++;
    return *move != 0;
}

static void step_over_register(int number, siginfo_t *info, void *context)
{
    enum { INSTRUCTION = 21, FLAGS = 22, ERROR_CODE = 24, TRAP_FLAG = 0x100, WRITE_FAULT = 2 };
    long long *words = (long long *)context;
    size_t at;
    /* A second fault in one access is a real one. */
    if (number == SIGSEGV && words[FLAGS] & TRAP_FLAG)
        signal(SIGSEGV, SIG_DFL);
    words[FLAGS] ^= TRAP_FLAG;
    guard_registers(number == SIGTRAP);
    if (number != SIGSEGV || (words[ERROR_CODE] & WRITE_FAULT && only_stores((unsigned char *)(size_t)words[INSTRUCTION])))
        return;
    for (at = 0; at < read_script_count; at++)
        if (read_scripts[at].address == info->si_addr && read_scripts[at].left) {
            memcpy(info->si_addr, read_scripts[at].values, read_scripts[at].size);
            read_scripts[at].values += read_scripts[at].size;
            read_scripts[at].left--;
        }
}

static void script_reads(const volatile void *address, size_t size, const volatile void *values, size_t count)
{
    /* The plain name may be a stub's. */
    extern int set_action(int, const struct sigaction *, struct sigaction *) __asm__("sigaction");
    static struct sigaction action;
    action.sa_sigaction = step_over_register;
    action.sa_flags = SA_SIGINFO;
    set_action(SIGSEGV, &action, NULL);
    set_action(SIGTRAP, &action, NULL);
    read_scripts[read_script_count].address = (char *)(size_t)address;
    read_scripts[read_script_count].values = (const char *)(size_t)values;
    read_scripts[read_script_count].size = size;
    read_scripts[read_script_count++].left = count;
    guard_registers(1);
}

//: any limit_time
/* The limit is on processor time, so a busy machine fails no test. The alarm is for a test that sleeps for ever. */
static void limit_time(unsigned seconds)
{
    struct itimerval limit = {{0, 0}, {0, 0}};
    limit.it_value.tv_sec = seconds;
    setitimer(ITIMER_PROF, &limit, NULL);
    alarm(seconds * 60);
}

//: any clear_environment
/* The code under test reads the environment, and its results were pinned in an empty one. */
static void clear_environment(void)
{
    extern char **environ;
    *environ = NULL;
}

//: any use_utc
/* The code under test works with local times, and its results were pinned in UTC. */
static void use_utc(void)
{
    extern int putenv(char *);
    extern void tzset(void);
    static char setting[] = "TZ=UTC0";
    putenv(setting);
    tzset();
}

//: any skip_exit_handlers
/* The code's destructors and exit handlers are for the end of its real program, and no test has prepared for them.
 * So this one leaves before they run, once the tools that measure coverage and leaks have had their turn. */
extern void __gcov_exit(void) __attribute__((weak)), __gcov_dump(void) __attribute__((weak));
extern int __llvm_profile_write_file(void) __attribute__((weak));
extern void __lsan_do_leak_check(void) __attribute__((weak));
extern int on_exit(void (*)(int, void *), void *);

static void leave_at_once(int status, void *unused)
{
    (void)unused;
    fflush(NULL);
    if (__gcov_exit || __gcov_dump)
        (__gcov_exit ? __gcov_exit : __gcov_dump)();
    if (__llvm_profile_write_file)
        __llvm_profile_write_file();
    if (__lsan_do_leak_check)
        __lsan_do_leak_check();
    _exit(status);
}

static void skip_exit_handlers(void)
{
    on_exit(leave_at_once, NULL);
}

//: any child_passed
/* Each test gets a process of its own, so it starts from the initial state, and its crash ends no other test. */
static int child_passed(int child)
{
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child)
        return 0;
    if (WIFSIGNALED(status))
        printf("the test ended with signal %d\n", WTERMSIG(status));
    return status == 0;
}
