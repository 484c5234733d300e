/* What no code under test may do, in a worker or in a written test. Both forbid it from `.preinit_array`, which runs
 * before any constructor, and nothing can allow it again. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* Newer than some headers. */
enum { CLONE3 = 435, OPENAT2 = 437, IO_URING_SETUP = 425, PIDFD_SEND_SIGNAL = 424, FCHMODAT2 = 452 };
enum { SETXATTRAT = 463, REMOVEXATTRAT = 466, LANDLOCK_CREATE = 444, LANDLOCK_ADD_RULE = 445, LANDLOCK_RESTRICT = 446 };

#define BEFORE_CONSTRUCTORS(function) \
    __attribute__((section(".preinit_array"), used)) static void (*const function##_first)(int, char **, char **) = function

/* Not the C library's, whose names a suite may have taken for stubs. */
static long kernel_call(long number, long first, long second, long third, long fourth)
{
    register long in_r10 __asm__("r10") = fourth, in_r8 __asm__("r8") = 0;
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third), "r"(in_r10), "r"(in_r8) : "rcx", "r11", "memory");
    return number;
}

static void add_filter(struct sock_filter *filter, unsigned short length)
{
    struct sock_fprog program = {length, filter};
    kernel_call(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0);
    /* Without the flag some kernels slow the process down, which would spoil measured times. */
    kernel_call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, (long)&program, 0);
}

#define FORBID(number) WHEN(number, verdict)
/* Allows the call only if the argument, under the mask, has this value. */
#define ONLY(number, argument, mask, value) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 5), LOAD(args[argument]), BPF_STMT(BPF_ALU | BPF_AND | BPF_K, mask), \
        ALLOW(value), ANSWER(verdict)

/* `verdict` is seccomp's answer to a call that could change something outside the process. A plain `fork` changes
 * nothing, as the child is bound alike. */
static void forbid_harm(unsigned verdict)
{
    enum { WRITING = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC };
    struct sock_filter filter[] = {
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
        ANSWER(verdict),
        LOAD(nr),
        ONLY(SYS_open, 1, WRITING, 0), ONLY(SYS_openat, 2, WRITING, 0),
        FORBID(SYS_creat), FORBID(SYS_truncate), FORBID(SYS_unlink), FORBID(SYS_unlinkat), FORBID(SYS_rmdir),
        FORBID(SYS_rename), FORBID(SYS_renameat), FORBID(SYS_renameat2), FORBID(SYS_mkdir), FORBID(SYS_mkdirat),
        FORBID(SYS_link), FORBID(SYS_linkat), FORBID(SYS_symlink), FORBID(SYS_symlinkat), FORBID(SYS_mknod), FORBID(SYS_mknodat),
        FORBID(SYS_chmod), FORBID(SYS_fchmod), FORBID(SYS_fchmodat), FORBID(FCHMODAT2),
        FORBID(SYS_chown), FORBID(SYS_fchown), FORBID(SYS_lchown), FORBID(SYS_fchownat),
        FORBID(SYS_utime), FORBID(SYS_utimes), FORBID(SYS_futimesat), FORBID(SYS_utimensat),
        FORBID(SYS_setxattr), FORBID(SYS_lsetxattr), FORBID(SYS_removexattr), FORBID(SYS_lremovexattr),
        FORBID(SYS_fsetxattr), FORBID(SYS_fremovexattr), FORBID(SETXATTRAT), FORBID(REMOVEXATTRAT),
        FORBID(SYS_shmget), FORBID(SYS_shmat), FORBID(SYS_shmctl), FORBID(SYS_msgget), FORBID(SYS_msgctl),
        FORBID(SYS_semget), FORBID(SYS_semctl), FORBID(SYS_mq_open), FORBID(SYS_mq_unlink), FORBID(SYS_keyctl),
        FORBID(SYS_socket), FORBID(SYS_mount), FORBID(SYS_umount2), FORBID(SYS_reboot), FORBID(SYS_settimeofday),
        FORBID(SYS_clock_settime), FORBID(IO_URING_SETUP),
        FORBID(SYS_kill), FORBID(PIDFD_SEND_SIGNAL), FORBID(SYS_setsid), FORBID(SYS_setpgid),
        FORBID(SYS_fork), FORBID(SYS_vfork), FORBID(SYS_execve), FORBID(SYS_execveat),
        ONLY(SYS_clone, 0, CLONE_VFORK, 0),
        /* Their flags are out of a filter's sight, and callers fall back on the older calls. */
        WHEN(CLONE3, SECCOMP_RET_ERRNO | ENOSYS), WHEN(OPENAT2, SECCOMP_RET_ERRNO | ENOSYS),
        ANSWER(SECCOMP_RET_ALLOW),
    };
    add_filter(filter, sizeof filter / sizeof *filter);
}

/* Keeps the user's files, and so their secrets, out of what a test pins. `..` is casewright's temporary folder. */
static void forbid_reading(void)
{
    static const char *const readable[] = {
        "..", "/proc", "/sys", "/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/share", "/etc/ld.so.cache",
        "/dev/null", "/dev/zero", "/dev/urandom",
    };
    enum { READ_FILE = 1 << 2, PATH_BENEATH = 1 };
    struct __attribute__((packed)) { unsigned long access; int path; } rule = {READ_FILE, -1};
    long rules = kernel_call(LANDLOCK_CREATE, (long)&rule.access, sizeof rule.access, 0, 0);
    if (rules < 0)
        return;
    for (size_t at = 0; at < sizeof readable / sizeof *readable; at++) {
        rule.path = (int)kernel_call(SYS_open, (long)readable[at], O_PATH, 0, 0);
        kernel_call(LANDLOCK_ADD_RULE, rules, PATH_BENEATH, (long)&rule, 0);
        kernel_call(SYS_close, rule.path, 0, 0, 0);
    }
    kernel_call(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0);
    kernel_call(LANDLOCK_RESTRICT, rules, 0, 0, 0);
    kernel_call(SYS_close, rules, 0, 0, 0);
}
