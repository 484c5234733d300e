/* Runs tests of a written suite on its mutants, each in a process of its own. It is linked around the suite's main.
 *
 * The file that is its argument has a line for each mutant: its number, and the names of the tests to try.
 * For the first test that fails, it prints the mutant, the test's place in the line and how it ended. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BASE_MICROSECONDS = 30000, SLOWDOWN = 20, MAX_MICROSECONDS = 2000000 };
#define MAX_BYTES (1ul << 30)
#define NO_MUTANT (~0u)

int __real_main(int argc, char **argv);
pid_t __real_fork(void);

unsigned cw_active = NO_MUTANT;
static int nowhere;

/* A test has a process of its own already. */
pid_t __wrap_fork(void)
{
    return 0;
}

/* Gives the status, and sets the processor time that the test took, which was its limit. */
static int run(char *test, unsigned mutant, long *microseconds)
{
    struct rusage usage;
    int status;
    pid_t child = __real_fork();
    if (child == 0) {
        struct itimerval limit = {{0, 0}, {*microseconds / 1000000, *microseconds % 1000000}};
        char *arguments[] = {"suite", test, NULL};
        dup2(nowhere, STDOUT_FILENO);
        dup2(nowhere, STDERR_FILENO);
        setitimer(ITIMER_PROF, &limit, NULL);
        cw_active = mutant;
        _exit(__real_main(2, arguments));
    }
    if (child < 0 || wait4(child, &status, 0, &usage) != child)
        exit(1);
    *microseconds = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 + usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
    return status;
}

static int ended_by(int status, int signal)
{
    return WIFSIGNALED(status) && WTERMSIG(status) == signal;
}

/* SIGKILL is the guard's, for a test that blocks the others. */
static int is_timeout(int status)
{
    return ended_by(status, SIGPROF) || ended_by(status, SIGALRM) || ended_by(status, SIGKILL);
}

/* How the test fails on the mutant, or null. */
static const char *death(char *test, unsigned mutant)
{
    long microseconds = BASE_MICROSECONDS;
    int status = run(test, mutant, &microseconds);
    /* Someone else may have sent it. */
    if (ended_by(status, SIGKILL)) {
        microseconds = BASE_MICROSECONDS;
        status = run(test, mutant, &microseconds);
    }
    if (is_timeout(status)) {
        /* The test may be a slow one. */
        microseconds = MAX_MICROSECONDS;
        run(test, NO_MUTANT, &microseconds);
        microseconds *= SLOWDOWN;
        if (microseconds > BASE_MICROSECONDS)
            status = run(test, mutant, &microseconds);
    }
    /* The guard stopped it before it did harm, so nobody knows whether the test would have failed. */
    if (ended_by(status, SIGSYS))
        return NULL;
    return status == 0 ? NULL : is_timeout(status) ? "timeout" : WIFSIGNALED(status) ? "crash" : "check";
}

int __wrap_main(int argc, char **argv)
{
    struct rlimit memory = {MAX_BYTES, MAX_BYTES}, no_core = {0, 0};
    int plan = argc == 2 ? open(argv[1], O_RDONLY) : -1;
    off_t size = lseek(plan, 0, SEEK_END);
    char *text = calloc(1, (size_t)size + 1), *line;
    if (size < 0 || !text || pread(plan, text, (size_t)size, 0) != size)
        return 1;
    nowhere = open("/dev/null", O_WRONLY);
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
