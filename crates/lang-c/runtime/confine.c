/* Confines the worker before any code of the unit runs. A forbidden system call abandons the test,
 * so a test that would do harm is never written. */

static int filter_system_calls(void)
{
    struct sock_filter filter[] = {
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
        ANSWER(SECCOMP_RET_TRAP),
        LOAD(instruction_pointer),
        ALLOW((u32)(uintptr_t)after_own_call),
        LOAD(nr),
        /* It succeeds and does nothing: with signals blocked, no fault or stall would be caught. */
        WHEN(SYS_rt_sigprocmask, SECCOMP_RET_ERRNO | 0),
        ALLOW(SYS_rt_sigreturn), ALLOW(SYS_sigaltstack),
        ALLOW(SYS_mmap), ALLOW(SYS_munmap), ALLOW(SYS_mprotect), ALLOW(SYS_madvise), ALLOW(SYS_mincore),
        ALLOW(SYS_brk), ALLOW(SYS_getpid), ALLOW(SYS_gettid), ALLOW(SYS_sched_yield),
        ALLOW(SYS_clock_gettime), ALLOW(SYS_getrandom), ALLOW(SYS_fstat), ALLOW(SYS_exit_group),
        /* The standard streams ask these on first use. */
        WHEN(SYS_ioctl, SECCOMP_RET_ERRNO | ENOTTY),
        WHEN(SYS_newfstatat, SECCOMP_RET_ERRNO | EACCES),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_read, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_writev, 1, 0),
        ANSWER(SECCOMP_RET_TRAP),
        LOAD(args[0]),
        ALLOW(STDOUT_FILENO), ALLOW(STDERR_FILENO),
        ANSWER(SECCOMP_RET_TRAP),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

static int nowhere;

/* Constructors need more than the filter above allows, and the unit's may have any priority. */
static void keep_harmless(int count, char **arguments, char **environment)
{
    (void)count, (void)arguments, (void)environment;
    nowhere = (int)kernel_call(SYS_open, (long)"/dev/null", O_RDWR, 0, 0);
    forbid_reading();
    forbid_harm(SECCOMP_RET_TRAP);
}

BEFORE_CONSTRUCTORS(keep_harmless);

/* The priority puts it after ASan's constructors and before the unit's. */
__attribute__((constructor(101))) static void confine(void)
{
    raw_move = dlsym(RTLD_NEXT, "memmove");
    raw_set = dlsym(RTLD_NEXT, "memset");
    hit_of_site = __real_calloc(cw_site_count + 1, sizeof *hit_of_site);
    shared = mmap(NULL, (size_t)SHARED_WORDS * 4, PROT_READ | PROT_WRITE, MAP_SHARED, STDOUT_FILENO, 0);
    if (shared == MAP_FAILED || dup2(STDIN_FILENO, CHANNEL) < 0) {
        perror("this program is a casewright worker, and cannot reach casewright");
        leave_process(1);
    }
    mprotect(shared + RETIRED_START, (size_t)(OUTPUT_START - RETIRED_START) * 4, PROT_READ);
    dup2(nowhere, STDIN_FILENO);
    dup2(nowhere, STDOUT_FILENO);
    /* Standard error stays for now, so that a failure to start can be explained. No file may grow past this. */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 16, 1 << 16});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGXFSZ, SIG_IGN);
    /* The library reads a time zone once, which no test could. Written tests choose the same one. */
    putenv("TZ=UTC0");
    tzset();
    catch_signals();
}
