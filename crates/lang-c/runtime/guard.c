/* Is linked into the written programs that casewright runs itself. A test that would do harm ends with SIGSYS, and one
 * that takes too long with SIGKILL.
 *
 * Workers have seen each test already, but code can do other things under another compiler, without sanitizers or as a
 * mutant. To refuse the call would not do: the test might pass here, and do the harm where users run it. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "filter.h"
#include "harm.h"

/* The processor time that a test may take. */
long cw_test_microseconds = 2000000;
/* A descriptor of /dev/null, which nothing can open for writing later. */
int cw_nowhere;

/* The number in a variable of the environment, if its name and `=` are `prefix`. The C library is not ready yet. */
static long number_after(const char *prefix, const char *variable)
{
    long number = 0;
    while (*prefix)
        if (*prefix++ != *variable++)
            return 0;
    while (*variable)
        number = number * 10 + (*variable++ - '0');
    return number;
}

static void guard(int count, char **arguments, char **environment)
{
    (void)count, (void)arguments;
    for (; *environment; environment++) {
        long limit = number_after("CASEWRIGHT_TEST_MICROSECONDS=", *environment);
        cw_test_microseconds = limit ? limit : cw_test_microseconds;
    }
    cw_nowhere = (int)kernel_call(SYS_open, (long)"/dev/null", O_WRONLY, 0, 0);
    forbid_reading();
    forbid_harm(SECCOMP_RET_KILL_PROCESS);
}

BEFORE_CONSTRUCTORS(guard);

static void forbid_processes(void)
{
    const unsigned verdict = SECCOMP_RET_KILL_PROCESS;
    /* LeakSanitizer starts a helper that shares its memory. */
    struct sock_filter filter[] = {LOAD(nr), ONLY(SYS_clone, 0, CLONE_VM, CLONE_VM), ANSWER(SECCOMP_RET_ALLOW)};
    add_filter(filter, sizeof filter / sizeof *filter);
}

/* Each written test sets an alarm just before it runs, in the process that runs it: after the runner's own fork.
 * In its place comes a timer that counts processor time, and that no test can block or catch. */
unsigned __wrap_alarm(unsigned seconds)
{
    static int timer = -1;
    long limit = seconds ? cw_test_microseconds : 0;
    struct itimerspec setting = {.it_value = {limit / 1000000, limit % 1000000 * 1000}};
    if (timer < 0) {
        struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
        kernel_call(SYS_timer_create, CLOCK_PROCESS_CPUTIME_ID, (long)&event, (long)&timer, 0);
        forbid_processes();
    }
    kernel_call(SYS_timer_settime, timer, 0, (long)&setting, 0);
    return 0;
}

/* That timer stands for the suite's own limit on processor time, too. */
int __wrap_setitimer(void)
{
    return 0;
}

/* For the suite's own streams. */
FILE *__wrap_tmpfile(void)
{
    return fdopen((int)kernel_call(SYS_memfd_create, (long)"stream", 0, 0, 0), "w+");
}

FILE *__wrap_tmpfile64(void) __attribute__((alias("__wrap_tmpfile")));
