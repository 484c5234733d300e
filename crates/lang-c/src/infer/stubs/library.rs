//! The library functions that a unit does not really call by default.

/// A header, with the functions of it that are replaced: they vary from run to run, wait, or could do harm.
const REPLACED: [(&str, &str); 17] = [
    ("time.h", "time clock clock_gettime nanosleep timespec_get clock_settime"),
    ("sys/time.h", "gettimeofday settimeofday setitimer utimes"),
    (
        "stdlib.h",
        "rand srand random srandom drand48 lrand48 getenv setenv unsetenv putenv system exit _Exit atexit mkstemp mkdtemp",
    ),
    ("stdio.h", "remove rename fopen fopen64 freopen fdopen popen pclose tmpfile getchar"),
    (
        "unistd.h",
        "read write pread pwrite close lseek lseek64 unlink rmdir link symlink sleep usleep pause alarm fork vfork execv execve \
        execvp execl execlp pipe dup dup2 chdir chown truncate ftruncate fsync access isatty getpid getuid geteuid setuid _exit",
    ),
    ("fcntl.h", "open openat creat fcntl"),
    ("sys/stat.h", "mkdir chmod stat fstat lstat mkfifo umask"),
    ("signal.h", "kill raise signal sigaction"),
    (
        "sys/socket.h",
        "socket connect bind listen accept send sendto recv recvfrom sendmsg recvmsg setsockopt getsockopt shutdown",
    ),
    ("netdb.h", "getaddrinfo freeaddrinfo gethostbyname"),
    ("sys/ioctl.h", "ioctl"),
    ("poll.h", "poll"),
    ("sys/select.h", "select"),
    ("sys/random.h", "getrandom"),
    ("sys/wait.h", "wait waitpid"),
    ("termios.h", "tcgetattr tcsetattr tcflush"),
    ("pthread.h", "pthread_create pthread_join pthread_cond_wait"),
];

/// These run for real, but can be made to fail: each with its header and what it then returns.
const FAILABLE: [(&str, &str, &str); 4] = [
    ("stdlib.h", "NULL", "malloc calloc realloc"),
    ("string.h", "NULL", "strdup strndup"),
    ("stdio.h", "EOF", "fprintf fputs fputc fflush fseek fgetc"),
    ("stdio.h", "0", "fread fwrite fgets"),
];

pub fn replaced_header(function: &str) -> Option<&'static str> {
    REPLACED
        .iter()
        .find(|(_, names)| names.split_whitespace().any(|name| name == function))
        .map(|(header, _)| *header)
}

/// The header, and the result of a failed call.
pub fn failure_of(function: &str) -> Option<(&'static str, &'static str)> {
    let entry = FAILABLE.iter().find(|(.., names)| names.split(' ').any(|name| name == function));
    entry.map(|(header, result, _)| (*header, *result))
}

pub fn ends_the_program(function: &str) -> bool {
    matches!(function, "exit" | "_exit" | "_Exit")
}
