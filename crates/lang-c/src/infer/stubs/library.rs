//! The library functions that a unit does not really call by default.

use crate::read::names::is_among;

/// The functions that are replaced, by header. They vary from run to run, wait, or could do harm.
const REPLACED: [(&str, &str); 22] = [
    ("time.h", "time clock clock_gettime nanosleep timespec_get clock_settime"),
    ("sys/time.h", "gettimeofday settimeofday setitimer utimes"),
    (
        "stdlib.h",
        "rand srand random srandom drand48 lrand48 getenv setenv unsetenv putenv system exit _Exit atexit mkstemp mkdtemp realpath",
    ),
    ("stdio.h", "remove rename fopen fopen64 freopen fdopen popen pclose tmpfile getchar"),
    (
        "unistd.h",
        "read write pread pwrite close lseek lseek64 unlink rmdir link symlink sleep usleep pause alarm fork vfork execv execve \
        execvp execl execlp pipe dup dup2 chdir chown truncate ftruncate fsync access isatty getpid getuid geteuid setuid _exit \
        getcwd readlink pathconf gethostname getgid",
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
    ("dirent.h", "opendir readdir closedir"),
    ("dlfcn.h", "dlopen dlsym dlclose"),
    ("pwd.h", "getpwuid getpwnam"),
    ("sys/resource.h", "getrusage getrlimit"),
    ("sys/utsname.h", "uname"),
    ("poll.h", "poll"),
    ("sys/select.h", "select"),
    ("sys/random.h", "getrandom"),
    ("sys/wait.h", "wait waitpid"),
    ("termios.h", "tcgetattr tcsetattr tcflush"),
    ("pthread.h", "pthread_create pthread_join pthread_cond_wait"),
];

/// The function that `errno` is a macro for.
pub const ERRNO_FUNCTION: &str = "__errno_location";

/// Library functions that run for real, but can be made to fail.
pub struct Failable {
    pub header: &'static str,
    /// What a call that fails returns.
    pub failure: &'static str,
    functions: &'static str,
}

static FAILABLE: [Failable; 6] = [
    Failable { header: "stdlib.h", failure: "NULL", functions: "malloc calloc realloc" },
    Failable { header: "string.h", failure: "NULL", functions: "strdup strndup" },
    Failable { header: "stdio.h", failure: "EOF", functions: "fprintf fputs fputc fflush fseek fgetc" },
    Failable { header: "stdio.h", failure: "0", functions: "fread fwrite fgets" },
    Failable { header: "stdio.h", failure: "1", functions: "ferror" },
    Failable {
        header: "pthread.h",
        failure: "1",
        functions: "pthread_mutex_init pthread_mutexattr_init pthread_cond_init pthread_condattr_init pthread_attr_init \
            pthread_rwlock_init",
    },
];

/// The header of a function that is replaced by default.
pub fn replaced_header(function: &str) -> Option<&'static str> {
    REPLACED.iter().find(|(_, functions)| is_among(functions, function)).map(|(header, _)| *header)
}

pub fn failable(function: &str) -> Option<&'static Failable> {
    FAILABLE.iter().find(|failable| is_among(failable.functions, function))
}

/// The name by which a test includes the header of a library function, which is declared in the file at `path`.
pub fn header_of<'a>(function: &str, path: &'a str) -> &'a str {
    let known = replaced_header(function).or_else(|| Some(failable(function)?.header));
    known.unwrap_or_else(|| {
        path.rsplit("include/").next().unwrap_or_default().trim_start_matches("x86_64-linux-gnu/")
    })
}

pub fn ends_the_program(function: &str) -> bool {
    matches!(function, "exit" | "_exit" | "_Exit")
}

/// Texts that make a function of the library fail and set `errno`. No comparison in the unit leads the search to them.
pub fn failing_texts(function: &str) -> &'static [&'static str] {
    match function {
        "strtol" | "strtoul" | "strtoll" | "strtoull" | "strtoimax" | "strtoumax" => {
            &["99999999999999999999"]
        }
        "strtod" | "strtof" | "strtold" => &["1e9999"],
        _ => &[],
    }
}
