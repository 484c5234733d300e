/* Runs tests of a written suite on its mutants, each in a process of its own. It is linked around the suite's main.
 *
 * The file that is its argument has a line for each mutant: its number, and the names of the tests to try.
 * For the first test that fails, it prints the mutant, the test's place in the line and how it ended. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BASE_MICROSECONDS = 30000, SLOWDOWN = 20, MAX_MICROSECONDS = 2000000 };
/* A test that is found asleep so many times, a tenth of a second apart, waits for something that will not come. */
enum { LOOK_MICROSECONDS = 100000, MAX_LOOKS_ASLEEP = 5 };
#define MAX_BYTES (1ul << 30)
#define NO_MUTANT (~0u)

int __real_main(int argc, char **argv);
pid_t __real_fork(void);
int __real_setitimer(int which, const struct itimerval *setting, struct itimerval *old);

/* The guard's. */
extern long cw_test_microseconds;
extern int cw_nowhere;

unsigned cw_active = NO_MUTANT;

/* Puts the active mutant into its table. Only a unit with mutants of tables has it. */
extern void cw_switch_tables(void) __attribute__((weak));

/* A test has a process of its own already. */
pid_t __wrap_fork(void)
{
    return 0;
}

/* It only interrupts the wait for a test. */
static void on_alarm(int number)
{
    (void)number;
}

/* A process that waits for a core, or is stopped, is not asleep. */
static int is_asleep(pid_t process)
{
    char path[32], status[128] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    long file = syscall(SYS_open, path, O_RDONLY);
    syscall(SYS_read, file, status, sizeof status - 1);
    syscall(SYS_close, file);
    return strstr(status, ") S ") != NULL;
}

/* Gives the status, and sets the processor time that the test took, which was its limit. */
static int run(char *test, unsigned mutant, long *microseconds)
{
    struct rusage usage;
    int status, looks_asleep = 0;
    pid_t child = __real_fork();
    if (child == 0) {
        char *arguments[] = {"suite", test, NULL};
        dup2(cw_nowhere, STDOUT_FILENO);
        dup2(cw_nowhere, STDERR_FILENO);
        cw_test_microseconds = *microseconds;
        cw_active = mutant;
        if (cw_switch_tables)
            cw_switch_tables();
        _exit(__real_main(2, arguments));
    }
    while (child < 0 || wait4(child, &status, 0, &usage) != child) {
        if (child < 0 || errno != EINTR)
            _exit(1);
        if (is_asleep(child) && ++looks_asleep == MAX_LOOKS_ASLEEP)
            syscall(SYS_tgkill, child, child, SIGKILL);
    }
    *microseconds = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 + usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
    return status;
}

static int ended_by(int status, int signal)
{
    return WIFSIGNALED(status) && WTERMSIG(status) == signal;
}

/* How the test fails on the mutant, or null. */
static const char *death(char *test, unsigned mutant)
{
    long microseconds = BASE_MICROSECONDS;
    int status = run(test, mutant, &microseconds);
    /* A timeout is believed only if it repeats: the test may be a slow one, or someone else may have killed it. */
    if (ended_by(status, SIGKILL)) {
        microseconds = MAX_MICROSECONDS;
        run(test, NO_MUTANT, &microseconds);
        microseconds = microseconds * SLOWDOWN + BASE_MICROSECONDS;
        status = run(test, mutant, &microseconds);
    }
    /* The guard stopped it before it did harm, so nobody knows whether the test would have failed. */
    if (ended_by(status, SIGSYS))
        return NULL;
    return status == 0 ? NULL : ended_by(status, SIGKILL) ? "timeout" : WIFSIGNALED(status) ? "crash" : "check";
}

int __wrap_main(int argc, char **argv)
{
    struct rlimit memory = {MAX_BYTES, MAX_BYTES}, no_core = {0, 0};
    int plan = argc == 2 ? open(argv[1], O_RDONLY) : -1;
    off_t size = lseek(plan, 0, SEEK_END);
    char *text = calloc(1, (size_t)size + 1), *line;
    if (size < 0 || !text || pread(plan, text, (size_t)size, 0) != size)
        return 1;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    __real_setitimer(ITIMER_REAL, &(struct itimerval){{0, LOOK_MICROSECONDS}, {0, LOOK_MICROSECONDS}}, NULL);
    setrlimit(RLIMIT_AS, &memory);
    setrlimit(RLIMIT_CORE, &no_core);
    while ((line = strsep(&text, "\n"))) {
        unsigned mutant = (unsigned)atol(strsep(&line, " "));
        const char *ending = NULL;
        for (int place = 0; line && !ending; place++)
            if ((ending = death(strsep(&line, " "), mutant)))
                dprintf(STDOUT_FILENO, "%u %d %s\n", mutant, place, ending);
    }
    /* The unit's own exit handlers are not for this process. */
    _exit(0);
}
