/* Is linked into the written programs that casewright runs itself. A test that would do harm ends with SIGSYS.
 *
 * Workers have seen each test already, but code can do other things under another compiler, without sanitizers or as a
 * mutant. To refuse the call would not do: the test might pass here, and do the harm where users run it. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>

#include "filter.h"

/* Newer than some headers. */
enum { CLONE3 = 435, OPENAT2 = 437, IO_URING_SETUP = 425, PIDFD_SEND_SIGNAL = 424, FCHMODAT2 = 452 };
enum { WRITING = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC, GRACE_SECONDS = 2 };

#define FORBID(number) WHEN(number, SECCOMP_RET_KILL_PROCESS)
/* Allows the call only if the argument, under the mask, has this value. */
#define ONLY(number, argument, mask, value) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 5), LOAD(args[argument]), BPF_STMT(BPF_ALU | BPF_AND | BPF_K, mask), \
        ALLOW(value), ANSWER(SECCOMP_RET_KILL_PROCESS)

/* Not the C library's, whose names the suite may have taken for stubs. */
static long call(long number, long first, long second, long third, long fourth)
{
    register long in_r10 __asm__("r10") = fourth, in_r8 __asm__("r8") = 0;
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third), "r"(in_r10), "r"(in_r8) : "rcx", "r11", "memory");
    return number;
}

static void forbid_harm(void)
{
    struct sock_filter filter[] = {
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
        ANSWER(SECCOMP_RET_KILL_PROCESS),
        LOAD(nr),
        ONLY(SYS_open, 1, WRITING, 0), ONLY(SYS_openat, 2, WRITING, 0),
        FORBID(SYS_creat), FORBID(SYS_truncate), FORBID(SYS_unlink), FORBID(SYS_unlinkat), FORBID(SYS_rmdir),
        FORBID(SYS_rename), FORBID(SYS_renameat), FORBID(SYS_renameat2), FORBID(SYS_mkdir), FORBID(SYS_mkdirat),
        FORBID(SYS_link), FORBID(SYS_linkat), FORBID(SYS_symlink), FORBID(SYS_symlinkat), FORBID(SYS_mknod), FORBID(SYS_mknodat),
        FORBID(SYS_chmod), FORBID(SYS_fchmod), FORBID(SYS_fchmodat), FORBID(FCHMODAT2),
        FORBID(SYS_chown), FORBID(SYS_fchown), FORBID(SYS_lchown), FORBID(SYS_fchownat),
        FORBID(SYS_utime), FORBID(SYS_utimes), FORBID(SYS_futimesat), FORBID(SYS_utimensat),
        FORBID(SYS_setxattr), FORBID(SYS_lsetxattr), FORBID(SYS_removexattr), FORBID(SYS_lremovexattr),
        FORBID(SYS_socket), FORBID(SYS_mount), FORBID(SYS_umount2), FORBID(SYS_reboot), FORBID(SYS_settimeofday),
        FORBID(SYS_clock_settime), FORBID(IO_URING_SETUP),
        FORBID(SYS_kill), FORBID(PIDFD_SEND_SIGNAL), FORBID(SYS_setsid), FORBID(SYS_setpgid),
        FORBID(SYS_fork), FORBID(SYS_vfork), FORBID(SYS_execve), FORBID(SYS_execveat),
        /* LeakSanitizer starts a helper that shares its memory. */
        ONLY(SYS_clone, 0, CLONE_VM | CLONE_VFORK, CLONE_VM),
        /* Their flags are out of a filter's sight, and callers fall back on the older calls. */
        WHEN(CLONE3, SECCOMP_RET_ERRNO | ENOSYS), WHEN(OPENAT2, SECCOMP_RET_ERRNO | ENOSYS),
        ANSWER(SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    call(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0);
    /* Without the flag some kernels slow the process down, which would spoil measured times. */
    call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, (long)&program, 0);
}

/* Each written test starts its time limit just before it runs, in the process that runs it: after the runner's own
 * fork. A test can block or catch that alarm, so a timer stands behind it that cannot be. */
unsigned __wrap_alarm(unsigned seconds)
{
    static int is_guarded, timer = -1;
    if (!is_guarded) {
        struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
        call(SYS_timer_create, CLOCK_MONOTONIC, (long)&event, (long)&timer, 0);
        forbid_harm();
        is_guarded = 1;
    }
    struct itimerspec limit = {.it_value.tv_sec = seconds ? seconds + GRACE_SECONDS : 0};
    call(SYS_timer_settime, timer, 0, (long)&limit, 0);
    return (unsigned)call(SYS_alarm, seconds, 0, 0, 0);
}

/* For the suite's own streams. */
FILE *__wrap_tmpfile(void)
{
    return fdopen((int)call(SYS_memfd_create, (long)"stream", 0, 0, 0), "w+");
}

FILE *__wrap_tmpfile64(void) __attribute__((alias("__wrap_tmpfile")));
